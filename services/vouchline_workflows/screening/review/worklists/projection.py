"""Keeps the table of screenings level with the coordinator, each time that a run stops."""

from collections.abc import Sequence
from dataclasses import astuple
from datetime import UTC, datetime
from typing import NamedTuple

import asyncpg

from vouchline_clinical.records import PatientLabel
from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.envelope import Message
from vouchline_contracts.events import CancelRequested
from vouchline_contracts.runs import References, Run
from vouchline_sdk.review import FRESHNESS, NewRun, report
from vouchline_sdk.roles import Service
from vouchline_sdk.storage import Connection, Outbox, Present, load_queries
from vouchline_workflows.screening.models.artifacts import ScreeningRequest, Search, Shortlist
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.models.fit import best_first
from vouchline_workflows.screening.review.worklists.lapses import Lapses
from vouchline_workflows.screening.review.worklists.rechecking import (
    carried_overrides,
    decision_stands,
)
from vouchline_workflows.screening.review.worklists.summary import (
    Summary,
    finding_of,
    summary_of,
)

SQL = load_queries(__file__)
BATCH = 200
_READ = ("assessment", "shortlist", "decision", "screening_request", "patient_label")


class NewRow(NamedTuple):
    run_id: str
    patient_id: str | None
    by_patient_id: bool
    named_trials: tuple[str, ...]
    searched: bool
    supersedes: str | None
    cohort_id: str | None = None
    queued: bool = False
    owner: str | None = None
    # The record that its `as_of` was chosen for. Any other outdates it.
    record: str | None = None


def new_row(new: NewRun, request: ScreeningRequest, search: Search) -> NewRow:
    by_id = request.patient_id is not None
    return NewRow(new.run_id, new.patient_id, by_id, search.trials, search.top > 0, new.supersedes)


def cancellations(runs: Sequence[asyncpg.Record], requester: str) -> dict[str, Message]:
    """For rows of a `run_id`, its `traceparent` and whether it `is_open`."""
    outgoing: dict[str, Message] = {}
    for run in runs:
        if run["is_open"]:
            outgoing |= report(
                CancelRequested(requester=requester), run["run_id"], run["traceparent"]
            )
    return outgoing


async def add_rows(connection: Connection, rows: Sequence[NewRow]) -> None:
    await connection.executemany(SQL["add"], rows)


class Projection:
    def __init__(self, service: Service) -> None:
        self._pool = service.pool
        self._artifacts = service.artifacts
        self.lapses = Lapses(service.pool, service.keys)

    async def refresh(self, run_ids: Sequence[str]) -> None:
        """Passes over runs that are no screening, are moving, or are level already."""
        rows = await self._pool.fetch(SQL["behind"], run_ids)
        runs = [Run.model_validate_json(row["state"]) for row in rows]
        if not runs:
            return
        digests = [run.artifacts.get(kind) for run in runs for kind in _READ]
        for row in rows:
            if row["earlier_decision"]:
                digests += [
                    row["earlier_assessment"],
                    row["earlier_decision"],
                    row["last_unchanged"],
                ]
        documents = await self._artifacts.present(digests)
        # In one order, so that two of these can't deadlock.
        pairs = sorted(zip(runs, rows, strict=True), key=lambda pair: pair[0].run_id)
        saved, times = [], {}
        for run, row in pairs:
            values, expires = _saved(run, row, documents)
            has_expired = expires is not None and expires <= datetime.now(UTC)
            saved.append((*values, self.lapses.seal(row, expires), has_expired))
            times[run.run_id] = expires
        async with self._pool.acquire() as connection, connection.transaction():
            await connection.executemany(SQL["save"], saved)
            for name in ("share_decisions", "share_referrals"):
                await connection.execute(SQL[name], [run.run_id for run in runs])
            if replacing := [run.run_id for run in runs if run.supersedes]:
                replaced = await connection.fetch(SQL["link"], replacing)
                await Outbox.add(connection, cancellations(replaced, FRESHNESS))
        self.lapses.watch(times)

    async def follow_merges(self) -> None:
        """A merged patient's screenings become the survivor's, whose record outdates them."""
        async with self._pool.acquire() as connection, connection.transaction():
            if survivors := [each for (each,) in await connection.fetch(SQL["follow_merges"])]:
                surplus = await connection.fetch(SQL["one_place_in_each_cohort"], survivors)
                await Outbox.add(connection, cancellations(surplus, FRESHNESS))

    async def catch_up(self) -> None:
        """After a restore, the news of some stops never comes."""
        run_ids = [row["run_id"] for row in await self._pool.fetch(SQL["all_behind"])]
        for start in range(0, len(run_ids), BATCH):
            await self.refresh(run_ids[start : start + BATCH])


def _verified(run: Run) -> References:
    """Nobody should act on an assessment that the verifier hasn't passed."""
    return run.artifacts if run.reviews else {}


def _saved(
    run: Run, row: asyncpg.Record, documents: Present
) -> tuple[tuple[object, ...], datetime | None]:
    """The values that are stored as they are, and when a rule-out lapses."""
    named = _verified(run)
    assessment = documents.get(Assessment, named.get("assessment"))
    shortlist = documents.get(Shortlist, named.get("shortlist"))
    before = documents.get(Assessment, row["earlier_assessment"])
    earlier = documents.get(ReviewDecision, row["earlier_decision"])
    decision = documents.get(ReviewDecision, named.get("decision"))
    overrides = decision.overrides if decision else ()
    unchanged = False
    if row["queued"] and not decision and assessment and before and earlier:
        last = documents.get(Assessment, row["last_unchanged"]) or before
        compared = (before, earlier.overrides, last, assessment)
        if unchanged := decision_stands(*compared, has_expired=row["has_expired"]):
            decision, overrides = earlier, carried_overrides(before, earlier.overrides, assessment)
    decided = row["earlier_decision"] if unchanged else named.get("decision")
    # A blocked one too: other code may get it past the verifier.
    made = documents.get(Assessment, run.artifacts.get("assessment"))
    found = assessment.candidates if assessment else ()
    candidates = best_first([each.with_overrides(overrides) for each in found])
    # The row has the first one's recommendation, so a candidate leads even without a target.
    candidates.sort(key=lambda each: each.outcome != "candidate")
    listed = {each.trial_id: each for each in shortlist.trials} if shortlist else {}
    request = documents.get(ScreeningRequest, run.artifacts.get("screening_request"))
    # One that was asked as of a given time stays true of that time.
    expiring = () if request is None or request.as_of_given else candidates
    label = documents.get(PatientLabel, run.artifacts.get("patient_label"))
    values = (
        *(run.run_id, run.version, run.status, row["patient_id"], run.artifacts.get("record")),
        *(named.get("assessment"), decided, unchanged),
        [each.trial_id for each in candidates],
        [listed[each.trial_id].protocol for each in candidates],
        listed[candidates[0].trial_id].criteria if candidates else None,
        *astuple(summary_of(candidates[0]) if candidates else Summary()),
        row["last_decided"],
        sorted({*(row["referred"] or ()), *(decision.refer if decision else ())}),
        *(made.versions if made else (None, None, None)),
        [finding_of(each, listed[each.trial_id].protocol) for each in candidates],
        bool(label and label.deceased) or any(each.has_died for each in found),
    )
    return values, min(filter(None, (each.expires for each in expiring)), default=None)
