"""An earlier release's own code makes a home, and today's starts in it."""

import os
import shutil
import subprocess

import pytest

from tests.support.data import REPOSITORY
from tests.support.pages import signed_in
from tests.support.records import TRIAL
from tests.support.releases import holds
from tests.support.stack import Stack

pytestmark = pytest.mark.slow

RELEASE = "e2fb289"
FOLDERS = ("contracts", "deploy", "services", "shared")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    code, home = tmp_path_factory.mktemp("release"), tmp_path_factory.mktemp("home")
    archive = ["git", "archive", "--output", code / "code.tar", RELEASE, *FOLDERS]
    if not shutil.which("git") or subprocess.run(archive, cwd=REPOSITORY).returncode:
        pytest.skip(f"this copy's history lacks {RELEASE}")
    subprocess.run(["tar", "xf", "code.tar"], cwd=code, check=True)
    earlier = Stack(home, PYTHONPATH=os.pathsep.join(str(code / each) for each in FOLDERS))
    earlier.forks = False
    stack = Stack(home)
    with earlier.running("--demo"):
        earlier.run("screen", "synthetic-eligible", "--thread-id", "signed")
        earlier.run("screen", "synthetic-unknown", "--thread-id", "paused")
        stack.signed = earlier.json("review", "signed", "--approve")
        stack.paused = earlier.json("show", "paused")
        stack.reviewer = earlier.token("reviewer", name="Study desk")
        stack.head = earlier.json("audit", "verify")["head"]
        assert str(code) in earlier.process("review").environ()["PYTHONPATH"]
    with stack.running():
        yield stack


def test_the_signed_run_reads_the_same(stack):
    assert [each["trial_id"] for each in stack.signed["referrals"]] == [TRIAL]
    stack.successor("signed")
    now = stack.json("show", "signed")
    assert holds(now, stack.signed | {name: now[name] for name in ("outdated", "superseded_by")})
    assert len(stack.log_entries("signed")) == 1


def test_the_paused_run_is_shown_screened_again_and_decided_with_a_token_of_then(stack):
    later = stack.successor("paused")
    now = stack.json("show", "paused")
    assert holds(now["candidates"], stack.paused["candidates"])
    assert (now["outdated"], later["patient_id"]) == ("compiler", stack.paused["patient_id"])
    with signed_in(stack, stack.reviewer) as client:
        assert later["run_id"] in client.get(f"/runs/{now['run_id']}").text
    assert stack.resume("paused", stack.reviewer, approved=True).status_code == 409
    decided = stack.resume(later["thread_id"], stack.reviewer, approved=True)
    assert decided.json()["status"] == "approved"


def test_the_audit_goes_on_from_where_it_was(stack):
    assert stack.json("audit", "verify")["ok"]
    assert stack.head in {each["audithash"] for each in stack.events(whole=True)}
    assert stack.json("rebuild")["changed"] == 0
