"""Starts handovers, shows them, and records who has read them."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from http import HTTPStatus
from typing import TypeVar
from uuid import uuid4

import asyncpg

from vouchline_clinical.labels import label_of
from vouchline_clinical.masking import masked
from vouchline_clinical.records import PatientLabel, PatientRecord, identity_in
from vouchline_clinical.scopes import PatientScopes
from vouchline_contracts import events
from vouchline_contracts.api import Scope
from vouchline_contracts.artifacts import Thread
from vouchline_contracts.model import canonical_json
from vouchline_contracts.runs import References
from vouchline_sdk.review import (
    HOUSEKEEPING,
    AppContext,
    Caller,
    Component,
    KnownRun,
    NewRun,
    Refusal,
    conflict,
    gone,
    invalid,
    not_found,
    out_of_scope,
    report,
    require_running,
)
from vouchline_sdk.storage import Conditions, Outbox, load_queries
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.limits import check_nesting
from vouchline_workflows.handover.graphs import HANDOVER, HANDOVER_OF_KNOWN_PATIENT
from vouchline_workflows.handover.models.api import (
    FUTURE_CUTOFF,
    MOST_ON_A_WARD,
    Acknowledgement,
    Asked,
    HandoverBody,
    HandoverView,
    ItemSource,
    WardBody,
    WardLine,
    WardView,
)
from vouchline_workflows.handover.models.summary import (
    HandoverRequest,
    Item,
    PageSection,
    SectionView,
    ShownRecords,
    Summary,
    Supplied,
)
from vouchline_workflows.handover.review.wards import concerns_in, encounters_on, in_order

SQL = load_queries(__file__)
Sourced = TypeVar("Sourced", Item, SectionView)
_CALLERS_FAULTS = {
    "unknown_patient": "The source has no such patient.",
    "which_patient": "The source holds several patients. Name one.",
    "unknown_encounter": "This patient has no such encounter.",
    "which_encounter": "No single encounter is under way at the cutoff. Name one.",
    "future_cutoff": FUTURE_CUTOFF,
    "invalid_record": "The record can't be read.",
    "no_fhir_server_configured": (
        "No FHIR server is set up. Name a file, a server or an imported patient's opaque id."
    ),
}


class Handovers(Component):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._scopes = PatientScopes(context.service)

    async def check_scope(self, run: KnownRun, scope: Scope) -> None:
        await self._scopes.check_patient_of(scope, run.run_id)
        if scope.trials is not None:
            raise out_of_scope("trials")

    async def start(self, body: HandoverBody, caller: Caller) -> tuple[str, KnownRun]:
        require_running("handover")
        supplied: tuple[Supplied, ...] = body.sources
        if body.bundle is not None:
            supplied = (Supplied(name="upload", bundle=body.bundle), *supplied)
        await self._scopes.check_patient(caller.scope, None if supplied else body.patient_id)
        try:
            for each in supplied:
                check_nesting(each.bundle)
        except InputError as error:
            raise invalid("invalid_record", f"The record can't be read: {error}.") from None
        imported = body.patient_id and await self._pool.fetchrow(SQL["imported"], body.patient_id)
        if body.patient_id and not imported:
            raise invalid("unknown_patient", "No imported patient has this patient_id.")
        request = HandoverRequest(
            window=body.window,
            asked_at=_to_the_second(datetime.now(UTC)),
            patient=body.patient,
            encounter=body.encounter,
            whole_stay=body.whole_stay,
            refuse_incomplete=body.on_failure == "refuse",
            wards=caller.scope.wards,
            origin=caller.id if supplied else "site",
            supplied=supplied,
            live=body.live if imported else not supplied,
            record=imported["record"] if imported else None,
            imported_at=_to_the_second(imported["changed_at"]) if imported else None,
        )
        as_sent = await asyncio.to_thread(lambda: canonical_json(body.model_dump()))
        return await self._start(body.thread_id, request, body.patient_id, caller, as_sent)

    async def start_ward(self, body: WardBody, caller: Caller) -> tuple[list[KnownRun], int]:
        """The runs, and how many of the ward's patients have since left the token's wards."""
        asked = {name: getattr(body, name) for name in Asked.model_fields}
        stays: dict[str, str | None] = dict.fromkeys(body.patient_ids)
        gone_since = 0
        if body.ward:
            self._scopes.check_ward(caller.scope, body.ward)
            there = await encounters_on(self._service, body.ward, body.window)
            allowed = caller.scope.patients
            for patient_id in (each for each in there if allowed is None or each in allowed):
                if await self._reaches(caller, patient_id):
                    stays[patient_id] = there[patient_id]
                else:
                    gone_since += 1
            within = " within this token's scope" if caller.scope.limits_anything else ""
            if not stays:
                raise invalid(
                    "unknown_ward",
                    f"No imported patient{within} was on a ward of this name at the cutoff. "
                    "Give the ward's name or id as the records' Location has it, check the "
                    "cutoff, and import its patients first with `patients import`.",
                )
            if len(stays) > MOST_ON_A_WARD:
                raise invalid(
                    "unknown_ward",
                    f"{len(stays):,} imported patients{within} were there at the cutoff, and a "
                    f"page takes {MOST_ON_A_WARD}. Name a part of it, such as a unit or a room.",
                )
            # An intensive-care unit's drips and the admission's orders are one patient's night.
            asked["whole_stay"] = True
        bodies = (HandoverBody(patient_id=key, encounter=stays[key], **asked) for key in stays)
        return [(await self.start(each, caller))[1] for each in bodies], gone_since

    async def _reaches(self, caller: Caller, patient_id: str) -> bool:
        try:
            await self._scopes.check_patient(caller.scope, patient_id)
        except Refusal:
            if caller.scope.trials is not None:
                raise
            return False
        return True

    async def reproduce(self, run: KnownRun, caller: Caller) -> tuple[str, KnownRun]:
        require_running("handover")
        named = _made(run)
        first = await self._artifacts.get(HandoverRequest, named["handover_request"])
        request = first.model_copy(update={"supplied": (), "snapshot": named["snapshot"]})
        patient_id = await self._pool.fetchval(SQL["patient"], run.run_id)
        return await self._start(None, request, patient_id, caller)

    async def find(self, run_id: str, caller: Caller) -> KnownRun:
        run = await self._runs.find(run_id)
        if run is None or run.workflow != HANDOVER.name:
            raise not_found("unknown_thread", "There is no such handover.")
        await self.check_scope(run, caller.scope)
        if run.pruned:
            raise gone()
        return run

    async def view(self, run: KnownRun, caller: Caller) -> HandoverView:
        named = _made(run)
        found = await self._artifacts.present(named[kind] for kind in ("thread", "summary"))
        summary, thread = found.get(Summary, named["summary"]), found.get(Thread, named["thread"])
        patient_id = await self._pool.fetchval(SQL["patient"], run.run_id)
        if not (summary and thread and patient_id):
            raise Refusal(HTTPStatus.GONE, "erased", "This patient's data has been erased.")
        patient = (await self._artifacts.get(ShownRecords, named["shown_records"])).patient
        record = PatientRecord(
            source_id=summary.patient_id, patient="it", resources={"it": patient}
        )
        label = label_of(patient_id, record)
        if not caller.identifies:
            request = await self._artifacts.get(HandoverRequest, named["handover_request"])
            if request.origin not in ("site", caller.id):
                summary = _with_sources_numbered(summary)
            summary = masked(summary, label).model_copy(update={"patient_id": patient_id})
        rows = await self._pool.fetch(SQL["acknowledgements"], run.run_id)
        names = await self._tokens.names([reader for reader, _ in rows]) if rows else {}
        read = events.PatientDataRead(reader=caller.id, what="handover", patients=(patient_id,))
        await self._runs.tell(read, run)
        return HandoverView(
            **dict(summary),
            thread_id=thread.thread_id,
            run_id=run.run_id,
            coded_id=patient_id,
            identity=identity_in(label) if caller.identifies else None,
            acknowledged=tuple(
                Acknowledgement(name=names.get(reader, reader), time=_to_the_second(time))
                for reader, time in rows
            ),
        )

    async def ward(self, runs: Sequence[KnownRun], caller: Caller, gone_since: int) -> WardView:
        lines = [await self._ward_line(run, caller) for run in runs]
        ranked = (e.model_copy(update={"concerns": concerns_in(e.handover)}) for e in lines)
        return WardView(patients=in_order(ranked), out_of_scope=gone_since)

    async def _ward_line(self, run: KnownRun, caller: Caller) -> WardLine:
        try:
            view = await self.view(run, caller)
        except Refusal as refusal:
            row = await self._pool.fetchrow(SQL["patient"], run.run_id)
            patient_id, digest = row or (None, None)
            identity = None
            if digest and caller.identifies:
                identity = identity_in(await self._artifacts.get(PatientLabel, digest))
                read = events.PatientDataRead(reader=caller.id, what="list", patients=(patient_id,))
                await self._runs.tell(read, run)
            fields = {"coded_id": patient_id, "identity": identity, "problem": refusal.detail}
            return WardLine.model_validate({"run_id": run.run_id} | fields)
        return WardLine(
            run_id=run.run_id, coded_id=view.coded_id, identity=view.identity, handover=view
        )

    async def source(
        self, run: KnownRun, section: PageSection, item: int, caller: Caller
    ) -> ItemSource:
        named = _made(run)
        sections = (await self._artifacts.get(Summary, named["summary"])).sections
        items = sections[section].items if section in sections else ()
        if item >= len(items):
            raise not_found("unknown_item", f"This section has {len(items)} items, from 0.")
        records = await self._artifacts.get(ShownRecords, named["shown_records"])
        patient_id = await self._pool.fetchval(SQL["patient"], run.run_id)
        read = events.PatientDataRead(reader=caller.id, what="source", patients=(patient_id,))
        await self._runs.tell(read, run)
        return ItemSource(item=items[item], resource=records.sections[section][item])

    async def acknowledge(self, run: KnownRun, caller: Caller) -> None:
        """Once for each person."""
        said = events.PageAcknowledged(reader=caller.id, digest=_made(run)["summary"])
        outgoing = report(said, run.run_id, run.traceparent)
        async with self._pool.acquire() as connection, connection.transaction():
            await self._keys.get(connection, run.run_id)
            if not await connection.fetchval(SQL["acknowledge"], run.run_id, caller.id):
                return
            await Outbox.add(connection, outgoing)
        await self._outbox.send(outgoing)

    async def recent(self, caller: Caller, limit: int) -> Sequence[asyncpg.Record]:
        """Opaque ids and times only."""
        conditions = Conditions()
        self._scopes.limit_patients(caller.scope, conditions)
        if caller.scope.trials is not None:
            return ()
        query = conditions.within(SQL["recent"], limit=limit)
        return await self._pool.fetch(query, *conditions.arguments)

    async def close_unmade(self, run_id: str) -> None:
        """A handover is asked for again, not retried. No erasure could reach what is nobody's."""
        if (run := await self._runs.find(run_id)) and not run.is_over:
            await self._runs.tell(events.CancelRequested(requester=HOUSEKEEPING), run)
        await self._pool.execute(SQL["forget_unclaimed"], run_id)

    async def _start(
        self,
        thread_id: str | None,
        request: HandoverRequest,
        patient_id: str | None,
        caller: Caller,
        as_sent: bytes = b"",
    ) -> tuple[str, KnownRun]:
        thread_id = thread_id or f"handover-{uuid4().hex[:12]}"
        new = NewRun(
            run_id=self._runs.id_of(thread_id),
            workflow=HANDOVER_OF_KNOWN_PATIENT if patient_id else HANDOVER,
            documents=(Thread(thread_id=thread_id), request),
            requester=caller.id,
            as_sent=as_sent,
            patient_id=patient_id,
        )
        return thread_id, await self._runs.start(new)


