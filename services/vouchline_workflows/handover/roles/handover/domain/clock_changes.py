"""Finds the hour that the clocks went back, where the cutoff has an offset and names no zone."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from vouchline_clinical.records import PatientRecord
from vouchline_workflows.handover.models.summary import Window

_LARGEST_CHANGE = timedelta(hours=1)
_TIMES = ("effectiveDateTime", "effectiveInstant", "issued", "authoredOn")


def across_a_clock_change(window: Window, record: PatientRecord) -> Window:
    """The window, lengthened if the record's own offsets fall to the cutoff's during it."""
    now = window.cutoff.utcoffset()
    if now is None or not (window.timezone == "UTC" or window.timezone[0] in "+-"):
        return window
    earliest = window.start - _LARGEST_CHANGE
    times = [each for each in _times_in(record) if earliest <= each <= window.cutoff]
    before = [e for e in times if now < (e.utcoffset() or timedelta()) <= now + _LARGEST_CHANGE]
    after = [each for each in times if each.utcoffset() == now]
    # A caller may give UTC for a ward that is an hour ahead of it all year.
    if not before or (not after and not now) or (after and min(after) <= max(before)):
        return window
    start = window.start.replace(tzinfo=before[0].tzinfo)
    return window.model_copy(update={"start": start})


def _times_in(record: PatientRecord) -> Iterator[datetime]:
    for resource in record.resources.values():
        for written in filter(None, map(resource.get, _TIMES)):
            with suppress(ValueError, TypeError):
                if (time := datetime.fromisoformat(written)).tzinfo:
                    yield time
