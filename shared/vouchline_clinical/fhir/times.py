"""FHIR times as intervals: "2020" is all of that year, never its first day."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import lru_cache

from dateutil.relativedelta import relativedelta

from vouchline_clinical.facts import Moment
from vouchline_clinical.fhir.shapes import at, number, string

UNDATED = datetime.min.replace(tzinfo=UTC)
TICK = timedelta(microseconds=1)
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)
# Sources write 0001-01-01 for "unknown" and 9999-12-31 for "no end".
_REAL_YEARS = range(1800, 3000)
_ZONED = re.compile(r"(?i)[T ].*(?:Z|[+-]\d\d(?::?\d\d)?)\s*$")
_AGE_UNITS = {"a": "years", "y": "years", "mo": "months", "w": "weeks", "d": "days"}
_OLDEST_AGE = {"years": 130, "months": 1560, "weeks": 6800, "days": 47500, "hours": 10000}


@dataclass(frozen=True, slots=True)
class Timed:
    """When something began and ended. A single time is both."""

    start: Moment | None = None
    end: Moment | None = None
    # As the source wrote it.
    written: str | None = None

    def __bool__(self) -> bool:
        return self.start is not None or self.end is not None

    @property
    def ongoing(self) -> bool:
        return self.start is not None and self.end is None

    def seen_at(self, as_of: datetime) -> "Timed":
        """For a time read in UTC. Without a zone it may be local, and have come already."""
        start = self.start
        if (
            start is None
            or start.latest <= as_of
            or not self.written
            or _ZONED.search(self.written)
        ):
            return self
        clock = latest_clock(as_of)
        if start.earliest > clock:
            return self
        # Yesterday stays before today.
        last = as_of - TICK if start.earliest <= as_of and start.latest < clock else as_of
        moved = between(min(start.earliest, last), last)
        return replace(self, start=moved, end=moved if self.end is start else self.end)

    def begins_after(self, as_of: datetime) -> bool:
        return self.start is not None and self.start.earliest > as_of

    def ends_after(self, as_of: datetime) -> bool:
        return self.end is not None and self.end.earliest > as_of

    def ended_by(self, as_of: datetime) -> bool:
        return self.end is not None and self.end.latest <= as_of

    def end_to_come(self, as_of: datetime) -> datetime | None:
        return self.end.latest if self.end and self.end.latest > as_of else None

    def until(self, as_of: datetime) -> Moment | None:
        """The whole stretch, as far as it had run by `as_of`."""
        first = self.start or self.end
        if first is None:
            return None
        if self.start is self.end:
            return not_after(first, as_of)
        latest = self.end.latest if self.end else as_of
        return not_after(between(first.earliest, latest), as_of)


def latest_clock(as_of: datetime) -> datetime:
    """The latest that the site's clocks may show at `as_of`, as if they showed UTC."""
    if offset := as_of.utcoffset():
        return as_of + max(offset, timedelta())
    if as_of.time() == time(23, 59, 59):
        # This is how a bare date is given, and it means that day wherever the site is.
        return as_of
    # Only the present is known to the microsecond, and no record holds entries from after it.
    return as_of + (timedelta(hours=14) if as_of.microsecond else timedelta(hours=12) - TICK)


def between(one: datetime, other: datetime) -> Moment:
    return Moment(earliest=min(one, other), latest=max(one, other))


def not_after(moment: Moment, as_of: datetime) -> Moment:
    if moment.latest <= as_of:
        return moment
    return Moment(earliest=min(moment.earliest, as_of), latest=as_of)


def so_far(moment: Moment | None, as_of: datetime) -> Moment | None:
    """Cut off at `as_of`; None for what had not happened by then."""
    return None if moment is None or moment.earliest > as_of else not_after(moment, as_of)


def start_of(moment: Moment | None) -> datetime:
    """For sorting: the undated come first."""
    return moment.earliest if moment else UNDATED


def read_moment(value: object, zone: tzinfo = UTC) -> Moment | None:
    """A date, dateTime or instant. `zone` places those that name none."""
    return _parse(value.strip(), zone) if isinstance(value, str) and len(value) < 64 else None


@lru_cache(maxsize=4096)
def _parse(text: str, zone: tzinfo) -> Moment | None:
    try:
        if date := _DATE.fullmatch(text):
            year, month, day = date.groups()
            first = datetime(int(year), int(month or 1), int(day or 1), tzinfo=zone)
            last = first + calendar_step("days" if day else "months" if month else "years") - TICK
        else:
            first = datetime.fromisoformat(text.replace(":60", ":59", 1).upper())
            first = last = first if first.tzinfo else first.replace(tzinfo=zone)
        if first.year not in _REAL_YEARS:
            return None
        return Moment(earliest=first.astimezone(UTC), latest=last.astimezone(UTC))
    except (ValueError, OverflowError):
        return None


def calendar_step(unit: str, count: int = 1) -> relativedelta:
    """So many "years", "months", "weeks", "days" or "hours"."""
    return relativedelta(**{unit: count})  # type: ignore[arg-type]


def read_period(node: object, zone: tzinfo = UTC) -> Timed:
    start, end = (read_moment(at(node, side), zone) for side in ("start", "end"))
    return Timed(start, end, string(node, "start") if start else string(node, "end"))


def read_time(node: object, name: str, zone: tzinfo = UTC, birth: Moment | None = None) -> Timed:
    """The field `name`, or whichever form of the choice `name[x]` is there."""
    if not isinstance(node, dict):
        return Timed()
    for form in ("DateTime", "", "Instant", "Date", "String"):
        if (value := node.get(name + form)) and (moment := read_moment(value, zone)):
            return Timed(moment, moment, str(value))
    if period := read_period(at(node, name + "Period") or at(node, name), zone):
        return period
    if timing := at(node, name + "Timing"):
        return _read_timing(timing, zone)
    if birth is None:
        return Timed()
    youngest = _at_age(birth, at(node, name + "Age") or at(node, name + "Range", "low"))
    oldest = _at_age(birth, at(node, name + "Age") or at(node, name + "Range", "high"))
    if youngest and oldest:
        moment = between(youngest.earliest, oldest.latest)
        return Timed(moment, moment)
    return Timed()


def _read_timing(timing: object, zone: tzinfo) -> Timed:
    events = at(timing, "event")
    known = [
        (moment, event)
        for event in (events if isinstance(events, list) else [events])
        if (moment := read_moment(event, zone))
    ]
    if not known:
        return read_period(at(timing, "repeat", "boundsPeriod"), zone)
    known.sort(key=lambda pair: pair[0].earliest)
    return Timed(known[0][0], known[-1][0], str(known[0][1]))


def _at_age(birth: Moment, age: object) -> Moment | None:
    count = number(age, "value")
    written_unit = (string(age, "code") or string(age, "unit") or "").lower()
    unit = _AGE_UNITS.get(written_unit[:2]) or _AGE_UNITS.get(written_unit[:1])
    if count is None or unit is None or not is_possible_age(count, unit):
        return None
    return between(
        birth.earliest + calendar_step(unit, int(count)),
        birth.latest + calendar_step(unit, int(count) + 1) - TICK,
    )


def is_possible_age(count: float, unit: str) -> bool:
    return 0 <= count <= _OLDEST_AGE[unit]
