"""Governance's steps: make the run's one entry in the screening log, then send its referrals."""

from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.views.assessments import Verification
from vouchline_sdk.roles import Attempt, Done, Service, StepFailure, work
from vouchline_sdk.storage import Connection, Pool, load_queries
from vouchline_workflows.screening.models.artifacts import LogEntry
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.roles.governance.domain import (
    NotAllowed,
    log_entry,
    referring_once,
)
from vouchline_workflows.screening.roles.governance.referrals import (
    Referrer,
    patient_and_duplicates,
)
from vouchline_workflows.screening.roles.governance.webhook import Webhook
from vouchline_workflows.screening.tools import APPEND_SCREENING_LOG

SQL = load_queries(__file__)
BATCH = 100


async def serve(service: Service) -> None:
    referrer = Referrer(service.pool, Webhook.from_environment())
    handlers = {
        "finalize": Governance(service.pool).finalize,
        "send_referrals": referrer.send_referrals,
    }
    # A slow receiver takes up a slot, and two connections, for as long as it keeps us waiting.
    await work(service, handlers, slots=3)


class Governance:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def finalize(self, attempt: Attempt) -> Done:
        assessment = await attempt.read(Assessment)
        decision = await attempt.read(ReviewDecision)
        try:
            entry = log_entry(assessment, await attempt.read(Verification), decision)
        except NotAllowed as refusal:
            raise StepFailure(str(refusal), retryable=False) from None
        if not entry.referrals or decision.built_in:
            return await _append(attempt, entry, decision, self._pool)
        patients = await patient_and_duplicates(self._pool, attempt)
        patient_ids = sorted(each.patient_id for each in patients)
        async with self._pool.acquire() as connection, connection.transaction():
            await connection.execute(SQL["lock_patients"], patient_ids)
            rows = await connection.fetch(SQL["approvals"], attempt.run_id, patient_ids)
            logged = {row["run_id"]: row["entry"] for row in rows}
            if own := logged.get(attempt.run_id):
                return Done({"log_entry": own})
            for is_own in (True, False):
                unread = [row["entry"] for row in rows if row["is_own"] == is_own]
                while unread and entry.referrals:
                    earlier = await attempt.read_many(LogEntry, unread[:BATCH])
                    entry = referring_once(entry, earlier, is_own=is_own)
                    del unread[:BATCH]
            if any(each.deceased for each in patients):
                entry = entry.model_copy(update={"referrals": ()})
            return await _append(attempt, entry, decision, connection)


async def _append(
    attempt: Attempt, entry: LogEntry, decision: ReviewDecision, database: Connection | Pool
) -> Done:
    outputs = await attempt.write(entry)

    async def append(entry: LogEntry) -> LogEntry:
        row = (entry.patient_id, entry.outcome, entry.decided_at, outputs["log_entry"])
        await database.execute(SQL["append"], attempt.run_id, *row)
        return entry

    await attempt.tools.call(
        APPEND_SCREENING_LOG,
        append,
        entry,
        idempotency_key=attempt.run_id,
        review_id=decision.review_id,
    )
    return Done(outputs)
