"""What teams add to the review service."""

from pathlib import Path

from vouchline_contracts.api import ResumeBody, RunView
from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.model import Json
from vouchline_contracts.runs import Review
from vouchline_sdk.pages import PageRequest
from vouchline_sdk.review import Caller, Documents, Extension, Hooks, KnownRun
from vouchline_workflows.team import api
from vouchline_workflows.team.graphs import TEAM
from vouchline_workflows.team.models.states import outcome_of, state_of
from vouchline_workflows.team.pages.graphs import graph_of
from vouchline_workflows.team.review.heads import Heads
from vouchline_workflows.team.review.teams import Teams


class TeamHooks(Hooks):
    page = "team_run.html"
    is_project = True

    async def fields(self, run: KnownRun, documents: Documents, caller: Caller) -> Json:
        return await self.context.of(Teams).fields(run.state) if run.state else {}

    async def page_values(self, page: PageRequest, run: KnownRun, view: RunView) -> Json:
        return {"graph_of": graph_of, "state_of": state_of, "outcome_of": outcome_of}

    def measures(self, view: RunView) -> Json:
        team = view.team
        return (
            {"cost": team.cost, "result_digest": team.merged and team.merged.tree} if team else {}
        )

    async def complete(
        self, decision: ReviewDecision, run: KnownRun, pause: Review, body: ResumeBody, by: Caller
    ) -> ReviewDecision:
        if body.approved and pause.is_open:
            await self.context.of(Heads).check_approval(run, pause, body, by)
        return await super().complete(decision, run, pause, body, by)


EXTENSION = Extension(
    workflows={TEAM: TeamHooks},
    routes=[api.router],
    templates=Path(__file__).parent / "pages" / "templates",
)
