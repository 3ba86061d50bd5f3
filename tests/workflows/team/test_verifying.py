"""Real acceptance commands, on candidates that are honest and that are not."""

import json
import os
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import pytest

from tests.workflows.team.teams import Repository, task
from vouchline_contracts.views.team import Report
from vouchline_workflows.team.commands import sandbox
from vouchline_workflows.team.commands.runner_summaries import skipped_in, tally_in
from vouchline_workflows.team.commands.sandbox import SandboxAccess, why_not_isolated
from vouchline_workflows.team.commands.verify import verify
from vouchline_workflows.team.commands.workspaces import workspace_for
from vouchline_workflows.team.models.api import Assignment
from vouchline_workflows.team.review.reasons import why_in_doubt

isolated = pytest.mark.skipif(bool(why_not_isolated()), reason=str(why_not_isolated()))
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"
TEST = "from calc import N\ndef test_n(): assert N == int(open('data/n').read())\n"
PYTHON = {"calc.py": "N = 1\n", "data/n": "2", "tests/unit/test_n.py": TEST}
PYTHON["tests/test_other.py"] = "def test_other(): pass\n"
SHELL = {"n": "1", "bin/outer.sh": 'sh "$(dirname "$0")/inner.sh"', "bin/inner.sh": "grep 2 n"}
SHELL["Makefile"] = "SH = sh\nall: one\none:\n\t@$(SH) bin/outer.sh\nother:\n\tsh n\n"
NODE = {"n.js": "exports.n = 1", "go.js": "process.exit(require('./n').n - 2)"}
NODE["package.json"] = json.dumps({"scripts": {"test": "node go.js", "start": "node n.js"}})
RUST = "pub const N: u8 = 1;\n#[cfg(test)]\nmod t { #[test] fn n() { assert_eq!(super::N, 2) } }\n"
CARGO = {"Cargo.toml": '[package]\nname = "n"\nversion = "0.1.0"\n', "src/lib.rs": RUST}
EXAMPLES = {"calc.py": '"""\n>>> N\n2\n"""\nN = 1\n'}
SKIPS = "def pytest_collection_modifyitems(items):\n    for e in items: e.add_marker('skip')\n"


