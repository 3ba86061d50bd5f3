"""How many doses a dosage called for that have no record. In doubt the count is the lower one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo
from itertools import pairwise

from vouchline_clinical.fhir.codes import labels
from vouchline_clinical.fhir.shapes import at, number, string
from vouchline_clinical.fhir.times import read_moment, read_period
from vouchline_contracts.model import Json
from vouchline_workflows.handover.roles.handover.domain.dosages import listed

# How early or late a dose is still on time.
GRACE = timedelta(hours=1)
_DAY = timedelta(days=1)
_HOURS = {"s": 1 / 3600, "min": 1 / 60, "h": 1, "d": 24, "wk": 168, "mo": 720, "a": 8760}
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_EVERY_MEAL = ("C", "AC", "PC")
_EVERY = re.compile(
    r"\b(?:q|every) ?(?:\d+ ?(?:-|–|to) ?)?(\d{1,3}) ?(?:h|hrs?|hours?)\b"
    r"|\b(\d{1,2})[ -]?hourly\b|每(\d{1,2})小时"
)
_A_DAY = r"(?:a day|per day|daily)"
_TIMES_A_DAY = {
    4: re.compile(rf"\b(?:qid|qds|(?:four|4) times {_A_DAY})\b|每[日天][四4]次"),
    3: re.compile(rf"\b(?:tid|tds|(?:three|3) times {_A_DAY})\b|每[日天][三3]次"),
    2: re.compile(rf"\b(?:bid|bd|(?:twice|(?:two|2) times) {_A_DAY})\b|每[日天][两二2]次"),
    1: re.compile(
        r"\b(?:qd|qam|qpm|qhs|daily|nightly|nocte|mane|once a day|every (?:day|morning|night))\b"
        r"|^(?:am|pm|hs|bed)$|每[日天][一1]次"
    ),
}
# Words that make a schedule depend on something that we can't see.
_QUALIFIED = re.compile(
    r"\b(?:then|until|while|up to|max\w*|except|protocol|sliding|doses|days|weeks?|x ?\d+)\b"
)
_ONCE = re.compile(r"^(?:once|stat|1x|x1)$")


@dataclass(frozen=True)
class Stretch:
    """The part of the window in which an order ran."""

    # When the order began, which may be long before.
    began: datetime | None
    start: datetime
    end: datetime
    zone: tzinfo


def missed(dosage: Json, stretch: Stretch, doses: Sequence[datetime]) -> int | None:
    """None when its timing can't be read. `doses` are in order, and may precede the window."""
    timing = dosage.get("timing")
    repeat, zone = at(timing, "repeat"), stretch.zone
    bounds = read_period(at(repeat, "boundsPeriod"), zone)
    began = bounds.start.latest if bounds.start else stretch.began
    start, end = max(stretch.start, began or stretch.start), stretch.end
    end = min(end, bounds.end.earliest) if bounds.end else end
    if events := [read_moment(each, zone) for each in listed(timing, "event")]:
        exact = [each.latest for each in events if each and each.earliest == each.latest]
        if not repeat and not at(timing, "code"):
            return (
                _at_times(sorted(exact), start, end, doses) if len(exact) == len(events) else None
            )
        start = max(start, min(exact, default=start))
    if number(repeat, "count") == 1 or any(map(_ONCE.match, labels(at(timing, "code")))):
        return 0
    rate = _rate(dosage)
    if at(repeat, "boundsDuration") or at(repeat, "count"):
        hours = _length(repeat, rate)
        if began is None or hours is None:
            return None
        end = min(end, began + timedelta(hours=min(hours, 1e6)))
    if end <= start:
        return 0
    if clock := listed(repeat, "timeOfDay"):
        # Which days of "every other day" are meant isn't said.
        if rate and rate[1] > 24 and not listed(repeat, "dayOfWeek"):
            return None
        due = _on_the_clock(clock, listed(repeat, "dayOfWeek"), start, end, zone)
        return None if due is None else _at_times(due, start, end, doses)
    if rate is None or listed(repeat, "dayOfWeek") or rate[1] / rate[0] < 0.25:
        return None
    times, hours = rate
    if hours == 24:
        return _in_a_day(times, start, end, doses)
    if times > 1 and hours > 24:
        return None
    return _at_intervals(timedelta(hours=min(hours / times, 1e6)), start, end, doses)


