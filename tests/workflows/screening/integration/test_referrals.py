"""A referral belongs to a patient and a trial, and what people decided before comes back."""

import asyncio
import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from tests.support.records import bundle
from tests.support.stack import eventually
from tests.workflows.screening.cases import Case

BEFORE_DEATH = "2024-03-01T00:00:00Z"
DIED = {"deceasedDateTime": "2024-06-01"}


@pytest.fixture
def case(stack):
    return Case(stack)


def reasons(run):
    return [each["reason"] for each in run["holds"]]


def threads(lines):
    return [each["thread_id"] for each in lines]


def test_a_second_screening_refers_nobody_again_and_says_so(stack, case):
    stack.resume(case.screen()["thread_id"], approved=True, comment="Keen")
    case.amend("Type 2 diabetes", "Age 18 or older")
    second = case.screen()
    assert reasons(second) == ["already_referred"]
    assert [(d["outcome"], d["comment"]) for d in second["trial_decisions"]] == [
        ("referred", "Keen")
    ]

    printed = stack.run("review", second["thread_id"], "--approve", "--refer", case.trial).stdout

    assert f"already referred to {case.trial}" in printed and "No referral was made" in printed
    assert stack.log_entries(second["thread_id"])[0]["already_referred"] == [case.trial]
    assert case.referrals() == [case.trial]


def test_of_many_approvals_at_once_one_refers_and_the_others_are_told(stack, case):
    waiting = threads([case.screen() for _ in range(7)] + case.cohort()["patients"])
    with ThreadPoolExecutor(8) as pool:
        with stack.frozen("governance"):
            body = {"approved": True, "refer": [case.trial]}
            answers = [pool.submit(stack.resume, thread, **body) for thread in waiting]
            eventually(lambda: all(stack.events(each, "review.accepted") for each in waiting))
        assert all(each.result().is_success for each in answers)
    ends = sorted((len(run["referrals"]), reasons(run)) for run in map(stack.settled, waiting))
    assert ends == [(0, ["already_referred"])] * 7 + [(1, [])]
    assert case.referrals() == [case.trial]


def test_another_trial_of_the_same_run_is_still_referred_to(stack, case):
    other = Case(stack).trial
    stack.resume(case.screen()["thread_id"], approved=True)
    run = stack.resume(case.screen(trials=[case.trial, other])["thread_id"], approved=True).json()
    assert [each["trial_id"] for each in run["referrals"]] == [other]
    assert [each["trial_id"] for each in run["holds"]] == [case.trial]


def test_a_patient_is_in_a_trials_queue_once_and_one_decision_clears_it(stack, case):
    first, (member,), last = case.screen(), case.cohort()["patients"], case.screen()
    assert threads(case.queue()) == threads(case.queue(trial=case.trial)) == [last["thread_id"]]
    stack.run("assign", first["thread_id"], "me")
    assert threads(case.queue()) == [first["thread_id"]]

    stack.resume(member["thread_id"], approved=True)

    assert case.queue() == []
    assert case.cohort("--as-of", BEFORE_DEATH)["patients"][0]["shelf"] == "unchanged"


def test_a_wider_screening_hides_nothing_from_someone_who_cant_see_it(stack, case):
    other = Case(stack).trial
    wide, narrow = case.screen(trials=[case.trial, other]), case.screen()
    assert threads(case.queue()) == [wide["thread_id"]]
    token = stack.token("reviewer", scope={"trials": [case.trial]})
    seen = stack.http("GET", "/v1/screenings", token=token, params={"shelf": "to_review"}).json()
    assert threads(seen["patients"]) == [narrow["thread_id"]]
    stack.resume(narrow["thread_id"], approved=True)
    assert threads(case.queue()) == [wide["thread_id"]]


def test_a_screening_that_found_something_else_stays_in_the_queue(stack, case):
    now, long_ago = case.screen(), case.screen(as_of="2010-01-01T00:00:00Z")
    stack.resume(long_ago["thread_id"], approved=True)
    assert threads(case.queue()) == [now["thread_id"]]
    assert stack.resume(now["thread_id"], approved=True).json()["referrals"]


