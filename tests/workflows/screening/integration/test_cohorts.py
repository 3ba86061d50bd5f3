"""Cohorts, and keeping them current, through the commands and the API."""

import csv
import io
import json
import re
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from tests.support.pages import signed_in
from tests.support.records import bundle, verdict
from tests.support.stack import eventually
from vouchline_shared.keys import KeyRing
from vouchline_workflows.screening.review.worklists.lapses import Lapses

AS_OF = "2024-03-01T00:00:00Z"
CRITERIA = "Inclusion:\n- Type 2 diabetes\n- HbA1c 7-10% in the last 90 days\n- Age 18 to {}"
# By source id: HbA1c, and the year of birth.
PATIENTS = {"fits": (8, 1961), "high": (12, 1961), "old": (8, 1930), "both": (12, 1930)}


@pytest.fixture(scope="module")
def ids(stack):
    untested = bundle("untested", name=[{"family": "Ødegård", "given": ["Zoë"]}])
    records = [record(name, *values) for name, values in PATIENTS.items()]
    records.append(untested | {"entry": untested["entry"][:2]})
    imported = stack.import_patients(*({"bundle": each} for each in records))
    return dict(zip([*PATIENTS, "untested"], imported, strict=True))


@pytest.fixture
def trial(stack):
    return new_trial(stack)


def new_trial(stack):
    return stack.import_items("trials", {"id": uuid4().hex[:8], "criteria": CRITERIA.format(80)})[0]


def record(name, hba1c, born=1961):
    return bundle(name, hba1c, birthDate=f"{born}-07-09")


def cohort(stack, trial, *options):
    found = stack.json("cohort", trial, "--as-of", AS_OF, *options)
    return found | {"by_name": {each["source_id"]: each for each in found["patients"]}}


def own_patient(stack, trial, hba1c=8):
    """A cohort of one patient whom no other test changes."""
    name = uuid4().hex
    (patient_id,) = stack.import_patients({"bundle": record(name, hba1c)})
    return name, cohort(stack, trial, "--patient", patient_id)["patients"][0]


def sign_off(stack, cohort_id, *options):
    digest = stack.http("GET", f"/v1/cohorts/{cohort_id}").json()["sign_off_digest"]
    return stack.json("cohorts", cohort_id, "--sign-off", digest, *options)


def queue(stack, trial, **query):
    answer = stack.http(
        "GET", "/v1/screenings", params={"trial": trial, "shelf": "to_review"} | query
    )
    return [each["source_id"] for each in answer.json()["patients"]]


def everyone_named(ids):
    return [part for each in ids.values() for part in ("--patient", each)]


def test_a_cohort_gives_a_ranked_worklist_and_a_funnel(stack, ids, trial):
    found = cohort(stack, trial, *everyone_named(ids))
    order = [each["source_id"] for each in found["patients"]]
    assert (order[:2], order[-1]) == (["fits", "untested"], "both")
    assert found["recommendations"] == {"candidate": 1, "needs_information": 1, "not_eligible": 3}
    names = ("rules_out", "removes", "remaining", "open", "one_away")
    assert [[step[name] for name in names] for step in found["funnel"]] == [
        [0, 0, 5, 0, 0],
        [2, 2, 3, 1, 2],
        [2, 1, 2, 0, 1],
    ]
    assert "from the last 90 days" in found["by_name"]["untested"]["would_settle"]
    assert found["by_name"]["old"]["reason"] == "Age 18 to 80"
    assert queue(stack, trial) == ["fits", "untested"]
    assert queue(stack, trial, shelf="all", criterion=1, verdict="open") == ["untested"]
    printed = stack.run("cohort", trial, "--as-of", AS_OF, *everyone_named(ids)).stdout
    assert "5 patients: 1 candidate, 1 needs information, 3 not eligible" in printed
    assert cohort(stack, trial, *everyone_named(ids))["patients"] == found["patients"]


