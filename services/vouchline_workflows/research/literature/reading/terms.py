"""Finds a phrase's words in a text, whatever their endings and spelling."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

Synonyms = Sequence[Sequence[str]]

_WORD = re.compile(r"[^\W_]+")
_EMPTY = re.compile(
    r"an?|the|of|in|on|at|to|for|with|and|or|by|from|as|is|are|was|were|be|been|that|this|who"
    r"|which|their|its|after|before|during|per|than|vs|versus|groups?|arms?|patients?|subjects?"
    r"|participants?|people|receiv\w+|us(?:e|ed|ing)|mg|ml|kg|s|ha[sd]|have|do|does|did|among"
)
# These say how a thing was counted, and little of what it is.
_GENERAL = re.compile(
    r"(?:level|rate|score|mean|median|average|number|total|change|risk|incidence|value|time|day"
    r"|week|month|year|hour|proportion|percentage|concentration|frequency|treatment|therapy|dose"
    r"|intake|consumption|supplement|supplementation|program|programme|overall|odd|\d+)s?|daily"
)
_ENDING = re.compile(r"(?<=.{3})(?:ations?|ions?|ments?|ings?|ed|ly|(?<![sui])s)\Z")


@dataclass(frozen=True)
class Word:
    stem: str
    start: int
    end: int


@dataclass(frozen=True)
class Term:
    """One word of a phrase, with what may stand for it."""

    stem: str
    weight: float
    # Runs of stems. A final * truncates.
    alternatives: tuple[tuple[str, ...], ...] = ()


class Words:
    """A text's words, indexed by stem."""

    def __init__(self, text: str) -> None:
        self.all = [
            Word(stem, *each.span()) for each in _WORD.finditer(text) if (stem := _stem(each[0]))
        ]
        self._places: dict[str, list[int]] = {}
        for place, word in enumerate(self.all):
            self._places.setdefault(word.stem, []).append(place)

    def standing_for(self, term: Term) -> list[Word]:
        places = [*self._places.get(term.stem, ())]
        for run in term.alternatives:
            places += self._starts_of(run)
        return [self.all[place] for place in places]

    def mentions(self, terms: Iterable[Term]) -> list[Word]:
        found = {word for term in terms for word in self.standing_for(term)}
        return sorted(found, key=lambda word: word.start)

    def share_of(self, terms: Sequence[Term]) -> float:
        held = sum(term.weight for term in terms if self.standing_for(term))
        return held / sum(term.weight for term in terms) if held else 0.0

    def holds(self, run: tuple[str, ...]) -> bool:
        return bool(self._starts_of(run))

    def _starts_of(self, run: tuple[str, ...]) -> list[int]:
        firsts = self._places.get(run[0], [])
        if run[0].endswith("*"):
            firsts = [at for at, word in enumerate(self.all) if _fits(word.stem, run[0])]
        return [
            at
            for at in firsts
            if at + len(run) <= len(self.all)
            and all(_fits(self.all[at + step].stem, stem) for step, stem in enumerate(run))
        ]


def terms_of(phrase: str | None, synonyms: Synonyms = ()) -> tuple[Term, ...]:
    """A synonym stands for each word of the term that it replaces."""
    if not phrase:
        return ()
    words = Words(phrase)
    others: dict[str, list[tuple[str, ...]]] = {}
    for group in synonyms:
        runs = [run for term in group if (run := _run_of(term))]
        for stem in (stem for run in runs if words.holds(run) for stem in run):
            for word in (each for each in words.all if _fits(each.stem, stem)):
                others.setdefault(word.stem, []).extend(runs)
    weights = {
        word.stem: 0.25 if _GENERAL.fullmatch(phrase[word.start : word.end].lower()) else 1.0
        for word in words.all
    }
    return tuple(
        Term(stem, weight, tuple(dict.fromkeys(others.get(stem, ()))))
        for stem, weight in weights.items()
    )


def apart_from(terms: Sequence[Term], others: Sequence[Term]) -> tuple[Term, ...]:
    shared = {each.stem for each in others}
    return tuple(each for each in terms if each.stem not in shared)


def abbreviations_in(text: str) -> list[tuple[str, str]]:
    """Each "blood pressure (BP)" as a pair of synonyms."""
    pairs: dict[str, str] = {}
    for found in re.finditer(r"\(([A-Za-z][\w-]{1,9})[),;]", text):
        short = found[1]
        before = text[max(found.start() - 100, 0) : found.start()]
        if sum(map(str.isupper, short)) >= 2 and (long := _spelt_out(short, before)):
            pairs.setdefault(short, long)
    return [(long, short) for short, long in pairs.items()]


def _spelt_out(short: str, before: str) -> str | None:
    """The fewest last words that begin with its first letter and hold the others in order."""
    letters = [each for each in short.lower().removesuffix("s") if each.isalnum()]
    words = _WORD.findall(re.split(r"[.,;:()]", before)[-1].lower())
    for count in range(1, min(len(words), len(letters) + 2) + 1):
        long = " ".join(words[-count:])
        rest = iter(long)
        if long[0] == letters[0] and all(each in rest for each in letters):
            return long
    return None


@lru_cache(maxsize=2000)
def _run_of(term: str) -> tuple[str, ...]:
    stems = [word.stem for word in Words(term).all]
    if stems and term.rstrip().endswith("*"):
        stems[-1] += "*"
    return tuple(stems)


def _fits(stem: str, wanted: str) -> bool:
    return stem.startswith(wanted[:-1]) if wanted.endswith("*") else stem == wanted


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Empty for a word that says nothing. A capital A may name an arm or a vitamin."""
    lower = word.lower()
    if _EMPTY.fullmatch(lower) and word != "A":
        return ""
    for british, american in (("ae", "e"), ("oe", "e"), ("our", "or"), ("isat", "izat")):
        lower = lower.replace(british, american) if len(lower) > 5 else lower
    lower = _ENDING.sub("", re.sub(r"(?<=..)ies\Z", "y", lower))
    return re.sub(r"(?<=.{3})(?:ate?|ive|e|y)\Z", "", lower)
