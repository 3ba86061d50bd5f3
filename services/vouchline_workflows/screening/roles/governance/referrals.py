"""Sends an approved run's referrals once. When in doubt it asks, and never just sends again."""

from vouchline_clinical.records import PatientLabel
from vouchline_contracts.artifacts import ReviewDecision, Thread
from vouchline_sdk.roles import Attempt, Done, StepFailure
from vouchline_sdk.storage import Pool, load_queries
from vouchline_workflows.screening.models.artifacts import LogEntry
from vouchline_workflows.screening.roles.governance.webhook import NotDelivered, Webhook
from vouchline_workflows.screening.tools import (
    ASK_RECEIVER,
    SEND_REFERRALS,
    Delivery,
    ReferralNotice,
)

SQL = load_queries(__file__)


async def patient_and_duplicates(pool: Pool, attempt: Attempt) -> list[PatientLabel]:
    """As they are now, since a step may run long after the decision."""
    rows = await pool.fetch(SQL["labels"], attempt.run_id)
    return [*await attempt.read_many(PatientLabel, [row["label"] for row in rows])]


class Referrer:
    def __init__(self, pool: Pool, webhook: Webhook | None) -> None:
        self._pool = pool
        self._webhook = webhook

    async def send_referrals(self, attempt: Attempt) -> Done:
        entry = await attempt.read(LogEntry)
        if not entry.referrals:
            return Done()
        notice = ReferralNotice(
            id=attempt.run_id,
            thread_id=(await attempt.read(Thread)).thread_id,
            source_id=(label := await attempt.read(PatientLabel)).source_id,
            synthetic=label.synthetic,
            **dict(entry),
        )
        review_id = (await attempt.read(ReviewDecision)).review_id
        async with self._pool.acquire() as lock, lock.transaction():
            await lock.execute(SQL["lock"], attempt.run_id)
            if not await self._was_delivered(attempt):
                await self._send(attempt, notice, review_id)
            await self._note(attempt, "delivered")
        return Done()

    async def _was_delivered(self, attempt: Attempt) -> bool:
        last = await self._pool.fetchrow(SQL["last_note"], attempt.run_id)
        if attempt.effect == "present" or (last and last["state"] == "delivered"):
            return True
        if last is None or last["state"] == "not_delivered":
            return False
        # A person's word is about earlier attempts. This one may have sent since, and crashed.
        if attempt.effect == "absent" and last["attempt"] < attempt.number:
            return False
        try:
            answer = await attempt.tools.call(ASK_RECEIVER, self._ask, Delivery(id=attempt.run_id))
        except StepFailure:
            answer = Delivery(id=attempt.run_id)
        if answer.received is None:
            raise StepFailure("delivery_unknown", effect_unknown=True)
        return answer.received

    async def _ask(self, asked: Delivery) -> Delivery:
        received = await self._webhook.has_received(asked.id) if self._webhook else None
        return Delivery(id=asked.id, received=received)

    async def _send(self, attempt: Attempt, notice: ReferralNotice, review_id: str) -> None:
        if (webhook := self._webhook) is None:
            raise StepFailure("no_webhook_configured", retryable=False)
        if any(each.deceased for each in await patient_and_duplicates(self._pool, attempt)):
            raise StepFailure("patient_has_died", retryable=False)

        async def send(notice: ReferralNotice) -> Delivery:
            # Committed first, so that a crash in the middle is known to have been one.
            await self._note(attempt, "sending")
            await webhook.send(notice.id, notice.model_dump_json().encode())
            return Delivery(id=notice.id, received=True)

        try:
            await attempt.tools.call(
                SEND_REFERRALS, send, notice, idempotency_key=notice.id, review_id=review_id
            )
        except NotDelivered as certain:
            await self._note(attempt, "not_delivered")
            raise StepFailure(str(certain)) from None

    async def _note(self, attempt: Attempt, state: str) -> None:
        await self._pool.execute(SQL["note"], attempt.run_id, attempt.number, state)
