"""Reads the screening log. Each read is audited."""

from collections.abc import AsyncIterator

from vouchline_clinical.masking import masked
from vouchline_clinical.records import PatientLabel
from vouchline_contracts.artifacts import Thread
from vouchline_contracts.events import PatientDataRead
from vouchline_sdk.review import Caller, Component
from vouchline_sdk.storage import Conditions, load_queries
from vouchline_workflows.screening.models.api import LogLine
from vouchline_workflows.screening.models.artifacts import LogEntry

SQL = load_queries(__file__)
PAGE = 1000


class ScreeningLog(Component):
    async def count(self, trial: str | None) -> int:
        conditions = _of(trial)
        total: int = await self._pool.fetchval(
            conditions.within(SQL["count"]), *conditions.arguments
        )
        return total

    async def page(
        self,
        trial: str | None,
        offset: int,
        limit: int,
        caller: Caller,
        *,
        newest_first: bool = False,
    ) -> list[LogLine]:
        conditions = _of(trial)
        query = SQL["page"].replace("{order}", "DESC" if newest_first else "ASC")
        query = conditions.within(query, offset=offset, limit=limit)
        rows = await self._pool.fetch(query, *conditions.arguments)
        found = await self._artifacts.present(digest for _, *digests in rows for digest in digests)
        lines = []
        for run_id, *digests in rows:
            entry, thread = found.get(LogEntry, digests[0]), found.get(Thread, digests[1])
            if entry and thread and (label := found.get(PatientLabel, digests[2])):
                about = label.model_dump(include={"source_id", "synthetic"})
                if label.patient_id != entry.patient_id:
                    about["merged_into"] = label.patient_id
                line = LogLine(run_id=run_id, thread_id=thread.thread_id, **about, **dict(entry))
                lines.append(line if caller.identifies else masked(line, label))
        if patients := tuple({line.patient_id: None for line in lines}):
            read = PatientDataRead(reader=caller.id, what="screening_log", patients=patients)
            await self._runs.tell(read)
        return lines

    async def whole(self, trial: str | None, caller: Caller) -> AsyncIterator[LogLine]:
        for offset in range(0, await self.count(trial), PAGE):
            for line in await self.page(trial, offset, PAGE, caller):
                yield line


def _of(trial: str | None) -> Conditions:
    conditions = Conditions()
    if trial:
        conditions.add("trials && {}", [trial, trial.upper()])
    return conditions
