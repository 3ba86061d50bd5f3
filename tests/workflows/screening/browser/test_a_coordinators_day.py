"""A research coordinator's work in headless Chromium."""

import base64
import csv
import io
import json
import re
from importlib.resources import files
from uuid import uuid4

import pytest
import yaml
from playwright.sync_api import expect

from tests.support.browser import look, press, sign_in, tab
from tests.support.records import TRIAL, bundle
from tests.support.registry_server import study
from vouchline_workflows.screening.review.demo.clinic import SIZE, clinic_bundles
from vouchline_workflows.screening.review.demo.resources import this_month

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def follow(page, name):
    page.get_by_role("link", name=name).first.click()
    page.wait_for_load_state()


def row(page, text):
    return page.get_by_role("row").filter(has_text=text).first


def open_run(page, stack, patient_id, trial=TRIAL):
    run = stack.screen(patient_id=patient_id, trials=[trial])
    page.goto(f"/runs/{run['run_id']}")
    return run


def open_case(page, start, case):
    """Unlike a screening of its patient, a built-in case knows of no earlier decision."""
    run = start(case)
    page.goto(f"/runs/{run['run_id']}")
    return run


def override(page, criterion, verdict, reason):
    line = row(page, criterion)
    line.get_by_text("Override", exact=True).click()
    line.get_by_role("combobox").select_option(label=verdict)
    line.get_by_label("Reason").fill(reason)


def test_signing_in_with_a_token_leads_back_to_the_page_that_was_wanted(stranger, stack):
    stranger.goto("/trials?search=kidney")
    look(stranger, "sign-in")
    stranger.get_by_label("Token").fill("vl_wrong")
    press(stranger, "Sign in")
    expect(stranger.get_by_role("alert")).to_contain_text("This token is unknown")
    stranger.get_by_label("Token").fill(stack.token("reviewer"))
    press(stranger, "Sign in")
    expect(stranger.get_by_role("row")).to_have_count(2)
    expect(stranger.get_by_role("link", name="Audit")).to_have_count(0)
    press(stranger, "Sign out")
    stranger.goto("/queue")
    expect(stranger.get_by_role("heading")).to_have_text("Sign in")


def test_signing_in_through_the_sites_provider(stranger, neighbours):
    site = neighbours.site
    stranger.goto("/patients")
    site.identity = {"nonce": "of another sign-on"}
    follow(stranger, "Use single sign-on")
    expect(stranger.get_by_role("alert")).to_contain_text("didn't confirm")
    site.identity = {"name": "Signed on"}
    stranger.goto("/patients")
    follow(stranger, "Use single sign-on")
    expect(stranger.get_by_role("heading")).to_contain_text("Patients")
    expect(stranger.get_by_role("banner")).to_contain_text("Signed on")


def test_a_link_signs_in_once(stranger, stack):
    link = stack.json("sign-in")["url"]
    stranger.goto(link)
    expect(stranger.get_by_role("heading")).to_have_text("Queue")
    press(stranger, "Sign out")
    stranger.goto(link)
    expect(stranger.get_by_role("alert")).to_contain_text("has been used")


def copy_of_the_demos_trial(stack):
    """One for which nobody has been screened."""
    protocols = files("vouchline_workflows.screening.review.demo") / "trials.yaml"
    protocol = next(yaml.safe_load_all(protocols.read_text("utf-8")))
    own = {"id": f"SITE-{uuid4().hex[:6].upper()}", "title": "A copy", "status": "recruiting"}
    criteria = {kind: protocol[kind] for kind in ("inclusion", "exclusion")}
    return stack.import_items("trials", own | criteria)[0]


