"""A reviewer sees what wasn't read, opens it and clears it."""

import base64
from uuid import uuid4

import pytest

from tests.clinical.readers.samples import about, bundle, patient
from tests.engine.integration.test_page_guards import form_token, signed_in

PDF = b"%PDF-1.4 <script>alert(1)</script>"
TRIAL = {
    "id": "UNREAD-1",
    "title": "A trial of adults without stroke",
    "inclusion": ["Age 18 or older"],
    "exclusion": ["History of stroke"],
}


@pytest.fixture
def run(stack):
    (trial_id,) = stack.import_items("trials", TRIAL)
    attachment = {"contentType": "application/pdf", "data": base64.b64encode(PDF).decode()}
    key = uuid4().hex
    scan = about(f"Patient/{key}", "d", "DocumentReference", content=[{"attachment": attachment}])
    return stack.screen(
        bundle=bundle(patient(key, birthDate="1960-01-01"), scan), trials=[trial_id]
    )


def test_the_api_reports_it_and_hands_it_over_as_a_download(stack, run):
    assert run["candidates"][0]["recommendation"] == "needs_information"
    assert [(each["kind"], each["count"]) for each in run["unread"]] == [("pdf", 1)]
    assert "1 attachment in PDF" in run["notices"][0]

    place = {"thread_id": run["thread_id"], "part": 0}
    file = stack.http("GET", "/v1/unread/file", params=place)
    assert (file.content, file.headers["content-type"]) == (PDF, "application/octet-stream")
    assert file.headers["content-disposition"] == 'attachment; filename="unread-1-1.pdf"'
    assert stack.http("GET", "/v1/unread", params=place | {"entry": 1}).status_code == 404
    for limits in ({"without": ["identify"]}, {"scope": {"trials": ["NCT00000001"]}}):
        token = stack.token("reviewer", **limits)
        for path in ("/v1/unread", "/v1/unread/file"):
            assert stack.http("GET", path, token=token, params=place).status_code in (403, 404)

    assert stack.resume(run["thread_id"], approved=True, cleared=[1]).status_code == 422
    assert stack.resume(run["thread_id"], approved=True).json()["referrals"] == []
    reads = stack.events(run["thread_id"], "patient_data.read")
    assert [each["data"]["what"] for each in reads].count("source") == 1
    (download,) = stack.events(run["thread_id"], "file.downloaded")
    assert download["data"] == {"reader": "owner", "what": "attachment"}


def test_the_commands_open_it_and_clear_it(stack, run, tmp_path):
    thread = run["thread_id"]
    assert "Unread part 1: 1 attachment in PDF" in stack.run("show", thread).stdout
    assert "--save unread-1-1.pdf" in stack.run("unread", thread, 1).stderr
    stack.run("unread", thread, 1, "--save", tmp_path / "scan.pdf")
    assert (tmp_path / "scan.pdf").read_bytes() == PDF
    stack.run("unread", thread, 1, "--save", tmp_path / "scan.pdf", status=2)

    decided = stack.json("review", thread, "--approve", "--clear", 1)
    assert decided["review"]["cleared"] == [0]
    assert decided["candidates"][0]["reviewed_recommendation"] == "candidate"
    assert [each["trial_id"] for each in decided["referrals"]] == ["UNREAD-1"]


def test_the_page_opens_it_and_clears_it(stack, run):
    here = f"/runs/{run['run_id']}"
    with signed_in(stack, stack.token("reviewer")) as client:
        page = client.get(here).text
        assert "1 attachment in PDF" in page and "To refer to this trial, tick it too" in page
        place = {"part": 0, "entry": 0}
        assert "Download unread-1-1.pdf" in client.get(f"{here}/unread", params=place).text
        file = client.get(f"{here}/unread/file", params=place)
        assert file.content == PDF
        assert file.headers["content-disposition"].startswith("attachment")

        form = {"decision": "approve", "cleared": "0", "refer": "UNREAD-1"}
        form |= {"digest": run["review"]["digest"], "form_token": form_token(client, here)}
        page = client.post(f"{here}/decision", data=form, follow_redirects=True).text
    assert "Cleared by reviewer" in page and "Referred to UNREAD-1" in page
