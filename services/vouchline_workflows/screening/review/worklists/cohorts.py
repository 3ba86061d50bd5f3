"""A cohort: many patients screened for one trial, and kept current until it is closed."""

from typing import get_args

import asyncpg

from vouchline_contracts.api import Outdated, Scope
from vouchline_contracts.model import canonical_json
from vouchline_contracts.views.assessments import Recommendation
from vouchline_contracts.views.rules import CompiledCriteria
from vouchline_sdk.review import Caller, Decisions, conflict, forbidden, invalid, not_found
from vouchline_sdk.roles import Service
from vouchline_sdk.storage import Conditions, Outbox, load_queries
from vouchline_workflows.screening.models.api import NEW_VERSIONS, OUTDATED_BECAUSE
from vouchline_workflows.screening.models.worklists import (
    CohortBody,
    CohortView,
    CohortWorkList,
    FunnelStep,
    SignOffBody,
    WorkFilter,
)
from vouchline_workflows.screening.review.scopes import (
    ScopeFilter,
    check_trials,
    is_for_some_patients,
)
from vouchline_workflows.screening.review.worklists.funnel import Member, funnel
from vouchline_workflows.screening.review.worklists.lists import Lists
from vouchline_workflows.screening.review.worklists.projection import cancellations
from vouchline_workflows.screening.review.worklists.scheduler import CohortScheduler

SQL = load_queries(__file__)


