"""What a worker is told about its attempt: summaries and references, and no transcript."""

from vouchline_contracts.runs import References
from vouchline_contracts.views.team import Report
from vouchline_workflows.team.graphs import GRACE_SECONDS, MERGE, checking, doing
from vouchline_workflows.team.models.api import Assignment, Checked, LastAttempt, Part, Start
from vouchline_workflows.team.models.artifacts import PinnedPlan
from vouchline_workflows.team.review.records import Team


def task_of(team: Team, step: str) -> str | None:
    """None for the merge."""
    return next((name for name in team.order if step in (doing(name), checking(name))), None)


def assignment_of(team: Team, step: str, claim: str, thread_id: str) -> Assignment:
    plan, state = team.pinned.plan, team.run.steps[step]
    definition, task = team.run.workflow.step(step), task_of(team, step)
    upstream = plan.upstream(single=team.pinned.single)[task] if task else [*team.order]
    fields = {
        "claim": claim,
        "thread_id": thread_id,
        **plan.model_dump(include={"plan", "repository", "contracts", "fixtures"}),
        "messages_allowed": plan.messages,
        "attempt": state.attempt,
        "lease_seconds": definition.lease_seconds,
        "budget_seconds": definition.deadline_seconds - GRACE_SECONDS,
        # A check starts where its task did, though the plan's base may have moved since.
        "start": _start(team, team.run.steps[doing(task) if task else MERGE].inputs, upstream),
        "tasks": [
            Checked(task=plan.task(name), regressions=team.regressions_of(name))
            for name in ([task] if task else team.order)
        ],
        "upstream": upstream,
    }
    if task is None:
        fields |= {"kind": "merge", "recheck": team.pinned.rechecks > 0}
    elif step == checking(task):
        fields |= {"kind": "check", "commit": team.records[task].commit_sha}
    else:
        own = [each.checkpoint for each in team.notes if each.sender == task and each.checkpoint]
        fields |= {
            "kind": "task",
            "handoffs": [team.records[name] for name in team.order[task]],
            "last_attempt": _last_attempt(team, task),
            "checkpoint": own[-1] if own else None,
            "answers": [each for each in team.questions if each.task == task],
            "messages": [each for each in team.notes if each.to == task],
        }
    return Assignment.model_validate(fields)


def _start(team: Team, inputs: References, upstream: list[str]) -> Start:
    reports = {name: team.report_of(checking(name)) for name in upstream}
    parts = [
        Part(
            task=name,
            base_commit=report.base_commit,
            commit=report.commit,
            accepted=_accepted(report),
        )
        for name, report in reports.items()
        if report and report.commit and report.base_commit
    ]
    return Start(commit=team.get(PinnedPlan, inputs["plan"]).base_commit, parts=tuple(parts))


def _accepted(report: Report) -> tuple[str, ...]:
    """A check that was in doubt has passed only by a person's word."""
    return tuple(each.path for each in report.changes or () if each.purpose and report.doubt)


def _last_attempt(team: Team, task: str) -> LastAttempt | None:
    attempts = team.attempts_of(task)
    if not attempts:
        return None
    last = attempts[-1]
    said = team.submission_of(last)
    # A worker that died in between must not make the task forget why it came back.
    delivered = next((each for each in reversed(attempts) if each.how == "delivered"), None)
    returned = delivered and team.returned(task, delivered)
    work = said if said.commit or not delivered else team.submission_of(delivered)
    ended = last.failure or ("asked" if said.question else "released")
    if last.how == "delivered":
        ended = returned[0] if returned else "outdated"
    return LastAttempt(
        attempt=last.attempt,
        base_commit=work.base_commit,
        commit=work.commit,
        ended=ended,
        failure=returned[1].failure if returned else None,
        output=said.output,
        handoff=work.handoff if work.handoff.summary else said.handoff,
    )
