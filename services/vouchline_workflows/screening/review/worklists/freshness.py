"""Finds the screenings that time, or new data, code or terms, has outdated, to be done again."""

from collections.abc import Sequence
from datetime import datetime

from vouchline_clinical.site_terms import site_files_digest
from vouchline_contracts.api import Outdated
from vouchline_sdk.review import Caller, KnownRun, conflict
from vouchline_sdk.storage import Conditions, Pool, load_queries
from vouchline_workflows.screening.models.api import NEW_VERSIONS, OUTDATED_BECAUSE
from vouchline_workflows.screening.review.worklists.projection import Projection
from vouchline_workflows.screening.running_versions import announce

SQL = load_queries(__file__)


class Freshness:
    def __init__(self, pool: Pool, projection: Projection) -> None:
        self._pool = pool
        self._projection = projection
        self._site_files: str | None = None

    async def notice_new_terms(self) -> None:
        """Call it before reading the view `freshness`, since `terms add` tells no service."""
        if (site_files := site_files_digest()) != self._site_files:
            await announce(self._pool, site_files)
            self._site_files = site_files

    async def last_start(self) -> datetime | None:
        """When a service last said what it runs."""
        await self.notice_new_terms()
        since: datetime | None = await self._pool.fetchval(SQL["last_start"])
        return since

    async def mark(self, run_ids: Sequence[str] | None = None) -> None:
        """Of these runs, or of all."""
        await self.notice_new_terms()
        conditions = Conditions()
        conditions.arguments.append(NEW_VERSIONS)
        if run_ids is not None:
            conditions.add("screenings.run_id = ANY({})", run_ids)
        await self._pool.execute(conditions.within(SQL["mark"]), *conditions.arguments)

    async def mark_expired(self) -> None:
        await self._projection.lapses.note_due()
        if expired := [row["run_id"] for row in await self._pool.fetch(SQL["expired"])]:
            await self.mark(expired)

    async def cause(self, run_ids: Sequence[str]) -> Outdated | None:
        """Why any of them is outdated as things are now, since marking lags."""
        await self.notice_new_terms()
        await self._projection.lapses.note(run_ids)
        cause: Outdated | None = await self._pool.fetchval(SQL["cause"], run_ids)
        return cause

    async def check_approval(self, run: KnownRun, caller: Caller) -> None:
        await self._projection.refresh([run.run_id])
        if cause := await self.cause([run.run_id]):
            advice = "Review the new screening when it is there."
            raise conflict("outdated", f"{OUTDATED_BECAUSE[cause]} {advice}")
