"""Cuts a sentence into tagged tokens. Every word, figure and sign of it is in exactly one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from vouchline_clinical.terms.vocabulary import Concept, Mention, Terms
from vouchline_clinical.tumors.notation import runs_in
from vouchline_clinical.tumors.words import EXTENTS
from vouchline_workflows.screening.roles.intake.domain.notes import allergies, answers, describing
from vouchline_workflows.screening.roles.intake.domain.notes.ages import introductions
from vouchline_workflows.screening.roles.intake.domain.notes.details import (
    OUTCOME,
    PLUS,
    Details,
    with_details,
)
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import (
    AFTER_A_TERM,
    MEANINGS,
    OPENINGS,
    Meaning,
    Tag,
)
from vouchline_workflows.screening.roles.intake.domain.notes.senses import is_ambiguous, mentions_in
from vouchline_workflows.screening.roles.intake.domain.notes.text import masked, plain
from vouchline_workflows.screening.roles.intake.domain.notes.timing import times_in
from vouchline_workflows.screening.roles.intake.domain.notes.values import Stated, ValueFinder

_SLASHED = sorted({re.escape(word) for words in MEANINGS for word in words if "/" in word[1:]})
_PIECE = re.compile(
    rf"(?<![\w/])(?:{'|'.join(reversed(_SLASHED))})(?:(?<=w/)|(?![\w/]))|a&p|u&es?|~~|-ve\b|-+>"
    r"|(?P<dose>(?:q ?\d+ ?[a-z]{1,5}|x ?\d+|c\d+d\d+|g\d+p\d[\da]*"
    r"|(?:[mnpµu]?(?:g|cg|mol|eq|u|iu|l)|k|unt|units|(?<=\d))/(?:m2|mm3|[a-zµ]{1,6}))\b)"
    r"|(?P<number>\d+(?:[.,/-]\d+)*%?(?:st|nd|rd|th)?)|[^\W\d_]+(?:'[a-z]+|2\b(?<=o2))?"
    r"|(?P<leader>\.{3,}|…+|\t|[|=:](?:[ \t|]*\|)?)|(?P<dash>(?<![^ ])[-—]+ |—)"
    r"|(?<![^ ,;:])-|-(?=[ ,;.])|[^\s*#-]"
)
_SIGNS = {",": Tag.COMMA, "/": Tag.SLASH, ";": Tag.SEMICOLON, ".": Tag.FILLER, "!": Tag.FILLER}
_COUNTS = frozenset("one two three four five six seven eight nine ten".split())  # noqa: SIM905
_PIECES = {"name": Tag.ANALYTE, "figure": Tag.VALUE, "detail": Tag.OF_A_VALUE}
_ADJECTIVE = re.compile(r".{3}(?:ic|al|ous|[lu]ar|ary|ory|oid|ive|form)$")
# Runs of words that mean something else together. Epic marks billable diagnoses with "(HCC)".
_IDIOMS = {
    Tag.FILLER: re.compile(
        r"\b[A-TV-Y]\d\d\.\d[\dA-Z]{0,3}\b|(?<=[a-z] )\((?:CMS[/-])?HCC\)"
        r"|\bT: [\d.]+ ?°[CF]|\((?:Oral|Tympanic|Peripheral|Monitored|BP Location: [^)]{1,90})\)"
        r"|\b[cpy]{0,2}T\d[a-d]? ?[cp]?N[\dx][a-c]?(?: ?M[0x])?\b(?! ?[cp]?M1)"
        r"|^Dear (?:Dr\.? )?[A-Z]\w*,"
    ),
    Tag.MODIFIER: re.compile(r"\b[Mm]et(?= (?:melanoma|NSCLC|RCC|CRC|\w+ (?:cancer|ca)\b))"),
    Tag.ASIDE: re.compile(
        r"(?i)^(?:immuni[sz]ation|vaccin(?:e|ation))s?(?: history| record| status)?(?=:|$)"
    ),
    Tag.THING: re.compile(r"(?i)\b(?:smoking|tobacco) status(?=:[\w -]{1,25}smoker\b)"),
    Tag.UNKNOWN: re.compile(r"\b(?:Dr|Prof)\.? [A-Z][\w'-]*"),
    Tag.DOSE: re.compile(
        r"(?i)\b(?:(?:take|inhale|inject|apply)(?= [\d½])|(?:as per|per|according to) inr"
        r"|(?:mon|tue)(?:/(?:wed|thu|fri|sat))+|total(?=\)))"
    ),
}
_DEEPEST = 3


@dataclass(frozen=True, slots=True)
class Token:
    tag: Tag
    start: int
    end: int
    # As written.
    text: str = ""
    # What it means, where its tag has several meanings.
    sense: str = ""
    # What it means after a term, if that is something else.
    later: Meaning | None = None
    concept: Concept | None = None
    # Several where names share their figures, as in "AST/ALT 40/55".
    values: tuple[Stated, ...] = ()
    inner: tuple["Token", ...] = ()
    details: Details | None = None

    @property
    def word(self) -> str:
        return self.text.lower()

    @property
    def after_a_term(self) -> "Token":
        return replace(self, tag=self.later[0], sense=self.later[1]) if self.later else self

    @property
    def domain(self) -> str:
        return self.concept.domain if self.concept else ""


Tokens = Sequence[Token]


def flat(tokens: Tokens) -> Iterator[Token]:
    for token in tokens:
        yield from flat(token.inner) if token.tag is Tag.BRACKETS else (token,)


def tokens_of(text: str, terms: Terms) -> tuple[Token, ...]:
    lower, mentions = plain(text), mentions_in(text, terms)
    mentions, details = with_details(lower, mentions, terms)
    hidden = masked(lower, mentions)
    times = [Token(Tag.TIME, *span, sense=kind) for span, kind in times_in(hidden)]
    pieces = ValueFinder(text, _without_dates(hidden, times), terms).pieces(mentions)
    # In order of precedence.
    found = [
        *(Token(Tag.AND, *each.span()) for each in PLUS.finditer(hidden)),
        *(Token(Tag.DOSE, *each.span()) for each in OUTCOME.finditer(hidden) if details),
        *(
            Token(tag, *each.span())
            for tag, idiom in _IDIOMS.items()
            for each in idiom.finditer(text)
        ),
        *(Token(Tag.TERM, *span, sense=scope) for span, scope in allergies.none_known(lower)),
        *(
            Token(
                _PIECES[p.kind],
                *p.span,
                sense=_kind(p.name, terms),
                concept=p.name.concept,
                values=p.values,
            )
            for p in pieces
        ),
        *(Token(Tag.ANSWER, *span, sense=answer) for span, answer in answers.answers_in(lower)),
        *(Token(Tag.PATIENT, *span, sense=sex) for span, sex in introductions(text, lower)),
        *times,
    ]
    found = [*_tumor_notation(text, found, mentions), *found]
    taken = bytearray(len(text))
    fixed: dict[int, Token] = {}
    for token in found:
        if not any(taken[token.start : token.end]):
            taken[token.start : token.end] = b"\1" * (token.end - token.start)
            fixed[token.start] = token
    named = {
        m.start: Token(
            Tag.TERM,
            m.start,
            m.end,
            sense=_sense(text, m, terms),
            concept=m.concept,
            details=details.get(m.start),
        )
        for m in mentions
        if not any(taken[m.start : m.end])
    }
    tagged = (
        _written(token, text[token.start : token.end], terms)
        for token in _tagged(lower, fixed, named)
    )
    return _nested(list(tagged))


def _tumor_notation(text: str, found: Tokens, mentions: Sequence[Mention]) -> Iterator[Token]:
    """ "EGFR L858R" describes the cancer beside it, and leaves the sentence as it is."""
    named = [m for m in mentions if m.concept.domain == "condition"]
    taken: list[Token | Mention] = [*(token for token in found if token.tag is Tag.VALUE), *named]
    for run in runs_in(text):
        is_plain = all(item.traits and item.entry.denial is None for item in run.items)
        is_free = not any(each.start < run.end and run.start < each.end for each in taken)
        if (
            is_plain
            and is_free
            and not all(
                item.entry.kind == "whole" and item.entry.whole in EXTENTS for item in run.items
            )
        ):
            yield Token(Tag.MODIFIER, run.start, run.end)


def _written(token: Token, text: str, terms: Terms) -> Token:
    """The terminology's names teach us further adjectives, and which nouns are medical."""
    if token.tag is not Tag.UNKNOWN or len(text) < 4 or not terms.opens_a_name(text):
        return replace(token, text=text)
    if _ADJECTIVE.search(text.lower()) and text.lower() not in describing.MAY_CANCEL:
        return replace(token, text=text, tag=Tag.MODIFIER, sense="site")
    return replace(token, text=text, sense="medical")


