"""A run's page, its timeline, and the forms on it."""

import re
from typing import Annotated

from fastapi import APIRouter, Path, Response

from vouchline_contracts.api import ResumeBody, RetryBody, RunView
from vouchline_contracts.views.assessments import Override
from vouchline_services.review.explanations import explain, people_in
from vouchline_services.review.http import run_routes
from vouchline_services.review.pages.guard import PageRoute
from vouchline_services.review.pages.request import PageRequest, checked, needs, redirect
from vouchline_services.review.refusals import Refusal, conflict, gone, invalid, not_found
from vouchline_services.review.runs import KnownRun
from vouchline_services.review.views import progress_of
from vouchline_workflows.screening.models.api import OUTDATED_BECAUSE
from vouchline_workflows.screening.review.worklists.lists import identity_in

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
        body = _decision(
            page, await page.context.views.run(thread_id, known, page.caller, audited=False)
        )
        await run_routes.resume_run(thread_id, body, page.context, page.caller, Response())
    except Refusal as refusal:
        return await show(page, *await find(page, run_id), refusal)
    return redirect(f"/runs/{run_id}")


@router.post("/owner")
async def set_owner(run_id: RunId, page: Decider) -> Response:
    """Answers with the page itself, since a redirect would lose what was typed into it."""
    found = await find(page, run_id)
    try:
        await page.context.lists.set_owner(run_id, page.field("owner") or None, page.caller)
    except Refusal as refusal:
        return await show(page, *found, refusal)
    return await show(page, *found)


@router.get("/owner")
@router.get("/decision")
async def back_to_the_run(run_id: RunId, page: Reader) -> Response:
    """These stay in the address bar after a form's answer."""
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
    await page.context.scopes.check_run(page.caller.scope, known)
    if known.pruned:
        raise gone()
    return await page.context.views.thread_of(known), known


async def show(
    page: PageRequest, thread_id: str, known: KnownRun, problem: Refusal | None = None
) -> Response:
    context = page.context
    run = await context.views.run(thread_id, known, page.caller)
    label = await context.views.label_of(known) if page.may("identify") else None
    decided = run.earlier_decision and run.earlier_decision.thread_id
    return page.render(
        [f"{run.workflow}_run.html", "any_run.html"],
        problem,
        run=run,
        identity=label and identity_in(label),
        earlier=run.supersedes and context.runs.id_of(run.supersedes),
        later=run.superseded_by and context.runs.id_of(run.superseded_by),
        decided=decided and context.runs.id_of(decided),
        previews=run.study and (await context.studies.previews(known, page.caller)).gates,
        causes=OUTDATED_BECAUSE,
        newly_held=_newly_held(page, run),
        owner_id=await context.lists.owner_of(known.run_id),
        reviewers=await context.tokens.reviewers(),
        **await _timeline(page, known),
    )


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


def _decision(page: PageRequest, run: RunView) -> ResumeBody:
    if page.field("decision") not in ("approve", "reject"):
        raise invalid("invalid_request", "Choose Approve or Reject.")
    approved = page.field("decision") == "approve"
    body = checked(
        ResumeBody,
        approved=approved,
        comment=page.field("comment"),
        digest=page.field("digest"),
        refer=page.fields("refer") if approved else "",
        overrides=_overrides(page, run),
        cleared=page.fields("cleared"),
    )
    if run.status == "paused_for_human_review" and _newly_held(page, run) & {*(body.refer or ())}:
        detail = "Someone has decided on this patient since you opened the page."
        raise conflict("decided_meanwhile", f"{detail} Read that before you refer.")
    for each in run.candidates:
        # Its box was ticked by the page, and may have been overlooked.
        is_ticked = each.recommendation == "candidate" and each.trial_id in (body.refer or ())
        if is_ticked and each.with_overrides(body.overrides).outcome == "not_eligible":
            detail = f"Your override rules the patient out of {each.trial_id}"
            raise invalid("invalid_referral", f"{detail}, but it is still ticked for referral.")
    return body


def _newly_held(page: PageRequest, run: RunView) -> set[str]:
    """The page that sent the form may have ticked these itself."""
    return {each.trial_id for each in run.holds if not each.is_final} - {*page.fields("held")}


def _overrides(page: PageRequest, run: RunView) -> list[Override]:
    overrides = []
    for place, candidate in enumerate(run.candidates):
        for position, verdict in enumerate(candidate.criteria):
            status = page.field(f"status-{place}-{position}")
            reason = page.field(f"reason-{place}-{position}")
            if bool(status) != bool(reason):
                lacking, text = "reason" if status else "verdict", re.sub(r"\s+", " ", verdict.text)
                raise invalid("invalid_override", f'The override of "{text}" needs a {lacking}.')
            if status:
                where = {"trial_id": candidate.trial_id, "criterion": position}
                overrides.append(checked(Override, status=status, reason=reason, **where))
    return overrides
