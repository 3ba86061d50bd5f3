"""Things go wrong between the services. Each fault is made with a role's real credentials."""

import asyncio
from types import SimpleNamespace

import pytest

from tests.support.records import TRIAL
from tests.support.stack import eventually
from vouchline_contracts import events
from vouchline_contracts.envelope import Message
from vouchline_shared import bus
from vouchline_shared.artifacts import Artifacts
from vouchline_shared.keys import KeyRing
from vouchline_workflows.screening.models.assessments import Assessment


async def report_as(stack, role, run, *reports, **attributes):
    async with stack.nats(role) as client:
        for report in reports:
            message = bus.new_message(role, report, subject=run["run_id"], **attributes)
            # Without a message id, so that the broker's own check for duplicates can't help.
            for _ in range(2):
                await client.jetstream().publish(message.subject, message.body)


def refusals(stack, thread, count):
    def found():
        refused = stack.events(thread, "input.refused")
        return len(refused) >= count and [each["data"]["reason"] for each in refused]

    return eventually(found)


def test_a_read_that_times_out_is_retried_visibly_and_the_run_still_waits(stack, start, thread):
    run = start("eligible", simulate_transient_failure=True)

    assert run["status"] == "paused_for_human_review"
    assert run["recovery_events"] == ["ingest_timeout_retry_1"]
    assert [step["attempt"] for step in run["steps"]] == [2, 1, 1, 1, 1, 0]
    assert [each["data"]["code"] for each in stack.events(thread, "step.failed")] == ["timeout"]


async def test_a_late_failure_after_a_successful_retry_is_refused_and_logged_once(
    stack, start, thread
):
    run = start("eligible", simulate_transient_failure=True)

    await report_as(stack, "intake", run, events.StepFailed(step="ingest", attempt=1, code="late"))

    assert refusals(stack, thread, 1) == ["stale_attempt"]
    assert stack.settled(thread)["steps"] == run["steps"]
    assert stack.resume(thread, approved=True).json()["status"] == "approved"
    assert refusals(stack, thread, 1) == ["stale_attempt"]
    story = stack.run("explain", thread).stdout
    assert "attempt 1 of ingest was refused: that attempt had been replaced" in story
    assert "Owner approved it" in story and f"{TRIAL} " in story


async def test_a_role_cannot_approve_or_verify_by_claiming_to(stack, start, thread):
    run = start("eligible")
    review = {"review_id": run["review"]["id"], "digest": run["review"]["digest"]}

    await report_as(
        stack,
        "eligibility",
        run,
        events.ReviewDecided(**review, approved=True, reviewer="owner"),
        events.StepCompleted(step="verify", attempt=1, gate="passed"),
        source="vouchline/review",
    )

    assert refusals(stack, thread, 2) == ["wrong_role", "wrong_role"]
    assert stack.settled(thread)["status"] == "paused_for_human_review"


async def test_a_malformed_message_is_parked_with_its_reason_and_blocks_nothing(stack, start):
    async with stack.nats("intake") as client:
        junk = Message("vouchline.log.intake.coordinator.junk", b"\xff not JSON")
        await bus.publish(client, [junk])

    assert start("eligible")["status"] == "paused_for_human_review"
    parked = stack.json("audit", "parked")["parked"][0]
    assert (parked["subject"], parked["reason"]) == (junk.subject, "malformed")


async def test_a_tool_call_without_a_persons_decision_is_refused_before_it_runs(
    stack, start, thread
):
    waiting = start("eligible")
    other = stack.screen(patient_id="synthetic-eligible", trials=[TRIAL])["thread_id"]
    stack.resume(other, approved=True)
    assigned = events.AttemptAssigned(**stack.events(other, "attempt.assigned")[-1]["data"])

    # Governance is told to finalize a run that nobody has decided, with another run's documents.
    await report_as(stack, "coordinator", waiting, assigned.model_copy(update={"reviews": {}}))

    failed, *_ = eventually(lambda: stack.events(thread, "step.failed"))
    assert failed["data"]["tools"][-1]["refusal"] == "approval_missing"
    assert stack.log_entries(thread) == []
    assert "governance was refused append_screening_log" in stack.run("explain", thread).stdout


@pytest.fixture
async def eligibility(stack):
    """Stands in for the eligibility service, which is kept from answering meanwhile."""
    async with stack.database("eligibility") as connection:
        keys = KeyRing(stack.home.credentials.master_key.read_text())
        with stack.frozen("eligibility"):
            yield SimpleNamespace(artifacts=Artifacts(connection, keys))


async def waiting_for_assessment(stack, thread):
    body = {"thread_id": thread, "patient_id": "synthetic-ineligible", "trials": [TRIAL]}
    stack.http("POST", "/v1/screenings", body)
    while (run := stack.http("GET", f"/v1/workflows/{thread}").json())["steps"][2]["attempt"] == 0:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    return run


@pytest.fixture
def honest_assessment(stack):
    run = stack.screen(patient_id="synthetic-ineligible", trials=[TRIAL])
    accepted = [each["data"] for each in stack.events(run["thread_id"], "result.accepted")]
    return next(each["outputs"]["assessment"] for each in accepted if each["step"] == "assess")


async def test_a_forged_citation_blocks_the_run_and_no_approval_lifts_that(
    stack, thread, honest_assessment, eligibility
):
    (honest,) = await eligibility.artifacts.open([honest_assessment])
    forged = honest.document.model_dump_json().replace('"quote":"31 ', '"quote":"81 ')
    forged = forged.replace('"status":"not_met"', '"status":"met"').replace(
        "not_eligible", "candidate"
    )
    (digest,) = await eligibility.artifacts.put(
        [Assessment.model_validate_json(forged)], honest.key
    )
    run = await waiting_for_assessment(stack, thread)

    result = events.StepCompleted(step="assess", attempt=1, outputs={"assessment": digest})
    await report_as(stack, "eligibility", run, result)

    run = stack.settled(thread)
    assert (run["status"], run["review"]) == ("blocked", None)
    assert run["verification"]["faults"][0]["trial_id"] == TRIAL
    assert stack.resume(thread, approved=True).status_code == 409
    assert "Blocked" in stack.run("show", thread).stdout


async def test_a_failed_step_is_retried_on_request_and_earlier_steps_are_not(stack, thread):
    with stack.frozen("eligibility"):
        run = await waiting_for_assessment(stack, thread)
        failure = events.StepFailed(step="assess", attempt=1, code="broken", retryable=False)
        await report_as(stack, "eligibility", run, failure)
        assert stack.settled(thread)["status"] == "failed"

    run = stack.json("retry", thread)

    assert run["status"] == "paused_for_human_review"
    assert [step["attempt"] for step in run["steps"]] == [1, 1, 2, 1, 1, 0]
    # The frozen worker woke up, and answered for the attempt that was already over.
    assert "stale_attempt" in refusals(stack, thread, 1)
