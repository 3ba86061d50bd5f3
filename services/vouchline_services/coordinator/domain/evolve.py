"""Folds decisions into a run's state. Replaying them always gives the same state."""

from typing import assert_never

from vouchline_contracts import events
from vouchline_contracts.runs import (
    Carried,
    Ended,
    Gate,
    How,
    References,
    Result,
    Review,
    Run,
    StepState,
)
from vouchline_contracts.workflows import Step

_RESULT_BY_GATE: dict[Gate, Result] = {
    "passed": "verified",
    "needs_review": "conflict",
    "blocked": "rejected",
}


def evolve(run_id: str, run: Run | None, decision: events.Decision) -> Run:
    if isinstance(decision, events.RunStarted):
        return _start(run_id, decision)
    if run is None:
        raise ValueError(f"{decision.NAME} comes before the start of run {run_id}")
    run = _apply(run, decision)
    status = run.status
    if status in ("running", "paused_for_human_review"):
        status = "paused_for_human_review" if run.open_review and not is_busy(run) else "running"
    return run.model_copy(update={"version": run.version + 1, "status": status})


def is_busy(run: Run, *, with_outside_workers: bool = True) -> bool:
    """Whether a machine is at work, or soon will be."""
    states = (
        run.steps[step.name]
        for step in run.workflow.steps
        if not step.human and (with_outside_workers or not step.claimed)
    )
    return any(each.status == "running" or each.retry_at or each.offered for each in states)


def _start(run_id: str, started: events.RunStarted) -> Run:
    carried = started.carried or Carried(steps={})
    return Run(
        run_id=run_id,
        version=1,
        workflow=started.workflow,
        inputs=started.inputs,
        steps={
            step.name: carried.steps.get(step.name) or _fresh(step, 0, carried.history)
            for step in started.workflow.steps
        },
        supersedes=started.supersedes,
        traceparent=started.traceparent,
        history=carried.history,
    )


def _fresh(step: Step, attempts: int, history: tuple[Ended, ...]) -> StepState:
    """Attempts go on counting from the history, so that a number never names two."""
    made = max([attempts, *(each.attempt for each in history if each.step == step.name)])
    return StepState(attempt=made, last_attempt_allowed=made + step.max_attempts)


def _apply(run: Run, decision: events.Decision) -> Run:
    match decision:
        case events.AttemptAssigned(step=name, attempt=attempt, inputs=inputs):
            cleared = {"failure": None, "retry_at": None, "started_at": None, "effect": None}
            if decision.worker:
                run = _change(
                    run, name, offered=False, worker=decision.worker, claim=decision.claim
                )
            return _change(run, name, status="running", attempt=attempt, inputs=inputs, **cleared)
        case events.StepOffered(step=name):
            return _change(run, name, status="not_started", offered=True, retry_at=None)
        case events.AttemptSetAside(step=name):
            run = _remember(run, name, "set_aside", decision.outputs)
            one_more = run.steps[name].last_attempt_allowed + 1
            return _change(
                run, name, status="not_started", lease_until=None, last_attempt_allowed=one_more
            )
        case events.RunRevised():
            return _revise(run, decision)
        case events.LeaseGranted(step=name, started_at=started_at, until=until):
            return _change(
                run, name, started_at=started_at, lease_until=until, stage=decision.stage
            )
        case events.ResultAccepted():
            return _accept_result(run, decision)
        case events.AttemptFailed(step=name, code=code):
            run = _remember(run, name, "failed", decision.outputs or {}, code)
            status = "unknown" if decision.effect_unknown else "failed"
            return _change(run, name, status=status, failure=code, lease_until=None)
        case events.RetryScheduled(step=name, at=at):
            run = _change(run, name, retry_at=at, retries=run.steps[name].retries + 1)
            return _recover(run, decision.recovery_event)
        case events.ReviewRequested():
            return _open_review(run, decision)
        case events.ReviewAccepted():
            return _close_review(run, decision)
        case events.StepsReopened():
            return _reopen(run, decision)
        case events.RunHalted(status=halted):
            return run.model_copy(update={"status": halted})
        case events.RunFinished(status=final):
            return _finish(run).model_copy(update={"status": final})
        case events.InputRefused() | events.RunStarted():
            return run
    assert_never(decision)


def _change(run: Run, name: str, **changes: object) -> Run:
    steps = run.steps | {name: run.steps[name].model_copy(update=changes)}
    return run.model_copy(update={"steps": steps})


def _recover(run: Run, recovery_event: str) -> Run:
    return run.model_copy(update={"recovery_events": (*run.recovery_events, recovery_event)})


