"""Backs the database and the site's own files up while the stack runs, and restores them.

The keys go into a file of their own. Without it the data is unreadable, and once it has been
replaced, no older backup can bring erased data back.
"""

import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated, BinaryIO, Literal, cast

import asyncpg
from pydantic import AliasChoices, AwareDatetime, BeforeValidator, Field

from vouchline_contracts.chain import public_key_of
from vouchline_contracts.model import Model
from vouchline_deploy.credentials import Credentials
from vouchline_deploy.provisioning.database import applied_migrations, migrate, quoted, schemas
from vouchline_deploy.provisioning.outside_plugins import Footprint, advance, footprints
from vouchline_deploy.upkeep.site_files import (
    read_files,
    refuse_other_files,
    site_folders,
    write_files,
)
from vouchline_shared.database import Connection, load_queries
from vouchline_shared.errors import InputError
from vouchline_shared.keys import KeyRing
from vouchline_shared.plugins import is_built_in, registry

SQL = load_queries(__file__)
KEY_TABLE = "store.keys"
FileName = Annotated[str, Field(pattern=r"^[^./\x00][^/\x00]*$")]
# The first backups list one folder's files, under that folder's name.
Folders = Annotated[
    dict[str, tuple[FileName, ...]] | None,
    BeforeValidator(lambda listed: {"terms": listed} if isinstance(listed, list) else listed),
    Field(validation_alias=AliasChoices("folders", "terms")),
]


class Manifest(Model):
    """A zip file holds this, each table in PostgreSQL's COPY text format, and site folders."""

    format: Literal[1] = 1
    holds: Literal["data", "keys"]
    # The audit's public key, which tells one installation from another.
    stack: str
    made_at: AwareDatetime
    migrations: tuple[str, ...]
    tables: tuple[str, ...]
    # In the file of data only. None in a backup from before the site's files were included.
    folders: Folders = None
    # Each outside plugin's `Footprint` as JSON, by its keyed digest: a restore runs the SQL in it.
    plugins: dict[str, str] = {}
    # In the file of keys only.
    master_key: str | None = None
    signing_key: str | None = None


async def back_up(connection: Connection, credentials: Credentials, data: Path, keys: Path) -> None:
    master_key, signing_key = credentials.lasting_keys()
    async with connection.transaction(isolation="repeatable_read", readonly=True):
        made_at: datetime = await connection.fetchval("SELECT now()")
        tables = [
            row[0] for row in await connection.fetch(SQL["tables"], await schemas(connection))
        ]
        plugins = await footprints(connection)
        files = {name: read_files(path) for name, path in site_folders(plugins).items()}
        of_data = Manifest(
            holds="data",
            stack=public_key_of(signing_key),
            made_at=made_at,
            migrations=tuple(await applied_migrations(connection)),
            tables=tuple(table for table in tables if table != KEY_TABLE),
        )
        secret = {"master_key": master_key, "signing_key": signing_key, "tables": (KEY_TABLE,)}
        # The keys first: newer keys open older data, but not the other way round.
        await _write(connection, keys, of_data.model_copy(update={"holds": "keys"} | secret), {})
        texts = (each.model_dump_json() for each in plugins)
        more = {
            "folders": {name: (*held,) for name, held in files.items()},
            "plugins": {_digest(text, master_key): text for text in texts},
        }
        await _write(connection, data, of_data.model_copy(update=more), files)


def _digest(footprint: str, master_key: str) -> str:
    return KeyRing(master_key).master.digest("plugin", footprint.encode())


def check_pair(data: Path, keys: Path) -> tuple[Manifest, Manifest]:
    of_data, of_keys = _manifest(data, "data"), _manifest(keys, "keys")
    if of_data.stack != of_keys.stack:
        raise InputError(f"{keys} holds the keys of another installation than {data}.")
    if of_keys.made_at < of_data.made_at:
        raise InputError(f"{keys} is older than {data}, and can't open all of it.")
    if any(_digest(text, str(of_keys.master_key)) != d for d, text in of_data.plugins.items()):
        raise InputError(f"{data} has been changed since it was made.")
    return of_data, of_keys


