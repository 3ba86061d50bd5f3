"""Reads the audit's chain, a page at a time."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

import orjson
from nats.aio.client import Client

from vouchline_contracts.audit_api import Parked
from vouchline_contracts.chain import AuditVerdict, ChainCheck, Checkpoint, Horizon, Link
from vouchline_contracts.chain_export import export_line
from vouchline_contracts.topology import AUDIT_INPUT
from vouchline_shared import bus
from vouchline_shared.anchor import read_anchor
from vouchline_shared.database import Pool, load_queries

SQL = load_queries(__file__)
CATCH_UP_SECONDS = 5
Bounds = tuple[Horizon | None, Checkpoint | None]


class AuditReader:
    def __init__(self, pool: Pool, client: Client, public_key: str) -> None:
        self._pool = pool
        self._client = client
        self._public_key = public_key

    async def verify(self) -> AuditVerdict:
        check = ChainCheck(self._public_key, *await self.bounds())
        async for links in self._pages(None):
            for link in links:
                check.add(link)
        return check.verdict()

    async def export(self, run_id: str | None, bounds: Bounds) -> AsyncIterator[bytes]:
        async for first, *others in self._pages(run_id):
            lines = [export_line(first) if run_id else export_line(first, *bounds)]
            yield b"\n".join([*lines, *map(export_line, others), b""])
            bounds = (None, None)

    async def of_run(self, run_id: str, *, at_once: bool = False) -> list[Link]:
        if not at_once:
            await self.catch_up()
        return [link async for links in self._pages(run_id) for link in links]

    async def parked(self) -> list[Parked]:
        await self.catch_up()
        return [
            Parked(reason=orjson.loads(row["refusal"])["data"]["reason"], **row)
            for row in await self._pool.fetch(SQL["parked"])
        ]

    async def bounds(self) -> Bounds:
        """Where the chain begins, and how far it must go. Read before the links are."""
        await self.catch_up()
        anchor = None
        with contextlib.suppress(*bus.UNAVAILABLE):
            anchor = await read_anchor(self._client)
        return Horizon.read(await self._pool.fetchval(SQL["horizon"])), anchor

    async def _pages(self, run_id: str | None) -> AsyncIterator[list[Link]]:
        query, *run = (SQL["page_of_run"], run_id) if run_id else (SQL["page"],)
        after = -(2**63)
        while rows := await self._pool.fetch(query, after, *run):
            yield [Link.from_row(row) for row in rows]
            after = rows[-1]["position"]

    async def catch_up(self) -> None:
        """So that what the caller has just done is in the answer."""
        with contextlib.suppress(*bus.UNAVAILABLE):
            await asyncio.wait_for(bus.drained(self._client, AUDIT_INPUT), CATCH_UP_SECONDS)
