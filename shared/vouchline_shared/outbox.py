"""Events that commit with a service's own data, and stay stored until the audit has them."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence

from nats.aio.client import Client

from vouchline_contracts.envelope import Message
from vouchline_shared import bus, database
from vouchline_shared.database import Connection, Pool, load_queries

SQL = load_queries(__file__)
SWEEP_SECONDS = 1


def outbox_columns(messages: Mapping[str, Message]) -> tuple[Sequence[object], ...]:
    return (
        list(messages),
        [message.subject for message in messages.values()],
        [message.body for message in messages.values()],
        [message.digest for message in messages.values()],
    )


class Outbox:
    def __init__(self, pool: Pool, client: Client) -> None:
        self._pool = pool
        self._client = client

    @staticmethod
    async def add(connection: Connection, messages: Mapping[str, Message]) -> None:
        """Takes messages by event id. Call it inside the transaction that they report on."""
        await connection.execute(SQL["add"], *outbox_columns(messages))

    async def send(self, messages: Mapping[str, Message]) -> None:
        """Call it after the commit. What fails to go out here is left to `keep_sweeping`."""
        with contextlib.suppress(*bus.UNAVAILABLE):
            await bus.publish(self._client, list(messages.values()))

    async def keep_sweeping(self) -> None:
        while True:
            with contextlib.suppress(*bus.UNAVAILABLE, *database.UNAVAILABLE):
                while await self._sweep():
                    pass
            await asyncio.sleep(SWEEP_SECONDS)

    async def _sweep(self) -> bool:
        await self._pool.execute(SQL["drop_audited"])
        rows = await self._pool.fetch(SQL["overdue"])
        if rows:
            await bus.publish(self._client, [Message(row["subject"], row["body"]) for row in rows])
            await self._pool.execute(SQL["postpone"], [row["event_id"] for row in rows])
        return bool(rows)
