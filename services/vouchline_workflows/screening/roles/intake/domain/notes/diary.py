"""The dates above part of a note, from which its "today" and "last week" may be reckoned."""

import re
from dataclasses import dataclass

from vouchline_workflows.screening.roles.intake.domain.notes.dateline import (
    ASKS_FOR_A_DATE,
    OF_ANOTHER,
)
from vouchline_workflows.screening.roles.intake.domain.notes.items import HEADS
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, Tokens, flat

_OF_A_VISIT = re.compile(
    r"entry|update|addendum|encounter|visit|notes?|letter|seen|progress|clinic|call|consult\w*"
    r"|review|admission"
)
_OF_A_DATE = re.compile(
    r"[\W\d_]*|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|spring|summer|autumn"
    r"|fall|winter|early|mid|late|[ap]m|year|week|day|dated?|q|s"
)
_OF_A_STATEMENT = frozenset({*HEADS, Tag.ANALYTE, Tag.PATIENT, Tag.AUX})
_WHOLE_DATE = re.compile(r"\d+\D+\d")
_A_YEAR = re.compile(r"\d{4}|\d[/.-]\d+[/.-]\d|[a-z]-\d\d")
_THE_PRESENT = re.compile(r"(?i)\W*(?:today|now|currently|at present|this visit)(?:'s \w+)?\W*$")


@dataclass(slots=True)
class Diary:
    # A date as a heading holds until the next. In a history, it ends with that section.
    _heading: str | None = None
    _is_of_a_history: bool = False
    # A date that opens a line, or stands in a label, holds for its paragraph.
    _entry: str | None = None

    @property
    def dates(self) -> tuple[str, ...]:
        return tuple(filter(None, (self._heading, self._entry)))

    def pass_a_gap(self) -> None:
        self._entry = None

    def pass_a_section(self) -> None:
        self._entry = None
        if self._is_of_a_history:
            self._heading, self._is_of_a_history = None, False

    def follow(self, text: str, tokens: Tokens, above: str, is_history: bool) -> None:
        """For the first sentence of each line."""
        if _THE_PRESENT.match(text.partition(":")[0]):
            self._heading = self._entry = None
        words = list(flat(tokens))
        at = next((at for at, token in enumerate(words) if _is_a_date(token)), None)
        if at is None or ASKS_FOR_A_DATE.search(above[-30:]):
            return
        date, others = words[at], [token for token in words if not _is_of_a_date(token)]
        before = [token for token in others if token.start < date.start]
        if OF_ANOTHER.search(text[: date.start].lower()):
            return
        is_a_title = _OF_A_STATEMENT.isdisjoint(token.tag for token in others)
        names_a_visit = any(_OF_A_VISIT.fullmatch(token.word) for token in others)
        opens_on_a_day = not before and _WHOLE_DATE.search(date.word)
        if not others or (is_a_title and (names_a_visit or opens_on_a_day)):
            self._heading, self._entry = date.word, None
            self._is_of_a_history |= is_history
        elif text.endswith(":") or all(_OF_A_VISIT.fullmatch(token.word) for token in before):
            # "In 2019 she had gout" is told from today.
            is_told = words[0].tag is Tag.PREPOSITION and not text.endswith(":")
            self._entry = self._entry if is_told else date.word


def _is_a_date(token: Token) -> bool:
    return token.tag is Tag.TIME and bool(_A_YEAR.search(token.word))


def _is_of_a_date(token: Token) -> bool:
    return token.tag in (Tag.TIME, Tag.PREPOSITION) or bool(_OF_A_DATE.fullmatch(token.word))
