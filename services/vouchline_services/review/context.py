"""The review service's parts, wired together once."""

import os

from nats.aio.client import Client

from vouchline_services.review.audit_reader import AuditReader
from vouchline_services.review.audit_search import AuditSearch
from vouchline_services.review.decisions import Decisions
from vouchline_services.review.ingress import Ingress
from vouchline_services.review.outcomes import Outcomes
from vouchline_services.review.projects import Projects
from vouchline_services.review.runs import Runs
from vouchline_services.review.sessions import Sessions
from vouchline_services.review.single_sign_on import SingleSignOn
from vouchline_services.review.tokens import Tokens
from vouchline_services.review.views import Views
from vouchline_shared.outbox import Outbox
from vouchline_shared.service import Service
from vouchline_workflows.handover.review.handovers import Handovers
from vouchline_workflows.research.literature.graph import LITERATURE
from vouchline_workflows.research.review.ledgers import Ledgers
from vouchline_workflows.research.review.record_screening import RecordScreening
from vouchline_workflows.research.review.reviews import Reviews
from vouchline_workflows.research.review.studies import Studies
from vouchline_workflows.research.study.graph import STUDY
from vouchline_workflows.screening.graphs import PROTOCOL, SCREENING, SCREENING_AND_SENDING
from vouchline_workflows.screening.review.duplicates import Duplicates
from vouchline_workflows.screening.review.evidence import Sources
from vouchline_workflows.screening.review.holds import Holds
from vouchline_workflows.screening.review.imports import Imports
from vouchline_workflows.screening.review.protocols import Protocols
from vouchline_workflows.screening.review.scopes import ScopeFilter
from vouchline_workflows.screening.review.screening_log import ScreeningLog
from vouchline_workflows.screening.review.screenings import Screenings
from vouchline_workflows.screening.review.worklists.cohorts import Cohorts
from vouchline_workflows.screening.review.worklists.history import ScreeningHistory
from vouchline_workflows.screening.review.worklists.lists import Lists
from vouchline_workflows.screening.review.worklists.scheduler import CohortScheduler
from vouchline_workflows.team.graphs import TEAM
from vouchline_workflows.team.review.claims import Claims
from vouchline_workflows.team.review.heads import Heads
from vouchline_workflows.team.review.reporting import Reporting
from vouchline_workflows.team.review.teams import Teams


class AppContext:
    def __init__(self, service: Service, client: Client) -> None:
        self.pool = pool = service.pool
        sending = os.environ.get("VOUCHLINE_WEBHOOK_URL")
        self.demo = os.environ.get("VOUCHLINE_DEMO") == "1"
        self.outbox = Outbox(pool, client)
        self.single_sign_on = SingleSignOn.from_environment()
        self.keys = service.keys
        self.artifacts = service.artifacts
        self.tokens = Tokens(pool, service.keys, self.outbox, self.single_sign_on)
        self.sessions = Sessions(pool, self.tokens)
        self.scopes = ScopeFilter(service)
        self.runs = Runs(pool, service.keys, self.outbox)
        screening = SCREENING_AND_SENDING if sending else SCREENING
        self.screenings = Screenings(pool, self.runs, screening, demo=self.demo)
        self.imports = Imports(pool, self.runs, service.artifacts)
        self.protocols = Protocols(service, self.runs)
        self.scheduler = CohortScheduler(service, self.runs, self.outbox, screening)
        checks = {
            SCREENING.name: self.scheduler.freshness.check_approval,
            PROTOCOL.name: self.protocols.check_approval,
        }
        standing = ScreeningHistory(service, self.scheduler, self.tokens)
        self.projects = Projects(service, self.runs)
        ledgers = Ledgers(service, self.runs, self.projects)
        self.record_screening = RecordScreening(service.artifacts, ledgers)
        self.reviews = Reviews(service.artifacts, self.projects, ledgers, self.record_screening)
        finishing = {LITERATURE: self.record_screening}
        holds = Holds(service)
        self.heads = Heads(service, self.projects)
        pauses = {TEAM: self.heads.check_approval}
        self.decisions = Decisions(
            service, self.runs, self.outbox, checks, holds, finishing, pauses
        )
        self.lists = Lists(service, self.runs, self.scopes, self.tokens, holds)
        self.cohorts = Cohorts(service, self.scheduler, self.scopes, self.lists, self.decisions)
        self.duplicates = Duplicates(service, self.runs, self.scheduler.projection)
        self.teams = Teams(service, self.tokens)
        self.claims = Claims(service, self.runs, self.teams)
        self.reporting = Reporting(service, self.runs, self.teams, self.outbox)
        self.studies = Studies(service.artifacts, self.projects)
        parts = {
            PROTOCOL.name: self.protocols.fields,
            TEAM: self.teams.fields,
            STUDY: self.studies.fields,
            LITERATURE: self.reviews.fields,
        }
        self.views = Views(service, self.runs, standing, holds, parts)
        self.sources = Sources(service.artifacts, self.runs)
        self.screening_log = ScreeningLog(service, self.runs)
        self.audit = AuditReader(pool, client, service.settings.secret("audit_public_key"))
        self.audit_search = AuditSearch(service, self.runs, self.tokens, self.audit)
        self.handovers = Handovers(service, self.runs, self.scopes, self.tokens, self.outbox)
        self.outcomes = Outcomes(pool, client, self.runs, self.scheduler, self.handovers)
        self.ingress = Ingress(client, self.runs, self.screenings, self.outcomes)
