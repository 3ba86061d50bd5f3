"""Routes that start plans, and the verbs of those who work on them."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request

from vouchline_contracts.api import Accepted, RunView
from vouchline_sdk.review import Caller
from vouchline_sdk.routes import Context, TokenRoute, may
from vouchline_workflows.team.graphs import MERGE
from vouchline_workflows.team.models.api import (
    AskBody,
    Assignment,
    ClaimBody,
    Claimed,
    FailBody,
    HandoffBody,
    HeadBody,
    HeadWanted,
    Lease,
    MessageBody,
    PlanBody,
    ReportBody,
    SubmitBody,
)
from vouchline_workflows.team.models.artifacts import Submission
from vouchline_workflows.team.review.claims import ClaimedAttempt, Claims
from vouchline_workflows.team.review.heads import Heads
from vouchline_workflows.team.review.reporting import Reporting
from vouchline_workflows.team.review.teams import project_of

Worker = Annotated[Caller, may("work")]
router = APIRouter(prefix="/v1", route_class=TokenRoute, tags=["teams"])


async def _held(claim: str, context: Context, caller: Worker) -> ClaimedAttempt:
    return await context.of(Claims).held(claim, caller)


Own = Annotated[ClaimedAttempt, Depends(_held)]


@router.post("/plans", status_code=HTTPStatus.ACCEPTED)
async def run_plan(
    body: PlanBody, context: Context, caller: Annotated[Caller, may("plan", "read_runs")]
) -> RunView:
    """Starts the plan's run, or revises the one that is open. No service runs its commands."""
    thread_id, run = await context.projects.submit(project_of(body), body, caller)
    return await context.views.run(thread_id, run, caller)


@router.post("/claims")
async def claim_task(
    body: ClaimBody, context: Context, caller: Worker, request: Request
) -> Claimed:
    return await context.of(Claims).claim(body, caller, request.is_disconnected)


@router.get("/claims")
async def show_claims(context: Context, caller: Worker) -> list[Assignment]:
    """The attempts that this token holds now, each with its last checkpoint."""
    return await context.of(Claims).current(caller)


@router.get("/heads")
async def heads_wanted(
    context: Context, _: Worker, wait: Annotated[float, Query(ge=0, le=60)] = 0
) -> list[HeadWanted]:
    """The repositories whose HEAD an approval is waiting to learn."""
    return await context.of(Heads).wanted(wait)


@router.post("/heads/{key}")
async def tell_head(
    key: Annotated[str, Path(pattern=r"^\w+$")], body: HeadBody, context: Context, _: Worker
) -> Accepted:
    await context.of(Heads).answer(key, body.commit)
    return Accepted()


@router.post("/claims/{claim}/heartbeat")
async def heartbeat(held: Own, context: Context) -> Lease:
    """409 means stop. So it does for the other verbs."""
    return await context.of(Reporting).heartbeat(held)


@router.post("/claims/{claim}/checkpoint")
async def checkpoint(held: Own, body: HandoffBody, context: Context, caller: Worker) -> Accepted:
    await context.of(Reporting).note(held, caller, None, "", body.handoff)
    return Accepted()


@router.post("/claims/{claim}/message")
async def send_message(held: Own, body: MessageBody, context: Context, caller: Worker) -> Accepted:
    await context.of(Reporting).note(held, caller, body.to, body.text, None)
    return Accepted()


@router.post("/claims/{claim}/submit")
async def submit_commit(held: Own, body: SubmitBody, context: Context) -> Accepted:
    """The commit is a candidate until a different worker has checked it."""
    await context.of(Reporting).submit(held, Submission.model_validate(dict(body)))
    return Accepted()


@router.post("/claims/{claim}/report")
async def report_on_commit(
    held: Own, body: ReportBody, context: Context, caller: Worker
) -> Accepted:
    await context.of(Reporting).report(held, body.report)
    if held.step == MERGE and held.is_current and body.report.failure:
        await context.of(Heads).follow(held.known, held.run, body.report, caller)
    return Accepted()


@router.post("/claims/{claim}/ask")
async def ask_a_person(held: Own, body: AskBody, context: Context) -> Accepted:
    """Ends the attempt, which doesn't count. The task is offered again with the answer."""
    await context.of(Reporting).set_aside(held, Submission.model_validate(dict(body)))
    return Accepted()


@router.post("/claims/{claim}/release")
async def release_task(held: Own, context: Context, body: HandoffBody | None = None) -> Accepted:
    """Ends the attempt, which doesn't count."""
    await context.of(Reporting).set_aside(held, Submission.model_validate(dict(body or {})))
    return Accepted()


@router.post("/claims/{claim}/fail")
async def fail_task(held: Own, body: FailBody, context: Context) -> Accepted:
    await context.of(Reporting).fail(held, body)
    return Accepted()
