"""The review service's parts, wired together once."""

import os

from nats.aio.client import Client

from vouchline_contracts.builtin_workflows import PROTOCOL, SCREENING, SCREENING_AND_SENDING
from vouchline_contracts.literature_workflow import LITERATURE
from vouchline_contracts.study_workflow import STUDY
from vouchline_contracts.team_workflow import TEAM
from vouchline_services.review.audit_search import AuditSearch
from vouchline_services.review.decisions import Decisions
from vouchline_services.review.duplicates import Duplicates
from vouchline_services.review.evidence import Sources
from vouchline_services.review.handovers import Handovers
from vouchline_services.review.holds import Holds
from vouchline_services.review.imports import Imports
from vouchline_services.review.ingress import Ingress
from vouchline_services.review.outcomes import Outcomes
from vouchline_services.review.projects import Projects
from vouchline_services.review.protocols import Protocols
from vouchline_services.review.reach import Reach
from vouchline_services.review.research.ledgers import Ledgers
from vouchline_services.review.research.reviews import Reviews
from vouchline_services.review.research.sifting import Sifting
from vouchline_services.review.research.studies import Studies
from vouchline_services.review.runs import Runs
from vouchline_services.review.screening_log import ScreeningLog
from vouchline_services.review.screenings import Screenings
from vouchline_services.review.sessions import Sessions
from vouchline_services.review.single_sign_on import SingleSignOn
from vouchline_services.review.team.claims import Claims
from vouchline_services.review.team.heads import Heads
from vouchline_services.review.team.reporting import Reporting
from vouchline_services.review.team.teams import Teams
from vouchline_services.review.tokens import Tokens
from vouchline_services.review.trail import Trail
from vouchline_services.review.views import Views
from vouchline_services.review.worklists.cohorts import Cohorts
from vouchline_services.review.worklists.feeder import Feeder
from vouchline_services.review.worklists.lists import Lists
from vouchline_services.review.worklists.standing import Standing
from vouchline_shared.outbox import Outbox
from vouchline_shared.service import Service


class Desk:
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
        self.reach = Reach(service)
        self.runs = Runs(pool, service.keys, self.outbox)
        screening = SCREENING_AND_SENDING if sending else SCREENING
        self.screenings = Screenings(pool, self.runs, screening, demo=self.demo)
        self.imports = Imports(pool, self.runs, service.artifacts)
        self.protocols = Protocols(service, self.runs)
        self.feeder = Feeder(service, self.runs, self.outbox, screening)
        checks = {
            SCREENING.name: self.feeder.freshness.check_approval,
            PROTOCOL.name: self.protocols.check_approval,
        }
        standing = Standing(service, self.feeder, self.tokens)
        self.projects = Projects(service, self.runs)
        ledgers = Ledgers(service, self.runs, self.projects)
        self.sifting = Sifting(service.artifacts, ledgers)
        self.reviews = Reviews(service.artifacts, self.projects, ledgers, self.sifting)
        finishing = {LITERATURE: self.sifting}
        holds = Holds(service)
        self.heads = Heads(service, self.projects)
        pauses = {TEAM: self.heads.check_approval}
        self.decisions = Decisions(
            service, self.runs, self.outbox, checks, holds, finishing, pauses
        )
        self.lists = Lists(service, self.runs, self.reach, self.tokens, holds)
        self.cohorts = Cohorts(service, self.feeder, self.reach, self.lists, self.decisions)
        self.duplicates = Duplicates(service, self.runs, self.feeder.projection)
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
        self.trail = Trail(pool, client, service.settings.secret("audit_public_key"))
        self.audit_search = AuditSearch(service, self.runs, self.tokens, self.trail)
        self.handovers = Handovers(service, self.runs, self.reach, self.tokens, self.outbox)
        self.outcomes = Outcomes(pool, client, self.runs, self.feeder, self.handovers)
        self.ingress = Ingress(client, self.runs, self.screenings, self.outcomes)
