"""Services restart at different times, so each says which code and terms it is running."""

from functools import partial

from vouchline_clinical.site_terms import configured_terms, site_files_digest
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_sdk.storage import Pool, load_queries, retry_while_unavailable
from vouchline_workflows.screening.code_versions import COMPILER_VERSION, READER_VERSION

SQL = load_queries(__file__)


async def announced_terms(pool: Pool, *, is_catching_up: bool = False) -> Terms:
    """Loads the terminology for a starting service, and says what that service runs."""
    # Taken first: a file that changes while the terms load must not count as loaded.
    site_files = site_files_digest()
    terms = configured_terms()
    await retry_while_unavailable(
        partial(announce, pool, site_files, terms.version, is_catching_up)
    )
    return terms


async def announce(
    pool: Pool, site_files: str, terminology: str | None = None, is_catching_up: bool = False
) -> None:
    versions = (COMPILER_VERSION, READER_VERSION, site_files, terminology)
    await pool.execute(SQL["announce"], *versions, is_catching_up)


async def note_caught_up(pool: Pool) -> None:
    await retry_while_unavailable(partial(pool.execute, SQL["caught_up"]))
