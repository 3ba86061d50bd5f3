"""Comparisons of values and times that are known only to lie in a range."""

from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

from vouchline_clinical.facts import Moment
from vouchline_contracts.views.trials import Duration, TimeUnit
from vouchline_contracts.views.values import Interval

_DAYS: dict[TimeUnit, float] = {
    "minutes": 1 / 1440,
    "hours": 1 / 24,
    "days": 1,
    "weeks": 7,
    "months": 30.44,
    "years": 365.25,
}
_MONTHS: dict[TimeUnit, int] = {"months": 1, "years": 12}
# Unit conversion leaves rounding noise, which must not move a value across a bound it lies on.
_TOLERANCE = 1e-9


def lies_in(value: Interval, allowed: Interval) -> bool | None:
    """True when every possible value is allowed, False when none is, and otherwise None."""
    if _wholly_below(value, allowed) or _wholly_below(allowed, value):
        return False
    too_low = Interval(high=allowed.low, high_open=not allowed.low_open)
    too_high = Interval(low=allowed.high, low_open=not allowed.high_open)
    if (allowed.low is None or _wholly_below(too_low, value)) and (
        allowed.high is None or _wholly_below(value, too_high)
    ):
        return True
    return None


def scaled(interval: Interval, factor: float) -> Interval:
    low, high = (None if end is None else end * factor for end in (interval.low, interval.high))
    return interval.model_copy(update={"low": low, "high": high})


def before(moment: datetime, span: Duration) -> datetime:
    return _moved(moment, -span.amount, span.unit)


def after(moment: datetime, span: Duration) -> datetime:
    return _moved(moment, span.amount, span.unit)


def _moved(moment: datetime, amount: float, unit: TimeUnit) -> datetime:
    """What lies beyond the calendar is put before everything, so that it never comes."""
    months = float(amount * _MONTHS.get(unit, 0))
    try:
        if months and months.is_integer():
            return moment + relativedelta(months=int(months))
        return moment + timedelta(days=amount * _DAYS[unit])
    except (OverflowError, ValueError):
        return datetime.min.replace(tzinfo=UTC)


def since(moment: Moment | None, start: datetime) -> bool | None:
    """Whether it happened at `start` or later; None when its date doesn't say."""
    if moment is None or moment.earliest < start <= moment.latest:
        return None
    return moment.earliest >= start


def completed_units(birth: datetime, as_of: datetime, unit: TimeUnit) -> int:
    if unit in _MONTHS:
        # By dates, as people count: a birthday starts at midnight, whatever the hour of birth.
        age = relativedelta(as_of.date(), birth.date())
        return max(0, (age.years * 12 + age.months) // _MONTHS[unit])
    days = (as_of - birth) / timedelta(days=1)
    return max(0, int(days / _DAYS[unit]))


def _wholly_below(lower: Interval, upper: Interval) -> bool:
    if lower.high is None or upper.low is None:
        return False
    if abs(lower.high - upper.low) <= _TOLERANCE * abs(upper.low):
        return lower.high_open or upper.low_open
    return lower.high < upper.low
