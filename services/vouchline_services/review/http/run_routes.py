"""Routes that start, show and answer runs."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Annotated, Any, get_args
from urllib.parse import quote
from uuid import uuid4

from fastapi import APIRouter, Header, Path, Query, Response
from starlette.convertors import PathConvertor, register_url_convertor

from vouchline_clinical.records import SourceView
from vouchline_contracts import events
from vouchline_contracts.api import ResumeBody, RetryBody, RunView, ScreeningBody
from vouchline_contracts.comparisons import Comparison, Measures
from vouchline_contracts.runs import Effect, Run
from vouchline_services.review.comparisons import compare, measure
from vouchline_services.review.context import AppContext
from vouchline_services.review.http.guard import (
    Context,
    DemoRoute,
    TokenRoute,
    may,
    token_needed,
)
from vouchline_services.review.refusals import Refusal, conflict, gone, not_found
from vouchline_services.review.runs import KnownRun
from vouchline_services.review.tokens import VISITOR, Caller
from vouchline_workflows.screening.models.api import Scenario, ScenarioBody
from vouchline_workflows.screening.models.worklists import OwnerBody
from vouchline_workflows.screening.review import demo
from vouchline_workflows.screening.review.unread_files import download

WAIT_SECONDS = 20
STILL_MOVING: dict[int | str, dict[str, Any]] = {
    202: {"model": RunView, "description": "The run is still moving after 20 s"}
}


class _AnyText(PathConvertor):
    regex = r"[\s\S]+"


register_url_convertor("any", _AnyText())
Steerer = Annotated[Caller, may("steer", "read_runs")]
Decider = Annotated[Caller, may("decide", "read_runs")]
Position = Annotated[int, Query(ge=0, description="Counted from 0.")]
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
    body = await context.scopes.limit(caller.scope, body)
    if body.supersedes and (
        earlier := await context.runs.find(context.runs.id_of(body.supersedes))
    ):
        await context.scopes.check_run(caller.scope, earlier)
    run = await context.screenings.start(thread_id, body, caller.id, traceparent)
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
    run = await context.screenings.start(
        body.thread_id,
        await context.scopes.limit(caller.scope, demo.screening_of(scenario)),
        caller.id,
        built_in=True,
        stall_first_read=body.simulate_transient_failure,
    )
    run = await context.runs.wait(run, WAIT_SECONDS)
    return await _answer(context, body.thread_id, run, caller, response, settled=run.has_stopped)


@demo_router.get("/workflows/{thread_id:any}")
async def show_run(
    thread_id: str,
    context: Context,
    caller: Annotated[Caller, may("read_runs")],
    wait: Annotated[float, Query(ge=0, le=60, description="Seconds to wait for a stop.")] = 0,
) -> RunView:
    run = await find_run(context, thread_id, caller)
    run = await context.runs.wait(run, wait) if wait else run
    return await context.views.run(thread_id, run, caller)


@demo_router.post("/workflows/{thread_id:any}/resume", responses=STILL_MOVING)
async def resume_run(
    thread_id: str,
    body: ResumeBody,
    context: Context,
    caller: Decider,
    response: Response,
) -> RunView:
    """Approves or rejects what the run shows. A repeat changes nothing."""
    run = await find_run(context, thread_id, caller, HTTPStatus.CONFLICT)
    asked_at = datetime.now(UTC)
    decision = await context.decisions.record(run, body, caller)

    def has_moved_on(run: KnownRun) -> bool:
        reviews = run.state.reviews if run.state else ()
        is_taken_in = not any(r.id == decision.review_id and r.is_open for r in reviews)
        return is_taken_in and run.has_done_its_part

    run = await context.runs.wait(run, WAIT_SECONDS, has_moved_on)
    # The decision's own event says that its maker saw the run. A repeat makes no such event.
    is_repeat = decision.decided_at < asked_at or decision.reviewer != caller.id
    settled = has_moved_on(run)
    return await _answer(
        context, thread_id, run, caller, response, settled=settled, audited=is_repeat
    )


@router.post("/workflows/{thread_id:any}/retry", responses=STILL_MOVING)
async def retry_run(
    thread_id: str,
    context: Context,
    caller: Steerer,
    response: Response,
    body: RetryBody | None = None,
) -> RunView:
    """Gives a failed run's failed steps a new round of attempts."""
    run = await find_run(context, thread_id, caller, HTTPStatus.CONFLICT)
    if run.state is None or run.state.status != "failed":
        raise conflict("not_failed", "Only a failed run can be retried.")
    effect = _effect_found(run.state, body)
    if "send_referrals" in run.state.steps and run.state.steps["send_referrals"].attempt:
        caller.require("send")
    recoveries = len(run.state.recovery_events)

    def has_run_again(run: KnownRun) -> bool:
        is_taken_in = run.state is not None and len(run.state.recovery_events) > recoveries
        return is_taken_in and run.has_done_its_part

    await context.runs.tell(events.RetryRequested(requester=caller.id, effect=effect), run)
    run = await context.runs.wait(run, WAIT_SECONDS, has_run_again)
    return await _answer(context, thread_id, run, caller, response, settled=has_run_again(run))


