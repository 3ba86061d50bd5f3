"""What a team's run stores: the pinned plan, submissions, and verifiers' reports."""

from vouchline_contracts.model import Model
from vouchline_contracts.views.team import Commit, Excerpt, Handoff, Question, Versions
from vouchline_workflows.team.models.plans import Plan, Task


class PinnedPlan(Versions):
    plan: Plan
    base_commit: Commit
    single: bool = False
    # How often an approval has found that HEAD had moved. Each time, the merge is verified again.
    rechecks: int = 0


class PinnedTask(Model):
    """When this changes, the task's result is outdated."""

    task: Task
    # A digest of the files that it depends on, in the plan's base commit.
    input_snapshot: str


class Submission(Versions):
    """How an attempt ended. Only one that delivered has a commit."""

    base_commit: Commit | None = None
    commit: Commit | None = None
    handoff: Handoff = Handoff()
    question: Question | None = None
    # What a failed command printed last.
    output: Excerpt = ""
