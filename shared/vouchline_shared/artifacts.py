"""The content-addressed store. PostgreSQL decides which kinds a role may read and write."""

import asyncio
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import attrgetter
from typing import TypeVar

import asyncpg
import zstandard

from vouchline_contracts.model import Model
from vouchline_contracts.plugin import Artifact
from vouchline_shared.batcher import Batcher
from vouchline_shared.database import Connection, Pool, load_queries
from vouchline_shared.keys import Key, KeyRing
from vouchline_shared.plugins import registry

SQL = load_queries(__file__)
Document = TypeVar("Document", bound=Model)

# JSON, compressed with Zstandard, then encrypted with AES-GCM unless its kind is public.
FORMAT = 1
# Above this many stored bytes, decoding would hold up the event loop.
_SMALL_BYTES = 65_536
_MOST_KEPT = 256


class Missing(Exception):
    """The artifact was erased, never stored, or is of a kind that this role may not read."""


@dataclass(frozen=True)
class Opened:
    document: Model
    key: Key | None


@dataclass(frozen=True)
class Sealed:
    digest: str
    kind: str
    key_id: str | None
    body: bytes


@dataclass(frozen=True)
class Present:
    by_digest: Mapping[str, Model]

    def get(self, model: type[Document], digest: str | None) -> Document | None:
        document = self.by_digest.get(digest or "")
        return None if document is None else expect(model, document)


class Artifacts:
    def __init__(self, pool: Pool, keys: KeyRing | None) -> None:
        self._pool = pool
        self._keys = keys
        self._kept: dict[str, Opened] = {}
        self._fetch = Batcher(self._fetch_all)
        self._store = Batcher(self._store_all)

    async def get(self, model: type[Document], digest: str) -> Document:
        (document,) = await self.get_many(model, [digest])
        return document

    async def get_many(self, model: type[Document], digests: Sequence[str]) -> list[Document]:
        return [expect(model, opened.document) for opened in await self.open(digests)]

    async def open(self, digests: Sequence[str]) -> list[Opened]:
        found = await self._open_present(digests)
        if len(found) < len(set(digests)):
            raise Missing
        return [found[digest] for digest in digests]

    async def present(self, digests: Iterable[str | None]) -> Present:
        """For a list of many patients, any of whom may be erased meanwhile."""
        found = await self._open_present([digest for digest in digests if digest])
        return Present({digest: opened.document for digest, opened in found.items()})

    async def _open_present(self, digests: Sequence[str]) -> dict[str, Opened]:
        found = {digest: self._kept[digest] for digest in digests if digest in self._kept}
        wanted = [digest for digest in digests if digest not in found]
        fetched = await self._fetch(wanted) if wanted else {}
        rows = [fetched[digest] for digest in dict.fromkeys(wanted) if digest in fetched]

        def open_all() -> dict[str, Opened]:
            return {row["digest"]: self.unseal(row) for row in rows}

        is_small = sum(len(row["body"]) for row in rows) < _SMALL_BYTES
        found |= open_all() if is_small else await asyncio.to_thread(open_all)
        kinds = registry().artifacts
        self._kept |= {r["digest"]: found[r["digest"]] for r in rows if kinds[r["kind"]].cached}
        for digest in list(islice(self._kept, max(len(self._kept) - _MOST_KEPT, 0))):
            del self._kept[digest]
        return found

    async def put(self, documents: Sequence[Model], key: Key | None) -> list[str]:
        def seal_all() -> list[Sealed]:
            return [seal(document, key) for document in documents]

        is_small = len(documents) == 1 and not _declared(documents[0]).bulky
        sealed = seal_all() if is_small else await asyncio.to_thread(seal_all)
        await self._store(sealed)
        return [artifact.digest for artifact in sealed]

    async def _fetch_all(self, wanted: Sequence[Sequence[str]]) -> dict[str, asyncpg.Record]:
        query = SQL["read" if self._keys else "read_public"]
        return {row["digest"]: row for row in await self._pool.fetch(query, [*chain(*wanted)])}

    async def _store_all(self, sealed: Sequence[Sequence[Sealed]]) -> None:
        await store(self._pool, [*chain(*sealed)])

    def unseal(self, row: asyncpg.Record) -> Opened:
        if row["format"] != FORMAT:
            raise ValueError(f"artifact format {row['format']} is newer than this release")
        key, body = None, row["body"]
        if self._keys and row["key_id"]:
            key = self._keys.unwrap(row["key_id"], row["wrapped"])
            body = key.decrypt(body, row["digest"])
        content = zstandard.decompress(body)
        if _digest(row["kind"], content, key) != row["digest"]:
            raise ValueError("an artifact's content doesn't match its digest")
        return Opened(registry().model_of(row["kind"]).from_json(content), key)


def kind_of(model: type[Model]) -> str:
    return registry().kind_of(model)


def _declared(document: Model) -> Artifact:
    return registry().artifacts[kind_of(type(document))]


def expect(model: type[Document], document: Model) -> Document:
    if not isinstance(document, model):
        raise TypeError(f"expected {kind_of(model)}, found {kind_of(type(document))}")
    return document


def seal(document: Model, key: Key | None) -> Sealed:
    kind = kind_of(type(document))
    if _declared(document).public:
        key = None
    elif key is None:
        raise ValueError(f"{kind} has no key to be stored under. Read an encrypted input first")
    content = document.model_dump_json().encode()
    digest = _digest(kind, content, key)
    body = zstandard.compress(content)
    if key is None:
        return Sealed(digest, kind, None, body)
    return Sealed(digest, kind, key.id, key.encrypt(body, digest))


async def store(connection: Connection | Pool, artifacts: Sequence[Sealed]) -> None:
    # In one order, so that two writers of the same artifacts can't deadlock.
    await connection.execute(SQL["write"], *columns(sorted(artifacts, key=attrgetter("digest"))))


def columns(artifacts: Sequence[Sealed]) -> tuple[object, ...]:
    return (
        [artifact.digest for artifact in artifacts],
        [artifact.kind for artifact in artifacts],
        [artifact.key_id for artifact in artifacts],
        [artifact.body for artifact in artifacts],
        FORMAT,
    )


def _digest(kind: str, content: bytes, key: Key | None) -> str:
    if key:
        return key.digest(kind, content)
    return hashlib.sha256(kind.encode() + b"\n" + content).hexdigest()
