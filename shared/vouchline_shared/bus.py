"""Connecting to NATS, publishing to a stream, and reading a consumer in batches."""

import asyncio
import contextlib
import logging
import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

import nats
import orjson
from nats.aio.client import Client
from nats.aio.msg import Msg

from vouchline_contracts.envelope import Message, encode
from vouchline_contracts.events import Payload
from vouchline_contracts.topology import LOG_STREAM, Consumer, inbox_prefix
from vouchline_shared.publishing import Publisher
from vouchline_shared.retrying import retry
from vouchline_shared.settings import ServiceSettings

log = logging.getLogger(__name__)

UNAVAILABLE = (nats.errors.Error, TimeoutError)
_publishers: WeakKeyDictionary[Client, Publisher] = WeakKeyDictionary()


def connection_options(settings: ServiceSettings) -> dict[str, Any]:
    last_error = ""

    async def report(error: Exception) -> None:
        # To the caller a refused permission looks like a timeout; only this callback tells.
        nonlocal last_error
        if repr(error) != last_error:
            last_error = repr(error)
            log.warning("NATS: %s", last_error)

    return {
        "name": settings.role,
        "inbox_prefix": inbox_prefix(settings.role),
        "error_cb": report,
        "max_reconnect_attempts": -1,
        "reconnect_time_wait": 0.5,
        "ping_interval": 10,
    }


async def connect(settings: ServiceSettings) -> Client:
    return await nats.connect(
        settings.nats_url.split(","),
        user=settings.role,
        password=settings.secret("nats_password"),
        tls=settings.tls,
        **connection_options(settings),
    )


def new_message(emitter: str, data: Payload, **attributes: object) -> Message:
    return encode(emitter, data, **{"id": uuid4().hex, "time": datetime.now(UTC)} | attributes)


def received(delivery: Msg) -> Message:
    """With a subject that PostgreSQL can store and index, whatever the sender made of it."""
    return Message(re.sub(r"[^!-~]", "?", delivery.subject[:255]), delivery.data)


async def publish(client: Client, messages: Sequence[Message], stream: str = LOG_STREAM) -> None:
    """Returns once the stream has stored them all. They are sent in order."""
    if not client.is_connected:
        raise nats.errors.ConnectionReconnectingError
    if client not in _publishers:
        _publishers[client] = Publisher()
    if messages:
        await _publishers[client].publish(client, messages, stream)


async def publish_with_retry(client: Client, *messages: Message, stream: str = LOG_STREAM) -> None:
    await retry(lambda: publish(client, messages, stream), UNAVAILABLE, wait=lambda _: 0.5)


async def acknowledge(messages: Sequence[Msg]) -> None:
    """A lost acknowledgement only causes a redelivery."""
    with contextlib.suppress(*UNAVAILABLE):
        for message in messages:
            await message.ack()


async def backlog(client: Client, consumer: Consumer) -> int:
    info = await client.jetstream(timeout=2).consumer_info(consumer.stream, consumer.name)
    return (info.num_pending or 0) + (info.num_ack_pending or 0)


async def drained(client: Client, consumer: Consumer) -> None:
    while client.is_connected and await backlog(client, consumer):  # noqa: ASYNC110
        await asyncio.sleep(0.05)


class BatchReader:
    """Hands over whatever has arrived, without waiting for a batch to fill.

    It keeps one pull request standing. The library's `fetch` makes a new one for each batch, and
    now and then holds a message back for hundreds of milliseconds.
    """

    PULL_SECONDS = 3

    def __init__(self, client: Client, consumer: Consumer, size: int = 256) -> None:
        self._client = client
        self._pull_subject = f"$JS.API.CONSUMER.MSG.NEXT.{consumer.stream}.{consumer.name}"
        self._size = size
        self._inbox = ""
        self._arrived: list[Msg] = []
        self._changed = asyncio.Event()
        self._credit = 0
        self._pull_ends = 0.0
        self._reconnects = 0

    async def take(self, wait_seconds: float = 1) -> list[Msg]:
        if not self._arrived:
            self._changed.clear()
            with contextlib.suppress(*UNAVAILABLE):
                async with asyncio.timeout(wait_seconds):
                    while not self._arrived:
                        await self._keep_pulling()
                        await self._changed.wait()
                        self._changed.clear()
        batch, self._arrived = self._arrived, []
        return batch

    async def _keep_pulling(self) -> None:
        if not self._inbox:
            inbox = self._client.new_inbox()
            await self._client.subscribe(inbox, cb=self._receive)
            self._inbox = inbox
        reconnects = self._client.stats["reconnects"]
        standing = self._credit > 0 and time.monotonic() < self._pull_ends
        if (standing and reconnects == self._reconnects) or not self._client.is_connected:
            return
        self._credit, self._reconnects = self._size, reconnects
        self._pull_ends = time.monotonic() + self.PULL_SECONDS + 0.5
        request = {"batch": self._size, "expires": self.PULL_SECONDS * 10**9}
        await self._client.publish(self._pull_subject, orjson.dumps(request), reply=self._inbox)

    async def _receive(self, message: Msg) -> None:
        if message.reply:
            self._credit -= 1
            self._arrived.append(message)
        elif (message.headers or {}).get("Status") == "408":
            self._credit = 0
        else:
            return  # JetStream is unwell. The request is renewed when it runs out, not at once.
        self._changed.set()
