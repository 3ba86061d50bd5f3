"""Reads a stay from FHIR servers, with the history of what has changed since the cutoff."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, timedelta
from functools import partial
from typing import TypeVar

from vouchline_clinical import sources
from vouchline_clinical.fhir.shapes import members, string
from vouchline_clinical.fhir.times import read_time
from vouchline_clinical.inputs.fhir_entries import Entry, entries_of
from vouchline_clinical.sources.server import Parameters, checked_id
from vouchline_clinical.sources.settings import FhirSettings, ServerAccess
from vouchline_contracts.model import Json
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.transport import Limits
from vouchline_workflows.handover.models.summary import SECTIONS, Section, Supplied, Window
from vouchline_workflows.handover.roles.handover.domain.revisions import REVISED
from vouchline_workflows.handover.roles.handover.domain.stays import key_of, overlaps, period_of
from vouchline_workflows.handover.roles.handover.domain.window import (
    TYPES,
    is_stored_after,
    lacking_sections,
    may_bear,
)
from vouchline_workflows.handover.settings import SECTION_SERVERS, HandoverSettings
from vouchline_workflows.handover.tools import StayQuery

T = TypeVar("T")
# Someone is waiting for the page.
LIMITS = Limits(tries=2, longest_wait_seconds=5, silence_seconds=15, answer_seconds=60)
MOST_READS = 300
_READS_AT_ONCE = 4
# A server may compare dates in its own zone.
_SLACK = timedelta(days=1)


@dataclass(frozen=True)
class Site:
    # For the patient, the encounter, and each section that has none of its own.
    main: sources.FhirServer | None
    by_section: Mapping[Section, sources.FhirServer]
    refuses_incomplete: bool

    @classmethod
    def from_environment(cls) -> "Site":
        by_section = {
            name: server_at(access)
            for name, settings in zip(SECTIONS, SECTION_SERVERS, strict=True)
            if (access := settings().server())
        }
        main, refuses = FhirSettings().server(), HandoverSettings().on_failure == "refuse"
        return cls(server_at(main) if main else None, by_section, refuses)


def server_at(settings: ServerAccess) -> sources.FhirServer:
    return sources.FhirServer(settings, LIMITS)


async def read_stay(server: sources.FhirServer, query: StayQuery, *, is_main: bool) -> Supplied:
    """Without the main source there is no patient or encounter, so only its failure is raised."""
    name, sections = str(server.base).rstrip("/"), query.sections
    types: dict[str, Parameters] = {"Encounter": {}}
    types |= {kind: {} for each in sections for kind in TYPES[each]}
    awaited: list[Entry] = []
    try:
        if "Observation" in types:
            types["Observation"], awaited = await _bounds_and_awaited(server, query)
        record = await sources.read_record(server, query.patient, types)
    except SourceUnavailable:
        if is_main:
            raise
        return Supplied(name=name, sections=sections, bundle={}, failed=sections)
    if is_main and "Encounter" in record.unavailable:
        raise SourceUnavailable("incomplete")
    entries = [*entries_of(record.bundle)]
    keys = {each.key for each in entries}
    entries += [each for each in awaited if each.key not in keys]
    requests, has_all = await _test_orders(server, query) if "labs" in sections else ([], True)
    entries += requests
    changed = [each for each in entries if _has_changed(each, query.window)]
    # Those of the night first, as there may be more than are read.
    changed.sort(key=lambda each: not _is_of_the_night(each, query.window))
    histories = await _read_each(partial(_history, server), [each.key for each in changed])
    specimens = await _read_each(partial(_specimen, server), _specimens_in(entries, query.window))
    earlier = [
        Entry(version, entry.full_url).as_json()
        for entry in changed
        for version in histories.get(entry.key, ())
        if version != entry.resource
    ]
    failed, in_part = lacking_sections(record.unavailable, record.gaps)
    return Supplied(
        name=name,
        sections=sections,
        bundle=record.bundle
        | {"entry": [*(e.as_json() for e in (*entries, *specimens.values())), *earlier]},
        failed=failed,
        partial=in_part,
        whole_histories=tuple(key for key, each in histories.items() if _is_whole(each)),
        lacks_test_orders=not has_all,
    )


async def _test_orders(server: sources.FhirServer, query: StayQuery) -> tuple[list[Entry], bool]:
    """With whether those are all. Read apart, so that no failure here costs the results."""
    try:
        # Of any status, since one that is over now may have been open at the cutoff.
        record = await sources.read_record(server, query.patient, {"ServiceRequest": {}})
    except SourceUnavailable:
        return [], False
    found = [each for each in entries_of(record.bundle) if each.type == "ServiceRequest"]
    return found, not (record.unavailable or record.gaps)


async def _bounds_and_awaited(
    server: sources.FhirServer, query: StayQuery
) -> tuple[Parameters, list[Entry]]:
    """A filter for the stay's observations, and the pending ones, which may have no date yet."""
    window = query.window
    asked: dict[str, Parameters] = {"Encounter": {}, "Observation": {"status": "registered"}}
    entries = [*entries_of((await sources.read_record(server, query.patient, asked)).bundle)]
    awaited = [each for each in entries if each.type == "Observation"]
    periods = (period_of(each.resource, window) for each in entries if each.type == "Encounter")
    starts = [each.start.earliest for each in periods if each.start and overlaps(each, window)]
    if not starts:
        return {}, awaited
    start = (min(window.start, *starts) - _SLACK).astimezone(UTC)
    return {"date": f"ge{start:%Y-%m-%dT%H:%M:%SZ}"}, awaited


