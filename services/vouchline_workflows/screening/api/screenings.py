"""Routes that start a screening, and show its sources."""

from http import HTTPStatus
from typing import Annotated, get_args
from urllib.parse import quote
from uuid import uuid4

from fastapi import APIRouter, Header, Path, Query, Response

from vouchline_clinical.records import SourceView
from vouchline_contracts.api import RunView, ScreeningBody
from vouchline_sdk.review import Caller, not_found
from vouchline_sdk.routes import (
    STILL_MOVING,
    WAIT_SECONDS,
    Context,
    Decider,
    DemoRoute,
    Position,
    TokenRoute,
    answer_with,
    find_run,
    may,
)
from vouchline_workflows.screening.models.api import Scenario, ScenarioBody
from vouchline_workflows.screening.models.worklists import OwnerBody
from vouchline_workflows.screening.review import demo
from vouchline_workflows.screening.review.evidence import Sources
from vouchline_workflows.screening.review.parts import Screening
from vouchline_workflows.screening.review.unread_files import download

router = APIRouter(prefix="/v1", route_class=TokenRoute, tags=["runs"])
demo_router = APIRouter(prefix="/v1", route_class=DemoRoute, tags=["runs"])


@router.post("/screenings", status_code=HTTPStatus.ACCEPTED)
async def start_screening(
    body: ScreeningBody,
    context: Context,
    caller: Annotated[Caller, may("screen", "read_runs")],
    response: Response,
    traceparent: Annotated[str | None, Header()] = None,
) -> RunView:
    """The same request again gives the same run. Another under its `thread_id` gets 409."""
    thread_id = body.thread_id or f"screening-{uuid4().hex[:12]}"
    body = await context.of(Screening).scopes.limit(caller.scope, body)
    if body.supersedes and (
        earlier := await context.runs.find(context.runs.id_of(body.supersedes))
    ):
        await context.check_scope(earlier, caller.scope)
    run = await context.of(Screening).screenings.start(thread_id, body, caller.id, traceparent)
    response.headers["Location"] = f"/v1/workflows/{quote(thread_id, safe='')}"
    return await context.views.run(thread_id, run, caller)


@demo_router.post("/workflows/{scenario}/start", responses=STILL_MOVING)
async def start_scenario(
    scenario: Annotated[str, Path(json_schema_extra={"enum": [*get_args(Scenario)]})],
    body: ScenarioBody,
    context: Context,
    caller: Annotated[Caller, may("screen", "read_runs")],
    response: Response,
) -> RunView:
    """Screens a built-in synthetic case up to its pause. Only with `--demo`."""
    if not context.demo:
        raise not_found("not_a_demo", "The built-in cases need `vouchline up --demo`.")
    if scenario not in get_args(Scenario):
        raise not_found("unknown_scenario", f"The cases are {', '.join(get_args(Scenario))}.")
    run = await context.of(Screening).screenings.start(
        body.thread_id,
        await context.of(Screening).scopes.limit(caller.scope, demo.screening_of(scenario)),
        caller.id,
        built_in=True,
        simulate_timeout=body.simulate_transient_failure,
    )
    run = await context.runs.wait(run, WAIT_SECONDS)
    return await answer_with(
        context, body.thread_id, run, caller, response, settled=run.has_stopped
    )


@router.put("/workflows/{thread_id:any}/owner")
async def set_owner(thread_id: str, body: OwnerBody, context: Context, caller: Decider) -> RunView:
    """Says whose work a screening is. It stops nobody else from deciding."""
    run = await find_run(context, thread_id, caller)
    await context.of(Screening).lists.set_owner(run.run_id, body.owner, caller)
    return await context.views.run(thread_id, run, caller)


@router.get("/evidence")
async def show_source(
    thread_id: str,
    trial: str,
    criterion: Position,
    context: Context,
    caller: Annotated[Caller, may("read_runs", "identify")],
    citation: Position = 0,
    lead: Annotated[bool, Query(description="`citation` counts the verdict's leads.")] = False,
) -> SourceView:
    """The resource or the text that a citation points at."""
    run = await find_run(context, thread_id, caller)
    return await context.of(Sources).cited(run, trial, criterion, citation, caller.id, lead=lead)


@router.get("/unread")
async def show_unread(
    thread_id: str,
    part: Position,
    context: Context,
    caller: Annotated[Caller, may("read_runs", "identify")],
    entry: Position = 0,
) -> SourceView:
    """An entry of one of the run's `unread` parts."""
    return await context.of(Sources).unread(
        await find_run(context, thread_id, caller), part, entry, caller.id
    )


@router.get("/unread/file", response_class=Response)
async def download_unread(
    thread_id: str,
    part: Position,
    context: Context,
    caller: Annotated[Caller, may("read_runs", "identify")],
    entry: Position = 0,
) -> Response:
    """An attachment that wasn't read, as the source gave it."""
    run = await find_run(context, thread_id, caller)
    return download(*await context.of(Sources).unread_file(run, part, entry, caller.id))
