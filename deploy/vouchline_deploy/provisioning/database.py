"""Creates the database, applies migrations, and grants each role what the topology says."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg

from vouchline_contracts.access import token_hash
from vouchline_contracts.topology import SERVICES, Service
from vouchline_deploy.credentials import ADMIN, Credentials
from vouchline_shared.database import Connection, load_queries
from vouchline_shared.errors import VouchlineError
from vouchline_shared.settings import database_user

SQL = load_queries(__file__)
MIGRATIONS = Path(__file__).with_name("migrations")


async def connect_as_admin(
    url: str, credentials: Credentials, database: str | None = None
) -> "asyncpg.Connection[asyncpg.Record]":
    password = credentials.database_password(ADMIN)
    return await asyncpg.connect(
        url, user=database_user(ADMIN), password=password, database=database
    )


async def provision_database(url: str, credentials: Credentials) -> None:
    name = urlsplit(url).path.lstrip("/")
    try:
        connection = await connect_as_admin(url, credentials)
    except asyncpg.InvalidCatalogNameError:
        connection = await connect_as_admin(url, credentials, "postgres")
        await connection.execute(f'CREATE DATABASE "{name}"')
        await connection.close()
        connection = await connect_as_admin(url, credentials)
    try:
        async with connection.transaction():
            await connection.execute(SQL["prepare"])
            await _migrate(connection)
            for service in SERVICES.values():
                await _ensure_role(connection, service, credentials)
            owner_token = credentials.owner_token.read_text().strip()
            await connection.execute(SQL["set_owner_token"], token_hash(owner_token))
    finally:
        await connection.close()


async def _migrate(connection: Connection) -> None:
    applied = {row["name"] for row in await connection.fetch(SQL["applied"])}
    files = sorted(MIGRATIONS.glob("*.sql"))
    if applied - {file.stem for file in files}:
        raise VouchlineError("This database was last used by a newer release. Upgrade Vouchline.")
    for file in files:
        if file.stem not in applied:
            await connection.execute(file.read_text())
            await connection.execute(SQL["mark_applied"], file.stem)


async def _ensure_role(connection: Connection, service: Service, credentials: Credentials) -> None:
    user = database_user(service.name)
    verb = "ALTER" if await connection.fetchval(SQL["role_exists"], user) else "CREATE"
    password = credentials.database_password(service.name).replace("'", "''")
    await connection.execute(f"{verb} ROLE {user} LOGIN PASSWORD '{password}'")
    await connection.execute(";\n".join(_grants(service)))


def _grants(service: Service) -> Iterator[str]:
    """Starts from nothing each time, so a right that the topology drops is taken away."""
    user = database_user(service.name)
    schemas = ["store", *(each.name for each in SERVICES.values() if each.own_tables)]
    yield f"REVOKE ALL ON ALL TABLES IN SCHEMA {', '.join(schemas)} FROM {user}"
    yield f"GRANT USAGE ON SCHEMA {', '.join(schemas)} TO {user}"
    if service.own_tables:
        yield f"GRANT {service.own_tables} ON ALL TABLES IN SCHEMA {service.name} TO {user}"
    for view in service.views:
        yield f"GRANT SELECT ON {view} TO {user}"
    if service.keys:
        yield f"GRANT {service.keys} ON store.keys TO {user}"
    for action, clause, kinds in (
        ("SELECT", "USING", (*service.reads, *service.writes)),
        ("INSERT", "WITH CHECK", service.writes),
    ):
        policy = f"{service.name}_{action.lower()} ON store.artifacts"
        yield f"DROP POLICY IF EXISTS {policy}"
        if listed := ", ".join(f"'{kind}'" for kind in kinds):
            yield f"GRANT {action} ON store.artifacts TO {user}"
            yield f"CREATE POLICY {policy} FOR {action} TO {user} {clause} (kind IN ({listed}))"
