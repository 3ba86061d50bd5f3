"""Keys for artifacts. Destroying one makes what it encrypted unreadable."""

import hmac
import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from vouchline_shared.database import Connection, Pool, load_queries

SQL = load_queries(__file__)
NONCE_BYTES = 12


class Erased(Exception):
    """The key is gone, and with it the data."""


@dataclass(frozen=True)
class Key:
    id: str
    material: bytes = field(repr=False)

    def digest(self, purpose: str, content: bytes) -> str:
        """Keyed, so that nobody can confirm a guess at the content without the key."""
        return hmac.digest(self._derive(f"digest {purpose}"), content, "sha256").hex()

    def encrypt(self, content: bytes, context: str) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + AESGCM(self._derive("encrypt")).encrypt(nonce, content, context.encode())

    def decrypt(self, sealed: bytes, context: str) -> bytes:
        nonce, content = sealed[:NONCE_BYTES], sealed[NONCE_BYTES:]
        return AESGCM(self._derive("encrypt")).decrypt(nonce, content, context.encode())

    def _derive(self, purpose: str) -> bytes:
        return hmac.digest(self.material, purpose.encode(), "sha256")


class KeyRing:
    """Stores keys wrapped by the master key, which is kept outside the database."""

    def __init__(self, master_key: str) -> None:
        self.master = Key("master", bytes.fromhex(master_key))

    @staticmethod
    def generate(key_id: str) -> Key:
        return Key(key_id, os.urandom(32))

    async def add(self, connection: Connection, key: Key, belongs_to: str | None = None) -> None:
        await connection.execute(SQL["add"], key.id, self.wrap(key), belongs_to)

    async def get(self, connection: Connection | Pool, key_id: str) -> Key:
        return (await self.get_many(connection, [key_id]))[0]

    async def get_many(self, connection: Connection | Pool, key_ids: Sequence[str]) -> list[Key]:
        wrapped = {row["id"]: row["wrapped"] for row in await connection.fetch(SQL["get"], key_ids)}
        return [self.unwrap(key_id, wrapped.get(key_id)) for key_id in key_ids]

    def wrap(self, key: Key) -> bytes:
        return self.master.encrypt(key.material, key.id)

    def unwrap(self, key_id: str, wrapped: bytes | None) -> Key:
        if wrapped is None:
            raise Erased
        return Key(key_id, self.master.decrypt(wrapped, key_id))

    @staticmethod
    async def assign(connection: Connection | Pool, key_id: str, belongs_to: str) -> None:
        """Ties a run's key to that of what the run is about, so that both go together."""
        await connection.execute(SQL["assign"], key_id, belongs_to)

    @staticmethod
    async def destroy(connection: Connection | Pool, key_id: str) -> None:
        """Also destroys the keys that belong to it, and deletes the artifacts of them all."""
        await connection.execute(SQL["destroy"], key_id)
