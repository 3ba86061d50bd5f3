"""Gives a caller without `identify` the patient's age, where others get the birth date."""

import re
from datetime import date, datetime

from dateutil import parser
from dateutil.relativedelta import relativedelta

from vouchline_clinical.masking import BIRTH_DATE_PATH, BORN, WITHHELD
from vouchline_contracts.views.assessments import Verdict
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.models.assessments import Assessment

# What a partial date leaves open lies between these.
_EXTREMES = (datetime(1, 1, 1), datetime(1, 12, 31))  # noqa: DTZ001
_AGE = re.compile(r"(?i)\b(?:aged?|old)\b")
_A_DATE = re.compile(r"\d{4}-")


def with_ages(assessment: Assessment) -> Assessment:
    def aged(verdict: Verdict) -> Verdict:
        cited = {
            name: tuple(as_age(each, assessment.as_of.date()) for each in getattr(verdict, name))
            for name in ("evidence", "leads")
        }
        return verdict.model_copy(update=cited | {"expires": shown_expiry(verdict)})

    candidates = tuple(
        each.model_copy(update={"criteria": tuple(map(aged, each.criteria))})
        for each in assessment.candidates
    )
    return assessment.model_copy(update={"candidates": candidates})


def shown_expiry(verdict: Verdict) -> datetime | None:
    """A washout's end, but no date that may be a birthday or a known time after one."""
    words = [verdict.rule or "", *(f"{each.label} {each.quote}" for each in verdict.evidence)]
    is_dated = all(e.span or _A_DATE.match(e.effective_time or "") for e in verdict.evidence)
    return verdict.expires if is_dated and not _AGE.search(" ".join(words)) else None


def as_age(evidence: Evidence, today: date) -> Evidence:
    """Anything but a citation of the birth date stays as it is."""
    if evidence.path == BIRTH_DATE_PATH:
        written = evidence.quote[:10]
    elif evidence.label == "Age" and (born := BORN.match(evidence.quote)):
        written = born["date"]
    else:
        return evidence
    said = {"quote": _age(written, today), "label": "Age", "path": "", "span": None}
    return evidence.model_copy(update=said)


def _age(written: str, today: date) -> str:
    """A range, when the date is partial or its day and month could be either way round."""
    orders = (False,) if re.match(r"\d{4}", written) else (False, True)
    try:
        births = [
            parser.parse(written, default=default, dayfirst=order, fuzzy=True).date()
            for default in _EXTREMES
            for order in orders
        ]
    except (ValueError, OverflowError):
        return WITHHELD
    ages = [relativedelta(today, min(born, today)) for born in (max(births), min(births))]
    low, high = (12 * age.years + age.months for age in ages)
    # Days or weeks would give the date away.
    if high == 0:
        return "under 1 month"
    low, high, unit = (low, high, "month") if high < 24 else (low // 12, high // 12, "year")
    return f"{f'{low} to ' * (low < high)}{high} {unit}{'s' * (high != 1)}"
