import pytest

from tests.support.engine import START, Driver, refusal
from vouchline_contracts import events
from vouchline_contracts.model import content_digest
from vouchline_contracts.workflows import Step, Workflow
from vouchline_services.coordinator.domain import decide, wake_time
from vouchline_workflows.screening.graphs import SCREENING

MACHINE_STEPS = ("ingest", "retrieve", "assess", "verify")
CANCEL = events.CancelRequested(requester="t1")
RETRY = events.RetryRequested(requester="t1")


@pytest.fixture
def driver():
    return Driver(SCREENING, {"search": content_digest("search"), "thread": content_digest("t")})


@pytest.fixture
def paused(driver):
    for name in MACHINE_STEPS:
        driver.complete(name)
    return driver


def test_a_step_gets_only_the_inputs_it_reads(driver):
    _, assigned = driver.complete("ingest")
    assert (assigned.step, assigned.attempt) == ("retrieve", 1)
    assert set(assigned.inputs) == {"search", "profile"}
    assert driver.run.steps["assess"].attempt == 0


def test_a_run_pauses_for_a_person_and_sets_no_timer(paused):
    assert paused.run.status == "paused_for_human_review"
    assert set(paused.run.open_review.shown) == {"assessment", "verification"}
    assert wake_time(paused.run) is None


def test_only_another_role_makes_a_result_verified(driver):
    for name in MACHINE_STEPS[:3]:
        driver.complete(name)
    assert driver.run.steps["assess"].result == "candidate"
    driver.complete("verify")
    assert driver.run.steps["assess"].result == "verified"
    assert driver.run.steps["verify"].result == "candidate"


@pytest.mark.parametrize(("approved", "status"), [(True, "approved"), (False, "rejected")])
def test_the_person_has_the_last_word(paused, approved, status):
    _, assigned = paused.answer(approved)
    assert list(assigned.reviews.values()) == [approved]
    paused.complete("finalize", outcome="approved")
    assert paused.run.status == status


def test_a_repeated_decision_changes_nothing_and_a_contrary_one_is_refused(paused):
    paused.answer(False)
    assert paused.answer(False) == []
    assert refusal(paused.answer(True)) == "already_decided"


def test_a_decision_is_bound_to_what_was_shown(paused):
    assert refusal(paused.answer(True, digest=content_digest("other"))) == "outdated_review"
    assert refusal(paused.answer(True, review_id="another")) == "unknown_review"
    assert paused.run.status == "paused_for_human_review"


def test_a_blocked_run_asks_nobody_and_cannot_be_retried(driver):
    for name in MACHINE_STEPS[:3]:
        driver.complete(name)
    driver.complete("verify", gate="blocked")
    assert (driver.run.status, driver.run.reviews) == ("blocked", ())
    assert driver.run.steps["assess"].result == "rejected"
    assert refusal(driver.send("review", RETRY)) == "not_failed"


def test_a_role_cannot_speak_for_another(paused):
    review = paused.run.open_review
    decided = events.ReviewDecided(
        review_id=review.id, digest=review.digest, approved=True, reviewer="t2"
    )
    assert refusal(paused.send("eligibility", decided)) == "wrong_role"
    forged = events.StepCompleted(step="verify", attempt=1, gate="passed")
    assert refusal(paused.send("eligibility", forged)) == "wrong_role"
    assert refusal(paused.complete("human_review")) == "wrong_role"


def test_a_report_about_an_unknown_run_starts_nothing():
    report = events.StepCompleted(step="ingest", attempt=1)
    assert refusal(decide("r1", None, "intake", report, START).decisions) == "unknown_run"


def test_a_repeated_request_is_dropped_and_another_is_refused(driver):
    assert driver.send("review", driver.request) == []
    other = driver.request.model_copy(update={"inputs": {}})
    assert refusal(driver.send("review", other)) == "run_exists"


def test_a_repeated_result_is_dropped_and_a_different_one_is_refused(driver):
    driver.complete("ingest")
    assert driver.complete("ingest") == []
    assert refusal(driver.complete("ingest", salt=1)) == "conflicting_result"


def test_a_retry_waits_and_is_visible(driver):
    driver.fail("ingest")
    assert driver.pass_seconds(0.1) == []
    (assigned,) = driver.pass_seconds(0.2)
    assert assigned.attempt == 2
    assert driver.run.recovery_events == ("ingest_timeout_retry_1",)


def test_a_replaced_attempt_can_neither_deliver_nor_fail_nor_renew(driver):
    driver.fail("ingest")
    assert refusal(driver.complete("ingest", attempt=1)) == "stale_attempt"
    driver.pass_seconds(1)
    driver.complete("ingest", attempt=2)
    assert refusal(driver.complete("ingest", attempt=1, salt=1)) == "stale_attempt"
    assert refusal(driver.fail("ingest", attempt=1)) == "stale_attempt"
    assert refusal(driver.report(events.StepAlive, "ingest", attempt=1)) == "stale_attempt"
    assert driver.run.steps["ingest"].status == "completed"


