"""Values computed from others. Each cites everything that went into it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta

from vouchline_clinical.facts import Measurement, Moment, PatientFacts
from vouchline_contracts.views.values import Evidence, Interval, Sex

_ADULT = 18
_WEIGHT_HOLDS = timedelta(days=365)
_CHILD_HEIGHT_HOLDS = timedelta(days=90)


@dataclass(frozen=True, slots=True)
class _Input:
    value: float
    when: Moment
    evidence: Evidence


def ckd_epi_2021(creatinine: float, age: float, sex: Sex) -> float:
    """eGFR in mL/min/1.73 m2 from creatinine in mg/dL."""
    kappa, alpha, factor = (0.7, -0.241, 1.012) if sex == "female" else (0.9, -0.302, 1.0)
    ratio = creatinine / kappa
    return float(142 * min(ratio, 1) ** alpha * max(ratio, 1) ** -1.2 * 0.9938**age * factor)


def cockcroft_gault(creatinine: float, age: float, sex: Sex, weight_kg: float) -> float:
    """Creatinine clearance in mL/min, by actual body weight."""
    return (140 - age) * weight_kg / (72 * creatinine) * (0.85 if sex == "female" else 1)


def derive(facts: PatientFacts) -> Iterator[Measurement]:
    weight = _latest(facts, "weight", 0.3, 500)
    height = _latest(facts, "height", 20, 260)
    creatinine = _latest(facts, "creatinine", 0.1, 40)
    if weight and height and _height_holds(facts, height, weight):
        bmi = weight.value / (height.value / 100) ** 2
        # An adult's height doesn't go stale, so the weight dates it.
        yield _derived("bmi", "bmi", [bmi], weight.when, [weight.evidence, height.evidence])
    if not (creatinine and facts.birth and facts.sex) or facts.other_births or facts.other_sexes:
        return
    ages, sex = _ages(facts.birth.when, creatinine.when.earliest), facts.sex.sex
    if min(ages) < _ADULT or max(ages) > 120:
        return
    inputs = [creatinine.evidence, facts.birth.evidence, facts.sex.evidence]
    rates = [ckd_epi_2021(creatinine.value, age, sex) for age in ages]
    yield _derived("egfr", "ckd_epi_2021", rates, creatinine.when, inputs)
    if weight and abs(weight.when.earliest - creatinine.when.earliest) <= _WEIGHT_HOLDS:
        rates = [cockcroft_gault(creatinine.value, age, sex, weight.value) for age in ages]
        inputs = [*inputs, weight.evidence]
        yield _derived("creatinine_clearance", "cockcroft_gault", rates, creatinine.when, inputs)


def _latest(facts: PatientFacts, analyte: str, lowest: float, highest: float) -> _Input | None:
    """The latest value, if it is exact, believable and undisputed."""
    found = [one for one in facts.measurements if one.analyte == analyte and one.when]
    if not found:
        return None
    value, when = found[0].value, found[0].when
    if value is None or when is None or value.low is None or value.low != value.high:
        return None
    if any(other.when == when and other.value != value for other in found):
        return None
    return _Input(value.low, when, found[0].evidence) if lowest <= value.low <= highest else None


def _height_holds(facts: PatientFacts, height: _Input, weight: _Input) -> bool:
    if abs(weight.when.earliest - height.when.earliest) <= _CHILD_HEIGHT_HOLDS:
        return True
    earlier = min(height.when.earliest, weight.when.earliest)
    return facts.birth is not None and min(_ages(facts.birth.when, earlier)) >= _ADULT


def _ages(birth: Moment, then: datetime) -> list[int]:
    return [relativedelta(then, born).years for born in (birth.latest, birth.earliest)]


def _derived(
    analyte: str,
    formula: Literal["bmi", "ckd_epi_2021", "cockcroft_gault"],
    values: Sequence[float],
    when: Moment,
    inputs: Sequence[Evidence],
) -> Measurement:
    return Measurement(
        analyte=analyte,
        value=Interval(low=round(min(values), 4), high=round(max(values), 4)),
        when=when,
        evidence=inputs[0],
        formula=formula,
        inputs=tuple(inputs),
    )
