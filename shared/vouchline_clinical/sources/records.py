"""Gathers one patient's record from searches, and checks that all of it is theirs."""

import asyncio
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import orjson

from vouchline_clinical.inputs.fhir_entries import SHARED, Entry
from vouchline_clinical.inputs.outcomes import LINKING, RECORD_TYPES
from vouchline_clinical.records import Gap, sorted_gaps
from vouchline_clinical.sources.notes import linked_notes, read_note
from vouchline_clinical.sources.searches import search_type
from vouchline_clinical.sources.server import ID_FORM, FhirServer, Found, Parameters, checked_id
from vouchline_contracts.model import Json
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.shapes import mapping, mappings, string
from vouchline_shared.sources.failures import SourceUnavailable

log = logging.getLogger(__name__)
_SEARCHES_AT_ONCE = 4
_MOST_LINKED_READS = 5000
_MOST_NOTES = 5000
_NOT_SERVED = ("not_found", "bad_request", "forbidden", "not_supported", "refused")
_LINKED = re.compile(rf"(?:.*/)?(Medication|Substance|Location)/({ID_FORM})(?:/_history/[^/]+)?")
_A_PATIENT = re.compile(rf"(?:.*/)?Patient/({ID_FORM})(?:/_history/[^/]+)?")


@dataclass(frozen=True)
class Record:
    bundle: Json
    # Resource types of which the server may hold more than the bundle does.
    unavailable: tuple[str, ...]
    # How many resources were left out because they didn't name this patient.
    dropped: int
    gaps: tuple[Gap, ...] = ()
    # A failure that may pass made a type unavailable.
    met_an_outage: bool = False

    def as_content(self) -> Json:
        """As an import takes it."""
        gaps = [each.model_dump() for each in self.gaps]
        return {"bundle": self.bundle, "unavailable": [*self.unavailable], "gaps": gaps}


async def read_record(
    server: FhirServer, patient_id: str, types: Mapping[str, Parameters] | None = None
) -> Record:
    """Raises SourceUnavailable when the Patient can't be read, or no search at all succeeds.

    `types` narrows it to these, each with filters that a server may refuse or ignore.
    Linked notes are then left on the server.
    """
    patient_id = checked_id("Patient", patient_id)
    patient = await server.read("Patient", patient_id)
    # Its resources have moved to the other record, so this one would look empty.
    if any(link.get("type") == "replaced-by" for link in mappings(patient.get("link"))):
        raise SourceUnavailable("patient_merged")
    builder = _RecordBuilder(server, patient)
    wanted = types or {kind: {} for kind in RECORD_TYPES}
    failures = await builder.search_all(wanted)
    if failures and len(failures) + builder.count_not_offered() == len(wanted):
        raise max(failures, key=lambda failure: failure.retryable)
    await builder.add_linked()
    if not types:
        await builder.add_notes()
    return builder.record()


async def read_rest(server: FhirServer, exported: Sequence[Entry], types: Iterable[str]) -> Record:
    """The Patient, who comes first, and what their export lacks: these types, drugs and notes."""
    builder = _RecordBuilder(server, exported[0].resource, exported[1:])
    await builder.search_all({kind: {} for kind in types})
    await builder.add_linked()
    await builder.add_notes()
    return builder.record()