def test_from_files_to_a_signed_off_cohort(page, stack, tmp_path):
    for number, each in enumerate(clinic_bundles(this_month())):
        (tmp_path / f"{number}.json").write_text(json.dumps(each))
    (tmp_path / "cut short.json").write_text('{"resourceType": "Bundle", "entry": [')
    follow(page, "Import")
    look(page, "import")
    page.get_by_label("FHIR R4 bundles").set_input_files(sorted(tmp_path.iterdir()))
    press(page, "Import patients")
    expect(page.get_by_role("status")).to_contain_text(f"{SIZE} imported, 0 unchanged, 1 rejected")
    expect(page.get_by_role("cell").first).to_have_text(re.compile("^cut short.json"))
    look(page, "imported")

    trial = copy_of_the_demos_trial(stack)
    follow(page, "Trials")
    look(page, "trials")
    page.goto(f"/trials?search={trial}")
    follow(page, trial)
    look(page, "trial")
    press(page, "Screen all patients")
    sign_off = page.get_by_role("button", name="Sign off")
    expect(sign_off).to_be_visible()
    look(page, "cohort")
    cohort = stack.json("cohort", trial)
    ruled_out = cohort["recommendations"]["not_eligible"]
    left = row(page.locator(".funnel"), "stroke within").get_by_role("cell").nth(2)
    expect(left).to_have_text(str(cohort["members"] - ruled_out))

    follow(page, "One criterion away")
    expect(page.locator("#worklist")).to_contain_text(
        "A result for estimated glomerular filtration rate"
    )
    follow(page, "Cohorts")
    look(page, "cohorts")
    follow(page, "Queue")
    look(page, "queue")
    page.goto(f"/queue?trial={trial}")
    expect(page.locator("tbody")).not_to_contain_text("Not eligible")

    page.goto(f"/cohorts/{cohort['cohort_id']}")
    press(page, f"Sign off {ruled_out} patients")
    expect(page.get_by_role("link", name=f"Decided {ruled_out}")).to_be_visible()
    expect(sign_off).to_have_count(0)

    follow(page, "Patients")
    look(page, "patients")
    page.get_by_label("Name or record number").fill("syn-40137")
    press(page, "Search")
    expect(page.get_by_role("row")).to_have_count(2)
    assert "40137" not in page.url
    press(page, "Find trials")
    expect(page.locator(".candidate")).not_to_have_count(0)
    look(page, "run-of-many-trials")
    # Left open, it would screen each patient whom a later test imports.
    stack.run("cohorts", cohort["cohort_id"], "--close")


def test_one_click_shows_the_record_or_the_quote(page, stack):
    open_run(page, stack, "synthetic-ineligible")
    expect(page.locator(".criteria tbody tr").first).to_contain_text(
        re.compile("eGFR.*Not met.*Rules out", re.S)
    )
    look(page, "run")
    follow(page, "Hemoglobin A1c")
    source = page.get_by_role("dialog")
    expect(source.locator("pre mark").nth(1)).to_contain_text("value: 8.4")
    expect(source).to_contain_text("T08:30:00Z")
    look(page, "evidence")
    page.keyboard.press("Escape")
    expect(source).to_be_hidden()

    note = f"A 54-year-old man {MARKUP}. He had acute pancreatitis in 2020. He has type 2 diabetes."
    page.goto(f"/runs/{stack.screen(note=note, trials=[TRIAL])['run_id']}")
    row(page, "History of pancreatitis").get_by_role("link").first.click()
    expect(source.locator(".document")).to_have_text(note)
    expect(source.locator(".document mark")).to_contain_text("pancreatitis")
    look(page, "quote")


def test_an_override_is_approved_and_exported(page, start):
    run = open_case(page, start, "unknown")
    override(page, "HbA1c 7.0", "Met", "")
    page.get_by_label("Comment").fill(f"=1+1 {MARKUP}")
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("needs a reason")
    look(page, "override")
    row(page, "HbA1c 7.0").get_by_label("Reason").fill("8.2% last week, on an outside report")
    override(page, "eGFR ≥ 45", "Met", "72 on the same report")
    page.get_by_role("checkbox", name=TRIAL).check()
    press(page, "Approve")
    expect(page.get_by_role("status")).to_contain_text(f"Referred to {TRIAL}. =1+1 {MARKUP}")
    expect(row(page, "HbA1c 7.0")).to_contain_text(
        re.compile("Unknown.*Too old.*Overridden by Study desk.*Met", re.S)
    )
    expect(page.get_by_role("log")).to_contain_text("The run ended approved")
    look(page, "approved")
    page.emulate_media(media="print")
    expect(page.get_by_role("banner")).to_be_hidden()
    expect(page.locator(".synthetic-banner")).to_be_visible()
    look(page, "printed")
    page.emulate_media(media="screen")

    follow(page, "Screening log")
    look(page, "log")
    with page.expect_download() as saved:
        page.get_by_role("link", name="Export as CSV").click()
    rows = csv.DictReader(io.StringIO(saved.value.path().read_text("utf-8-sig")))
    (entry,) = (each for each in rows if each["thread_id"] == run["thread_id"])
    assert (entry["recommendation"], entry["overridden_criteria"]) == ("candidate", "2")
    assert entry["comment"] == f"'=1+1 {MARKUP}"
    with page.expect_download() as saved:
        page.get_by_role("link", name="Export referrals").click()
    subjects = [each["resource"] for each in json.loads(saved.value.path().read_text())["entry"]]
    assert {"reference": "Patient/synthetic-unknown"} in [each["individual"] for each in subjects]


def test_an_override_that_rules_out_doesnt_leave_the_referral_ticked(page, start):
    open_case(page, start, "eligible")
    override(page, "History of pancreatitis", "Met", "Told me by telephone")
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("still ticked")
    page.get_by_role("checkbox", name=TRIAL).uncheck()
    press(page, "Approve")
    expect(page.get_by_role("status")).to_contain_text("No referral was made")


