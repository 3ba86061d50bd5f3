"""Keeps of a source what bears on one patient's stay and window."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from vouchline_clinical.fhir.attachments import is_readable
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import read_coded
from vouchline_clinical.fhir.shapes import at, members, string
from vouchline_clinical.fhir.times import Timed, read_moment, read_time
from vouchline_clinical.inputs.charts import Chart, sort_by_patient
from vouchline_clinical.inputs.fhir_entries import Entry, entries_of
from vouchline_clinical.inputs.identity import traits_of
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.records import Gap, PatientRecord
from vouchline_contracts.model import Json
from vouchline_workflows.handover.models.api import zone_named
from vouchline_workflows.handover.models.summary import (
    SECTIONS,
    Reading,
    Section,
    Supplied,
    Version,
    Window,
)
from vouchline_workflows.handover.roles.handover.domain.omissions import count_left_out
from vouchline_workflows.handover.roles.handover.domain.stays import (
    Stay,
    key_of,
    overlaps,
    tokens_of,
)

TYPES: dict[Section, tuple[str, ...]] = {
    "labs": ("Observation", "DiagnosticReport"),
    "vitals": ("Observation",),
    "orders": ("MedicationRequest",),
    "administrations": ("MedicationAdministration",),
    "allergies": ("AllergyIntolerance",),
}
_IN_A_WINDOW = ("Observation", "DiagnosticReport", "MedicationAdministration")
_OF_ANY_ENCOUNTER = ("AllergyIntolerance", "DiagnosticReport")
_DRUGS = ("Medication", "Substance")
UNSETTLED = ("registered", "partial", "preliminary")
# The doses just before the window tell when its first was due.
_DOSES_BEFORE = timedelta(days=2)


@dataclass(frozen=True)
class SourceRecord:
    """One patient's resources in one source."""

    system: str
    fetched_at: datetime
    record: PatientRecord
    # Where there are several. The record has only the latest.
    versions: dict[str, list[Json]] = field(default_factory=dict)
    failed: tuple[Section, ...] = ()
    partial: tuple[Section, ...] = ()
    whole_histories: tuple[str, ...] = ()
    lacks_test_orders: bool = False

    @property
    def patient(self) -> Json:
        return self.record.resources[self.record.patient or ""]


def lacking_sections(
    unavailable: Sequence[str], gaps: Sequence[Gap]
) -> tuple[tuple[Section, ...], tuple[Section, ...]]:
    """Those that rest on a type which wasn't given, and those that may be given only in part."""
    absent = {*unavailable, *(gap.resource_type for gap in gaps if gap.kind == "not_offered")}
    doubtful = {*unavailable, *(gap.resource_type for gap in gaps if gap.kind != "not_offered")}
    failed = tuple(name for name in SECTIONS if TYPES[name][0] in absent)
    rest = (name for name in SECTIONS if name not in failed)
    return failed, tuple(name for name in rest if not doubtful.isdisjoint(TYPES[name]))


def from_import(system: str, fetched_at: datetime, record: PatientRecord) -> SourceRecord:
    versions: dict[str, list[Json]] = {}
    for key in (each for each in record.resources if "~" in each):
        plain = key.partition("~")[0]
        versions.setdefault(plain, [record.resources[plain]]).append(record.resources[key])
    lacking = lacking_sections(record.unavailable, record.gaps)
    return SourceRecord(
        system, fetched_at, record, versions, *lacking, (), _lacks_test_orders(record)
    )


def _lacks_test_orders(record: PatientRecord) -> bool:
    """A fetch doesn't ask for ServiceRequests, so a server's record may lack open ones."""
    addresses = (at for at, key in record.aliases.items() if key == record.patient)
    is_of_a_server = any(each.startswith(("http://", "https://")) for each in addresses)
    return is_of_a_server and not any(key.startswith("ServiceRequest/") for key in record.resources)


def from_chart(source: Supplied, fetched_at: datetime, chart: Chart) -> SourceRecord:
    record = parse_patient({"bundle": chart.as_bundle(source.bundle.get("meta"))})
    versions: dict[str, list[Json]] = defaultdict(list)
    for entry in chart.entries:
        if entry.resource not in versions[entry.key]:
            versions[entry.key].append(entry.resource)
    lacking = (source.failed, source.partial, source.whole_histories, source.lacks_test_orders)
    return SourceRecord(source.name, fetched_at, record, dict(versions), *lacking)


def from_further_source(main: SourceRecord, source: Supplied, fetched_at: datetime) -> SourceRecord:
    """The same patient in a further source. If that is someone else, the source has failed."""
    entries, key = list(entries_of(source.bundle)), main.record.patient
    namesakes = [each for each in entries if each.key == key]
    urls = [address for address, target in main.record.aliases.items() if target == key]
    own = [] if namesakes else [Entry(main.patient, url) for url in urls or [""]]
    charts = [each for each in sort_by_patient(own + entries)[0] if each.entries[0].key == key]
    knows_nobody = not namesakes and any(each.type == "Patient" for each in entries)
    if knows_nobody or not all(_agree(main.patient, each.resource) for each in namesakes):
        alone = Chart([Entry(main.patient)])
        return from_chart(source.model_copy(update={"failed": SECTIONS}), fetched_at, alone)
    return from_chart(source, fetched_at, max(charts, key=lambda each: len(each.entries)))


