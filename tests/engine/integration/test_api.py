from urllib.parse import quote

import pytest

from tests.support.records import TRIAL, bundle, verdict
from tests.support.stack import eventually

PROTECTED = [
    ("POST", "/v1/screenings", {"requester", "reviewer"}),
    ("POST", "/v1/imports/trials", {"reviewer"}),
    ("POST", "/v1/imports/patients", {"reviewer"}),
    ("DELETE", "/v1/patients/none", set()),
    ("GET", "/v1/audit/parked", {"auditor"}),
    ("GET", "/v1/audit/explanation?thread_id=none", {"auditor", "requester", "reviewer"}),
    ("POST", "/v1/workflows/none/cancel", {"reviewer"}),
    ("POST", "/v1/workflows/none/retry", {"reviewer"}),
    ("GET", "/v1/screening-log", {"reviewer", "auditor"}),
    ("GET", "/v1/audit/verification", {"auditor"}),
    ("GET", "/v1/audit/events", {"reviewer", "auditor"}),
    ("POST", "/v1/tokens", set()),
    ("GET", "/v1/tokens", set()),
    ("DELETE", "/v1/tokens/none", set()),
]


@pytest.fixture(scope="module")
def tokens(stack):
    return {role: stack.token(role) for role in ("requester", "reviewer", "auditor", "worker")}


@pytest.mark.parametrize(("method", "path", "allowed"), PROTECTED)
def test_each_route_admits_its_roles_alone(stack, tokens, method, path, allowed):
    for token in (None, "vl_invented"):
        assert stack.http(method, path, token=token).status_code == 401
    statuses = {role: stack.http(method, path, token=t).status_code for role, t in tokens.items()}
    assert {role for role, status in statuses.items() if status != 403} == allowed


def test_only_a_reviewer_decides_and_a_real_run_needs_a_token_even_in_the_demo(stack, tokens):
    thread = stack.screen(bundle=bundle(), trials=[TRIAL])["thread_id"]
    path = f"/v1/workflows/{thread}"
    assert stack.http("GET", path, token=None).status_code == 401
    assert stack.http("GET", path, token=tokens["auditor"]).status_code == 403
    assert stack.http("GET", path, token=tokens["requester"]).status_code == 200
    assert stack.resume(thread, None, approved=True).status_code == 401
    assert stack.resume(thread, tokens["requester"], approved=True).status_code == 403
    run = stack.resume(thread, tokens["reviewer"], approved=True).json()
    assert (run["status"], run["review"]["reviewer"]) == ("approved", "reviewer")


@pytest.mark.parametrize(
    "headers", [{"Host": "other.example"}, {"Origin": "https://other.example"}]
)
def test_a_web_page_from_elsewhere_cannot_use_the_demo(stack, start, thread, headers):
    start("eligible")
    answer = stack.http("GET", f"/v1/workflows/{thread}", token=None, headers=headers)
    assert answer.status_code == 401


def test_a_token_ends_when_revoked_or_expired(stack):
    made = stack.json("token", "create", "Ward 7", "--role", "auditor")
    assert stack.json("audit", "verify", VOUCHLINE_TOKEN=made["token"])["ok"]
    stack.run("token", "revoke", made["id"])
    stack.run("audit", "verify", status=1, VOUCHLINE_TOKEN=made["token"])
    brief = stack.token("auditor", valid_days=1e-6)
    eventually(lambda: stack.http("GET", "/v1/audit/events", token=brief).status_code == 401)


def test_the_same_request_gives_the_same_run_and_another_gets_409(stack, thread):
    body = {"thread_id": thread, "bundle": bundle(), "trials": [TRIAL]}
    first = stack.screen(**body)
    assert stack.screen(**body) == first
    assert stack.http("POST", "/v1/screenings", body | {"bundle": bundle()}).status_code == 409
    assert len(stack.events(thread, "run.requested")) == 1


@pytest.mark.parametrize("name", ["a/b/resume", "..", "Zoë *> 100%\n?#", "x" * 1024])
def test_a_thread_id_may_hold_anything(stack, name):
    run = stack.json("screen", "synthetic-eligible", "--thread-id", name)
    assert run["thread_id"] == name
    encoded = quote(name, safe="").replace(".", "%2E")
    assert stack.resume(encoded, approved=False).json()["status"] == "rejected"


def test_a_verdict_rests_on_what_was_known_at_the_runs_time(stack):
    record = bundle(hba1c=8.0)
    before = stack.screen(bundle=record, trials=[TRIAL], as_of="2024-01-31T00:00:00Z")
    after = stack.screen(bundle=record, trials=[TRIAL], as_of="2024-02-02T00:00:00Z")
    assert verdict(before, "HbA1c")["reason"] == "no_record"
    assert verdict(after, "HbA1c")["status"] == "met"
    assert before["patient_id"] == after["patient_id"]


def test_a_patient_who_has_died_is_not_eligible_for_anything(stack):
    run = stack.screen(bundle=bundle(deceasedDateTime="2024-03-01"), as_of="2024-03-02T00:00:00Z")
    assert "the patient has died" in run["notices"][0]
    assert run["status"] == "paused_for_human_review"
    assert {candidate["recommendation"] for candidate in run["candidates"]} == {"not_eligible"}


def test_a_note_is_screened_with_quotes(stack):
    run = stack.screen(note="A 54-year-old woman with type 2 diabetes.", trials=[TRIAL])
    assert "type 2 diabetes" in verdict(run, "Diagnosis")["evidence"][0]["quote"]


TWO_PATIENTS = bundle("a") | {"entry": bundle("a")["entry"] + bundle("b")["entry"]}


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({}, "exactly one"),
        ({"note": "x", "patient_id": "p"}, "exactly one"),
        ({"note": " "}, "empty"),
        ({"note": "x", "trial": [TRIAL]}, "trial: Extra"),
        ({"note": "x", "trials": ["NCT00000000"]}, "NCT00000000"),
        ({"note": "x", "trials": ["a\0"]}, "trials.0"),
        ({"note": "x", "as_of": "2024-01-01T00:00:00"}, "timezone"),
        ({"note": "x", "as_of": "0001-01-01T00:00:00Z"}, "year"),
        ({"patient_id": "nobody"}, "patient_id"),
        ({"bundle": {"resourceType": "Bundle"}}, "no Patient"),
        ({"bundle": TWO_PATIENTS}, "2 patients"),
    ],
)
def test_a_bad_request_gets_a_problem_document_and_creates_nothing(stack, thread, body, said):
    answer = stack.http("POST", "/v1/screenings", body | {"thread_id": thread})
    assert (answer.status_code, answer.headers["Content-Type"]) == (422, "application/problem+json")
    assert said in answer.json()["detail"]
    assert stack.http("GET", f"/v1/workflows/{thread}").status_code == 404


@pytest.mark.parametrize("content", [b"{", b"\xff", b'{"note": "\\ud800"}', b"[" * 5000, b"null"])
def test_a_body_that_is_not_sound_json_is_refused(stack, content):
    headers = {"Content-Type": "application/json"}
    assert stack.http("POST", "/v1/screenings", content=content, headers=headers).status_code == 422


def test_only_true_approves(stack, start, thread):
    start("eligible")
    assert stack.resume(thread, approved="false").status_code == 422
    assert stack.settled(thread)["status"] == "paused_for_human_review"
