"""Recreates run state and the inbox from the audited decisions. It publishes nothing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain

import asyncpg

from vouchline_contracts import events
from vouchline_contracts.envelope import Event, MalformedEvent, Message, decode
from vouchline_contracts.runs import Run
from vouchline_services.coordinator import store
from vouchline_services.coordinator.batch import ROLE, Batch, Incoming
from vouchline_services.coordinator.domain import evolve
from vouchline_shared.database import Connection, load_queries

SQL = load_queries(__file__)


@dataclass
class Rebuilt:
    runs: int = 0
    # Of those, the ones whose stored state was missing or different.
    changed: int = 0
    # Runs of which the audit lacks a decision. They are left as they were.
    incomplete: list[str] = field(default_factory=list)


async def rebuild(connection: Connection) -> Rebuilt:
    """A few runs at a time. The stack may be running: runs that it changes are read again."""
    result, after = Rebuilt(), ""
    await connection.execute("SET search_path = coordinator")
    while run_ids := [row[0] for row in await connection.fetch(SQL["next_runs"], after)]:
        try:
            async with connection.transaction(isolation="repeatable_read"):
                these = await _rebuild_these(connection, run_ids)
        except (*store.OVERTAKEN, asyncpg.SerializationError):
            continue
        result.runs += these.runs
        result.changed += these.changed
        result.incomplete += these.incomplete
        after = run_ids[-1]
    return result


def fold(run_id: str, messages: Iterable[Message]) -> Run | None:
    """Raises ValueError if a decision is missing."""
    run = None
    for version, event in sorted(_decisions(messages).items()):
        if (
            not isinstance(event.data, events.Decision)
            or version != (run.version if run else 0) + 1
        ):
            raise ValueError(f"{run_id} lacks the decision before version {version}")
        run = evolve(run_id, run, event.data)
    return run


async def _rebuild_these(connection: Connection, run_ids: Sequence[str]) -> Rebuilt:
    messages: dict[str, list[Message]] = defaultdict(list)
    for subject, body in await connection.fetch(SQL["events"], run_ids):
        if (event := _decoded(body)) and event.subject:
            messages[event.subject].append(Message(subject, body))
    answered = {run_id: _answered(of_run) for run_id, of_run in messages.items()}
    loaded = await store.load(connection, run_ids, [*chain.from_iterable(answered.values())])
    result, batch = Rebuilt(), Batch({}, loaded.seen, datetime.now(UTC))
    for run_id, of_run in messages.items():
        is_pruned = run_id in loaded.states and loaded.states[run_id] is None
        try:
            run = None if is_pruned else fold(run_id, of_run)
        except ValueError:
            result.incomplete.append(run_id)
            continue
        if run is None:
            continue
        result.runs += 1
        if store.as_stored(run) != loaded.states.get(run_id):
            result.changed += 1
            batch.changed_runs[run_id] = run
        for each in answered[run_id]:
            batch.note_as_seen(each)
    await store.save(connection, batch, loaded.stamps)
    return result


def _answered(messages: Sequence[Message]) -> list[Incoming]:
    causes = {event.causedigest for event in _decisions(messages).values()}
    return [Incoming.of(message) for message in messages if message.digest in causes]


def _decisions(messages: Iterable[Message]) -> dict[int, Event[events.Payload]]:
    decoded = (_decoded(message.body) for message in messages if message.emitter == ROLE)
    return {event.runversion: event for event in decoded if event and event.runversion}


def _decoded(body: bytes) -> Event[events.Payload] | None:
    try:
        return decode(body)
    except MalformedEvent:
        return None
