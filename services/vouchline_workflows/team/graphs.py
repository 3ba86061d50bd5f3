"""A plan as a workflow: each task, then its check; then the merged whole, and a person."""

from vouchline_contracts.workflows import Step, Workflow
from vouchline_workflows.team.models.plans import VERIFIER, Plan, Task, code_of

TEAM = "team"
MERGE = "merge"
APPROVAL = "human_review"
# The worker ends a command when its budget does, and then has this long to say so.
GRACE_SECONDS = 60


def doing(task: str) -> str:
    return f"do_{code_of(task)}"


def checking(task: str) -> str:
    return f"check_{code_of(task)}"


def pinned(task: str) -> str:
    """The name of the run's input."""
    return f"task_{code_of(task)}"


def workflow_of(plan: Plan, *, single: bool) -> Workflow:
    order, upstream = plan.order(single=single), plan.upstream(single=single)
    steps: list[Step] = []
    for name, waits in order.items():
        task = plan.task(name)
        steps += [_task(task, waits), _check(checking(name), [task], upstream[name])]
    merge = _check(MERGE, [plan.task(name) for name in order], [])
    everything = {"needs": tuple(map(checking, order)), "reads": ("plan",)}
    person = Step(
        name=APPROVAL,
        role="review",
        needs=(MERGE,),
        reads=("plan", "report"),
        delivers=("decision",),
        human=True,
    )
    return Workflow(name=TEAM, steps=(*steps, merge.model_copy(update=everything), person))


def _task(task: Task, waits: tuple[str, ...]) -> Step:
    return Step(
        name=doing(task.task),
        role=code_of(task.role),
        claimed=True,
        needs=tuple(map(checking, waits)),
        reads=(pinned(task.task),),
        delivers=("submission",),
        max_attempts=task.max_attempts,
        lease_seconds=task.lease_seconds,
        deadline_seconds=task.budget_seconds + GRACE_SECONDS,
        backoff_seconds=0,
    )


def _check(name: str, tasks: list[Task], upstream: list[str]) -> Step:
    """Its outcome names the step at fault."""
    checked = tuple(doing(each.task) for each in tasks)
    back_to = {step: step for step in (*checked, *map(doing, upstream))}
    if name != MERGE:
        # A person has refused its changes to the tests.
        back_to["rejected"] = checked[0]
    return Step(
        name=name,
        role=VERIFIER,
        claimed=True,
        needs=checked,
        reads=("submission",),
        delivers=("report",),
        verifies=checked,
        back_to=back_to,
        lease_seconds=max(each.lease_seconds for each in tasks),
        deadline_seconds=sum(each.budget_seconds for each in tasks) + GRACE_SECONDS,
        backoff_seconds=0,
    )