async def restore(connection: Connection, credentials: Credentials, data: Path, keys: Path) -> None:
    """All or nothing. The tables are made as they were then; the next start migrates them."""
    of_data, of_keys = check_pair(data, keys)
    plugins = [Footprint.model_validate_json(text) for text in of_data.plugins.values()]
    folders = site_folders(plugins)
    if unknown := (of_data.folders or {}).keys() - folders.keys():
        raise InputError(
            f"{data} holds the folder {min(unknown)}, which this release doesn't know."
        )
    with _opened(data) as archive:
        files = {
            folder: {name: archive.read(f"{folder}/{name}") for name in names}
            for folder, names in (of_data.folders or {}).items()
        }
    async with connection.transaction():
        if await connection.fetchval(SQL["holds_data"]):
            raise InputError("This stack has been started before. Restore into a new home.")
        for folder, wanted in files.items():
            refuse_other_files(folder, folders[folder], wanted)
        await migrate(connection, up_to=of_data.migrations)
        for each in plugins:
            await advance(connection, Footprint(plugin=each.plugin), each)
        # Foreign keys wait, since the two files may be from different days.
        references = await connection.fetch(SQL["references"], await schemas(connection))
        await _run_all(connection, references, "remove")
        # A migration may have put rows in, which the backup holds too.
        await _run_all(
            connection, await connection.fetch(SQL["empty"], of_data.tables), "statement"
        )
        for path, manifest in ((keys, of_keys), (data, of_data)):
            await _load(connection, path, manifest)
        await _drop_erased(connection, plugins)
        for step in ("put_back", "drop_orphans", "validate"):
            await _run_all(connection, references, step)
        await _run_all(connection, await connection.fetch(SQL["last_steps"]), "statement")
        for folder, wanted in files.items():
            write_files(folders[folder], wanted)
        credentials.replace_lasting_keys(str(of_keys.master_key), str(of_keys.signing_key))


async def _drop_erased(connection: Connection, plugins: Sequence[Footprint]) -> None:
    built_in = (each.key_owners for name, each in registry().plugins.items() if is_built_in(name))
    owned = ["SELECT run_id FROM review.requests"]
    for owners in (*built_in, *(each.key_owners for each in plugins)):
        for table, column in owners.items():
            names = {"table": quoted(table), "column": quoted(column)}
            await connection.execute(SQL["drop_erased"].format(**names))
            owned.append("SELECT {column}::text FROM {table}".format(**names))
    await connection.execute(SQL["drop_unused_keys"].format(owned=" UNION ALL ".join(owned)))


async def _run_all(connection: Connection, rows: Sequence[asyncpg.Record], column: str) -> None:
    for row in rows:
        if row[column]:
            await connection.execute(row[column])


async def _write(
    connection: Connection, path: Path, manifest: Manifest, files: Mapping[str, Mapping[str, bytes]]
) -> None:
    with _replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", manifest.model_dump_json(indent=2, exclude_none=True))
        for folder, held in files.items():
            for name, content in held.items():
                archive.writestr(f"{folder}/{name}", content)
        for table in manifest.tables:
            schema, name = table.split(".")
            with archive.open(table, "w", force_zip64=True) as member:
                await connection.copy_from_table(
                    name, schema_name=schema, output=cast(BinaryIO, member)
                )


async def _load(connection: Connection, path: Path, manifest: Manifest) -> None:
    with _opened(path) as archive:
        for table in manifest.tables:
            schema, name = table.split(".")
            with archive.open(table) as member:
                await connection.copy_to_table(
                    name, schema_name=schema, source=cast(BinaryIO, member)
                )


def _manifest(path: Path, holds: str) -> Manifest:
    with _opened(path) as archive:
        try:
            manifest = Manifest.model_validate_json(archive.read("manifest.json"))
        except ValueError:
            raise InputError(f"{path} is no backup that this release can read.") from None
        if damaged := archive.testzip():
            raise InputError(f"{path} is damaged, in {damaged}.")
    if manifest.holds != holds:
        raise InputError(f"{path} holds the {manifest.holds}, not the {holds}.")
    return manifest


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        FileNotFoundError,
        IsADirectoryError,
    ) as error:
        raise InputError(f"{path} can't be read as a backup: {error}") from None


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """An earlier backup stays whole until the new one is."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
