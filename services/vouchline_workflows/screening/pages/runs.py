"""What a screening's page adds to that of any run."""

import re

from fastapi import APIRouter, Response

from vouchline_clinical.records import identity_in
from vouchline_contracts.api import ResumeBody, RunView
from vouchline_contracts.model import Json
from vouchline_contracts.views.assessments import Override
from vouchline_sdk.pages import (
    Decider,
    PageRequest,
    PageRoute,
    RunId,
    back_to_the_run,
    checked,
    find,
    show,
)
from vouchline_sdk.review import KnownRun, Refusal, conflict, invalid
from vouchline_workflows.screening.models.api import OUTDATED_BECAUSE
from vouchline_workflows.screening.review.evidence import Sources
from vouchline_workflows.screening.review.parts import Screening

router = APIRouter(prefix="/runs/{run_id}", route_class=PageRoute)
router.get("/owner")(back_to_the_run)


@router.post("/owner")
async def set_owner(run_id: RunId, page: Decider) -> Response:
    """Answers with the page itself, since a redirect would lose what was typed into it."""
    found = await find(page, run_id)
    try:
        await page.of(Screening).lists.set_owner(run_id, page.field("owner") or None, page.caller)
    except Refusal as refusal:
        return await show(page, *found, refusal)
    return await show(page, *found)


async def page_values(page: PageRequest, run: KnownRun, view: RunView) -> Json:
    context, screening = page.context, page.of(Screening)
    label = await page.of(Sources).label_of(run) if page.may("identify") else None
    decided = view.earlier_decision and view.earlier_decision.thread_id
    return {
        "identity": label and identity_in(label),
        "earlier": view.supersedes and context.runs.id_of(view.supersedes),
        "later": view.superseded_by and context.runs.id_of(view.superseded_by),
        "decided": decided and context.runs.id_of(decided),
        "causes": OUTDATED_BECAUSE,
        "newly_held": _newly_held(page, view),
        "owner_id": await screening.lists.owner_of(run.run_id),
        "reviewers": await context.tokens.reviewers(),
    }


def read_form(page: PageRequest, view: RunView, body: ResumeBody) -> ResumeBody:
    body = checked(
        ResumeBody,
        **body.model_dump(exclude_defaults=True),
        refer=page.fields("refer") if body.approved else "",
        overrides=_overrides(page, view),
        cleared=page.fields("cleared"),
    )
    if view.status == "paused_for_human_review" and _newly_held(page, view) & {*(body.refer or ())}:
        detail = "Someone has decided on this patient since you opened the page."
        raise conflict("decided_meanwhile", f"{detail} Read that before you refer.")
    for each in view.candidates:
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