def _is_of_the_night(entry: Entry, window: Window) -> bool:
    return overlaps(read_time(entry.resource, "effective"), window)


def _specimens_in(entries: Sequence[Entry], window: Window) -> list[str]:
    named = (
        key_of({}, reference, "Specimen") or ""
        for each in entries
        if "specimen" in each.resource and may_bear(each.resource, window)
        for _, reference in members(each.resource, "specimen")
    )
    return [key for key in dict.fromkeys(named) if key.startswith("Specimen/")]


def _has_changed(entry: Entry, window: Window) -> bool:
    if not any(entry.type in kinds for kinds in (*TYPES.values(), ("ServiceRequest",))):
        return False
    if string(entry.resource, "meta", "versionId") == "1":
        return False
    return entry.resource.get("status") in REVISED or is_stored_after(entry.resource, window)


async def _history(server: sources.FhirServer, key: str) -> list[Json]:
    kind = key.partition("/")[0]
    versions = await server.search(f"{kind}/{checked_id(kind, key)}/_history")
    return [each for each in versions if Entry(each).key == key]


async def _specimen(server: sources.FhirServer, key: str) -> Entry:
    resource = await server.read("Specimen", checked_id("Specimen", key))
    return Entry(resource, f"{server.base}{key}")


async def _read_each(read: Callable[[str], Awaitable[T]], keys: Sequence[str]) -> dict[str, T]:
    """Many servers give no history, or no specimens. The page then says what isn't known."""
    found: dict[str, T] = {}
    pending, failures = iter(keys[:MOST_READS]), 0

    async def read_some() -> None:
        nonlocal failures
        for key in pending:
            failures += 1
            with contextlib.suppress(SourceUnavailable):
                found[key] = await read(key)
                failures -= 1
            if failures > 2 * _READS_AT_ONCE:
                return

    await asyncio.gather(*(read_some() for _ in range(_READS_AT_ONCE)))
    return dict(sorted(found.items()))


def _is_whole(versions: Sequence[Json]) -> bool:
    """A server may have dropped old versions. Numbers show that, where it uses them."""
    written = [string(each, "meta", "versionId") or "" for each in versions]
    if not all(each.isdecimal() for each in written):
        return bool(versions)
    return bool(versions) and {*written} == {str(number + 1) for number in range(len(written))}
