"""Starts runs of any workflow, and follows them through the coordinator's view."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from uuid import uuid4
from weakref import WeakValueDictionary

from vouchline_contracts import events
from vouchline_contracts.envelope import Message
from vouchline_contracts.model import Model
from vouchline_contracts.runs import TERMINAL, Carried, Run, RunStatus
from vouchline_contracts.workflows import Workflow
from vouchline_shared import artifacts, bus, telemetry
from vouchline_shared.artifacts import kind_of
from vouchline_shared.batcher import Batcher
from vouchline_shared.database import Connection, Pool, load_queries
from vouchline_shared.keys import Key, KeyRing
from vouchline_shared.outbox import Outbox, outbox_columns
from vouchline_shared.refusals import Refusal, conflict

SQL = load_queries(__file__)
ROLE = "review"
# News of a stop reaches only one replica of this service, so the others also look.
POLL_SECONDS = 0.5
DECISION_SECONDS = 20
# A larger request is sealed in a thread.
_SMALL_BYTES = 65_536
Write = Callable[[Connection], Awaitable[None]]
Also = Write | None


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
    # Inputs that aren't named after their kind.
    named: Mapping[str, Model] = field(default_factory=dict)
    # With an earlier run's key, the same documents have the same digests.
    key: Key | None = None
    carried: Carried | None = None

    def sealed_with(self, key: Key) -> dict[str, artifacts.Sealed]:
        documents = {kind_of(type(each)): each for each in self.documents} | dict(self.named)
        return {name: artifacts.seal(each, key) for name, each in documents.items()}


@dataclass(frozen=True)
class KnownRun:
    """Waiting needs only the status, so the request and the state are parsed when asked for."""

    run_id: str
    workflow: str
    stored_request: str
    fingerprint: str
    built_in: bool
    traceparent: str | None
    # None until the coordinator has taken the request in.
    stored_status: RunStatus | None = None
    stored_state: str | None = None

    @cached_property
    def request(self) -> events.RunRequested:
        return events.RunRequested.model_validate_json(self.stored_request)

    @cached_property
    def state(self) -> Run | None:
        return Run.model_validate_json(self.stored_state) if self.stored_state else None

    @property
    def pruned(self) -> bool:
        """It ended so long ago that its state has been removed."""
        return self.stored_status is not None and self.stored_state is None

    @property
    def status(self) -> RunStatus:
        return self.stored_status or "running"

    @property
    def failure(self) -> str | None:
        steps = self.state.steps.values() if self.status == "failed" and self.state else ()
        return next((step.failure for step in steps if step.failure), None)

    @property
    def has_stopped(self) -> bool:
        return self.status != "running"

    @property
    def has_done_its_part(self) -> bool:
        """It has stopped, or moves on only when an outside worker does."""
        return self.has_stopped or any(step.claimed for step in self.request.workflow.steps)

    @property
    def is_over(self) -> bool:
        return self.status in TERMINAL


@dataclass(frozen=True)
class PreparedRun:
    run: KnownRun
    request: events.RunRequested
    key: Key
    patient_id: str | None
    sealed: Sequence[artifacts.Sealed]


class Runs:
    def __init__(self, pool: Pool, keys: KeyRing, outbox: Outbox) -> None:
        self._pool = pool
        self._keys = keys
        self._outbox = outbox
        self._watched: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self._start = Batcher(self._start_all)
        self._find = Batcher(self._find_all)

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

    async def _start_all(self, asked: Sequence[tuple[PreparedRun, Also]]) -> dict[str, PreparedRun]:
        """Returns those that were new. Of two under one thread_id, only the first can be."""
        firsts = {ready.run.run_id: (ready, also) for ready, also in reversed(asked)}
        runs = [ready for _, (ready, _) in sorted(firsts.items())]
        is_one_statement = not any(also for _, also in asked)
        async with (
            self._pool.acquire() as connection,
            contextlib.nullcontext() if is_one_statement else connection.transaction(),
        ):
            new, outgoing = await self.store(connection, runs)
            for each in new:
                if also := firsts[each.run.run_id][1]:
                    await also(connection)
        await self._outbox.send(outgoing)
        return {each.run.run_id: each for each in new}

    def prepare(self, new: NewRun) -> PreparedRun:
        key = Key(new.run_id, new.key.material) if new.key else self._keys.generate(new.run_id)
        sealed = new.sealed_with(key)
        requested = events.RunRequested(
            workflow=new.workflow,
            inputs={name: artifact.digest for name, artifact in sealed.items()},
            requester=new.requester,
            supersedes=new.supersedes,
            carried=new.carried,
        )
        name = f"request {new.workflow.name}"
        with telemetry.span(name, new.traceparent, run=new.run_id) as span:
            traceparent = telemetry.traceparent(span)
        fingerprint = self._keys.master.digest("request", new.as_sent)
        stored = (new.workflow.name, requested.model_dump_json(exclude_defaults=True))
        run = KnownRun(new.run_id, *stored, fingerprint, new.built_in, traceparent)
        return PreparedRun(run, requested, key, new.patient_id, [*sealed.values()])

    async def store(
        self, connection: Connection, runs: Sequence[PreparedRun]
    ) -> tuple[list[PreparedRun], dict[str, Message]]:
        """Returns the runs that are new, and the events to send once they are committed."""
        reports = [report(each.request, each.run.run_id, each.run.traceparent) for each in runs]
        rows = await connection.fetch(
            SQL["add"],
            *zip(*map(_request_row, runs), strict=True),
            [self._keys.wrap(each.key) for each in runs],
            [each.patient_id for each in runs],
            *outbox_columns({key: one[key] for one in reports for key in one}),
            [each.run.run_id for each in runs for _ in each.sealed],
            *artifacts.columns([one for each in runs for one in each.sealed]),
        )
        added = {row["run_id"] for row in rows}
        outgoing: dict[str, Message] = {}
        for each, reported in zip(runs, reports, strict=True):
            if each.run.run_id in added:
                outgoing |= reported
        return [each for each in runs if each.run.run_id in added], outgoing

    async def tell(self, data: events.Payload, run: KnownRun | None = None) -> None:
        """Adds an event to the log that has no data of its own to commit with."""
        outgoing = report(data, run.run_id, run.traceparent) if run else report(data, None, None)
        async with self._pool.acquire() as connection:
            await Outbox.add(connection, outgoing)
        await self._outbox.send(outgoing)

    async def tell_with(self, write: Write, notices: Iterable[events.Payload], run_id: str) -> None:
        """Commits the events together with what they report."""
        outgoing: dict[str, Message] = {}
        for each in notices:
            outgoing |= report(each, run_id, None)
        async with self._pool.acquire() as connection, connection.transaction():
            await write(connection)
            await Outbox.add(connection, outgoing)
        await self._outbox.send(outgoing)

    async def find(self, run_id: str) -> KnownRun | None:
        return (await self._find(run_id)).get(run_id)

    async def _find_all(self, run_ids: Sequence[str]) -> dict[str, KnownRun]:
        return {run.run_id: run for run in await self.find_many(run_ids)}

    async def find_many(self, run_ids: Sequence[str]) -> list[KnownRun]:
        return [KnownRun(*row) for row in await self._pool.fetch(SQL["find"], run_ids)]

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

    async def decided(self, run: KnownRun, until: Callable[[Run], bool]) -> Run:
        """The state, once the coordinator has judged a report that stops nothing."""
        loop = asyncio.get_running_loop()
        ends, delay = loop.time() + DECISION_SECONDS, 0.01
        while loop.time() < ends:
            await asyncio.sleep(delay)
            run, delay = await self.find(run.run_id) or run, min(1.5 * delay, POLL_SECONDS)
            if run.state and until(run.state):
                return run.state
        detail = "The coordinator hasn't answered yet. Send the same again."
        raise Refusal(HTTPStatus.GATEWAY_TIMEOUT, "not_decided", detail)

    def notify(self, run_id: str) -> None:
        if stopped := self._watched.pop(run_id, None):
            stopped.set()


def _request_row(prepared: PreparedRun) -> tuple[object, ...]:
    run, thread = prepared.run, prepared.request.inputs.get("thread")
    stored = (run.workflow, run.stored_request, run.fingerprint)
    return run.run_id, *stored, thread, run.built_in, run.traceparent


def report(data: events.Payload, run_id: str | None, traceparent: str | None) -> dict[str, Message]:
    """An event of this service's, as the outbox takes it."""
    event_id = uuid4().hex
    message = bus.new_message(ROLE, data, id=event_id, subject=run_id, traceparent=traceparent)
    return {event_id: message}
