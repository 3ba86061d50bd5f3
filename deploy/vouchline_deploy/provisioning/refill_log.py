"""Fills an empty log stream from PostgreSQL, as after a restore or a power cut."""

from collections.abc import Sequence
from typing import NamedTuple

from nats.aio.client import Client

from vouchline_contracts.envelope import MalformedEvent, Message, decode
from vouchline_contracts.events import AttemptAssigned, StepCompleted, StepFailed
from vouchline_contracts.runs import Run
from vouchline_contracts.topology import LOG_STREAM
from vouchline_shared import bus
from vouchline_shared.database import Connection, load_queries

SQL = load_queries(__file__)
BATCH = 256


class Starts(NamedTuple):
    """The sequence numbers at which the log's consumers begin."""

    audit: int = 1
    others: int = 1


async def refill_log(client: Client, connection: Connection) -> Starts:
    """First what has been dealt with, then what only the audit lacks, then what awaits an answer.

    So open work goes on, and nothing is done again.
    """
    settled: list[Message] = []
    unaudited: list[Message] = []
    waiting: list[Message] = []
    async with connection.transaction(isolation="repeatable_read", readonly=True):
        # Just after a restore there are no statistics, and a wrong guess would be quadratic.
        await connection.execute("SET LOCAL enable_nestloop = off")
        states = await connection.fetch(SQL["running"])
        running = {run.run_id: run for run in (Run.model_validate_json(s) for (s,) in states)}
        async for row in connection.cursor(SQL["events"], prefetch=BATCH):
            message = Message(row["subject"], row["body"])
            if row["unanswered"] or _is_open_assignment(message, running.get(row["run_id"])):
                waiting.append(message)
            else:
                (settled if row["audited"] else unaudited).append(message)
            if len(settled) == BATCH:
                await bus.publish(client, settled)
                settled.clear()
    await bus.publish(client, settled)
    first_unaudited = await _append(client, ())
    done = {_assignment_ended_by(message) for message in waiting}
    first_open = await _append(client, unaudited + [m for m in waiting if m.digest in done])
    await _append(client, [message for message in waiting if message.digest not in done])
    await connection.execute(SQL["postpone"])
    return Starts(first_unaudited, first_open)


async def _append(client: Client, messages: Sequence[Message]) -> int:
    """Returns the sequence number that comes next."""
    jetstream = client.jetstream(timeout=30)
    for message in messages:
        # With no message id, lest an earlier refill's copy make the broker drop this one.
        await jetstream.publish(message.subject, message.body, stream=LOG_STREAM)
    return (await jetstream.stream_info(LOG_STREAM)).state.last_seq + 1


def _assignment_ended_by(message: Message) -> str | None:
    try:
        event = decode(message.body)
    except MalformedEvent:
        return None
    return event.causedigest if isinstance(event.data, StepCompleted | StepFailed) else None


def _is_open_assignment(message: Message, run: Run | None) -> bool:
    if run is None or message.emitter != "coordinator":
        return False
    try:
        assigned = decode(message.body).data
    except MalformedEvent:
        return False
    if not isinstance(assigned, AttemptAssigned) or assigned.step not in run.steps:
        return False
    state = run.steps[assigned.step]
    return state.status == "running" and state.attempt == assigned.attempt
