"""What a plugin adds to the review service: routes, pages, and hooks into its runs."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from fastapi import APIRouter

from vouchline_contracts.api import ResumeBody, RunView, Scope
from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.model import Json, Model
from vouchline_contracts.plugin import load
from vouchline_contracts.registry import PluginError
from vouchline_contracts.runs import Review, Run, RunStatus
from vouchline_contracts.workflows import Workflow
from vouchline_services.review.runs import KnownRun
from vouchline_services.review.tokens import Caller
from vouchline_shared.database import Connection
from vouchline_shared.plugins import registry
from vouchline_shared.refusals import conflict, invalid, out_of_scope

if TYPE_CHECKING:
    from vouchline_services.review.context import AppContext
    from vouchline_services.review.pages.request import PageRequest

# A run's artifacts, by name.
Documents = Mapping[str, Model]
_REVISED = (
    "A changed file has revised this run, and replaced what it held."
    " To start a separate run from a file, give `run --fresh`."
)


class Hooks:
    """How review treats one workflow's runs. A subclass overrides what it needs."""

    # With these two, `vouchline run FILE.yaml` starts the graph with the file as its input.
    graph: Workflow | None = None
    request: type[Model] | None = None
    # The template of a run's page.
    page = "run.html"
    # Whether its runs are listed under Projects, as those with a `request` are.
    is_project = False

    def __init__(self, context: "AppContext") -> None:
        self.context = context

    def shown(self, run: Run) -> Iterable[str]:
        """The names of the artifacts that `fields` is given, as far as the run has them."""
        readable = registry().services["review"].reads if self.request else ()
        return (name for name in run.artifacts if name in readable)

    async def fields(self, run: KnownRun, documents: Documents, caller: Caller) -> Json:
        """The workflow's own fields of a `RunView`."""
        shown = (name for name in documents if name != "decision")
        outputs = {name: documents[name].model_dump(mode="json") for name in shown}
        is_revised = run.state and not run.is_over and run.state.inputs != run.request.inputs
        return {"outputs": outputs, "notices": (_REVISED,) if is_revised else ()}

    def mask(self, view: RunView, documents: Documents) -> RunView:
        """For a caller without `identify`. Only the workflow can tell what names a person."""
        return view.model_copy(update={"outputs": {}})

    async def page_values(self, page: "PageRequest", run: KnownRun, view: RunView) -> Json:
        """What the template gets, besides `run`."""
        return {}

    def read_form(self, page: "PageRequest", view: RunView, body: ResumeBody) -> ResumeBody:
        """Adds what else the page's form says to the decision."""
        return body

    def measures(self, view: RunView) -> Json:
        """The workflow's own fields of `Measures`, by which two runs are compared."""
        return {}

    async def check_scope(self, run: KnownRun, scope: Scope) -> None:
        """Asked only for a token that is limited to some trials, wards or patients."""
        raise out_of_scope("patients" if scope.patients else "wards" if scope.wards else "trials")

    def check_retry(self, run: Run, caller: Caller) -> None:
        """May refuse to try a failed run again."""

    async def check_current(self, run: KnownRun, caller: Caller) -> None:
        """May refuse a run's first approval, because what it rests on has changed."""

    async def complete(
        self, decision: ReviewDecision, run: KnownRun, pause: Review, body: ResumeBody, by: Caller
    ) -> ReviewDecision:
        """The decision as it is to be stored. This may refuse it."""
        if body.approved and self.request and type(self).mask is Hooks.mask:
            # Without it, they would approve what they were never shown.
            by.require("identify")
        for name, code in _NOT_FOR_EVERY_RUN.items():
            if getattr(body, name):
                raise invalid(code, f"A run of {run.workflow} takes no `{name}`.")
        return decision

    async def result_of(self, run: Run, pause: Review) -> Model | None:
        """What a person's step delivers when they approve, besides the decision."""
        return None

    async def on_decided(self, connection: Connection, run_ids: Sequence[str]) -> None:
        """Runs in the transaction that stores the decisions."""

    async def on_approved(self, run: KnownRun, caller: Caller) -> None:
        """Runs once an approval is stored."""

    async def on_stopped(self, statuses: Mapping[str, RunStatus]) -> None:
        """These runs have paused or ended, and their callers are yet to be told. It may repeat."""


class MissingPluginHooks(Hooks):
    """For a run that has outlived its plugin. Nobody can see what they would approve."""

    async def complete(
        self, decision: ReviewDecision, run: KnownRun, pause: Review, body: ResumeBody, by: Caller
    ) -> ReviewDecision:
        if body.approved and pause.is_open:
            detail = f"This stack runs without the plugin of {run.workflow}."
            raise conflict("not_running", f"{detail} Start it with `up --with PLUGIN`.")
        return await super().complete(decision, run, pause, body, by)


_NOT_FOR_EVERY_RUN = {
    "refer": "invalid_referral",
    "overrides": "invalid_override",
    "cleared": "invalid_clearance",
}


@dataclass(frozen=True)
class MenuItem:
    label: str
    path: str
    is_shown: Callable[["PageRequest"], bool]


@dataclass(frozen=True)
class NatsRequest:
    """A CloudEvent with an `id` and a `traceparent`, by which an outside system starts a run."""

    model: type[Model]
    start: Callable[["AppContext", Any], Awaitable[KnownRun]]


@dataclass(frozen=True, kw_only=True)
class Extension:
    # By the workflow's name. A run of one that no plugin lists can't be approved.
    workflows: Mapping[str, type[Hooks]] = field(default_factory=dict)
    routes: Sequence[APIRouter] = ()
    pages: Sequence[APIRouter] = ()
    # A folder of Jinja templates, and the filters that they use.
    templates: Path | None = None
    filters: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    # How the filter `words` writes these codes.
    words: Mapping[str, str] = field(default_factory=dict)
    menu: Sequence[MenuItem] = ()
    # By subject.
    requests: Mapping[str, NatsRequest] = field(default_factory=dict)
    # Runs before the first request is taken.
    start: Callable[["AppContext"], Awaitable[None]] | None = None
    # A notice for the top of every page, or "".
    banner: Callable[["AppContext"], Awaitable[str]] | None = None
    # The other ids that a patient has or had, for a search of the audit.
    merged_ids: Callable[["AppContext", str], Awaitable[Sequence[str]]] | None = None

    def check(self) -> None:
        """Finds before a start what would otherwise fail only in a run."""
        for graph in filter(None, (each.graph for each in self.workflows.values())):
            registry().check_graph(graph)
        for file in self.templates.glob("*.html") if self.templates else ():
            try:
                jinja2.Environment().parse(file.read_text("utf-8"))
            except jinja2.TemplateSyntaxError as error:
                raise PluginError(f"{file.name}, line {error.lineno}: {error.message}") from None


def extensions() -> list[Extension]:
    return [load(each.extension) for each in registry().plugins.values() if each.extension]