def _sense(text: str, mention: Mention, terms: Terms) -> str:
    if is_ambiguous(text, mention.start, mention.end):
        return "ambiguous"
    symptom = terms.named("symptom or habit", "condition")
    return "symptom" if symptom and terms.is_a(mention.concept.id, symptom.id) else ""


def _kind(name: Mention, terms: Terms) -> str:
    analyte = terms.analyte(name.concept.id)
    if analyte is None or (analyte.kind == "quantity" and analyte.id != "lvef"):
        return ""
    return (
        "serology" if analyte.kind == "qualitative" and analyte.look_back_days else "of a disease"
    )


def _without_dates(hidden: str, times: Tokens) -> str:
    """So that their digits aren't taken for values. A bare year after an analyte may be one."""
    letters = list(hidden)
    for time in times:
        is_year = time.end - time.start == 4 and hidden[time.start : time.end].isdigit()
        if not (is_year and hidden.endswith(("\x04 ", "\x04: "), 0, time.start)):
            letters[time.start : time.end] = " " * (time.end - time.start - 1) + ","
    return "".join(letters)


def _tagged(lower: str, fixed: dict[int, Token], named: dict[int, Token]) -> Iterator[Token]:
    """The longest reading wins, and a term wins a tie."""
    starts = iter(sorted({*fixed, *named}))
    position, upcoming = 0, next(starts, len(lower))
    while position < len(lower):
        while upcoming < position:
            upcoming = next(starts, len(lower))
        piece = _PIECE.search(lower, position, upcoming if upcoming > position else len(lower))
        if upcoming > position and piece is None:
            position = upcoming
            continue
        start = piece.start() if piece and upcoming > position else position
        token = fixed.get(start) or named.get(start)
        if piece and start not in fixed:
            phrase = _phrase(lower, piece, fixed)
            token = token if token and token.end >= phrase.end else phrase
        if token is None:
            return
        yield token
        position = token.end


