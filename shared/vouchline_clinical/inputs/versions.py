"""Which of two versions of a resource is the later."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from vouchline_contracts.model import Json
from vouchline_shared.inputs.shapes import mapping, string

# When something was written down or took place. A later version has these, or later ones.
_DATED = (
    *("issued", "recordedDate", "authoredOn", "date", "dateAsserted", "lastOccurrence"),
    *("effectiveDateTime", "performedDateTime", "occurrenceDateTime", "abatementDateTime"),
    "onsetDateTime",
)
_PERIODS = ("period", "effectivePeriod", "performedPeriod")
# Statuses from which a resource doesn't go back to a lower one. Any other counts as 0.
_STAGES = {"registered": -2, "preliminary": -1, "amended": 1, "corrected": 1, "entered-in-error": 2}
_ENDED = ("stopped", "completed", "cancelled", "finished")
_COME_BACK = re.compile("recurrence|relapse")


def is_later(one: Json, other: Json) -> bool | None:
    """By `meta`. None if that doesn't tell."""
    return _by_first_that_differs(one, other, last_updated, _version_number)


def seems_later(one: Json, other: Json) -> bool | None:
    """By what they say: a final result follows a preliminary one, and an end follows a start."""
    if any(_COME_BACK.search(str(each.get("clinicalStatus"))) for each in (one, other)):
        return None
    return _by_first_that_differs(one, other, _stage, latest_date, _has_ended)


def last_updated(resource: Json) -> float | None:
    return instant(mapping(resource.get("meta")).get("lastUpdated"))


def latest_date(resource: Json) -> float | None:
    written = [resource.get(name) for name in _DATED]
    # A period's end may be only planned.
    written += [mapping(resource.get(name)).get("start") for name in _PERIODS]
    return max((time for each in written if (time := instant(each)) is not None), default=None)


def instant(written: object) -> float | None:
    try:
        moment = datetime.fromisoformat(string(written))
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _by_first_that_differs(
    one: Json, other: Json, *orders: Callable[[Json], float | None]
) -> bool | None:
    for order in orders:
        first, second = order(one), order(other)
        if first is not None and second is not None and first != second:
            return first > second
    return None


def _version_number(resource: Json) -> float | None:
    version = string(mapping(resource.get("meta")).get("versionId"))
    return int(version) if re.fullmatch(r"[0-9]{1,30}", version) else None


def _has_ended(resource: Json) -> bool:
    return resource.get("status") in _ENDED or "resolved" in str(resource.get("clinicalStatus"))


def _stage(resource: Json) -> int:
    if "entered-in-error" in str(resource.get("verificationStatus")):
        return _STAGES["entered-in-error"]
    return _STAGES.get(string(resource.get("status")), 0)