class Cohorts:
    def __init__(
        self,
        service: Service,
        scheduler: CohortScheduler,
        scopes: ScopeFilter,
        lists: Lists,
        decisions: Decisions,
    ) -> None:
        self._pool = service.pool
        self._keys = service.keys
        self._artifacts = service.artifacts
        self._scheduler = scheduler
        self._scopes = scopes
        self._lists = lists
        self._decisions = decisions

    async def start(self, body: CohortBody, caller: Caller) -> str:
        """The same request gives the same cohort, and screens only those who need it."""
        _check_whole(caller.scope, body.trial)
        if caller.scope.limits_anything and not body.patients:
            # Whoever is screened for a trial comes within reach of its tokens.
            detail = "A limited token can't screen every patient. Name the patients, or ask"
            raise forbidden("out_of_scope", f"{detail} someone with no limits to start the cohort.")
        patients = body.patients and sorted({*body.patients})
        if patients and (unknown := await self._pool.fetchval(SQL["unknown_patients"], patients)):
            raise invalid("unknown_patient", f"{unknown:,} of these patient_ids are unknown.")
        asked = canonical_json(
            [body.trial, body.as_of and body.as_of.timestamp(), body.name or patients]
        )
        cohort_id = "c" + self._keys.master.digest("cohort", asked)[:16]
        async with self._pool.acquire() as connection, connection.transaction():
            await connection.execute(SQL["open"], cohort_id, body.trial, body.as_of, not patients)
            await connection.execute(SQL["add_members"], cohort_id, caller.id, patients)
            await connection.execute(SQL["renew_members"], cohort_id, caller.id)
        await self._scheduler.freshness.mark()
        self._scheduler.wake()
        return cohort_id

    async def find(self, cohort_id: str, scope: Scope) -> asyncpg.Record:
        cohort = await self._pool.fetchrow(SQL["list"], cohort_id)
        if cohort is None:
            raise not_found("unknown_cohort", "No cohort has this id.")
        check_trials(scope, [cohort["trial_id"]])
        return cohort

    async def all(self, caller: Caller) -> list[CohortView]:
        allowed = {trial_id.upper() for trial_id in caller.scope.trials or ()}
        return [
            await self._view(cohort, caller)
            for cohort in await self._pool.fetch(SQL["list"], None)
            if not allowed or cohort["trial_id"].upper() in allowed
        ]

    async def view(
        self, cohort_id: str, caller: Caller, *, with_funnel: bool = False
    ) -> CohortView:
        cohort = await self.find(cohort_id, caller.scope)
        view = await self._view(cohort, caller)
        if with_funnel:
            steps = await self._funnel(cohort, caller.scope)
            compiled = await self._artifacts.get(CompiledCriteria, cohort["criteria"])
            return view.model_copy(update={"funnel": tuple(steps), "target": compiled.target})
        return view

    async def worklist(self, cohort_id: str, wanted: WorkFilter, caller: Caller) -> CohortWorkList:
        await self.find(cohort_id, caller.scope)
        work = await self._lists.work(wanted, caller, cohort_id)
        return CohortWorkList(**dict(work), **await self._signable(cohort_id, wanted, caller))

    async def sign_off(self, cohort_id: str, body: SignOffBody, caller: Caller) -> int:
        """Accepts the assessments of the ruled-out patients who were shown, and refers none."""
        await self.find(cohort_id, caller.scope)
        await self._scheduler.freshness.mark()
        self._scheduler.wake()
        shown = await self._signable(cohort_id, body.filter, caller, with_ids=True)
        if shown["sign_off_digest"] != body.digest:
            detail = "Who is ruled out and yours to sign off, under this filter, has changed."
            raise conflict("outdated_digest", f"{detail} Look at it again.")
        run_ids = shown["run_ids"] or []
        if cause := await self._scheduler.freshness.cause(run_ids):
            raise conflict("outdated", f"Nobody was signed off. {OUTDATED_BECAUSE[cause]}")
        accepted = await self._decisions.accept_all(run_ids, body.comment or "", caller)
        await self._pool.execute(SQL["finalizing"], run_ids)
        return accepted

    async def close(self, cohort_id: str, caller: Caller) -> None:
        """Cancels what nobody has decided, and stops following changes."""
        _check_whole(caller.scope, (await self.find(cohort_id, caller.scope))["trial_id"])
        async with self._pool.acquire() as connection, connection.transaction():
            await connection.execute(SQL["close"], cohort_id)
            undecided = await connection.fetch(SQL["drop_undecided"], cohort_id)
            # The outbox sends them, a batch at a time.
            await Outbox.add(connection, cancellations(undecided, caller.id))

    def _members(self, cohort_id: str, scope: Scope) -> Conditions:
        conditions = Conditions()
        conditions.add("screening.cohort_id = {} AND superseded_by IS NULL", cohort_id)
        self._scopes.limit_patients(scope, conditions)
        return conditions

    async def _signable(
        self, cohort_id: str, wanted: WorkFilter, caller: Caller, *, with_ids: bool = False
    ) -> asyncpg.Record:
        conditions = self._lists.conditions(wanted, caller, cohort_id)
        conditions.arguments += [caller.id, with_ids]
        last = len(conditions.arguments)
        query = conditions.within(SQL["signable"], caller=last - 1, with_ids=last)
        (row,) = await self._pool.fetch(query, *conditions.arguments)
        return row

    async def _view(self, cohort: asyncpg.Record, caller: Caller) -> CohortView:
        members = self._members(cohort["cohort_id"], caller.scope)
        (counts,) = await self._pool.fetch(members.within(SQL["counts"]), *members.arguments)
        is_whole = not is_for_some_patients(caller.scope)
        waiting = counts["waiting"] if is_whole else 0
        total = counts["started"] + waiting
        fields = dict(cohort) | dict(counts)
        fields |= dict(await self._signable(cohort["cohort_id"], WorkFilter(), caller))
        fields |= {
            "members": total,
            "pending": counts["pending"] + waiting,
            "newcomers": max(counts["imported"] - total, 0)
            if cohort["everyone"] and is_whole
            else 0,
            "recommendations": {name: counts[name] for name in get_args(Recommendation)},
        }
        if not (fields["pending"] or cohort["closed"]):
            fields["outdated"] = await self._outdated(members)
        return CohortView.model_validate(fields)

    async def _outdated(self, members: Conditions) -> Outdated | None:
        """A changed record or protocol is left out, since it is followed within moments."""
        await self._scheduler.freshness.notice_new_terms()
        rows = await self._pool.fetch(members.within(SQL["causes"]), *members.arguments)
        return next((row["cause"] for row in rows if row["cause"] in NEW_VERSIONS), None)

    async def _funnel(self, cohort: asyncpg.Record, scope: Scope) -> list[FunnelStep]:
        conditions = self._members(cohort["cohort_id"], scope)
        rows = await self._pool.fetch(conditions.within(SQL["members"]), *conditions.arguments)
        members = [Member(*row) for row in rows]
        digests = list({cohort["criteria"], *(member.criteria for member in members)})
        found = await self._artifacts.get_many(CompiledCriteria, digests)
        compiled = {digest: each.criteria for digest, each in zip(digests, found, strict=True)}
        return funnel(compiled[cohort["criteria"]], members, compiled)


def _check_whole(scope: Scope, trial_id: str) -> None:
    check_trials(scope, [trial_id])
    if is_for_some_patients(scope):
        raise forbidden("out_of_scope", "A token for some patients can't start or close a cohort.")
