import pytest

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
