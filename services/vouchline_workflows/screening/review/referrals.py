"""Works out which trials a decision refers to."""

from collections.abc import Sequence

from vouchline_contracts.api import Hold, ResumeBody
from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.runs import Review
from vouchline_contracts.views.assessments import Candidate, Override
from vouchline_sdk.review import AppContext, Caller, KnownRun, conflict, invalid
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.review.clearances import with_clearances
from vouchline_workflows.screening.review.holds import Holds


async def with_referrals(
    context: AppContext,
    decision: ReviewDecision,
    run: KnownRun,
    pause: Review,
    body: ResumeBody,
    caller: Caller,
) -> ReviewDecision:
    shown = pause.shown.get("assessment")
    assessment = await context.artifacts.get(Assessment, shown) if shown else None
    candidates = assessment.candidates if assessment else ()
    body = with_clearances(body, assessment)
    refer = _referrals(_overridden(candidates, body.overrides), body)
    holds: Sequence[Hold] = ()
    if refer and pause.is_open:
        holds = (await context.of(Holds).of(run, candidates, caller)).holds
    refer = _not_held(refer, holds, named=body.refer is not None)
    is_new = {*refer} - {each.trial_id for each in holds if each.is_final}
    if is_new and run.state and "send_referrals" in run.state.steps:
        caller.require("send")
    said = {"refer": refer, "overrides": body.overrides, "cleared": body.cleared}
    return decision.model_copy(update=said | {"built_in": run.built_in})


def _overridden(candidates: Sequence[Candidate], overrides: Sequence[Override]) -> list[Candidate]:
    counts = {each.trial_id: len(each.criteria) for each in candidates}
    for each in overrides:
        if each.criterion >= counts.get(each.trial_id, 0):
            detail = f"This run has no criterion {each.criterion} of {each.trial_id}."
            raise invalid("invalid_override", f"{detail} They are counted from 0.")
    if len({(each.trial_id, each.criterion) for each in overrides}) < len(overrides):
        raise invalid("invalid_override", "A criterion is overridden twice.")
    return [each.with_overrides(overrides) for each in candidates]


def _referrals(candidates: Sequence[Candidate], body: ResumeBody) -> tuple[str, ...]:
    if not body.approved:
        if body.refer:
            raise invalid("invalid_referral", "A rejection refers to no trial.")
        return ()
    if body.refer is None:
        return tuple(each.trial_id for each in candidates if each.outcome == "candidate")
    assessed = {each.trial_id for each in candidates}
    wanted = [named if named in assessed else named.upper() for named in body.refer]
    if others := [trial_id for trial_id in wanted if trial_id not in assessed]:
        raise invalid("invalid_referral", f"Not assessed in this run: {', '.join(others)}.")
    return tuple(dict.fromkeys(wanted))


def _not_held(refer: Sequence[str], holds: Sequence[Hold], *, named: bool) -> tuple[str, ...]:
    """One that was made before stays in, so that the log records it as a repeat."""
    if named and (death := next((each for each in holds if each.reason == "has_died"), None)):
        raise conflict("patient_has_died", death.message)
    for each in holds:
        # An approval without the referral would take the patient out of the queue for good.
        if each.reason == "likely_duplicate" and each.trial_id in refer:
            raise conflict("likely_duplicate", each.message)
    held = {each.trial_id for each in holds if each.reason != "already_referred"}
    return tuple(each for each in refer if named or each not in held)
