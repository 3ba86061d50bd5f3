"""Finds the screenings whose record or protocol has changed, and has them done again."""

from collections.abc import Sequence

from vouchline_contracts.api import OUTDATED_BECAUSE
from vouchline_services.review.refusals import conflict
from vouchline_services.review.runs import KnownRun
from vouchline_services.review.tokens import Caller
from vouchline_services.review.worklists.projection import Projection
from vouchline_shared.database import Conditions, Pool, load_queries

SQL = load_queries(__file__)


class Freshness:
    def __init__(self, pool: Pool, projection: Projection) -> None:
        self._pool = pool
        self._projection = projection

    async def mark(self, run_ids: Sequence[str] | None = None) -> None:
        """Of these runs, or of all."""
        conditions = Conditions()
        if run_ids is not None:
            conditions.add("screenings.run_id = ANY({})", run_ids)
        await self._pool.execute(conditions.within(SQL["mark"]), *conditions.arguments)

    async def check_approval(self, run: KnownRun, caller: Caller) -> None:
        """Against the register and the catalogue as they are now, since marking lags."""
        await self._projection.refresh([run.run_id])
        if cause := await self._pool.fetchval(SQL["cause"], run.run_id):
            raise conflict(
                "outdated", f"{OUTDATED_BECAUSE[cause]} Review the screening that supersedes it."
            )
