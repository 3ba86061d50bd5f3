"""No chart is lost or mixed up, however its records arrive."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from tests.support.pages import form_token, signed_in
from tests.support.records import TRIAL, bundle, verdict
from tests.support.stack import VOUCHLINE, eventually

ASKED = {"trials": [TRIAL], "as_of": "2024-03-01T00:00:00Z"}


@pytest.fixture
def who():
    return uuid4().hex


@pytest.fixture
def imported(stack, tmp_path):
    def run(content, *options, name="record.json", status=0):
        path = tmp_path / name
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return stack.json("patients", "import", path, *options, status=status)

    return run


def receipts(stack, *bundles, **how):
    items = [each if "note" in each else {"bundle": each} for each in bundles]
    started = stack.http("POST", "/v1/imports/patients", {"items": items} | how).json()
    return stack.http("GET", f"/v1/imports/{started['import_id']}?wait=60").json()["receipts"]


def receipt(stack, record, **how):
    return receipts(stack, record, **how)[0]


def only(record, *positions):
    return record | {"entry": [record["entry"][each] for each in positions]}


def nameless(who, hba1c):
    record = bundle(who, hba1c)
    del record["entry"][0]["resource"]["birthDate"]
    return record


def deleting(*keys):
    entries = [{"request": {"method": "DELETE", "url": key}} for key in keys]
    return {"resourceType": "Bundle", "type": "transaction", "entry": entries}


def hba1c(stack, patient_id):
    return verdict(stack.screen(patient_id=patient_id, **ASKED), "HbA1c")["status"]


def test_a_partial_file_merges_and_says_what_it_lacks_and_replace_replaces(stack, imported, who):
    whole = bundle(who)
    patient_id = imported(whole)["patients"][0]["patient_id"]
    assert imported(only(whole, 0))["unchanged"] == 1

    report = imported(only(whole, 0, 1))

    assert report["patients"] == [
        {"patient_id": patient_id, "source_id": who, "changes": {"lacking": 1}}
    ]
    lead = verdict(stack.screen(patient_id=patient_id, **ASKED), "HbA1c")
    assert (lead["status"], lead["leads"][0]["source"]) == ("unknown", f"Observation/o-{who}")
    assert "lacks 1 stored resource" in report["notices"][0]["why"]
    assert imported(only(whole, 0, 1), "--replace")["patients"][0]["changes"] == {"removed": 1}
    assert hba1c(stack, patient_id) == "unknown"


def test_results_without_their_patient_are_added_and_deletions_honoured(stack, imported, who):
    result = json.dumps(bundle(who)["entry"][2]["resource"])
    assert "isn't imported" in imported(result, status=2)["rejected"][0]["why"]
    patient_id = receipt(stack, only(bundle(who), 0, 1), source="North")["id"]
    assert "source's name" in imported(result, status=2)["rejected"][0]["why"]
    assert "this source" in imported(result, "--source", "south", status=2)["rejected"][0]["why"]

    assert imported(result, "--source", "north")["patients"][0]["patient_id"] == patient_id
    assert hba1c(stack, patient_id) == "met"

    gone = deleting(f"Observation/o-{who}")
    assert receipt(stack, gone, source="south")["outcome"] == "unchanged"
    assert imported(gone, "--source", "north")["patients"][0]["changes"] == {"removed": 1}
    assert hba1c(stack, patient_id) == "unknown"


def made(day, *resources):
    entries = [{"resource": each} for each in resources]
    return {"resourceType": "Bundle", "entry": entries, "timestamp": f"2024-02-0{day}T00:00:00Z"}


def test_a_drug_that_comes_alone_reaches_each_chart_of_its_source(stack, imported, who):
    def ordering(source):
        record = bundle(uuid4().hex)
        subject = {"reference": f"Patient/{record['entry'][0]['resource']['id']}"}
        order = {"resourceType": "MedicationRequest", "id": uuid4().hex, "subject": subject}
        order["medicationReference"] = {"reference": f"Medication/{who}"}
        record["entry"].append({"resource": order})
        return receipt(stack, record, source=source)

    drug = {"resourceType": "Medication", "id": who, "code": {"text": "aspirin"}}
    assert "no imported record refers" in imported(drug, status=2)["rejected"][0]["why"]
    for source in ("north", "north", "south"):
        ordering(source)
    assert "source's name" in receipt(stack, made(1, drug))["why"]
    assert receipt(stack, made(1, drug), source="north")["changes"]["added"] == 2
    assert receipt(stack, made(1, drug), source="north")["outcome"] == "unchanged"
    drug["code"] = {"text": "warfarin"}
    assert "which is later" in imported(drug, "--source", "north", status=2)["rejected"][0]["why"]
    assert receipt(stack, made(2, drug), source="north")["changes"]["updated"] == 2


def test_a_result_that_was_deleted_or_moved_decides_nothing_in_any_order(stack, who):
    first, second = bundle(who), bundle(uuid4().hex)
    own, theirs = (each["entry"].pop()["resource"] for each in (first, second))
    one, other = (each["id"] for each in receipts(stack, first, second, source=who))
    early = made(3) | deleting(f"Observation/{theirs['id']}")
    *_, late = receipts(stack, made(1, own), early, made(2, theirs), source=who)
    assert (late["outcome"], hba1c(stack, one), hba1c(stack, other)) == (
        "unchanged",
        "met",
        "unknown",
    )

    moved = receipt(stack, made(4, theirs | {"id": own["id"]}), source=who)

    assert one in moved["notices"][0]
    assert (hba1c(stack, one), hba1c(stack, other)) == ("unknown", "met")


def test_imports_of_one_patient_at_once_lose_nothing(stack, who):
    def part(number):
        record = bundle(who)
        record["entry"][2]["resource"]["id"] = f"result-{number}"
        return receipt(stack, record)

    with ThreadPoolExecutor(6) as pool:
        assert len({each["id"] for each in pool.map(part, range(6))}) == 1
    assert receipt(stack, only(bundle(who), 0, 1), replace=True)["changes"]["removed"] == 6


def test_an_id_alone_joins_nobody_except_within_a_named_source(stack, who):
    first, second = receipts(stack, nameless(who, 8), nameless(who, 5))
    assert second["likely_duplicates"] == [first["id"]]
    assert receipt(stack, nameless(who, 8), source="north")["id"] == first["id"]
    assert receipt(stack, nameless(who, 9), source="north")["id"] == first["id"]
    assert "several" in receipt(stack, only(nameless(who, 7), 2))["why"]
    assert receipt(stack, nameless(who, 9), source="south")["id"] not in (first["id"], second["id"])


def test_two_sources_that_agree_on_a_person_each_keep_their_own_chart(stack, who):
    north, south = (bundle(who, name=[{"family": who}]) for _ in range(2))
    patient_id = receipt(stack, only(north, 0, 2), source="north")["id"]
    assert receipt(stack, only(south, 0, 1), source="south", replace=True)["id"] == patient_id
    run = stack.screen(patient_id=patient_id, **ASKED)
    assert [verdict(run, each)["status"] for each in ("Diagnosis", "HbA1c")] == ["met", "met"]


def test_a_request_that_holds_only_an_id_is_nobody_we_know(stack, who):
    patient_id = receipt(stack, bundle(who))["id"]
    for record in (nameless(who, 9), only(nameless(who, 9), 0)):
        assert stack.screen(bundle=record, **ASKED)["patient_id"] != patient_id
    assert stack.screen(bundle=bundle(who, 9), **ASKED)["patient_id"] == patient_id


def test_an_edited_note_is_its_patients_or_is_flagged(stack, imported, who):
    def note(text, *options):
        return imported(text, *options, name=f"{who}.txt")["patients"][0]

    first = note("A man of 60 with gout.")["patient_id"]
    assert note("A man of 60 with gout.\nAddendum: a stroke.")["patient_id"] == first
    assert note("A man of 60 with gout.\nAddendum: no stroke.")["patient_id"] == first
    other = note("A woman of 30 with acne.", "--source", "clinic")
    assert other["likely_duplicates"] == [first]
    assert (
        note("A woman of 31 with acne.", "--source", "clinic")["patient_id"] == other["patient_id"]
    )
    assert first in stack.run("patients", "erase", other["patient_id"]).stderr


def test_merged_patients_are_one_in_their_record_their_referrals_and_their_erasure(stack, who):
    number = [{"system": "urn:mrn", "value": who}]
    kept = receipt(stack, only(bundle(identifier=number), 0, 1))["id"]
    record = bundle(identifier=number)
    twin = receipt(stack, record)
    assert twin["likely_duplicates"] == [kept]
    assert "The same record number" in stack.run("patients", "duplicates").stdout
    referred = stack.screen(patient_id=twin["id"], **ASKED)["thread_id"]
    assert stack.resume(referred, approved=True, refer=[TRIAL]).json()["referrals"]
    body = {"other_id": kept}
    refused = stack.http("POST", f"/v1/patients/{twin['id']}/merge", body, stack.token("requester"))
    assert refused.status_code == 403

    merge = stack.json("patients", "merge", twin["id"], kept)

    assert any(
        each.get("subject") == merge["run_id"] for each in stack.events(name="run.requested")
    )
    assert stack.json("patients", "find", who)["total"] == 1
    assert (receipt(stack, record)["id"], receipt(stack, record)["outcome"]) == (kept, "unchanged")
    assert len(stack.log_entries(referred)) == 1
    run = stack.screen(patient_id=twin["id"], **ASKED)
    assert (run["patient_id"], verdict(run, "HbA1c")["status"]) == (kept, "met")
    assert not stack.resume(run["thread_id"], approved=True, refer=[TRIAL]).json().get("referrals")
    assert [each["reason"] for each in run["holds"]] == ["already_referred"]
    stack.run("patients", "erase", twin["id"])
    assert stack.json("patients", "find", who)["total"] == 0
    for thread in (referred, run["thread_id"]):
        assert stack.http("GET", f"/v1/workflows/{thread}").status_code != 200


def test_merged_patients_have_one_place_in_a_cohort(stack, who):
    ids = [each["id"] for each in receipts(stack, bundle(), bundle())]
    body = {"trial": TRIAL, "patients": ids, "name": who, "as_of": ASKED["as_of"]}
    path = f"/v1/cohorts/{stack.http('POST', '/v1/cohorts', body).json()['cohort_id']}"
    eventually(lambda: not stack.http("GET", path).json()["pending"])

    stack.run("patients", "merge", *ids)

    assert stack.http("GET", path).json()["members"] == 1


def test_two_people_who_were_kept_apart_are_not_flagged_again(stack, who):
    one, other = (bundle(name=[{"family": who}]) for _ in range(2))
    first, second = receipts(stack, one, other)
    assert second["likely_duplicates"] == [first["id"]]
    stack.run("patients", "keep-apart", first["id"], second["id"])
    assert receipt(stack, only(other, 0, 1))["likely_duplicates"] == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_patient_whom_the_source_replaced_becomes_their_successor(stack, who, order):
    link = [{"type": "replaced-by", "other": {"reference": f"Patient/{who}"}}]
    records = [only(bundle(link=link), 0, 2), only(bundle(who), 0, 1)]
    *_, last = (receipt(stack, each) for each in records[::order])
    assert last["source_id"] == who and "were merged" in last["notices"][0]
    run = stack.screen(patient_id=last["id"], **ASKED)
    assert [verdict(run, each)["status"] for each in ("Diagnosis", "HbA1c")] == ["met", "met"]


def test_the_pages_import_say_what_happened_and_merge(stack, who):
    with signed_in(stack, stack.token("reviewer")) as client:
        form = {"form_token": form_token(client, "/import")}

        def upload(record, **fields):
            files = {"files": ("record.json", json.dumps(record))}
            return client.post("/import/patients", data=form | fields, files=files).text

        record, twin = (bundle(name=[{"family": who}]) for _ in range(2))
        upload(record, source="north")
        assert "1 lacking and kept as leads" in upload(only(record, 0, 1))
        assert "1 removed" in upload(only(record, 0, 1), source="north", replace="on")
        assert "may be here twice" in upload(twin)
        assert who in client.get("/patients/duplicates").text
        one, other = (p["patient_id"] for p in stack.json("patients", "find", who)["patients"])
        pair = form | {"patient_id": one, "other_id": other, "same": "true"}
        page = client.post("/patients/duplicates", data=pair, follow_redirects=True).text
    assert "one patient now" in page and who not in page


def test_an_unreadable_birth_date_is_reported(stack, imported):
    run = stack.screen(bundle=bundle(birthDate="07/09/1961"), **ASKED)
    assert run["status"] == "paused_for_human_review"
    assert [each["kind"] for each in run["unread"]] == ["uninterpreted"]
    (notice,) = imported(bundle(birthDate="07/09/1961"))["notices"]
    assert "birth date can't be read" in notice["why"]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_import_says_what_was_stored(stack, who, sent):
    command = [*VOUCHLINE, "patients", "import", "/dev/stdin", "--json"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=stack.environment, text=True, **pipes) as process:
        # More than a batch, and then the pipe stays open.
        for number in range(120):
            note = {"id": f"{who}-{number}", "note": "Gout. " * 2000}
            print(json.dumps(note), file=process.stdin, flush=True)
        eventually(lambda: stack.json("patients", "find", f"{who}-99")["total"])
        process.send_signal(sent)
        report, said = json.loads(process.stdout.read()), process.stderr.read()
    assert (report["interrupted"], report["imported"] + report["in_doubt"]) == (True, 100)
    assert "stopped early" in said and process.returncode == 130


def test_damaged_changes_leave_a_gap_in_those_whom_they_dont_name(stack, who, tmp_path):
    named, unnamed = (receipt(stack, bundle(who + n), source=who)["id"] for n in "ab")
    elsewhere = receipt(stack, bundle(who + "c"), source=who + "c")["id"]
    subject = {"reference": f"Patient/{who}a"}
    gout = {"resourceType": "Condition", "id": who, "subject": subject, "code": {"text": "Gout"}}
    manifest = {"transactionTime": "2024-02-01T00:00:00Z", "request": "$export?_since=2024"}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"output": []}))

    def imported(rest):
        (tmp_path / "Condition.ndjson").write_text(json.dumps(gout) + rest)
        done = stack.run("patients", "import", tmp_path, "--source", who)
        return done.stdout + done.stderr

    def has_gap(patient_id):
        run = stack.screen(patient_id=patient_id, **ASKED)
        return "unattributed" in [each["kind"] for each in run["unread"]]

    assert "unread in 1 other stored record" in imported('\n{"resourceTy')
    assert [*map(has_gap, (named, unnamed, elsewhere))] == [True, True, False]
    said = imported("\n")
    assert "fills the gap" in said and "Read 1 patient" in said
    assert not has_gap(named) and not has_gap(unnamed)