def test_ruled_out_patients_are_signed_off_together_as_they_were_shown(stack, ids, trial):
    options = (trial, *everyone_named(ids))
    shown = cohort(stack, *options)
    refused = stack.run("cohorts", shown["cohort_id"], "--sign-off", "0" * 32, status=2)
    assert "has changed" in refused.stderr
    after = sign_off(stack, shown["cohort_id"], "--comment", "Checked")
    assert {each["source_id"] for each in after["patients"] if each["status"] == "approved"} == {
        "high",
        "old",
        "both",
    }
    exported = stack.run("log", "--trial", trial, "--csv").stdout.lstrip("\ufeff")
    rows = {each["patient_id"]: each for each in csv.DictReader(io.StringIO(exported))}
    assert [(each["referred"], each["comment"]) for each in rows.values()] == [
        ("no", "Checked")
    ] * 3
    assert rows[ids["old"]]["ruled_out_by"] == "Age 18 to 80"
    assert "entry" not in json.loads(stack.run("log", "--trial", trial, "--fhir").stdout)


def test_a_changed_record_is_screened_again_and_the_old_run_cant_be_approved(stack, trial):
    name, line = own_patient(stack, trial)
    stack.import_patients({"bundle": record(name, 11)})
    refused = stack.resume(line["thread_id"], approved=True)
    assert (refused.status_code, refused.json()["code"]) == (409, "outdated")
    later = stack.successor(line["thread_id"])
    (change,) = later["changes"]
    assert (change["before"], change["after"]) == ("met", "not_met")
    assert (change["quotes_before"], change["quotes_after"]) == (
        ["8 % (2024-02-01)"],
        ["11 % (2024-02-01)"],
    )
    assert (
        "OUTDATED. The patient's record has changed" in stack.run("show", line["thread_id"]).stdout
    )
    assert stack.log_entries(line["thread_id"]) == []


def test_a_decision_stays_as_it_was_made_and_returns_only_if_a_verdict_changes(stack, trial):
    name, line = own_patient(stack, trial)
    approved = stack.json("review", line["thread_id"], "--approve")
    stack.import_patients({"bundle": record(name, 8.5)})
    same = stack.successor(line["thread_id"])
    assert (queue(stack, trial), queue(stack, trial, shelf="unchanged")) == ([], [name])
    stack.import_patients({"bundle": record(name, 6)})
    ruled_out = stack.successor(same["thread_id"])
    assert ruled_out["candidates"][0]["recommendation"] == "not_eligible"
    # Having been referred, the patient can't be signed off with the others.
    assert (queue(stack, trial), ruled_out["earlier_decision"]["referred"]) == ([name], [trial])
    stack.resume(ruled_out["thread_id"], approved=True)
    (entry,) = stack.http("GET", "/v1/referrals", params={"trial": trial}).json()["entry"]
    assert entry["resource"]["status"] == "ineligible"
    now = stack.json("show", line["thread_id"])
    assert [now[key] for key in ("status", "candidates", "referrals")] == [
        approved[key] for key in ("status", "candidates", "referrals")
    ]
    assert now["outdated"] == "record"


def signed_off_in_a_washout(stack, trial, seconds_left=8):
    """Two patients. The second is too old as well, for good."""
    ends = datetime.now(UTC) + timedelta(seconds=seconds_left)
    records = [record(uuid4().hex, 8, born) for born in (1961, 1930)]
    for each in records:
        stroke = {"id": uuid4().hex, "code": {"text": "Stroke"}, "abatementBoolean": True}
        stroke["onsetDateTime"] = (ends - timedelta(days=30)).isoformat()
        each["entry"].append({"resource": each["entry"][1]["resource"] | stroke})
    ids = stack.import_patients(*({"bundle": each} for each in records))
    found = stack.json("cohort", trial, "--patient", ids[0], "--patient", ids[1])
    body = {"digest": found["sign_off_digest"]}
    signed = stack.http("POST", f"/v1/cohorts/{found['cohort_id']}/sign-off", body)
    if found["to_sign_off"] < 2 or signed.status_code == 409:
        # This machine was too slow to see the washout at all.
        return signed_off_in_a_washout(stack, trial, 2 * seconds_left)
    lapses = {each["patient_id"]: bool(each["expires"]) for each in found["patients"]}
    assert [lapses[each] for each in ids] == [True, False]
    assert signed.is_success, signed.text
    threads = {each["patient_id"]: each["thread_id"] for each in found["patients"]}
    return ends, [threads[each] for each in ids]


