"""Erases a patient, as a run of its own, so that the audit shows who asked and when."""

from uuid import uuid4

from vouchline_contracts.events import CancelRequested, ErasureRequested
from vouchline_sdk.review import HOUSEKEEPING, KnownRun, NewRun, Runs, not_found
from vouchline_sdk.storage import Pool, load_queries
from vouchline_workflows.screening.graphs import ERASURE
from vouchline_workflows.screening.models.artifacts import Erasure

SQL = load_queries(__file__)


async def start_erasure(pool: Pool, runs: Runs, patient_id: str, requester: str) -> KnownRun:
    if not await pool.fetchval(SQL["exists"], patient_id):
        raise not_found("unknown_patient", "No patient has this patient_id.")
    # Nobody could read these runs any more, so nobody could decide them.
    for row in await pool.fetch(SQL["runs_of"], patient_id):
        run = await runs.find(row["id"])
        if run and not run.is_over:
            await runs.tell(CancelRequested(requester=requester), run)
    erasure = Erasure(patient_id=patient_id)
    run = await runs.start(NewRun(f"e{uuid4().hex}", ERASURE, (erasure,), requester))
    await runs.tell(ErasureRequested(requester=requester, patients=(patient_id,)), run)
    return run


async def cancel_unreadable(pool: Pool, runs: Runs) -> None:
    """Ends the runs that turned out to be an erased patient's only after the request to erase."""
    for run in await runs.find_many([run_id for (run_id,) in await pool.fetch(SQL["keyless"])]):
        await runs.tell(CancelRequested(requester=HOUSEKEEPING), run)
