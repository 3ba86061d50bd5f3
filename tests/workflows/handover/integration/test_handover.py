"""Handovers through the commands and the API."""

import json
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from tests.support.data import DATA, needs_data
from tests.support.fhir_server import serving_fhir
from tests.support.ward import CUTOFF, allergy, bundle_of, lab, night, stored

AT_EIGHT = ("--cutoff", CUTOFF)


@pytest.fixture
def who():
    return uuid4().hex[:12]


def make(stack, token="owner", **body):
    return stack.http("POST", "/v1/handovers", {"cutoff": CUTOFF} | body, token)


def values(summary, section):
    return {each["display"]: each["value"] for each in summary["sections"][section]["items"]}


def creatinine(who, value, **fields):
    return lab("creatinine", value, of=who, stay=f"{who}-stay", **fields)


@needs_data
def test_the_reference_case(stack):
    done = stack.run("handover", DATA.parent / "cases" / "handover_0800.json", *AT_EIGHT, "--json")
    summary = json.loads(done.stdout)

    assert values(summary, "labs") == {"Sodium": "138 mmol/L", "Potassium": None}
    assert values(summary, "vitals") == {"Body temperature": "38.2 Cel"}
    assert "6.3" not in done.stdout
    confirm = [each["source_record_id"] for each in summary["to_confirm"]]
    assert "MedicationRequest/ceftriaxone" in confirm
    assert summary["sections"]["allergies"]["data_status"] == "no_records"


def test_a_file_gives_a_page_whose_reads_and_readers_are_audited(stack, who, thread, tmp_path):
    (path := tmp_path / "night.json").write_text(json.dumps(bundle_of(*night(who))))
    local = ("handover", path, "--cutoff", "2026-06-15T08:00")
    doctor = stack.json("token", "create", "Night doctor", "--role", "reviewer")

    assert "--timezone" in stack.run(*local, status=2).stderr
    printed = stack.run(*local, "--timezone", "Asia/Shanghai", "--thread-id", thread).stdout
    source = {"thread_id": thread, "section": "labs", "item": 1}
    pending = stack.http("GET", "/v1/handover-sources", params=source)
    for _ in range(2):
        page = stack.http("POST", f"/v1/handovers/{thread}/acknowledge", token=doctor["token"])

    assert "129 mmol/L" in printed and "6.3" not in printed
    assert pending.json()["resource"]["id"] == f"{who}-potassium" and "6.3" not in pending.text
    assert [each["name"] for each in page.json()["acknowledged"]] == ["Night doctor"]
    (acknowledged,) = stack.events(thread, "page.acknowledged")
    assert acknowledged["data"]["reader"] == doctor["id"]
    assert stack.events(thread, "run.requested")[0]["data"]["requester"]
    reads = {each["data"]["what"] for each in stack.events(thread, "patient_data.read")}
    assert reads == {"handover", "source"}
    assert who not in json.dumps(stack.events(thread))


def test_a_page_can_be_made_again_after_the_server_has_changed(stack, who, thread):
    with serving_fhir([*night(who), creatinine(who, 80, meta=stored(1, -2))], auth=None) as server:
        command = ("handover", server.url, "--patient", who, *AT_EIGHT)
        first = stack.json(*command, "--thread-id", thread)
        server.add(creatinine(who, 333, issued=3, status="corrected", meta=stored(2, 3)))
        stranger = stack.token("requester")
        from_history = stack.json(*command, VOUCHLINE_TOKEN=stranger)
        server.history = None
        from_snapshot = stack.json(*command)
        lost = stack.json(*command, VOUCHLINE_TOKEN=stack.token("requester"))
        assert {seen.method for seen in server.requests} == {"GET"}

    shown = [values(each, "labs")["Creatinine"] for each in (from_history, from_snapshot, lost)]
    assert shown == ["80 mmol/L", "80 mmol/L", None]
    assert "history_unavailable" in [each["reason"] for each in lost["to_confirm"]]
    assert stack.json("handovers", "reproduce", thread)["sections"] == first["sections"]


def test_a_failed_source_gives_an_incomplete_page_or_a_refusal(stack, who, tmp_path):
    (path := tmp_path / "night.json").write_text(json.dumps(bundle_of(*night(who))))
    with serving_fhir([*night(who), allergy("Latex", who)], auth=None) as server:
        command = ("handover", path, *AT_EIGHT, "--from", f"allergies={server.url}")
        assert "Latex" in values(stack.json(*command), "allergies")
        server.fail("AllergyIntolerance")
        summary = stack.json(*command)
        refused = stack.run(*command, "--on-failure", "refuse", status=1)

    assert not summary["complete"] and values(summary, "labs")
    assert summary["sections"]["allergies"]["data_status"] == "unavailable"
    assert "incomplete page is refused" in refused.stderr and not refused.stdout


