"""Nothing is decided by a slip, and nothing that was typed or decided before is lost."""

from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.support.browser import look, press, sign_in, tab
from tests.support.records import bundle
from tests.workflows.screening.cases import Case

pytestmark = pytest.mark.slow

PAUSED = "paused_for_human_review"


@pytest.fixture
def case(stack):
    return Case(stack)


def open_run(page, run):
    page.goto(f"/runs/{run['run_id']}")
    return run["thread_id"]


def test_a_patient_who_declined_comes_back_unticked_with_the_comment(page, stack, case):
    thread = open_run(page, case.screen())
    refer = page.get_by_role("checkbox", name=case.trial)
    expect(refer).to_be_checked()
    page.get_by_label("Comment").fill("Declined <b>by telephone</b>")
    press(page, "Reject")
    case.amend("Type 2 diabetes", "Age 18 or older")
    back = stack.successor(thread)
    page.goto(f"/queue?trial={case.trial}")
    expect(page.locator("tbody tr")).to_contain_text("Declined <b>by telephone</b>")
    look(page, "queue-declined")
    open_run(page, back)
    expect(page.get_by_label("Earlier decisions")).to_contain_text("Declined <b>by telephone</b>")
    expect(refer).not_to_be_checked()
    look(page, "declined")
    refer.check()
    press(page, "Approve")
    expect(page.get_by_role("status")).to_contain_text(f"Referred to {case.trial}")

    open_run(page, case.screen())
    expect(refer).to_be_disabled()
    look(page, "already-referred")
    press(page, "Approve")
    expect(page.get_by_role("main")).to_contain_text(f"already referred to {case.trial}")
    assert case.referrals() == [case.trial]


def test_a_box_that_was_ticked_before_a_colleagues_rejection_refers_nobody(page, stack, case):
    thread = open_run(page, case.screen())
    stack.resume(case.screen()["thread_id"], approved=False, comment="Declined")
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("since you opened the page")
    expect(page.get_by_role("checkbox", name=case.trial)).not_to_be_checked()
    assert stack.settled(thread)["status"] == PAUSED


def test_a_patient_who_has_died_has_no_box_to_tick(page, case):
    case.import_record(deceasedDateTime="2024-06-01")
    open_run(page, case.screen(as_of="2024-03-01T00:00:00Z"))
    expect(page.get_by_role("checkbox", name=case.trial)).to_be_disabled()
    expect(page.get_by_role("main")).to_contain_text("the patient has died")


@pytest.mark.parametrize("script", [True, False])
def test_enter_decides_nothing_and_assigning_keeps_what_was_typed(browser, stack, case, script):
    with tab(browser, stack.home.record().url, java_script_enabled=script) as page:
        sign_in(page, stack.token("reviewer", name=case.name))
        thread = open_run(page, case.screen())
        page.get_by_text("Override", exact=True).click()
        page.get_by_label("Is the criterion").select_option("unknown")
        page.get_by_label("Reason").fill("May be type 1")
        page.get_by_label("Comment").fill("Ask the clinic")
        refer = page.get_by_role("checkbox", name=case.trial)
        refer.uncheck()
        sent = []
        page.on("request", lambda each: each.method == "POST" and sent.append(each.url))
        for field in (refer, page.get_by_label("Comment")):
            field.press("Enter")
        assert sent == []
        page.get_by_label("Owner").select_option(label=case.name)
        press(page, "Assign")

        run = stack.settled(thread)
        assert (run["status"], run["owner"]) == (PAUSED, case.name)
        expect(refer).not_to_be_checked()
        look(page, "assigned")
        press(page, "Approve")
    run = stack.settled(thread)
    assert (run["review"]["comment"], run["referrals"]) == ("Ask the clinic", [])
    assert run["candidates"][0]["criteria"][0]["override"]["reason"] == "May be type 1"


def test_rejecting_asks_first(page, stack, case):
    thread = open_run(page, case.screen())
    page.evaluate("() => { window.confirm = (question) => !(window.asked = question); }")
    page.get_by_role("button", name="Reject").click()
    assert "for good" in page.evaluate("window.asked")
    assert stack.settled(thread)["status"] == PAUSED


def test_a_second_approver_gets_their_comment_back(page, stack, case):
    stack.resume(open_run(page, case.screen()), approved=True)
    page.get_by_label("Comment").fill("Call the daughter first")
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("Your comment was not stored")
    expect(page.get_by_text("Not stored, so copy it")).to_contain_text("Call the daughter first")
    look(page, "second-approver")


def test_a_sign_off_covers_what_the_filter_shows(page, stack, case):
    case.amend("Age 18 to 30")
    names = [f"x{uuid4().hex}" for _ in range(3)]
    ids = stack.import_patients(*({"bundle": bundle(n, name=[{"family": n}])} for n in names))
    cohort = stack.json("cohort", case.trial, *(f"--patient={each}" for each in ids))
    thread_of = {each["source_id"]: each["thread_id"] for each in cohort["patients"]}
    stack.run("assign", thread_of[names[0]], "me")
    page.goto(f"/cohorts/{cohort['cohort_id']}")
    expect(page.get_by_role("button", name="Sign off 2 patients")).to_be_visible()
    expect(page.get_by_role("main")).to_contain_text("1 patient assigned to someone else")
    page.get_by_label("Name or record number").fill(names[1])
    press(page, "Filter")
    page.get_by_label("Comment").press("Enter")
    look(page, "sign-off")
    press(page, "Sign off 1 patient")
    statuses = [stack.settled(thread_of[each])["status"] for each in names]
    assert statuses == [PAUSED, "approved", PAUSED]


def test_an_old_text_doesnt_undo_a_newer_amendment(page, stack, case):
    def start_amending():
        page.goto(f"/protocols/new?trial={case.trial}")
        page.get_by_label("Inclusion and exclusion").fill(
            "Inclusion:\n- Gout\nExclusion:\n- Stroke"
        )

    start_amending()
    case.amend("Asthma")
    press(page, "Read the criteria")
    expect(page.get_by_role("alert")).to_contain_text("has been amended since")

    start_amending()
    press(page, "Read the criteria")
    case.amend("Epilepsy")
    for button in ("Approve as a new version", "Read my corrections back"):
        press(page, button)
        expect(page.get_by_role("alert")).to_contain_text("Start from its current version")
    expect(page.get_by_role("button", name="Approve as a new version")).to_be_disabled()
    look(page, "old-draft")
    assert [c["text"] for c in stack.json("trials", "show", case.trial)["criteria"]] == ["Epilepsy"]


def test_a_screening_waits_while_a_likely_duplicate_has_been_referred(page, stack, case):
    one, other = case.flagged_pair()
    stack.resume(case.screen(patient_id=one)["thread_id"], approved=True)
    thread = open_run(page, case.screen(patient_id=other))
    expect(page.get_by_role("main")).to_contain_text("may be the same person")
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("merged or kept apart")
    assert (stack.settled(thread)["status"], case.referrals()) == (PAUSED, [case.trial])
