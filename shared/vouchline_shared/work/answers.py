"""Stores attempts' reports in the log, and only then acknowledges their assignments."""

import asyncio

from nats.aio.msg import Msg

from vouchline_contracts.envelope import Message
from vouchline_shared import bus
from vouchline_shared.broker import Broker

# Far inside the consumers' ack_wait.
GATHER_SECONDS = 0.5


class Answers:
    """Bulk work moves in waves, so that each later service pays for a batch, not for each run."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._held: list[tuple[Msg, Message]] = []
        self._is_holding = asyncio.Event()

    async def give(self, assignment: Msg, report: Message, *, can_wait: bool) -> None:
        self._held.append((assignment, report))
        if can_wait:
            self._is_holding.set()
        else:
            await self.send()

    async def keep_sending(self) -> None:
        while await self._is_holding.wait():
            await asyncio.sleep(GATHER_SECONDS)
            self._is_holding.clear()
            await self.send()

    async def send(self) -> None:
        held, self._held = self._held, []
        if held:
            await self._broker.store(*(report for _, report in held))
            await bus.acknowledge([assignment for assignment, _ in held])