def test_a_signed_off_patient_comes_back_when_the_washout_ends(stack):
    criteria = "Inclusion:\n- Age 18 to 80\nExclusion:\n- Stroke within 30 days"
    (trial,) = stack.import_items("trials", {"id": uuid4().hex[:8], "criteria": criteria})
    ends, (waiting, too_old) = signed_off_in_a_washout(stack, trial)
    expires = datetime.fromisoformat(verdict(stack.settled(waiting), "Stroke")["expires"])
    assert timedelta() <= expires - ends <= timedelta(seconds=1)
    assert "May lapse on" in stack.run("show", waiting).stdout
    later = stack.successor(waiting)
    assert later["candidates"][0]["recommendation"] == "candidate"
    assert later["source_id"] in queue(stack, trial)
    assert (stack.settled(waiting)["outdated"], stack.settled(too_old)["outdated"]) == (
        "time",
        None,
    )


def screened_child(stack, trial):
    child = record(uuid4().hex, 8, born=datetime.now(UTC).year - 10)
    return stack.screen(patient_id=stack.import_patients({"bundle": child})[0], trials=[trial])


async def test_the_database_does_not_tell_when_a_patient_comes_of_age(stack, trial):
    year = datetime.now(UTC).year
    run = screened_child(stack, trial)
    assert verdict(run, "Age")["expires"].startswith(f"{year + 8}-07-")
    async with stack.database("review") as database:
        query = "SELECT * FROM review.screenings WHERE run_id = $1"
        row = await database.fetchrow(query, run["run_id"])
    assert row["expires"]
    assert f"{year + 8}-07".encode() not in row["expires"]
    assert [name for name, each in row.items() if isinstance(each, datetime)] == ["created_at"]
    listed = stack.json("queue", "--shelf", "all", "--trial", trial)["patients"]
    assert [each["expires"] for each in listed if each["run_id"] == run["run_id"]] == [None]


async def test_a_replica_that_did_not_store_a_lapse_notes_it_when_it_is_due(stack, trial):
    due, later = (screened_child(stack, trial) for _ in range(2))
    async with stack.database("review") as database:
        await database.execute("SET search_path = review")
        lapses = Lapses(database, KeyRing(stack.home.credentials.master_key.read_text()))
        query = "SELECT id AS run_id, wrapped FROM store.keys WHERE id = $1"
        sealed = lapses.seal(await database.fetchrow(query, due["run_id"]), datetime.now(UTC))
        query = "UPDATE review.screenings SET expires = $2 WHERE run_id = $1"
        await database.execute(query, due["run_id"], sealed)
        await lapses.note_due()
    assert [stack.settled(each["thread_id"])["outdated"] for each in (due, later)] == ["time", None]


def test_an_earlier_override_is_shown_and_holds_the_referral_back(stack, trial):
    name, line = own_patient(stack, trial)
    override = {"trial_id": trial, "criterion": 0, "status": "not_met", "reason": "It is type 1"}
    stack.resume(line["thread_id"], approved=True, overrides=[override])
    stack.import_patients({"bundle": record(name, 8.5)})
    later = stack.successor(line["thread_id"])
    (shown,) = later["earlier_decision"]["overrides"]
    assert shown.items() >= (override | {"text": "Type 2 diabetes"}).items()
    assert stack.resume(later["thread_id"], approved=True).json()["referrals"] == []


def test_an_exclusion_that_becomes_an_inclusion_returns_a_patient_to_the_queue(stack):
    trial = uuid4().hex[:8]
    stack.import_items("trials", {"id": trial, "exclusion": ["Type 2 diabetes"]})
    name, line = own_patient(stack, trial)
    sign_off(stack, line["cohort_id"])
    stack.import_items("trials", {"id": trial, "inclusion": ["Type 2 diabetes"]})
    stack.successor(line["thread_id"])
    assert queue(stack, trial) == [name]


