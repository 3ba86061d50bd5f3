"""Queues, worklists and the list of patients. Each read is audited."""

from collections.abc import Mapping, Sequence
from functools import partial

import asyncpg
from prometheus_client import Gauge

from vouchline_clinical.keyed_hashes import hide_search_terms
from vouchline_clinical.masking import masked
from vouchline_clinical.names import as_number, as_words, completions
from vouchline_clinical.records import PatientLabel, identity_in
from vouchline_contracts.artifacts import Thread
from vouchline_contracts.events import PatientDataRead
from vouchline_sdk.review import Caller, Runs, Tokens, invalid
from vouchline_sdk.roles import Service
from vouchline_sdk.storage import Conditions, Present, load_queries
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.models.fit import why_listed
from vouchline_workflows.screening.models.worklists import (
    PatientLine,
    PatientList,
    WorkFilter,
    WorkLine,
    WorkList,
)
from vouchline_workflows.screening.review.ages import shown_expiry
from vouchline_workflows.screening.review.holds import Holds, weightiest
from vouchline_workflows.screening.review.scopes import ScopeFilter
from vouchline_workflows.screening.review.worklists.summary import OPEN, RULES_OUT

SQL = load_queries(__file__)
WAITING = Gauge("vouchline_screenings_waiting", "Screenings that await a person", ["shelf"])
OLDEST_WAITING = Gauge("vouchline_oldest_waiting_seconds", "The age of the oldest", ["shelf"])
_MOST_AUDITED = 1000
_UNDECIDED = ("to_review", "no_sign", "ruled_out", "unchanged")
_FOUND = """screening.patient_id IN (
    SELECT patient_id FROM intake.patients_v1 WHERE search_keys && {} OR ({words})
)"""


class Lists:
    def __init__(
        self, service: Service, runs: Runs, scopes: ScopeFilter, tokens: Tokens, holds: Holds
    ) -> None:
        self._pool = service.pool
        self._keys = service.keys
        self._artifacts = service.artifacts
        self._runs = runs
        self._scopes = scopes
        self._tokens = tokens
        self._holds = holds

    async def work(
        self, wanted: WorkFilter, caller: Caller, cohort_id: str | None = None
    ) -> WorkList:
        """The most promising first. What is past review comes newest first."""
        conditions = self._listed(wanted, caller, cohort_id)
        is_history = cohort_id is None and wanted.shelf in (None, "all", "decided")
        query = SQL["page"].replace("{order}", "position DESC" if is_history else "rank, position")
        query = conditions.within(query, offset=wanted.offset, limit=wanted.limit)
        total = await self._pool.fetchval(conditions.within(SQL["count"]), *conditions.arguments)
        rows = await self._pool.fetch(query, *conditions.arguments)
        documents = await self._artifacts.present(
            [row[name] for row in rows for name in ("thread", "label")]
            + [row["assessment"] for row in rows if _has_one_reason(row) or _has_a_why(row)]
        )
        owners = await self._tokens.names({row["owner"] for row in rows if row["owner"]})
        undecided = [row["run_id"] for row in rows if row["shelf"] in _UNDECIDED]
        earlier = await self._holds.earlier(undecided, caller.scope)
        lines = []
        for row in rows:
            if line := _work_line(row, documents, owners, wanted.names):
                decision = weightiest(earlier[line.run_id])
                label = documents.get(PatientLabel, row["label"])
                if label and not caller.identifies:
                    line = line.model_copy(update={"source_id": None})
                    decision = decision and masked(decision, label)
                lines.append(line.model_copy(update={"earlier_decision": decision}))
        await self._audit(lines, caller, wanted.search)
        return WorkList(total=total, patients=tuple(lines))

    async def shelves(
        self, wanted: WorkFilter, caller: Caller, cohort_id: str | None = None
    ) -> dict[str, int]:
        """How many that pass the other filters are on each."""
        conditions = self._listed(wanted.model_copy(update={"shelf": None}), caller, cohort_id)
        rows = await self._pool.fetch(conditions.within(SQL["shelves"]), *conditions.arguments)
        counts = {row["shelf"]: row["count"] for row in rows}
        return counts | {"all": sum(counts.values())}

    async def patients(
        self, search: str | None, offset: int, limit: int, caller: Caller
    ) -> PatientList:
        conditions = self._scopes.patients(caller.scope)
        self._add_search(conditions, search)
        query = conditions.within(SQL["patients"], offset=offset, limit=limit)
        rows = await self._pool.fetch(query, *conditions.arguments)
        documents = await self._artifacts.present(row["label"] for row in rows)
        lines = [_patient_line(row, documents, named=True) for row in rows]
        await self._audit(lines, caller, search)
        counting = conditions.within(SQL["count_patients"])
        total = await self._pool.fetchval(counting, *conditions.arguments)
        return PatientList(total=total, patients=tuple(lines))

    async def measure_waiting(self) -> None:
        WAITING.clear()
        OLDEST_WAITING.clear()
        for shelf, count, seconds in await self._pool.fetch(SQL["waiting"]):
            WAITING.labels(shelf).set(count)
            OLDEST_WAITING.labels(shelf).set(seconds)

    async def owner_of(self, run_id: str) -> str | None:
        owner: str | None = await self._pool.fetchval(SQL["owner"], run_id)
        return owner

    async def set_owner(self, run_id: str, owner: str | None, caller: Caller) -> None:
        owner = caller.id if owner == "me" else owner
        reviewers = await self._tokens.reviewers()
        if owner and owner not in (*reviewers, caller.id):
            named = [key for key, name in reviewers.items() if name.casefold() == owner.casefold()]
            if len(named) != 1:
                detail = (
                    "Several reviewers have this name: give an id."
                    if named
                    else "No reviewer has this name or id."
                )
                raise invalid("unknown_owner", detail)
            owner = named[0]
        if not await self._pool.fetchval(SQL["set_owner"], run_id, owner):
            raise invalid("not_a_screening", "Only a screening has an owner.")

    def _listed(self, wanted: WorkFilter, caller: Caller, cohort_id: str | None) -> Conditions:
        """A cohort has each patient once as it is. The queue gathers many runs and cohorts."""
        conditions = self.conditions(wanted, caller, cohort_id)
        if cohort_id is None:
            conditions.add(conditions.within(SQL["once"]), _spellings(wanted.trial))
        return conditions

    def conditions(self, wanted: WorkFilter, caller: Caller, cohort_id: str | None) -> Conditions:
        if wanted.names or wanted.search:
            caller.require("identify")
        conditions = self._scopes.screenings(caller.scope)
        conditions.add("superseded_by IS NULL")
        self._add_search(conditions, wanted.search)
        owner = caller.id if wanted.owner == "me" else wanted.owner
        for clause, value in (
            ("cohort_id = {}", cohort_id),
            ("shelf = {}", None if wanted.shelf == "all" else wanted.shelf),
            ("recommendation = {}", wanted.recommendation),
            ("screening.patient_id = {}", wanted.patient_id),
            ("coalesce(owner, 'nobody') = {}", owner),
            ("(trials || named_trials) && {}", _spellings(wanted.trial)),
        ):
            if value is not None:
                conditions.add(clause, value)
        if wanted.one_away:
            conditions.add("one_away")
        if wanted.criterion is not None and wanted.one_away:
            conditions.add("first_obstacle = {}", wanted.criterion)
        elif wanted.criterion is not None:
            letters = {"rules_out": [RULES_OUT], "open": [OPEN], None: [RULES_OUT, OPEN]}[
                wanted.verdict
            ]
            conditions.add("substr(verdicts, {}, 1) = ANY({})", wanted.criterion + 1, letters)
            if wanted.verdict == "open":
                conditions.add("recommendation <> 'not_eligible'")
        return conditions

    def _add_search(self, conditions: Conditions, search: str | None) -> None:
        if search:
            words = [completions(word) for word in {*as_words(search)}]
            every_word = " AND ".join(["search_keys && {}"] * len(words)) or "false"
            terms = map(partial(hide_search_terms, self._keys), [[as_number(search)], *words])
            conditions.add(_FOUND.replace("{words}", every_word), *terms)

    async def _audit(
        self, lines: Sequence[PatientLine], caller: Caller, search: str | None
    ) -> None:
        """With all whom a search names: a count alone, or their absence, says something of them."""
        shown = [line.patient_id for line in lines if line.patient_id]
        if search:
            conditions = self._scopes.patients(caller.scope)
            self._add_search(conditions, search)
            query = conditions.within(SQL["patients"], offset=0, limit=_MOST_AUDITED)
            shown += [row[0] for row in await self._pool.fetch(query, *conditions.arguments)]
        if patients := tuple(dict.fromkeys(shown))[:_MOST_AUDITED]:
            await self._runs.tell(PatientDataRead(reader=caller.id, what="list", patients=patients))


