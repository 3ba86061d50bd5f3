"""Brings a stated value onto its analyte's scale."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from vouchline_clinical.facts import Measurement, Result
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import Coded, read_coded
from vouchline_clinical.fhir.quantities import Amount
from vouchline_clinical.fhir.shapes import at, members
from vouchline_clinical.fhir.times import Timed
from vouchline_clinical.terms.vocabulary import Analyte
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.intake.domain.reading import Reading

_IN_WORDS: dict[Result, re.Pattern[str]] = {
    "equivocal": re.compile(r"(?i)equivocal|indeterminate|inconclusive|borderline"),
    "negative": re.compile(r"(?i)(?:negative|neg|not detected|non-?reactive|undetectable)\b"),
    "positive": re.compile(r"(?i)(?:positive|pos|detected|reactive)\b"),
    "high": re.compile(r"(?i)(?:high|elevated|increased|raised)\b"),
    "low": re.compile(r"(?i)(?:low|decreased|reduced|depressed)\b"),
    "normal": re.compile(r"(?i)(?:normal|wnl|within normal)\b"),
}
_SUBDIVISION = re.compile(r"(?<![a-z])[cp]?(?:IV|I{1,3}|[1-4])([a-e]\d?)\b", re.IGNORECASE)
_ROMAN = ("0", "I", "II", "III", "IV")


@dataclass(frozen=True, slots=True)
class Value:
    interval: Interval | None = None
    result: Result | None = None
    grade: str | None = None
    # As the source wrote it.
    unit: str | None = None


def exactly(number: float) -> Interval:
    return Interval(low=number, high=number)


def canonical(analyte: Analyte, amount: Amount) -> Interval | None:
    """None when no spelling of the unit is one of the analyte's."""
    interval = amount.interval
    for unit in amount.units or (None,):
        if analyte.convert(1, unit) is not None:
            low, high = (
                None if bound is None else analyte.convert(bound, unit)
                for bound in (interval.low, interval.high)
            )
            if all(bound is None or math.isfinite(bound) for bound in (low, high)):
                return interval.model_copy(update={"low": low, "high": high})
    return None


def measured(analyte: Analyte, amount: Amount) -> Value:
    if analyte.kind == "qualitative":
        # An index or a titre: which side of the lab's cut-off it falls on is not ours to say.
        return Value()
    number = amount.interval.low or amount.interval.high or 0
    is_implied = not amount.units and analyte.has_one_scale() and analyte.is_plausible(number)
    interval = amount.interval if is_implied else canonical(analyte, amount)
    if interval is None or not analyte.is_possible(interval.low, interval.high):
        # Most often a right number with the wrong unit, and we can't tell which was meant.
        return Value()
    known = (unit for unit in amount.units if analyte.convert(1, unit) is not None)
    return Value(interval, unit=next(known, None) or None)


def ranked(analyte: Analyte, rank: float, subdivision: str = "") -> Value:
    """A grade, or a qualitative result given as 1 or 0."""
    if analyte.kind == "qualitative":
        return Value(exactly(rank), "positive" if rank else "negative")
    is_stage = analyte.id == "cancer_stage"
    grade = _ROMAN[int(rank)] + subdivision.upper() if is_stage else None
    return Value(exactly(rank), grade=grade)


def worded(analyte: Analyte, coded: Coded) -> Value:
    """A result given as a code or in words."""
    texts = coded.displays or tuple(code for _, code in coded.codings if len(code) <= 4)
    for text in texts or ("",):
        if (rank := analyte.read_result(text, coded.codings)) is not None:
            subdivision = _SUBDIVISION.search(text)
            return ranked(analyte, rank, subdivision[1] if subdivision else "")
    return Value(result=result_in_words(coded.quote))


def result_in_words(text: str) -> Result | None:
    return next((name for name, words in _IN_WORDS.items() if words.match(text.strip())), None)


def is_cancer(reading: Reading, concepts: tuple[str, ...]) -> bool:
    return any(reading.is_kind_of(concept, "cancer") for concept in concepts)


def staged(
    reading: Reading, condition: Resource, concepts: tuple[str, ...], when: Timed
) -> Iterator[Measurement]:
    """The stage that a cancer's Condition carries."""
    stages = members(condition.content, "stage")
    analyte = reading.terms.analyte("cancer_stage")
    if not stages or analyte is None or not is_cancer(reading, concepts):
        return
    for path, stage in stages:
        summary = reading.trusted(read_coded(at(stage, "summary")))
        value = worded(analyte, summary)
        if value.interval:
            yield Measurement(
                analyte=analyte.id,
                value=value.interval,
                grade=value.grade,
                when=reading.so_far(when.start),
                evidence=condition.cite(f"{path}/summary", summary.quote, when.written, "Stage"),
            )