def _phrase(lower: str, first: re.Match[str], fixed: dict[int, Token]) -> Token:
    meaning, later, end = _unlisted(first), None, first.end()
    piece: re.Match[str] | None = first
    words: tuple[str, ...] = ()
    while piece and piece.start() not in fixed:
        words += (piece[0],)
        if words in MEANINGS:
            meaning, later, end = MEANINGS[words], AFTER_A_TERM.get(words), piece.end()
        piece = _PIECE.search(lower, piece.end()) if words in OPENINGS else None
    return Token(meaning[0], first.start(), end, sense=meaning[1], later=later)


def _unlisted(piece: re.Match[str]) -> Meaning:
    if piece["dose"]:
        return Tag.DOSE, ""
    if piece["number"] or piece[0] in _COUNTS:
        return Tag.NUMBER, ""
    if piece["leader"]:
        return Tag.COLON, ""
    return (Tag.DASH if piece["dash"] else _SIGNS.get(piece[0], Tag.UNKNOWN)), ""


def _nested(tokens: Tokens) -> tuple[Token, ...]:
    """A bracket that doesn't close, or closes nothing, stays an unknown sign."""
    done: list[Token] = []
    opened: list[int] = []
    for token in tokens:
        if token.text in ("(", "[") and len(opened) < _DEEPEST:
            opened.append(len(done))
        elif token.text in (")", "]") and opened:
            at = opened.pop()
            inner = tuple(done[at + 1 :])
            done[at:] = [Token(Tag.BRACKETS, done[at].start, token.end, inner=inner)]
            continue
        done.append(token)
    return tuple(done)
