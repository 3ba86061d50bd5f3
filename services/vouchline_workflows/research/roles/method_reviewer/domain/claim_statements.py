"""Parts a claim, whose names are marked, into statements, and tells what each one asserts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from vouchline_workflows.research.claim_wording import HIGHER, LOWER, NEGATION, Direction
from vouchline_workflows.research.roles.method_reviewer.domain.claim_numbers import (
    counts_in,
    without_numbers,
)

# Characters for private use, which are no part of any word.
LEVEL, REFERENCE, FIRST_SUBJECT, MARKS = "\ue000", "\ue001", 0xE100, "\ue000-\uf8ff"
_SUBJECT = re.compile("[\ue100-\uf8ff]")
_A_SIDE = re.compile(f"[{LEVEL}{REFERENCE}]")
_SAME = r"unchanged|unaffected|unaltered|stable|similar|the same|(?:non-?|in)significant"
_CHANGED = r"(?:differ|chang|significan|affect|respon[ds]|alter|enrich|over-?represent)\w*|DE"
_NOT = (
    r"(?:\b(?:not(?! only)|neither|nor|never|none|cannot|unlike|fail\w* to|(?<!with )no(?! doubt))"
    rf"|n['’]t|\b(?:with no|without)(?= (?:any |an? )?(?:{_CHANGED}|{HIGHER}|{LOWER})\b))\b"
)
_TELLING = re.compile(rf"(?i)\b(?:(?P<higher>{HIGHER})|(?P<lower>{LOWER})|{_SAME})\b")
_A_CHANGE = re.compile(rf"(?i)\b(?:{_CHANGED})\b")
_DENIAL = re.compile(f"(?i){_NOT}")
_DENIED = re.compile(rf"(?i){_NOT}(?: [^\s()]+){{0,4}} $")
_NO_CHANGE = re.compile(rf"(?i){_NOT} (?:\w+ )?(?:{_CHANGED})\b|\b(?:non-?|in)significant")
PREDICATE = re.compile(
    rf"(?i)\b(?:{HIGHER}|{LOWER}|{_SAME}|{_CHANGED})\b|{_NOT}|{NEGATION.pattern[4:]}"
)
_AUXILIARIES = re.compile(
    r"(?i)(?:(?:it|they|this|which|both|all|also|then|(?:al)?though|is|was|are|were"
    r"|ha(?:s|d|ve)|do(?:es)?|did|show\w*|remain\w*|(?!significantly)\w+ly) )*"
)
_PARTING = re.compile(
    r"(?i)(?:[;,.](?= )|\b(?:and|while|whereas|but)\b)(?<!vs\.)(?![^(]*\))|;(?![^(]*\))"
)
_BOTH_WAYS = re.compile(r"(?i)\bup(?:-|-?regulated)? or down\S*|\bup- and down\S*")
_THAN = r"\b(?:than|versus|vs|against|compared (?:to|with)|relative to)\b(?! ?[\d.]+\b)"
_AGAINST = re.compile(
    rf"(?i){_THAN}[^,;{LEVEL}{REFERENCE}]*$"
    rf"|\b(?:over|above|below|(?:{HIGHER}|{LOWER}|{_CHANGED}) from) (?:the )?$"
)
_A_BASELINE = r"\b(?:controls?|wild[ -]?types?|WT|untreated|vehicle|baseline|healthy|normal)\b"
_A_GROUP = re.compile(
    rf"(?i){_A_BASELINE}|\b(?:(?:fe)?males?|(?:wo)?men|before|prior to|absence"
    rf"|(?:non|pre)-?treat\w+|without(?! (?:any |an? )?(?:{_CHANGED})))\b"
)
_AGAINST_A_STRANGER = re.compile(rf"(?i){_THAN}(?![^,;]*(?:[{LEVEL}{REFERENCE}]|{_A_BASELINE}))")
_OPPOSITE: dict[Direction, Direction] = {"higher": "lower", "lower": "higher"}


@dataclass
class Asserted:
    """Directions are of the level against the reference."""

    directions: set[Direction] = field(default_factory=set)
    denied: set[Direction] = field(default_factory=set)
    is_changed: bool = False
    is_unchanged: bool = False

    @property
    def is_denial(self) -> bool:
        return self.is_unchanged or bool(self.denied and not self.directions)

    def __bool__(self) -> bool:
        return bool(self.directions or self.denied or self.is_changed or self.is_unchanged)


@dataclass(frozen=True)
class Statement:
    """One predicate with its subjects, in the pieces that commas and conjunctions leave."""

    pieces: tuple[str, ...]
    claim: str

    @property
    def text(self) -> str:
        return ", ".join(self.pieces)

    @property
    def names_a_row(self) -> bool:
        return bool(_SUBJECT.search(self.text))

    def of(self, mark: str) -> Asserted:
        """Without a mark, of whatever its subject is."""
        said = Asserted()
        first = next((n for n, each in enumerate(self.pieces) if _subject_at(each) >= 0), 0)
        for piece in self.pieces[first:]:
            if not mark or _subject_at(piece) >= 0 or _goes_on(piece):
                self._add(said, piece, mark)
        # "Among the higher genes, TP53 stands out."
        for piece in () if said else self.pieces:
            self._add(said, piece, mark)
        return said

    def of_count(self, piece: str, before: str, after: str) -> Asserted:
        """The words after a count, or else those before it, or else the rest of the statement."""
        for words in (after, before, *filter(_goes_on, self.pieces)):
            said = Asserted()
            self._add(said, words, "", piece)
            if said and (said.directions or said.is_unchanged or said.denied):
                return said
        return Asserted(is_changed=True)

    def numbers_of(self, mark: str) -> str:
        """The words that hold a subject's numbers. A list shares those after its last member."""
        own, owner = [], ""
        for piece in self.pieces:
            owner = piece if _SUBJECT.search(piece) else owner
            own += [piece] * (not owner or mark in owner)
        has_none = without_numbers(", ".join(own)) == ", ".join(own)
        if has_none and not _is_verb_first(self.pieces):
            shared = next((n for n, each in enumerate(self.pieces) if _verb_at(each) >= 0), None)
            if shared is not None and mark in "".join(self.pieces[:shared]):
                own += [self.pieces[shared][_verb_at(self.pieces[shared]) :]]
                own += [each for each in self.pieces[shared + 1 :] if not _SUBJECT.search(each)]
        return ", ".join(own)

    def is_flipped(self, piece: str) -> bool:
        """Whether it speaks of the reference against the level."""
        for text in (piece, self.text, self.claim):
            if LEVEL in text:
                return bool(_AGAINST.search(text[: text.index(LEVEL)]))
            if REFERENCE in text:
                return not _AGAINST.search(text[: text.index(REFERENCE)])
        return False

    def _add(self, said: Asserted, words: str, mark: str, piece: str = "") -> None:
        """A subject takes the next telling word, or else the last."""
        plain = without_numbers(words)
        place, telling = plain.find(mark), [*_TELLING.finditer(plain)]
        said.is_changed |= bool(_A_CHANGE.search(plain))
        if not telling:
            said.is_unchanged |= bool(_DENIAL.search(plain))
            return
        word = next((each for each in telling if each.start() >= place), telling[-1])
        is_denied = bool(_DENIED.search(plain[: word.start()]))
        if not word.lastgroup:
            said.is_changed |= is_denied
            said.is_unchanged |= not is_denied
            return
        way: Direction = "higher" if word["higher"] else "lower"
        way = _OPPOSITE[way] if self.is_flipped(piece or words) else way
        (said.denied if is_denied else said.directions).add(way)
        said.is_unchanged |= bool(_NO_CHANGE.search(plain, word.end()))


