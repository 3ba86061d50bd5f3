"""Does a task: gives a command its worktree, and submits what it leaves there."""

import json
from collections.abc import Sequence

from vouchline_contracts.model import Json
from vouchline_contracts.views.team import Handoff
from vouchline_sdk.cli import say
from vouchline_shared.errors import VouchlineError
from vouchline_workflows.team.commands import task_files
from vouchline_workflows.team.commands.repositories import GitError, MergeConflict
from vouchline_workflows.team.commands.sandbox import MOST_SHOWN
from vouchline_workflows.team.commands.workspaces import Workspace, as_text, scrubbed


class Attempt:
    def __init__(self, workspace: Workspace) -> None:
        """Raises Clash, having reported it."""
        self.workspace = workspace
        self.worktree = workspace.folder / "worktree"
        try:
            self.base = workspace.scratch.merged(workspace.assignment.start)
        except MergeConflict as clash:
            workspace.tell("fail", {"code": "conflict", "output": scrubbed(as_text(str(clash)))})
            raise
        workspace.scratch.check_out(self.base, self.worktree)
        self.task_file = task_files.task_file(workspace, self.base)

    def work_so_far(self, handoff: Handoff) -> Json:
        space = self.workspace
        title = f"{space.task.task}: {space.task.goal.strip().partition(chr(10))[0]}"[:72]
        commit = space.scratch.commit_of(
            self.worktree, self.base, f"{title}\n\n{handoff.summary}\n"
        )
        space.publish(commit)
        return {"handoff": handoff.model_dump(), "base_commit": self.base, "commit": commit}

    def submit(self, work: Json, *, no_change: bool) -> str:
        """Saying "done" isn't enough: an empty result must be meant, or be that of a rerun."""
        space, last = self.workspace, self.workspace.assignment.last_attempt
        may_be_empty = no_change or not space.task.may_write or (last and last.ended == "outdated")
        if work["commit"] == self.base and not may_be_empty:
            output = 'Nothing was changed. If that is right, hand off with "no_change": true.'
            space.tell("fail", work | {"code": "no_change", "output": output})
            return "failed, as the command changed nothing"
        space.tell("submit", work | dict(space.versions(work["commit"])))
        return f"submitted {work['commit'][:12]}"


def implement(workspace: Workspace, command: Sequence[str]) -> str:
    """Says what came of it."""
    try:
        attempt = Attempt(workspace)
    except MergeConflict as clash:
        return f"conflict. {clash}"
    files = {
        name: workspace.exchange / name for name in ("task.json", "prompt.txt", "handoff.json")
    }
    files["task.json"].write_text(json.dumps(attempt.task_file, indent=2))
    files["prompt.txt"].write_text(task_files.prompt_of(attempt.task_file), "utf-8")
    outcome = workspace.sandbox.run(
        command,
        attempt.worktree,
        {f"VOUCHLINE_{path.stem.upper()}": str(path) for path in files.values()},
        network=workspace.task.network,
        seconds=workspace.assignment.budget_seconds,
        stdin=files["prompt.txt"],
    )
    left, output = workspace.take("handoff.json"), scrubbed(outcome.output[-MOST_SHOWN:])[-20_000:]
    left = left if isinstance(left, dict) else {"summary": left}
    try:
        work = attempt.work_so_far(task_files.handoff_in(left))
    except GitError as error:
        workspace.tell("fail", {"code": "no_commit", "output": scrubbed(as_text(str(error)))})
        return f"failed, as no commit could be made. {error}"
    for message in task_files.messages_in(left):
        try:
            workspace.tell("message", message)
        except VouchlineError as error:
            say(f"A message was not sent. {error}")
    if question := task_files.question_in(left):
        workspace.tell("ask", work | {"question": question.model_dump()})
        return f"asked a person: {question.text}"
    if outcome.exit_status == 0:
        return attempt.submit(work, no_change=left.get("no_change") is True)
    code = "command_failed" if outcome.exit_status else "over_budget"
    if workspace.lost.is_set():
        code = "lease_lost"
    workspace.tell("fail", work | {"code": code, "output": output})
    return f"{code.replace('_', ' ')}\n{output[-2000:]}".strip()
