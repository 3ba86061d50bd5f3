"""Routes that start, show and answer runs."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from starlette.convertors import PathConvertor, register_url_convertor

from vouchline_contracts import events
from vouchline_contracts.api import ResumeBody, RetryBody, RunBody, RunView
from vouchline_contracts.comparisons import Comparison, Measures
from vouchline_contracts.runs import Effect, Run
from vouchline_services.review.comparisons import compare, measure
from vouchline_services.review.context import AppContext
from vouchline_services.review.http.guard import Context, DemoRoute, TokenRoute, may, token_needed
from vouchline_services.review.projects import Project
from vouchline_services.review.runs import KnownRun
from vouchline_services.review.tokens import VISITOR, Caller
from vouchline_shared.artifacts import kind_of
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import checked
from vouchline_shared.refusals import Refusal, conflict, gone, invalid, not_found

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


@router.post("/runs", status_code=HTTPStatus.ACCEPTED)
async def start_run(
    body: RunBody, context: Context, caller: Annotated[Caller, may("run", "read_runs")]
) -> RunView:
    """Starts a plugin's workflow from a file's content, or revises the file's open run."""
    hooks = context.hooks(body.workflow)
    if not (hooks.graph and hooks.request):
        detail = f"This stack has no workflow {body.workflow} that starts from a file."
        raise not_found("unknown_workflow", f"{detail} Start it with `up --with PLUGIN`.")
    try:
        request = checked(hooks.request, body.input, body.name)
    except InputError as error:
        raise invalid("invalid_request", str(error)) from None
    project = Project(body.name, body.path, hooks.graph, {kind_of(hooks.request): request})
    return await context.views.run(*await context.projects.submit(project, body, caller), caller)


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
    return await answer_with(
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
    context.hooks(run.workflow).check_retry(run.state, caller)
    recoveries = len(run.state.recovery_events)

    def has_run_again(run: KnownRun) -> bool:
        is_taken_in = run.state is not None and len(run.state.recovery_events) > recoveries
        return is_taken_in and run.has_done_its_part

    await context.runs.tell(events.RetryRequested(requester=caller.id, effect=effect), run)
    run = await context.runs.wait(run, WAIT_SECONDS, has_run_again)
    return await answer_with(context, thread_id, run, caller, response, settled=has_run_again(run))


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
    return await answer_with(context, thread_id, run, caller, response, settled=run.is_over)


@router.get("/comparison")
async def compare_runs(
    first: str, second: str, context: Context, caller: Annotated[Caller, may("read_runs")]
) -> Comparison:
    """Two runs of any workflows side by side, by their thread ids."""

    async def measured(thread_id: str) -> Measures:
        run = await find_run(context, thread_id, caller)
        view = await context.views.run(thread_id, run, caller)
        own = context.hooks(run.workflow).measures(view)
        return measure(view, await context.audit.of_run(run.run_id), own)

    return compare(await measured(first), await measured(second))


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
    await context.check_scope(run, caller.scope)
    if run.pruned:
        raise gone()
    return run


def _effect_found(run: Run, body: RetryBody | None) -> Effect | None:
    if body is None or body.delivered is None:
        for step in run.workflow.steps:
            if run.steps[step.name].status == "unknown" and not step.idempotent:
                detail = f"{step.name} may have taken effect. Find out, and say whether it was"
                raise conflict("effect_unknown", f"{detail} `delivered`.")
        return None
    if all(step.status != "unknown" for step in run.steps.values()):
        raise conflict("nothing_unknown", "No step's effect is unknown. Retry without saying.")
    return "present" if body.delivered else "absent"


async def answer_with(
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
