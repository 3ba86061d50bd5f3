from tests.workflows.team.teams import task
from vouchline_contracts.views.team import Case, Ran, Report
from vouchline_workflows.team.models.artifacts import PinnedPlan
from vouchline_workflows.team.review.regressions import standing_cases

COMMIT = "1" * 40


def plan(*tasks, base="0" * 40):
    return PinnedPlan(plan={"plan": "test", "tasks": tasks}, base_commit=base)


def failure(ran, command=None, **fields):
    case = Case(task="a", kind="acceptance", command=command or ran, commit=COMMIT, **fields)
    return Report(commit=COMMIT, ran=[Ran(command=ran, exit_status=1, seconds=0)], failure=case)


def test_a_mistyped_command_that_was_mended_is_no_regression_case():
    then = plan(task("a", acceptance="pytset"))
    reports = [(then, failure("pytset"))]

    assert standing_cases(reports, then)
    assert not standing_cases(reports, plan(task("a", acceptance="pytest")))


def test_a_tests_own_case_stays_as_long_as_the_test():
    then = plan(task("a"), task("b", "a", acceptance="whole"))
    reports = [(then, failure("whole", "one case")), (then, failure("one case"))]

    assert standing_cases(reports, plan(task("a", goal="Better."), then.plan.tasks[1]))
    assert not standing_cases(reports, plan(task("a")))


def test_others_old_files_are_not_replayed_after_a_revision():
    tasks = task("a"), task("b", "a", acceptance="whole")
    reports = [(plan(*tasks), failure("whole", needs_others=True))]

    assert standing_cases(reports, plan(*tasks))[0].commit == COMMIT
    assert standing_cases(reports, plan(*tasks, base="2" * 40))[0].commit is None
