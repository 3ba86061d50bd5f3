"""The parts of screening that depend on each other, wired together once."""

from vouchline_sdk.review import AppContext
from vouchline_workflows.screening.graphs import SCREENING, SCREENING_AND_SENDING
from vouchline_workflows.screening.review.duplicates import Duplicates
from vouchline_workflows.screening.review.holds import Holds
from vouchline_workflows.screening.review.scopes import ScopeFilter
from vouchline_workflows.screening.review.screenings import Screenings
from vouchline_workflows.screening.review.worklists.cohorts import Cohorts
from vouchline_workflows.screening.review.worklists.history import ScreeningHistory
from vouchline_workflows.screening.review.worklists.lists import Lists
from vouchline_workflows.screening.review.worklists.scheduler import CohortScheduler
from vouchline_workflows.screening.settings import WebhookAddress


class Screening:
    def __init__(self, context: AppContext) -> None:
        service, runs, tokens = context.service, context.runs, context.tokens
        graph = SCREENING_AND_SENDING if WebhookAddress().url else SCREENING
        self.scopes = ScopeFilter(service)
        self.screenings = Screenings(context.pool, runs, graph, demo=context.demo)
        self.scheduler = CohortScheduler(service, runs, context.outbox, graph)
        self.history = ScreeningHistory(service, self.scheduler, tokens)
        self.lists = Lists(service, runs, self.scopes, tokens, context.of(Holds))
        self.cohorts = Cohorts(service, self.scheduler, self.scopes, self.lists, context.decisions)
        self.duplicates = Duplicates(service, runs, self.scheduler.projection)
