"""What follows from a run's state alone: the next steps, a pause, or the end."""

from datetime import datetime

from vouchline_contracts import events
from vouchline_contracts.model import content_digest
from vouchline_contracts.runs import TERMINAL, References, Run
from vouchline_contracts.workflows import Step
from vouchline_services.coordinator.domain.evolve import is_busy


def next_move(run: Run, now: datetime) -> events.Decision | None:
    if run.status in TERMINAL or run.status in ("failed", "blocked"):
        return None
    for step in run.workflow.steps:
        if sent_back := _send_back(run, step):
            return sent_back
    rejected = any(review.approved is False and not review.withdrawn for review in run.reviews)
    remaining = [
        step
        for step in run.workflow.steps
        if not rejected or step.after_rejection or run.steps[step.name].retry_at
        if not (rejected and step.claimed)
    ]
    for step in remaining:
        if move := _move_step(run, step, now):
            return move
    if is_busy(run, with_outside_workers=not rejected) or (run.open_review and not rejected):
        return None
    return _conclude(run, remaining, rejected)


def reopen(run: Run, target: str, recovery_event: str, *, refill: bool) -> events.StepsReopened:
    """Without `refill` the target keeps its limit of attempts, which bounds a loop."""
    steps = {
        name: run.steps[name].attempt + run.workflow.step(name).max_attempts
        for name in (target, *run.workflow.downstream(target))
    }
    if not refill:
        steps[target] = run.steps[target].last_attempt_allowed
    return events.StepsReopened(steps=steps, target=target, recovery_event=recovery_event)


def _send_back(run: Run, step: Step) -> events.StepsReopened | None:
    state = run.steps[step.name]
    outcome = state.outcome or state.gate
    target = step.back_to.get(outcome or "")
    if target is None or run.steps[target].attempt >= run.steps[target].last_attempt_allowed:
        return None
    recovery_event = f"{step.name}_{outcome}_back_to_{target}_{run.steps[target].attempt}"
    reopened = reopen(run, target, recovery_event, refill=False)
    return reopened.model_copy(update={"feedback": state.outputs})


def _move_step(run: Run, step: Step, now: datetime) -> events.Decision | None:
    state = run.steps[step.name]
    if state.gate == "needs_review":
        return None if _is_asked(run, step) else ask(run, step, state.inputs | state.outputs)
    starts = state.status == "not_started" and all(_is_done(run, need) for need in step.needs)
    if not starts and not (state.retry_at and state.retry_at <= now):
        return None
    if step.human:
        return ask(run, step, _inputs(run, step))
    if step.claimed:
        return None if state.offered or _is_asked(run, step) else events.StepOffered(step=step.name)
    return assignment(run, step)


def _is_asked(run: Run, step: Step) -> bool:
    return any(review.step == step.name and review.is_open for review in run.reviews)


def assignment(run: Run, step: Step) -> events.AttemptAssigned:
    state = run.steps[step.name]
    return events.AttemptAssigned(
        step=step.name,
        attempt=state.attempt + 1,
        definition=step,
        inputs=_inputs(run, step),
        effect=state.effect,
        reviews={
            review.id: review.approved
            for review in run.reviews
            if review.approved is not None and not review.withdrawn
        },
    )


def _is_done(run: Run, name: str) -> bool:
    state = run.steps[name]
    # An outcome that should send work back, and no longer can, doesn't let the run go on.
    stuck = state.outcome in run.workflow.step(name).back_to and state.outcome != "rejected"
    return state.status == "completed" and state.gate in (None, "passed") and not stuck


def _inputs(run: Run, step: Step) -> References:
    available = dict(run.inputs)
    upstream = run.workflow.upstream(step.name)
    for earlier in run.workflow.steps:
        if earlier.name in upstream:
            for name, digest in run.steps[earlier.name].outputs.items():
                available[name] = available[f"{earlier.name}_{name}"] = digest
    wanted = {name: available[name] for name in step.reads if name in available}
    return run.steps[step.name].feedback | wanted


def ask(run: Run, step: Step, shown: References) -> events.ReviewRequested:
    return events.ReviewRequested(
        review_id=f"{run.run_id}-review-{len(run.reviews) + 1}",
        step=step.name,
        digest=content_digest(shown),
        shown=shown,
    )


def _conclude(run: Run, remaining: list[Step], rejected: bool) -> events.Decision:
    if any(run.steps[step.name].status in ("failed", "unknown") for step in remaining):
        return events.RunHalted(status="failed")
    if rejected:
        return events.RunFinished(status="rejected")
    if not all(_is_done(run, step.name) for step in remaining):
        return events.RunHalted(status="blocked")
    reviewed = any(review.approved and not review.withdrawn for review in run.reviews)
    return events.RunFinished(status="approved" if reviewed else "completed")