class _RecordBuilder:
    def __init__(self, server: FhirServer, patient: Json, given: Sequence[Entry] = ()) -> None:
        self._server = server
        self._given = given
        self._patient = self._entry(patient)
        self._addresses = self._patient.addresses()
        # By content, which both orders them and removes what two searches gave.
        self._kept: dict[bytes, Entry] = {}
        self._size = sum(len(_canonical(each)) for each in given)
        # Medications and places by address, and why others can't be had.
        self._shared = {
            at: each for each in given if each.type in SHARED for at in each.addresses()
        }
        self._unreadable: dict[str, SourceUnavailable] = {}
        self._reads = 0
        self._unavailable: set[str] = set()
        self._gaps: set[Gap] = set()
        self._met_an_outage = False
        self._dropped: set[str] = set()

    async def search_all(self, types: Mapping[str, Parameters]) -> list[SourceUnavailable]:
        """Returns the failures."""
        turns = asyncio.Semaphore(_SEARCHES_AT_ONCE)
        capabilities = await self._server.capabilities()

        async def search(kind: str) -> SourceUnavailable | None:
            # An unlisted type is asked for all the same, since statements fall behind.
            is_listed = capabilities.searches(kind)
            async with turns:
                self._check_size()
                try:
                    found = await self._search(kind, types[kind])
                except SourceUnavailable as failure:
                    if is_listed or failure.code not in _NOT_SERVED:
                        self._give_up(kind, failure)
                        return failure
                    found = Found()
            if not is_listed and not found.resources:
                found.gaps = {"not_offered"}
            self._gaps.update(Gap(kind=each, resource_type=kind) for each in found.gaps)
            self._sort(kind, found.resources)
            return None

        searches = [asyncio.create_task(search(kind)) for kind in types]
        try:
            return [failure for failure in await asyncio.gather(*searches) if failure]
        finally:
            for each in searches:
                each.cancel()

    def count_not_offered(self) -> int:
        return sum(gap.kind == "not_offered" for gap in self._gaps)

    async def _search(self, kind: str, wished: Parameters) -> Found:
        needed = {"patient": self._patient.key.partition("/")[2]}
        try:
            return await search_type(self._server, kind, {**needed, **wished})
        except SourceUnavailable as failure:
            if failure.code != "bad_request" or not wished:
                raise
        return await search_type(self._server, kind, needed)

    async def add_linked(self) -> None:
        """Adds what the record links to, and what that links to: a mixture's ingredients."""
        pending = [(entry.type, entry) for _, entry in sorted(self._kept.items())]
        pending += [(each.type, each) for each in self._given if each.type in LINKING["Medication"]]
        followed = set()
        for kind, entry in pending:
            for written, lookups in entry.links():
                try:
                    target = await self._linked(written, lookups)
                except SourceUnavailable as failure:
                    if failure.code != "not_found":
                        self._give_up(kind, failure, "linked_")
                    continue
                if target and (kind, target.key) not in followed:
                    followed.add((kind, target.key))
                    self._keep(target)
                    pending.append((kind, target))
            self._check_size()

    async def add_notes(self) -> None:
        """The newest first. One that can't be had stays a bare link, which counts as unread."""
        wanted = {
            attachment["url"]: (entry.type, attachment)
            for entry in sorted([*self._kept.values(), *self._given], key=_written, reverse=True)
            for attachment in linked_notes(entry.resource)
            if self._shared.keys().isdisjoint(
                entry.lookups({"reference": attachment["url"]}, "Binary")
            )
        }
        notes = list(wanted.values())[:_MOST_NOTES]
        for start in range(0, len(notes), _SEARCHES_AT_ONCE):
            batch = notes[start : start + _SEARCHES_AT_ONCE]
            for note in await asyncio.gather(*(self._note(each) for _, each in batch)):
                if isinstance(note, Entry):
                    if self._size + len(_canonical(note)) > limits.RECORD_BYTES:
                        return
                    self._keep(note)
                elif note.retryable or note.code.startswith(("unauthorized", "sign_in_")):
                    # So that a stored record doesn't lose its notes to one bad night.
                    for kind, _ in notes[start:]:
                        self._give_up(kind, note, "note_")
                    return

    async def _note(self, attachment: Json) -> Entry | SourceUnavailable:
        try:
            return await read_note(self._server, attachment)
        except SourceUnavailable as failure:
            log.warning("the FHIR server didn't give a note's text (%s)", failure.code)
            return failure

    def record(self) -> Record:
        ordered = sorted(self._kept, key=lambda content: (self._kept[content].key, content))
        entries = [orjson.loads(content) for content in (_canonical(self._patient), *ordered)]
        bundle = {"resourceType": "Bundle", "type": "collection", "entry": entries}
        if self._dropped:
            log.warning("left out %d resources that didn't name the patient", len(self._dropped))
        gaps, unavailable = sorted_gaps(self._gaps), tuple(sorted(self._unavailable))
        return Record(bundle, unavailable, len(self._dropped), gaps, self._met_an_outage)

    def _sort(self, kind: str, resources: list[Json]) -> None:
        for entry in map(self._entry, resources):
            if entry.type in SHARED:
                self._shared.update(dict.fromkeys(entry.addresses(), entry))
            elif entry.type != kind and entry.type:
                continue
            elif entry.type and self._is_own(entry):
                self._keep(entry)
            else:
                self._dropped.add(entry.key)
                if not self._is_anothers(entry):
                    self._give_up(kind, SourceUnavailable("owner_unclear"))

    def _is_own(self, entry: Entry) -> bool:
        return not self._addresses.isdisjoint(entry.lookups(entry.owner or {}, "Patient"))

    def _is_anothers(self, entry: Entry) -> bool:
        """A record that was merged with this one, or its id on another server, may not be."""
        links = [
            mapping(link.get("other")) for link in mappings(self._patient.resource.get("link"))
        ]
        own_ids = {self._patient.key.partition("/")[2], *map(_patient_id, links)}
        return _patient_id(entry.owner or {}) not in (None, *own_ids)

    async def _linked(self, written: str, lookups: tuple[str, ...]) -> Entry | None:
        if known := next((self._shared[at] for at in lookups if at in self._shared), None):
            return known
        if not (link := _LINKED.fullmatch(written)):
            return None
        if written not in self._unreadable:
            try:
                entry = await self._read(written, link[1], link[2])
            except SourceUnavailable as failure:
                self._unreadable[written] = failure
            else:
                self._shared.update(dict.fromkeys(entry.addresses(), entry))
                return entry
        raise SourceUnavailable(self._unreadable[written].code)

    async def _read(self, written: str, kind: str, resource_id: str) -> Entry:
        if not str(self._server.url(written)).startswith(f"{self._server.base}{kind}/"):
            raise SourceUnavailable("other_server")
        # Once the server is failing, each further read would wait through its own retries.
        if failing := next((each for each in self._unreadable.values() if each.retryable), None):
            raise failing
        self._reads += 1
        if self._reads > _MOST_LINKED_READS:
            raise SourceUnavailable("too_large")
        return self._entry(await self._server.read(kind, resource_id))

    def _entry(self, resource: Json) -> Entry:
        return Entry(resource, f"{self._server.base}{Entry(resource).key}")

    def _keep(self, entry: Entry) -> None:
        content = _canonical(entry)
        self._size += 0 if content in self._kept else len(content)
        self._kept[content] = entry

    def _check_size(self) -> None:
        if self._size > limits.RECORD_BYTES:
            raise SourceUnavailable("too_large")

    def _give_up(self, kind: str, failure: SourceUnavailable, part: str = "") -> None:
        if kind not in self._unavailable:
            code = part + failure.code
            log.warning("the FHIR server didn't give all of a patient's %s (%s)", kind, code)
        self._unavailable.add(kind)
        self._met_an_outage |= failure.retryable


def _written(entry: Entry) -> tuple[str, str]:
    resource = entry.resource
    return string(resource.get("date")) or string(resource.get("issued")), entry.key


def _patient_id(reference: Json) -> str | None:
    match = _A_PATIENT.fullmatch(string(reference.get("reference")))
    return match[1] if match else None


def _canonical(entry: Entry) -> bytes:
    try:
        return orjson.dumps(entry.as_json(), option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        raise SourceUnavailable("bad_answer") from None
