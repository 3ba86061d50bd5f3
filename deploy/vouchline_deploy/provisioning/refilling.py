"""Fills an empty log stream from the audit, as after a restore or the loss of NATS's disk."""

from nats.aio.client import Client

from vouchline_contracts.envelope import MalformedEvent, Message, decode
from vouchline_contracts.events import AttemptAssigned
from vouchline_contracts.runs import Run
from vouchline_contracts.topology import LOG_STREAM
from vouchline_shared import bus
from vouchline_shared.database import Connection, load_queries

SQL = load_queries(__file__)
BATCH = 256


async def refill_log(client: Client, connection: Connection) -> int:
    """Returns the sequence number at which consumers must start.

    What has been dealt with goes first, and what still awaits an answer last. So open work goes
    on, and nothing is done again.
    """
    settled: list[Message] = []
    waiting: list[Message] = []
    async with connection.transaction(isolation="repeatable_read", readonly=True):
        states = await connection.fetch(SQL["running"])
        running = {run.run_id: run for run in (Run.model_validate_json(s) for (s,) in states)}
        async for row in connection.cursor(SQL["events"], prefetch=BATCH):
            message = Message(row["subject"], row["body"])
            is_open = row["unanswered"] or _is_open_assignment(message, running.get(row["run_id"]))
            (waiting if is_open else settled).append(message)
            if len(settled) == BATCH:
                await bus.publish(client, settled)
                settled.clear()
    await bus.publish(client, settled)
    first_open = (await client.jetstream().stream_info(LOG_STREAM)).state.last_seq + 1
    for message in waiting:
        # With no message id, lest an earlier refill's copy make the broker drop this one.
        await client.jetstream().publish(message.subject, message.body, stream=LOG_STREAM)
    return first_open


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
