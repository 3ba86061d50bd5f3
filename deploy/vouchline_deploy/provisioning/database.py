"""Applies migrations, and grants each role what the topology says."""

from collections.abc import Collection, Iterator
from pathlib import Path

from vouchline_contracts.access import token_hash
from vouchline_contracts.topology import PATIENT_DATA_KEY, Service
from vouchline_deploy.credentials import Credentials
from vouchline_shared.database import Connection, load_queries
from vouchline_shared.errors import VouchlineError
from vouchline_shared.plugins import registry
from vouchline_shared.settings import database_user

SQL = load_queries(__file__)
MIGRATIONS = Path(__file__).with_name("migrations")


def schemas() -> list[str]:
    return ["store", *(name for name, each in registry().services.items() if each.own_tables)]


async def provision_database(connection: Connection, credentials: Credentials) -> None:
    async with connection.transaction():
        await migrate(connection)
        for service in registry().services.values():
            await _ensure_role(connection, service, credentials)
        owner_token = credentials.owner_token.read_text().strip()
        await connection.execute(SQL["set_owner_token"], token_hash(owner_token))


async def migrate(connection: Connection, up_to: Collection[str] | None = None) -> None:
    """Applies the migrations that are due, or only those that a backup was made with."""
    await connection.execute(SQL["prepare"])
    applied = await applied_migrations(connection)
    folders = [MIGRATIONS, *filter(None, (p.migrations for p in registry().plugins.values()))]
    files = dict(sorted((file.stem, file) for each in folders for file in each.glob("*.sql")))
    if {*applied, *(up_to or ())} - files.keys():
        raise VouchlineError("This data was last used by a newer release. Upgrade Vouchline.")
    for name, file in files.items():
        if name not in applied and (up_to is None or name in up_to):
            await connection.execute(file.read_text())
            await connection.execute(SQL["mark_applied"], name)


async def applied_migrations(connection: Connection) -> list[str]:
    return sorted(row["name"] for row in await connection.fetch(SQL["applied"]))


async def _ensure_role(connection: Connection, service: Service, credentials: Credentials) -> None:
    user = database_user(service.name)
    verb = "ALTER" if await connection.fetchval(SQL["role_exists"], user) else "CREATE"
    password = credentials.database_password(service.name).replace("'", "''")
    await connection.execute(f"{verb} ROLE {user} LOGIN PASSWORD '{password}'")
    await connection.execute(";\n".join(_grants(service)))


def _grants(service: Service) -> Iterator[str]:
    """Starts from nothing each time, so a right that the topology drops is taken away."""
    user = database_user(service.name)
    yield f"REVOKE ALL ON ALL TABLES IN SCHEMA {', '.join(schemas())} FROM {user}"
    yield f"GRANT USAGE ON SCHEMA {', '.join(schemas())} TO {user}"
    if service.own_tables:
        yield f"GRANT {service.own_tables} ON ALL TABLES IN SCHEMA {service.name} TO {user}"
    for view in service.views:
        yield f"GRANT SELECT ON {view} TO {user}"
    if service.keys:
        yield f"GRANT {service.keys} ON store.keys TO {user}"
    for table, privileges in service.tables.items():
        yield f"GRANT {privileges} ON {table} TO {user}"
    for action, clause, kinds in (
        ("SELECT", "USING", (*service.reads, *service.writes)),
        ("INSERT", "WITH CHECK", service.writes),
    ):
        policy = f"{service.name}_{action.lower()} ON store.artifacts"
        yield f"DROP POLICY IF EXISTS {policy}"
        if listed := ", ".join(f"'{kind}'" for kind in kinds):
            allowed = f"kind IN ({listed}){_of_patient_data(service)}"
            yield f"GRANT {action} ON store.artifacts TO {user}"
            yield f"CREATE POLICY {policy} FOR {action} TO {user} {clause} ({allowed})"


def _of_patient_data(service: Service) -> str:
    if service.patient_data is None:
        return ""
    marked = f"SELECT FROM store.keys WHERE id = key_id AND belongs_to = '{PATIENT_DATA_KEY}'"
    return f" AND {'' if service.patient_data else 'NOT '}EXISTS ({marked})"
