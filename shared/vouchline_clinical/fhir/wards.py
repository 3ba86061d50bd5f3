"""Where a patient is now, for tokens that are limited to wards, and where they were earlier."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from vouchline_clinical.fhir.times import UNDATED, Timed, read_period, read_time
from vouchline_clinical.records import PatientRecord
from vouchline_contracts.model import Json
from vouchline_shared.inputs.shapes import mapping, mappings, string

_UNDER_WAY = ("arrived", "triaged", "in-progress", "onleave")
_NOT_BEGUN = ("planned", "cancelled", "entered-in-error")
_DEEPEST = 8
_NO_END = datetime.max.replace(tzinfo=UTC)
_ANY_MONTH = "any"
# A time without a zone may be any zone's.
_SLACK = timedelta(days=1)
_LONGEST_INDEXED = timedelta(days=366)


@dataclass(frozen=True)
class Placement:
    """A stretch that a patient spent in one place."""

    encounter: str
    # Its ids and names, and those of what it is part of.
    names: frozenset[str]
    # For people, as in "Bed 5, 4 East".
    label: str
    start: datetime
    end: datetime

    def is_on(self, ward: str) -> bool:
        return plain(ward) in map(plain, self.names)


def plain(ward: str) -> str:
    return " ".join(ward.casefold().split())


def placements_at(record: PatientRecord, time: datetime, zone: tzinfo) -> list[Placement]:
    return [each for each in _placements(record, zone) if each.start <= time < each.end]


def ward_months(record: PatientRecord) -> set[str]:
    """Terms by which to find the few records that may put a patient on a ward at some time."""
    terms = set()
    for each in _placements(record, UTC):
        months = {_ANY_MONTH}
        if each.end - each.start <= _LONGEST_INDEXED:
            days = range(-1, (each.end - each.start).days + 3)
            months = {f"{each.start + _SLACK * day:%Y-%m}" for day in days}
        terms |= {f"{month} {name}" for month in months for name in each.names}
    return terms


def ward_months_at(ward: str, time: datetime) -> list[str]:
    return [f"{month} {ward}" for month in (f"{time.astimezone(UTC):%Y-%m}", _ANY_MONTH)]


def has_shifted_dates(record: PatientRecord, now: datetime) -> bool:
    """Whether all its encounters took place in the future, as in de-identified data."""
    periods = (read_period(each.get("period")) for _, each in _encounters(record))
    starts = [each.start.earliest for each in periods if each.start]
    return bool(starts) and min(starts) > now + _SLACK


def current_wards(record: PatientRecord) -> set[str]:
    """The ids and names of the places of encounters under way, and of what those are part of."""
    return {
        name
        for resource in record.resources.values()
        if resource.get("resourceType") == "Encounter" and resource.get("status") in _UNDER_WAY
        for name in wards_of(record, resource)
    }


def wards_of(record: PatientRecord, encounter: Json) -> set[str]:
    """Those of the encounter's places that the patient hasn't left."""
    return {
        name
        for stay in mappings(encounter.get("location"))
        if stay.get("status") in (None, "active") and not mapping(stay.get("period")).get("end")
        for place in _places(record, mapping(stay.get("location")))
        for name in place
        if name
    }


def _encounters(record: PatientRecord) -> Iterator[tuple[str, Json]]:
    for key, each in record.resources.items():
        if key.startswith("Encounter/") and "~" not in key and each.get("status") not in _NOT_BEGUN:
            yield key, each


def _placements(record: PatientRecord, zone: tzinfo) -> Iterator[Placement]:
    for key, encounter in _encounters(record):
        whole = read_period(encounter.get("period"), zone)
        stays = [
            (each, read_period(each.get("period"), zone))
            for each in mappings(encounter.get("location"))
            if each.get("status") not in ("planned", "reserved")
        ]
        is_over = encounter.get("status") == "finished"
        # It was over by the time that it was last stored.
        last = whole.end or (
            read_time(encounter.get("meta"), "lastUpdated", zone).end if is_over else None
        )
        for stay, period in stays:
            others = [each for other, each in stays if other is not stay]
            start = period.start.earliest if period.start else _arrival(whole, period, others)
            ends = [each.latest for each in (period.end, last) if each]
            if stay.get("status") == "completed" and not period.end:
                ends += [e.start.latest for e in others if e.start and e.start.earliest > start]
            if ends or not (is_over or stay.get("status") == "completed"):
                places = [*_places(record, mapping(stay.get("location")))]
                names = frozenset(name for each in places for name in each if name)
                label = ", ".join(filter(None, (name or shown for shown, name, _ in places)))
                yield Placement(key, names, label, start, min(ends, default=_NO_END))


def _arrival(whole: Timed, own: Timed, others: list[Timed]) -> datetime:
    """At a place that gives no start: when another was left for no other place, or admission."""
    starts = [each.start.latest for each in others if each.start]
    left = [
        each.end.earliest
        for each in others
        if each.end and all(start < each.end.earliest for start in starts)
        if own.end is None or each.end.latest < own.end.earliest
    ]
    return max(left, default=whole.start.earliest if whole.start else UNDATED)


def _places(record: PatientRecord, reference: Json) -> Iterator[tuple[str, str, str]]:
    """The display, name and id of a place, and of each that it is part of."""
    for _ in range(_DEEPEST):
        address = string(reference.get("reference"))
        key = record.aliases.get(address, address)
        place = record.resources.get(key, {})
        yield string(reference.get("display")), string(place.get("name")), key.rpartition("/")[2]
        if not (reference := mapping(place.get("partOf"))):
            return
