"""Starts runs of any workflow, and follows them through the coordinator's view."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from uuid import uuid4
from weakref import WeakValueDictionary

from vouchline_contracts import events
from vouchline_contracts.envelope import Message
from vouchline_contracts.model import Model
from vouchline_contracts.runs import TERMINAL, Run
from vouchline_contracts.workflows import Workflow
from vouchline_services.review.refusals import conflict
from vouchline_shared import artifacts, bus, telemetry
from vouchline_shared.database import Pool, load_queries
from vouchline_shared.keys import KeyRing
from vouchline_shared.outbox import Outbox

SQL = load_queries(__file__)
ROLE = "review"
# News of a stop reaches only one replica of this service, so the others also look.
POLL_SECONDS = 0.5


@dataclass(frozen=True)
class NewRun:
    run_id: str
    workflow: Workflow
    documents: Sequence[Model]
    requester: str
    # What the caller sent, to tell a repeat from another request under the same thread_id.
    as_sent: bytes = b""
    patient_id: str | None = None
    built_in: bool = False
    supersedes: str | None = None
    traceparent: str | None = None


@dataclass(frozen=True)
class KnownRun:
    run_id: str
    request: events.RunRequested
    fingerprint: str
    built_in: bool
    traceparent: str | None
    # None until the coordinator has taken the request in.
    state: Run | None
    # It ended so long ago that its state has been removed.
    pruned: bool = False

    @property
    def has_stopped(self) -> bool:
        return self.pruned or (self.state is not None and self.state.status != "running")

    @property
    def is_over(self) -> bool:
        return self.pruned or (self.state is not None and self.state.status in TERMINAL)


class Runs:
    def __init__(self, pool: Pool, keys: KeyRing, outbox: Outbox) -> None:
        self._pool = pool
        self._keys = keys
        self._outbox = outbox
        self._watched: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    def id_of(self, thread_id: str) -> str:
        return "r" + self._keys.master.digest("thread id", thread_id.encode())[:32]

    async def start(self, new: NewRun) -> KnownRun:
        """Once this returns, the request is stored and will run, whatever fails next."""
        fingerprint = self._keys.master.digest("request", new.as_sent)
        key = self._keys.generate(new.run_id)
        sealed = await asyncio.to_thread(lambda: [artifacts.seal(d, key) for d in new.documents])
        inputs = {artifact.kind: artifact.digest for artifact in sealed}
        requested = events.RunRequested(
            workflow=new.workflow, inputs=inputs, requester=new.requester, supersedes=new.supersedes
        )
        with telemetry.span(
            f"request {new.workflow.name}", new.traceparent, run=new.run_id
        ) as span:
            traceparent = telemetry.traceparent(span)
            outgoing = report(requested, new.run_id, traceparent)
            graph = (new.workflow.name, requested.model_dump_json(exclude_defaults=True))
            row = (*graph, fingerprint, inputs.get("thread"), new.built_in, traceparent)
            async with self._pool.acquire() as connection, connection.transaction():
                if is_first := await connection.fetchval(SQL["add_request"], new.run_id, *row):
                    await self._keys.add(connection, key, belongs_to=new.patient_id)
                    await artifacts.store(connection, sealed)
                    await Outbox.add(connection, outgoing)
            if is_first:
                await self._outbox.send(outgoing)
                return KnownRun(new.run_id, requested, fingerprint, new.built_in, traceparent, None)
        known = await self.find(new.run_id)
        if known is None or known.fingerprint != fingerprint:
            raise conflict("thread_in_use", "Another request has been made under this thread_id.")
        return known

    async def tell(self, data: events.Payload, run: KnownRun | None = None) -> None:
        """Adds an event to the log that has no data of its own to commit with."""
        outgoing = report(data, run.run_id, run.traceparent) if run else report(data, None, None)
        async with self._pool.acquire() as connection:
            await Outbox.add(connection, outgoing)
        await self._outbox.send(outgoing)

    async def find(self, run_id: str) -> KnownRun | None:
        row = await self._pool.fetchrow(SQL["find"], run_id)
        if row is None:
            return None
        fields = dict(row)
        state = Run.model_validate_json(stored) if (stored := fields.pop("state")) else None
        request = events.RunRequested.model_validate_json(fields.pop("request"))
        return KnownRun(run_id=run_id, request=request, state=state, **fields)

    async def wait(
        self,
        run: KnownRun,
        seconds: float,
        until: Callable[[KnownRun], bool] = lambda run: run.has_stopped,
    ) -> KnownRun:
        """The run as it is when `until` holds, or when the time is up."""
        loop = asyncio.get_running_loop()
        ends = loop.time() + seconds
        while True:
            stopped = self._watched.setdefault(run.run_id, asyncio.Event())
            run = await self.find(run.run_id) or run
            if until(run) or loop.time() >= ends:
                return run
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stopped.wait(), min(POLL_SECONDS, ends - loop.time()))

    def notify(self, run_id: str) -> None:
        if stopped := self._watched.pop(run_id, None):
            stopped.set()


def report(data: events.Payload, run_id: str | None, traceparent: str | None) -> dict[str, Message]:
    """An event of this service's, as the outbox takes it."""
    event_id = uuid4().hex
    message = bus.new_message(ROLE, data, id=event_id, subject=run_id, traceparent=traceparent)
    return {event_id: message}
