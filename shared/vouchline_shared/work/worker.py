"""A role's subscriber, and the protocol of one attempt."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from functools import partial
from typing import Any, Literal

from fast_depends.exceptions import ValidationError
from faststream import ExceptionMiddleware
from faststream.nats import NatsMessage
from nats.aio.msg import Msg
from opentelemetry import trace

from vouchline_contracts import events
from vouchline_contracts.envelope import Event
from vouchline_contracts.model import OpaqueId
from vouchline_shared import bus, metrics, telemetry
from vouchline_shared.artifacts import Missing
from vouchline_shared.database import is_the_databases
from vouchline_shared.keys import Erased
from vouchline_shared.plugins import registry
from vouchline_shared.service import Service
from vouchline_shared.work.answers import Answers
from vouchline_shared.work.attempt import Attempt, Done
from vouchline_shared.work.failures import StepFailure

log = logging.getLogger(__name__)
Handler = Callable[[Attempt], Awaitable[Done]]

# A step that ends sooner needs no lease: if its worker dies, the broker delivers it again.
QUIET_SECONDS = 1
# Well inside the consumers' ack_wait.
PROGRESS_SECONDS = 2
# An assignment that keeps coming back unanswered is probably killing its worker.
MOST_DELIVERIES = 4


class Assignment(Event[events.AttemptAssigned]):
    type: Literal["vouchline.attempt.assigned.v1"]
    subject: OpaqueId


async def work(service: Service, handlers: Mapping[str, Handler], slots: int = 2) -> None:
    """Does the role's steps by name until the service stops, `slots` at a time from each queue."""
    broker, worker = service.broker, _Worker(service, handlers)
    broker.add_middleware(ExceptionMiddleware(publish_handlers={ValidationError: _pass_over}))
    for consumer in registry().services[service.role].consumers:
        for subscriber in broker.slots(consumer, slots):
            subscriber(worker.answer)
    client = await broker.connect()
    await broker.start()
    service.in_background(worker.answers.keep_sending())
    service.mark_started(client)
    await service.stopping.wait()
    await worker.answers.send()
    with contextlib.suppress(*bus.UNAVAILABLE):
        await broker.stop()


async def _pass_over(error: ValidationError, message: NatsMessage) -> None:
    log.error("passed over message %s: no assignment", message.raw_message.metadata.sequence.stream)
    await bus.acknowledge([message.raw_message])