def test_retries_are_bounded_and_a_person_can_grant_more(driver):
    driver.complete("ingest")
    for _ in range(3):
        driver.fail("retrieve")
        driver.pass_seconds(10)
    assert (driver.run.status, driver.run.steps["retrieve"].attempt) == ("failed", 3)
    _, assigned = driver.send("review", RETRY)
    assert (assigned.step, assigned.attempt, driver.run.status) == ("retrieve", 4, "running")
    assert driver.run.steps["ingest"].attempt == 1


def test_a_permanent_failure_is_not_retried(driver):
    driver.fail("ingest", code="unknown_patient", retryable=False)
    assert (driver.run.status, driver.run.recovery_events) == ("failed", ())


def test_a_backlog_causes_no_retry(driver):
    assert driver.pass_seconds(86_400) == []


def test_a_silent_worker_loses_its_lease(driver):
    driver.report(events.StepAlive, "ingest")
    assert driver.pass_seconds(29) == []
    driver.pass_seconds(2)
    assert driver.run.recovery_events == ("ingest_lease_expired_retry_1",)


def test_heartbeats_do_not_move_the_deadline(driver):
    while not driver.run.recovery_events:
        driver.report(events.StepAlive, "ingest")
        driver.pass_seconds(20)
    assert driver.run.recovery_events == ("ingest_deadline_exceeded_retry_1",)
    assert (driver.now - START).total_seconds() == 900


def test_a_silent_step_with_a_side_effect_is_unknown_and_not_failed(paused):
    paused.answer(True)
    paused.report(events.StepAlive, "finalize")
    paused.pass_seconds(31)
    assert paused.run.steps["finalize"].status == "unknown"


@pytest.mark.parametrize("fields", [{"outputs": {}}, {"gate": "passed"}])
def test_a_result_must_be_what_the_step_delivers(driver, fields):
    failed, _ = driver.complete("ingest", **fields)
    assert failed.code == "invalid_result"


def test_a_cancelled_run_stays_cancelled(driver):
    driver.send("review", CANCEL)
    assert refusal(driver.complete("ingest")) == "run_over"
    assert driver.send("review", CANCEL) == []
    assert driver.run.status == "cancelled"


def test_a_cancellation_and_a_decision_cannot_both_count(paused):
    other = Driver(SCREENING)
    for name in MACHINE_STEPS:
        other.complete(name)
    paused.send("review", CANCEL)
    assert refusal(paused.answer(True)) == "outdated_review"
    other.answer(True)
    assert refusal(other.send("review", CANCEL)) == "too_late"


STUDY = Workflow(
    name="study",
    steps=(
        Step(name="fetch", role="connector", delivers=("data",)),
        Step(name="survey", role="explorer", delivers=("map",)),
        Step(
            name="analyse",
            role="builder",
            needs=("fetch", "survey"),
            delivers=("table",),
            max_attempts=2,
        ),
        Step(
            name="check",
            role="reviewer",
            needs=("analyse",),
            delivers=("findings",),
            verifies=("analyse",),
            back_to={"blocked": "analyse", "rejected": "analyse"},
        ),
        Step(name="report", role="writer", needs=("check",)),
    ),
)


@pytest.fixture
def study():
    driver = Driver(STUDY)
    for name in ("survey", "fetch", "analyse"):
        driver.complete(name)
    return driver


def test_independent_steps_run_together_and_their_dependant_waits_for_both():
    driver = Driver(STUDY)
    assert [each.step for each in driver.log[1:]] == ["fetch", "survey"]
    assert len(driver.complete("fetch")) == 1
    assert driver.complete("survey")[-1].step == "analyse"


def test_a_workflow_without_review_completes(study):
    study.complete("check")
    study.complete("report")
    assert study.run.status == "completed"


def test_a_gate_sends_work_back_with_its_findings_a_bounded_number_of_times(study):
    *_, assigned = study.complete("check", gate="blocked")
    assert (assigned.step, assigned.attempt, set(assigned.inputs)) == ("analyse", 2, {"findings"})
    study.complete("analyse", salt=1)
    study.complete("check", gate="blocked")
    assert study.run.status == "blocked"
    assert (study.run.steps["fetch"].attempt, study.run.steps["report"].attempt) == (1, 0)


def test_a_doubtful_gate_waits_for_a_person(study):
    study.complete("check", gate="needs_review")
    assert study.run.status == "paused_for_human_review"
    first = study.run.open_review
    study.answer(False)
    study.complete("analyse", salt=1)
    study.complete("check", gate="needs_review", salt=1)
    assert refusal(study.answer(True, review=first)) == "outdated_review"
    study.answer(True)
    study.complete("report")
    assert study.run.status == "approved"


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([{"needs": ["b"]}, {"needs": ["a"]}], "cycle"),
        ([{"needs": ["c"]}, {}], "unknown step: c"),
        ([{}, {"name": "a"}], "same name"),
        ([{}, {"back_to": {"no": "a"}}], "doesn't come before"),
        ([{}, {"needs": ["a"], "verifies": ["a"]}], "verify its own"),
    ],
)
def test_a_faulty_graph_is_refused(steps, message):
    named = [{"name": name, "role": "r"} | step for name, step in zip("ab", steps, strict=True)]
    with pytest.raises(ValueError, match=message):
        Workflow(name="w", steps=named)
