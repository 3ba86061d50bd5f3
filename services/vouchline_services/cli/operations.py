"""What a deployment runs: a service, and the set-up before the first one starts."""

import asyncio
import gc
import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from vouchline_contracts.plugin import load
from vouchline_deploy.credentials import ADMIN, Credentials, write_private
from vouchline_services.cli.output import print_result
from vouchline_services.cli.values import Extras
from vouchline_shared.errors import InputError
from vouchline_shared.paths import home_dir
from vouchline_shared.plugins import registry
from vouchline_shared.settings import NatsSettings, database_user


def serve(role: str, /) -> int:
    """:param role: The service's name, as `status` prints it."""
    if role not in registry().services:
        raise InputError(f"{role} is none of {', '.join(registry().services)}.")
    # Importing makes no garbage. The service turns the collector on again.
    gc.disable()
    from vouchline_shared.service import run_service

    return run_service(role, load(registry().services[role].serve))


def secrets(
    *,
    nats_listen: str,
    nats_store: str,
    nats_monitor: str | None = None,
    old_nats: Annotated[bool, Parameter(name="--nats-before-2.10")] = False,
    authorities: Path | None = None,
) -> None:
    """
    :param nats_listen: HOST:PORT
    :param nats_store: The folder for NATS's data.
    :param nats_monitor: HOST:PORT
    :param old_nats: No fsync before acks.
    :param authorities: A folder of a site's CA certificates.
    """
    from vouchline_deploy.authorities import bundle_with
    from vouchline_deploy.nats_config import nats_config

    credentials = Credentials(home_dir() / "secrets")
    credentials.ensure(NatsSettings().nats_url)
    config = nats_config(
        credentials,
        listen=nats_listen,
        store_dir=nats_store,
        sync_always=not old_nats,
        monitor=nats_monitor,
    )
    write_private(credentials.nats_config, config)
    if authorities:
        write_private(home_dir() / "trust" / "bundle.pem", bundle_with(authorities))


def users() -> None:
    # For a site's own servers, whose administrators must let this home's users in.
    from vouchline_deploy.nats_config import nats_users

    credentials = Credentials(home_dir() / "secrets")
    if not credentials.master_key.is_file():
        credentials.ensure("nats://")
    for_nats = credentials.nats_config.with_name("users.conf")
    write_private(for_nats, f"users: {json.dumps(nats_users(credentials), indent=2)}\n")
    for_postgres = credentials.postgres_password.with_name("role.sql")
    role, password = database_user(ADMIN), credentials.database_password(ADMIN)
    write_private(
        for_postgres, f"CREATE ROLE {role} LOGIN CREATEDB CREATEROLE PASSWORD '{password}';\n"
    )
    print_result(
        {"nats": str(for_nats), "postgres": str(for_postgres)},
        f"Include {for_nats} in an account of each NATS server.",
        f"Run {for_postgres} in PostgreSQL.",
    )


def compose(*, extras: Extras = (), package: list[str] | None = None) -> None:
    """
    :param extras: The plugins.
    :param package: What pip must add to the image.
    """
    from vouchline_deploy.compose import compose_file
    from vouchline_deploy.selection import select

    select(extras)
    print(compose_file(package or []), end="")


def servers() -> None:
    from vouchline_deploy.provisioning import provision
    from vouchline_deploy.servers import Servers, failures_named

    credentials = Credentials(home_dir() / "secrets")
    with failures_named():
        asyncio.run(provision(Servers.from_environment(credentials)))
