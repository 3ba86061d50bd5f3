"""A shift handover: what is asked, what was read, and the page that is made of it."""

from typing import Literal, get_args

from pydantic import AwareDatetime

from vouchline_contracts.model import Digest, Json, Model

Section = Literal["labs", "vitals", "orders", "administrations", "allergies"]
SECTIONS: tuple[Section, ...] = get_args(Section)
# A page has scores, outputs and other findings only where the sources of results hold some.
PageSection = Literal[Section, "observations"]
# Why a record that the source holds has no line.
LeftOut = Literal["earlier", "later", "voided", "elsewhere", "unordered"]
DataStatus = Literal["present", "no_records", "pending", "unavailable", "asserted_none"]
# Also tells "no records" from the other reasons for which there is nothing to show.
Statement = Literal[DataStatus, "not_asked", "none_in_window", "none_at_cutoff"]
Flag = Literal[
    "pending",
    "history_unavailable",
    "time_unclear",
    "revised_since",
    "stored_later",
    "history_gap",
    "corrected",
    "preliminary",
    "conflicting_copies",
    "not_understood",
    "other_focus",
    "no_encounter",
    "missing_issued",
    "undated",
    "imprecise_time",
    "no_time_zone",
    "missing_unit",
    "no_value",
    "uncategorised",
    "high",
    "low",
    "abnormal",
    "critical",
    "no_administration",
    "as_needed",
    "not_started",
    "on_hold",
    "do_not_give",
    "unknown_drug",
    "not_given",
    "running",
    "stopped",
    "none_known",
    "not_asked",
    "unconfirmed",
    "refuted",
    "inactive",
    "earlier",
    "cancelled",
    "note_withheld",
    "ended",
    "after_stop",
    "missed_doses",
    "schedule_unchecked",
    "no_order",
    "new_allergy",
    "report_unread",
    "only_ordered",
]
Reason = Literal[
    "unavailable",
    "partial",
    "outside_stay",
    "stale_import",
    "linked_encounter",
    "allergies_unrecorded",
    "allergy_conflict",
    "allergies_changed",
    "orders_changed",
    "results_elsewhere",
    "test_orders_unread",
    Flag,
]


# What the last page didn't say, or said otherwise.
NEWS: frozenset[Flag] = frozenset(("earlier", "corrected", "revised_since", "cancelled"))
OUT_OF_RANGE: frozenset[Flag] = frozenset(("high", "low", "abnormal", "critical"))


class Window(Model):
    start: AwareDatetime
    cutoff: AwareDatetime
    # An IANA name, or an offset such as +08:00.
    timezone: str


class Supplied(Model):
    """What a caller read from one file or server."""

    name: str
    sections: tuple[Section, ...] = SECTIONS
    bundle: Json
    # Sections that the source failed to give, and those of which a part may be missing.
    failed: tuple[Section, ...] = ()
    partial: tuple[Section, ...] = ()
    # Resources, as Type/id, of which the bundle holds every version.
    whole_histories: tuple[str, ...] = ()
    # It didn't give all its ServiceRequests, so a test that is only ordered may be missing.
    lacks_test_orders: bool = False


class HandoverRequest(Model):
    window: Window
    asked_at: AwareDatetime
    # As the source knows them.
    patient: str | None = None
    encounter: str | None = None
    whole_stay: bool = False
    refuse_incomplete: bool = False
    # The caller's scope: the encounter must be on one of these.
    wards: tuple[str, ...] | None = None
    # Whose earlier snapshots may be used: the site's, or those of one caller's uploads.
    origin: str
    supplied: tuple[Supplied, ...] = ()
    # Whether the site's servers give the sections that they are set up for.
    live: bool = False
    record: Digest | None = None
    imported_at: AwareDatetime | None = None
    # Reads nothing, and makes the page from this again.
    snapshot: Digest | None = None


class Version(Model):
    resource: Json
    fetched_at: AwareDatetime


class Reading(Model):
    """What one source holds that bears on the stay and the window."""

    system: str
    sections: tuple[Section, ...]
    failed: tuple[Section, ...] = ()
    partial: tuple[Section, ...] = ()
    # By "Type/id".
    versions: dict[str, tuple[Version, ...]] = {}
    aliases: dict[str, str] = {}
    whole_histories: tuple[str, ...] = ()
    lacks_test_orders: bool = False
    # How this source names the encounters that are asked for.
    encounters: tuple[str, ...] = ()
    # Everything in it was stored after the cutoff, so `lastUpdated` dates a copy and not an entry.
    loaded_later: bool = False
    # How many records weren't kept, since they can't be on the page.
    left_out: dict[PageSection, dict[LeftOut, int]] = {}


class Snapshot(Model):
    """All that a page is made from. Nobody is shown it: it holds values from after the cutoff."""

    window: Window
    patient: Json
    encounter: Json
    # Other encounters of the same stay which overlap the window, and weren't asked for.
    linked: tuple[str, ...] = ()
    location: str | None = None
    # Of an import that gives a section and was last changed before the cutoff.
    stale_since: AwareDatetime | None = None
    synthetic: bool = False
    readings: tuple[Reading, ...]


class Point(Model):
    """A number that can go on a chart."""

    code: str
    display: str
    number: float
    unit: str


class Item(Model):
    source_system: str
    source_record_id: str
    source_version: str
    # As the source wrote them.
    effective_time: str | None
    available_time: str | None
    fetched_at: AwareDatetime
    display: str
    value: str | None
    flags: tuple[Flag, ...] = ()
    # The source's own range, route, reason or remark.
    note: str | None = None
    points: tuple[Point, ...] = ()
    specimen: str | None = None
    # Of a result that the source flags: the last value of the same test, if it was repeated.
    repeat: str | None = None
    # Of an order: when it was over, and the fewest doses that were due and have no record.
    ended_time: str | None = None
    doses_missed: int = 0


class SectionView(Model):
    data_status: DataStatus
    statement: Statement
    source_system: str | None
    items: tuple[Item, ...] = ()
    left_out: dict[LeftOut, int] = {}


class ToConfirm(Model):
    source_record_id: str | None
    message: str
    reason: Reason
    section: PageSection | None = None
    display: str | None = None


class Summary(Model):
    # As the source knows them.
    patient_id: str
    encounter_id: str
    window_start: AwareDatetime
    cutoff_time: AwareDatetime
    timezone: str
    complete: bool
    synthetic: bool = False
    # The bed and the ward at the cutoff.
    location: str | None = None
    sections: dict[PageSection, SectionView]
    to_confirm: tuple[ToConfirm, ...]


class ShownRecords(Model):
    """The source record of each item, in order, without what came after the cutoff."""

    patient: Json
    sections: dict[PageSection, tuple[Json, ...]]
