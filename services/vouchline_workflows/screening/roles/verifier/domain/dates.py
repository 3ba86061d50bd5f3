"""Dates as the stretch of time that they could mean."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from dateutil.parser import isoparse
from dateutil.relativedelta import relativedelta

from vouchline_contracts.views.trials import Duration, TimeUnit
from vouchline_workflows.screening.roles.verifier.domain import nodes

DAYS: dict[TimeUnit, float] = {
    "minutes": 1 / 1440,
    "hours": 1 / 24,
    "days": 1,
    "weeks": 7,
    "months": 30.44,
    "years": 365.25,
}
_BEGINS_AS_DATE = re.compile(r"(1[89]|2\d)\d\d($|-)")
_ZONED = re.compile(r"(?i):\d\d(?:\.\d+)?(?:Z|[+-][\d:]+)\s*$")
_FORMS = ("", "DateTime", "Instant", "Date", "Period", "Timing", "String")
_PARTIAL = {4: relativedelta(years=1), 7: relativedelta(months=1), 10: relativedelta(days=1)}


class Stretch(NamedTuple):
    first: datetime
    last: datetime


def stretch(written: str) -> Stretch | None:
    """None for what is no date, or stands for "unknown" as 0001-01-01 and 9999-12-31 do."""
    written = written.strip()
    return _parsed(written.upper()) if _BEGINS_AS_DATE.match(written) else None


# One visit's results all have the same time.
@lru_cache(maxsize=256)
def _parsed(written: str) -> Stretch | None:
    try:
        first = isoparse(written.replace(":60", ":59"))
        first = first.replace(tzinfo=first.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    length = _PARTIAL.get(len(written))
    return Stretch(first, first + length - timedelta(microseconds=1) if length else first)


def _in_any_zone(written: str) -> Stretch | None:
    """A time without a zone comes up to 14 hours sooner east of UTC."""
    found = stretch(written)
    if found and not _ZONED.search(written):
        return Stretch(found.first - timedelta(hours=14), found.last)
    return found


def stated(resource: object, *fields: str) -> Stretch | None:
    """From the first to the last date under these fields, in any form of a choice type."""
    keys = {name + form for name in fields for form in _FORMS}
    found = [
        moment
        for key, value in (resource.items() if isinstance(resource, dict) else ())
        if key in keys
        for moment in map(_in_any_zone, nodes.strings(value))
        if moment
    ]
    return Stretch(min(s.first for s in found), max(s.last for s in found)) if found else None


def ago(as_of: datetime, span: Duration) -> datetime:
    months = span.amount * {"months": 1, "years": 12}.get(span.unit, 0)
    try:
        if months and months == int(months):
            return as_of - relativedelta(months=int(months))
        return as_of - timedelta(days=span.amount * DAYS[span.unit])
    except (ValueError, OverflowError):
        return datetime.min.replace(tzinfo=UTC)
