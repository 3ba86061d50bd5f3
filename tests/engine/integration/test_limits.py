"""A stack of their own, since these leave it full of nonsense."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.engine.integration.test_page_guards import PAGES
from tests.support.pages import form_token, signed_in
from tests.support.records import TRIAL, bundle
from tests.support.registry_server import serving_registry
from tests.support.stack import Stack, eventually
from tests.support.ward import CUTOFF

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    # With a stand-in, or a generated request would start a sync with the real registry.
    home = tmp_path_factory.mktemp("own")
    with (
        serving_registry() as registry,
        Stack(home, **registry.settings).running("--demo", "--with", "handover") as stack,
    ):
        yield stack


def test_a_record_of_100_megabytes_is_screened(own, tmp_path):
    record = bundle()
    result = record["entry"][-1]["resource"]
    padding = {"text": {"status": "generated", "div": f"<div>{'A result. ' * 1000}</div>"}}
    record["entry"] += [
        {"resource": result | padding | {"id": f"earlier-{n}", "effectiveDateTime": "2019-05-01"}}
        for n in range(10_500)
    ]
    (tmp_path / "large.json").write_text(json.dumps(record))
    assert (tmp_path / "large.json").stat().st_size > 100 * 2**20

    run = own.json("screen", tmp_path / "large.json", "--as-of", "2024-03-01")

    assert (run["status"], run["recovery_events"]) == ("paused_for_human_review", [])
    assert run["candidates"]


def test_a_body_past_the_limit_is_refused_unread(own):
    body = {"thread_id": "x" * 2**17}
    answer = own.http("POST", "/v1/workflows/eligible/start", body, token=None)
    assert (answer.status_code, answer.json()["code"]) == (413, "too_large")


def test_a_handover_that_takes_long_gets_202_and_is_told_that_no_server_is_set_up(own):
    with own.frozen("handover"):
        body = {"thread_id": "night", "patient": "remote", "cutoff": CUTOFF}
        assert own.http("POST", "/v1/handovers", body).status_code == 202
    answer = own.http("GET", "/v1/handovers/night")
    assert (answer.status_code, answer.json()["code"]) == (422, "no_fhir_server_configured")


def test_a_request_that_cannot_be_stored_gets_503_and_one_that_was_is_never_lost(own):
    def request(thread):
        body = {"thread_id": thread, "patient_id": "synthetic-eligible"}
        return own.http("POST", "/v1/screenings", body)

    def is_ready(name):
        return {each["name"]: each["ready"] for each in own.json("status")["services"]}[name]

    # A frozen launcher can't start the servers again.
    launcher = own.home.record().supervisor.process()
    launcher.suspend()
    try:
        own.process("nats").kill()
        eventually(lambda: not is_ready("coordinator"))
        assert request("without-nats").status_code == 202
        own.process("postgres").send_signal(signal.SIGINT)
        eventually(lambda: not own.process("postgres"))
        refused = request("without-postgres")
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
    finally:
        launcher.resume()
    own.wait_until_ready()

    assert own.settled("without-nats")["status"] == "paused_for_human_review"
    assert own.http("GET", "/v1/workflows/without-postgres").status_code == 404


@pytest.fixture
def client(own):
    with signed_in(own, own.token("admin")) as signed:
        yield signed


@pytest.mark.parametrize("value", ["%00", "-1", "9" * 30, "%ff%fe", "x" * 3000])
def test_odd_parameters_get_a_page_and_no_server_error(client, value):
    names = "offset shelf trial owner criterion patient_id q search run type since before person"
    token = form_token(client)
    for path in (*PAGES, "/log/screening-log.csv", "/sign-in/link", "/sign-in/callback"):
        for name in names.split():
            assert client.get(f"{path}?{name}={value}").status_code < 500, (path, name)
    for path in ("/runs/", "/cohorts/", "/trials/", "/import/fhir/", "/import/registry/"):
        assert client.get(path + value).status_code in (404, 422), path
    fields = ["trial", "id", "criteria", "as_of", "import_id", "patient_id", "search", "token"]
    for path in ("/cohorts", "/protocols", "/screenings", "/queue", "/patients", "/sign-in"):
        for name in fields:
            form = f"form_token={token}&{name}={value}" + f"&trial={TRIAL}" * (name == "import_id")
            kind = {"Content-Type": "application/x-www-form-urlencoded"}
            answer = client.post(path, content=form, headers=kind, follow_redirects=True)
            assert answer.status_code < 500, (path, name)


def test_schemathesis_finds_no_server_error(own, tmp_path):
    url = own.home.record().url
    # Schemathesis would give the server 10 s to write this, which a busy machine can miss.
    (tmp_path / "openapi.json").write_bytes(own.http("GET", "/openapi.json").content)
    command = [
        shutil.which("schemathesis", path=Path(sys.executable).parent),
        *("run", "openapi.json", "--url", url, "--checks", "not_a_server_error"),
        *("--header", f"Authorization: Bearer {own.token('admin')}"),
        *("--max-examples", "6", "--phases", "examples,fuzzing", "--seed", "1"),
        # It waits for work as long as it is told to.
        *("--exclude-operation-id", "claim_task"),
        *("--suppress-health-check", "all", "--no-color", "--request-timeout", "90"),
    ]
    environment = own.environment | {"no_proxy": "127.0.0.1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
