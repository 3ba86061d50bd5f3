"""Runs a workflow in memory, with the real coordinator, workers and grants, and no servers."""

import asyncio
import logging
import os
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from typing import Any, NoReturn, Self, TypeVar, cast
from unittest import mock
from uuid import uuid4

from asyncpg import InsufficientPrivilegeError
from faststream.nats import TestNatsBroker

from vouchline_contracts import events
from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.envelope import Message, decode
from vouchline_contracts.model import Model
from vouchline_contracts.plugin import Plugin, load
from vouchline_contracts.registry import PluginError
from vouchline_contracts.runs import Effect, References, Run
from vouchline_contracts.topology import LOG_STREAM, Consumer
from vouchline_contracts.workflows import Workflow
from vouchline_services.coordinator.batch import Batch, Incoming
from vouchline_services.coordinator.domain import wake_time
from vouchline_shared import artifacts, bus
from vouchline_shared.artifacts import Artifacts, Document, expect, kind_of
from vouchline_shared.broker import Broker
from vouchline_shared.keys import Key, KeyRing
from vouchline_shared.plugins import registry, using
from vouchline_shared.service import Service
from vouchline_shared.work.failures import StepFailure

log = logging.getLogger(__name__)
T = TypeVar("T")
_MASTER_KEY = "00" * 32
_KEYS = KeyRing(_MASTER_KEY)


class Harness:
    """Steps run one at a time, and the clock jumps to each retry. A role starts when needed."""

    def __init__(self, *plugins: Plugin) -> None:
        # What handlers have raised, in order.
        self.errors: list[Exception] = []
        self._plugins = plugins
        self._stack = AsyncExitStack()
        self._services: dict[str, _Service] = {}
        self._runs: dict[str, Run] = {}
        self._keys: dict[str, Key] = {}
        self._rows: dict[str, Any] = {}
        self._log: deque[Message] = deque()
        self._now = datetime.now(UTC)

    async def __aenter__(self) -> Self:
        self._stack.enter_context(using(*self._plugins))
        self._review = Artifacts(cast(Any, _Database(self, "review")), _KEYS)
        return self

    async def __aexit__(self, *raised: object) -> None:
        await self._stack.aclose()

    async def start(self, graph: Workflow, *inputs: Model, **named: Model) -> Run:
        """Returns the run once it stops moving. Each of `inputs` is named after its kind."""
        if not named:
            registry().check_graph(graph)
        run_id = f"r{uuid4().hex}"
        self._keys[run_id] = _KEYS.generate(run_id)
        stored = await self._store(run_id, *inputs, **named)
        request = events.RunRequested(workflow=graph, inputs=stored, requester="tester")
        return await self._follow(run_id, request)

    async def decide(self, run: Run, *results: Model, approved: bool, comment: str = "") -> Run:
        """Answers the open review. `results` are what else the person's step delivers."""
        run = self._runs[run.run_id]
        if (review := run.open_review) is None:
            raise ValueError(f"The run is {run.status}, and not awaiting review.")
        said: dict[str, Any] = {"review_id": review.id, "digest": review.digest}
        said |= {"approved": approved, "reviewer": "tester"}
        made = ReviewDecision(**said, comment=comment, reviewer_name="Tester", decided_at=self._now)
        outputs = await self._store(run.run_id, made, *results)
        return await self._follow(run.run_id, events.ReviewDecided(**said, outputs=outputs))

    async def retry(self, run: Run, *, delivered: bool | None = None) -> Run:
        """As `vouchline retry` does."""
        effect: Effect | None = None if delivered is None else "present" if delivered else "absent"
        return await self._follow(
            run.run_id, events.RetryRequested(requester="tester", effect=effect)
        )

    def artifact(self, run: Run, model: type[Document], name: str | None = None) -> Document:
        """The run's artifact of that name, or else of that kind."""
        if (name := name or kind_of(model)) not in run.artifacts:
            raise LookupError(f"The run is {run.status}, and has no {name}. Errors: {self.errors}")
        return expect(model, self._review.unseal(self._rows[run.artifacts[name]]).document)

    async def _store(self, run_id: str, /, *documents: Model, **named: Model) -> References:
        named |= {kind_of(type(each)): each for each in documents}
        digests = await self._review.put([*named.values()], self._keys[run_id])
        return dict(zip(named, digests, strict=True))

    async def _follow(self, run_id: str, report: events.Report) -> Run:
        self._log.append(bus.new_message("review", report, subject=run_id))
        while True:
            batch = Batch(self._runs, {}, self._now)
            if self._log:
                batch.take_in(Incoming.of(self._log.popleft()))
            elif due := wake_time(self._runs[run_id]):
                self._now = due
                batch = Batch(self._runs, {}, due)
                batch.wake(run_id, due)
            else:
                return self._runs[run_id]
            for message in batch.outgoing.values():
                if isinstance(decision := decode(message.body).data, events.AttemptAssigned):
                    await self._deliver(decision.definition.role, decision.step, message)

    async def _deliver(self, role: str, step: str, message: Message) -> None:
        service, before = self._services.get(role) or await self._serve(role), len(self._log)
        # JetStream's way to say that this is a first delivery, with nothing behind it.
        reply = f"$JS.ACK.{LOG_STREAM}.{role}.1.1.1.0.0"
        await service.broker.publish(message.body, message.subject, reply_to=reply)
        if len(self._log) == before:
            raise PluginError(
                f"{role} gave no report on {step}. Either the log shows an error, or the step is"
                " marked `background` and the role isn't."
            )

    async def _serve(self, role: str) -> "_Service":
        if role not in {each.name for one in registry().plugins.values() for each in one.roles}:
            raise PluginError(f"No plugin declares the role {role}.")
        declared, service = registry().services[role], _Service(self, role)
        self._stack.enter_context(mock.patch.dict(os.environ, declared.environment))
        await self._stack.enter_async_context(TestNatsBroker(service.broker, connect_only=True))
        serving = asyncio.create_task(load(declared.serve)(service))
        await asyncio.wait([serving, service.started], return_when=asyncio.FIRST_COMPLETED)
        self._stack.push_async_callback(service.stop, serving)
        if serving.done():
            raise serving.exception() or PluginError(f"{role} returned without calling `work`.")
        self._services[role] = service
        return service


