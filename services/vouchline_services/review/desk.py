"""The review service's parts, wired together once."""

import os

from nats.aio.client import Client

from vouchline_contracts.builtin_workflows import SCREENING, SCREENING_AND_SENDING
from vouchline_services.review.decisions import Decisions
from vouchline_services.review.imports import Imports
from vouchline_services.review.ingress import Ingress
from vouchline_services.review.outcomes import Outcomes
from vouchline_services.review.reach import Reach
from vouchline_services.review.runs import Runs
from vouchline_services.review.screenings import Screenings
from vouchline_services.review.single_sign_on import SingleSignOn
from vouchline_services.review.tokens import Tokens
from vouchline_services.review.trail import Trail
from vouchline_services.review.views import Views
from vouchline_shared.outbox import Outbox
from vouchline_shared.service import Service


class Desk:
    def __init__(self, service: Service, client: Client) -> None:
        self.pool = pool = service.pool
        sending = os.environ.get("VOUCHLINE_WEBHOOK_URL")
        self.demo = os.environ.get("VOUCHLINE_DEMO") == "1"
        self.outbox = Outbox(pool, client)
        self.tokens = Tokens(pool, service.keys, SingleSignOn.from_environment())
        self.reach = Reach(service)
        self.runs = Runs(pool, service.keys, self.outbox)
        screening = SCREENING_AND_SENDING if sending else SCREENING
        self.screenings = Screenings(pool, self.runs, screening, demo=self.demo)
        self.imports = Imports(self.runs, service.artifacts)
        self.decisions = Decisions(service, self.outbox)
        self.views = Views(service, self.runs, os.environ.get("VOUCHLINE_TRACE_URL"))
        self.trail = Trail(pool, client, service.settings.secret("audit_public_key"))
        self.outcomes = Outcomes(pool, client, self.runs)
        self.ingress = Ingress(client, self.runs, self.screenings, self.outcomes)
