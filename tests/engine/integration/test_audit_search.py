"""An auditor's questions: who did what, in which run, and to which patient."""

import json
from uuid import uuid4

import pytest

from tests.support.pages import form_token, signed_in
from tests.support.records import TRIAL, bundle
from tests.support.ward import CUTOFF, bundle_of, night


@pytest.fixture(scope="module")
def auditor(stack):
    return stack.token("auditor", name="Compliance office")


@pytest.fixture
def search(stack, auditor):
    def found(**filters):
        answer = stack.http("GET", "/v1/audit/search", token=auditor, params=filters)
        assert answer.status_code == 200, answer.text
        return answer.json()

    return found


def texts(page):
    return [each["text"] for each in page["events"]]


def with_number(stack, number):
    return stack.import_patients({"bundle": bundle(identifier=[{"value": number}])})[0]


def look_up(stack, auditor, number):
    answer = stack.http("POST", "/v1/audit/patients", {"record_number": number}, auditor)
    return answer.json()["patients"]


def test_a_person_is_found_with_all_that_they_did_though_revoked(stack, search):
    name = f"Éva Øster {uuid4().hex[:8]}"
    made = stack.http("POST", "/v1/tokens", {"name": name, "role": "reviewer"}).json()
    token = made["token"]
    one, other = (with_number(stack, uuid4().hex) for _ in range(2))
    for approved in (True, False):
        thread = stack.screen(patient_id=one, trials=[TRIAL])["thread_id"]
        stack.resume(thread, token, approved=approved, refer=[])
    sources = [{"name": "stay.json", "bundle": bundle_of(*night(uuid4().hex))}]
    page = stack.http("POST", "/v1/handovers", {"cutoff": CUTOFF, "sources": sources}).json()
    stack.settled(page["thread_id"])
    stack.http("POST", f"/v1/handovers/{page['thread_id']}/acknowledge", token=token)
    stack.http("POST", f"/v1/patients/{one}/merge", {"other_id": other}, token)
    for path in ("/v1/screening-log.csv", "/v1/referrals", "/v1/audit/events"):
        stack.http("GET", path, token=token)
    stack.run("token", "revoke", made["id"])

    for person in (name, made["id"], f"{name[-8:]}, øster EVA"):
        said = {
            kind: [
                text.removeprefix(f"{name} ") for text in texts(search(person=person, type=kind))
            ]
            for kind in ("approvals", "rejections", "merges", "downloads", "sign-offs", "reads")
        }
        assert said["approvals"] == ["approved it at human_review."]
        assert said["rejections"] == ["rejected it at human_review."]
        assert said["merges"] == [f"asked to merge the patient {one} into {other}."]
        assert said["downloads"] == [
            "downloaded an export of the audit.",
            "downloaded the referrals.",
            "downloaded the screening log.",
        ]
        assert len(said["sign-offs"]) == 1
        assert "read one patient's data in a handover." in said["reads"]
    rejected, approved = texts(search(person=name, type="review.decided"))
    assert f"{name} decided to reject the screening run at human_review" in rejected
    assert f"{name} decided to approve the screening run at human_review" in approved


def test_a_run_is_found_by_each_of_its_names(stack, search, auditor, start, thread):
    run_id = start("eligible", simulate_transient_failure=True)["run_id"]
    whole = search(thread_id=thread)["events"]
    assert len(whole) > 15 and all(each["text"] for each in whole)
    for name in (run_id, run_id[:9], f" {run_id[:9].upper()}…"):
        assert search(thread_id=name)["events"] == whole
    assert run_id[:9] in stack.run("audit", "search", "--thread", thread).stdout
    assert "paused" in stack.run("explain", run_id[:9], VOUCHLINE_TOKEN=auditor).stdout


def test_paging_gives_each_event_once_and_then_ends(search, start, thread):
    start("eligible")
    since = search(thread_id=thread)["events"][-1]["logged_at"]
    for filters in ({"thread_id": thread}, {"type": "attempt"}, {"person": "demo"}, {}):
        whole = search(**filters, since=since, limit=1000)["events"]
        page, paged = {"next": whole[0]["position"] + 1}, []
        while page["next"]:
            page = search(**filters, since=since, limit=2, before=page["next"])
            assert page["events"]
            paged += page["events"]
        assert paged == whole