def _spellings(trial_id: str | None) -> list[str] | None:
    return [trial_id, trial_id.upper()] if trial_id else None


def _has_one_reason(row: asyncpg.Record) -> bool:
    return len(row["trials"]) == 1 and row["first_obstacle"] is not None


def _has_a_why(row: asyncpg.Record) -> bool:
    return row["decision"] is None and row["recommendation"] in ("candidate", "needs_information")


def _patient_line(row: asyncpg.Record, documents: Present, *, named: bool) -> PatientLine:
    label = documents.get(PatientLabel, row["label"])
    if label is None:
        return PatientLine(patient_id=row["patient_id"])
    return PatientLine(
        patient_id=label.patient_id,
        source_id=label.source_id,
        synthetic=label.synthetic,
        identity=identity_in(label) if named else None,
    )


def _work_line(
    row: asyncpg.Record, documents: Present, owners: Mapping[str, str], named: bool
) -> WorkLine | None:
    if (thread := documents.get(Thread, row["thread"])) is None:
        return None
    fields = {name: value for name, value in row.items() if name in WorkLine.model_fields}
    # The row's own `expires` is encrypted.
    fields |= dict(_patient_line(row, documents, named=named), outdated=row["cause"], expires=None)
    assessment = documents.get(Assessment, row["assessment"])
    if assessment and _has_a_why(row):
        fields["why"] = why_listed(
            next(each for each in assessment.candidates if each.trial_id == row["trials"][0])
        )
    if assessment and _has_one_reason(row):
        verdict = assessment.candidates[0].criteria[row["first_obstacle"]]
        fields |= {"reason": verdict.text, "reason_kind": verdict.kind}
        barring = [v for v in assessment.candidates[0].criteria if v.as_reviewed().rules_out]
        if all(map(shown_expiry, barring)):
            fields["expires"] = assessment.candidates[0].expires
        fields["would_settle"] = (
            None if row["recommendation"] == "not_eligible" else verdict.would_settle
        )
    trials, owner = row["trials"] or row["named_trials"], owners.get(row["owner"])
    return WorkLine(**fields | {"thread_id": thread.thread_id, "trials": trials, "owner": owner})