def _rate(dosage: Json) -> tuple[float, float] | None:
    """So many times in so many hours. Of a range, the least that it asks for."""
    repeat = at(dosage, "timing", "repeat")
    period = number(repeat, "periodMax") or number(repeat, "period")
    moments = sum(3 if each in _EVERY_MEAL else 1 for each in listed(repeat, "when"))
    if period and (unit := _HOURS.get(string(repeat, "periodUnit") or "")):
        times = number(repeat, "frequency") or (moments if period * unit == 24 else 0) or 1
        return (times, period * unit) if times > 0 and period > 0 else None
    if moments:
        return moments, 24
    said = labels(at(dosage, "timing", "code")) or {(string(dosage, "text") or "").lower()}
    rates = {rate for each in said for rate in _rates_in(each)}
    if len(rates) > 1 and len({hours / times for times, hours in rates}) == 1:
        rates = {max(rates)}
    return rates.pop() if len(rates) == 1 and not any(map(_QUALIFIED.search, said)) else None


def _rates_in(text: str) -> list[tuple[float, float]]:
    text = text.replace(".", "")
    hours = (int("".join(each)) for each in _EVERY.findall(text))
    rates: list[tuple[float, float]] = [(1, each) for each in hours if each]
    for times, words in _TIMES_A_DAY.items():
        text, found = words.subn(" ", text)
        rates += [(times, 24)] if found else []
    return rates


def _length(repeat: object, rate: tuple[float, float] | None) -> float | None:
    """Of a course that is given as a duration or as a number of doses, in hours."""
    if (count := number(repeat, "count")) and count > 0:
        return count * rate[1] / rate[0] if rate else None
    amount = number(repeat, "boundsDuration", "value")
    unit = _HOURS.get(string(repeat, "boundsDuration", "code") or "")
    return amount * unit if amount and amount > 0 and unit else None


def _at_intervals(
    every: timedelta, start: datetime, end: datetime, doses: Sequence[datetime]
) -> int:
    """By the gaps: a count would miss one dose in four, or not allow for a late one."""
    grace = min(GRACE, every / 2)
    within = [each for each in doses if start <= each <= end]
    before = [each for each in doses if start - every - grace <= each < start][-1:]
    marks = [*before, *within]
    between = sum(max(round((b - a) / every) - 1, 0) for a, b in pairwise(marks))
    edges = [end - marks[-1], marks[0] - start] if marks else [end - start]
    return between + sum(max((each - grace) // every, 0) for each in edges)


def _in_a_day(times: float, start: datetime, end: datetime, doses: Sequence[datetime]) -> int:
    """Such doses are spread over the waking hours, so a part of a day may hold fewer."""
    days, rest = divmod(end - start, _DAY)
    due = int(times * days) + max(int(times * (rest / _DAY)) - 1, 0)
    return max(due - sum(start - GRACE <= each <= end for each in doses), 0)


def _on_the_clock(
    clock: Sequence[str], weekdays: Sequence[str], start: datetime, end: datetime, zone: tzinfo
) -> list[datetime] | None:
    try:
        times = {time.fromisoformat(each) for each in clock}
    except ValueError:
        return None
    first = start.astimezone(zone).date()
    days = (first + _DAY * each for each in range(-1, (end - start).days + 3))
    return sorted(
        datetime.combine(day, each, zone).astimezone(UTC)
        for day in days
        if not weekdays or _WEEKDAYS[day.weekday()] in weekdays
        for each in times
    )


def _at_times(
    due: Sequence[datetime], start: datetime, end: datetime, doses: Sequence[datetime]
) -> int:
    """A dose answers the time that it is nearest to."""
    if not due:
        return 0
    nearest = ((min(due, key=lambda each: abs(each - dose)), dose) for dose in doses)
    answered = {each for each, dose in nearest if abs(each - dose) <= _DAY / 2}
    return sum(start < each <= end - GRACE and each not in answered for each in due)
