"""Two replicas of each service, on a site's own JetStream cluster and PostgreSQL."""

import contextlib
import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from tests.support.own_servers import nats_cluster, postgres
from tests.support.records import bundle, study
from tests.support.stack import Stack, eventually
from vouchline_shared.plugins import registry

pytestmark = pytest.mark.slow

TRIAL = "NCT96000001"
RUNS = 48


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    stack = Stack(folder / "home")
    files = {name: Path(path) for name, path in stack.json("setup", "users").items()}
    with (
        nats_cluster(folder / "nats", files["nats"]) as cluster,
        postgres(folder / "postgres", files["postgres"].read_text()) as url,
        stack.running("--replicas", 2, "--nats", cluster.url, "--postgres", url),
    ):
        stack.import_items("trials", study(TRIAL, "Type 2 diabetes"))
        yield stack, cluster


def until_answered(stack, path, body, wanted):
    def answered():
        with contextlib.suppress(httpx.TransportError):
            answer = stack.http("POST" if body else "GET", path, body)
            return answer.json().get("status") in wanted

    eventually(answered, 300)


def test_every_service_runs_twice_and_no_server_of_its_own(site):
    stack, _ = site
    names = {each["name"] for each in stack.json("status")["services"] if each["ready"]}
    assert names == {name for role in registry().roles_with() for name in (role, f"{role}-2")}
    assert len(json.loads((stack.home.path / "prometheus-targets.json").read_text())) == len(names)


def test_nothing_is_lost_or_repeated_when_the_leader_and_replicas_are_killed(site):
    stack, cluster = site
    done = threading.Semaphore(0)

    def one_run(number):
        body = {"thread_id": f"run-{number}", "bundle": bundle(), "trials": [TRIAL]}
        paused, path = ("paused_for_human_review",), f"/v1/workflows/run-{number}"
        until_answered(stack, "/v1/screenings", body, ("running", *paused))
        until_answered(stack, f"{path}?wait=20", None, paused)
        until_answered(stack, f"{path}/resume", {"approved": True}, ("approved",))
        done.release()

    with ThreadPoolExecutor(8) as callers:
        results = callers.map(one_run, range(RUNS))
        assert all(done.acquire(timeout=300) for _ in range(8))
        cluster.kill(eventually(cluster.leader_of_the_log))
        assert all(done.acquire(timeout=300) for _ in range(16))
        for name in ("audit", "coordinator-2", "intake", "review"):
            stack.process(name).kill()
        list(results)
    stack.wait_until_ready()

    entries = Counter(each["thread_id"] for each in stack.http("GET", "/v1/screening-log").json())
    assert entries == dict.fromkeys((f"run-{number}" for number in range(RUNS)), 1)
    eventually(lambda: len(stack.events(name="run.finished")) == RUNS + 1)
    accepted = Counter(
        (e["subject"], e["data"]["step"]) for e in stack.events(name="result.accepted")
    )
    assert set(accepted.values()) == {1}
    assert stack.json("audit", "verify")["ok"]
    assert stack.json("rebuild")["changed"] == 0


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--nats", "nats://127.0.0.1:1"), "Give both"),
        (("--nats", "127.0.0.1:1", "--postgres", "postgresql://127.0.0.1:1/a"), "--nats takes"),
        (
            ("--nats", "nats://a:b@127.0.0.1:1", "--postgres", "postgresql://127.0.0.1:1/a"),
            "passwords",
        ),
        (
            ("--nats", "nats://127.0.0.1:1", "--postgres", "postgresql://127.0.0.1:1"),
            "--postgres takes",
        ),
    ],
)
def test_an_address_that_cant_be_right_is_refused(tmp_path, options, said):
    assert said in Stack(tmp_path).run("up", *options, status=2).stderr
