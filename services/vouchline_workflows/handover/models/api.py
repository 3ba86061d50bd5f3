"""The bodies of the handover's routes, and of their answers."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field, StrictBool, model_validator

from vouchline_clinical.records import Identity
from vouchline_contracts.api import Body, Name, ThreadId
from vouchline_contracts.model import Json, Model
from vouchline_workflows.handover.models.summary import SECTIONS, Item, Summary, Supplied, Window

MOST_ON_A_WARD = 100
# A caller's "now" may be this far ahead of ours.
CLOCKS_DIFFER = timedelta(minutes=1)
FUTURE_CUTOFF = "The cutoff is in the future. Give a time that has passed, and check its zone."
# The most pressing first.
Concern = Literal[
    "critical",
    "unread",
    "allergies_changed",
    "new_allergy",
    "medication",
    "history_unavailable",
    "revised_since",
    "report_unread",
    "abnormal",
    "no_vitals",
    "was_critical",
    "pending",
    "preliminary",
    "orders_changed",
    "new_report",
    "news",
    "stale_import",
    "outside_stay",
    "results_elsewhere",
    "test_orders_unread",
    "linked_encounter",
    "allergy_conflict",
    "time_unclear",
    "history_gap",
    "conflicting_copies",
    "not_understood",
    "other_focus",
    "unknown_drug",
    "missing_unit",
    "no_encounter",
    "not_asked",
    "allergies_unrecorded",
]
CONCERNS: tuple[Concern, ...] = get_args(Concern)
_OFFSET = re.compile(r"(?:UTC)?([+-])([01]\d|2[0-3]):?([0-5]\d)")


def zone_named(name: str) -> tzinfo:
    if offset := _OFFSET.fullmatch(name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(-size if offset[1] == "-" else size)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name} is no time zone like Asia/Shanghai or +08:00") from None


def window_of(cutoff: str, zone_name: str | None, hours: float) -> Window:
    """As many hours as have elapsed or as the clocks show, whichever reaches further back."""
    if not re.match(r"\d{4}-?\d\d-?\d\d[Tt ]\d\d", cutoff):
        raise ValueError("the cutoff should be a time like 2026-06-15T08:00+08:00")
    time = datetime.fromisoformat(cutoff.upper())
    if not 1900 <= time.year <= 2999:
        raise ValueError("the cutoff's year should be from 1900 to 2999")
    if zone_name is None and time.tzinfo is None:
        raise ValueError("the cutoff has no time zone: add an offset, or give a timezone")
    zone_name = zone_name or (time.isoformat()[-6:] if time.utcoffset() else "UTC")
    zone = zone_named(zone_name)
    end = (time if time.tzinfo else _placed(time, zone)).astimezone(UTC)

    def local(moment: datetime) -> datetime:
        # With a fixed offset, as Python compares times of one zone by their wall clocks.
        return datetime.fromisoformat(moment.astimezone(zone).isoformat())

    length = timedelta(hours=hours)
    # When the clocks go back, the last page's cutoff lies an hour more than that ago.
    on_the_clock = end.astimezone(zone) - length
    start = min(end - length, *(on_the_clock.replace(fold=n).astimezone(UTC) for n in (0, 1)))
    return Window(start=local(start), cutoff=local(end), timezone=zone_name)


def _placed(time: datetime, zone: tzinfo) -> datetime:
    first, second = time.replace(tzinfo=zone), time.replace(tzinfo=zone, fold=1)
    if first.utcoffset() != second.utcoffset():
        how = "twice" if first.astimezone(UTC) < second.astimezone(UTC) else "never"
        raise ValueError(f"clocks in {zone} {how} show {time:%H:%M} that day: add an offset")
    return first


def ward_path(run_ids: Sequence[str], out_of_scope: int) -> str:
    more = [f"out_of_scope={out_of_scope}"] if out_of_scope else []
    return "/handovers/ward?" + "&".join([*(f"run={each}" for each in run_ids), *more])


class Asked(Body):
    cutoff: Name = Field(description="ISO 8601. Without an offset it needs `timezone`.")
    timezone: Name | None = None
    hours: float = Field(default=24, gt=0, le=24 * 31)
    whole_stay: StrictBool = Field(
        default=False, description="Also the encounters that `partOf` links to this one."
    )
    on_failure: Literal["incomplete", "refuse"] = Field(
        default="incomplete", description="A site that refuses can't be overruled."
    )
    live: StrictBool = Field(
        default=False, description="For imported patients: read from the site's servers now."
    )

    @property
    def window(self) -> Window:
        return window_of(self.cutoff, self.timezone, self.hours)

    @model_validator(mode="after")
    def _has_a_window(self) -> Self:
        window_of(self.cutoff, self.timezone, self.hours)
        return self


class SuppliedBody(Supplied, Body):
    name: Name


class HandoverBody(Asked):
    """From `bundle` or `sources`, of an imported `patient_id`, or from the site's servers."""

    thread_id: ThreadId | None = None
    patient_id: Name | None = Field(default=None, description="The opaque id of an import.")
    patient: Name | None = Field(default=None, description="The source's id.")
    encounter: Name | None = Field(default=None, description="By default, the one at the cutoff.")
    bundle: Json | None = None
    sources: tuple[SuppliedBody, ...] = Field(
        default=(),
        max_length=len(SECTIONS) + 1,
        description="The first holds patient and encounter. The last to offer a section gives it.",
    )

    @model_validator(mode="after")
    def _one_patient(self) -> Self:
        if self.patient_id and (self.patient or self.bundle is not None):
            raise ValueError("give patient_id without patient and bundle")
        if not (self.patient_id or self.patient or self.sources or self.bundle is not None):
            raise ValueError("give patient_id, patient, bundle or sources")
        return self


class WardBody(Asked):
    ward: Name | None = Field(default=None, description="Its imported patients at the cutoff.")
    patient_ids: tuple[Name, ...] = Field(default=(), max_length=MOST_ON_A_WARD)

    @model_validator(mode="after")
    def _some_patients(self) -> Self:
        if bool(self.ward) == bool(self.patient_ids):
            raise ValueError("give either ward or patient_ids")
        return self


class Acknowledgement(Model):
    name: str
    time: AwareDatetime


class HandoverView(Summary):
    thread_id: str
    run_id: str
    # The opaque id by which the audit and an erasure name the patient.
    coded_id: str
    identity: Identity | None = None
    acknowledged: tuple[Acknowledgement, ...] = ()


class Underway(Model):
    thread_id: str
    status: Literal["running"] = "running"


class WardLine(Model):
    """One of `handover` and `problem` is set."""

    run_id: str
    coded_id: str | None
    identity: Identity | None = None
    handover: HandoverView | None = None
    problem: str | None = None
    concerns: dict[Concern, tuple[str, ...]] = Field(
        default={}, description="What sets its place in the list, with the tests or drugs."
    )


class WardView(Model):
    patients: tuple[WardLine, ...] = Field(description="Those to look at first come first.")
    out_of_scope: int = Field(
        default=0, description="How many more were on the ward, whom the token doesn't reach."
    )


class ItemSource(Model):
    item: Item
    resource: Json
