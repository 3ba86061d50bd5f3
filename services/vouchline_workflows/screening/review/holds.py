"""What people have decided for a patient and trial before, and what holds a referral back."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

import asyncpg

from vouchline_clinical.labels import has_died
from vouchline_clinical.records import PatientLabel, PatientRecord
from vouchline_contracts.api import Hold, Scope, TrialDecision, TrialOutcome
from vouchline_contracts.artifacts import ReviewDecision, Thread
from vouchline_contracts.views.assessments import Candidate
from vouchline_sdk.review import Caller, Component, KnownRun
from vouchline_sdk.storage import Present, load_queries
from vouchline_workflows.screening.models.artifacts import LogEntry
from vouchline_workflows.screening.review.partial_records import lacks_some_of
from vouchline_workflows.screening.review.scopes import covers_trials, is_for_some_patients

SQL = load_queries(__file__)
HAS_DIED = "The record says that the patient has died, so no referral can be made."
MAY_BE_DUPLICATE = (
    "Another patient on file may be the same person, and their record was not read. "
    "Someone who may import can merge the two or keep them apart."
)
WAITS = "The referral waits until the patient and their likely duplicate are merged or kept apart."
IS_PARTIAL = (
    "The record sent with this request lacks entries that the patient's stored chart holds, and "
    "those were not read. To read them, screen the patient by their patient_id."
)
ONLY_BY_NAME = "The stored chart was not read, so a referral is made only if you choose it."


@dataclass(frozen=True)
class EarlierDecisions:
    trial_decisions: tuple[TrialDecision, ...] = ()
    holds: tuple[Hold, ...] = ()
    notices: tuple[str, ...] = ()


class Holds(Component):
    async def of(
        self,
        run: KnownRun,
        candidates: Sequence[Candidate],
        caller: Caller,
        entry: LogEntry | None = None,
    ) -> EarlierDecisions:
        """With its `entry` in the log, as things were when it was decided."""
        if run.built_in or not candidates:
            return EarlierDecisions()
        earlier = (await self.earlier([run.run_id], caller.scope))[run.run_id]
        if entry:
            # Of two approvals at once, the later one may have been the first into the log.
            earlier = [
                each
                for each in earlier
                if each.decided_at < entry.decided_at
                or (each.outcome == "referred" and each.trial_id in entry.already_referred)
            ]
        patients = await self._pool.fetch(SQL["patients"], run.run_id)
        own = next((each for each in patients if each["is_own"]), None)
        duplicates = [each for each in patients if not each["is_own"]]
        is_partial = own is not None and await self._is_partial(run, own, entry)
        notices = (MAY_BE_DUPLICATE,) * bool(duplicates) + (IS_PARTIAL,) * is_partial
        referred = {each.trial_id for each in entry.referrals} if entry else set()
        others = [each.trial_id for each in candidates if each.trial_id not in referred]
        if candidates[0].has_died or (own and await self._has_died(own)):
            holds = [Hold(trial_id=each, reason="has_died", message=HAS_DIED) for each in others]
            return EarlierDecisions(tuple(earlier), tuple(holds), notices)
        holds = [hold for each in others if (hold := hold_on(each, earlier))]
        for duplicate in duplicates:
            holds += await self._held_by(duplicate, run, others, caller)
        if is_partial:
            holds += [
                Hold(trial_id=t, reason="partial_record", message=ONLY_BY_NAME) for t in others
            ]
        first: dict[str, Hold] = {}
        for hold in sorted(holds, key=lambda each: not each.is_final):
            first.setdefault(hold.trial_id, hold)
        return EarlierDecisions(
            tuple(earlier), tuple(first[each] for each in others if each in first), notices
        )

    async def earlier(
        self, run_ids: Sequence[str], scope: Scope, patient_id: str | None = None
    ) -> dict[str, list[TrialDecision]]:
        """For each run, the decisions in others on its trials and its patient. Newest first."""
        rows = await self._pool.fetch(SQL["decided"], run_ids, patient_id) if run_ids else []
        documents = await self._artifacts.present(
            row[name] for row in rows for name in ("thread", "decision", "entry")
        )
        found: dict[str, list[TrialDecision]] = defaultdict(list)
        for row in rows:
            found[row["asked"]] += _decisions_in(row, documents, scope)
        for decisions in found.values():
            decisions.sort(key=lambda each: each.decided_at, reverse=True)
        return found

    async def _held_by(
        self, duplicate: asyncpg.Record, run: KnownRun, trial_ids: Sequence[str], caller: Caller
    ) -> list[Hold]:
        if await self._has_died(duplicate):
            why = dict.fromkeys(trial_ids, "has died")
        else:
            decided = await self.earlier([run.run_id], caller.scope, duplicate["patient_id"])
            referred = {each.trial_id for each in decided[run.run_id] if each.outcome == "referred"}
            why = {each: f"was referred to {each}" for each in trial_ids if each in referred}
        # The duplicate may be someone else after all, and beyond this caller.
        may_know = caller.identifies and not is_for_some_patients(caller.scope)
        said = {t: f"A likely duplicate {each}. " * may_know + WAITS for t, each in why.items()}
        return [Hold(trial_id=t, reason="likely_duplicate", message=m) for t, m in said.items()]

    async def _has_died(self, patient: asyncpg.Record) -> bool:
        """By all that is known now, whatever the run's own time and snapshot."""
        if patient["is_reported_dead"]:
            return True
        deceased = (await self._artifacts.get(PatientLabel, patient["label"])).deceased
        if deceased is None:
            return has_died(await self._artifacts.get(PatientRecord, patient["record"]))
        return deceased

    async def _is_partial(
        self, run: KnownRun, patient: asyncpg.Record, entry: LogEntry | None
    ) -> bool:
        """Whether the run came with a record of its own, which lacks some of the stored chart."""
        sent = run.state and "upload" in run.request.inputs and run.state.artifacts.get("record")
        if not sent or not patient["imported"] or sent == patient["record"]:
            return False
        if entry and patient["changed_at"] > entry.decided_at:
            return False
        records = await self._artifacts.get_many(PatientRecord, [sent, patient["record"]])
        return await asyncio.to_thread(lacks_some_of, *records)


