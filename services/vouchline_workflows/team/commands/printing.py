"""A team's run in a terminal."""

import shlex
from collections.abc import Iterator

from vouchline_contracts.api import RunView
from vouchline_contracts.views.team import Report, TeamView
from vouchline_sdk.cli import console, harmless, program, table
from vouchline_workflows.team.models.states import outcome_of, state_of


def print_team(run: RunView, team: TeamView) -> None:
    out, made = console(), table("Task", "Role", "Attempt", "Commit", "State", wide=("State",))
    for each in team.tasks:
        cells = (each.task, each.role, str(each.attempt), (each.commit_sha or "")[:12])
        made.add_row(*map(harmless, (*cells, state_of(each))))
    out.print(harmless(f"Run {run.thread_id}, from commit {team.base_commit[:12]}"), style="bold")
    out.print(made)
    for line in _conclusion(run, team):
        out.print(harmless(line), soft_wrap=True)


def waves_of(waves: list[list[str]]) -> str:
    return "\n".join(
        f"{number}. {', '.join(wave)}{' (in parallel)' if wave[1:] else ''}"
        for number, wave in enumerate(waves, 1)
    )


def _evidence(report: Report) -> Iterator[str]:
    for each in report.changes or ():
        yield f"\n{each.path}: {each.how}{f' ({each.purpose})' if each.purpose else ''}"
        yield from (f"  {line}" for line in each.patch.splitlines())
        if each.is_cut:
            yield f"  The rest is too long to show. It is in the commit {report.commit}."
    yield ""
    if not report.changes:
        yield "The verifier sent no diff." if report.changes is None else "No file is changed."
    if touched := [each.path for each in report.changes or () if each.purpose]:
        yield f"These changes bear on the acceptance itself: {', '.join(touched)}"
    yield from (f"`{each.command}` {outcome_of(each)}." for each in report.ran)


def _conclusion(run: RunView, team: TeamView) -> Iterator[str]:
    review = f"  {program()} review {shlex.quote(run.thread_id)} --approve"
    for task in team.tasks:
        yield from (each.why for each in task.sent_back)
        if case := task.case:
            told = {"input": case.input, "expected": case.expected, "output": case.output[-1000:]}
            yield from (f"  {name}: {text.strip()}" for name, text in told.items() if text)
    for failure in team.failures:
        yield f"{failure.what} failed ({failure.code.replace('_', ' ')})."
        yield from (f"  {line}" for line in failure.output[-1000:].strip().splitlines())
    questions = [each for each in team.questions if each.is_open]
    for each in questions:
        yield f"{each.task} asks: {each.text}"
        yield from (f"  Evidence: {line}" for line in each.evidence)
        yield f"{review} --digest {each.digest} --comment YOUR_ANSWER"
    for doubt in team.doubts:
        yield f"{doubt.task or 'The merge'} is not verified. {doubt.why}"
        printed = doubt.report.doubt.output if doubt.report.doubt else ""
        yield from (f"  {line}" for line in printed[-1000:].strip().splitlines())
        yield from _evidence(doubt.report)
        refusal = "sends it back" if doubt.task else "ends the run"
        yield f"A person now decides whether that is right. --reject {refusal}."
        yield f"{review} --digest {doubt.digest}"
    if team.merged and run.status == "paused_for_human_review":
        yield from _evidence(team.merged)
        yield f"It was verified with HEAD at {(team.merged.base_commit or '')[:12]}."
        yield f"All tasks pass together on the branch {team.merged.branch}. A person now decides:"
        yield f"{review}    (or --reject)"
    elif team.merged and run.status == "approved":
        yield "Approved. Your own branch has not been moved. To take the result:"
        yield f"  git -C {shlex.quote(team.repository)} merge {team.merged.branch}"
    elif run.status == "blocked":
        yield "Blocked: a task has no attempts left. Change it, and run the plan again."
    elif any(each.code == "outdated" for each in team.failures):
        return
    elif run.status == "failed":
        yield f"Failed. For new attempts: {program()} retry {shlex.quote(run.thread_id)}"
    elif not (questions or team.doubts):
        yield f"The run is {run.status}."
