"""Drives screenings to their end while every service, NATS and PostgreSQL is killed at random."""

import asyncio
import contextlib
import os
import random
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import httpx
import psutil

from tests.support.records import bundle, study
from tests.support.site import serving_site
from tests.support.stack import VOUCHLINE, Stack, eventually
from vouchline_contracts.envelope import Message
from vouchline_contracts.events import StepFailed
from vouchline_contracts.runs import TERMINAL
from vouchline_contracts.topology import LOG_STREAM
from vouchline_shared import bus
from vouchline_shared.plugins import registry

RUNS = int(os.environ.get("TEST_CHAOS_RUNS", 1000))
SEED = int(os.environ.get("TEST_CHAOS_SEED", 1))
# Runs are held back to keep pace with the kills, so that every kill hits work under way.
RUNS_A_KILL = 16
IN_FLIGHT = 32
# Longer than the broker waits for an acknowledgement.
FREEZE_SECONDS = 12
GIVE_UP_SECONDS = 600
TRIAL = "NCT95000001"
SECOND = "second coordinator"
WORKERS = ("intake", "retrieval", "eligibility", "verifier", "governance")


def measure():
    with tempfile.TemporaryDirectory() as folder, serving_site() as site:
        # One post in ten ends without an answer: half of those were acted on.
        chance = random.Random(SEED)
        site.script = chance.choices(["accept", "accept, drop", "drop"], [18, 1, 1], k=2 * RUNS)
        with Stack(Path(folder) / "home", **site.settings).running() as stack:
            stack.import_items("trials", study(TRIAL, "Type 2 diabetes"))
            started = time.monotonic()
            chaos = Chaos(stack, chance)
            try:
                ends = asyncio.run(chaos.drive())
                stack.wait_until_ready()
            finally:
                chaos.stop()
            seconds = round(time.monotonic() - started)
            return _count(stack, site, ends) | chaos.figures() | {"seconds": seconds}


class Chaos:
    def __init__(self, stack, chance):
        self._stack, self._chance = stack, chance
        self._kills, self._freezes, self._retried = Counter(), 0, 0
        self._environment = stack.process("coordinator").environ() | {"VOUCHLINE_HEALTH_PORT": "0"}
        self._second = self._start_coordinator()
        self._begun = 0

    def figures(self):
        return {
            "kills": self._kills.total(),
            "kills_by_process": dict(self._kills),
            "freezes": self._freezes,
            "retried_by_a_person": self._retried,
        }

    def stop(self):
        self._second.kill()
        self._second.wait()

    async def drive(self):
        token = self._stack.home.credentials.owner_token.read_text()
        self._places = asyncio.Semaphore(IN_FLIGHT)
        self._allowed = asyncio.Semaphore(RUNS_A_KILL)
        async with httpx.AsyncClient(
            base_url=self._stack.home.record().url,
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
            timeout=60,
        ) as self._http:
            killing = asyncio.create_task(self._keep_killing())
            ends = await asyncio.gather(*map(self._one_run, range(RUNS)))
            await killing
        return ends

    async def _keep_killing(self):
        thaws = []
        while self._begun < RUNS:
            names = [*registry().roles_with(), SECOND, "nats", "postgres"]
            self._chance.shuffle(names)
            for name in names:
                await asyncio.sleep(self._chance.uniform(0, 0.5))
                await self._kill(name)
                self._kills[name] += 1
                await asyncio.sleep(self._chance.uniform(1, 3))
                while self._begun < min(RUNS, self._kills.total() * RUNS_A_KILL):  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
                if self._begun == RUNS:
                    break
                for _ in range(RUNS_A_KILL):
                    self._allowed.release()
            for name in ("coordinator", self._chance.choice(WORKERS)):
                thaws.append(asyncio.create_task(self._freeze(name)))
        await asyncio.gather(*thaws)

    async def _kill(self, name):
        if name == SECOND:
            self.stop()
            self._second = self._start_coordinator()
            return
        while not (process := self._stack.process(name)):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        for each in (*process.children(), process):
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()

    async def _freeze(self, name):
        """What it had taken is delivered again meanwhile, and it wakes up to answer late."""
        if process := self._stack.process(name):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()
                self._freezes += 1
                await asyncio.sleep(FREEZE_SECONDS)
                process.resume()

    def _start_coordinator(self):
        with self._stack.home.log("coordinator-2").open("ab") as log:
            command = [*VOUCHLINE, "serve", "coordinator"]
            return subprocess.Popen(command, env=self._environment, stdout=log, stderr=log)

    async def _one_run(self, number):
        """The status that the run should have, and the run as it ended."""
        await self._allowed.acquire()
        async with self._places:
            self._begun += 1
            approved = number % 4 != 0
            wanted = "approved" if approved else "rejected"
            body = {"thread_id": f"chaos-{number}", "bundle": bundle(), "trials": [TRIAL]}
            run = await self._call("POST", "/v1/screenings", body)
            if number % 5 == 0:
                await self._presume_dead(run["run_id"])
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(GIVE_UP_SECONDS):
                    while run.get("status") not in (*TERMINAL, "blocked", 404):
                        run = await self._move_on(body["thread_id"], run["status"], approved)
            return wanted, run

    async def _presume_dead(self, run_id):
        """As when a lease runs out: the attempt is replaced, and its worker still answers."""
        failed = StepFailed(step="ingest", attempt=1, code="presumed_dead")
        with contextlib.suppress(OSError, *bus.UNAVAILABLE):
            async with self._stack.nats("intake") as client:
                await bus.publish(client, [bus.new_message("intake", failed, subject=run_id)])

    async def _move_on(self, thread, status, approved):
        path = f"/v1/workflows/{thread}"
        if status == "paused_for_human_review":
            return await self._call("POST", f"{path}/resume", {"approved": approved})
        if status == "failed":
            self._retried += 1
            return await self._call("POST", f"{path}/retry")
        return await self._call("GET", f"{path}?wait=20")

    async def _call(self, method, path, body=None):
        """As a careful client does: the same request again, until it has an answer."""
        while True:
            with contextlib.suppress(httpx.TransportError):
                answer = await self._http.request(method, path, json=body)
                if answer.status_code != 503:
                    assert answer.status_code < 500, answer.text
                    return answer.json()
            await asyncio.sleep(0.3)


