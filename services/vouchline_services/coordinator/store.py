"""Run state, the inbox and the outbox, read and written a batch at a time."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from vouchline_contracts.runs import Run
from vouchline_services.coordinator.batch import Batch, InboxKey
from vouchline_services.coordinator.domain import wake_time
from vouchline_shared.database import Connection, Pool, load_queries
from vouchline_shared.outbox import Outbox

SQL = load_queries(__file__)


def as_stored(run: Run) -> str:
    return run.model_dump_json(exclude_defaults=True)


async def lock(connection: Connection, run_ids: Collection[str]) -> None:
    # In a statement of its own, so that the next one sees what the last holder committed.
    await connection.execute(SQL["lock"], list(run_ids))


async def begin(
    connection: Connection, run_ids: Collection[str], keys: Sequence[InboxKey]
) -> Batch:
    """Locks these runs until the transaction ends, and loads them and these inbox entries."""
    await lock(connection, run_ids)
    emitters, event_ids = [key[0] for key in keys], [key[1] for key in keys]
    rows = await connection.fetch(SQL["load"], list(run_ids), emitters, event_ids)
    runs, seen, pruned = {}, {}, set()
    for first, second, content in rows:
        if second is not None:
            seen[first, second] = content
        elif content is None:
            pruned.add(first)
        else:
            runs[first] = Run.model_validate_json(content)
    return Batch(runs, seen, datetime.now(UTC), pruned)


async def save(connection: Connection, batch: Batch) -> None:
    runs = list(batch.changed_runs.values())
    await connection.execute(
        SQL["save"],
        [run.run_id for run in runs],
        [run.version for run in runs],
        [run.workflow.name for run in runs],
        [run.status for run in runs],
        [as_stored(run) for run in runs],
        [wake_time(run) for run in runs],
        [emitter for emitter, _ in batch.first_seen],
        [event_id for _, event_id in batch.first_seen],
        list(batch.first_seen.values()),
        batch.runs_of_first_seen,
    )
    if batch.outgoing:
        await Outbox.add(connection, batch.outgoing)


async def earliest_timers(pool: Pool) -> list[tuple[str, datetime]]:
    return [(row["run_id"], row["wake_at"]) for row in await pool.fetch(SQL["earliest_timers"])]