def test_leads_are_labelled_and_open_their_source_without_its_tags(page, stack):
    note = "<p>We talked about what <b>heart</b> failure &amp; its signs might mean.</p>"
    attachment = {"contentType": "text/html", "data": base64.b64encode(note.encode()).decode()}
    record = bundle(name := uuid4().hex)
    document = {"resourceType": "DocumentReference", "id": "n1", "status": "current"}
    document |= {"subject": {"reference": f"Patient/{name}"}, "date": "2024-02-01T09:00:00Z"}
    record["entry"].append({"resource": document | {"content": [{"attachment": attachment}]}})
    (trial,) = stack.import_items("trials", {"id": name[:8], "exclusion": ["Heart failure"]})
    run = stack.screen(bundle=record, trials=[trial], as_of="2024-03-01T00:00:00Z")
    (verdict,) = run["candidates"][0]["criteria"]
    assert verdict["status"] == "unknown" and "</b>" in verdict["leads"][0]["quote"]

    page.goto(f"/runs/{run['run_id']}")
    line = row(page, "Leads to read, not proof")
    expect(line.get_by_role("link")).to_have_count(1)
    expect(line.get_by_role("link")).to_contain_text("heart failure")
    look(page, "leads")
    source = line.get_by_role("link").get_attribute("href")
    line.get_by_role("link").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("This is a lead, not proof")
    expect(dialog.locator(".document")).to_contain_text("what heart failure & its signs")
    expect(dialog.locator(".document mark")).to_contain_text("heart failure")
    look(page, "lead")

    printed = stack.run("show", run["thread_id"], COLUMNS="200").stdout
    assert "Lead 1, not proof" in printed and "</b>" not in printed
    opened = stack.run("evidence", run["thread_id"], trial, 1, "--lead", 1).stdout
    assert "[[" in opened and "heart failure" in opened and "<" not in opened
    stack.run("evidence", run["thread_id"], trial, 1, "--lead", 9, status=2)

    page.context.clear_cookies()
    sign_in(page, stack.token("reviewer", without=["identify"]))
    page.goto(f"/runs/{run['run_id']}")
    expect(line).to_contain_text("heart failure")
    expect(line.get_by_role("link")).to_have_count(0)
    assert page.goto(source).status == 403


def test_a_protocol_with_no_exclusions_is_asked_about_and_a_kind_is_changed(page):
    page.goto("/protocols/new")
    page.get_by_label("Id", exact=True).fill(f"SITE-{uuid4().hex[:6].upper()}")
    page.get_by_label("Inclusion and exclusion").fill("- Asthma\n- Gout")
    press(page, "Read the criteria")
    press(page, "Approve as a new version")
    expect(page.get_by_text("Say that the protocol has no exclusions")).to_be_visible()
    row(page, "Gout").get_by_text("Correct", exact=True).click()
    row(page, "Gout").get_by_label("Its kind").select_option("exclusion")
    look(page, "kind")
    press(page, "Read my corrections back")
    expect(page.get_by_text("Does the protocol have none?")).to_have_count(0)
    row(page, "Gout").get_by_text("Correct", exact=True).click()
    row(page, "Gout").get_by_role("textbox").fill("condition: stroke")
    press(page, "Read my corrections back")
    press(page, "Approve as a new version")
    expect(row(page, "Gout")).to_contain_text(re.compile("excl.*from an inclusion.*stroke", re.S))


def test_a_protocol_is_pasted_corrected_and_amended(page, stack):
    trial, criteria = (
        f"SITE-{uuid4().hex[:6].upper()}",
        "Inclusion:\n- Poor sugar control\n- Age {} or older\nWho cannot join\n- Gout",
    )
    page.goto("/protocols/new")
    page.get_by_label("Id", exact=True).fill(trial)
    page.get_by_label("Title").fill(f"A site's own study {MARKUP}")
    page.get_by_label("Inclusion and exclusion").fill(criteria.format(18))
    look(page, "paste")
    press(page, "Read the criteria")
    row(page, "Poor sugar control").get_by_text("Correct", exact=True).click()
    row(page, "Poor sugar control").get_by_role("textbox").fill("{measurment: HbA1c}")
    press(page, "Approve as a new version")
    expect(row(page, "Poor sugar control")).to_contain_text("did you mean 'measurement'")
    look(page, "draft")
    row(page, "Poor sugar control").get_by_role("textbox").fill(
        "{measurement: HbA1c, over: 8, unit: '%'}"
    )
    press(page, "Read my corrections back")
    expect(row(page, "Poor sugar control")).to_contain_text("is over 8%")
    press(page, "Approve as a new version")
    expect(page.get_by_role("heading", level=1)).to_contain_text(MARKUP)

    first = open_run(page, stack, "synthetic-eligible", trial)
    expect(page.locator(".candidate > summary")).to_contain_text("Candidate")
    follow(page, trial)
    follow(page, "Amend the criteria")
    page.get_by_label("Inclusion and exclusion").fill(criteria.format(95))
    press(page, "Read the criteria")
    expect(row(page, "Poor sugar control")).to_contain_text("Corrected by a person")
    press(page, "Approve as a new version")
    expect(page.get_by_role("cell", name="Approved by Study desk")).to_have_count(2)

    page.goto(f"/runs/{first['run_id']}")
    expect(page.get_by_role("main")).to_contain_text("A protocol has changed since this assessment")
    expect(page.get_by_role("link", name="Open the new screening")).to_be_visible()
    look(page, "outdated")
    follow(page, "Open the new screening")
    expect(row(page, "Age 95 or older")).to_contain_text(
        re.compile("Not in the protocol.*Not met", re.S)
    )
    look(page, "changes")


