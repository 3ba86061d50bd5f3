"""The review service's parts, wired together once."""

from collections.abc import Callable
from typing import Any, TypeVar

from nats.aio.client import Client

from vouchline_contracts.api import Scope
from vouchline_contracts.registry import unique
from vouchline_services.review.audit_reader import AuditReader
from vouchline_services.review.audit_search import AuditSearch
from vouchline_services.review.decisions import Decisions
from vouchline_services.review.extension import Hooks, MissingPluginHooks, extensions
from vouchline_services.review.ingress import Ingress
from vouchline_services.review.outcomes import Outcomes
from vouchline_services.review.projects import Projects
from vouchline_services.review.runs import KnownRun, Runs
from vouchline_services.review.sessions import Sessions
from vouchline_services.review.settings import AccessSettings, StackSettings
from vouchline_services.review.single_sign_on import SingleSignOn
from vouchline_services.review.tokens import Tokens
from vouchline_services.review.views import Views
from vouchline_shared.outbox import Outbox
from vouchline_shared.service import Service

Part = TypeVar("Part")


class AppContext:
    def __init__(self, service: Service, client: Client) -> None:
        self.service = service
        self.client = client
        self.pool = pool = service.pool
        self.keys = service.keys
        self.artifacts = service.artifacts
        self.demo = StackSettings().demo
        self.trace_url = StackSettings().trace_url
        self.public_url = AccessSettings().public_url
        self.extensions = extensions()
        self.workflows = unique("workflow", (each.workflows for each in self.extensions))
        self._parts: dict[object, Any] = {}
        self.outbox = Outbox(pool, client)
        self.single_sign_on = SingleSignOn.from_environment()
        self.tokens = Tokens(pool, service.keys, self.outbox, self.single_sign_on)
        self.runs = Runs(pool, service.keys, self.outbox)
        self.sessions = Sessions(self)
        self.projects = Projects(self)
        self.decisions = Decisions(service, self.runs, self.outbox, self.hooks)
        self.views = Views(self)
        self.audit = AuditReader(pool, client, service.settings.secret("audit_public_key"))
        self.audit_search = AuditSearch(self)
        self.outcomes = Outcomes(self)
        self.ingress = Ingress(client, self)

    def of(self, make: Callable[["AppContext"], Part]) -> Part:
        """A plugin's own parts, which are made when they are first asked for."""
        if make not in self._parts:
            self._parts[make] = make(self)
        part: Part = self._parts[make]
        return part

    def hooks(self, workflow: str) -> Hooks:
        return self.of(self.workflows.get(workflow, MissingPluginHooks))

    async def check_scope(self, run: KnownRun, scope: Scope) -> None:
        if scope.limits_anything:
            await self.hooks(run.workflow).check_scope(run, scope)

    async def merged_ids(self, patient_id: str) -> list[str]:
        finders = filter(None, (each.merged_ids for each in self.extensions))
        return [other for find in finders for other in await find(self, patient_id)]