@router.post("/workflows/{thread_id:any}/cancel", responses=STILL_MOVING)
async def cancel_run(
    thread_id: str, context: Context, caller: Steerer, response: Response
) -> RunView:
    """Ends a run for good. Once a person's decision is being recorded, it is too late."""
    run = await find_run(context, thread_id, caller, HTTPStatus.CONFLICT)
    # The coordinator can cancel only what it has started.
    run = await context.runs.wait(run, WAIT_SECONDS, lambda run: run.state is not None)
    if run.state and run.state.has_taken_effect:
        raise conflict("too_late", "A person's decision has been, or is being, carried out.")
    if not run.is_over:
        await context.runs.tell(events.CancelRequested(requester=caller.id), run)
        run = await context.runs.wait(run, WAIT_SECONDS, lambda run: run.is_over)
    if run.state and run.is_over and run.state.status != "cancelled":
        raise conflict("too_late", f"The run is already {run.state.status}.")
    return await _answer(context, thread_id, run, caller, response, settled=run.is_over)


@router.put("/workflows/{thread_id:any}/owner")
async def set_owner(thread_id: str, body: OwnerBody, context: Context, caller: Decider) -> RunView:
    """Says whose work a screening is. It stops nobody else from deciding."""
    run = await find_run(context, thread_id, caller)
    await context.lists.set_owner(run.run_id, body.owner, caller)
    return await context.views.run(thread_id, run, caller)


@router.get("/comparison")
async def compare_runs(
    first: str, second: str, context: Context, caller: Annotated[Caller, may("read_runs")]
) -> Comparison:
    """Two runs of any workflows side by side, by their thread ids."""

    async def measured(thread_id: str) -> Measures:
        run = await find_run(context, thread_id, caller)
        view = await context.views.run(thread_id, run, caller)
        return measure(view, await context.audit.of_run(run.run_id))

    return compare(await measured(first), await measured(second))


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
    return await context.sources.cited(run, trial, criterion, citation, caller.id, lead=lead)


@router.get("/unread")
async def show_unread(
    thread_id: str,
    part: Position,
    context: Context,
    caller: Annotated[Caller, may("read_runs", "identify")],
    entry: Position = 0,
) -> SourceView:
    """An entry of one of the run's `unread` parts."""
    return await context.sources.unread(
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
    return download(*await context.sources.unread_file(run, part, entry, caller.id))


async def find_run(
    context: AppContext,
    thread_id: str,
    caller: Caller,
    if_unknown: HTTPStatus = HTTPStatus.NOT_FOUND,
) -> KnownRun:
    run = await context.runs.find(context.runs.id_of(thread_id))
    if run is None:
        raise Refusal(if_unknown, "unknown_thread", "No run has this thread_id.")
    if caller is VISITOR and not run.built_in:
        raise token_needed()
    await context.scopes.check_run(caller.scope, run)
    if run.pruned:
        raise gone()
    return run


def _effect_found(run: Run, body: RetryBody | None) -> Effect | None:
    if body is None or body.delivered is None:
        return None
    if all(step.status != "unknown" for step in run.steps.values()):
        raise conflict("nothing_unknown", "No step's effect is unknown. Retry without saying.")
    return "present" if body.delivered else "absent"


async def _answer(
    context: AppContext,
    thread_id: str,
    run: KnownRun,
    caller: Caller,
    response: Response,
    *,
    settled: bool,
    audited: bool = True,
) -> RunView:
    response.status_code = HTTPStatus.OK if settled else HTTPStatus.ACCEPTED
    return await context.views.run(thread_id, run, caller, audited=audited)
