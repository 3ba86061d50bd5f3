"""Connections to PostgreSQL, and queries kept in SQL files."""

import logging
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from traceback import walk_tb
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import asyncpg
from tenacity import RetryCallState, wait_exponential

from vouchline_shared.plugins import registry
from vouchline_shared.retrying import retry
from vouchline_shared.settings import ServiceSettings, database_user

if TYPE_CHECKING:
    Pool: TypeAlias = asyncpg.Pool[asyncpg.Record]
    Connection: TypeAlias = (
        asyncpg.Connection[asyncpg.Record] | asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
    )
else:
    Pool, Connection = asyncpg.Pool, asyncpg.Connection

log = logging.getLogger(__name__)
T = TypeVar("T")

# The server is down, restarting or full. Trying again later is the cure for each.
UNAVAILABLE = (
    ConnectionError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
)
_BACKOFF = wait_exponential(0.1, max=2)
# Most roles only look rows up by key. Planning a look-up each time costs more than doing it,
# and a plan that is kept must not be the scan that suited a table while it was still empty.
_BY_KEY = {"plan_cache_mode": "force_generic_plan"} | {
    f"enable_{method}": "off" for method in ("seqscan", "hashjoin", "mergejoin")
}


def load_queries(module_file: str) -> dict[str, str]:
    """The blocks headed `-- name: …` in the SQL file beside a module."""
    text = Path(module_file).with_suffix(".sql").read_text()
    _, *parts = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


async def open_pool(settings: ServiceSettings) -> Pool:
    named = {"search_path": settings.role, "application_name": settings.role}
    planning = {} if registry().services[settings.role].scans else _BY_KEY
    return await asyncpg.create_pool(
        settings.database_url,
        user=database_user(settings.role),
        password=settings.secret("database_password"),
        ssl=settings.tls,
        min_size=0,
        max_size=8,
        server_settings=named | {"jit": "off"} | planning,
        connect=_connect,
        reset=_keep_as_is,
    )


async def retry_while_unavailable(work: Callable[[], Awaitable[T]]) -> T:
    """Repeats `work` until the database is there for it."""
    return await retry(work, UNAVAILABLE, wait=_BACKOFF, before_sleep=_warn_once)


def is_the_databases(error: ConnectionError) -> bool:
    """asyncpg raises the same errors for a lost socket as any other client does."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__))
    return any(name.startswith("asyncpg.") for name in modules)


def _warn_once(state: RetryCallState) -> None:
    if state.attempt_number == 1 and state.outcome:
        log.warning("waiting for the database: %s", type(state.outcome.exception()).__name__)


async def _connect(*arguments: Any, **options: Any) -> Any:
    try:
        return await asyncpg.connect(*arguments, timeout=10, **options)
    except OSError as error:
        # Failed name look-ups and timeouts too, which are no ConnectionError.
        raise ConnectionError(f"can't reach PostgreSQL: {error}") from error


async def _keep_as_is(connection: object) -> None:
    """Nothing here sets session state, so the pool's clean-up query would be a wasted trip."""


class Conditions:
    """A WHERE clause that is put together from a caller's filters. Values stay parameters."""

    def __init__(self) -> None:
        self.arguments: list[object] = []
        self._clauses = ["true"]

    def add(self, clause: str, *values: object) -> None:
        """Each `{}` in the clause stands for the next value."""
        first = len(self.arguments) + 1
        self._clauses.append(clause.format(*(f"${first + n}" for n in range(len(values)))))
        self.arguments += values

    def within(self, query: str, **numbers: int) -> str:
        """Fills in the query's `{conditions}`, and such as `{limit}`."""
        clauses = " AND ".join(f"({clause})" for clause in self._clauses)
        return query.format(conditions=clauses, **{name: int(n) for name, n in numbers.items()})
