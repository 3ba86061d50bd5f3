"""Routes that read the catalogue, and propose a new version of a protocol."""

from http import HTTPStatus
from typing import Annotated
from uuid import uuid4

from fastapi import APIRouter

from vouchline_contracts.api import Name, RunView
from vouchline_sdk.review import Caller
from vouchline_sdk.routes import Context, TokenRoute, may
from vouchline_workflows.screening.api.log import Limit, Offset
from vouchline_workflows.screening.models.worklists import (
    DraftLine,
    ProtocolBody,
    ProtocolView,
    TrialList,
)
from vouchline_workflows.screening.review.protocols import Protocols

router = APIRouter(prefix="/v1", route_class=TokenRoute, tags=["trials"])
Reader = Annotated[Caller, may("read_runs")]
Publisher = Annotated[Caller, may("publish", "read_runs")]


@router.get("/trials")
async def list_trials(
    context: Context,
    caller: Reader,
    search: Name | None = None,
    offset: Offset = 0,
    limit: Limit = 50,
) -> TrialList:
    """Those whose id, title or conditions hold every word."""
    return await context.of(Protocols).search(search, offset, limit, caller.scope)


@router.get("/trials/{trial_id:path}")
async def show_trial(trial_id: str, context: Context, caller: Reader) -> ProtocolView:
    """Its current rules, and its versions."""
    return await context.of(Protocols).view(trial_id, caller.scope)


@router.post("/protocols", status_code=HTTPStatus.ACCEPTED)
async def propose_protocol(body: ProtocolBody, context: Context, caller: Publisher) -> RunView:
    """Starts a run that pauses with a `proposal`. Approving it makes the new version."""
    thread_id = body.thread_id or f"protocol-{uuid4().hex[:12]}"
    run = await context.of(Protocols).propose(thread_id, body, caller)
    return await context.views.run(thread_id, run, caller)


@router.get("/protocols")
async def list_drafts(context: Context, caller: Publisher) -> list[DraftLine]:
    """The latest 100 that await approval."""
    return await context.of(Protocols).drafts()
