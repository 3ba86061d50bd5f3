"""What one attempt's trouble does to the worker."""

import threading
from argparse import Namespace
from tempfile import TemporaryDirectory

import pytest

from tests.workflows.team.teams import Repository, task
from vouchline_services.cli.client import Refused, Unanswered
from vouchline_workflows.team.commands import worker
from vouchline_workflows.team.commands.sandbox import Sandbox


class NoMoreWork(Exception):
    pass


@pytest.fixture
def work(tmp_path, monkeypatch):
    """Offers one task, and gives the calls that the worker made until it asked for the next."""
    repository = Repository(tmp_path / "repository")
    given = {"claim": "c", "thread_id": "t", "kind": "task", "plan": "test", "attempt": 1}
    given |= {"contracts": [], "fixtures": [], "messages_allowed": False}
    given |= {"lease_seconds": 30, "budget_seconds": 30, "repository": str(repository.path)}
    given["start"] = {"commit": repository.git("rev-parse", "HEAD"), "parts": []}
    given["tasks"] = [{"task": task("a"), "regressions": []}]

    def run(submitting=None, **changes):
        calls = []

        def call(method, path, body=None):
            calls.append((verb := path.rpartition("/")[2], body))
            if verb == "claims" and calls[1:]:
                raise NoMoreWork
            if verb == "submit" and submitting:
                raise submitting
            return {"assignment": given | changes}

        monkeypatch.setattr(worker, "Api", lambda: Namespace(call=call))
        monkeypatch.setattr(worker, "answer_for_heads", lambda _: None)
        monkeypatch.setattr(worker.signal, "signal", lambda *_: None)
        with pytest.raises(NoMoreWork):
            worker.work("touch", "a", role="implementer")
        return {verb: body for verb, body in calls if verb != "heartbeat"}

    return run


def test_a_run_whose_repository_is_elsewhere_is_left_to_others(work, tmp_path):
    said = work(repository=str(tmp_path / "gone"))
    assert "release" in said and said["claims"]["skip"] == ["t"]


def test_what_git_cannot_do_fails_the_attempt_with_the_cause(work):
    assert "--fresh" in work(start={"commit": "1" * 40, "parts": []})["fail"]["output"]


def test_a_refused_submission_fails_the_attempt_unless_it_is_over(work):
    assert work(Refused("Too large.", "too_large"))["fail"]["output"] == "Too large."
    assert "fail" not in work(Refused("Over.", "stale_attempt"))


def test_a_worker_outlives_an_outage_that_is_longer_than_its_lease(work):
    assert "submit" in work(Unanswered("No answer."), lease_seconds=0)


def test_a_script_in_a_temporary_folder_with_a_space_is_found(tmp_path):
    with TemporaryDirectory(prefix="my scripts ") as folder:
        with open(script := f"{folder}/worker.sh", "w") as file:
            file.write("true")
        sandbox = Sandbox([], [], threading.Event())
        assert sandbox.run(["sh", script], tmp_path, {}, network=False, seconds=30).exit_status == 0
