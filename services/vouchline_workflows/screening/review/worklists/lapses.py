"""Notes that a rule-out has lapsed. When it will is encrypted, since that can be a birthday."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

import asyncpg

from vouchline_sdk.storage import Conditions, KeyRing, Pool, load_queries

SQL = load_queries(__file__)
# A replica knows at once of the times that it stores. Another's it learns when it reads them all.
READ_ALL_EVERY = timedelta(minutes=10)
_CONTEXT = "expires"


class Lapses:
    def __init__(self, pool: Pool, keys: KeyRing) -> None:
        self._pool = pool
        self._keys = keys
        self._coming: dict[str, datetime] = {}
        self._next_reading = datetime.now(UTC)

    def seal(self, row: asyncpg.Record, time: datetime | None) -> bytes | None:
        """Under the run's key, which goes with its patient's. `row` has `run_id` and `wrapped`."""
        if time is None:
            return None
        key = self._keys.unwrap(row["run_id"], row["wrapped"])
        return key.encrypt(time.astimezone(UTC).isoformat(timespec="seconds").encode(), _CONTEXT)

    def watch(self, times: Mapping[str, datetime | None]) -> None:
        """By run, once they are committed. Later ones are left to a later reading."""
        horizon = datetime.now(UTC) + 2 * READ_ALL_EVERY
        self._coming |= {run_id: time for run_id, time in times.items() if time and time < horizon}

    async def note_due(self) -> None:
        now = datetime.now(UTC)
        if now >= self._next_reading:
            await self.note()
            self._next_reading = now + READ_ALL_EVERY
        if due := [run_id for run_id, time in self._coming.items() if time <= now]:
            await self.note(due)
            for run_id in due:
                if self._coming[run_id] <= now:
                    del self._coming[run_id]

    async def note(self, run_ids: Sequence[str] | None = None) -> None:
        """Of these runs, or of all."""
        conditions = Conditions()
        conditions.add("NOT has_expired AND superseded_by IS NULL AND outdated IS NULL")
        if run_ids is not None:
            conditions.add("run_id = ANY({})", run_ids)
        rows = await self._pool.fetch(conditions.within(SQL["sealed"]), *conditions.arguments)
        if not rows:
            return
        times = await asyncio.to_thread(lambda: {row["run_id"]: self._open(row) for row in rows})
        now = datetime.now(UTC)
        self.watch({run_id: time for run_id, time in times.items() if time > now})
        for row in rows:
            if times[row["run_id"]] <= now:
                # One at a time, so that it can't deadlock with the projection.
                await self._pool.execute(SQL["expire"], row["run_id"], row["expires"])

    def _open(self, row: asyncpg.Record) -> datetime:
        key = self._keys.unwrap(row["run_id"], row["wrapped"])
        return datetime.fromisoformat(key.decrypt(row["expires"], _CONTEXT).decode())
