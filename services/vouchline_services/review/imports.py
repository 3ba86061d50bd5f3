"""Imports a batch of patients or trials, as a run of its own."""

from collections.abc import Sequence
from uuid import uuid4

from vouchline_contracts.api import ImportView, ReceiptView
from vouchline_contracts.artifacts import PatientLabel, Receipts, TrialUpload, Upload
from vouchline_contracts.builtin_workflows import PATIENT_IMPORT, TRIAL_IMPORT
from vouchline_contracts.events import PatientDataRead
from vouchline_contracts.model import Json
from vouchline_contracts.workflows import Workflow
from vouchline_services.review.refusals import gone, invalid, not_found
from vouchline_services.review.runs import KnownRun, NewRun, Runs
from vouchline_shared.artifacts import Artifacts
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.limits import check_nesting


class Imports:
    def __init__(self, runs: Runs, artifacts: Artifacts) -> None:
        self._runs = runs
        self._artifacts = artifacts

    async def start(self, workflow: Workflow, items: Sequence[Json], requester: str) -> KnownRun:
        for position, item in enumerate(items, 1):
            try:
                check_nesting(item.get("bundle") or item)
            except InputError as error:
                raise invalid("invalid_request", f"Item {position}: {error}.") from None
        upload = (Upload if workflow is PATIENT_IMPORT else TrialUpload)(items=tuple(items))
        return await self._runs.start(NewRun(f"i{uuid4().hex}", workflow, (upload,), requester))

    async def view(self, import_id: str, wait_seconds: float, reader: str) -> ImportView:
        run = await self._runs.find(import_id)
        imports = (PATIENT_IMPORT.name, TRIAL_IMPORT.name)
        if not run or run.request.workflow.name not in imports or run.request.requester != reader:
            raise not_found("unknown_import", "You have started no import with this id.")
        if run.pruned:
            raise gone()
        state = (await self._runs.wait(run, wait_seconds)).state
        if state is None or state.status != "completed":
            return ImportView(import_id=import_id, status=state.status if state else "running")
        receipts = (await self._artifacts.get(Receipts, state.artifacts["receipts"])).items
        digests = [receipt.label for receipt in receipts if receipt.label]
        labels = await self._artifacts.get_many(PatientLabel, digests)
        source_ids = {label.patient_id: label.source_id for label in labels}
        if source_ids:
            read = PatientDataRead(reader=reader, what="import", patients=tuple(source_ids))
            await self._runs.tell(read, run)
        views = (ReceiptView.of(each, source_ids.get(each.id or "")) for each in receipts)
        return ImportView(import_id=import_id, status=state.status, receipts=tuple(views))
