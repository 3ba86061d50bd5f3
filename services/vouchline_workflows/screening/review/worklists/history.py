"""Where a screening stands among those before and after it."""

from typing import Any

from vouchline_contracts.api import EarlierDecision, EarlierOverride, Scope
from vouchline_contracts.artifacts import ReviewDecision, Thread
from vouchline_sdk.review import Caller, KnownRun, Tokens
from vouchline_sdk.roles import Service
from vouchline_sdk.storage import load_queries
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.review.ages import with_ages
from vouchline_workflows.screening.review.evidence import plain_quotes
from vouchline_workflows.screening.review.scopes import covers_trials
from vouchline_workflows.screening.review.worklists.scheduler import CohortScheduler
from vouchline_workflows.screening.review.worklists.summary import changes

SQL = load_queries(__file__)


class ScreeningHistory:
    def __init__(self, service: Service, scheduler: CohortScheduler, tokens: Tokens) -> None:
        self._pool = service.pool
        self._artifacts = service.artifacts
        self._projection = scheduler.projection
        self._freshness = scheduler.freshness
        self._tokens = tokens

    async def of(
        self, run: KnownRun, assessment: Assessment | None, plain: dict[str, str], caller: Caller
    ) -> dict[str, Any]:
        """As fields of a `RunView`. Other workflows' runs have none."""
        await self._freshness.notice_new_terms()
        row = await self._pool.fetchrow(SQL["standing"], run.run_id)
        if row and run.state and run.has_stopped and row["version"] < run.state.version:
            await self._projection.refresh([run.run_id])
            row = await self._pool.fetchrow(SQL["standing"], run.run_id)
        if row is None:
            return {}
        found = await self._artifacts.present(
            [row["earlier"], row["later"], row["assessed_before"]]
        )
        earlier, later = (found.get(Thread, row[name]) for name in ("earlier", "later"))
        before = found.get(Assessment, row["assessed_before"])
        if before:
            before = before if caller.identifies else with_ages(before)
            plain = plain | await plain_quotes(self._artifacts, before, row["record_before"])
        return {
            "outdated": row["cause"],
            "supersedes": earlier and earlier.thread_id,
            "superseded_by": later and later.thread_id,
            "changes": changes(before, assessment, plain) if before and assessment else (),
            "earlier_decision": row["last_decided"]
            and await self._decided(run.run_id, caller.scope),
            "owner": row["owner"] and (await self._tokens.names([row["owner"]])).get(row["owner"]),
            "cohort_id": row["cohort_id"],
        }

    async def _decided(self, run_id: str, scope: Scope) -> EarlierDecision | None:
        row = await self._pool.fetchrow(SQL["earlier_decision"], run_id)
        if row is None:
            return None
        decision = await self._artifacts.get(ReviewDecision, row["decision"])
        assessment = await self._artifacts.get(Assessment, row["assessment"])
        criteria = {each.trial_id: each.criteria for each in assessment.candidates}
        thread = await self._artifacts.get(Thread, row["thread"])
        may_open = covers_trials(scope, row["named_trials"], row["searched"])
        return EarlierDecision(
            thread_id=thread.thread_id if may_open else None,
            approved=decision.approved,
            reviewer=decision.reviewer_name,
            comment=decision.comment if may_open else "",
            stands=row["unchanged"],
            referred=tuple(each for each in row["referred"] if covers_trials(scope, [each])),
            overrides=tuple(
                EarlierOverride(text=criteria[each.trial_id][each.criterion].text, **dict(each))
                for each in decision.overrides
                if each.trial_id in row["trials"]
            ),
        )