def statements_in(claim: str) -> list[Statement]:
    done: list[list[str]] = []
    waiting: list[str] = []
    for piece in _pieces(claim):
        has_subject = _subject_at(piece) >= 0
        has_verb = _verb_at(piece) >= 0 if has_subject else _goes_on(piece)
        if has_verb and any(_subject_at(each) >= 0 for each in (*waiting, piece)):
            done.append([*waiting, piece])
            waiting = []
        elif done and not waiting and _belongs_to(tuple(done[-1]), piece):
            done[-1].append(piece)
        else:
            waiting.append(piece)
    done[-1:] = [[*(done[-1] if done else ()), *waiting]]
    return [Statement(tuple(each), claim) for each in done]


def compares_strangers(claim: str) -> bool:
    """Whether it compares, or speaks of a group, in words that the sheet doesn't use."""
    names_a_side = _A_SIDE.search(claim)
    return bool(_AGAINST_A_STRANGER.search(claim) or (_A_GROUP.search(claim) and not names_a_side))


def _belongs_to(before: tuple[str, ...], piece: str) -> bool:
    if _subject_at(piece) >= 0:
        return _is_verb_first(before)
    # "…up in treated and, in controls, …" begins anew.
    return _goes_on(piece) or not all(map(_A_SIDE.search, (piece, "".join(before))))


def _pieces(claim: str) -> Iterator[str]:
    claim = re.sub(r"(?i)(\b(?:is|was|are|were|\w+ly) (?:high|low))\b", r"\1er", claim)
    claim = _BOTH_WAYS.sub("changed", claim)
    return filter(None, (each.strip(" .") for each in _PARTING.split(claim)))


def _subject_at(piece: str) -> int:
    found = [*_SUBJECT.finditer(piece), *counts_in(piece)]
    return min((each.start() for each in found), default=-1)


def _verb_at(piece: str) -> int:
    found = PREDICATE.search(without_numbers(piece))
    return found.start() if found else -1


def _goes_on(piece: str) -> bool:
    """Whether it says more of the subject before it, as "which is not significant" does."""
    lead = _AUXILIARIES.match(piece)
    return _subject_at(piece) < 0 and bool(lead and _verb_at(piece[lead.end() :]) == 0)


def _is_verb_first(pieces: tuple[str, ...]) -> bool:
    piece = next((each for each in pieces if _subject_at(each) >= 0), "")
    return 0 <= _verb_at(piece) < _subject_at(piece) and _verb_at(piece[_subject_at(piece) :]) < 0