class _Worker:
    def __init__(self, service: Service, handlers: Mapping[str, Handler]) -> None:
        self.answers = Answers(service.broker)
        self._service = service
        self._handlers = handlers

    async def answer(self, event: Assignment) -> None:
        # As a parameter it would cost a task group for each message.
        delivery: Msg = self._service.broker.context.get_local("message").raw_message
        assigned, run_id = event.data, event.subject
        span = trace.get_current_span()
        span.update_name(assigned.step)
        span.set_attributes({"vouchline.run": run_id, "vouchline.attempt": assigned.attempt})
        message_of = partial(
            bus.new_message,
            self._service.role,
            subject=run_id,
            causeid=event.id,
            causedigest=bus.received(delivery).digest,
            traceparent=telemetry.traceparent(span),
        )

        async def tell(report: events.StepReport) -> None:
            await self._service.broker.store(message_of(report))

        tries: list[Attempt] = []
        with _after(QUIET_SECONDS, partial(_show_life, delivery, assigned, tell, tries)):
            began, deliveries = time.perf_counter(), delivery.metadata.num_delivered
            report = await self._attempt(run_id, assigned, deliveries, tries)
            _count(report, time.perf_counter() - began)
            if isinstance(report, events.StepFailed):
                log.warning("%s of %s failed: %s", assigned.step, run_id, report.code)
                telemetry.mark_failed(span, report.code)
            can_wait = assigned.definition.background and not self._service.stopping.is_set()
            can_wait &= delivery.metadata.num_pending > 0
            await self.answers.give(delivery, message_of(report), can_wait=can_wait)

    async def _attempt(
        self, run_id: str, assigned: events.AttemptAssigned, deliveries: int, tries: list[Attempt]
    ) -> events.StepCompleted | events.StepFailed:
        step = assigned.definition

        def may_have_acted() -> bool:
            """Then running the handler again could repeat its effect."""
            # A worker that died may have got as far as the effect.
            began = (step.side_effect and deliveries > 1) or any(e.tools.has_acted for e in tries)
            return began and not step.idempotent

        async def run_handler() -> Done:
            if may_have_acted():
                raise StepFailure("interrupted")
            tries[:] = [Attempt(run_id, assigned, self._service.role, self._service.artifacts)]
            if assigned.effect == "present" and not (step.idempotent or step.delivers):
                return Done()
            try:
                return await self._handlers[assigned.step](tries[0])
            except ConnectionError as error:
                if is_the_databases(error):
                    raise
                # Another server's failure costs an attempt, so it isn't repeated unseen.
                raise StepFailure("connection_failed") from error

        try:
            if assigned.step not in self._handlers:
                raise StepFailure("unknown_step", retryable=False)
            if deliveries > MOST_DELIVERIES:
                raise StepFailure("worker_died")
            if assigned.definition.simulate_timeout and assigned.attempt == 1:
                raise StepFailure("timeout")
            async with asyncio.timeout(assigned.definition.deadline_seconds):
                done = await self._service.run_step(run_handler)
            return events.StepCompleted(
                step=assigned.step,
                attempt=assigned.attempt,
                outputs=done.outputs,
                outcome=done.outcome,
                gate=done.gate,
                doubts=done.doubts,
                tools=tries[0].tools.uses,
            )
        except Exception as error:
            failure = _as_failure(error)
        return events.StepFailed(
            step=assigned.step,
            attempt=assigned.attempt,
            code=failure.code,
            retryable=failure.retryable,
            effect_unknown=failure.effect_unknown or may_have_acted(),
            tools=tries[0].tools.uses if tries else (),
        )


def _count(report: events.StepCompleted | events.StepFailed, seconds: float) -> None:
    outcome = "completed" if isinstance(report, events.StepCompleted) else "failed"
    metrics.STEP_SECONDS.labels(report.step, outcome).observe(seconds)
    for use in report.tools:
        if use.refusal:
            metrics.TOOL_REFUSALS.labels(use.tool, use.refusal).inc(use.calls)


def _as_failure(error: Exception) -> StepFailure:
    if isinstance(error, StepFailure):
        return error
    if isinstance(error, TimeoutError):
        return StepFailure("deadline_exceeded")
    if isinstance(error, Missing | Erased):
        return StepFailure("input_missing", retryable=False)
    log.error("a step raised an error", exc_info=error)
    return StepFailure("internal_error")


@contextlib.contextmanager
def _after(seconds: float, work: Callable[[], Coroutine[Any, Any, None]]) -> Iterator[None]:
    """Runs `work` until the block ends. A block that ends sooner costs a timer, and no task."""
    tasks: list[asyncio.Task[None]] = []
    loop = asyncio.get_running_loop()
    timer = loop.call_later(seconds, lambda: tasks.append(loop.create_task(work())))
    try:
        yield
    finally:
        timer.cancel()
        for task in tasks:
            task.cancel()


async def _show_life(
    delivery: Msg,
    assigned: events.AttemptAssigned,
    tell: Callable[[events.StepReport], Awaitable[None]],
    tries: list[Attempt],
) -> None:
    """Keeps the broker from redelivering, and the coordinator from replacing the attempt."""
    renewal_seconds = assigned.definition.lease_seconds / 3
    loop = asyncio.get_running_loop()
    renew_at, told = loop.time(), None
    while True:
        with contextlib.suppress(*bus.UNAVAILABLE):
            await delivery.in_progress()
        stage = tries[0].stage if tries else None
        if loop.time() >= renew_at or stage != told:
            await tell(events.StepAlive(step=assigned.step, attempt=assigned.attempt, stage=stage))
            renew_at, told = loop.time() + renewal_seconds, stage
        await asyncio.sleep(min(PROGRESS_SECONDS, renewal_seconds))
