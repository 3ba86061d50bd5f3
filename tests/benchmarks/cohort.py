"""A cohort of Synthea records, repeated under new ids, through one trial of 30 criteria.

BENCH_PATIENTS sets the sizes. Each gets a stack of its own.
"""

import itertools
import os
import statistics
import tempfile
import time
from pathlib import Path

import httpx
import orjson

from tests.benchmarks.measuring import processes_of, watching
from tests.support.data import DATA
from tests.support.stack import Stack
from vouchline_clinical.inputs import read_patients

SIZES = [int(size) for size in os.environ.get("BENCH_PATIENTS", "1000,10000").split(",")]
BATCH = 10
TRIAL = Path(__file__).with_name("cohort_trial.yaml")


def measure():
    records = templates()
    figures = {"mean_record_kb": round(statistics.mean(map(len, records)) / 1024)}
    for size in SIZES:
        with (
            tempfile.TemporaryDirectory() as folder,
            Stack(Path(folder) / "home").running() as stack,
        ):
            figures[str(size)] = _measure(stack, records, size)
    first, last = (figures[str(size)]["seconds"] for size in (SIZES[0], SIZES[-1]))
    return figures | {"time_ratio": round(last / first, 2)}


def templates():
    found = read_patients(sorted(DATA.glob("fhir/synthea-*/*.json.gz")))
    return [_template(each.content) for each in found]


def _template(content):
    """The record with `@ID@` wherever it names its patient."""
    resources = (entry["resource"] for entry in content["bundle"]["entry"])
    patient = next(each for each in resources if each["resourceType"] == "Patient")
    return orjson.dumps(content).replace(patient["id"].encode(), b"@ID@")


def _measure(stack, records, size):
    stack.run("trials", "import", TRIAL)
    started = time.perf_counter()
    import_copies(stack, records, size)
    import_seconds = time.perf_counter() - started
    with watching(processes_of(stack)) as (peaks, cpu, probes):
        started = time.perf_counter()
        cohort = stack.json("cohort", "BENCH-30", "--as-of", "2021-04-01T00:00:00Z")
        seconds = time.perf_counter() - started
    return {
        "seconds": round(seconds, 1),
        "patients": len(cohort["patients"]),
        "criteria": sum(step["text"] != "The patient is alive" for step in cohort["funnel"]),
        "outcomes": cohort["recommendations"] | {"unassessed": cohort["unassessed"]},
        "speed_probe_ms": round(statistics.mean(probes) * 1000, 2),
        "peak_mb": dict(peaks),
        "cpu_seconds": {name: round(each, 1) for name, each in cpu.items()},
        "slowest_of_5_page_loads_ms": _pages(stack, cohort),
        "import_seconds": round(import_seconds, 1),
    }


def import_copies(stack, records, size):
    numbered = zip(range(size), itertools.cycle(records))
    headers, under_way = {"Content-Type": "application/json"}, []
    while True:
        batch = [
            each.replace(b"@ID@", b"copy-%d" % n) for n, each in itertools.islice(numbered, BATCH)
        ]
        if batch:
            body = b'{"items":[' + b",".join(batch) + b"]}"
            under_way.append(
                stack.http("POST", "/v1/imports/patients", content=body, headers=headers)
            )
        if not under_way:
            return
        if not batch or len(under_way) > 2:
            path = f"/v1/imports/{under_way.pop(0).json()['import_id']}"
            done = stack.http("GET", path, params={"wait": 60}).json()
            assert {each["outcome"] for each in done["receipts"]} == {"imported"}, done


def _pages(stack, cohort):
    here, run = f"/cohorts/{cohort['cohort_id']}", f"/runs/{cohort['patients'][0]['run_id']}"
    pages = {
        "queue": "/queue",
        "cohorts": "/cohorts",
        "cohort": here,
        "worklist_end": f"{here}?offset={cohort['members'] - 50}",
        "one_away": f"{here}?one_away=true",
        "run": run,
        "evidence": f"{run}/evidence?trial=BENCH-30&criterion=0&citation=0",
        "patients": "/patients",
        "trial": "/trials/BENCH-30",
        "log": "/log",
        "audit": "/audit",
        "audit_by_patient": f"/audit?patient_id={cohort['patients'][0]['patient_id']}",
    }
    with httpx.Client(base_url=stack.home.record().url, trust_env=False, timeout=60) as client:
        client.get(stack.json("sign-in")["url"])
        token = client.get("/patients").text.split('name="form_token" value="')[1][:64]
        search = client.post("/queue", data={"search": "ma", "form_token": token})
        return {
            name: max(
                round(client.get(path).raise_for_status().elapsed.total_seconds() * 1000)
                for _ in range(5)
            )
            for name, path in (pages | {"name_search": search.headers["Location"]}).items()
        }