@pytest.mark.parametrize(
    ("filters", "why"),
    [
        ({"person": "Nobody Atall"}, "Nobody has or had this name"),
        ({"person": "%"}, "Nobody has or had this name"),
        ({"thread_id": "no such\0thread"}, "No run has"),
        ({"type": "review.acepted"}, "The nearest: review.accepted"),
        ({"type": "?"}, "Give one of approvals"),
        ({"patient_id": "0012345"}, "no coded id"),
        ({"patient_id": "p" + "0" * 32}, "No run or event has this coded id"),
        ({"since": "2024-02-02T00:00:00Z", "until": "2024-02-01T00:00:00Z"}, "ends before"),
        ({"until": "2020-01-01T00:00:00Z"}, "The audit reaches from"),
        ({"since": "2999-01-01T00:00:00Z"}, "The audit reaches from"),
        ({"person": "Compliance office", "type": "approvals"}, "No event matches"),
    ],
)
def test_a_search_that_finds_nothing_says_why(search, filters, why):
    page = search(**filters)
    assert (page["events"], page["next"]) == ([], None)
    assert why in page["notes"][0]


def test_a_record_number_leads_to_a_patient_through_a_merge_and_an_erasure(stack, search, auditor):
    numbers = [f"MRN-{uuid4().hex[:10]}" for _ in range(2)]
    old, kept = (with_number(stack, each) for each in numbers)
    runs = {stack.screen(patient_id=each, trials=[TRIAL])["run_id"] for each in (old, kept)}
    runs.add(stack.json("patients", "merge", old, kept)["run_id"])

    for number in (*numbers, numbers[0].lower().replace("-", " ")):
        assert look_up(stack, auditor, number) == [{"patient_id": kept, "merged": [old]}]
    assert stack.run("audit", "lookup", numbers[0]).stdout.startswith(kept)
    assert "No patient" in stack.run("audit", "lookup", numbers[0][:-1], status=1).stderr
    for each in (old, kept):
        assert runs <= {row["run_id"] for row in search(patient_id=each, limit=1000)["events"]}
    assert texts(search(type="patient.looked_up", limit=3)) == [
        "Owner looked up a record number, and found nobody.",
        f"Owner looked up a record number, and found {kept}.",
        f"Compliance office looked up a record number, and found {kept}.",
    ]
    logged = json.dumps(stack.events()).lower()
    assert not [each for each in numbers if each[4:-1] in logged]
    body = {"record_number": numbers[0]}
    assert (
        stack.http("POST", "/v1/audit/patients", body, stack.token("reviewer")).status_code == 403
    )

    stack.run("patients", "erase", kept)

    assert look_up(stack, auditor, numbers[1]) == []
    after = search(patient_id=kept, limit=1000)
    assert f"Owner asked to erase the patient {kept}." in texts(after)
    assert any("asked for screening" in each for each in texts(after))


def test_a_record_number_gets_into_no_address(stack, auditor):
    number, shared = uuid4().hex[:12], uuid4().hex[:12]
    patient_id = with_number(stack, number)
    twins = [with_number(stack, shared) for _ in range(2)]
    with signed_in(stack, auditor) as client:
        form = {"form_token": form_token(client, "/audit")}
        found = client.post("/audit/patients", data=form | {"record_number": number})
        assert found.headers["location"] == f"/audit?patient_id={patient_id}"
        both = client.post("/audit/patients", data=form | {"record_number": shared}).text
        assert all(each in both for each in twins) and shared not in both
        misplaced = client.post("/audit", data=form | {"patient_id": number})
        assert misplaced.status_code == 422 and number not in misplaced.text
    assert "audit lookup" in stack.run("audit", "search", "--patient", number, status=2).stderr


async def test_the_index_takes_long_lists_of_patients_and_no_overlong_id(stack):
    subject = "vouchline.log.review.audit.patient_data.read.v1"
    many = [f"p{number:032x}" for number in range(10_000)]
    async with stack.database("admin") as connection:
        for patients, indexed in ((many, many), ([], None), (["p" * 9000], None)):
            body = b"\xff" + json.dumps({"patients": patients}, separators=",:").encode()
            query = "SELECT audit.patients_in($1, $2)"
            assert await connection.fetchval(query, subject, body) == indexed
