"""Takes requests that outside systems publish on NATS. Only a valid one reaches the log."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, cast

from fast_depends.exceptions import ValidationError as Malformed
from faststream import ExceptionMiddleware
from faststream.nats import NatsMessage
from nats.aio.client import Client
from opentelemetry import trace
from pydantic import TypeAdapter, ValidationError

from vouchline_contracts.api import Name, Outcome
from vouchline_contracts.events import RequestRefused
from vouchline_contracts.registry import unique
from vouchline_contracts.topology import REVIEW_REQUESTS
from vouchline_services.review.extension import NatsRequest
from vouchline_shared import bus, database, telemetry
from vouchline_shared.refusals import Refusal, invalid

if TYPE_CHECKING:
    from vouchline_services.review.context import AppContext

log = logging.getLogger(__name__)
CATCH_UP_SECONDS = 20
_REQUEST_ID: TypeAdapter[str] = TypeAdapter(Name)


class Ingress:
    def __init__(self, client: Client, context: "AppContext") -> None:
        self._client = client
        self._context = context
        self._runs = context.runs
        self._outcomes = context.outcomes
        self._requests = unique("subject", (each.requests for each in context.extensions))

    async def keep_taking_requests(self) -> None:
        broker = self._context.service.broker
        broker.add_middleware(ExceptionMiddleware(publish_handlers={Exception: self._refuse}))
        (subscriber,) = broker.slots(REVIEW_REQUESTS, 1)
        for subject, wanted in self._requests.items():
            subscriber(self._handler(wanted), filter=partial(_is_on, subject))
        subscriber(_unknown_subject)
        # Given a subscription, FastStream doesn't pull. Its `fetch` would take a request with a
        # header called Status for the server's own word, and leave it waiting for ever.
        reader = subscriber.subscription = bus.BatchReader(self._client, REVIEW_REQUESTS, size=8)
        await broker.start()
        while True:
            for delivery in await reader.take():
                await subscriber.consume(delivery)

    async def catch_up(self) -> None:
        """Returns once no request waits on NATS, where an erasure couldn't reach its record."""
        try:
            await asyncio.wait_for(bus.drained(self._client, REVIEW_REQUESTS), CATCH_UP_SECONDS)
        except (TimeoutError, *bus.UNAVAILABLE):
            detail = "Requests are still waiting on NATS. Try again shortly."
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", detail) from None

    def _handler(self, wanted: NatsRequest) -> Callable[..., Awaitable[None]]:
        async def take(request: wanted.model, message: NatsMessage) -> None:  # type: ignore[name-defined]
            traced = {"traceparent": telemetry.traceparent(trace.get_current_span())}
            accept = partial(self._accept, wanted, request.model_copy(update=traced))
            await database.retry_while_unavailable(accept)
            await bus.acknowledge([message.raw_message])

        return take

    async def _accept(self, wanted: NatsRequest, request: Any) -> None:
        run = await wanted.start(self._context, request)
        await self._outcomes.publish(Outcome(request_id=request.id, status="accepted"), run.run_id)
        await self._outcomes.follow(run.run_id, request.id)

    async def _refuse(self, error: Exception, message: NatsMessage) -> None:
        """Whatever went wrong, one request must not hold up those behind it."""
        if isinstance(error, Refusal | Malformed):
            code = error.code if isinstance(error, Refusal) else "invalid_request"
        else:
            log.error("a request could not be handled", exc_info=error)
            code = "internal_error"
        telemetry.mark_failed(trace.get_current_span(), code)
        await database.retry_while_unavailable(partial(self._runs.tell, RequestRefused(code=code)))
        try:
            request_id = _REQUEST_ID.validate_python(cast(Any, message.body).get("id"))
        except ValidationError:
            request_id = "unknown"
        outcome = Outcome(request_id=request_id, status="refused", code=code)
        # Not its sequence number, which a stream that has lost its end gives out again.
        await self._outcomes.publish(outcome, message.raw_message.metadata.timestamp.isoformat())
        await bus.acknowledge([message.raw_message])


async def _is_on(subject: str, message: NatsMessage) -> bool:
    return message.raw_message.subject == subject


async def _unknown_subject(body: Any) -> None:
    raise invalid("unknown_subject", "")
