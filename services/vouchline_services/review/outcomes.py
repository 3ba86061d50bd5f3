"""Passes on the news that a run has stopped: to waiting callers, and to requesters on NATS."""

from collections.abc import Sequence
from functools import partial

from nats.aio.msg import Msg

from vouchline_contracts import events
from vouchline_contracts.api import Outcome, OutcomeReported
from vouchline_contracts.envelope import MalformedEvent, Message, decode
from vouchline_contracts.model import content_digest
from vouchline_contracts.runs import RunStatus
from vouchline_contracts.topology import OUTCOME_STREAM, REVIEW_STOPS, outcome_subject
from vouchline_services.review.component import Component
from vouchline_shared import bus
from vouchline_shared.database import load_queries, retry_while_unavailable

SQL = load_queries(__file__)


class Outcomes(Component):
    async def publish(self, outcome: Outcome, occasion: object) -> None:
        """The same outcome on the same occasion has the same id, so a repeat can be told."""
        event_id = content_digest([outcome.model_dump(), occasion])[:32]
        event = OutcomeReported(id=event_id, subject=outcome.request_id, data=outcome)
        message = Message(outcome_subject(outcome.request_id), event.model_dump_json().encode())
        await bus.publish_with_retry(self._context.client, message, stream=OUTCOME_STREAM)

    async def follow(self, run_id: str, request_id: str) -> None:
        await self._pool.execute(SQL["follow"], run_id, request_id)
        # It may have stopped already.
        run = await self._runs.find(run_id)
        if run and run.state and run.has_stopped:
            outcome = Outcome(request_id=request_id, status=run.state.status)
            await self.publish(outcome, run.state.version)

    async def keep_relaying(self) -> None:
        reader = bus.BatchReader(self._context.client, REVIEW_STOPS)
        while True:
            if deliveries := await reader.take():
                await retry_while_unavailable(partial(self._relay, deliveries))
                await bus.acknowledge(deliveries)

    async def _relay(self, deliveries: Sequence[Msg]) -> None:
        stops = [stop for delivery in deliveries if (stop := _stop_in(delivery))]
        rows = await self._pool.fetch(SQL["stopped"], [run_id for run_id, _, _ in stops])
        latest = {run_id: status for run_id, status, _ in stops}
        for workflow in {row["workflow"] for row in rows}:
            own = (row["run_id"] for row in rows if row["workflow"] == workflow)
            await self._context.hooks(workflow).on_stopped(
                {run_id: latest[run_id] for run_id in own}
            )
        for row in rows:
            self._runs.notify(row["run_id"])
        followers = {row["run_id"]: row["followers"] for row in rows}
        for run_id, status, version in stops:
            for request_id in followers.get(run_id, ()):
                await self.publish(Outcome(request_id=request_id, status=status), version)


def _stop_in(delivery: Msg) -> tuple[str, RunStatus, int | None] | None:
    try:
        event = decode(delivery.data)
    except MalformedEvent:
        return None
    if event.subject and isinstance(event.data, events.ReviewRequested):
        return event.subject, "paused_for_human_review", event.runversion
    if event.subject and isinstance(event.data, events.RunHalted | events.RunFinished):
        return event.subject, event.data.status, event.runversion
    return None