def test_the_timeline_follows_a_run_that_is_moving(page, stack):
    with stack.frozen("verifier"):
        body = {"patient_id": "synthetic-eligible", "trials": [TRIAL]}
        page.goto(f"/runs/{stack.http('POST', '/v1/screenings', body).json()['run_id']}")
        expect(page.get_by_role("log")).to_contain_text("verify went to verifier")
        look(page, "moving")
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    expect(page.get_by_role("log")).to_contain_text("paused for a person")


def test_live_sources_are_reached_from_the_import_page(page, neighbours):
    neighbours.registry.add(*(study(f"NCT0000010{number}", "Gout") for number in range(3)))
    neighbours.fhir.add(bundle("remote-1"))
    neighbours.fhir.add_group("ward-7", ["remote-1"])
    follow(page, "Import")
    page.get_by_label("Conditions").fill("gout")
    press(page, "Sync trials")
    expect(page.get_by_role("status")).to_contain_text("Read 3 trials: 3 imported")
    follow(page, "Import more")
    page.get_by_label("Or the id of a Group").fill("ward-7")
    press(page, "Fetch patients")
    page.get_by_label("Screen these patients").fill(TRIAL)
    press(page, "Start a cohort")
    expect(page.locator("#worklist tbody tr")).to_have_text([re.compile("remote-1")])


def test_the_audit_is_searched_and_verified(page, stack):
    run = open_run(page, stack, "synthetic-conflict")
    press(page, "Reject")
    stack.json("audit", "verify")
    page.goto("/audit")
    look(page, "audit")
    page.get_by_label("Thread or run").fill(run["thread_id"])
    page.get_by_label("Event type").fill("review.accepted")
    press(page, "Search")
    expect(page.locator("tbody tr")).to_have_text([re.compile("Study desk rejected it")])
    page.get_by_label("Event type").fill("review.acepted")
    press(page, "Search")
    expect(page.get_by_role("status")).to_contain_text("The nearest: review.accepted")
    page.get_by_label("Record number").fill("synthetic-conflict")
    press(page, "Look up")
    expect(page.locator("tbody tr").first).to_contain_text("looked up a record number")
    look(page, "audit-of-a-patient")
    follow(page, "Verify the chain")
    expect(page.get_by_role("status")).to_contain_text("The chain holds")
    look(page, "verification")


def test_a_run_is_decided_by_keyboard_with_no_script(browser, stack, start):
    with tab(browser, stack.home.record().url, java_script_enabled=False) as page:
        sign_in(page, stack.token("reviewer"))
        open_case(page, start, "eligible")
        page.get_by_role("checkbox", name=TRIAL).focus()
        # Enter in a field must decide nothing.
        for key in ("Enter", "Tab", "Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.get_by_role("status")).to_contain_text("Rejected by reviewer")


def test_a_cohort_that_new_terms_outdated_says_so_and_offers_no_sign_off(page, stack, tmp_path):
    name = uuid4().hex
    (trial,) = stack.import_items("trials", {"id": name[:8], "inclusion": ["Age 18 to 80"]})
    (patient,) = stack.import_patients({"bundle": bundle(name, birthDate="1920-01-01")})
    page.goto(f"/cohorts/{stack.json('cohort', trial, '--patient', patient)['cohort_id']}")
    sign_off = page.get_by_role("button", name="Sign off")
    expect(sign_off).to_have_count(1)
    (terms := tmp_path / "local.csv").write_text("concept,synonym\nasthma,Quorble syndrome\n")
    stack.run("terms", "add", terms)
    try:
        page.reload()
        expect(page.get_by_role("status")).to_contain_text("once the stack restarts")
        expect(sign_off).to_have_count(0)
        page.goto("/cohorts")
        expect(row(page, trial)).to_contain_text("Outdated")
    finally:
        stack.run("terms", "remove", terms.name)
