"""The current version of each trial. Earlier versions stay as artifacts that runs name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vouchline_contracts.trials import Trial
from vouchline_shared.database import Pool, load_queries

SQL = load_queries(__file__)


@dataclass(frozen=True)
class Known:
    version: str
    imported_by: str


class Catalogue:
    def __init__(self, pool: Pool, compiled_with: str) -> None:
        self._pool = pool
        self._compiled_with = compiled_with

    async def known(self, trial_ids: Sequence[str]) -> dict[str, Known]:
        rows = await self._pool.fetch(SQL["known"], trial_ids)
        return {row["trial_id"]: Known(row["version"], row["imported_by"]) for row in rows}

    async def save(
        self, trials: Sequence[Trial], digests: Sequence[str], criteria: Sequence[str], run_id: str
    ) -> None:
        async with self._pool.acquire() as connection, connection.transaction():
            await connection.execute(SQL["lock"])
            await connection.execute(
                SQL["save"],
                [trial.trial_id for trial in trials],
                [trial.version for trial in trials],
                [trial.status for trial in trials],
                digests,
                criteria,
                self._compiled_with,
                run_id,
            )

    async def compiled_otherwise(self, after: str) -> dict[str, str]:
        """The next trials, as digests by id, that another compiler or terminology compiled."""
        rows = await self._pool.fetch(SQL["compiled_otherwise"], self._compiled_with, after)
        return {row["trial_id"]: row["trial"] for row in rows}

    async def replace_criteria(self, trials: Mapping[str, str], criteria: Sequence[str]) -> None:
        await self._pool.execute(
            SQL["replace_criteria"], [*trials], [*trials.values()], criteria, self._compiled_with
        )
