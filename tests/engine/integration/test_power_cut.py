"""NATS's folder loses what it had not synced, while PostgreSQL keeps all that it committed."""

import asyncio
import json
import os
import shutil
import subprocess
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.engine.integration.test_nats_requests import SUBJECT, request
from tests.support.records import bundle, study
from tests.support.stack import eventually

pytestmark = pytest.mark.slow

TRIAL = "NCT94100001"
PAUSED = "paused_for_human_review"
MESSAGES, CONSUMERS = "jetstream/*/streams/*/msgs", "jetstream/*/streams/*/obs"


@pytest.fixture(scope="module")
def site(spare_stack):
    spare_stack.import_items("trials", study(TRIAL, "Type 2 diabetes"))
    return spare_stack


def put_back(*patterns):
    def lose(store, earlier):
        for folder in (each for pattern in patterns for each in store.glob(pattern)):
            shutil.rmtree(folder)
            shutil.copytree(earlier / folder.relative_to(store), folder)

    return lose


def cut_short(pattern, kept):
    def lose(store, _):
        for file in filter(os.path.isfile, store.glob(f"{pattern}/**/*")):
            os.truncate(file, int(file.stat().st_size * kept))

    return lose


LOSSES = {
    "older-messages": put_back(MESSAGES),
    "older-consumers": put_back(CONSUMERS),
    "older-store": put_back("jetstream"),
    "torn-messages": cut_short(MESSAGES, 0.6),
    "torn-consumers": cut_short(CONSUMERS, 0.6),
    "empty-files": cut_short("jetstream", 0),
}


def cut_the_power(stack):
    supervisor = stack.home.record().supervisor.process()
    processes = [supervisor, *supervisor.children(recursive=True)]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: not psutil.wait_procs(processes, 0)[1])


async def ask_over_nats(stack, name, **data):
    async with stack.nats("requester") as client:
        outcomes = await client.subscribe(f"vouchline.outcome.{name}")
        await client.jetstream().publish(SUBJECT, request(name, **data))
        return json.loads((await outcomes.next_msg(60)).data)


def latest_outcome(stack, name):
    async def ask():
        async with stack.nats("requester") as client:
            subject = f"$JS.API.DIRECT.GET.VOUCHLINE_OUTCOMES.vouchline.outcome.{name}"
            return (await client.request(subject, b"", timeout=10)).data

    return (found := asyncio.run(ask())) and json.loads(found)["data"]["status"]


async def audited(stack, subject):
    async with stack.database("admin") as connection:
        count = "SELECT count(*) FROM audit.events WHERE subject = $1"
        return await connection.fetchval(count, f"vouchline.log.{subject}.v1")


@pytest.mark.parametrize("loss", LOSSES)
def test_nothing_that_was_acknowledged_is_lost_and_nothing_is_done_twice(site, loss, tmp_path):
    def start(name):
        body = {"thread_id": f"{loss}-{name}", "patient_id": kept}
        assert site.http("POST", "/v1/screenings", body).status_code == 202
        return body["thread_id"]

    store = site.home.path / "nats"
    with site.frozen("nats"):
        shutil.copytree(store, tmp_path / "earlier")
    kept, erased = site.import_patients({"bundle": bundle()}, {"bundle": bundle()})
    decided = start("decided")
    site.settled(decided)
    assert asyncio.run(ask_over_nats(site, loss, patient_id=kept))["data"]["status"] == "accepted"
    site.settled(loss)
    verified = site.json("audit", "verify")

    # Each service that stands still leaves work at another point of its way.
    site.process("audit").suspend()
    unaudited = start("unaudited")
    site.settled(unaudited)
    site.run("patients", "erase", erased)
    assert site.resume(loss, approved=False).json()["status"] == "rejected"
    site.process("governance").suspend()
    with suppress(httpx.ReadTimeout):
        site.http("POST", f"/v1/workflows/{decided}/resume", {"approved": True}, timeout=1)
    eventually(lambda: site.http("GET", f"/v1/workflows/{decided}").json()["status"] == "running")
    site.process("coordinator").suspend()
    untaken = start("untaken")
    imported = site.http("POST", "/v1/imports/patients", {"items": [{"bundle": bundle()}]}).json()

    cut_the_power(site)
    LOSSES[loss](store, tmp_path / "earlier")
    site.up()

    assert site.settled(decided)["status"] == "approved"
    assert [site.settled(each)["status"] for each in (unaudited, untaken)] == [PAUSED, PAUSED]
    assert site.http("GET", f"/v1/imports/{imported['import_id']}?wait=60").json()["receipts"]
    assert site.http("POST", "/v1/screenings", {"patient_id": erased}).status_code == 422
    eventually(lambda: latest_outcome(site, loss) == "rejected")
    assert len(site.log_entries(decided)) == len(site.log_entries(loss)) == 1
    steps = ["ingest", "retrieve", "assess", "verify"]
    for thread in (unaudited, untaken, decided, loss):
        done = [each["data"]["step"] for each in site.events(thread, "step.completed")]
        assert done == steps + ["finalize"] * (thread in (decided, loss))
    events = site.events(whole=True)
    assert verified["head"] in {each["audithash"] for each in events}
    assert {each.get("causeid") for each in events} - {each["id"] for each in events} <= {None}
    assert site.json("audit", "verify")["ok"]
    assert site.json("rebuild")["changed"] == 0


