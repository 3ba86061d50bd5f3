"""The handover's steps: read the sources into a snapshot, and make the page of that."""

import asyncio
from functools import partial

from vouchline_clinical.records import Person
from vouchline_clinical.site_terms import configured_terms
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_clinical.tools import READ_RECORD
from vouchline_contracts.model import canonical_json
from vouchline_sdk.roles import Attempt, Done, Handler, Service, StepFailure, work
from vouchline_sdk.storage import load_queries
from vouchline_shared.errors import InputError
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_workflows.handover.models.summary import (
    SECTIONS,
    HandoverRequest,
    Snapshot,
    Supplied,
)
from vouchline_workflows.handover.roles.handover.domain.snapshots import snapshot_of
from vouchline_workflows.handover.roles.handover.domain.stays import NoSuchStay
from vouchline_workflows.handover.roles.handover.domain.summarise import summarise
from vouchline_workflows.handover.roles.handover.domain.window import (
    SourceRecord,
    from_import,
    with_earlier_versions,
)
from vouchline_workflows.handover.roles.handover.servers import Site, read_stay
from vouchline_workflows.handover.tools import READ_FHIR_STAY, StayQuery

SQL = load_queries(__file__)


async def serve(service: Service) -> None:
    terms = configured_terms()
    reader = Reader(service, terms)
    handlers: dict[str, Handler] = {
        "read_sources": reader.read_sources,
        "summarise": partial(_summarise, terms),
    }
    await work(service, handlers, slots=4)


async def _summarise(terms: Terms, attempt: Attempt) -> Done:
    snapshot = await attempt.read(Snapshot)
    return Done(await attempt.write(*await asyncio.to_thread(summarise, snapshot, terms)))


class Reader:
    def __init__(self, service: Service, terms: Terms) -> None:
        self._service = service
        self._terms = terms
        self._site = Site.from_environment()

    async def read_sources(self, attempt: Attempt) -> Done:
        request = await attempt.read(HandoverRequest)
        if request.snapshot:
            (snapshot,) = await attempt.read_many(Snapshot, [request.snapshot])
            return Done(await attempt.write(snapshot, _person_in(snapshot)))
        snapshot = await self._read(attempt, request)
        whole = {
            name
            for each in snapshot.readings
            for name in {*each.sections} - {*each.failed, *each.partial}
        }
        if len(whole) < len(SECTIONS) and (
            request.refuse_incomplete or self._site.refuses_incomplete
        ):
            raise StepFailure("incomplete_refused", retryable=False)
        who = [snapshot.patient.get(name) for name in ("id", "birthDate")]
        stay = canonical_json([request.origin, *who, snapshot.encounter["id"]])
        stay_key = self._service.keys.master.digest("stay", stay)
        snapshot = await self._with_what_was_read_before(attempt, snapshot, stay_key)
        stored = await attempt.write(snapshot, _person_in(snapshot))
        await self._service.pool.execute(SQL["add"], attempt.run_id, stay_key, stored["snapshot"])
        return Done(stored)

    async def _read(self, attempt: Attempt, request: HandoverRequest) -> Snapshot:
        imported: SourceRecord | None = None
        if request.record and request.imported_at:
            record = await attempt.read_with(READ_RECORD, request.record)
            if record.patient is None:
                raise StepFailure("unknown_encounter", retryable=False)
            imported = from_import("import", request.imported_at, record)
        sources = request.supplied
        if request.live:
            patient = imported.record.source_id if imported else request.patient or ""
            sources = (*await self._live(attempt, request, patient, imported is None), *sources)
        try:
            return await asyncio.to_thread(snapshot_of, request, sources, imported)
        except InputError as error:
            code = error.code if isinstance(error, NoSuchStay) else "invalid_record"
            raise StepFailure(code, retryable=False) from None

    async def _live(
        self, attempt: Attempt, request: HandoverRequest, patient: str, needs_main: bool
    ) -> list[Supplied]:
        main, by_section = self._site.main, self._site.by_section
        if main is None and (needs_main or not by_section):
            raise StepFailure("no_fhir_server_configured", retryable=False)
        others = tuple(name for name in SECTIONS if name not in by_section)
        asked = [(main, others)] if main else []
        asked += [(server, (name,)) for name, server in by_section.items()]
        readings = [
            attempt.tools.call(
                READ_FHIR_STAY,
                partial(read_stay, server, is_main=needs_main and server is main),
                StayQuery(patient=patient, sections=sections, window=request.window),
            )
            for server, sections in asked
        ]
        try:
            return await asyncio.gather(*readings)
        except SourceUnavailable as failure:
            is_unknown = failure.code in ("not_found", "bad_id")
            code = "unknown_patient" if is_unknown else f"source_{failure.code}"
            raise StepFailure(code, retryable=False) from None

    async def _with_what_was_read_before(
        self, attempt: Attempt, snapshot: Snapshot, stay_key: str
    ) -> Snapshot:
        rows = await self._service.pool.fetch(SQL["earlier"], stay_key, attempt.run_id)
        if not rows or not await asyncio.to_thread(_lacks_history, snapshot, self._terms):
            return snapshot
        earlier = await attempt.read_many(Snapshot, [row["snapshot"] for row in rows])
        before = [reading for each in earlier for reading in each.readings]
        readings = tuple(
            with_earlier_versions(
                now, [each for each in before if {*each.sections} & {*now.sections}]
            )
            for now in snapshot.readings
        )
        return snapshot.model_copy(update={"readings": readings})


def _lacks_history(snapshot: Snapshot, terms: Terms) -> bool:
    wanting = {"history_unavailable", "pending", "revised_since"}
    sections = summarise(snapshot, terms)[0].sections.values()
    return any(wanting & {*item.flags} for each in sections for item in each.items)


def _person_in(snapshot: Snapshot) -> Person:
    return Person(patient=snapshot.patient, synthetic=snapshot.synthetic)
