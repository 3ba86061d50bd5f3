"""The teams' parts of the review service, wired together once."""

from vouchline_sdk.review import AppContext
from vouchline_workflows.team.review.claims import Claims
from vouchline_workflows.team.review.heads import Heads
from vouchline_workflows.team.review.reporting import Reporting
from vouchline_workflows.team.review.teams import Teams


class Team:
    def __init__(self, context: AppContext) -> None:
        self.teams = Teams(context.service, context.tokens)
        self.heads = Heads(context.service, context.projects)
        self.claims = Claims(context.service, context.runs, self.teams)
        self.reporting = Reporting(context.service, context.runs, self.teams, context.outbox)