@pytest.mark.parametrize("decision", [{"approved": False}, {"approved": True, "refer": []}])
def test_a_patient_who_declined_is_referred_only_by_name(stack, case, decision):
    thread = case.screen()["thread_id"]
    stack.resume(thread, comment="Declined", **decision)
    case.amend("Age 18 to 30")
    thread = stack.successor(thread)["thread_id"]
    stack.resume(thread, approved=True)
    case.amend("Age 18 or older")
    back = stack.successor(thread)
    assert back["candidates"][0]["recommendation"] == "candidate"
    assert case.queue()[0]["earlier_decision"]["comment"] == "Declined"
    assert "Declined" in stack.run("queue", "--trial", case.trial, COLUMNS="200").stdout
    assert "Declined" in stack.run("show", back["thread_id"]).stdout

    for thread in threads([back, case.screen()]):
        run = stack.json("review", thread, "--approve")
        assert (run["referrals"], reasons(run)) == ([], ["earlier_decision"])

    assert stack.resume(case.screen()["thread_id"], approved=True, refer=[case.trial]).is_success
    assert case.referrals() == [case.trial]


def test_an_earlier_comment_names_the_patient_only_to_those_who_may_know(stack, case):
    stack.resume(case.screen()["thread_id"], approved=False, comment=f"Test {case.name} declined")
    thread, token = case.screen()["thread_id"], stack.token("reviewer", without=["identify"])
    for path in (f"/v1/workflows/{thread}", f"/v1/screenings?trial={case.trial}&shelf=to_review"):
        answer = stack.http("GET", path, token=token).text
        assert "declined" in answer and case.name not in answer


def test_a_referred_patient_is_not_signed_off_with_another_cohort(stack, case):
    stack.resume(case.screen()["thread_id"], approved=True)
    case.amend("Age 18 to 30")
    (line,) = case.cohort()["patients"]
    assert (line["recommendation"], line["shelf"]) == ("not_eligible", "to_review")


def test_a_merged_patient_brings_their_referrals_and_rejections_along(stack, case):
    twin, declined = Case(stack), Case(stack).trial
    for patient in (twin.patient, case.patient):
        stack.resume(case.screen(patient_id=patient)["thread_id"], approved=True)
    stack.resume(twin.screen()["thread_id"], approved=True)
    stack.resume(twin.screen(trials=[declined])["thread_id"], approved=False)

    stack.run("patients", "merge", twin.patient, case.patient)

    thread = case.screen(trials=[twin.trial, declined])["thread_id"]
    run = stack.resume(thread, approved=True, refer=[twin.trial]).json()
    assert (run["referrals"], sorted(reasons(run))) == (
        [],
        ["already_referred", "earlier_decision"],
    )
    exported = stack.http("GET", "/v1/referrals", params={"trial": case.trial}).json()
    assert len(exported["entry"]) == 1


def test_a_death_in_a_merged_patients_chart_counts(stack, case):
    twin = Case(stack)
    twin.import_record(**DIED)
    stack.run("patients", "merge", twin.patient, case.patient)
    assert_cant_be_referred(stack, case, case.screen(as_of=BEFORE_DEATH))


def assert_cant_be_referred(stack, case, run, **body):
    refused = stack.resume(run["thread_id"], approved=True, refer=[case.trial], **body)
    assert (refused.status_code, refused.json()["code"]) == (409, "patient_has_died")
    run = stack.resume(run["thread_id"], approved=True, **body).json()
    assert (run["status"], reasons(run), case.referrals()) == ("approved", ["has_died"], [])


def test_no_override_refers_a_patient_who_has_died(stack, case):
    case.import_record(deceasedBoolean=True)
    alive = {"trial_id": case.trial, "criterion": 1, "status": "met", "reason": "A slip"}
    assert_cant_be_referred(stack, case, case.screen(), overrides=[alive])


def test_a_death_after_the_screenings_time_counts(stack, case):
    first = case.screen(as_of=BEFORE_DEATH)
    case.import_record(**DIED)
    assert stack.resume(first["thread_id"], approved=True).status_code == 409
    later = stack.successor(first["thread_id"])
    assert later["candidates"][0]["recommendation"] == "candidate"
    assert_cant_be_referred(stack, case, later)


def test_a_death_that_came_with_another_request_counts_until_an_import_corrects_it(stack, case):
    first = case.screen()
    reported = case.screen(patient_id=None, bundle=case.record(**DIED))
    assert reported["patient_id"] == case.patient
    assert_cant_be_referred(stack, case, first)
    case.import_record(deceasedBoolean=False)
    assert stack.resume(case.screen()["thread_id"], approved=True, refer=[case.trial]).is_success
    assert case.referrals() == [case.trial]


