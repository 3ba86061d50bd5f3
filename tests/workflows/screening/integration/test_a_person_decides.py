from concurrent.futures import ThreadPoolExecutor

from tests.support.records import TRIAL


def test_a_rejection_beats_the_machines_candidate(stack, start, thread):
    start("eligible")

    run = stack.json("review", thread, "--reject", "--comment", "Moving abroad")

    assert (run["status"], run["referrals"]) == ("rejected", [])
    assert run["candidates"][0]["recommendation"] == "candidate"
    assert run["review"]["comment"] == "Moving abroad"
    assert stack.resume(thread, approved=True).status_code == 409
    assert [entry["outcome"] for entry in stack.log_entries(thread)] == ["rejected"]


def test_approving_many_times_at_once_makes_one_entry_in_the_screening_log(stack, start, thread):
    start("eligible")

    with ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(lambda _: stack.resume(thread, approved=True), range(6)))

    assert {(each.status_code, each.json()["status"]) for each in answers} == {(200, "approved")}
    assert stack.resume(thread, approved=True).json() == answers[0].json()
    assert len(stack.log_entries(thread)) == 1
    assert len(stack.events(thread, "review.decided")) == 1


def test_of_two_contrary_decisions_at_once_one_wins_and_the_other_is_told(stack, start, thread):
    start("eligible")

    with ThreadPoolExecutor(2) as threads:
        yes, no = threads.map(lambda each: stack.resume(thread, approved=each), (True, False))

    assert sorted((yes.status_code, no.status_code)) == [200, 409]
    assert stack.settled(thread)["status"] == ("approved" if yes.is_success else "rejected")


def test_a_decision_on_something_else_than_was_shown_is_refused(stack, start, thread):
    shown = start("eligible")["review"]["digest"]
    assert stack.resume(thread, approved=True, digest="0" * 64).status_code == 409
    assert stack.resume(thread, approved=True, digest=shown).json()["status"] == "approved"


def test_a_built_in_case_can_be_tried_again_and_again(stack, start, thread):
    for number, approved in enumerate((False, True, True)):
        start("eligible", thread_id=f"{thread}-{number}")
        run = stack.resume(f"{thread}-{number}", approved=approved).json()
        assert len(run["referrals"]) == approved


def test_a_person_may_refer_to_an_assessed_trial_only(stack, start, thread):
    start("unknown")
    stack.run("review", thread, "--approve", "--refer", "SYNTHETIC-HTN-03", status=2)
    stack.run("review", thread, "--reject", "--refer", TRIAL, status=2)

    assert (
        f"Referred to {TRIAL}" in stack.run("review", thread, "--approve", "--refer", TRIAL).stdout
    )
    assert stack.resume(thread, approved=True, refer=[]).status_code == 409


def test_an_unknown_thread_gets_409_and_creates_nothing(stack, thread):
    before = len(stack.events())
    assert stack.resume(thread, token=None, approved=True).status_code == 409
    assert stack.http("GET", f"/v1/workflows/{thread}", token=None).status_code == 404
    assert len(stack.events()) == before


def test_a_cancelled_run_takes_no_decision(stack, start, thread):
    start("eligible")
    assert stack.json("cancel", thread)["status"] == "cancelled"
    assert stack.resume(thread, approved=True).status_code == 409
    assert stack.log_entries(thread) == []
