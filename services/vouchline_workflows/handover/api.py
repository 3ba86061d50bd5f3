"""Routes that make, show and acknowledge handovers."""

import asyncio
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Response

from vouchline_sdk.review import AppContext, Caller, KnownRun
from vouchline_sdk.routes import WAIT_SECONDS, Context, Decider, Position, TokenRoute, may
from vouchline_workflows.handover.models.api import (
    HandoverBody,
    HandoverView,
    ItemSource,
    Underway,
    WardBody,
    WardView,
)
from vouchline_workflows.handover.models.summary import PageSection
from vouchline_workflows.handover.review.handovers import Handovers

WARD_SECONDS = 120
UNDERWAY: dict[int | str, dict[str, Any]] = {
    202: {"model": Underway, "description": "The sources are still being read after 20 s"}
}
Asker = Annotated[Caller, may("screen", "read_runs")]
router = APIRouter(prefix="/v1", route_class=TokenRoute, tags=["handovers"])


@router.post("/handovers", responses=UNDERWAY)
async def make_handover(
    body: HandoverBody, context: Context, caller: Asker, response: Response
) -> HandoverView | Underway:
    """One inpatient's night, as known at the cutoff. 424 when a source's failure stops it."""
    return await _answer(
        context, *await context.of(Handovers).start(body, caller), caller, response
    )


@router.post("/handovers/wards")
async def make_ward_handover(body: WardBody, context: Context, caller: Asker) -> WardView:
    """A handover for each patient. One that fails doesn't stop the others."""
    runs, gone_since = await context.of(Handovers).start_ward(body, caller)
    return await context.of(Handovers).ward(await settled(context, runs), caller, gone_since)


@router.get("/handovers/{thread_id:any}", responses=UNDERWAY)
async def show_handover(
    thread_id: str,
    context: Context,
    caller: Annotated[Caller, may("read_runs")],
    response: Response,
) -> HandoverView | Underway:
    return await _answer(
        context, thread_id, await _find(context, thread_id, caller), caller, response
    )


@router.post("/handovers/{thread_id:any}/reproduce", responses=UNDERWAY)
async def reproduce_handover(
    thread_id: str, context: Context, caller: Asker, response: Response
) -> HandoverView | Underway:
    """A new run, which makes the page from the stored snapshot and reads no source."""
    again = await context.of(Handovers).reproduce(await _find(context, thread_id, caller), caller)
    return await _answer(context, *again, caller, response)


@router.post("/handovers/{thread_id:any}/acknowledge")
async def acknowledge_handover(thread_id: str, context: Context, caller: Decider) -> HandoverView:
    run = await _find(context, thread_id, caller)
    await context.of(Handovers).acknowledge(run, caller)
    return await context.of(Handovers).view(run, caller)


@router.get("/handover-sources")
async def show_handover_source(
    thread_id: str,
    section: PageSection,
    item: Position,
    context: Context,
    caller: Annotated[Caller, may("read_runs", "identify")],
) -> ItemSource:
    """An item's record, without what came after the cutoff."""
    return await context.of(Handovers).source(
        await _find(context, thread_id, caller), section, item, caller
    )


async def settled(context: AppContext, runs: list[KnownRun]) -> list[KnownRun]:
    return await asyncio.gather(*(context.runs.wait(run, WARD_SECONDS) for run in runs))


async def _find(context: AppContext, thread_id: str, caller: Caller) -> KnownRun:
    return await context.of(Handovers).find(context.runs.id_of(thread_id), caller)


async def _answer(
    context: AppContext, thread_id: str, run: KnownRun, caller: Caller, response: Response
) -> HandoverView | Underway:
    run = await context.runs.wait(run, WAIT_SECONDS)
    if run.has_stopped:
        return await context.of(Handovers).view(run, caller)
    response.status_code = HTTPStatus.ACCEPTED
    return Underway(thread_id=thread_id)