def test_only_a_screening_for_as_much_replaces_another(stack, ids, trial):
    (other,) = stack.import_items("trials", {"id": uuid4().hex[:8], "inclusion": ["Asthma"]})
    asked = {"patient_id": ids["fits"], "as_of": AS_OF}
    asked["supersedes"] = first = stack.screen(trials=[trial], **asked)["thread_id"]
    token = stack.token("requester", scope={"trials": [other]})
    assert stack.http("POST", "/v1/screenings", asked, token).status_code == 403
    stack.screen(trials=[other], **asked)
    assert stack.settled(first)["superseded_by"] is None
    later = stack.screen(trials=[other, trial], **asked)
    assert stack.settled(first)["superseded_by"] == later["thread_id"]


def test_a_cohort_that_is_closed_and_started_again_at_once_loses_nobody(stack, ids, trial):
    body = {"trial": trial, "as_of": AS_OF, "patients": [*ids.values()]}
    path = f"/v1/cohorts/{stack.http('POST', '/v1/cohorts', body).json()['cohort_id']}"
    stack.http("POST", f"{path}/close")
    assert queue(stack, trial) == []
    found = cohort(stack, trial, *everyone_named(ids))
    assert [each["status"] for each in found["patients"]] == ["paused_for_human_review"] * 5
    assert queue(stack, trial) == ["fits", "untested"]


def test_approving_a_draft_keeps_the_sites_that_were_imported_since(stack):
    def with_site(status):
        site = {"facility": "North clinic", "status": status}
        return {"id": "SITED", "inclusion": ["Asthma"], "sites": [site]}

    stack.import_items("trials", with_site("recruiting"))
    edit = {"kind": "inclusion", "text": "Asthma", "rule": "condition: gout"}
    draft = stack.http("POST", "/v1/protocols", {"trial": "SITED", "edits": [edit]}).json()
    stack.settled(draft["thread_id"])
    assert draft["thread_id"] in stack.run("trials", "drafts").stdout
    stack.import_items("trials", with_site("withdrawn"))
    stack.resume(draft["thread_id"], approved=True)
    shown = stack.http("GET", "/v1/trials/SITED").json()
    assert (shown["corrected"], shown["trial"]["sites"][0]["status"]) == ([0], "WITHDRAWN")


def test_a_correction_is_approved_as_a_version_and_outlasts_an_amendment(stack, trial, tmp_path):
    _, line = own_patient(stack, trial, hba1c=10.5)
    rules = tmp_path / "rules.yaml"
    rules.write_text(
        stack.run("trials", "show", trial, "--yaml").stdout.replace("at_most: 10", "at_most: 11")
    )
    draft = stack.json("trials", "correct", trial, "--rules", rules)
    rival = stack.json("trials", "correct", trial)
    assert stack.json("trials", "show", trial)["corrected"] == []
    assert "was approved by" in stack.run("review", draft["thread_id"], "--approve").stdout
    assert stack.resume(rival["thread_id"], approved=True).json()["code"] == "outdated"
    corrected = stack.successor(line["thread_id"])
    assert verdict(corrected, "HbA1c")["status"] == "met"

    stack.import_items("trials", {"id": trial, "criteria": CRITERIA.format(50)})
    amended = stack.successor(corrected["thread_id"])
    assert [verdict(amended, text)["status"] for text in ("HbA1c", "Age")] == ["met", "not_met"]
    (tmp_path / "text").write_text(CRITERIA.format(50).replace("90 days", "60 days"), "utf-16")
    draft = stack.json("trials", "correct", trial, "--criteria", tmp_path / "text")
    stack.resume(draft["thread_id"], approved=True)
    shown = stack.json("trials", "show", trial)
    assert (shown["corrected"], len(shown["lapsed"]), len(shown["versions"])) == ([], 1, 4)


