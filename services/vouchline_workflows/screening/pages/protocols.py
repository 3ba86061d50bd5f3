"""The catalogue, and the drafts in which a person corrects or amends a protocol."""

from collections.abc import Iterator
from typing import Annotated
from urllib.parse import quote
from uuid import uuid4

from fastapi import APIRouter, Response

from vouchline_contracts.api import ResumeBody
from vouchline_contracts.events import CancelRequested
from vouchline_contracts.views.protocols import ProtocolProposal, wording
from vouchline_sdk.pages import (
    PAGE_SIZE,
    PageRequest,
    PageRoute,
    Reader,
    RunId,
    checked,
    find,
    needs,
    redirect,
    show,
)
from vouchline_sdk.review import Refusal, conflict, invalid
from vouchline_sdk.routes import resume_run
from vouchline_workflows.screening.api.log import Offset
from vouchline_workflows.screening.models.protocols import RuleEdit, listed_wording
from vouchline_workflows.screening.models.worklists import ProtocolBody
from vouchline_workflows.screening.review.protocols import Protocols

router = APIRouter(route_class=PageRoute)
Publisher = Annotated[PageRequest, needs("read_runs", "publish")]
COMPILE_SECONDS = 10


@router.get("/trials")
async def trials_page(page: Reader, offset: Offset = 0) -> Response:
    words = page.asked("search")
    found = await page.of(Protocols).search(words, offset, PAGE_SIZE, page.caller.scope)
    drafts = await page.of(Protocols).drafts() if page.may("publish") else []
    return page.render("trials.html", found=found, drafts=drafts, offset=offset)


@router.get("/trials/{trial_id:path}")
async def trial_page(trial_id: str, page: Reader) -> Response:
    protocol = await page.of(Protocols).view(trial_id, page.caller.scope)
    return page.render("trial.html", protocol=protocol)


@router.get("/protocols/new")
async def paste_page(page: Publisher) -> Response:
    return await _paste_form(page, page.asked("trial"))


@router.post("/protocols")
async def start_draft(page: Publisher) -> Response:
    trial_id, criteria = page.field("trial"), page.field("criteria")
    try:
        if trial_id:
            amended = {"criteria": criteria, "based_on": page.field("based_on")}
            return await _propose(page, checked(ProtocolBody, trial=trial_id, **amended))
        if await page.of(Protocols).has(page.field("id")):
            raise conflict("trial_exists", "A trial has this id already. Amend it from its page.")
        pasted = {name: page.field(name) for name in ("id", "title", "criteria")}
        pasted |= {"synthetic": "yes"} if page.field("synthetic") else {}
        conditions = [each for each in page.field("conditions").split(";") if each.strip()]
        return await _propose(page, ProtocolBody(protocol=pasted | {"conditions": conditions}))
    except Refusal as refusal:
        return await _paste_form(page, trial_id, refusal)


@router.post("/runs/{run_id}/rules")
async def revise_draft(run_id: RunId, page: Publisher) -> Response:
    """Edits make a new draft, so that what is approved has always been read back first."""
    context = page.context
    thread_id, known = await find(page, run_id)
    draft = await context.of(Protocols).draft_of(known)
    proposal = (await context.views.run(thread_id, known, page.caller, audited=False)).proposal
    try:
        edits = _edits(page, proposal) if proposal else []
        target = _edited_target(page, proposal) if proposal else None
        if page.field("decision") == "approve" and not (edits or target):
            page.caller.require("decide")
            if proposal and proposal.questions and not page.field("no-exclusions"):
                detail = "Say that the protocol has no exclusions, or mark those that it has."
                raise invalid("answer_missing", detail)
            approval = checked(ResumeBody, approved=True, digest=page.field("digest"))
            run = await resume_run(thread_id, approval, context, page.caller, Response())
            published = f"/trials/{quote(draft.trial_id, safe='')}"
            return redirect(published if run.status == "approved" else f"/runs/{run_id}")
        if proposal and (draft.protocol or draft.criteria_text):
            await context.of(Protocols).check_not_amended(draft.trial_id, proposal.based_on)
        latest = {wording(each): each for each in (*draft.edits, *_drafted(proposal), *edits)}
        body = checked(
            ProtocolBody,
            trial=None if draft.protocol else draft.trial_id,
            protocol=draft.protocol,
            criteria=draft.criteria_text,
            edits=[*latest.values()],
            target=target or draft.target,
        )
        response = await _propose(page, body)
    except Refusal as refusal:
        return await show(page, thread_id, known, refusal)
    if not known.is_over:
        await context.runs.tell(CancelRequested(requester=page.caller.id), known)
    return response


async def _paste_form(page: PageRequest, trial_id: str, problem: Refusal | None = None) -> Response:
    protocol = await page.of(Protocols).view(trial_id, page.caller.scope) if trial_id else None
    version = protocol.versions[0].version if protocol and protocol.versions else ""
    return page.render("paste.html", problem, trial=protocol and protocol.trial, version=version)


async def _propose(page: PageRequest, body: ProtocolBody) -> Response:
    run = await page.of(Protocols).propose(f"protocol-{uuid4().hex[:12]}", body, page.caller)
    return redirect(f"/runs/{(await page.context.runs.wait(run, COMPILE_SECONDS)).run_id}")


def _edited_target(page: PageRequest, proposal: ProtocolProposal) -> str | None:
    written = page.field("target")
    is_rewritten = "target" in page.form and written != proposal.editable_target.strip()
    return (written or "automatic") if is_rewritten else None


def _drafted(proposal: ProtocolProposal | None) -> Iterator[RuleEdit]:
    """The model's rules go on into the next draft as they were read, and it isn't asked again."""
    for each in proposal.criteria if proposal else ():
        if each.drafted_by:
            kind, text, cohort = listed_wording(each.criterion)
            named = {"kind": kind, "text": text, "cohort": cohort or None}
            yield checked(RuleEdit, rule=each.editable, drafted_by=each.drafted_by, **named)


def _edits(page: PageRequest, proposal: ProtocolProposal) -> list[RuleEdit]:
    edits = []
    for position, each in enumerate(proposal.criteria):
        name = f"rule-{position}"
        is_rewritten = name in page.form and page.field(name) != each.editable.strip()
        new_kind = page.field(f"kind-{position}")
        if is_rewritten or new_kind:
            kind, text, cohort = listed_wording(criterion := each.criterion)
            edit = {"kind": kind, "text": text, "cohort": cohort or None}
            # This edit replaces any earlier one of the draft's, which may have set the kind.
            edit["new_kind"] = new_kind or (criterion.kind if criterion.listed_as else None)
            rule = page.field(name) if is_rewritten else None
            edits.append(checked(RuleEdit, rule=rule or None, **edit))
    return edits
