"""Which trials may be offered to a patient at all: by status, origin, age and sex."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vouchline_clinical.facts import PatientProfile
from vouchline_contracts.views.trials import RECRUITING, Duration, TimeUnit, Trial
from vouchline_contracts.views.values import Interval

__all__ = ["LIMITS", "Limits", "admitted", "limits_of"]


class Limits(NamedTuple):
    recruiting: bool
    synthetic: bool
    # Whom it accepts.
    female: bool
    male: bool
    healthy: bool
    # In years.
    youngest: float
    oldest: float


LIMITS = np.dtype(list(Limits.__annotations__.items()))

_DAY = 1 / 365.25
_YEARS: dict[TimeUnit, float] = {
    "minutes": _DAY / 24 / 60,
    "hours": _DAY / 24,
    "days": _DAY,
    "weeks": 7 * _DAY,
    "months": 1 / 12,
    "years": 1.0,
}
# Months and years vary in length. Near a bound the trial stays, and the assessment decides.
_CALENDAR_SLACK = 3 * _DAY
_BEYOND_ANY_AGE = 1000.0


def limits_of(trial: Trial) -> Limits:
    youngest, oldest = trial.minimum_age, trial.maximum_age
    return Limits(
        recruiting=trial.status == RECRUITING,
        synthetic=trial.synthetic,
        female=trial.gender_based or trial.sex != "male",
        male=trial.gender_based or trial.sex != "female",
        healthy=bool(trial.healthy_volunteers),
        youngest=_years(youngest) if youngest else 0.0,
        # Ages count completed units: "up to 65 years" holds until the 66th birthday.
        oldest=_years(oldest) + _YEARS[oldest.unit] if oldest else _BEYOND_ANY_AGE,
    )


def admitted(
    limits: NDArray[np.void],
    profile: PatientProfile,
    *,
    include_closed: bool,
    include_synthetic: bool,
) -> NDArray[np.bool_]:
    """What the profile doesn't know rules nothing out."""
    age = profile.age_years or Interval()
    at_least = 0.0 if age.low is None else age.low
    at_most = math.inf if age.high is None else age.high
    passed = limits["youngest"] <= at_most + _CALENDAR_SLACK
    passed &= limits["oldest"] > at_least - _CALENDAR_SLACK
    if profile.sex:
        passed &= limits[profile.sex]
    if not include_closed:
        passed &= limits["recruiting"]
    if not include_synthetic:
        passed &= ~limits["synthetic"]
    return np.asarray(passed, np.bool_)


def _years(age: Duration) -> float:
    return min(age.amount * _YEARS[age.unit], _BEYOND_ANY_AGE)