def test_a_protocol_without_exclusions_is_asked_about_and_a_kind_is_changed(stack, tmp_path):
    protocol, rules = tmp_path / "protocol.json", tmp_path / "rules.yaml"
    text = "- Age 18 or older\n- Type 2 diabetes"
    protocol.write_text(json.dumps({"id": "UNHEADED", "criteria": text}))
    assert "UNHEADED: No exclusion criteria" in stack.run("trials", "import", protocol).stderr
    (tmp_path / "text").write_text(text)
    asked = stack.run("trials", "correct", "UNHEADED", "--criteria", tmp_path / "text")
    assert "Does the protocol have none?" in asked.stdout
    _, line = own_patient(stack, "UNHEADED")

    shown = stack.run("trials", "show", "UNHEADED", "--yaml").stdout
    rules.write_text("kind: exclusion".join(shown.rsplit("kind: inclusion", 1)))
    draft = stack.json("trials", "correct", "UNHEADED", "--rules", rules)
    stack.resume(draft["thread_id"], approved=True)
    later = stack.successor(line["thread_id"])
    assert later["candidates"][0]["recommendation"] == "not_eligible"

    stack.import_items("trials", {"id": "UNHEADED", "criteria": f"{text}\n- Asthma"})
    view = stack.json("trials", "show", "UNHEADED")
    assert [each["kind"][:2] for each in view["criteria"]] == ["in", "ex", "in"]
    assert (view["corrected"], view["lapsed"]) == ([1], [])
    rules.write_text(stack.run("trials", "show", "UNHEADED", "--yaml").stdout)
    same = stack.json("trials", "correct", "UNHEADED", "--rules", rules)["proposal"]
    assert (same["problems"], same["undone"], len(same["corrections"]["items"])) == ([], [], 1)


def test_an_override_stands_beside_the_machines_verdict(stack, trial):
    _, line = own_patient(stack, trial, hba1c=12)
    thread = line["thread_id"]
    assert '"value": 12' in stack.run("evidence", thread, trial, 2).stdout
    stack.run("review", thread, "--approve", "--override", trial, 9, "met", "None such", status=2)
    stack.run("review", thread, "--approve", "--override", trial, 2, "met", " ", status=2)
    run = stack.json("review", thread, "--approve", "--override", trial, 2, "met", "Repeated: 9.1")
    overridden = verdict(run, "HbA1c")
    assert (overridden["status"], overridden["override"]["status"]) == ("not_met", "met")
    assert [each["trial_id"] for each in run["referrals"]] == [trial]
    assert "Repeated: 9.1" not in json.dumps(stack.events(thread))


def test_names_are_searched_only_with_the_permission_and_each_read_is_audited(stack, ids, trial):
    found = cohort(stack, trial, "--patient", ids["untested"])
    assert "Ødegård" not in json.dumps(found, ensure_ascii=False)
    token = stack.token("reviewer", name=f"Reader {trial}")
    (patient,) = stack.json("patients", "find", "zoe", "ØDE", VOUCHLINE_TOKEN=token)["patients"]
    assert (patient["patient_id"], patient["identity"]["name"]) == (
        ids["untested"],
        "Zoë Ødegård",
    )
    stack.json("audit", "verify")
    (event,) = stack.json(
        "audit", "search", "--person", f"Reader {trial}", "--patient", patient["patient_id"]
    )["events"]
    assert "read" in event["text"]
    blind = stack.token("reviewer", without=["identify"])
    for query in ({"search": "zoe"}, {"names": True}):
        assert stack.http("GET", "/v1/screenings", params=query, token=blind).status_code == 403


def test_a_limited_token_sees_only_its_own_part_of_a_cohort(stack, ids, trial):
    path = f"/v1/cohorts/{cohort(stack, trial, *everyone_named(ids))['cohort_id']}"
    token = stack.token("reviewer", scope={"patients": [ids["old"]]})
    seen = stack.http("GET", path, token=token).json()
    assert (seen["members"], seen["funnel"][0]["remaining"]) == (1, 1)
    signed = stack.http("POST", f"{path}/sign-off", {"digest": seen["sign_off_digest"]}, token)
    assert signed.json() == {"signed_off": 1}
    other = stack.token("reviewer", scope={"trials": ["ANOTHER"]})
    assert stack.http("GET", f"{path}/patients", token=other).status_code == 403
    assert stack.http("GET", "/v1/screenings", token=other).json()["total"] == 0


