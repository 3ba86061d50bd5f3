"""Imports patients or trials, from a batch or from a live source, as a run of its own."""

import re
from collections.abc import Sequence
from uuid import uuid4

from vouchline_clinical.records import PatientLabel
from vouchline_contracts.events import PatientDataRead
from vouchline_contracts.model import Json, Model
from vouchline_contracts.workflows import Workflow
from vouchline_sdk.review import Component, KnownRun, NewRun, gone, invalid, not_found
from vouchline_sdk.storage import load_queries
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.limits import check_nesting
from vouchline_workflows.screening.graphs import (
    PATIENT_FETCH,
    PATIENT_IMPORT,
    TRIAL_IMPORT,
    TRIAL_SYNC,
)
from vouchline_workflows.screening.models.api import MOST_ITEMS_AN_IMPORT, ImportView, ReceiptView
from vouchline_workflows.screening.models.artifacts import (
    PatientFetch,
    Receipts,
    TrialSync,
    TrialUpload,
    Upload,
)
from vouchline_workflows.screening.models.syncs import SyncProgress
from vouchline_workflows.screening.models.worklists import FetchBody, SyncBody, SyncView

SQL = load_queries(__file__)


class Imports(Component):
    async def start(
        self,
        workflow: Workflow,
        items: Sequence[Json],
        requester: str,
        *,
        source: str | None = None,
        replace: bool = False,
    ) -> KnownRun:
        """`source` and `replace` are for patients."""
        for position, item in enumerate(items, 1):
            try:
                check_nesting(item.get("bundle") or item)
            except InputError as error:
                raise invalid("invalid_request", f"Item {position}: {error}.") from None
        if workflow is not PATIENT_IMPORT:
            return await self._start(workflow, TrialUpload(items=tuple(items)), requester)
        upload = Upload(items=tuple(items), source=source, replace=replace)
        return await self._start(workflow, upload, requester)

    async def fetch(self, body: FetchBody, requester: str) -> KnownRun:
        return await self._start(PATIENT_FETCH, PatientFetch(**dict(body)), requester)

    async def sync(self, body: SyncBody, requester: str) -> KnownRun:
        ids = sorted({each.strip().upper() for each in body.ids})
        if odd := [each for each in ids if not re.fullmatch(r"NCT[0-9]{8}", each)]:
            raise invalid("invalid_request", f"{odd[0]} is no registry id like NCT01234567.")
        # So that the same question, in any order, goes on from its last answer.
        fields = dict(body) | {"ids": ids, "conditions": sorted({*body.conditions})}
        return await self._start(TRIAL_SYNC, TrialSync(**fields), requester)

    async def sync_view(self, sync_id: str, wait_seconds: float, reader: str) -> SyncView:
        run = await self._runs.wait(await self._own(sync_id, reader, TRIAL_SYNC), wait_seconds)
        fields = {"sync_id": sync_id, "status": run.status, "failure": run.failure}
        if stored := await self._pool.fetchval(SQL["sync_progress"], sync_id):
            progress = SyncProgress.model_validate_json(stored)
            read = progress.imported + progress.unchanged + len(progress.rejected)
            return SyncView.model_validate(dict(progress) | fields | {"read": read})
        return SyncView.model_validate(fields)

    async def view(
        self, import_id: str, wait_seconds: float, reader: str, *, named: bool = False
    ) -> ImportView:
        """Unless `named`, the coded id stands in for each source's id."""
        run = await self._own(import_id, reader, PATIENT_IMPORT, PATIENT_FETCH, TRIAL_IMPORT)
        run = await self._runs.wait(run, wait_seconds)
        if (state := run.state) is None or state.status != "completed":
            return ImportView(import_id=import_id, status=run.status, failure=run.failure)
        receipts = (await self._artifacts.get(Receipts, state.artifacts["receipts"])).items
        present = await self._artifacts.present(receipt.label for receipt in receipts)
        labels = filter(None, (present.get(PatientLabel, receipt.label) for receipt in receipts))
        source_ids = {
            label.patient_id: label.source_id if named else label.patient_id for label in labels
        }
        patient_ids = tuple(source_ids)
        for start in range(0, len(patient_ids), MOST_ITEMS_AN_IMPORT):
            patients = patient_ids[start : start + MOST_ITEMS_AN_IMPORT]
            read = PatientDataRead(reader=reader, what="import", patients=patients)
            await self._runs.tell(read, run)
        views = (ReceiptView.of(each, source_ids.get(each.id or "")) for each in receipts)
        return ImportView(import_id=import_id, status=state.status, receipts=tuple(views))

    async def finished(self, import_id: str, reader: str, *, named: bool = False) -> ImportView:
        while (view := await self.view(import_id, 30, reader, named=named)).status == "running":
            continue
        return view

    async def _start(self, workflow: Workflow, document: Model, requester: str) -> KnownRun:
        return await self._runs.start(NewRun(f"i{uuid4().hex}", workflow, (document,), requester))

    async def _own(self, run_id: str, reader: str, *workflows: Workflow) -> KnownRun:
        run = await self._runs.find(run_id)
        names = [workflow.name for workflow in workflows]
        if not run or run.workflow not in names or run.request.requester != reader:
            raise not_found("unknown_import", "You have started no import with this id.")
        if run.pruned:
            raise gone()
        return run
