"""A stack of their own, with no demo, and with a collector that isn't there."""

import json
import re
import signal
import socket
import subprocess

import httpx
import psutil
import pytest

from tests.support.records import bundle, study
from tests.support.stack import VOUCHLINE, Stack, eventually
from vouchline_deploy.local.ports import free_port
from vouchline_shared.plugins import registry

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    home = tmp_path_factory.mktemp("own") / "a home with späces"
    nowhere = f"http://127.0.0.1:{free_port()}"
    with Stack(home, OTEL_EXPORTER_OTLP_ENDPOINT=nowhere).running() as stack:
        (home / "study.json").write_text(json.dumps(study("NCT93000001", "Type 2 diabetes")))
        stack.run("trials", "import", home / "study.json")
        yield stack


def family(stack):
    supervisor = stack.home.record().supervisor.process()
    return [supervisor, *supervisor.children(recursive=True)]


def survivors(processes):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if lives(process)]


def test_each_service_is_its_own_process_and_listens_on_loopback_alone(own):
    services = own.json("status")["services"]
    assert {each["name"] for each in services if each["ready"]} == {
        "nats",
        "postgres",
        *registry().roles_with(),
    }
    assert len({each["pid"] for each in services}) == len(services)
    sockets = [each for s in services for each in psutil.Process(s["pid"]).net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert own.json("up", "--detach")["services"] == services


def test_without_the_demo_nothing_is_open(own):
    assert own.http("GET", "/v1/workflows/none", token=None).status_code == 401
    body = {"thread_id": "t"}
    assert own.http("POST", "/v1/workflows/eligible/start", body, token=None).status_code == 401
    assert own.http("POST", "/v1/workflows/eligible/start", body).status_code == 404


def test_a_paused_run_survives_a_restart_of_everything_and_repeats_no_step(own):
    paused = own.screen(thread_id="t1", bundle=bundle())
    assert paused["candidates"][0]["recommendation"] == "candidate"
    before = family(own)

    own.run("down")
    assert survivors(before) == []
    assert not any(each["ready"] for each in own.json("status")["services"])
    assert "No stack is running" in own.run("show", "t1", status=1).stderr
    own.up()

    assert own.json("show", "t1") == paused
    run = own.json("review", "t1", "--reject")
    assert (run["status"], run["trace_id"]) == ("rejected", paused["trace_id"])
    done = [each["data"]["step"] for each in own.events("t1", "step.completed")]
    assert done == ["ingest", "retrieve", "assess", "verify", "finalize"]
    assert own.json("audit", "verify")["ok"]


def test_a_missing_collector_is_not_complained_of(own):
    own.screen(bundle=bundle())
    lines = [
        line
        for name in registry().roles_with()
        for line in own.home.log(name).read_text().splitlines()
    ]
    assert [line for line in lines if "INFO" not in line] == []


def test_runs_finish_though_services_and_servers_are_killed_under_them(own):
    url = own.json("status")["url"]
    with own.frozen("verifier"):
        threads = [f"killed-{number}" for number in range(4)]
        for thread in threads:
            own.http("POST", "/v1/screenings", {"thread_id": thread, "bundle": bundle()})
        for name in ("coordinator", "intake", "audit", "nats", "postgres", "review"):
            own.process(name).kill()
    own.wait_until_ready()

    assert own.json("status")["url"] == url
    for thread in threads:
        assert own.settled(thread)["status"] == "paused_for_human_review"
        own.resume(thread, approved=True)
        version = own.settled(thread)["version"]
        assert len(own.log_entries(thread)) == 1
        eventually(
            lambda t=thread, v=version: len([e for e in own.events(t) if "runversion" in e]) >= v
        )
    assert own.json("audit", "verify")["ok"]


def test_down_ends_the_processes_of_a_launcher_that_was_killed(own):
    supervisor, *others = family(own)
    supervisor.kill()
    own.run("down")
    eventually(lambda: not survivors(others))


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = Stack(tmp_path).run("up", "--detach", "--port", port, status=1).stderr
    assert f"Port {port} is in use" in said


def test_the_demo_screens_a_patient_and_leaves_nothing_behind_on_ctrl_c(tmp_path):
    demo = Stack(tmp_path / "home")
    output = tmp_path / "output"
    with output.open("w") as file:
        command = [*VOUCHLINE, "demo", "--port", "0"]
        process = subprocess.Popen(command, env=demo.environment, stdout=file, stderr=file)
    try:
        eventually(lambda: "Ctrl-C" in output.read_text() or process.poll() is not None)
        assert "Candidate" in output.read_text()
        (link,) = re.findall(r"http\S+/sign-in/link\S+", output.read_text())
        assert (
            "Where patients drop out"
            in httpx.get(link, follow_redirects=True, trust_env=False).text
        )
        processes = family(demo)
    finally:
        process.send_signal(signal.SIGINT)
        assert process.wait(90) == 0
    assert survivors(processes) == []
