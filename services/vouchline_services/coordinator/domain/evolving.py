"""Folds decisions into a run's state. Replaying them always gives the same state."""

from typing import assert_never

from vouchline_contracts import events
from vouchline_contracts.runs import Gate, Result, Review, Run, StepState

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


def is_busy(run: Run) -> bool:
    """Whether a worker has a step, or soon will."""
    return any(
        run.steps[step.name].status == "running" or run.steps[step.name].retry_at
        for step in run.workflow.steps
        if not step.human
    )


def _start(run_id: str, started: events.RunStarted) -> Run:
    return Run(
        run_id=run_id,
        version=1,
        workflow=started.workflow,
        inputs=started.inputs,
        steps={
            step.name: StepState(last_attempt_allowed=step.max_attempts)
            for step in started.workflow.steps
        },
        supersedes=started.supersedes,
        traceparent=started.traceparent,
    )


def _apply(run: Run, decision: events.Decision) -> Run:
    match decision:
        case events.AttemptAssigned(step=name, attempt=attempt, inputs=inputs):
            cleared = {"failure": None, "retry_at": None, "started_at": None, "effect": None}
            return _change(run, name, status="running", attempt=attempt, inputs=inputs, **cleared)
        case events.LeaseGranted(step=name, started_at=started_at, until=until):
            return _change(run, name, started_at=started_at, lease_until=until)
        case events.ResultAccepted():
            return _accept_result(run, decision)
        case events.AttemptFailed(step=name, code=code):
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


def _accept_result(run: Run, accepted: events.ResultAccepted) -> Run:
    run = _change(
        run,
        accepted.step,
        status="completed",
        result="candidate",
        outputs=accepted.outputs,
        outcome=accepted.outcome,
        lease_until=None,
    )
    return _set_gate(run, accepted.step, accepted.gate) if accepted.gate else run


def _set_gate(run: Run, name: str, gate: Gate) -> Run:
    for verified in run.workflow.step(name).verifies:
        run = _change(run, verified, result=_RESULT_BY_GATE[gate])
    return _change(run, name, gate=gate)


def _open_review(run: Run, requested: events.ReviewRequested) -> Run:
    name = requested.step
    if run.workflow.step(name).human:
        attempt = run.steps[name].attempt + 1
        run = _change(run, name, status="running", attempt=attempt, inputs=requested.shown)
    review = Review(
        id=requested.review_id, step=name, digest=requested.digest, shown=requested.shown
    )
    return run.model_copy(update={"reviews": (*run.reviews, review)})


def _close_review(run: Run, accepted: events.ReviewAccepted) -> Run:
    name = accepted.step
    run = _change(
        run,
        name,
        status="completed",
        outputs=run.steps[name].outputs | accepted.outputs,
        outcome="approved" if accepted.approved else "rejected",
    )
    if run.steps[name].gate == "needs_review":
        run = _set_gate(run, name, "passed" if accepted.approved else "blocked")
    answer = {"approved": accepted.approved, "reviewer": accepted.reviewer}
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


def _finish(run: Run) -> Run:
    """Leaves nothing open: a run may be cancelled or rejected while steps are under way."""
    for name, state in run.steps.items():
        if state.status == "running":
            run = _change(run, name, status="failed", failure="abandoned", lease_until=None)
        elif state.retry_at:
            run = _change(run, name, retry_at=None)
    reviews = tuple(_withdraw(review) if review.is_open else review for review in run.reviews)
    return run.model_copy(update={"reviews": reviews})


def _withdraw(review: Review) -> Review:
    return review.model_copy(update={"withdrawn": True})
