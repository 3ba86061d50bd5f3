"""Sends many messages to a stream at once, and counts their acknowledgements.

The library's way costs a task, a timer and a request for each message.
"""

import asyncio
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import nats
import orjson
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js.errors import APIError, NoStreamResponseError

from vouchline_contracts.envelope import Message

TIMEOUT_SECONDS = 5


@dataclass
class _Awaited:
    missing: int
    outcome: asyncio.Future[None]


class Publisher:
    def __init__(self) -> None:
        self._inbox = ""
        self._numbers = itertools.count()
        self._awaited: dict[str, _Awaited] = {}

    async def publish(self, client: Client, messages: Sequence[Message], stream: str) -> None:
        if not self._inbox:
            inbox = client.new_inbox()
            await client.subscribe(f"{inbox}.*", cb=self._receive)
            self._inbox = inbox
        reply = f"{self._inbox}.{next(self._numbers)}"
        outcome = asyncio.get_running_loop().create_future()
        self._awaited[reply] = _Awaited(len(messages), outcome)
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                for message in messages:
                    headers = {"Nats-Msg-Id": message.digest, "Nats-Expected-Stream": stream}
                    await client.publish(message.subject, message.body, reply, headers)
                await outcome
        finally:
            del self._awaited[reply]

    async def _receive(self, answer: Msg) -> None:
        awaited = self._awaited.get(answer.subject)
        if awaited is None or awaited.outcome.done():
            return
        awaited.missing -= 1
        if error := _error_in(answer):
            awaited.outcome.set_exception(error)
        elif not awaited.missing:
            awaited.outcome.set_result(None)


def _error_in(answer: Msg) -> nats.errors.Error | None:
    if not answer.data:
        return NoStreamResponseError()
    said = orjson.loads(answer.data)
    return APIError(description=said["error"].get("description")) if "error" in said else None
