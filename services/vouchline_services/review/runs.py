"""Starts runs of any workflow, and follows them through the coordinator's view."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

from vouchline_contracts import events
from vouchline_contracts.envelope import Message
from vouchline_contracts.model import Model
from vouchline_contracts.runs import TERMINAL, Run, RunStatus
from vouchline_contracts.workflows import Workflow
from vouchline_services.review.refusals import conflict
from vouchline_shared import artifacts, bus, telemetry
from vouchline_shared.database import Connection, Pool, load_queries
from vouchline_shared.gathering import Gathered
from vouchline_shared.keys import Key, KeyRing
from vouchline_shared.outbox import Outbox

SQL = load_queries(__file__)
ROLE = "review"
# News of a stop reaches only one replica of this service, so the others also look.
POLL_SECONDS = 0.5
# A larger request is sealed in a thread.
_SMALL_BYTES = 65_536
Also = Callable[[Connection], Awaitable[None]] | None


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
    def status(self) -> RunStatus:
        return self.state.status if self.state else "running"

    @property
    def failure(self) -> str | None:
        steps = self.state.steps.values() if self.state and self.status == "failed" else ()
        return next((step.failure for step in steps if step.failure), None)

    @property
    def has_stopped(self) -> bool:
        return self.pruned or (self.state is not None and self.state.status != "running")

    @property
    def is_over(self) -> bool:
        return self.pruned or (self.state is not None and self.state.status in TERMINAL)


@dataclass(frozen=True)
class Prepared:
    run: KnownRun
    key: Key
    patient_id: str | None
    sealed: Sequence[artifacts.Sealed]


class Runs:
    def __init__(self, pool: Pool, keys: KeyRing, outbox: Outbox) -> None:
        self._pool = pool
        self._keys = keys
        self._outbox = outbox
        self._watched: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self._start = Gathered(self._start_all)
        self._find = Gathered(self._find_all)

    def id_of(self, thread_id: str) -> str:
        return "r" + self._keys.master.digest("thread id", thread_id.encode())[:32]

    async def start(self, new: NewRun, also: Also = None) -> KnownRun:
        """Once this returns, the request is stored and will run, whatever fails next.

        `also` writes in the same transaction, unless the request is a repeat.
        """
        is_small = 0 < len(new.as_sent) < _SMALL_BYTES
        ready = self.prepare(new) if is_small else await asyncio.to_thread(self.prepare, new)
        if (await self._start((ready, also))).get(new.run_id) is ready:
            return ready.run
        known = await self.find(new.run_id)
        if known is None or known.fingerprint != ready.run.fingerprint:
            raise conflict("thread_in_use", "Another request has been made under this thread_id.")
        return known

    async def _start_all(self, asked: Sequence[tuple[Prepared, Also]]) -> dict[str, Prepared]:
        """Returns those that were new. Of two under one thread_id, only the first can be."""
        firsts = {ready.run.run_id: (ready, also) for ready, also in reversed(asked)}
        runs = [ready for _, (ready, _) in sorted(firsts.items())]
        async with self._pool.acquire() as connection, connection.transaction():
            new, outgoing = await self.store(connection, runs)
            for each in new:
                if also := firsts[each.run.run_id][1]:
                    await also(connection)
        await self._outbox.send(outgoing)
        return {each.run.run_id: each for each in new}

    def prepare(self, new: NewRun) -> Prepared:
        key = self._keys.generate(new.run_id)
        sealed = [artifacts.seal(document, key) for document in new.documents]
        requested = events.RunRequested(
            workflow=new.workflow,
            inputs={artifact.kind: artifact.digest for artifact in sealed},
            requester=new.requester,
            supersedes=new.supersedes,
        )
        name = f"request {new.workflow.name}"
        with telemetry.span(name, new.traceparent, run=new.run_id) as span:
            traceparent = telemetry.traceparent(span)
        fingerprint = self._keys.master.digest("request", new.as_sent)
        run = KnownRun(new.run_id, requested, fingerprint, new.built_in, traceparent, None)
        return Prepared(run, key, new.patient_id, sealed)

    async def store(
        self, connection: Connection, runs: Sequence[Prepared]
    ) -> tuple[list[Prepared], dict[str, Message]]:
        """Within a transaction. Returns the runs that are new, and the events to send after it."""
        columns = zip(*(_request_row(each.run) for each in runs), strict=True)
        added = {row["run_id"] for row in await connection.fetch(SQL["add_requests"], *columns)}
        new = [each for each in runs if each.run.run_id in added]
        outgoing: dict[str, Message] = {}
        for each in new:
            outgoing |= report(each.run.request, each.run.run_id, each.run.traceparent)
        if new:
            await self._keys.add_many(connection, {each.key: each.patient_id for each in new})
            await artifacts.store(connection, [one for each in new for one in each.sealed])
            await Outbox.add(connection, outgoing)
        return new, outgoing

    async def tell(self, data: events.Payload, run: KnownRun | None = None) -> None:
        """Adds an event to the log that has no data of its own to commit with."""
        outgoing = report(data, run.run_id, run.traceparent) if run else report(data, None, None)
        async with self._pool.acquire() as connection:
            await Outbox.add(connection, outgoing)
        await self._outbox.send(outgoing)

    async def find(self, run_id: str) -> KnownRun | None:
        return (await self._find(run_id)).get(run_id)

    async def _find_all(self, run_ids: Sequence[str]) -> dict[str, KnownRun]:
        return {run.run_id: run for run in await self.find_many(run_ids)}

    async def find_many(self, run_ids: Sequence[str]) -> list[KnownRun]:
        return [_known(**row) for row in await self._pool.fetch(SQL["find"], run_ids)]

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
                async with asyncio.timeout(min(POLL_SECONDS, ends - loop.time())):
                    await stopped.wait()

    def notify(self, run_id: str) -> None:
        if stopped := self._watched.pop(run_id, None):
            stopped.set()


def _request_row(run: KnownRun) -> tuple[object, ...]:
    request = run.request
    graph = (request.workflow.name, request.model_dump_json(exclude_defaults=True))
    thread = request.inputs.get("thread")
    return run.run_id, *graph, run.fingerprint, thread, run.built_in, run.traceparent


def _known(request: str, state: str | None, **fields: Any) -> KnownRun:
    return KnownRun(
        request=events.RunRequested.model_validate_json(request),
        state=Run.model_validate_json(state) if state else None,
        **fields,
    )


def report(data: events.Payload, run_id: str | None, traceparent: str | None) -> dict[str, Message]:
    """An event of this service's, as the outbox takes it."""
    event_id = uuid4().hex
    message = bus.new_message(ROLE, data, id=event_id, subject=run_id, traceparent=traceparent)
    return {event_id: message}
