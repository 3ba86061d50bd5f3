"""Dates as the stretch of time that they could mean."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dateutil.parser import isoparse
from dateutil.relativedelta import relativedelta

from vouchline_contracts.trials import Duration, TimeUnit
from vouchline_services.verifier.domain import nodes

DAYS: dict[TimeUnit, float] = {
    "minutes": 1 / 1440,
    "hours": 1 / 24,
    "days": 1,
    "weeks": 7,
    "months": 30.44,
    "years": 365.25,
}
_PARTIAL = {4: relativedelta(years=1), 7: relativedelta(months=1), 10: relativedelta(days=1)}


class Stretch(NamedTuple):
    first: datetime
    last: datetime


def stretch(written: str) -> Stretch | None:
    """None for what is no date, or stands for "unknown" as 0001-01-01 and 9999-12-31 do."""
    written = written.strip().upper()
    if not re.match(r"(1[89]|2\d)\d\d($|-)", written):
        return None
    try:
        first = isoparse(written.replace(":60", ":59"))
        first = first.replace(tzinfo=first.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    length = _PARTIAL.get(len(written))
    return Stretch(first, first + length - timedelta(microseconds=1) if length else first)


def stated(resource: object, *fields: str) -> Stretch | None:
    """From the first to the last date under these fields, in any form of a choice type."""
    found = [
        moment
        for key, value in (resource.items() if isinstance(resource, dict) else ())
        if any(
            re.fullmatch(f"{name}(DateTime|Instant|Date|Period|Timing|String)?", key)
            for name in fields
        )
        for moment in map(stretch, nodes.strings(value))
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
