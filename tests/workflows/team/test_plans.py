from types import SimpleNamespace

import pytest

from tests.workflows.team.teams import EXAMPLE, Repository, task
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import checked, read_project
from vouchline_workflows.team.commands.plans import outdated_path, pinned
from vouchline_workflows.team.graphs import workflow_of
from vouchline_workflows.team.models.paths import covers, overlap
from vouchline_workflows.team.models.plans import Plan


def plan_of(*tasks, **fields):
    return checked(Plan, {"plan": "test", "tasks": list(tasks)} | fields, "plan.yaml")


@pytest.mark.parametrize(
    ("tasks", "cause"),
    [
        ([task("a", "b"), task("b", "a")], "cycle: a -> b -> a"),
        ([task("a", "z")], "a needs an unknown task: z"),
        ([task("a"), task("A")], "the same name"),
        ([task("a", may_write=["../up"])], "a, may_write, entry 1: ../up should be a path within"),
        ([task("a", may_write=[".git/hooks"])], "within the repository"),
        ([task("a", acceptance=[])], "a, acceptance: .* at least 1"),
        ([task("a", role="verifier")], "reserved"),
        ([task("a", max_atempts=2)], 'a: "max_atempts" is no known key; is it "max_attempts"'),
        ([task("a", may_write=["api/"]), task("b", may_write=["api/*.yaml"])], "single owner"),
        ([], "at least 1"),
    ],
)
def test_an_unsound_plan_is_refused_with_the_cause(tasks, cause):
    with pytest.raises(InputError, match=cause):
        plan_of(*tasks, contracts=["api/query.yaml"])


def test_tasks_that_may_write_the_same_file_run_one_after_another():
    plan = plan_of(task("a", may_write="src/"), task("b", may_write="src/b.py"), task("c"))

    assert plan.waves() == [["a", "c"], ["b"]]
    assert plan.waves(single=True) == [["a"], ["b"], ["c"]]


def test_an_order_for_overlaps_never_contradicts_the_needs():
    assert plan_of(task("a", "b", may_write="."), task("b", may_write=".")).waves() == [
        ["b"],
        ["a"],
    ]


@pytest.mark.parametrize("name", ["lab-adapter", "2nd Pass", "merge", "检验", "x" * 60])
def test_any_name_makes_a_workflow(name):
    assert len(workflow_of(plan_of(task(name, role=name)), single=False).steps) == 4


@pytest.mark.parametrize(
    ("pattern", "path", "is_covered"),
    [
        ("labs", "labs/a/b.py", True),
        ("labs", "labs2/a.py", False),
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src/deep/a.py", False),
        ("**/*.py", "a.py", True),
        ("app/[id]", "app/[id]/page.js", True),
        (".", "anything", True),
    ],
)
def test_what_a_pattern_covers(pattern, path, is_covered):
    assert covers(pattern, path) == is_covered
    assert overlap(pattern, path) == overlap(path, pattern) == is_covered


def test_a_commit_changes_the_snapshot_of_exactly_the_tasks_that_rest_on_it(tmp_path):
    repository = Repository(tmp_path / "repository")
    repository.commit({"query.yaml": "1", "night.json": "1", "test_b.py": "1"})
    plan = plan_of(
        task("owner", may_write="query.yaml"),
        task("a", "owner"),
        task("b", acceptance="pytest ./test_b.py::test_one", uses=[]),
        contracts="query.yaml",
        fixtures="night.json",
    )

    def outdated_by(path):
        before = pinned(plan, repository.path)["input_snapshots"]
        repository.commit({path: "2"})
        after = pinned(plan, repository.path)["input_snapshots"]
        return [name for name in after if after[name] != before[name]]

    assert outdated_by("query.yaml") == outdated_by("night.json") == ["owner", "a"]
    assert outdated_by("test_b.py") == outdated_by("b") == ["b"]
    assert outdated_by("README") == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plan_saved_on_windows_reads_the_same(tmp_path, encoding):
    (saved := tmp_path / "plan.yaml").write_text(
        (EXAMPLE / "plan.yaml").read_text(), encoding, newline="\r\n"
    )
    assert read_project(saved) == read_project(EXAMPLE / "plan.yaml")


@pytest.mark.parametrize(
    ("command", "path"),
    [("python -m checks.labs", "checks/labs.py"), ("pytest 'my tests/a.py::one'", "my tests/a.py")],
)
def test_a_test_named_as_a_module_or_in_quotes_outdates_its_task(tmp_path, command, path):
    repository, plan = Repository(tmp_path / "repository"), plan_of(task("a", acceptance=command))
    before = pinned(plan, repository.path)["input_snapshots"]
    repository.commit({path: "1"})
    assert pinned(plan, repository.path)["input_snapshots"] != before


@pytest.mark.parametrize("path", ["query.yaml", "used", "a", "test_a.py"])
def test_a_result_is_not_approved_after_a_change_that_outdates_it(path):
    tasks = plan_of(task("a", uses=["used"], acceptance=["sh test_a.py"])).tasks
    checked = [SimpleNamespace(task=each) for each in tasks]
    given = SimpleNamespace(contracts=["query.yaml"], fixtures=[], tasks=checked)
    base, result = {"README": "1"}, {"README": "1", "a": "merged early"}
    head = result | {"README": "Unrelated."}

    assert outdated_path(given, head, base, result) is None
    assert outdated_path(given, head | {path: "2"}, base, result) == path
