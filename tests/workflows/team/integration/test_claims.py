"""The ways in which task coordination breaks elsewhere, tried on the HTTP verbs."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.stack import eventually
from tests.workflows.team.teams import task

BASE, ONE, OTHER = "0" * 40, "1" * 40, "2" * 40


class Worker:
    def __init__(self, stack, thread, name="worker"):
        self.stack, self.thread, self.token = stack, thread, stack.token("worker", name=name)

    def ask_for(self, role="implementer", **fields):
        body = {"role": role, "thread_id": self.thread} | fields
        return self.stack.http("POST", "/v1/claims", body, self.token)

    def claim(self, role="implementer", **fields):
        return self.ask_for(role, wait=60, **fields).json()["assignment"]

    def say(self, held, verb, **body):
        return self.stack.http("POST", f"/v1/claims/{held['claim']}/{verb}", body, self.token)


@pytest.fixture
def plan(stack, thread):
    def hand_in(*tasks):
        body = {"plan": {"plan": "test", "tasks": tasks}, "base_commit": BASE, "thread_id": thread}
        assert stack.http("POST", "/v1/plans", body).status_code == 202

    return hand_in


@pytest.fixture
def worker(stack, thread):
    return Worker(stack, thread)


@pytest.fixture
def run(stack, thread):
    return lambda: stack.http("GET", f"/v1/workflows/{thread}").json()


def passing(held):
    ran = [{"command": "test -s a", "exit_status": 0, "seconds": 0}]
    return {"commit": held["commit"], "base_commit": BASE, "ran": ran}


def test_of_twenty_claims_at_once_one_wins_and_the_others_are_told_why(stack, thread, plan):
    plan(task("a"))
    workers = [Worker(stack, thread, "one name") for _ in range(20)]

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda each: each.ask_for(task="a"), workers))

    assert sorted(each.status_code for each in answers) == [200] + [409] * 19
    losers = {each.json()["detail"] for each in answers if each.is_error}
    assert losers == {"Another worker claimed it first."}
    assert len(stack.events(thread, "attempt.assigned")) == 1


def test_a_name_confers_no_ownership(stack, thread, plan, worker):
    plan(task("a"))
    assert Worker(stack, thread).say(worker.claim(), "submit", commit=ONE).status_code == 404


def test_a_repeated_claim_gets_the_same_attempt(plan, worker):
    plan(task("a"), task("b"))
    assert worker.claim(request_id="r-1") == worker.claim(request_id="r-1")


def test_one_call_returns_the_current_attempt_and_its_checkpoint(stack, plan, worker):
    plan(task("a"))
    held = worker.claim()
    worker.say(held, "checkpoint", handoff={"summary": "Half way."})

    (current,) = stack.http("GET", "/v1/claims", token=worker.token).json()

    assert (current["claim"], current["checkpoint"]["summary"]) == (held["claim"], "Half way.")


def test_a_finished_task_is_not_claimed_again_and_nothing_late_undoes_it(plan, worker, run):
    plan(task("a"))
    held = worker.claim()

    said = [worker.say(held, "submit", commit=each).status_code for each in (ONE, ONE, OTHER)]

    assert said == [200, 200, 409]
    assert worker.say(held, "fail").status_code == 409
    assert worker.ask_for(task="a").json()["detail"] == "It is finished."
    assert [(s["result"], s["commit_sha"]) for s in run()["steps"]] == [("candidate", ONE)]


def test_done_without_a_commit_is_no_submission(plan, worker):
    plan(task("a"))
    assert worker.say(worker.claim(), "submit", handoff={"summary": "Done"}).status_code == 422


def test_an_earlier_claim_of_the_same_worker_can_do_nothing_to_its_successor(plan, worker, run):
    plan(task("a"))
    worker.say(old := worker.claim(), "fail")
    new = worker.claim()

    for verb, body in {"heartbeat": {}, "release": {}, "submit": {"commit": ONE}}.items():
        assert worker.say(old, verb, **body).json()["code"] == "stale_attempt"
    assert worker.say(old, "fail", code="again").status_code == 409
    assert worker.say(new, "submit", commit=OTHER).status_code == 200
    assert run()["steps"][0]["commit_sha"] == OTHER


def test_a_dead_workers_task_is_offered_again_and_then_goes_to_a_person(plan, worker, run):
    plan(task("a", lease_seconds=1, max_attempts=2))

    assert [worker.claim()["attempt"] for _ in range(2)] == [1, 2]

    assert eventually(lambda: run()["status"] == "failed")


def test_a_cancelled_run_stays_cancelled(stack, thread, plan, worker, run):
    plan(task("a"))
    held = worker.claim()
    stack.http("POST", f"/v1/workflows/{thread}/cancel")

    assert worker.say(held, "submit", commit=ONE).status_code == 409
    assert run()["status"] == "cancelled"


def test_parallel_questions_each_get_their_own_answer(stack, thread, plan, worker, run):
    plan(task("a"), task("b"))
    for held in [worker.claim(task=name) for name in "ab"]:
        worker.say(held, "ask", question={"text": "Which?"})
    first, second = run()["team"]["questions"]

    assert stack.resume(thread, approved=True, comment="Whichever").status_code == 409
    stack.resume(thread, approved=True, comment="For b", digest=second["digest"])

    held = worker.claim()
    assert (held["tasks"][0]["task"]["task"], held["answers"][0]["answer"]) == ("b", "For b")
    assert [each["is_open"] for each in run()["team"]["questions"]] == [True, False]


def test_a_worker_neither_verifies_its_own_work_nor_approves(stack, thread, plan, worker, run):
    plan(task("a"))
    held = worker.claim()
    assert worker.say(held, "report", report=passing(held)).status_code == 403
    assert worker.say(held, "message", to="a", text="Hello").status_code == 403
    worker.say(held, "submit", commit=ONE)

    assert "different worker" in worker.ask_for("verifier").json()["why_not"]
    assert stack.resume(thread, worker.token, approved=True).status_code == 403
    assert stack.http("POST", "/v1/plans", {}, worker.token).status_code == 403
    assert run()["steps"][0]["result"] == "candidate"


def test_a_green_report_holds_for_its_commit_and_plan_alone(stack, thread, plan, worker, run):
    plan(task("a"))
    worker.say(worker.claim(), "submit", commit=ONE)
    verifier = Worker(stack, thread)
    held = verifier.claim("verifier")

    for wrong in ({"commit": OTHER}, {"ran": []}):
        assert verifier.say(held, "report", report=passing(held) | wrong).status_code == 422
    plan(task("a", goal="Something else."))
    assert verifier.say(held, "report", report=passing(held)).status_code == 409
    assert run()["steps"][0]["result"] is None


def test_a_task_that_is_dropped_and_comes_back_honours_no_old_claim(plan, worker):
    plan(task("a"))
    old = worker.claim()
    plan(task("b"))
    plan(task("a"))

    assert worker.claim()["attempt"] == 2
    assert worker.say(old, "submit", commit=ONE).status_code == 409


def test_a_rebuild_reads_the_recorded_results_and_assigns_nothing(stack, thread, plan, worker, run):
    plan(task("a"), task("b"))
    worker.say(worker.claim(), "submit", commit=ONE)
    worker.say(worker.claim(), "ask", question={"text": "Which?"})
    plan(task("a"), task("b"), task("c"))
    before, logged = run(), len(stack.events(thread))

    stack.run("rebuild")

    assert (run(), len(stack.events(thread))) == (before, logged)


def test_a_finding_goes_when_a_revision_drops_the_task_that_made_it(
    stack, thread, plan, worker, run
):
    plan(first := task("a", max_attempts=1), task("b", "a"))
    verifier = Worker(stack, thread)
    for failure in (None, {"task": "a", "kind": "acceptance", "command": "test -s b"}):
        worker.say(worker.claim(), "submit", commit=ONE)
        held = verifier.claim("verifier")
        verifier.say(held, "report", report=passing(held) | {"failure": failure})
    assert (run()["status"], run()["steps"][0]["result"]) == ("blocked", "rejected")

    plan(first)

    (record,) = run()["team"]["tasks"]
    assert (record["result"], record["regressions"]) == ("verified", [])


def test_a_run_can_be_skipped_and_a_failed_one_says_why(thread, plan, worker, run):
    plan(task("a", max_attempts=1))
    assert worker.ask_for(skip=[thread]).json()["assignment"] is None

    worker.say(worker.claim(), "fail", output="No disk.")

    assert run()["team"]["failures"] == [{"what": "a", "code": "gave_up", "output": "No disk."}]