def test_an_owner_is_given_and_closing_cancels_what_is_undecided(stack, trial):
    name, line = own_patient(stack, trial)
    stack.run("assign", line["thread_id"], "me")
    assert (queue(stack, trial, owner="me"), queue(stack, trial, owner="nobody")) == ([name], [])
    assert line["thread_id"] in stack.run("queue", "--trial", trial, "--names").stdout
    stack.run("cohorts", line["cohort_id"], "--close")
    eventually(lambda: stack.settled(line["thread_id"])["status"] == "cancelled")


def test_without_identify_a_run_and_its_changes_give_ages_and_no_birthday(stack, trial):
    name, year = uuid4().hex, datetime.now(UTC).year
    known = {"name": [{"family": name}], "identifier": [{"system": "urn:mrn", "value": name}]}
    wrong, right = (bundle(name, birthDate=f"{year - age}-01-01", **known) for age in (30, 10))
    (patient,) = stack.import_patients({"bundle": wrong})
    first = stack.screen(patient_id=patient, trials=[trial])["thread_id"]
    assert stack.import_patients({"bundle": right}) == [patient]
    later = stack.successor(first)
    note = stack.screen(note=f"DOB: 1 January {year - 30}\nType 2 diabetes.", trials=[trial])
    token = stack.token("reviewer", without=["identify"])

    for run, age in ((later, "10 years"), (note, "30 years")):
        answer = stack.http("GET", f"/v1/workflows/{run['thread_id']}", token=token)
        assert [each["quote"] for each in verdict(answer.json(), "Age")["evidence"]] == [age]
        with signed_in(stack, token) as client:
            page = client.get(f"/runs/{run['run_id']}").text
        assert age in page
        assert "May lapse" not in page
        dates = (
            rf"(?:{year - 30}|{year - 10}|{year + 8})-01-01|{year + 7}-12-31|January {year - 30}"
        )
        assert re.search(dates, json.dumps(run))
        assert not re.search(dates, answer.text + page)


def test_patients_with_no_sign_are_set_aside_until_the_record_or_the_target_changes(
    stack, tmp_path
):
    protocol = {"id": uuid4().hex[:8], "conditions": ["Asthma"], "inclusion": ["Asthma"]}
    (trial,) = stack.import_items("trials", protocol)
    names = [uuid4().hex, uuid4().hex]
    ids = stack.import_patients(*({"bundle": record(name, 8)} for name in names))
    members = [part for each in ids for part in ("--patient", each)]
    found = cohort(stack, trial, *members)
    assert (found["no_sign"], found["to_review"], found["to_sign_off"]) == (2, 0, 0)
    assert {(each["shelf"], each["recommendation"], each["why"]) for each in found["patients"]} == {
        ("no_sign", "needs_information", "No sign of asthma. Meets 0 of 1 inclusion.")
    }
    assert stack.json("queue", "--shelf", "no_sign", "--trial", trial)["total"] == 2
    assert "2 show no sign of the target" in stack.run("cohorts", found["cohort_id"]).stdout

    changed = record(names[0], 8)
    drug = {"resourceType": "MedicationStatement", "id": "m", "status": "active"}
    drug["medicationCodeableConcept"] = {"text": "Montelukast"}
    drug["subject"] = {"reference": f"Patient/{names[0]}"}
    stack.import_patients({"bundle": changed | {"entry": [*changed["entry"], {"resource": drug}]}})
    eventually(lambda: queue(stack, trial) == names[:1])
    assert queue(stack, trial, shelf="no_sign") == names[1:]

    rules = tmp_path / "rules.yaml"
    shown = stack.run("trials", "show", trial, "--yaml").stdout
    rules.write_text(shown.replace("rule: asthma", "rule: type 2 diabetes"))
    draft = stack.json("trials", "correct", trial, "--rules", rules)
    stack.json("review", draft["thread_id"], "--approve")
    stack.import_items("trials", protocol | {"title": "Renamed"})
    assert "type 2 diabetes mellitus  [corrected]" in stack.run("trials", "show", trial).stdout
    eventually(lambda: sorted(queue(stack, trial)) == sorted(names))