def _remember(
    run: Run, name: str, how: How, outputs: References, failure: str | None = None
) -> Run:
    state = run.steps[name]
    if state.worker is None:
        return run
    ended = Ended(
        step=name,
        attempt=state.attempt,
        worker=state.worker,
        inputs=state.inputs,
        outputs=outputs,
        how=how,
        failure=failure,
    )
    return run.model_copy(update={"history": (*run.history, ended)})


def _accept_result(run: Run, accepted: events.ResultAccepted) -> Run:
    run = _change(
        _remember(run, accepted.step, "delivered", accepted.outputs),
        accepted.step,
        status="completed",
        result="candidate",
        outputs=accepted.outputs,
        outcome=accepted.outcome,
        stage=None,
        lease_until=None,
    )
    return _set_gate(run, accepted.step, accepted.gate) if accepted.gate else run


def _set_gate(run: Run, name: str, gate: Gate) -> Run:
    step = run.workflow.step(name)
    # A gate over several steps may name the one at fault.
    outcome = run.steps[name].outcome or ""
    at_fault = step.back_to.get(outcome, outcome) if gate == "blocked" else ""
    for verified in (at_fault,) if at_fault in step.verifies else step.verifies:
        run = _change(run, verified, result=_RESULT_BY_GATE[gate])
    return _change(run, name, gate=gate)


def _open_review(run: Run, requested: events.ReviewRequested) -> Run:
    name = requested.step
    if run.workflow.step(name).human:
        attempt = run.steps[name].attempt + 1
        run = _change(run, name, status="running", attempt=attempt, inputs=requested.shown)
    review = Review(
        id=requested.review_id,
        step=name,
        digest=requested.digest,
        shown=requested.shown,
        question=requested.question,
    )
    return run.model_copy(update={"reviews": (*run.reviews, review)})


def _close_review(run: Run, accepted: events.ReviewAccepted) -> Run:
    name = accepted.step
    answer: dict[str, object] = {"approved": accepted.approved, "reviewer": accepted.reviewer}
    if any(review.question and review.id == accepted.review_id for review in run.reviews):
        answer["answer"] = accepted.outputs
    else:
        run = _change(
            run,
            name,
            status="completed",
            outputs=run.steps[name].outputs | accepted.outputs,
            outcome="approved" if accepted.approved else "rejected",
        )
    if run.steps[name].gate == "needs_review":
        run = _set_gate(run, name, "passed" if accepted.approved else "blocked")
    reviews = tuple(
        review.model_copy(update=answer) if review.id == accepted.review_id else review
        for review in run.reviews
    )
    return run.model_copy(update={"reviews": reviews})


def _reopen(run: Run, reopened: events.StepsReopened) -> Run:
    # Attempt numbers go on counting, so that results of the earlier round stay stale.
    fresh = {
        name: StepState(
            attempt=run.steps[name].attempt,
            retries=run.steps[name].retries,
            last_attempt_allowed=last_allowed,
            feedback=reopened.feedback if name == reopened.target else {},
            effect=reopened.effect if name == reopened.target else None,
        )
        for name, last_allowed in reopened.steps.items()
    }
    reviews = tuple(_withdraw(review) if review.step in fresh else review for review in run.reviews)
    changes = {"steps": run.steps | fresh, "reviews": reviews, "status": "running"}
    return _recover(run.model_copy(update=changes), reopened.recovery_event)


def _revise(run: Run, revised: events.RunRevised) -> Run:
    kept = {step.name for step in revised.workflow.steps}
    for name in (each for each in run.steps if each not in kept):
        # It may come back, and then no old claim must fit.
        if run.steps[name].status == "running":
            run = _remember(run, name, "set_aside", {})
    steps = {}
    for step in revised.workflow.steps:
        if step.name in revised.outdated:
            made = run.steps[step.name].attempt if step.name in run.steps else 0
            steps[step.name] = _fresh(step, made, run.history)
        else:
            steps[step.name] = run.steps[step.name]
    standing = steps.keys() - revised.outdated
    reviews = tuple(each if each.step in standing else _withdraw(each) for each in run.reviews)
    changes = {"workflow": revised.workflow, "inputs": revised.inputs, "status": "running"}
    return run.model_copy(update=changes | {"steps": steps, "reviews": reviews})


def _finish(run: Run) -> Run:
    """Leaves nothing open: a run may be cancelled or rejected while steps are under way."""
    for name, state in run.steps.items():
        if state.status == "running":
            run = _change(run, name, status="failed", failure="abandoned", lease_until=None)
        elif state.retry_at or state.offered:
            run = _change(run, name, retry_at=None, offered=False)
    reviews = tuple(_withdraw(review) if review.is_open else review for review in run.reviews)
    return run.model_copy(update={"reviews": reviews})


def _withdraw(review: Review) -> Review:
    return review.model_copy(update={"withdrawn": True})
