"""A run's page, its timeline, and the forms on it."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from vouchline_contracts.api import ResumeBody, RetryBody
from vouchline_services.review.explanations import explain, people_in
from vouchline_services.review.http import run_routes
from vouchline_services.review.pages.guard import PageRoute
from vouchline_services.review.pages.request import PageRequest, checked, needs, redirect
from vouchline_services.review.runs import KnownRun
from vouchline_services.review.views import progress_of
from vouchline_shared.refusals import Refusal, gone, invalid, not_found

router = APIRouter(prefix="/runs/{run_id}", route_class=PageRoute)
RunId = Annotated[str, Path(pattern=r"^\w{1,64}$")]
Reader = Annotated[PageRequest, needs("read_runs")]
Decider = Annotated[PageRequest, needs("read_runs", "decide")]
Steerer = Annotated[PageRequest, needs("read_runs", "steer")]


@router.get("")
async def run_page(run_id: RunId, page: Reader) -> Response:
    return await show(page, *await find(page, run_id))


@router.get("/timeline")
async def timeline(run_id: RunId, page: Reader) -> Response:
    """Holds no patient data, so following it adds nothing to the audit."""
    _, known = await find(page, run_id)
    return page.render("timeline.html", None, **await _timeline(page, known))


@router.post("/decision")
async def decide(run_id: RunId, page: Decider) -> Response:
    thread_id, known = await find(page, run_id)
    try:
        view = await page.context.views.run(thread_id, known, page.caller, audited=False)
        body = page.context.hooks(known.workflow).read_form(page, view, _decision(page))
        await run_routes.resume_run(thread_id, body, page.context, page.caller, Response())
    except Refusal as refusal:
        return await show(page, *await find(page, run_id), refusal)
    return redirect(f"/runs/{run_id}")


@router.get("/decision")
async def back_to_the_run(run_id: RunId, page: Reader) -> Response:
    """This stays in the address bar after a form's answer."""
    return redirect(f"/runs/{run_id}")


@router.post("/retry")
async def retry(run_id: RunId, page: Steerer) -> Response:
    thread_id, _ = await find(page, run_id)
    body = RetryBody(delivered={"yes": True, "no": False}.get(page.field("delivered")))
    await run_routes.retry_run(thread_id, page.context, page.caller, Response(), body)
    return redirect(f"/runs/{run_id}")


@router.post("/cancel")
async def cancel(run_id: RunId, page: Steerer) -> Response:
    thread_id, _ = await find(page, run_id)
    await run_routes.cancel_run(thread_id, page.context, page.caller, Response())
    return redirect(f"/runs/{run_id}")


async def find(page: PageRequest, run_id: str) -> tuple[str, KnownRun]:
    """With its thread_id, which addresses leave out because it may hold anything."""
    known = await page.context.runs.find(run_id)
    if known is None or "thread" not in known.request.inputs:
        raise not_found("unknown_run", "There is no run at this address.")
    await page.context.check_scope(known, page.caller.scope)
    if known.pruned:
        raise gone()
    return await page.context.views.thread_of(known), known


async def show(
    page: PageRequest, thread_id: str, known: KnownRun, problem: Refusal | None = None
) -> Response:
    hooks = page.context.hooks(known.workflow)
    run = await page.context.views.run(thread_id, known, page.caller)
    values = await hooks.page_values(page, known, run) | await _timeline(page, known)
    return page.render(hooks.page, problem, run=run, **values)


async def _timeline(page: PageRequest, known: KnownRun) -> dict[str, object]:
    links = await page.context.audit.of_run(known.run_id, at_once=True)
    happenings = explain(links, await page.context.tokens.names(people_in(links)))
    logged = max((each.version or 0 for each in happenings), default=0)
    progress = progress_of(known)
    return {
        "known": known,
        "progress": progress,
        "happenings": happenings,
        "is_complete": known.is_over and logged >= progress["version"],
    }


def _decision(page: PageRequest) -> ResumeBody:
    if page.field("decision") not in ("approve", "reject"):
        raise invalid("invalid_request", "Choose Approve or Reject.")
    said = {name: page.field(name) for name in ("comment", "digest")}
    return checked(ResumeBody, approved=page.field("decision") == "approve", **said)