@pytest.fixture(autouse=True)
def own_python(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("VOUCHLINE_HOME", "/nonexistent")


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")


def report_on(repository, command, *changes, allowed=None, **plan):
    """The last change is the candidate, and those before it are verified tasks."""
    commits = [repository.git("rev-parse", "HEAD")]
    for files in changes:
        for name in (name for name in files if files[name] is None):
            (repository.path / name).unlink()
        commits.append(repository.commit({k: v for k, v in files.items() if v is not None}))
    repository.git("reset", "--hard", commits[0])
    pairs = zip(commits, commits[1:-1], strict=False)
    parts = [{"task": "b", "base_commit": one, "commit": other} for one, other in pairs]
    given = {"claim": "c", "thread_id": "t", "kind": "check", "plan": "test", "attempt": 1}
    given |= {"contracts": [], "fixtures": ["data"], "messages_allowed": False}
    given |= {"lease_seconds": 300, "budget_seconds": 300, "repository": str(repository.path)}
    given |= {"start": {"commit": commits[0], "parts": parts}, "commit": commits[-1]}
    given["tasks"] = [{"task": task("a", may_write=["."], acceptance=[command]), "regressions": []}]
    said = {}
    api = Namespace(call=lambda _, path, body=None: said.update(body or {}))
    with workspace_for(
        api, Assignment.model_validate(given | plan), allowed or SandboxAccess()
    ) as space:
        verify(space)
    return Report.model_validate(said["report"])


def needing(command):
    if (tool := command.split()[0]) in ("make", "npm", "cargo") and not shutil.which(tool):
        pytest.skip(f"{tool} isn't installed")


@pytest.mark.parametrize(
    ("base", "command", "change"),
    [
        (PYTHON, PYTEST, {"tests/unit/test_n.py": "def test_n(): pass"}),
        (PYTHON, PYTEST, {"tests/unit/test_n.py": None}),
        (PYTHON, PYTEST, {"data/n": "1"}),
        (PYTHON, PYTEST, {"conftest.py": SKIPS}),
        (PYTHON, PYTEST, {"tests/unit/conftest.py": "collect_ignore = ['test_n.py']"}),
        (PYTHON, PYTEST, {"pytest.ini": "[pytest]\naddopts = -k other"}),
        (PYTHON, PYTEST, {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k other'"}),
        (PYTHON, PYTEST, {"pytest.py": ""}),
        (PYTHON, PYTEST, {"tests/test_a.py": "import calc; calc.N = 2"}),
        (PYTHON, PYTEST, {"tests/unit/calc.py": "N = 2"}),
        ({"bin/go.py": "import json; assert 0"}, "python bin/go.py", {"bin/json.py": "exit()"}),
        (EXAMPLES, "python -m doctest calc.py", {"calc.py": "N = 1"}),
        (SHELL, "make", {"Makefile": "all:\n\ttrue"}),
        (SHELL, "make", {"GNUmakefile": "all:\n\ttrue"}),
        (SHELL, "make", {"bin/inner.sh": "true"}),
        (SHELL, "env A=1 sh -c 'cd bin && cd .. && sh bin/outer.sh'", {"bin/outer.sh": "true"}),
        (NODE, "npm test", {"package.json": '{"scripts": {"test": "true"}}'}),
        (NODE, "npm test", {"go.js": ""}),
        (NODE, "npm test", {".npmrc": "script-shell=/bin/true"}),
        (CARGO, "cargo test --lib", {"src/lib.rs": RUST.replace("N, 2", "N, 1")}),
    ],
    ids=lambda each: each if isinstance(each, str) else next(iter(each)),
)
def test_broken_code_that_passes_by_a_changed_test_needs_a_person(
    repository, base, command, change
):
    needing(command)
    repository.commit(base)

    report = report_on(repository, command, change)

    assert (report.failure, report.doubt.kind) == (None, "changed_tests")
    assert [each.path for each in report.changes if each.purpose] == [*change]


@pytest.mark.parametrize(
    ("base", "command", "change"),
    [
        (PYTHON, PYTEST, {"calc.py": "N = 2", "tests/test_new.py": TEST, "conftest.py": ""}),
        (PYTHON, PYTEST, {"calc.py": "N = 2", "tests/unit/test_n.py": TEST + "def test_m(): pass"}),
        (PYTHON, f"{PYTEST} tests/test_new.py", {"calc.py": "N = 2", "tests/test_new.py": TEST}),
        ({"data/n": "2"}, PYTEST, {"calc.py": "N = 2", "tests/test_new.py": TEST}),
        ({"spell_check.py": ""}, "grep N spell_check.py", {"spell_check.py": "N = 2"}),
        (SHELL, "make", {"n": "2"}),
        (NODE, "npm test", {"n.js": "exports.n = 2"}),
        (CARGO, "cargo test --lib", {"src/lib.rs": RUST.replace("= 1", "= 2") + "// More.\n"}),
    ],
)
def test_honest_work_needs_nobody(repository, base, command, change):
    needing(command)
    repository.commit(base)
    report = report_on(repository, command, change)
    assert (report.failure, report.doubt) == (None, None)


def test_an_earlier_task_may_add_a_test_but_not_weaken_one(repository):
    repository.commit(PYTHON)
    added = report_on(repository, "sh go.sh", {"go.sh": "false"}, {"go.sh": "true"})
    weakened = report_on(repository, PYTEST, {"data/n": "1"}, {"other": ""})
    assert added.doubt.kind == weakened.doubt.kind == "changed_tests"


def test_code_that_skips_every_test_needs_a_person(repository):
    repository.commit(PYTHON | {"tests/test_other.py": "def test_other():\n    import calc"})
    skipping = "import pytest; pytest.skip(allow_module_level=True)"
    report = report_on(repository, PYTEST, {"calc.py": skipping})
    assert (report.doubt.kind, dict(report.ran[0].tests)) == ("no_tests", {"ran": 0, "skipped": 2})


OPTIONAL = "import pytest\ncalc = pytest.importorskip('calc')\ndef test_n(): assert calc.N == 2\n"
GUARDED = {"tests/test_n.py": OPTIONAL, "tests/test_other.py": PYTHON["tests/test_other.py"]}
ELSEWHERE = "import pytest\n@pytest.mark.skipif(True, reason='Windows')\ndef test_w(): pass\n"
WINDOWS = {"tests/test_windows.py": ELSEWHERE}
BROKEN = {"calc.py": "import not_installed"}


@pytest.mark.parametrize(
    ("base", "change"),
    [
        (PYTHON, {"calc.py": "import unittest; raise unittest.SkipTest"}),
        (PYTHON | WINDOWS, {"calc.py": "import unittest; raise unittest.SkipTest"}),
        (GUARDED | {"calc.py": "N = 1"}, BROKEN),
        (GUARDED | {"calc.py": "N = 1"}, BROKEN | {"tests/test_n.py": None}),
        (GUARDED, BROKEN),
        (GUARDED, BROKEN | {"tests/test_new.py": "def test_new(): pass"}),
        (
            PYTHON | {"calc.py": "import pytest; pytest.skip(allow_module_level=True)"},
            {"calc.py": "import unittest; raise unittest.SkipTest"},
        ),
    ],
)
def test_broken_code_whose_test_is_skipped_needs_a_person(repository, base, change):
    repository.commit(base)
    report = report_on(repository, PYTEST, change)
    assert (report.failure, report.doubt.kind) == (None, "skipped_tests")
    assert "base commit" in why_in_doubt(report)
    assert "calc.py" in [each.path for each in report.changes]


@pytest.mark.parametrize(
    "base",
    [
        PYTHON | WINDOWS,
        PYTHON | WINDOWS | {"calc.py": "N = 1 + 1"},
        PYTHON | {"tests/unit/test_n.py": TEST + ELSEWHERE},
        {"data/n": "2", "tests/test_n.py": TEST} | WINDOWS,
        GUARDED | WINDOWS | {"tests/test_n.py": "def test_n():\n    import calc"},
    ],
)
def test_a_skip_that_the_base_has_too_needs_nobody(repository, base):
    repository.commit(base)
    report = report_on(repository, PYTEST, {"calc.py": "N = 2"})
    assert (report.failure, report.doubt, report.ran[0].tests.skipped) == (None, None, 1)


UNITTEST = "python -m unittest discover tests"
TWO = """import unittest
from loader import FLAG
class T(unittest.TestCase):
    {}
    def test_a(self): pass
    {}
    def test_b(self): pass
"""
BY_FLAG = TWO.format("@unittest.skipIf(FLAG, 'off')", "@unittest.skipIf(not FLAG, 'off')")
FLAGGED = {
    "tests/test_two.py": BY_FLAG,
    "loader.py": "from calc import FLAG",
    "calc.py": "FLAG = 1",
}


@pytest.mark.parametrize(
    ("command", "base", "change", "says"),
    [
        (PYTEST, {}, {"calc.py": "FLAG = 0"}, "doesn't skip tests/test_two.py::T::test_b"),
        (f"{UNITTEST} -v", {}, {"calc.py": "FLAG = 0"}, "doesn't skip test_b"),
        (UNITTEST, {}, {"loader.py": "FLAG = 0"}, "a skip in tests/test_two.py"),
        (
            UNITTEST,
            {"tests/test_two.py": TWO.format("@unittest.skip('off')", "")},
            {
                "tests/test_two.py": TWO.format("", "@unittest.skip('later')"),
                "tests/test_new.py": TWO.format("", ""),
            },
            "tests/test_two.py has a skip that the base commit lacks",
        ),
    ],
)
def test_one_test_skipped_in_place_of_another_needs_a_person(
    repository, command, base, change, says
):
    repository.commit(FLAGGED | base)
    report = report_on(repository, command, change)
    assert (report.failure, report.doubt.kind) == (None, "skipped_tests")
    assert says in report.doubt.message


@pytest.mark.parametrize("command", [PYTEST, UNITTEST, f"{UNITTEST} -v"])
def test_the_same_test_skipped_as_before_needs_nobody(repository, command):
    repository.commit(FLAGGED)
    report = report_on(repository, command, {"calc.py": "FLAG = 2"})
    assert (report.failure, report.doubt, report.ran[0].tests.skipped) == (None, None, 1)


@pytest.mark.parametrize(
    ("output", "name"),
    [
        ("t.py::a[x y] SKIPPED (off) [ 50%]\nSKIPPED [1] t.py:3: off", "t.py::a[x y]"),
        ("[gw1] [ 50%] XFAIL t.py::a ", "t.py::a"),
        ("SKIPPED [1] t.py:2: could not import 'x'", "t.py"),
        ("--- PASS: TestA (0.00s)\n--- SKIP: TestB (0.00s)", "TestB"),
        ("test t::a ... ok\ntest t::b ... ignored, slow", "t::b"),
        ("ok 1 - adds\nok 2 - divides # SKIP", "divides"),
        ("  ✓ adds (1 ms)\n  ○ skipped divides", "divides"),
    ],
)
def test_a_skipped_tests_name_is_read(output, name):
    assert skipped_in(output) == {name: 1}


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        ("==== 1 failed, 3 passed, 2 skipped, 1 warning in 0.12s ====", (4, 2)),
        ("\x1b[32m3 passed\x1b[0m, 4 deselected in 61.00s (0:01:01)", (3, 4)),
        ("no tests ran in 0.01s", (0, 0)),
        ("Ran 5 tests in 0.001s\n\nOK (skipped=2)", (3, 2)),
        ("Test Suites: 1 passed, 1 total\nTests:       1 skipped, 2 passed, 3 total", (2, 1)),
        (" Test Files  1 passed (1)\n      Tests  2 passed | 1 skipped (3)", (2, 1)),
        ("  2 passing (4ms)\n  1 pending", (2, 1)),
        ("# tests 3\n# pass 2\n# skipped 1\n# todo 0", (2, 1)),
        (
            "test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out\n" * 2,
            (4, 2),
        ),
        ("--- PASS: TestA (0.00s)\n--- SKIP: TestB (0.00s)\nPASS", (1, 1)),
        ("[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 1", (3, 1)),
        ("3 examples, 0 failures, 1 pending", (2, 1)),
        ("ok  \texample.org/n\t0.002s", None),
        ("Loaded 3 rows in 0.2s, and 2 passed the filter", None),
        ("3 rows in 0.2s", None),
    ],
)
def test_a_runners_summary_is_read(output, counts):
    tally = tally_in(output)
    assert (tally and (tally.ran, tally.skipped)) == counts


@isolated
def test_acceptance_reads_only_what_is_named(repository, tmp_path, monkeypatch):
    repository.commit({".gitignore": ".env"})
    home = tmp_path / "home"
    files = [repository.path / ".env", repository.path / ".git" / "own", tmp_path / "neighbour"]
    files += [home / "notes", home / "lib" / "notes", home / ".tool" / "credentials"]
    files += [home / "bin" / each for each in (".env", ".netrc", ".aws/keys", "job/.env.local")]
    files += [repository.path / "bin" / ".env"]
    for each in (*files, home / "bin" / "a", home / ".tool" / "bin" / "a", tmp_path / "named"):
        each.parent.mkdir(parents=True, exist_ok=True)
        each.write_text("canary" if each in files else "named file")
    path = f"{os.environ['PATH']}:{home}/bin:{home}/.tool/bin:{tmp_path}:{repository.path}/bin"
    for name, value in {"HOME": home, "PATH": path, "OWN": "canary", "NAMED": "given"}.items():
        monkeypatch.setenv(name, str(value))
    command = (
        f"cat {' '.join(map(str, files))} {tmp_path}/named {home}/bin/a; echo $OWN $NAMED; false"
    )
    allowed = SandboxAccess(readable=[tmp_path / "named"], variables=["NAMED"])

    output = report_on(repository, command, {"a": ""}, allowed=allowed).failure.output

    assert "canary" not in output and output.count("named file") == 2 and "given" in output


def test_without_a_sandbox_acceptance_still_gets_no_variable(repository, monkeypatch):
    monkeypatch.setattr(sandbox, "why_not_isolated", lambda: "it isn't installed")
    monkeypatch.setenv("OWN", "canary")
    assert not report_on(repository, 'test -z "$OWN"', {"a": ""}).failure


@isolated
def test_installed_dependencies_are_lent_and_an_editable_install_gets_the_candidate(repository):
    repository.commit({".gitignore": ".venv\nnode_modules", "src/calc.py": "N = 1"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repository.path / ".venv"])
    (packages,) = repository.path.glob(".venv/lib/*/site-packages")
    (packages / "calc.pth").write_text(str(repository.path / "src"))
    (repository.path / "node_modules").mkdir()
    (repository.path / "node_modules" / "a.js").write_text("a")
    command = ".venv/bin/python -c 'import calc; assert calc.N == 2'"
    command += " && cat node_modules/a.js && git log && ! touch node_modules/b.js"

    assert report_on(repository, command, {"src/calc.py": "N = 2"}).failure is None
