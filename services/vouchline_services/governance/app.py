"""Governance's steps: make the run's one entry in the screening log, then send its referrals."""

from vouchline_contracts.artifacts import LogEntry, ReviewDecision
from vouchline_contracts.assessments import Assessment, Verification
from vouchline_contracts.tools import APPEND_SCREENING_LOG
from vouchline_services.governance.domain import NotAllowed, log_entry
from vouchline_services.governance.referring import Referrer
from vouchline_services.governance.webhook import Webhook
from vouchline_shared.database import Pool, load_queries
from vouchline_shared.service import Service
from vouchline_shared.work.attempt import Attempt, Done
from vouchline_shared.work.failures import StepFailure
from vouchline_shared.work.worker import work

SQL = load_queries(__file__)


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
        outputs = await attempt.write(entry)

        async def append(entry: LogEntry) -> LogEntry:
            row = (entry.patient_id, entry.outcome, entry.decided_at, outputs["log_entry"])
            await self._pool.execute(SQL["append"], attempt.run_id, *row)
            return entry

        await attempt.tools.call(
            APPEND_SCREENING_LOG,
            append,
            entry,
            idempotency_key=attempt.run_id,
            review_id=decision.review_id,
        )
        return Done(outputs)