def _count(stack, site, ends):
    runs = [run for _, run in ends if "run_id" in run]
    entries = Counter(each["run_id"] for each in _screening_log(stack))
    notices = {key: len(each) for key, each in site.received.items()}
    effects = [(entries[run["run_id"]], 1) for run in runs]
    effects += [(notices.get(run["run_id"], 0), len(run["referrals"])) for run in runs]
    decisions = _decisions(stack, runs)
    refusals = (each for of_run in decisions.values() for each in of_run.values())
    return {
        "runs": len(ends),
        "lost_runs": sum(run.get("status") != wanted for wanted, run in ends),
        "repeated_effects": sum(max(found - due, 0) for found, due in effects),
        "missing_effects": sum(max(due - found, 0) for found, due in effects),
        "stale_results_accepted": sum(map(_stale_results, decisions.values())),
        "audit_gaps": _missing_decisions(runs, decisions) + asyncio.run(_unaudited(stack)),
        "audit_verifies": stack.json("audit", "verify")["ok"],
        "rebuild_changed": stack.json("rebuild")["changed"],
        "referrals_sent": sum(notices.values()),
        "recoveries": sum(len(run["recovery_events"]) for run in runs),
        "refusals": dict(Counter(filter(None, (each["data"].get("reason") for each in refusals)))),
    }


def _screening_log(stack):
    for offset in range(0, 2 * RUNS, 1000):
        yield from stack.http("GET", "/v1/screening-log", params={"offset": offset}).json()


def _decisions(stack, runs):
    """By run and version, once the outbox has had time to send again what a kill held back."""

    def audited():
        found = defaultdict(dict)
        for event in stack.events():
            if "runversion" in event:
                found[event["subject"]][event["runversion"]] = event
        return found

    with contextlib.suppress(AssertionError):
        eventually(lambda: not _missing_decisions(runs, audited()))
    return audited()


def _missing_decisions(runs, decisions):
    return sum(
        version not in decisions[run["run_id"]]
        for run in runs
        for version in range(1, run["version"] + 1)
    )


def _stale_results(decisions):
    """Results taken from an attempt that had been replaced, had failed, or had already answered."""
    open_attempts, stale = {}, 0
    for _, event in sorted(decisions.items()):
        name, data = event["type"].removeprefix("vouchline."), event["data"]
        if name == "attempt.assigned.v1":
            open_attempts[data["step"]] = data["attempt"]
        elif name == "attempt.failed.v1":
            open_attempts.pop(data["step"], None)
        elif name == "result.accepted.v1":
            stale += open_attempts.pop(data["step"], None) != data["attempt"]
    return stale


async def _unaudited(stack):
    async with stack.nats("admin") as client, stack.database("admin") as connection:
        jetstream = client.jetstream()
        state = (await jetstream.stream_info(LOG_STREAM)).state
        logged = set()
        for number in range(state.first_seq, state.last_seq + 1):
            stored = await jetstream.get_msg(LOG_STREAM, number)
            logged.add(Message(stored.subject, stored.data).digest)
        audited = {row[0] for row in await connection.fetch("SELECT digest FROM audit.events")}
    return len(logged - audited)
