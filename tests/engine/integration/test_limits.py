"""A stack of their own, since these leave it full of nonsense."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.records import bundle
from tests.support.registry_server import serving_registry
from tests.support.stack import Stack, eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    # With a stand-in, or a generated request would start a sync with the real registry.
    home = tmp_path_factory.mktemp("own")
    with (
        serving_registry() as registry,
        Stack(home, **registry.settings).running("--demo") as stack,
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
