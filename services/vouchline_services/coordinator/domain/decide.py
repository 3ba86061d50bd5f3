"""Judges each report against the run's state. A refusal is a decision too, so the log shows it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple, assert_never

from vouchline_contracts import events
from vouchline_contracts.events import Decision, InputRefused, RefusalReason
from vouchline_contracts.model import content_digest
from vouchline_contracts.runs import TERMINAL, Effect, References, Run
from vouchline_contracts.workflows import Step
from vouchline_services.coordinator.domain.advance import ask, assignment, next_move, reopen
from vouchline_services.coordinator.domain.evolve import evolve

# The one role that speaks for people and outside systems.
FRONT_DOOR = "review"
LONGEST_BACKOFF_SECONDS = 300


class Decided(NamedTuple):
    # None at all means an exact repeat, which is normal: the broker redelivers.
    decisions: list[Decision]
    # With them folded in. A refusal creates no run.
    run: Run | None


def decide(
    run_id: str,
    run: Run | None,
    emitter: str,
    report: events.Report,
    now: datetime,
    traceparent: str | None = None,
) -> Decided:
    return _with_consequences(run_id, run, _judge(run, emitter, report, now, traceparent), now)


def _judge(
    run: Run | None, emitter: str, report: events.Report, now: datetime, traceparent: str | None
) -> list[Decision]:
    if not isinstance(report, events.StepReport) and emitter != FRONT_DOOR:
        return [InputRefused(reason="wrong_role")]
    if isinstance(report, events.RunRequested):
        return _start(run, report, traceparent)
    if run is None:
        return [InputRefused(reason="unknown_run")]
    match report:
        case events.StepAlive() | events.StepCompleted() | events.StepFailed():
            return _judge_step_report(run, emitter, report, now)
        case events.StepSetAside():
            return _judge_step_report(run, emitter, report, now)
        case events.ClaimRequested():
            return _judge_claim(run, report, now)
        case events.RevisionRequested():
            return _revise(run, report)
        case events.ReviewDecided():
            return _judge_review(run, report)
        case events.RetryRequested():
            return _retry_failed_steps(run, report.effect)
        case events.CancelRequested():
            return _cancel(run)
    assert_never(report)


def wake(run: Run, now: datetime) -> Decided:
    """What the passing of time decides: leases run out, and retries fall due."""
    decisions: list[Decision] = []
    for step in run.workflow.steps:
        state = run.steps[step.name]
        if state.lease_until and state.started_at and state.lease_until <= now:
            overdue = state.lease_until >= _deadline(step, state.started_at)
            code = "deadline_exceeded" if overdue else "lease_expired"
            decisions += _fail(run, step, code, now, effect_unknown=step.side_effect)
    return _with_consequences(run.run_id, run, decisions, now)


def wake_time(run: Run) -> datetime | None:
    times = (state.lease_until or state.retry_at for state in run.steps.values())
    return min((time for time in times if time), default=None)


def _with_consequences(
    run_id: str, run: Run | None, decisions: list[Decision], now: datetime
) -> Decided:
    for decision in decisions:
        if run or isinstance(decision, events.RunStarted):
            run = evolve(run_id, run, decision)
    while run and (move := next_move(run, now)):
        decisions.append(move)
        run = evolve(run_id, run, move)
    return Decided(decisions, run)


def _start(
    run: Run | None, request: events.RunRequested, traceparent: str | None
) -> list[Decision]:
    if run is not None:
        same = (run.workflow, run.inputs) == (request.workflow, request.inputs)
        return [] if same else [InputRefused(reason="run_exists")]
    started = events.RunStarted(
        workflow=request.workflow,
        inputs=request.inputs,
        supersedes=request.supersedes,
        traceparent=traceparent,
        carried=request.carried,
    )
    return [started]


def _revise(run: Run, request: events.RevisionRequested) -> list[Decision]:
    workflow, inputs = request.workflow, request.inputs
    if (run.workflow, run.inputs) == (workflow, inputs):
        return []
    if run.status in TERMINAL or run.has_taken_effect:
        return [InputRefused(reason="run_over" if run.status in TERMINAL else "too_late")]
    outdated = tuple(run.outdated_by(workflow, inputs))
    return [events.RunRevised(workflow=workflow, inputs=inputs, outdated=outdated)]


def _judge_claim(run: Run, asked: events.ClaimRequested, now: datetime) -> list[Decision]:
    if any(state.claim == asked.claim for state in run.steps.values()):
        return []
    state = run.steps.get(asked.step)
    if not (state and state.offered and asked.attempt == state.attempt + 1):
        return [InputRefused(reason="not_offered", step=asked.step, attempt=asked.attempt)]
    step = run.workflow.step(asked.step)
    if any(run.steps[name].worker == asked.worker for name in step.verifies):
        return [InputRefused(reason="own_work", step=asked.step, attempt=asked.attempt)]
    assigned = assignment(run, step)
    given = {name: run.inputs[name] for name in asked.given if name in run.inputs}
    won = {"worker": asked.worker, "claim": asked.claim, "inputs": given | assigned.inputs}
    return [assigned.model_copy(update=won), _lease(step, asked.attempt, now, now)]


def _judge_step_report(
    run: Run, emitter: str, report: events.StepReport, now: datetime
) -> list[Decision]:
    def refuse(reason: RefusalReason) -> list[Decision]:
        return [InputRefused(reason=reason, step=report.step, attempt=report.attempt)]

    if report.step not in run.steps:
        return refuse("unknown_step")
    step, state = run.workflow.step(report.step), run.steps[report.step]
    if emitter != (FRONT_DOOR if step.claimed else step.role) or step.human:
        return refuse("wrong_role")
    if isinstance(report, events.StepSetAside) and not step.claimed:
        return refuse("wrong_role")
    if report.attempt != state.attempt:
        return refuse("stale_attempt")
    if state.status == "running":
        return _judge_current_attempt(run, step, report, now)
    if state.status == "completed":
        if isinstance(report, events.StepAlive) or _repeats_result(run, report):
            return []
        return refuse("conflicting_result")
    if isinstance(report, events.StepFailed) and report.code == state.failure:
        return []
    return refuse("run_over" if run.status in TERMINAL else "stale_attempt")


def _repeats_result(run: Run, report: events.StepReport) -> bool:
    state = run.steps[report.step]
    if not isinstance(report, events.StepCompleted):
        return False
    # A person's answer to a gate adds to the step's outputs, and replaces its gate and outcome.
    standing = (each for each in run.reviews if not each.withdrawn and not each.question)
    answered = any(review.step == report.step for review in standing)
    return report.outputs.items() <= state.outputs.items() and (
        answered or (report.gate, report.outcome) == (state.gate, state.outcome)
    )


def _judge_current_attempt(
    run: Run, step: Step, report: events.StepReport, now: datetime
) -> list[Decision]:
    match report:
        case events.StepAlive():
            lease = _lease(step, report.attempt, run.steps[step.name].started_at or now, now)
            return [lease.model_copy(update={"stage": report.stage})]
        case events.StepSetAside(outputs=outputs):
            ended = events.AttemptSetAside(step=step.name, attempt=report.attempt, outputs=outputs)
            # Two tasks may ask the same, and an answer must reach only the one that it is for.
            asked = {"question": True, "digest": content_digest(ended.model_dump())}
            question = ask(run, step, outputs).model_copy(update=asked)
            return [ended, question] if report.question else [ended]
        case events.StepFailed(code=code, retryable=retryable, effect_unknown=unknown):
            how = {"retryable": retryable, "effect_unknown": unknown}
            return list(_fail(run, step, code, now, report.outputs, **how))
        case events.StepCompleted():
            gate_as_defined = (report.gate is not None) == bool(step.verifies)
            if set(report.outputs) != set(step.delivers) or not gate_as_defined:
                return list(_fail(run, step, "invalid_result", now))
            fields = report.model_dump(exclude={"tools"})
            return [events.ResultAccepted.model_validate(fields)]
    assert_never(report)


def _lease(step: Step, attempt: int, started_at: datetime, now: datetime) -> events.LeaseGranted:
    until = min(now + timedelta(seconds=step.lease_seconds), _deadline(step, started_at))
    return events.LeaseGranted(step=step.name, attempt=attempt, started_at=started_at, until=until)


def _deadline(step: Step, started_at: datetime) -> datetime:
    return started_at + timedelta(seconds=step.deadline_seconds)


def _fail(
    run: Run,
    step: Step,
    code: str,
    now: datetime,
    outputs: References | None = None,
    *,
    retryable: bool = True,
    effect_unknown: bool = False,
) -> Iterator[Decision]:
    state = run.steps[step.name]
    yield events.AttemptFailed(
        step=step.name,
        attempt=state.attempt,
        code=code,
        effect_unknown=effect_unknown,
        outputs=outputs,
    )
    is_safe = step.idempotent or not effect_unknown
    if retryable and is_safe and state.attempt < state.last_attempt_allowed:
        backoff = min(step.backoff_seconds * 2**state.retries, LONGEST_BACKOFF_SECONDS)
        yield events.RetryScheduled(
            step=step.name,
            attempt=state.attempt,
            at=now + timedelta(seconds=backoff),
            recovery_event=f"{step.name}_{code}_retry_{state.retries + 1}",
        )


def _judge_review(run: Run, decided: events.ReviewDecided) -> list[Decision]:
    review = next((review for review in run.reviews if review.id == decided.review_id), None)
    if review is None:
        return [InputRefused(reason="unknown_review")]
    if review.withdrawn or review.digest != decided.digest:
        return [InputRefused(reason="outdated_review", step=review.step)]
    if review.approved is not None:
        said = review.answer if review.question else run.steps[review.step].outputs
        repeated = decided.approved == review.approved and decided.outputs.items() <= said.items()
        return [] if repeated else [InputRefused(reason="already_decided", step=review.step)]
    accepted = events.ReviewAccepted(
        review_id=review.id,
        step=review.step,
        approved=decided.approved,
        reviewer=decided.reviewer,
        outputs=decided.outputs,
    )
    return [accepted]


def _retry_failed_steps(run: Run, effect: Effect | None) -> list[Decision]:
    if run.status != "failed":
        return [InputRefused(reason="not_failed")]
    decisions: list[Decision] = []
    for name, state in run.steps.items():
        if state.status in ("failed", "unknown"):
            reopened = reopen(run, name, f"{name}_retried_by_request_{state.attempt}", refill=True)
            found = effect if state.status == "unknown" else None
            decisions.append(reopened.model_copy(update={"effect": found}))
    return decisions


def _cancel(run: Run) -> list[Decision]:
    if run.status in TERMINAL:
        return [] if run.status == "cancelled" else [InputRefused(reason="run_over")]
    if run.has_taken_effect:
        return [InputRefused(reason="too_late")]
    return [events.RunFinished(status="cancelled")]
