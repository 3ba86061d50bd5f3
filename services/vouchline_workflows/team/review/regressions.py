"""Which of the cases that once failed still belong to a task's acceptance."""

from collections.abc import Iterable

from vouchline_contracts.views.team import Case, Report
from vouchline_workflows.team.models.artifacts import PinnedPlan


def standing_cases(reports: Iterable[tuple[PinnedPlan, Report]], now: PinnedPlan) -> list[Case]:
    """Each report comes with the plan as it was then, oldest first.

    A case goes with the acceptance command that found it, or a mistyped one could never be mended.
    """
    cases: dict[tuple[str, str | None, str], Case] = {}
    # By a case's own command: the acceptance command whose test wrote it.
    origins: dict[str | None, str | None] = {}
    withdrawn: set[tuple[str, str | None]] = set()
    current = _commands(now)
    for then, report in reports:
        case = report.failure
        if case is None or case.kind != "acceptance":
            continue
        failed = next((each.command for each in report.ran if each.exit_status != 0), case.command)
        origin = origins[case.command] = origins.get(failed, failed)
        withdrawn |= _commands(then) - current
        was_planned, is_planned = (any(origin == c for _, c in s) for s in (withdrawn, current))
        if (case.task, origin) in withdrawn or (was_planned and not is_planned):
            continue
        if case.needs_others and then != now:
            # The revision may have mended the other files. The merge still runs the command.
            case = case.model_copy(update={"commit": None})
        # The latest of a kind, whose commit has the others' latest files.
        cases[case.task, case.command, case.input] = case
    return [*cases.values()]


def _commands(pinned: PinnedPlan) -> set[tuple[str, str | None]]:
    return {(task.task, each) for task in pinned.plan.tasks for each in task.acceptance}
