"""What outside plugins have put in the database. It outlasts them, and so does this record."""

from pathlib import Path

import asyncpg

from vouchline_contracts.model import Model
from vouchline_contracts.plugin import Plugin
from vouchline_contracts.topology import Consumer
from vouchline_shared.database import Connection, load_queries
from vouchline_shared.errors import VouchlineError
from vouchline_shared.plugins import outside, registry

SQL = load_queries(__file__)


class Footprint(Model):
    """All that it takes to back a plugin's data up, restore it and retire its users, without it."""

    plugin: str
    # Those that were made for its roles.
    role_schemas: tuple[str, ...] = ()
    # Those too, and the ones that its migrations made.
    schemas: tuple[str, ...] = ()
    # The SQL of each, by name, in the order in which they ran.
    migrations: dict[str, str] = {}
    roles: tuple[str, ...] = ()
    consumers: tuple[Consumer, ...] = ()
    key_owners: dict[str, str] = {}
    site_folders: tuple[str, ...] = ()


async def footprints(connection: Connection) -> list[Footprint]:
    if not await connection.fetchval(SQL["is_kept"]):
        return []
    return [Footprint.model_validate_json(row[0]) for row in await connection.fetch(SQL["all"])]


async def install_plugins(connection: Connection) -> None:
    known = {each.plugin: each for each in await footprints(connection)}
    for plugin in outside():
        before = known.get(plugin.name, Footprint(plugin=plugin.name))
        await advance(connection, before, _wanted(plugin, before))


async def advance(connection: Connection, before: Footprint, wanted: Footprint) -> None:
    """Makes the schemas and runs the migrations that `before` lacks."""
    name = wanted.plugin
    due = {
        f"schema {schema}": f'CREATE SCHEMA "{schema}"'
        for schema in wanted.role_schemas
        if schema not in before.role_schemas
    } | {
        f"migration {n}": sql for n, sql in wanted.migrations.items() if n not in before.migrations
    }
    ((schemas, strays),) = await connection.fetch(SQL["layout"])
    for step, script in due.items():
        try:
            await connection.execute(script)
        except asyncpg.PostgresError as error:
            raise VouchlineError(f"The {step} of the plugin {name} failed: {error}") from None
    ((schemas_now, strays_now),) = await connection.fetch(SQL["layout"])
    if added := {*strays_now} - {*strays}:
        raise VouchlineError(
            f"The plugin {name} puts the table {min(added)} in the schema public, which backups "
            "leave out. Put it in the schema that is named after its role."
        )
    own = sorted({*schemas_now} - ({*schemas} - {*before.schemas}))
    footprint = wanted.model_copy(update={"schemas": tuple(own)})
    await connection.execute(SQL["prepare"])
    await connection.execute(SQL["save"], name, footprint.model_dump_json())


def _wanted(plugin: Plugin, before: Footprint) -> Footprint:
    files = sorted(Path(plugin.migrations).glob("*.sql")) if plugin.migrations else []
    if later := before.migrations.keys() - {file.stem for file in files}:
        raise VouchlineError(
            f"This data has the migration {min(later)} of the plugin {plugin.name}, which the "
            "installed version lacks. Upgrade the plugin, or start without it."
        )
    due = {file.stem: file.read_text("utf-8-sig") for file in files}
    for name, applied in before.migrations.items():
        if due.pop(name).split() != applied.split():
            raise VouchlineError(
                f"The migration {name} of the plugin {plugin.name} has changed since it was "
                "applied. Put it back, and make the change in a new one."
            )
    services = [registry().services[role.name] for role in plugin.roles]
    with_tables = (each.name for each in services if each.own_tables)
    return Footprint(
        plugin=plugin.name,
        role_schemas=(*dict.fromkeys((*before.role_schemas, *with_tables)),),
        migrations=before.migrations | due,
        roles=(*dict.fromkeys((*before.roles, *(each.name for each in services))),),
        consumers=tuple(consumer for each in services for consumer in each.consumers),
        key_owners=dict(plugin.key_owners),
        site_folders=(*plugin.site_folders,),
    )
