"""Applies migrations, and grants each role what the topology says."""

from collections.abc import Collection, Iterator
from pathlib import Path

from vouchline_contracts.access import token_hash
from vouchline_contracts.topology import PATIENT_DATA_KEY, Service
from vouchline_deploy.credentials import Credentials
from vouchline_deploy.provisioning.outside_plugins import footprints, install_plugins
from vouchline_shared.database import Connection, load_queries
from vouchline_shared.errors import VouchlineError
from vouchline_shared.plugins import is_built_in, outside, registry
from vouchline_shared.settings import database_user

SQL = load_queries(__file__)
MIGRATIONS = Path(__file__).with_name("migrations")


async def schemas(connection: Connection) -> list[str]:
    """Also those of plugins that no longer run."""
    owners = (name for name, each in registry().services.items() if each.own_tables)
    added = {role.name for plugin in outside() for role in plugin.roles}
    theirs = (name for each in await footprints(connection) for name in each.schemas)
    return ["store", *(name for name in owners if name not in added), *theirs]


async def provision_database(connection: Connection, credentials: Credentials) -> None:
    async with connection.transaction():
        await migrate(connection)
        await install_plugins(connection)
        every_schema = ", ".join(map(quoted, await schemas(connection)))
        for service in registry().services.values():
            await _ensure_role(connection, service, credentials)
            await connection.execute(";\n".join(_grants(service, every_schema)))
        await _retire_roles(connection, every_schema)
        owner_token = credentials.owner_token.read_text().strip()
        await connection.execute(SQL["set_owner_token"], token_hash(owner_token))


async def migrate(connection: Connection, up_to: Collection[str] | None = None) -> None:
    """Applies the built-in migrations that are due, or only those that a backup was made with."""
    await connection.execute(SQL["prepare"])
    applied = await applied_migrations(connection)
    built_in = (each for name, each in registry().plugins.items() if is_built_in(name))
    folders = [MIGRATIONS, *filter(None, (each.migrations for each in built_in))]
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


async def _retire_roles(connection: Connection, every_schema: str) -> None:
    """Taking the rights too stops a process that is still signed in."""
    recorded = {role for each in await footprints(connection) for role in each.roles}
    for role in recorded - registry().services.keys():
        if await connection.fetchval(SQL["role_exists"], user := database_user(role)):
            await connection.execute(f"ALTER ROLE {user} NOLOGIN PASSWORD NULL")
            await connection.execute(
                f"REVOKE ALL ON ALL TABLES IN SCHEMA {every_schema} FROM {user}"
            )


def quoted(name: str) -> str:
    """A plugin may use a word that SQL reserves, such as `order`."""
    return ".".join(f'"{part}"' for part in name.split("."))


def _grants(service: Service, every_schema: str) -> Iterator[str]:
    """Starts from nothing each time, so a right that the topology drops is taken away."""
    user = database_user(service.name)
    yield f"REVOKE ALL ON ALL TABLES IN SCHEMA {every_schema} FROM {user}"
    yield f"GRANT USAGE ON SCHEMA {every_schema} TO {user}"
    if service.own_tables:
        yield f"GRANT {service.own_tables} ON ALL TABLES IN SCHEMA {quoted(service.name)} TO {user}"
        # A `serial` column needs it.
        yield f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA {quoted(service.name)} TO {user}"
    for view in service.views:
        yield f"GRANT SELECT ON {quoted(view)} TO {user}"
    if service.keys:
        yield f"GRANT {service.keys} ON store.keys TO {user}"
    for table, privileges in service.tables.items():
        yield f"GRANT {privileges} ON {quoted(table)} TO {user}"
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