def _made(run: KnownRun) -> References:
    """The artifacts of a page that was made, or why there is none."""
    if run.state and run.status == "completed":
        return run.state.artifacts
    if not run.has_stopped or run.state is None:
        raise conflict("not_ready", "The page is still being made.")
    code = next((each.failure for each in run.state.steps.values() if each.failure), "cancelled")
    if code in _CALLERS_FAULTS:
        raise invalid(code, _CALLERS_FAULTS[code])
    if code == "out_of_scope":
        raise Refusal(HTTPStatus.FORBIDDEN, code, "This encounter is on none of the token's wards.")
    if code == "incomplete_refused":
        detail = "A source could not be read in full, and an incomplete page is refused."
        raise Refusal(HTTPStatus.FAILED_DEPENDENCY, code, detail)
    raise Refusal(HTTPStatus.FAILED_DEPENDENCY, code, f"No page could be made: {code}.")


def _with_sources_numbered(summary: Summary) -> Summary:
    """A supplied source is named after its file, which may be named after the patient."""
    numbers: dict[str, int] = {}

    def numbered(part: Sourced) -> Sourced:
        if part.source_system is None:
            return part
        number = numbers.setdefault(part.source_system, len(numbers) + 1)
        return part.model_copy(update={"source_system": f"source {number}"})

    sections = {
        name: numbered(each).model_copy(update={"items": tuple(map(numbered, each.items))})
        for name, each in summary.sections.items()
    }
    return summary.model_copy(update={"sections": sections})


def _to_the_second(time: datetime) -> datetime:
    return time.replace(microsecond=0)
