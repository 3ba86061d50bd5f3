"""`backup`, `restore`, `rebuild` and `prune`. They go to the servers, not through the API."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from nats.js.errors import NotFoundError

from vouchline_contracts.topology import AUDIT_INPUT
from vouchline_deploy.local.home import Home
from vouchline_deploy.local.supervisor import servers_of
from vouchline_deploy.servers import Servers, failures_named
from vouchline_deploy.upkeep import backup as backups
from vouchline_deploy.upkeep import pruning
from vouchline_services.cli.output import print_result, say
from vouchline_services.cli.values import Days
from vouchline_services.coordinator.rebuild import Rebuilt
from vouchline_services.coordinator.rebuild import rebuild as rebuild_runs
from vouchline_shared import bus
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_shared.paths import home_dir
from vouchline_shared.prose import counted
from vouchline_shared.settings import DatabaseSettings

T = TypeVar("T")
CATCH_UP_SECONDS = 30


def backup(file: Path, /, *, keys: Path | None = None) -> None:
    """:param keys: Default: FILE.keys."""

    async def work(servers: Servers) -> None:
        async with servers.database() as connection:
            await backups.back_up(connection, servers.credentials, file, key_file)

    key_file = keys or file.with_name(f"{file.name}.keys")
    if key_file.resolve() == file.resolve():
        raise InputError("The data and the keys need a file each.")
    _with_servers(work)
    said = f"The data is in {file}. Keep its keys, {key_file}, somewhere else."
    print_result({"data": str(file), "keys": str(key_file)}, said)


def restore(file: Path, /, *, keys: Path | None = None) -> None:
    """:param keys: Default: FILE.keys."""

    async def work(servers: Servers) -> None:
        async with servers.database() as connection:
            await backups.restore(connection, servers.credentials, file, key_file)

    key_file = keys or file.with_name(f"{file.name}.keys")
    manifest, _ = backups.check_pair(file, key_file)
    _with_servers(work, new_home=True)
    if manifest.folders is None:
        say("This backup is too old to hold terms. If the site has its own, add them before `up`.")
    made_at = manifest.made_at
    said = f"Restored the backup of {made_at:%Y-%m-%d %H:%M} UTC. Start the stack with `up`."
    print_result({"made_at": made_at}, said)


def rebuild() -> int:
    async def work(servers: Servers) -> Rebuilt:
        async with servers.database() as connection, servers.nats() as client:
            try:
                # There is no log between a restore or a power cut and the next start.
                with contextlib.suppress(NotFoundError):
                    await asyncio.wait_for(bus.drained(client, AUDIT_INPUT), CATCH_UP_SECONDS)
            except TimeoutError:
                raise VouchlineError("The audit is behind the log. Is its service up?") from None
            return await rebuild_runs(connection)

    result = _with_servers(work)
    said = f"Rebuilt {counted(result.runs, 'run')}; {result.changed:,} differed."
    if result.incomplete:
        said += f" The audit lacks decisions of: {', '.join(result.incomplete[:20])}."
    print_result(asdict(result), said)
    return 1 if result.incomplete else 0


def prune(*, run_days: Days | None = None, audit_days: Days | None = None) -> None:
    """
    :param run_days: Keep the state of ended runs this long.
    :param audit_days: Keep audit events this long.
    """

    async def work(servers: Servers) -> dict[str, int]:
        removed = {"runs": 0, "events": 0}
        async with servers.database() as connection, servers.nats() as client:
            if run_days is not None:
                removed["runs"] = await pruning.prune_runs(connection, timedelta(run_days))
            if audit_days is not None:
                age, (_, key) = timedelta(audit_days), servers.credentials.lasting_keys()
                removed["events"] = await pruning.prune_audit(connection, age, key)
                with contextlib.suppress(NotFoundError):
                    await pruning.limit_stream_age(client, age)
        return removed

    if run_days is None and audit_days is None:
        raise InputError("Give --run-days, --audit-days or both.")
    removed = _with_servers(work)
    runs, events = counted(removed["runs"], "run"), counted(removed["events"], "audit event")
    print_result(removed, f"Pruned {runs} and {events}.")


def _with_servers(
    work: Callable[[Servers], Coroutine[Any, Any, T]], *, new_home: bool = False
) -> T:
    """Those that the environment names, else the home's, which are started if need be."""
    home = Home(home_dir())
    with failures_named():
        if DatabaseSettings().database_url:
            return asyncio.run(work(Servers.from_environment(home.credentials)))
        if not new_home and home.record() is None:
            raise VouchlineError(f"No stack has run in {home.path}.")
        with servers_of(home) as servers:
            return asyncio.run(work(servers))
