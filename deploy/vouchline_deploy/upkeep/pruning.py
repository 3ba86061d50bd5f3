"""Removes run state and audit events whose retention has ended. Each has its own."""

from datetime import timedelta

from nats.aio.client import Client

from vouchline_contracts.chain import ChainCheck, Checkpoint, Horizon, Link, public_key_of
from vouchline_contracts.runs import TERMINAL
from vouchline_contracts.topology import LOG_STREAM
from vouchline_shared.database import Connection, load_queries
from vouchline_shared.errors import VouchlineError

SQL = load_queries(__file__)
# A message that is still on its way must not expire, even if the stack is down for a while.
SHORTEST_STREAM_AGE = timedelta(days=30)


async def prune_runs(connection: Connection, age: timedelta) -> int:
    """Of runs that are over for good. Artifacts and the workflows' own tables stay."""
    total = 0
    while pruned := await connection.fetchval(SQL["prune_runs"], [*TERMINAL], age):
        total += pruned
    return total


async def prune_audit(connection: Connection, age: timedelta, signing_key: str) -> int:
    """From the start of the chain, which then begins at a signed horizon."""
    async with connection.transaction():
        last = Checkpoint.read(await connection.fetchval(SQL["last_removable"], age))
        if last is None:
            return 0
        await _refuse_to_bury_a_fault(connection, last, public_key_of(signing_key))
        horizon = Horizon(position=last.last, hash=last.head).signed(signing_key)
        await connection.execute(SQL["lift_guard"])
        removed: int = await connection.fetchval(
            SQL["remove_up_to"], last.last, horizon.model_dump_json()
        )
        await connection.execute(SQL["restore_guard"])
    return removed


async def limit_stream_age(client: Client, age: timedelta) -> None:
    jetstream = client.jetstream()
    config = (await jetstream.stream_info(LOG_STREAM)).config
    await jetstream.update_stream(config, max_age=max(age, SHORTEST_STREAM_AGE).total_seconds())


async def _refuse_to_bury_a_fault(
    connection: Connection, last: Checkpoint, public_key: str
) -> None:
    check = ChainCheck(public_key, Horizon.read(await connection.fetchval(SQL["horizon"])), last)
    async for row in connection.cursor(SQL["links_up_to"], last.last, prefetch=1000):
        check.add(Link.from_row(row))
    verdict = check.verdict()
    if not (verdict.ok and verdict.anchored):
        raise VouchlineError(
            "The audit's chain is broken, so it wasn't pruned. See `audit verify`."
        )