def test_a_token_reaches_only_its_own_ward(stack, who):
    ward, names = f"Ward {who}", (f"{who}a", f"{who}b", f"{who}c")
    records = [bundle_of(*night(*each)) for each in zip(names, (ward, ward, "ICU"), strict=True)]
    one, two, elsewhere = stack.import_patients(*({"bundle": each} for each in records))
    token = stack.token("reviewer", scope={"wards": [ward]})

    whole_ward = stack.json("handover", "--ward", ward, *AT_EIGHT, VOUCHLINE_TOKEN=token)

    assert {each["coded_id"] for each in whole_ward["patients"] if each["handover"]} == {one, two}
    assert make(stack, token, patient_id=elsewhere).status_code == 403
    assert make(stack, token, bundle=records[0]).status_code == 403
    assert make(stack, token, patient=names[0]).status_code == 403
    assert make(stack, token, patient_id=one, encounter=f"{names[1]}-stay").status_code == 422
    theirs = make(stack, patient_id=elsewhere).json()["thread_id"]
    assert stack.http("GET", f"/v1/handovers/{theirs}", token=token).status_code == 403
    assert make(stack, stack.token("auditor"), patient_id=one).status_code == 403


@needs_data
def test_a_ward_is_that_of_the_cutoff_and_the_most_pressing_come_first(stack):
    stack.json("patients", "import", DATA.parent / "cases" / "ward")
    command = ("handover", "--ward", "4 East", *AT_EIGHT)
    nurse = stack.token("reviewer", scope={"wards": ["4 East"]})

    ward, hers = stack.json(*command), stack.json(*command, VOUCHLINE_TOKEN=nurse)
    printed = stack.run(*command).stdout

    ids = [each["handover"]["patient_id"] for each in ward["patients"]]
    assert ids == ["p4", "p5", "p6", "p8", "p2", "p3", "p10", "p1"]
    assert (len(hers["patients"]), hers["out_of_scope"]) == (6, 2)
    assert all(each in printed for each in ("Anaphylaxis", "criticality"))
    assert "allergy list changed" in printed
    assert not any(each in printed for each in ("777.7", "66.6", "Latex", "Vancomycin"))


def test_an_import_from_before_the_cutoff_is_to_confirm(stack, who):
    (coded,) = stack.import_patients({"bundle": bundle_of(*night(who))})

    def reasons(cutoff):
        summary = make(stack, patient_id=coded, cutoff=cutoff).json()
        return [each["reason"] for each in summary["to_confirm"]]

    assert "stale_import" not in reasons(CUTOFF)
    assert "stale_import" in reasons((datetime.now(UTC) + timedelta(seconds=20)).isoformat())


def test_a_ward_that_nobody_is_on_says_what_to_check(stack, who):
    answer = stack.http("POST", "/v1/handovers/wards", {"ward": who, "cutoff": CUTOFF})
    assert answer.status_code == 422 and "Give the ward's name or id" in answer.text


def test_a_cutoff_in_the_future_is_refused(stack, who):
    stack.import_patients({"bundle": bundle_of(*night(who, who))})
    future = {"cutoff": "2999-01-01T08:00Z"}

    one = make(stack, bundle=bundle_of(*night(who)), **future)
    ward = stack.http("POST", "/v1/handovers/wards", {"ward": who} | future)

    assert [(e.status_code, e.json()["code"]) for e in (one, ward)] == [(422, "future_cutoff")] * 2


def test_a_server_is_asked_for_the_whole_stay_and_for_specimens(stack, who):
    specimen = {"resourceType": "Specimen", "id": who, "type": {"text": "Pleural fluid"}}
    specimen["subject"] = {"reference": f"Patient/{who}"}
    late = creatinine(who, 80, drawn=-69, specimen={"reference": f"Specimen/{who}"})
    with serving_fhir([*night(who), late, specimen], auth=None) as server:
        summary = stack.json("handover", server.url, "--patient", who, *AT_EIGHT)

    assert summary["sections"]["labs"]["items"][0]["specimen"] == "Pleural fluid"
    assert any("date=ge2026-06-11T02" in each.target for each in server.requests)


def test_erasing_a_patient_erases_their_handovers(stack, who):
    page = make(stack, bundle=bundle_of(*night(who))).json()

    assert stack.http("DELETE", f"/v1/patients/{page['coded_id']}").is_success

    assert stack.http("GET", f"/v1/handovers/{page['thread_id']}").status_code == 410


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"bundle": {}}, "unknown_patient"),
        ({"bundle": bundle_of(*night("a"), *night("b"))}, "which_patient"),
        ({"patient": "nobody"}, "unknown_patient"),
        ({"patient_id": "nobody"}, "unknown_patient"),
        ({"patient": "a", "cutoff": "2026-06-15T08:00"}, "invalid_request"),
    ],
)
def test_bad_requests_say_what_is_wrong(stack, body, code):
    answer = make(stack, **body)
    assert (answer.status_code, answer.json()["code"]) == (422, code)