def test_a_death_between_the_approval_and_the_log_counts(stack, case):
    thread = case.screen()["thread_id"]
    with ThreadPoolExecutor(1) as pool, stack.frozen("governance"):
        pool.submit(stack.resume, thread, approved=True)
        eventually(lambda: stack.events(thread, "review.accepted"))
        case.import_record(**DIED)
    run = stack.settled(thread)
    assert (run["status"], reasons(run), case.referrals()) == ("approved", ["has_died"], [])


def test_a_sign_off_keeps_to_the_filter_and_leaves_a_colleagues_screenings(stack, case):
    case.amend("Age 18 to 30")
    names = [f"x{uuid4().hex}" for _ in range(3)]
    records = [{"bundle": bundle(each, name=[{"family": each}])} for each in names]
    body = {"trial": case.trial, "patients": stack.import_patients(*records)}
    cohort = stack.http("POST", "/v1/cohorts", body).json()["cohort_id"]
    eventually(lambda: not stack.http("GET", f"/v1/cohorts/{cohort}").json()["pending"])
    shown = stack.json("cohorts", cohort)
    thread_of = {each["source_id"]: each["thread_id"] for each in shown["patients"]}
    colleague = stack.token("reviewer")
    stack.http("PUT", f"/v1/workflows/{thread_of[names[0]]}/owner", {"owner": "me"}, colleague)
    stack.run("cohorts", cohort, "--sign-off", shown["sign_off_digest"], status=2)

    def sign_off_as_printed(*options, **environment):
        printed = stack.run("cohorts", cohort, *options, **environment).stdout
        (command,) = (line for line in printed.splitlines() if "--sign-off" in line)
        stack.run(*shlex.split(command[command.index("cohorts") :]), **environment)
        return [stack.settled(thread_of[each])["status"] == "approved" for each in names]

    assert sign_off_as_printed("--search", names[1]) == [False, True, False]
    assert sign_off_as_printed() == [False, True, True]
    assert sign_off_as_printed(VOUCHLINE_TOKEN=colleague) == [True, True, True]


def test_a_second_approver_is_told_that_their_comment_was_not_stored(stack, case):
    thread = case.screen()["thread_id"]
    first = stack.resume(thread, approved=True, comment="Fits")
    assert stack.resume(thread, approved=True, comment="Fits").json() == first.json()
    second = stack.run("review", thread, "--approve", "--comment", "Call first", status=2)
    assert "has already approved this. Your comment was not stored." in second.stderr
    assert "Call first" not in json.dumps(stack.settled(thread))


def test_a_draft_says_when_it_is_outdated_and_an_old_text_is_refused(stack, case):
    (version,) = stack.json("trials", "show", case.trial)["versions"]
    body = {"trial": case.trial, "criteria": "Inclusion:\n- Gout", "based_on": version["version"]}
    thread = stack.http("POST", "/v1/protocols", body).json()["thread_id"]
    assert stack.settled(thread)["outdated"] is None
    case.amend("Asthma")
    assert "changed since this draft" in stack.run("show", thread).stdout
    assert stack.resume(thread, approved=True).json()["code"] == "outdated"
    assert stack.http("POST", "/v1/protocols", body).json()["code"] == "outdated"


def test_a_likely_duplicates_referral_holds_back_until_they_are_kept_apart(stack, case):
    one, other = case.flagged_pair()
    first = case.screen(patient_id=one)
    assert "may be the same person" in first["notices"][-1]
    assert stack.resume(first["thread_id"], approved=True).json()["referrals"]
    second = case.screen(patient_id=other)
    thread = second["thread_id"]
    assert f"was referred to {case.trial}" in second["holds"][0]["message"]
    for limit in ({"without": ["identify"]}, {"scope": {"patients": [other]}}):
        seen = stack.http("GET", f"/v1/workflows/{thread}", token=stack.token("reviewer", **limit))
        assert reasons(seen.json()) == ["likely_duplicate"]
        assert one not in seen.text and "was referred" not in seen.text
    for named in ({}, {"refer": [case.trial]}):
        assert stack.resume(thread, approved=True, **named).json()["code"] == "likely_duplicate"

    stack.http("POST", f"/v1/patients/{one}/keep-apart", {"other_id": other})

    run = stack.resume(thread, approved=True).json()
    assert (len(run["referrals"]), run["notices"]) == (1, first["notices"][:-1])


