"""Takes requests that outside systems publish on NATS. Only a valid one reaches the log."""

import asyncio
import logging
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

import orjson
from nats.aio.client import Client
from nats.aio.msg import Msg
from pydantic import TypeAdapter, ValidationError

from vouchline_contracts.api import Name, Outcome
from vouchline_contracts.events import RequestRefused
from vouchline_contracts.registry import unique
from vouchline_contracts.topology import REVIEW_REQUESTS
from vouchline_shared import bus, database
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
        reader = bus.BatchReader(self._client, REVIEW_REQUESTS, size=8)
        while True:
            for delivery in await reader.take():
                await database.retry_while_unavailable(partial(self._answer, delivery))
                await bus.acknowledge([delivery])

    async def catch_up(self) -> None:
        """Returns once no request waits on NATS, where an erasure couldn't reach its record."""
        try:
            await asyncio.wait_for(bus.drained(self._client, REVIEW_REQUESTS), CATCH_UP_SECONDS)
        except (TimeoutError, *bus.UNAVAILABLE):
            detail = "Requests are still waiting on NATS. Try again shortly."
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", detail) from None

    async def _answer(self, delivery: Msg) -> None:
        try:
            await self._accept(delivery)
        except Refusal as refusal:
            await self._refuse(delivery, refusal.code)
        except database.UNAVAILABLE:
            raise
        except Exception:
            # One request must not hold up those behind it.
            log.exception("a request could not be handled")
            await self._refuse(delivery, "internal_error")

    async def _accept(self, delivery: Msg) -> None:
        if (wanted := self._requests.get(delivery.subject)) is None:
            raise invalid("unknown_subject", "")
        try:
            request: Any = wanted.model.model_validate(orjson.loads(delivery.data))
        except ValueError:
            raise invalid("invalid_request", "") from None
        traceparent = request.traceparent or (delivery.headers or {}).get("traceparent")
        run = await wanted.start(
            self._context, request.model_copy(update={"traceparent": traceparent})
        )
        await self._outcomes.publish(Outcome(request_id=request.id, status="accepted"), run.run_id)
        await self._outcomes.follow(run.run_id, request.id)

    async def _refuse(self, delivery: Msg, code: str) -> None:
        await self._runs.tell(RequestRefused(code=code))
        try:
            request_id = _REQUEST_ID.validate_python(orjson.loads(delivery.data)["id"])
        except (ValidationError, ValueError, KeyError, TypeError):
            request_id = "unknown"
        outcome = Outcome(request_id=request_id, status="refused", code=code)
        # Not its sequence number, which a stream that has lost its end gives out again.
        await self._outcomes.publish(outcome, delivery.metadata.timestamp.isoformat())
