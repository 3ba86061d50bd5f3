"""Starts the screenings that are due, a few at a time.

What is due is a table, so the work outlasts any restart. The limit keeps every queue short, however
large a cohort is.
"""

import asyncio
import contextlib
from datetime import UTC, datetime
from uuid import uuid4

import asyncpg

from vouchline_contracts.artifacts import Thread
from vouchline_contracts.events import RunRequested
from vouchline_contracts.model import Model
from vouchline_contracts.workflows import Workflow
from vouchline_sdk.review import FRESHNESS, NewRun, Runs
from vouchline_sdk.roles import Service
from vouchline_sdk.storage import Outbox, load_queries, retry_while_unavailable
from vouchline_workflows.screening.models.api import NEW_VERSIONS
from vouchline_workflows.screening.models.artifacts import ScreeningRequest, Search, Upload
from vouchline_workflows.screening.review.worklists.freshness import Freshness
from vouchline_workflows.screening.review.worklists.projection import (
    NewRow,
    Projection,
    add_rows,
    cancellations,
    new_row,
)

SQL = load_queries(__file__)
IN_FLIGHT = 96
SMALLEST_BATCH = 24
# News of a stop reaches only one replica of this service, so the others also look.
POLL_SECONDS = 5
# Looking through all screenings takes at most this share of the time.
LOOKING_SHARE = 0.1


class CohortScheduler:
    def __init__(self, service: Service, runs: Runs, outbox: Outbox, workflow: Workflow) -> None:
        self._pool = service.pool
        self._artifacts = service.artifacts
        self._runs = runs
        self._outbox = outbox
        self._workflow = workflow.in_background()
        self.projection = Projection(service)
        self.freshness = Freshness(service.pool, self.projection)
        self._has_news = asyncio.Event()
        self._data_changed = asyncio.Event()
        self._last_start: datetime | None = None

    def wake(self) -> None:
        self._has_news.set()

    def note_changed_data(self) -> None:
        self._data_changed.set()

    async def keep_feeding(self) -> None:
        while True:
            self._has_news.clear()
            await retry_while_unavailable(self._notice_restarts)
            await retry_while_unavailable(self.freshness.mark_expired)
            await retry_while_unavailable(self._feed)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._has_news.wait(), POLL_SECONDS)

    async def keep_looking_for_outdated(self) -> None:
        await retry_while_unavailable(self.projection.catch_up)
        loop = asyncio.get_running_loop()
        while True:
            self._data_changed.clear()
            started = loop.time()
            await retry_while_unavailable(self.projection.follow_merges)
            await retry_while_unavailable(self.freshness.mark)
            self.wake()
            await asyncio.sleep((loop.time() - started) / LOOKING_SHARE)
            await self._data_changed.wait()

    async def _notice_restarts(self) -> None:
        if (last_start := await self.freshness.last_start()) != self._last_start:
            self._last_start = last_start
            self.note_changed_data()

    async def _feed(self) -> None:
        room = await self._pool.fetchval(SQL["room"], IN_FLIGHT) or 0
        if room < SMALLEST_BATCH:
            return
        async with self._pool.acquire() as connection, connection.transaction():
            due = await connection.fetch(SQL["take"], room)
            if not due:
                return
            news, rows = zip(*[await self._screening(each) for each in due], strict=True)
            _, outgoing = await self._runs.store(connection, [*map(self._runs.prepare, news)])
            await add_rows(connection, rows)
            await connection.execute(
                SQL["supersede"], [new.supersedes for new in news], [new.run_id for new in news]
            )
            cancels = cancellations(due, FRESHNESS)
            await Outbox.add(connection, cancels)
        await self._outbox.send(outgoing | cancels)

    async def _screening(self, due: asyncpg.Record) -> tuple[NewRun, NewRow]:
        request, search, uploads = await self._asked(due)
        thread_id = f"screening-{uuid4().hex[:16]}"
        new = NewRun(
            run_id=self._runs.id_of(thread_id),
            workflow=self._workflow,
            documents=(Thread(thread_id=thread_id), request, search, *uploads),
            requester=due["requester"],
            patient_id=due["patient_id"],
            supersedes=due["supersedes"],
        )
        row = new_row(new, request, search)
        row = row._replace(cohort_id=due["cohort_id"], queued=True, owner=due["owner"])
        return new, row._replace(record=due["record"]) if _rechecks_a_decision(due) else row

    async def _asked(self, due: asyncpg.Record) -> tuple[ScreeningRequest, Search, list[Model]]:
        """What the cohort asks of each member, or what the outdated run was asked."""
        if due["cohort_id"] and not _rechecks_a_decision(due):
            search = Search(trials=(due["trial_id"],), top=0)
            return _request(due["patient_id"], due["as_of"]), search, []
        inputs = RunRequested.model_validate_json(due["request"]).inputs
        search = await self._artifacts.get(Search, inputs["search"])
        earlier = await self._artifacts.get(ScreeningRequest, inputs["screening_request"])
        uploads: list[Model] = []
        if "upload" in inputs and due["outdated"] != "record":
            uploads.append(await self._artifacts.get(Upload, inputs["upload"]))
        as_of = earlier.as_of if earlier.as_of_given else None
        request = _request(None if uploads else due["patient_id"], as_of)
        if _rechecks_a_decision(due):
            request = request.model_copy(update={"as_of": earlier.as_of})
        return request, search, uploads


def _rechecks_a_decision(due: asyncpg.Record) -> bool:
    """Then it is as of the same time, or results that have only aged would bring everyone back."""
    return due["outdated"] in NEW_VERSIONS and bool(due["is_decided"])


def _request(patient_id: str | None, as_of: datetime | None) -> ScreeningRequest:
    return ScreeningRequest(
        patient_id=patient_id, as_of=as_of or datetime.now(UTC), as_of_given=as_of is not None
    )