def weightiest(decisions: Sequence[TrialDecision]) -> TrialDecision | None:
    """A later sign-off doesn't undo a rejection. Of equals, the first."""
    return min(decisions, key=lambda each: get_args(TrialOutcome).index(each.outcome), default=None)


def hold_on(trial_id: str, decisions: Sequence[TrialDecision]) -> Hold | None:
    found = weightiest([each for each in decisions if each.trial_id == trial_id])
    if found is None or found.outcome == "accepted":
        return None
    if found.outcome == "referred":
        message = f"The patient was already referred to {trial_id}, and is never referred twice."
        return Hold(trial_id=trial_id, reason="already_referred", message=message)
    message = f"{found.in_english}, so a referral to {trial_id} is made only if you choose it."
    return Hold(trial_id=trial_id, reason="earlier_decision", message=message)


def _decisions_in(row: asyncpg.Record, documents: Present, scope: Scope) -> Iterator[TrialDecision]:
    thread = documents.get(Thread, row["thread"])
    decision = documents.get(ReviewDecision, row["decision"])
    if not (thread and decision):
        return
    entry = documents.get(LogEntry, row["entry"])
    may_open = covers_trials(scope, row["named_trials"], row["searched"])
    for trial_id in sorted({*row["trials"]} & {*row["wanted"]}):
        yield TrialDecision(
            trial_id=trial_id,
            thread_id=thread.thread_id if may_open else None,
            run_id=row["run_id"] if may_open else None,
            outcome=_outcome(trial_id, decision, entry),
            reviewer=decision.reviewer_name,
            comment=decision.comment if may_open else "",
            decided_at=decision.decided_at,
        )


def _outcome(trial_id: str, decision: ReviewDecision, entry: LogEntry | None) -> TrialOutcome:
    if not decision.approved:
        return "rejected"
    if entry is None:
        # It is on its way into the log, which says whether the patient was a candidate.
        return "referred" if trial_id in decision.refer else "passed_over"
    if any(each.trial_id == trial_id for each in entry.referrals):
        return "referred"
    if any(each.trial_id == trial_id for each in decision.overrides):
        return "overridden"
    results = {each.trial_id: each.recommendation for each in entry.results}
    return "passed_over" if results.get(trial_id) == "candidate" else "accepted"
