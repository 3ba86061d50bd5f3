"""Bearer tokens. Only their hashes are stored."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from vouchline_contracts.access import PERMISSIONS, TOKEN_PREFIX, Permission, token_hash
from vouchline_contracts.api import NewToken, TokenBody, TokenView
from vouchline_shared.database import Pool, load_queries

SQL = load_queries(__file__)


@dataclass(frozen=True)
class Caller:
    # Opaque, for the log.
    id: str
    name: str
    permissions: frozenset[Permission]


class Tokens:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def caller(self, token: str) -> Caller | None:
        row = await self._pool.fetchrow(SQL["find"], token_hash(token))
        return Caller(row["id"], row["name"], PERMISSIONS[row["role"]]) if row else None

    async def create(self, body: TokenBody) -> NewToken:
        token = TOKEN_PREFIX + secrets.token_hex(24)
        values = (token_hash(token), body.name, body.role, timedelta(days=body.valid_days))
        (row,) = await self._pool.fetch(SQL["create"], f"t{secrets.token_hex(8)}", *values)
        return NewToken(token=token, **row)

    async def all(self) -> list[TokenView]:
        return [TokenView(**row) for row in await self._pool.fetch(SQL["list"])]

    async def revoke(self, token_id: str) -> TokenView | None:
        row = await self._pool.fetchrow(SQL["revoke"], token_id)
        return TokenView(**row) if row else None
