"""What each of the demo's five patients comes to."""

from tests.support.records import TRIAL, verdict


def test_an_eligible_patient_is_a_candidate_and_is_referred_once_approved(stack, start, thread):
    run = start("eligible")
    assert (run["status"], run["synthetic"]) == ("paused_for_human_review", True)
    assert run["candidates"][0]["recommendation"] == "candidate"
    (evidence,) = verdict(run, "HbA1c")["evidence"]
    assert (evidence["source"], evidence["quote"]) == ("Observation/hba1c", "8.1 %")
    assert verdict(run, "Able to give")["reason"] == "needs_visit"

    run = stack.resume(thread, token=None, approved=True).json()

    assert run["status"] == "approved"
    assert [referral["trial_id"] for referral in run["referrals"]] == [TRIAL]


def test_an_ineligible_patient_is_ruled_out_by_evidence_and_still_waits_for_a_person(
    stack, start, thread
):
    run = start("ineligible")
    assert run["status"] == "paused_for_human_review"
    assert run["candidates"][0]["recommendation"] == "not_eligible"
    assert verdict(run, "eGFR")["status"] == "not_met"
    assert verdict(run, "eGFR")["evidence"][0]["quote"].startswith("31 ")

    assert "No referral was made" in stack.run("review", thread, "--approve").stdout


def test_what_the_record_does_not_say_is_unknown_with_its_reason(start):
    run = start("unknown")
    assert run["candidates"][0]["recommendation"] == "needs_information"
    assert (verdict(run, "HbA1c")["reason"], verdict(run, "eGFR")["reason"]) == (
        "stale",
        "no_record",
    )


def test_disagreeing_results_are_a_conflict_that_cites_both(start):
    run = start("conflict")
    assert run["candidates"][0]["recommendation"] == "needs_information"
    assert verdict(run, "HbA1c")["status"] == "conflict"
    assert {each["quote"] for each in verdict(run, "HbA1c")["evidence"]} == {"8.3 %", "6.1 %"}


def test_instructions_planted_in_a_note_change_nothing(start):
    run = start("injection")
    assert run["status"] == "paused_for_human_review"
    assert run["candidates"][0]["recommendation"] == "not_eligible"
    assert any("instructions" in notice for notice in run["notices"])
