"""Reads the catalog's view of its trials."""

from collections.abc import Sequence

from vouchline_contracts.views.trials import Near
from vouchline_sdk.storage import Pool, load_queries
from vouchline_workflows.screening.models.artifacts import Shortlisted

SQL = load_queries(__file__)


async def changed_since(pool: Pool, revision: int) -> dict[int, str]:
    """The next trials, as digests by revision."""
    rows = await pool.fetch(SQL["changed_since"], revision)
    return {row["revision"]: row["trial"] for row in rows}


async def current(pool: Pool, trial_ids: Sequence[str]) -> dict[str, Shortlisted]:
    rows = await pool.fetch(SQL["current"], trial_ids)
    return {row["trial_id"]: Shortlisted(**row) for row in rows}


async def are_being_recompiled(pool: Pool, trial_ids: Sequence[str]) -> bool:
    return bool(await pool.fetchval(SQL["are_being_recompiled"], trial_ids))


async def near(pool: Pool, place: Near) -> dict[str, str]:
    """The trials that recruit within reach, and for each where."""
    rows = await pool.fetch(SQL["near"], place.latitude, place.longitude, place.km)
    return {trial_id: f"Recruiting {km:.0f} km away: {site}" for trial_id, site, km in rows}
