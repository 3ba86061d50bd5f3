"""Decides a batch and stores it, from memory where that is safe.

A coordinator usually gets the next report about a run that it has just written. It then assumes
that the row is as it left it and that the report is new, and lets the write fail if either is not.
"""

import contextlib
import time
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from itertools import islice

from vouchline_contracts import events
from vouchline_contracts.runs import TERMINAL, Run
from vouchline_services.coordinator import store
from vouchline_services.coordinator.batch import Batch, Incoming
from vouchline_shared.database import Pool

MOST_REMEMBERED = 500
# A wrong assumption suggests that another coordinator is at work, and would make the next wrong.
DISTRUST_SECONDS = 30


class Committer:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._remembered: dict[str, tuple[int, Run]] = {}
        self._distrust_ends = 0.0

    async def take_in(self, incoming: Sequence[Incoming]) -> Batch:
        run_ids = {each.run_id for each in incoming if each.run_id}
        if batch := await self._from_memory(incoming, run_ids):
            return batch
        while True:
            batch, stamps = await self._load(run_ids, incoming)
            for each in incoming:
                batch.take_in(each)
            with contextlib.suppress(*store.OVERTAKEN):
                return await self._save(batch, stamps)

    async def wake(self, due: Sequence[str], until: datetime) -> Batch:
        while True:
            batch, stamps = await self._load(due, ())
            for run_id in due:
                batch.wake(run_id, until)
            with contextlib.suppress(*store.OVERTAKEN):
                return await self._save(batch, stamps)

    async def _from_memory(self, incoming: Sequence[Incoming], run_ids: set[str]) -> Batch | None:
        if time.monotonic() < self._distrust_ends or not all(map(self._is_expected, incoming)):
            return None
        known = {key: self._remembered[key] for key in run_ids if key in self._remembered}
        batch = Batch({key: run for key, (_, run) in known.items()}, {}, datetime.now(UTC))
        for each in incoming:
            batch.take_in(each)
        # Only a row that is written is checked.
        if batch.changed_runs.keys() != run_ids:
            return None
        try:
            return await self._save(batch, {key: stamp for key, (stamp, _) in known.items()})
        except store.OVERTAKEN:
            self._distrust_ends = time.monotonic() + DISTRUST_SECONDS
            return None

    def _is_expected(self, incoming: Incoming) -> bool:
        starts = incoming.event and isinstance(incoming.event.data, events.RunRequested)
        return bool(starts) or incoming.run_id in self._remembered

    async def _load(
        self, run_ids: Collection[str], incoming: Sequence[Incoming]
    ) -> tuple[Batch, Mapping[str, int]]:
        loaded, runs = await store.load(self._pool, run_ids, incoming), {}
        for run_id, state in loaded.states.items():
            known = self._remembered.get(run_id)
            if known and known[0] == loaded.stamps[run_id]:
                runs[run_id] = known[1]
            elif state:
                runs[run_id] = Run.model_validate_json(state)
        pruned = loaded.states.keys() - runs.keys()
        return Batch(runs, loaded.seen, datetime.now(UTC), pruned), loaded.stamps

    async def _save(self, batch: Batch, stamps: Mapping[str, int]) -> Batch:
        stamp = await store.save(self._pool, batch, stamps)
        for run_id, run in batch.changed_runs.items():
            self._remembered.pop(run_id, None)
            if run.status not in TERMINAL:
                self._remembered[run_id] = stamp, run
        surplus = max(len(self._remembered) - MOST_REMEMBERED, 0)
        for oldest in list(islice(self._remembered, surplus)):
            del self._remembered[oldest]
        return batch
