"""The current version of each trial. Earlier versions stay as artifacts that runs name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from vouchline_contracts.views.trials import RECRUITING, Trial
from vouchline_sdk.storage import Connection, Pool, load_queries

SQL = load_queries(__file__)


@dataclass(frozen=True)
class Known:
    version: str
    protocol: str
    imported_by: str
    # Artifacts.
    trial: str
    corrections: str | None


@dataclass(frozen=True)
class Version:
    content: Trial
    protocol: str
    # Artifacts.
    trial: str
    criteria: str
    corrections: str | None


class Catalogue:
    def __init__(self, pool: Pool, compiled_with: str) -> None:
        self._pool = pool
        self._compiled_with = compiled_with

    async def known(self, trial_ids: Sequence[str]) -> dict[str, Known]:
        return await _known(self._pool, SQL["known"], trial_ids)

    async def has_version_by(self, trial_id: str, run_id: str) -> bool:
        return bool(await self._pool.fetchval(SQL["has_version_by"], trial_id, run_id))

    async def save(
        self,
        versions: Sequence[Version],
        expected: Mapping[str, Known],
        run_id: str,
        *,
        exactly: bool,
    ) -> bool:
        """False, with nothing saved, if someone's corrections would be lost.

        With `exactly`, also if an import would be.
        """
        trial_ids = [each.content.trial_id for each in versions]
        async with self._pool.acquire() as connection, connection.transaction():
            await connection.execute(SQL["lock"])
            for trial_id, now in (await _known(connection, SQL["known"], trial_ids)).items():
                before = expected.get(trial_id)
                if now.corrections != (before and before.corrections) or (
                    exactly and now != before
                ):
                    return False
            columns = zip(*map(_row, versions), strict=True)
            await connection.execute(SQL["save"], self._compiled_with, run_id, *columns)
            await connection.execute(SQL["add_versions"], trial_ids)
            await connection.execute(SQL["drop_sites"], trial_ids)
            if sites := [site for each in versions for site in _recruiting_sites(each.content)]:
                await connection.execute(SQL["add_sites"], *zip(*sites, strict=True))
        return True

    async def compiled_otherwise(self, after: str) -> dict[str, Known]:
        """The next trials that another compiler or terminology compiled."""
        return await _known(self._pool, SQL["compiled_otherwise"], self._compiled_with, after)

    async def replace_criteria(self, trials: Mapping[str, Known], criteria: Sequence[str]) -> None:
        digests = [each.trial for each in trials.values()]
        protocols = [each.protocol for each in trials.values()]
        await self._pool.execute(
            SQL["replace_criteria"], [*trials], digests, protocols, criteria, self._compiled_with
        )


async def _known(connection: Connection | Pool, query: str, *arguments: object) -> dict[str, Known]:
    rows = await connection.fetch(query, *arguments)
    return {trial_id: Known(*others) for trial_id, *others in rows}


def _row(version: Version) -> tuple[object, ...]:
    trial = version.content
    shown = (_storable(trial.title or trial.official_title), _storable("; ".join(trial.conditions)))
    stored = (version.protocol, version.trial, version.criteria, version.corrections)
    return trial.trial_id, trial.version, trial.status, trial.synthetic, *shown, *stored


def _recruiting_sites(trial: Trial) -> Iterator[tuple[str, str, float, float]]:
    """A site without a status of its own has its trial's."""
    for site in trial.sites:
        is_placed = site.latitude is not None and site.longitude is not None
        if is_placed and (site.status or trial.status) == RECRUITING:
            place = _storable(", ".join(filter(None, (site.facility, site.city))))
            yield trial.trial_id, place, site.latitude or 0, site.longitude or 0


def _storable(text: str) -> str:
    return text.replace("\0", "")
