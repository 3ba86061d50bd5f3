"""What an earlier release stored opens whole, replays, and goes on."""

import pytest

from tests.support.releases import RELEASES, recorded
from tests.support.stack import Stack


@pytest.fixture(scope="module", params=RELEASES, ids=lambda path: path.name)
def restored(request, tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("restored"))
    stack.release = request.param
    stack.run("restore", stack.release / "backup")
    with stack.running():
        yield stack


def holds(now, then):
    """Fields may have been added since."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_its_runs_read_as_they_did(restored):
    for run in recorded(restored.release, "runs"):
        assert holds(restored.settled(run["thread_id"]), run)
    assert len(restored.log_entries("approved")) == 1


def test_its_log_replays_to_its_state_and_its_chain_holds(restored):
    restored.settled("under-way")
    rebuilt = restored.json("rebuild")
    assert rebuilt["runs"] > 5 and (rebuilt["changed"], rebuilt["incomplete"]) == (0, [])
    assert restored.json("audit", "verify")["ok"]


def test_its_open_runs_and_its_patients_go_on(restored):
    assert restored.settled("under-way")["status"] == "paused_for_human_review"
    assert restored.resume("under-way", approved=False).json()["status"] == "rejected"
    assert restored.screen(patient_id="synthetic-eligible")["candidates"]