class _Service(Service):
    def __init__(self, harness: Harness, role: str) -> None:
        database = _Database(harness, role)
        super().__init__(cast(Any, _Settings(role)), cast(Any, database), cast(Any, asyncio))
        self.broker = _Broker(role, harness._log)
        self.started = asyncio.get_running_loop().create_future()
        self._errors = harness.errors

    def mark_started(self, client: object) -> None:
        self.started.set_result(None)

    async def run_step(self, step: Callable[[], Awaitable[T]]) -> T:
        try:
            return await step()
        except Exception as error:
            cause = error.__cause__ if isinstance(error, StepFailure) else None
            self._errors.append(cause if isinstance(cause, ConnectionError) else error)
            raise

    async def stop(self, serving: "asyncio.Task[None]") -> None:
        self.stopping.set()
        await self.finish(serving)
        if self.started.done():
            for ended in await asyncio.gather(serving, *self._background, return_exceptions=True):
                if isinstance(ended, Exception):
                    raise ended


class _Broker(Broker):
    def __init__(self, role: str, log: deque[Message]) -> None:
        super().__init__(role)
        self._reports = log

    def slots(self, consumer: Consumer, count: int) -> list[Any]:
        """The test broker would give each message to every slot."""
        return super().slots(consumer, 1)

    async def store(self, *messages: Message) -> None:
        self._reports += messages


class _Settings:
    def __init__(self, role: str) -> None:
        self.role = role

    def secret(self, name: str) -> str:
        return _MASTER_KEY if name == "master_key" else self.__getattr__(name)

    def __getattr__(self, name: str) -> NoReturn:
        raise PluginError(f"{self.role} needs the stack's {name}, which the harness doesn't have.")


class _Database:
    """Answers the artifact store's queries as PostgreSQL's row-level security does."""

    def __init__(self, harness: Harness, role: str) -> None:
        self._rows, self._keys = harness._rows, harness._keys
        self._role = registry().services[role]

    async def fetch(self, query: str, *values: Any) -> list[Any]:
        if query not in (artifacts.SQL["read"], artifacts.SQL["read_public"]):
            self.__getattr__("fetch")
        rows = [self._rows[digest] for digest in values[0] if digest in self._rows]
        hidden = {row["kind"] for row in rows} - {*self._role.reads, *self._role.writes}
        for kind in hidden:
            log.warning("%s may not read %s. Add it to its `reads`.", self._role.name, kind)
        return [row for row in rows if row["kind"] not in hidden]

    async def execute(self, query: str, *values: Any) -> None:
        if query != artifacts.SQL["write"]:
            self.__getattr__("execute")
        if refused := {*values[1]} - {*self._role.writes}:
            said = f"{self._role.name} may not write {min(refused)}. Add it to its `writes`."
            raise InsufficientPrivilegeError(said)
        for digest, kind, key_id, body in zip(*values[:4], strict=True):
            wrapped = key_id and _KEYS.wrap(self._keys[key_id])
            row = {"digest": digest, "kind": kind, "key_id": key_id, "body": body}
            self._rows[digest] = row | {"format": values[4], "wrapped": wrapped}

    def __getattr__(self, name: str) -> NoReturn:
        raise PluginError(
            f"{self._role.name} uses the database, and the harness holds only artifacts."
            " Test this role on a stack."
        )
