import pytest

from tests.support.pages import form_token, signed_in
from tests.support.records import TRIAL, bundle


def admitted(ward, status="in-progress"):
    record = bundle()
    stay = {
        "resourceType": "Encounter",
        "id": "stay",
        "status": status,
        "subject": {"reference": f"Patient/{record['entry'][0]['resource']['id']}"},
        "location": [{"location": {"reference": "Location/w7", "display": ward}}],
    }
    return {"bundle": record | {"entry": [*record["entry"], {"resource": stay}]}}


@pytest.fixture(scope="module")
def patients(stack):
    items = [admitted("Ward 7"), admitted("Ward 8"), admitted("Ward 7", "finished")]
    return stack.import_patients(*items)


def screen(stack, token, **body):
    return stack.http("POST", "/v1/screenings", body, token)


@pytest.mark.parametrize("kind", ["wards", "patients"])
def test_a_token_reaches_its_own_patients_alone(stack, patients, kind):
    scope = {"wards": ["ward 7"], "patients": patients[:1]}
    token = stack.token("reviewer", scope={kind: scope[kind]})

    assert [screen(stack, token, patient_id=p).status_code for p in patients] == [202, 403, 403]
    assert screen(stack, token, **admitted("Ward 7")).status_code == 403
    for patient, status in zip(patients, (200, 403), strict=False):
        thread = stack.screen(patient_id=patient)["thread_id"]
        assert stack.http("GET", f"/v1/workflows/{thread}", token=token).status_code == status
        explanation = f"/v1/audit/explanation?thread_id={thread}"
        assert stack.http("GET", explanation, token=token).status_code == status
        assert stack.resume(thread, token, approved=False).status_code == status
    assert stack.http("GET", "/v1/screening-log", token=token).status_code == 403
    assert stack.http("POST", "/v1/imports/patients", token=token).status_code == 403


def test_a_token_for_a_trial_screens_for_that_trial_and_reads_no_other(stack):
    token = stack.json("token", "create", "T2D", "--role", "reviewer", "--trial", TRIAL)["token"]
    patient = {"patient_id": "synthetic-eligible"}

    run = stack.settled(screen(stack, token, **patient).json()["thread_id"])

    assert [each["trial_id"] for each in run["candidates"]] == [TRIAL]
    assert screen(stack, token, **patient, trials=["SYNTHETIC-HTN-03"]).status_code == 403
    assert screen(stack, token, **patient, top=5).status_code == 403
    wider = stack.screen(**patient)["thread_id"]
    assert stack.http("GET", f"/v1/workflows/{wider}", token=token).status_code == 403


def test_a_token_for_a_trial_cannot_bring_every_patient_within_its_reach(stack, patients):
    (trial,) = stack.import_items("trials", {"id": "REACH-1", "inclusion": ["Asthma"]})
    token = stack.token("reviewer", scope={"trials": [trial]})
    imported = stack.http("POST", "/v1/imports/patients", {"items": [admitted("Ward 9")]}).json()

    for more in ({}, {"name": "all"}):
        answer = stack.http("POST", "/v1/cohorts", {"trial": trial} | more, token)
        assert (answer.status_code, "every patient" in answer.text) == (403, True)
    with signed_in(stack, token) as client:
        assert "Screen every patient" not in client.get("/cohorts").text
        for more in ({}, {"import_id": imported["import_id"]}):
            form = {"form_token": form_token(client), "trial": trial} | more
            answer = client.post("/cohorts", data=form)
            assert (answer.status_code, "A limited token" in answer.text) == (403, True)
    assert stack.http("GET", "/v1/cohorts", token=token).json() == []
    assert stack.http("GET", "/v1/patients", token=token).json()["total"] == 0

    named = stack.http("POST", "/v1/cohorts", {"trial": trial, "patients": patients[:1]}, token)
    assert named.json()["members"] == 1


@pytest.mark.parametrize(
    ("permission", "method", "path"),
    [
        ("download", "GET", "/v1/screening-log"),
        ("download", "GET", "/v1/audit/events"),
        ("delete", "DELETE", "/v1/patients/none"),
        ("publish", "POST", "/v1/imports/trials"),
    ],
)
def test_downloading_deleting_and_publishing_are_withheld_one_by_one(
    stack, permission, method, path
):
    others = [each for each in ("download", "delete", "publish", "send") if each != permission]
    assert stack.http(method, path, token=stack.token("admin", without=others)).status_code != 403
    token = stack.token("admin", without=[permission])
    assert stack.http(method, path, token=token).status_code == 403


def test_a_token_cannot_make_one_that_may_do_more_than_itself(stack):
    token = stack.token("admin", without=["delete"])
    answer = stack.http("POST", "/v1/tokens", {"name": "wider", "role": "admin"}, token)
    assert answer.status_code == 403


def test_creating_and_revoking_a_token_are_audited_once_and_without_names(stack):
    asked = {"name": "Dr Okafor", "role": "reviewer", "without": ["send"]}
    made = stack.http("POST", "/v1/tokens", asked | {"scope": {"wards": ["Larch Ward"]}}).json()
    for _ in range(2):
        assert stack.http("DELETE", f"/v1/tokens/{made['id']}").json()["revoked"]

    found = stack.http("GET", "/v1/audit/search?type=tokens&person=owner").json()["events"]

    assert [each["text"] for each in found if made["id"] in each["text"]] == [
        f"Owner revoked the token {made['id']}.",
        f"Owner created the reviewer token {made['id']}, for some wards, without send.",
    ]
    exported = stack.http("GET", "/v1/audit/events").text
    assert made["id"] in exported
    assert not [each for each in ("Okafor", "Larch", made["token"]) if each in exported]