@pytest.mark.parametrize(
    ("idle", "missed"),
    [
        ("coordinator", "eligibility.coordinator.step.completed"),
        ("verifier", "coordinator.verifier.attempt.assigned"),
        ("review", "coordinator.review.review.requested"),
    ],
)
def test_an_audited_event_that_its_addressee_never_got_comes_again(site, idle, missed, tmp_path):
    store = site.home.path / "nats"
    (patient,) = site.import_patients({"bundle": bundle()})
    with site.frozen("nats"):
        shutil.copytree(store, tmp_path / "earlier")
    with site.frozen("eligibility"):
        asyncio.run(ask_over_nats(site, idle, patient_id=patient))
        eventually(lambda: len(site.events(idle, "attempt.assigned")) == 3)
        before = asyncio.run(audited(site, missed))
        site.process(idle).suspend()
    eventually(lambda: asyncio.run(audited(site, missed)) > before)

    cut_the_power(site)
    put_back("jetstream")(store, tmp_path / "earlier")
    site.up()

    eventually(lambda: latest_outcome(site, idle) == PAUSED)
    assert len(site.events(idle, "step.completed")) == 4


def test_a_log_that_loses_its_end_under_running_services_is_made_again(site, tmp_path):
    store = site.home.path / "nats"
    with site.frozen("nats"):
        shutil.copytree(store, tmp_path / "earlier")
    (verifier := site.process("verifier")).suspend()
    site.http("POST", "/v1/screenings", {"thread_id": "running-on", "bundle": bundle()})
    eventually(lambda: len(site.events("running-on", "attempt.assigned")) == 4)
    site.json("audit", "verify")

    (server := site.process("nats")).suspend()
    put_back("jetstream")(store, tmp_path / "earlier")
    review = site.process("review")
    server.kill()
    verifier.kill()
    eventually(lambda: not review.is_running())
    site.wait_until_ready()

    assert site.settled("running-on")["status"] == PAUSED


def test_a_store_is_kept_after_an_orderly_stop_unless_it_has_changed_since(site, tmp_path):
    async def made_at():
        async with site.nats("admin") as client:
            info = await client.request("$JS.API.STREAM.INFO.VOUCHLINE_LOG", b"", timeout=10)
            return json.loads(info.data)["created"]

    store, first = site.home.path / "nats", asyncio.run(made_at())
    with site.frozen("nats"):
        shutil.copytree(store, tmp_path / "earlier")
    site.run("down")
    site.up()
    assert asyncio.run(made_at()) == first
    site.screen(bundle=bundle())

    site.run("down")
    put_back(MESSAGES)(store, tmp_path / "earlier")
    assert site.json("rebuild")["changed"] == 0
    site.up()
    assert site.screen(bundle=bundle())["status"] == PAUSED


def test_a_request_is_on_the_disk_before_nats_acknowledges_it(site, tmp_path):
    if not shutil.which("chattr") or subprocess.run(["chattr", "+S", tmp_path]).returncode:
        pytest.skip("this file system has no attribute for synchronous writes")
    if "sync_interval" in site.home.credentials.nats_config.read_text():
        pytest.skip("this NATS syncs by itself")
    (patient,) = site.import_patients({"bundle": bundle()})

    async def publish():
        async with site.nats("requester") as client:
            await client.jetstream().publish(SUBJECT, request("waiting", patient_id=patient))

    site.process("review").suspend()
    asyncio.run(publish())
    cut_the_power(site)

    for stream in ("REQUESTS", "OUTCOMES"):
        files = list(site.home.path.glob(f"nats/jetstream/*/streams/*_{stream}/msgs/*.blk"))
        listed = subprocess.run(["lsattr", *files], capture_output=True, text=True, check=True)
        assert files and all("S" in line.split()[0] for line in listed.stdout.splitlines())
    cut_short(CONSUMERS, 0.6)(site.home.path / "nats", None)
    site.up()
    eventually(lambda: latest_outcome(site, "waiting") == PAUSED)