def test_a_likely_duplicates_death_holds_a_referral_back(stack, case):
    thread = case.screen(patient_id=case.flagged_pair(**DIED)[0])["thread_id"]
    refused = stack.resume(thread, approved=True)
    assert (refused.status_code, case.referrals()) == (409, [])
    assert "A likely duplicate has died" in refused.text


@pytest.mark.parametrize("apart", [(0, 3), (1, 2)])
def test_a_referral_holds_back_along_a_chain_of_flags_until_it_is_broken(stack, case, apart):
    chain = case.flagged_chain(4)
    assert stack.resume(case.screen(patient_id=chain[0])["thread_id"], approved=True).is_success
    last = case.screen(patient_id=chain[-1])
    assert reasons(last) == ["likely_duplicate"]
    assert stack.resume(last["thread_id"], approved=True).json()["code"] == "likely_duplicate"

    one, other = (chain[each] for each in apart)
    stack.http("POST", f"/v1/patients/{one}/keep-apart", {"other_id": other})

    assert len(stack.resume(last["thread_id"], approved=True).json()["referrals"]) == 1


@pytest.mark.parametrize("length", [2, 3])
def test_of_two_likely_duplicates_approved_at_once_one_is_referred(stack, case, length):
    one, *_, other = case.flagged_chain(length)
    runs = [case.screen(patient_id=each) for each in (one, other)]
    # Review then lets both through, as it does with two approvals in the same instant.
    hide = "UPDATE intake.duplicates SET why = $2 WHERE $1 IN (patient_id, other_id)"

    async def flag(why):
        async with stack.database("admin") as connection:
            await connection.execute(hide, one, why)

    asyncio.run(flag(None))
    with ThreadPoolExecutor(2) as pool, stack.frozen("governance"):
        for thread in threads(runs):
            pool.submit(stack.resume, thread, approved=True)
        eventually(lambda: all(stack.events(each, "review.accepted") for each in threads(runs)))
        asyncio.run(flag("record_number"))
    ends = sorted(
        (len(run["referrals"]), reasons(run)) for run in map(stack.settled, threads(runs))
    )
    assert ends == [(0, ["likely_duplicate"]), (1, [])]


def test_a_bundle_that_lacks_some_of_the_stored_chart_refers_nobody_by_default(stack, case):
    assert reasons(case.screen(patient_id=None, bundle=case.record())) == []
    fuller = case.record()
    stroke = {"resourceType": "Condition", "id": "stroke", "code": {"text": "Stroke"}}
    fuller["entry"].append(
        {"resource": stroke | {"subject": {"reference": f"Patient/{case.name}"}}}
    )
    stack.import_patients({"bundle": fuller})
    assert reasons(case.screen(patient_id=None, bundle=fuller)) == []

    run = case.screen(patient_id=None, bundle=case.record())

    assert "screen the patient by their patient_id" in run["notices"][-1]
    run = stack.resume(run["thread_id"], approved=True).json()
    assert (run["status"], reasons(run), case.referrals()) == ("approved", ["partial_record"], [])


def test_a_wider_runs_comment_and_thread_are_kept_from_a_reviewer_of_one_trial(stack, case):
    other = Case(stack).trial
    before, wide = case.screen(), case.screen(trials=[case.trial, other])
    stack.resume(wide["thread_id"], approved=True, refer=[other], comment="Prefers the other")
    token = stack.token("reviewer", scope={"trials": [case.trial]})
    paths = [f"/v1/workflows/{each}" for each in threads([before, case.screen()])]
    for path in (*paths, f"/v1/screenings?trial={case.trial}&shelf=all"):
        answer = stack.http("GET", path, token=token).text
        assert "passed_over" in answer
        assert not any(w in answer for w in ("Prefers", other, wide["thread_id"], wide["run_id"]))


def test_a_letter_or_two_find_a_name(stack, case):
    case.screen()
    found = {text: bool(case.queue(search=text)) for text in ("T", "te", f"Te {case.name}", "Ta")}
    assert [*found.values()] == [True, True, True, False]