def _agree(one: Json, other: Json) -> bool:
    first, second = traits_of(one), traits_of(other)
    # Two systems seldom write a name alike. Where nothing else can be compared, they must.
    shared = first.keys() & second.keys()
    compared = shared - {"name"} if shared - {"name", "sex"} else shared
    return all(first[trait] == second[trait] for trait in compared)


def reading_of(
    held: SourceRecord, sections: Sequence[Section], stay: Stay, window: Window
) -> Reading:
    record = held.record
    encounters = _names_for(stay, record)
    wanted = {kind for name in sections for kind in TYPES[name]}
    kept: dict[str, list[Json]] = {}
    if "labs" in sections:
        for key in _unanswered_requests(record, window):
            kept[key] = held.versions.get(key) or [record.resources[key]]
    # With whether each is another encounter's.
    dropped: dict[str, bool] = {}
    for key, resource in record.resources.items():
        kind = key.partition("/")[0]
        if kind not in wanted or "~" in key:
            continue
        versions = held.versions.get(key) or [resource]
        named = {encounter_of(record.aliases, each) for each in versions}
        # A report from another encounter tells that its results are that encounter's.
        if named.isdisjoint({None, *encounters}) and kind not in _OF_ANY_ENCOUNTER:
            dropped[key] = True
        elif kind not in _IN_A_WINDOW or any(may_bear(each, window) for each in versions):
            kept[key] = versions
        else:
            dropped[key] = False
    for key in _members_of(kept, record):
        if dropped.get(key) is False:
            kept[key] = held.versions.get(key) or [record.resources[key]]
    kept |= _reports_on(kept, record)
    kept |= dict(_drugs_of(kept, record)) | dict(_specimens_of(kept, record))
    kept |= dict(_attachments_of(kept, record))
    # The source numbers its encounters otherwise, so an empty section would mislead.
    is_unmatched = any(dropped.values()) and not any(
        key in encounters or encounter_of(record.aliases, each) in encounters
        for key, each in record.resources.items()
    )
    unsure = [name for name in sections if is_unmatched and name != "allergies"]
    return Reading(
        system=held.system,
        sections=tuple(sections),
        failed=tuple(name for name in sections if name in held.failed),
        partial=tuple(name for name in sections if name in (*held.partial, *unsure)),
        versions={
            key: tuple(Version(resource=each, fetched_at=held.fetched_at) for each in versions)
            for key, versions in kept.items()
        },
        aliases={at: key for at, key in record.aliases.items() if key in kept or key in encounters},
        whole_histories=tuple(key for key in held.whole_histories if key in kept),
        lacks_test_orders=held.lacks_test_orders,
        encounters=tuple(sorted(encounters)),
        loaded_later=all(is_stored_after(each, window) for each in record.resources.values()),
        left_out=count_left_out(
            (
                (Resource(key, record.resources[key]), is_elsewhere)
                for key, is_elsewhere in dropped.items()
                if key not in kept
            ),
            window,
        ),
    )


def may_bear(resource: Json, window: Window) -> bool:
    """Whether it happened in the window, or earlier and wasn't settled before the window began."""
    zone = zone_named(window.timezone)
    happened = read_time(resource, "effective", zone)
    if happened.begins_after(window.cutoff):
        return False
    if overlaps(happened, window) or resource.get("status") in ("in-progress", *UNSETTLED):
        return True
    if resource.get("resourceType") == "MedicationAdministration" and not happened.ended_by(
        window.start - _DOSES_BEFORE
    ):
        return True
    entries = (
        resource.get("issued"),
        at(resource, "meta", "lastUpdated"),
        *(each.get("issued") for _, each in members(resource, "contained")),
    )
    moments = (read_moment(each, zone) for each in entries if each)
    return any(each is None or each.latest >= window.start for each in moments)


def encounter_of(aliases: dict[str, str], resource: Json) -> str | None:
    return key_of(aliases, resource.get("encounter") or resource.get("context"))


def is_stored_after(resource: Json, window: Window) -> bool:
    stored = read_moment(at(resource, "meta", "lastUpdated"), zone_named(window.timezone))
    return stored is not None and stored.latest > window.cutoff


def with_earlier_versions(reading: Reading, earlier: Sequence[Reading]) -> Reading:
    """Only of what the source still holds, and only versions that are known to be older."""
    versions = dict(reading.versions)
    for other in earlier:
        for key in versions.keys() & other.versions.keys():
            held = [each.resource for each in versions[key]]
            older = [
                each
                for each in other.versions[key]
                if each.resource not in held and _precedes(each.resource, held)
            ]
            versions[key] = (*older, *versions[key])
    return reading.model_copy(update={"versions": versions})


