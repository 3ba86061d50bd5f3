"""Tells an edited note from another person's that was written from the same template."""

import re
from collections import Counter
from collections.abc import Callable, Set

from vouchline_clinical.inputs.note_headers import births_in, names_in, numbers_in
from vouchline_workflows.screening.roles.intake.domain.notes.ages import FEMALE, MALE, ages_in
from vouchline_workflows.screening.roles.intake.domain.notes.text import plain

# Where a note gives the age. Its patterns are too slow for megabytes.
_OPENING = 20_000
_WORD = re.compile(r"\w+(?:\.\d+)?")
_AGE = re.compile(rf"\b(?:{FEMALE}|{MALE})(?: of|,) (\d{{1,3}})\b")
_SEX = re.compile(
    rf"\b(?:(?P<female>{FEMALE}|she|her|mrs|ms|miss)|{MALE}|he|his|mr)\b"
    r"|(?:\b(?:sex|gender)\W{1,8}|\b\d{1,3}[ /]?(?:y[./]?o\.? ?)?)(?:(?P<f>f)|m)\b"
)
# A capital that only opens a later sentence is no sign of a name, unless a person's verb follows.
_NAME = re.compile(
    r"(?<![.!?] )\b[^\W\d_]{2,}\b"
    r"|\b[^\W\d_]{2,}(?=['’]s\b|,| (?:[A-Z]|is|was|has|had|[a-z]+(?:s|ed))\b| [A-Z][a-z])"
)
_LONG_NUMBER = re.compile(r"\d{5,}|\b[A-Z]{1,4}-?\d{3,}\b")


def is_edit(one: str, other: str) -> bool:
    """Mostly the same words, with nothing exchanged that tells people apart."""
    shorter, longer = sorted(
        (Counter(_WORD.findall(each)) for each in (one, other)), key=Counter.total
    )
    common = (shorter & longer).total()
    if not common or 5 * common < 4 * shorter.total() or 3 * common < 2 * longer.total():
        return False
    if any(_is_exchanged(read(one), read(other)) for read in _TRAITS):
        return False
    # Where both give a record number, and it is the same, a new word with a capital is no name.
    return bool(numbers_in(one) & numbers_in(other)) or not any(
        _is_exchanged(read(one), read(other)) for read in _POSSIBLE_TRAITS
    )


def _is_exchanged(one: Set[object], other: Set[object]) -> bool:
    return bool(one - other and other - one)


def _ages(note: str) -> set[str]:
    lower = plain(note[:_OPENING])
    return {age for part in re.split(r"\n|\. ", lower) for age in ages_in(part)} | {
        *_AGE.findall(lower)
    }


def _sex(note: str) -> set[bool]:
    first = _SEX.search(plain(note))
    return {bool(first["female"] or first["f"])} if first else set()


def _capitalised(note: str) -> set[str]:
    return {each for each in _NAME.findall(note) if not each[0].islower()}


_Reader = Callable[[str], Set[object]]
_TRAITS: tuple[_Reader, ...] = (names_in, numbers_in, births_in, _ages, _sex)
_POSSIBLE_TRAITS: tuple[_Reader, ...] = (_capitalised, lambda note: {*_LONG_NUMBER.findall(note)})
