"""What the handover adds to the review service."""

from collections.abc import Mapping
from pathlib import Path

from vouchline_contracts.api import Scope
from vouchline_contracts.runs import RunStatus
from vouchline_sdk.pages import PageRequest
from vouchline_sdk.review import Extension, Hooks, KnownRun, MenuItem, is_running
from vouchline_workflows.handover import api
from vouchline_workflows.handover.graphs import HANDOVER
from vouchline_workflows.handover.pages import handovers
from vouchline_workflows.handover.review.handovers import Handovers


class HandoverHooks(Hooks):
    page = "handover_run.html"

    async def check_scope(self, run: KnownRun, scope: Scope) -> None:
        await self.context.of(Handovers).check_scope(run, scope)

    async def on_stopped(self, statuses: Mapping[str, RunStatus]) -> None:
        for run_id, status in statuses.items():
            if status in ("failed", "cancelled"):
                await self.context.of(Handovers).close_unmade(run_id)


def _is_offered(page: PageRequest) -> bool:
    return page.may("read_runs") and is_running("handover")


EXTENSION = Extension(
    workflows={HANDOVER.name: HandoverHooks},
    routes=[api.router],
    pages=[handovers.router],
    templates=Path(__file__).parent / "pages" / "templates",
    menu=[MenuItem("Handover", "/handovers", _is_offered)],
)
