"""Who a bearer token stands for. Of our own tokens, only hashes are stored."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

import asyncpg

from vouchline_contracts.access import TOKEN_PREFIX, token_hash
from vouchline_contracts.api import NewToken, Permission, Scope, TokenBody, TokenRole, TokenView
from vouchline_contracts.events import TokenCreated, TokenRevoked
from vouchline_contracts.topology import REQUESTER
from vouchline_services.review.runs import report
from vouchline_services.review.single_sign_on import Person, SingleSignOn
from vouchline_shared.database import Pool, load_queries
from vouchline_shared.keys import KeyRing
from vouchline_shared.outbox import Outbox
from vouchline_shared.plugins import registry
from vouchline_shared.refusals import forbidden, invalid
from vouchline_shared.text import folded

SQL = load_queries(__file__)


@dataclass(frozen=True)
class Caller:
    # Opaque, for the log.
    id: str
    name: str
    permissions: frozenset[Permission]
    scope: Scope = Scope()

    @property
    def identifies(self) -> bool:
        return "identify" in self.permissions

    def require(self, *permissions: Permission) -> None:
        if lacking := [each for each in permissions if each not in self.permissions]:
            raise forbidden("forbidden", f"This token lacks the permission `{lacking[0]}`.")


# Someone at this machine with no token. They reach the demo's built-in cases and nothing else.
VISITOR = Caller("demo", "A demo visitor", frozenset({"screen", "read_runs", "decide", "send"}))
FRESHNESS = "freshness"
HOUSEKEEPING = "housekeeping"
_NOT_PEOPLE = {
    VISITOR.id: VISITOR.name,
    REQUESTER: "A system on NATS",
    FRESHNESS: "Vouchline, finding an assessment outdated,",
    HOUSEKEEPING: "Vouchline, tidying up,",
}


class Tokens:
    def __init__(
        self, pool: Pool, keys: KeyRing, outbox: Outbox, single_sign_on: SingleSignOn | None
    ) -> None:
        self._pool = pool
        self._keys = keys
        self._outbox = outbox
        self._single_sign_on = single_sign_on
        self._remembered: dict[str, str] = {}

    async def caller(self, token: str) -> Caller | None:
        if not token.startswith(TOKEN_PREFIX):
            return await self._signed_on(token)
        return _caller(await self._pool.fetchrow(SQL["find"], token_hash(token)))

    async def holder_of(self, token_id: str) -> Caller | None:
        return _caller(await self._pool.fetchrow(SQL["find_by_id"], token_id))

    async def create(self, body: TokenBody, requester: str) -> NewToken:
        if unknown := {*body.without} - (known := registry().permissions).keys():
            detail = f"`{min(unknown)}` is no permission. These are: {', '.join(known)}."
            raise invalid("invalid_request", detail)
        token, token_id = TOKEN_PREFIX + secrets.token_hex(24), f"t{secrets.token_hex(8)}"
        created = TokenCreated(
            requester=requester,
            token_id=token_id,
            role=body.role,
            without=body.without,
            limited_to=tuple(kind for kind, limit in body.scope if limit),
        )
        await self._change(
            created,
            SQL["create"],
            token_hash(token),
            body.name,
            body.role,
            timedelta(days=body.valid_days),
            body.scope.model_dump_json(),
            body.without,
        )
        (row,) = await self._pool.fetch(SQL["get"], token_id)
        return NewToken(token=token, **dict(_view(row)))

    async def all(self) -> list[TokenView]:
        return [_view(row) for row in await self._pool.fetch(SQL["list"])]

    async def revoke(self, token_id: str, requester: str) -> TokenView | None:
        if (row := await self._pool.fetchrow(SQL["get"], token_id)) is None:
            return None
        await self._change(TokenRevoked(requester=requester, token_id=token_id), SQL["revoke"])
        return _view(row).model_copy(update={"revoked": True})

    async def _change(
        self, event: TokenCreated | TokenRevoked, query: str, *values: object
    ) -> None:
        """The event is committed with the change, and only if there was one."""
        outgoing = report(event, None, None)
        async with self._pool.acquire() as connection, connection.transaction():
            if not await connection.fetchval(query, event.token_id, *values):
                return
            await Outbox.add(connection, outgoing)
        await self._outbox.send(outgoing)

    async def names(self, ids: Collection[str]) -> dict[str, str]:
        known = {row["id"]: row["name"] for row in await self._pool.fetch(SQL["names"], [*ids])}
        return known | _NOT_PEOPLE

    async def called(self, text: str) -> dict[str, str]:
        """Names by id: of whoever has or had this id, or else all these words in their name."""
        everyone = {row["id"]: row["name"] for row in await self._pool.fetch(SQL["everyone"])}
        everyone |= _NOT_PEOPLE
        signed_on = self._single_sign_on and self._id_of(self._single_sign_on.subject_of(text))
        words = folded(text).split()
        return {key: name for key, name in everyone.items() if key in (text, signed_on)} or {
            key: name
            for key, name in everyone.items()
            if name == text or (words and all(map(folded(name).__contains__, words)))
        }

    async def reviewers(self) -> dict[str, str]:
        """Names by id, of those to whom a screening can be given."""
        return {row["id"]: row["name"] for row in await self._pool.fetch(SQL["reviewers"])}

    async def _signed_on(self, token: str) -> Caller | None:
        person = self._single_sign_on and await self._single_sign_on.person(token)
        return await self.caller_for(person) if person else None

    async def caller_for(self, person: Person) -> Caller:
        person_id = self._id_of(person.subject)
        if self._remembered.get(person_id) != person.name:
            await self._pool.execute(SQL["remember_person"], person_id, person.name)
            self._remembered[person_id] = person.name
        permissions = permissions_of(person.roles, person.scope)
        return Caller(person_id, person.name, permissions, person.scope)

    def _id_of(self, subject: str) -> str:
        return "u" + self._keys.master.digest("person", subject.encode())[:16]


def permissions_of(
    roles: Collection[TokenRole], scope: Scope, without: Collection[Permission] = ()
) -> frozenset[Permission]:
    return frozenset(
        name
        for name, each in registry().permissions.items()
        if {*roles} & {"admin", *each.token_roles}
        and name not in without
        and (each.within_scope or not scope.limits_anything)
    )


def _caller(row: asyncpg.Record | None) -> Caller | None:
    if row is None:
        return None
    found = _view(row)
    permissions = permissions_of([found.role], found.scope, found.without)
    return Caller(found.id, found.name, permissions, found.scope)


def _view(row: asyncpg.Record) -> TokenView:
    return TokenView.model_validate(dict(row) | {"scope": Scope.model_validate_json(row["scope"])})