def _precedes(resource: Json, others: Sequence[Json]) -> bool:
    for path in (("meta", "lastUpdated"), ("issued",)):
        own = read_moment(at(resource, *path))
        theirs = [moment for each in others if (moment := read_moment(at(each, *path)))]
        if own and theirs and own.latest != (latest := max(each.latest for each in theirs)):
            return own.latest < latest
    return False


def _names_for(stay: Stay, record: PatientRecord) -> set[str]:
    tokens = {token for each in stay.shown.values() for token in tokens_of(each)}
    # In the stay's own source, the parts of a stay may share its visit number.
    if any(key in record.resources for key in stay.shown):
        return {*stay.shown, *tokens}
    alike = (
        key
        for key, each in record.resources.items()
        if key.startswith("Encounter/") and tokens & tokens_of(each)
    )
    return {*stay.shown, *tokens, *alike}


def _members_of(kept: dict[str, list[Json]], record: PatientRecord) -> Iterator[str]:
    """A result may leave it to its report or panel to say when it was issued."""
    holders, seen = [each for versions in kept.values() for each in versions], {*kept}
    for holder in holders:
        for _, reference in (*members(holder, "result"), *members(holder, "hasMember")):
            key = key_of(record.aliases, reference, "Observation") or ""
            if key not in seen and key in record.resources:
                seen.add(key)
                holders.append(record.resources[key])
                yield key


def _specimens_of(
    kept: dict[str, list[Json]], record: PatientRecord
) -> Iterator[tuple[str, list[Json]]]:
    for resource in (each for versions in kept.values() for each in versions):
        for holder in (resource, *(each for _, each in members(resource, "contained"))):
            for _, reference in members(holder, "specimen"):
                key = key_of(record.aliases, reference, "Specimen") or ""
                if key.startswith("Specimen/") and key in record.resources:
                    yield key, [record.resources[key]]


def _attachments_of(
    kept: dict[str, list[Json]], record: PatientRecord
) -> Iterator[tuple[str, list[Json]]]:
    for resource in (each for versions in kept.values() for each in versions):
        for _, form in members(resource, "presentedForm"):
            key = key_of(record.aliases, {"reference": string(form, "url")}, "Binary") or ""
            binary = record.resources.get(key)
            if binary and key.startswith("Binary/") and is_readable(binary):
                yield key, [binary]


def _unanswered_requests(record: PatientRecord, window: Window) -> Iterator[str]:
    """A result answers the request that it names, or else the earlier ones for the same test."""
    requests = [
        key for key in record.resources if key.startswith("ServiceRequest/") and "~" not in key
    ]
    zone = zone_named(window.timezone)
    named: set[str | None] = set()
    taken: dict[object, list[Timed]] = defaultdict(list)
    for key, result in record.resources.items() if requests else ():
        if key.partition("/")[0] not in TYPES["labs"] or result.get("status") == "entered-in-error":
            continue
        when = read_time(result, "effective", zone) or read_time(result, "issued", zone)
        if when.begins_after(window.cutoff):
            continue
        based_on = {
            key_of(record.aliases, to, "ServiceRequest") for _, to in members(result, "basedOn")
        }
        named |= based_on
        for mark in _test_of(result) if based_on.isdisjoint(requests) else ():
            taken[mark].append(when)
    for key in (each for each in requests if each not in named):
        request = record.resources[key]
        asked = read_time(request, "authoredOn", zone).start
        times = (when for mark in _test_of(request) for when in taken[mark])
        if not (asked and any(e.start and e.start.latest >= asked.earliest for e in times)):
            yield key


def _test_of(resource: Json) -> list[object]:
    coded = read_coded(resource.get("code"))
    return [*coded.codings, *(each.casefold() for each in coded.displays)]


def _reports_on(kept: dict[str, list[Json]], record: PatientRecord) -> dict[str, list[Json]]:
    """A report may be dated outside the window, and still say when its results were issued."""
    return {
        key: [each]
        for key, each in record.resources.items()
        if key.startswith("DiagnosticReport/") and key not in kept and "~" not in key
        if any(
            key_of(record.aliases, to, "Observation") in kept for _, to in members(each, "result")
        )
    }


def _drugs_of(
    kept: dict[str, list[Json]], record: PatientRecord
) -> Iterator[tuple[str, list[Json]]]:
    pending, seen = [each for versions in kept.values() for each in versions], set()
    for resource in pending:
        references = [
            at(each, "itemReference")
            for holder in (resource, *(each for _, each in members(resource, "contained")))
            for _, each in members(holder, "ingredient")
        ]
        for reference in filter(None, (resource.get("medicationReference"), *references)):
            key = key_of(record.aliases, reference, "Medication") or ""
            drug = record.resources.get(key)
            if drug and key not in seen and string(drug, "resourceType") in _DRUGS:
                seen.add(key)
                pending.append(drug)
                yield key, [drug]
