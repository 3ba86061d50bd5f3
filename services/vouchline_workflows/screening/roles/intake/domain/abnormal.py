"""The problems that recent values amount to. They are search terms, and never findings."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from vouchline_clinical.facts import Measurement, PatientFacts
from vouchline_clinical.fhir.times import start_of
from vouchline_clinical.terms.vocabulary import Terms


class _Limit(NamedTuple):
    problem: str
    analyte: str
    # In the analyte's canonical unit, and well outside the normal range.
    below: float | None = None
    above: float | None = None
    adults_only: bool = False


_LIMITS = (
    _Limit("fever", "temperature", above=38),
    _Limit("tachycardia", "heart_rate", above=110, adults_only=True),
    _Limit("bradycardia", "heart_rate", below=50),
    _Limit("tachypnea", "respiratory_rate", above=24, adults_only=True),
    _Limit("hypotension", "systolic_bp", below=90, adults_only=True),
    _Limit("hypertension", "systolic_bp", above=150, adults_only=True),
    _Limit("hypoxemia", "oxygen_saturation", below=91),
    _Limit("obesity", "bmi", above=30, adults_only=True),
    _Limit("altered mental status", "gcs", below=13),
    _Limit("cognitive impairment", "mmse", below=24),
    _Limit("depression", "hamd", above=16),
    _Limit("depression", "phq9", above=14),
    _Limit("anemia", "hemoglobin", below=10.5),
    _Limit("leukocytosis", "wbc", above=15),
    _Limit("neutropenia", "anc", below=1),
    _Limit("eosinophilia", "eosinophils", above=1.5),
    _Limit("thrombocytopenia", "platelets", below=120),
    _Limit("renal impairment", "creatinine", above=2),
    _Limit("hyperglycemia", "glucose", above=200),
    _Limit("hyperglycemia", "hba1c", above=6.5),
    _Limit("hyponatremia", "sodium", below=130),
    _Limit("hyperkalemia", "potassium", above=5.8),
    _Limit("hypercalcemia", "calcium", above=11),
    _Limit("hyperbilirubinemia", "bilirubin", above=3),
    _Limit("hypercholesterolemia", "ldl", above=160),
    _Limit("hypertriglyceridemia", "triglycerides", above=300),
)
_ADULT_YEARS = 16


def abnormal_values(facts: PatientFacts, terms: Terms, years: float | None) -> Iterator[str]:
    """Names of conditions, by each analyte's newest result."""
    oldest_first = sorted(facts.measurements, key=lambda each: start_of(each.when))
    newest = {each.analyte: each for each in oldest_first}
    is_adult = years is not None and years >= _ADULT_YEARS
    for limit in _LIMITS:
        found = newest.get(limit.analyte)
        applies = is_adult or not limit.adults_only
        if found and applies and _is_beyond(found, limit) and _is_fresh(found, facts, terms):
            yield limit.problem


def _is_beyond(found: Measurement, limit: _Limit) -> bool:
    if found.value is None:
        return found.result == ("low" if limit.above is None else "high")
    low, high = found.value.low, found.value.high
    if limit.above is not None:
        return low is not None and low >= limit.above
    return high is not None and limit.below is not None and high < limit.below


def _is_fresh(found: Measurement, facts: PatientFacts, terms: Terms) -> bool:
    analyte = terms.analyte(found.analyte)
    days = analyte.look_back_days if analyte else None
    return found.when is not None and (
        days is None or facts.as_of - found.when.latest <= timedelta(days=days)
    )
