"""FastStream, set up so that it can't drop work, or put what a message says in a span or a log."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

import orjson
from fast_depends.pydantic import PydanticSerializer
from faststream import AckPolicy, BaseMiddleware, StreamMessage
from faststream.nats import JStream, NatsBroker, PullSub
from faststream.nats.message import NatsMessage
from faststream.nats.opentelemetry.provider import NatsTelemetrySettingsProvider
from faststream.opentelemetry import TelemetryMiddleware
from nats.aio.msg import Msg
from opentelemetry import trace

from vouchline_contracts.envelope import Message
from vouchline_contracts.topology import Consumer, inbox_prefix
from vouchline_shared import bus, telemetry

log = logging.getLogger(__name__)


class Broker(NatsBroker):
    def __init__(self, role: str, **options: Any) -> None:
        super().__init__(
            # Its log would quote exceptions.
            logger=None,
            parser=_parse,
            decoder=_parsed,
            # With errors of its own, so that a malformed message isn't taken for a handler's fault.
            serializer=PydanticSerializer(use_fastdepends_errors=True),
            middlewares=(TelemetryMiddleware(settings_provider_factory=_Spans.of), _Contained),
            # Just after its own start, NATS can stall while it reads the latest messages' ids.
            js_options={"timeout": 120},
            **options,
        )
        self._role = role

    def slots(self, consumer: Consumer, count: int) -> list[Any]:
        """A subscriber for each: FastStream's own concurrency fetches more than it can start."""
        return [
            self.subscriber(
                consumer.subject,
                stream=JStream(consumer.stream, declare=False),
                durable=consumer.name,
                pull_sub=PullSub(batch_size=1, timeout=3),
                inbox_prefix=f"{inbox_prefix(self._role)}.".encode(),
                ack_policy=AckPolicy.MANUAL,
                no_reply=True,
            )
            for _ in range(count)
        ]

    async def store(self, *messages: Message) -> None:
        """Returns once the log has them."""
        await bus.publish_with_retry(self.connection, *messages)


async def _parse(delivery: Msg) -> NatsMessage:
    """Keeps one header only, since the tracing library logs others that it can't read."""
    try:
        fields = orjson.loads(delivery.data)
    except ValueError:
        fields = None
    fields = fields if isinstance(fields, dict) else {}
    parent = fields.get("traceparent")
    parent = parent if isinstance(parent, str) else (delivery.headers or {}).get("traceparent", "")
    return NatsMessage(delivery, fields, headers={"traceparent": parent})


async def _parsed(message: NatsMessage) -> Any:
    return message.body


class _Spans(NatsTelemetrySettingsProvider):
    """Leaves out a message's subject and ids, which its sender chose."""

    @classmethod
    def of(cls, delivery: object) -> "_Spans":
        return cls()

    def get_consume_attrs_from_message(self, msg: StreamMessage[Msg]) -> dict[str, Any]:
        return {"messaging.system": self.messaging_system}

    def get_consume_destination_name(self, msg: StreamMessage[Msg]) -> str:
        return msg.raw_message.metadata.consumer


class _Contained(BaseMiddleware):
    """The span would record an exception's text. The message is not acknowledged, so it returns."""

    async def consume_scope(
        self, call_next: Callable[[Any], Awaitable[Any]], msg: StreamMessage[Any]
    ) -> None:
        try:
            await call_next(msg)
        except Exception as error:
            log.exception("a message could not be handled")
            telemetry.mark_failed(trace.get_current_span(), type(error).__name__)
