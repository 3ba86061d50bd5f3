"""Reads the audit's chain, a page at a time, to verify or export it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from nats.aio.client import Client

from vouchline_contracts.api import AuditVerdict
from vouchline_contracts.chain import ChainCheck, Link, export_line
from vouchline_contracts.envelope import Message
from vouchline_contracts.topology import AUDIT_INPUT
from vouchline_shared import bus
from vouchline_shared.database import Pool, load_queries

SQL = load_queries(__file__)
CATCH_UP_SECONDS = 5


class Trail:
    def __init__(self, pool: Pool, client: Client) -> None:
        self._pool = pool
        self._client = client

    async def verify(self) -> AuditVerdict:
        check = ChainCheck()
        async for links in self._pages(None):
            for link in links:
                check.add(link)
        ok = check.first_bad is None
        return AuditVerdict(ok=ok, events=check.events, first_bad=check.first_bad, head=check.head)

    async def export(self, run_id: str | None) -> AsyncIterator[bytes]:
        async for links in self._pages(run_id):
            yield b"".join(export_line(link) + b"\n" for link in links)

    async def _pages(self, run_id: str | None) -> AsyncIterator[list[Link]]:
        await self._let_audit_catch_up()
        query, *run = (SQL["page_of_run"], run_id) if run_id else (SQL["page"],)
        after = -(2**63)
        while rows := await self._pool.fetch(query, after, *run):
            yield [
                Link(position, logged_at, Message(subject, body), named_run, link_hash)
                for position, logged_at, subject, body, named_run, link_hash in rows
            ]
            after = rows[-1]["position"]

    async def _let_audit_catch_up(self) -> None:
        """So that what the caller has just done is in the answer."""
        with contextlib.suppress(*bus.UNAVAILABLE):
            async with asyncio.timeout(CATCH_UP_SECONDS):
                while self._client.is_connected and await bus.backlog(self._client, AUDIT_INPUT):  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
