"""More work than the stack can do at once: a burst of requests, and a screening during a cohort."""

import asyncio
import tempfile
import time
from collections import Counter
from pathlib import Path
from uuid import uuid4

import orjson

from tests.benchmarks.cohort import TRIAL, import_copies, templates
from tests.benchmarks.measuring import processes_of, spread, timed, watching
from tests.support.stack import Stack
from vouchline_contracts.topology import OUTCOME_PREFIX, REQUESTER
from vouchline_shared.plugins import registry
from vouchline_workflows.screening.plugin import SCREENING_SUBJECT

ASKED = {"patient_id": "synthetic-eligible"}
OVERLOAD, BURST_SECONDS, COHORT = 10, 10, 500


def measure():
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack(Path(folder) / "home").running("--demo") as stack,
    ):
        return _burst(stack) | {"one_screening": _during_a_cohort(stack)}


def _burst(stack):
    def offer(requests, a_second):
        with watching(processes_of(stack)) as (peaks, _, _):
            outcomes, offered, seconds = asyncio.run(_request(stack, requests, a_second))
        return {
            "offered_a_second": round(requests / offered),
            "done_a_second": round(requests / seconds, 1),
            "outcomes": dict(outcomes),
            "peak_mb": dict(peaks)
            | {"services": sum(peaks[name] for name in registry().roles_with())},
        }

    offer(100, 10_000)
    capacity = offer(300, 10_000)
    rate = round(OVERLOAD * capacity["done_a_second"])
    burst = offer(rate * BURST_SECONDS, rate)
    return {"capacity": capacity, "burst": burst | asyncio.run(_repeats(stack))}


async def _request(stack, requests, a_second):
    """Returns the outcomes, the time it took to ask, and the time until the last run stopped."""
    outcomes, stopped = Counter(), asyncio.Event()

    async def note(message):
        outcomes[orjson.loads(message.data)["data"]["status"]] += 1
        if outcomes.total() - outcomes["accepted"] == requests:
            stopped.set()

    event = {"specversion": "1.0", "source": "bench", "type": "vouchline.screening.requested.v1"}
    async with stack.nats(REQUESTER) as client:
        await client.subscribe(f"{OUTCOME_PREFIX}>", cb=note)
        began = time.perf_counter()
        for number in range(requests):
            await asyncio.sleep(max(began + number / a_second - time.perf_counter(), 0))
            request = event | {"id": uuid4().hex, "data": ASKED}
            await client.publish(SCREENING_SUBJECT, orjson.dumps(request))
        offered = time.perf_counter() - began
        await asyncio.wait_for(stopped.wait(), 900)
    return outcomes, offered, time.perf_counter() - began


async def _repeats(stack):
    query = "SELECT count(*) FROM audit.events WHERE subject LIKE $1"
    kinds = {"retries": "retry.scheduled", "refusals": "input.refused"}
    async with stack.database("admin") as connection:
        return {
            key: await connection.fetchval(query, f"%.{name}.v1") for key, name in kinds.items()
        }


def _during_a_cohort(stack):
    stack.run("trials", "import", TRIAL)
    import_copies(stack, templates(), COHORT)
    with stack.client() as client:

        def to_the_pause():
            started = client.post("/v1/screenings", json=ASKED).json()
            client.get(f"/v1/workflows/{started['thread_id']}", params={"wait": 60})

        alone = [timed(to_the_pause)[0] for _ in range(20)]
        cohort = client.post("/v1/cohorts", json={"trial": "BENCH-30"}).json()
        meanwhile = []
        while client.get(f"/v1/cohorts/{cohort['cohort_id']}").json()["pending"]:
            meanwhile.append(timed(to_the_pause)[0])
            time.sleep(0.5)
    return {"alone": spread(alone), "during": spread(meanwhile) | {"times": len(meanwhile)}}
