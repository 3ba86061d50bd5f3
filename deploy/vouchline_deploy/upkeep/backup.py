"""Backs the database and the site's terms up while the stack runs, and restores them.

The keys go into a file of their own. Without it the data is unreadable, and once it has been
replaced, no older backup can bring an erased patient back.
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
from pydantic import AwareDatetime, Field

from vouchline_contracts.chain import public_key_of
from vouchline_contracts.model import Model
from vouchline_deploy.credentials import Credentials
from vouchline_deploy.provisioning.database import applied_migrations, migrate, schemas
from vouchline_deploy.upkeep.terms import read_terms, refuse_other_terms, write_terms
from vouchline_shared.database import Connection, load_queries
from vouchline_shared.errors import InputError

SQL = load_queries(__file__)
KEY_TABLE = "store.keys"
FileName = Annotated[str, Field(pattern=r"^[^./\x00][^/\x00]*$")]


class Manifest(Model):
    """A zip file holds this, each table in PostgreSQL's COPY text format, and `terms/`."""

    format: Literal[1] = 1
    holds: Literal["data", "keys"]
    # The audit's public key, which tells one installation from another.
    stack: str
    made_at: AwareDatetime
    migrations: tuple[str, ...]
    tables: tuple[str, ...]
    # In the file of data only. None in a backup from before terms were included.
    terms: tuple[FileName, ...] | None = None
    # In the file of keys only.
    master_key: str | None = None
    signing_key: str | None = None


async def back_up(connection: Connection, credentials: Credentials, data: Path, keys: Path) -> None:
    master_key, signing_key = credentials.lasting_keys()
    terms = read_terms()
    async with connection.transaction(isolation="repeatable_read", readonly=True):
        made_at: datetime = await connection.fetchval("SELECT now()")
        tables = [row[0] for row in await connection.fetch(SQL["tables"], schemas())]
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
        await _write(connection, data, of_data.model_copy(update={"terms": (*terms,)}), terms)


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
    with _opened(data) as archive:
        terms = {name: archive.read(f"terms/{name}") for name in of_data.terms or ()}
    async with connection.transaction():
        if await connection.fetchval(SQL["holds_data"]):
            raise InputError("This stack has been started before. Restore into a new home.")
        if of_data.terms is not None:
            refuse_other_terms(terms)
        await migrate(connection, up_to=of_data.migrations)
        # Foreign keys wait, since the two files may be from different days.
        references = await connection.fetch(SQL["references"], schemas())
        await _run_all(connection, references, "remove")
        for path, manifest in ((keys, of_keys), (data, of_data)):
            await _load(connection, path, manifest)
        await connection.execute(SQL["drop_erased"])
        for step in ("put_back", "drop_orphans", "validate"):
            await _run_all(connection, references, step)
        await _run_all(connection, await connection.fetch(SQL["last_steps"]), "statement")
        write_terms(terms)
        credentials.replace_lasting_keys(str(of_keys.master_key), str(of_keys.signing_key))


async def _run_all(connection: Connection, rows: Sequence[asyncpg.Record], column: str) -> None:
    for row in rows:
        if row[column]:
            await connection.execute(row[column])


async def _write(
    connection: Connection, path: Path, manifest: Manifest, terms: Mapping[str, bytes]
) -> None:
    with _replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", manifest.model_dump_json(indent=2, exclude_none=True))
        for name, content in terms.items():
            archive.writestr(f"terms/{name}", content)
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
