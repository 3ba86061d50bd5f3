"""Backs the database up while the stack runs, and restores it into an empty one.

The keys go into a file of their own. Without it the data is unreadable, and once it has been
replaced, no older backup can bring an erased patient back.
"""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, BinaryIO, Literal, cast

from pydantic import AwareDatetime

from vouchline_contracts.chain import public_key_of
from vouchline_contracts.model import Model
from vouchline_deploy.credentials import Credentials
from vouchline_deploy.provisioning.database import SCHEMAS, applied_migrations, migrate
from vouchline_shared.database import Connection, load_queries
from vouchline_shared.errors import InputError

SQL = load_queries(__file__)
KEY_TABLE = "store.keys"


class Manifest(Model):
    """A zip file holds this, and each table in PostgreSQL's COPY text format."""

    format: Literal[1] = 1
    holds: Literal["data", "keys"]
    # The audit's public key, which tells one installation from another.
    stack: str
    made_at: AwareDatetime
    migrations: tuple[str, ...]
    tables: tuple[str, ...]
    # In the file of keys only.
    master_key: str | None = None
    signing_key: str | None = None


async def back_up(connection: Connection, credentials: Credentials, data: Path, keys: Path) -> None:
    master_key, signing_key = credentials.lasting_keys()
    async with connection.transaction(isolation="repeatable_read", readonly=True):
        made_at: datetime = await connection.fetchval("SELECT now()")
        tables = [row[0] for row in await connection.fetch(SQL["tables"], SCHEMAS)]
        of_data = Manifest(
            holds="data",
            stack=public_key_of(signing_key),
            made_at=made_at,
            migrations=tuple(await applied_migrations(connection)),
            tables=tuple(table for table in tables if table != KEY_TABLE),
        )
        secret = {"master_key": master_key, "signing_key": signing_key, "tables": (KEY_TABLE,)}
        # The keys first: newer keys open older data, but not the other way round.
        await _write(connection, keys, of_data.model_copy(update={"holds": "keys"} | secret))
        await _write(connection, data, of_data)


def check_pair(data: Path, keys: Path) -> tuple[Manifest, Manifest]:
    of_data, of_keys = _manifest(data, "data"), _manifest(keys, "keys")
    if of_data.stack != of_keys.stack:
        raise InputError(f"{keys} holds the keys of another installation than {data}.")
    if of_keys.made_at < of_data.made_at:
        raise InputError(f"{keys} is older than {data}, and can't open all of it.")
    return of_data, of_keys


async def restore(connection: Connection, credentials: Credentials, data: Path, keys: Path) -> None:
    """All or nothing. The tables are made as they were then; the next start migrates them."""
    of_data, of_keys = check_pair(data, keys)
    async with connection.transaction():
        if await connection.fetchval(SQL["holds_data"]):
            raise InputError("This stack has been started before. Restore into a new home.")
        await migrate(connection, up_to=of_data.migrations)
        # Foreign keys wait, since the two files may be from different days.
        await connection.execute("SET LOCAL session_replication_role = replica")
        for path, manifest in ((keys, of_keys), (data, of_data)):
            await _load(connection, path, manifest)
        await connection.execute(SQL["drop_erased"])
        for statements in (SQL["drop_orphans"], SQL["counters"]):
            for (statement,) in await connection.fetch(statements):
                await connection.execute(statement)
        credentials.replace_lasting_keys(str(of_keys.master_key), str(of_keys.signing_key))


async def _write(connection: Connection, path: Path, manifest: Manifest) -> None:
    with _replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", manifest.model_dump_json(indent=2, exclude_none=True))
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
