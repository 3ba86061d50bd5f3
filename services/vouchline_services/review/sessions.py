"""Who is signed in to the pages. The browser holds a random secret, and the table its hash."""

import secrets
from datetime import timedelta

import asyncpg
from pydantic import TypeAdapter

from vouchline_contracts.access import token_hash
from vouchline_services.review.component import Component
from vouchline_services.review.tokens import Caller
from vouchline_shared.database import load_queries

SQL = load_queries(__file__)
SESSION_LIFE = timedelta(hours=12)
LINK_LIFE = timedelta(hours=1)
_CALLER = TypeAdapter(Caller)


class Sessions(Component):
    async def begin(self, caller: Caller, *, as_link: bool = False) -> str:
        """One that came from a token of ours ends when that token does."""
        secret = secrets.token_urlsafe(32)
        by_token = await self._tokens.holder_of(caller.id)
        who = (caller.id, None) if by_token else (None, _CALLER.dump_json(caller).decode())
        life = LINK_LIFE if as_link else SESSION_LIFE
        await self._pool.execute(SQL["add"], token_hash(secret), as_link, *who, life)
        return secret

    async def caller(self, secret: str) -> Caller | None:
        return await self._caller(await self._pool.fetchrow(SQL["find"], token_hash(secret)))

    async def use_link(self, code: str) -> Caller | None:
        return await self._caller(await self._pool.fetchrow(SQL["use_link"], token_hash(code)))

    async def end(self, secret: str) -> None:
        await self._pool.execute(SQL["end"], token_hash(secret))

    async def _caller(self, row: asyncpg.Record | None) -> Caller | None:
        if row and row["token_id"]:
            return await self._tokens.holder_of(row["token_id"])
        return _CALLER.validate_json(row["person"]) if row else None
