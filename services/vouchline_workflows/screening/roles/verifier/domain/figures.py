"""Numbers and results as text writes them, brought to an analyte's canonical unit."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from vouchline_clinical.terms.vocabulary import Analyte
from vouchline_workflows.screening.roles.verifier.domain.ranges import Range

_SIGNS = {
    **dict.fromkeys(("less than", "below", "under"), "<"),
    **dict.fromkeys(("greater than", "more than", "above", "over"), ">"),
    "at least": ">=",
}
_NUMBER = re.compile(
    rf"(?:(?P<sign>(?<!-)[<>]=?|[≤≥]|{'|'.join(_SIGNS)}) *)?(?P<minus>-)?"
    r"(?<![\d.])(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d{1,15}(?:\.\d+)?|\.\d+)"
    r"(?P<upto>(?: ?[-–] ?| to )[\d.,]*\d)?",
    re.IGNORECASE,
)
_RESULT_WORDS = {
    1: re.compile(r"(?i)(?<!not )(?<!non[- ])\b(?:pos|positive|det|detected|reactive|rr|true)\b"),
    0: re.compile(
        r"(?i)\b(?:neg|negative|non[- ]?reactive|undetect\w+|nd|nr|false|absent|wild.?type|wt"
        r"|not (?:detected|found|identified|seen|present|amplified|mutated))\b"
    ),
}


@dataclass(frozen=True)
class Stated:
    # A positive result is 1 and a negative one 0.
    values: tuple[Range, ...]
    # What might be the source's own limits of normal.
    limits: tuple[float, ...] = ()
    # Its limits beyond doubt, by "LLN" and "ULN".
    sure_limits: Mapping[str, float] = field(default_factory=dict)
    # The latest that it can have been measured, where the source says.
    latest: datetime | None = None
    of_a_relative: bool = False
    # Prose with figures in a form that we don't read, which can't be held against a verdict.
    unread: bool = False


def in_any_unit(value: float, units: list[str], analyte: Analyte) -> Iterator[float]:
    for unit in units or [analyte.guess_unit(value) or ""]:
        if (converted := analyte.convert(value, unit)) is not None:
            yield converted


def results_in(text: str) -> list[Range]:
    return [Range.exactly(value) for value, words in _RESULT_WORDS.items() if words.search(text)]


def figures(text: str, start: int, end: int, analyte: Analyte) -> Iterator[Range]:
    """Each number that begins between `start` and `end`, read to its own end and with its unit."""
    for found in _NUMBER.finditer(text, start):
        if found.start() >= end:
            return
        unit = analyte.unit_at(text, found.end()) or analyte.unit_at(text, found.end("digits"))
        sign = (found["sign"] or "").lower()
        size = float(found["digits"].replace(",", ""))
        for number in (size, -size) if found["minus"] else (size,):
            for value in in_any_unit(number, [unit[0]] if unit else [], analyte):
                yield Range.compared(_SIGNS.get(sign, sign), value)
        if found["upto"]:
            upper = found.start("upto") + len(re.split(r"[\d.]", found["upto"])[0])
            yield from figures(text, upper, upper + 1, analyte)


def starts_with_figure(text: str) -> bool:
    return bool(_NUMBER.match(text))


def limits_in(text: str, units: list[str], analyte: Analyte) -> Iterator[float]:
    """Every number of a reference range, in each unit that the text or the result has."""
    written = [
        unit[0] for each in _NUMBER.finditer(text) if (unit := analyte.unit_at(text, each.end()))
    ]
    for digits in re.findall(r"[\d,]*\.?\d+", text):
        yield from in_any_unit(float(digits.replace(",", "")), written + units, analyte)
