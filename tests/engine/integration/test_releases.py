"""What an earlier release stored opens whole, replays, and goes on."""

import pytest

from tests.support.records import TRIAL
from tests.support.releases import RELEASES, holds, recorded
from tests.support.stack import Stack, eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=RELEASES, ids=lambda path: path.name)
def restored(request, tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("restored"))
    stack.release = request.param
    stack.run("restore", stack.release / "backup")
    with stack.running():
        yield stack


def test_its_runs_read_as_they_did(restored):
    for run in recorded(restored.release, "runs"):
        # The upgrade outdates each, and cancels those that nobody had decided.
        moved = {"outdated", "superseded_by"}
        if run["status"] == "paused_for_human_review":
            moved |= {"status", "version", "steps", "review"}
        kept = {name: value for name, value in run.items() if name not in moved}
        assert holds(restored.settled(run["thread_id"]), kept)
    assert len(restored.log_entries("approved")) == 1


@pytest.mark.parametrize("thread", ["approved", "rejected", "paused", "of-a-note", "under-way"])
def test_its_assessments_are_outdated_and_done_again_once(restored, thread):
    later = restored.successor(thread)
    assert restored.settled(thread)["outdated"] == "compiler"
    assert (later["status"], later["outdated"]) == ("paused_for_human_review", None)
    assert later["patient_id"] == restored.settled(thread)["patient_id"]


def test_its_screenings_are_shelved_and_gain_a_target(restored):
    later = restored.successor("of-a-note")
    assert any(each["signs"] for each in later["candidates"])
    restored.successor("approved")
    eventually(lambda: restored.json("queue", "--shelf", "unchanged")["total"])
    waiting = restored.json("queue")["patients"]
    assert later["patient_id"] in {each["patient_id"] for each in waiting}


def test_its_decisions_stand_and_nobody_is_referred_twice(restored):
    assert restored.successor("rejected")["earlier_decision"]["stands"]
    later = restored.successor("approved")
    assert later["earlier_decision"]["stands"]
    assert restored.resume(later["thread_id"], approved=True).json()["referrals"] == []
    thread = restored.screen(patient_id=later["patient_id"], trials=[TRIAL])["thread_id"]
    again = restored.resume(thread, approved=True, refer=[TRIAL]).json()
    assert (again["referrals"], again["holds"][0]["reason"]) == ([], "already_referred")
    declined = restored.screen(patient_id="synthetic-conflict", trials=[TRIAL])
    assert declined["trial_decisions"][0]["comment"] == "The two results must be settled first."


def test_its_log_replays_to_its_state_and_its_chain_holds(restored):
    restored.successor("under-way")
    rebuilt = restored.json("rebuild")
    assert rebuilt["runs"] > 5 and (rebuilt["changed"], rebuilt["incomplete"]) == (0, [])
    assert restored.json("audit", "verify")["ok"]


def test_its_events_are_found_by_person_and_say_what_was_decided(restored):
    def said(*filters):
        found = restored.json("audit", "search", "--person", "owner", *filters)["events"]
        return [each["text"] for each in found]

    assert said("--type", "approvals", "--thread", "approved") == [
        "Owner approved it at human_review."
    ]
    assert "Owner rejected it at human_review." in said("--type", "rejections")
    (decided,) = said("--type", "review.decided", "--thread", "rejected")
    assert decided.startswith("Owner decided to reject the screening run at human_review")
    assert said("--type", "reads", "--patient", "synthetic-conflict")


def test_its_open_runs_and_its_patients_go_on(restored):
    assert restored.resume("paused", approved=True).status_code == 409
    later = restored.successor("under-way")["thread_id"]
    assert restored.resume(later, approved=False).json()["status"] == "rejected"
    assert restored.screen(patient_id="synthetic-eligible")["candidates"]


def test_its_patients_match_their_own_records_and_take_changes(restored):
    (found,) = restored.json("patients", "find", "synthetic-unknown")["patients"]
    person = {"resourceType": "Patient", "id": "synthetic-unknown"}
    person["birthDate"] = found["identity"]["birth_date"]
    subject = {"reference": "Patient/synthetic-unknown"}
    result = {"resourceType": "Observation", "id": "new", "subject": subject}
    items = [{"bundle": result}, {"bundle": person}]
    assert restored.import_patients(*items) == [found["patient_id"]] * 2
