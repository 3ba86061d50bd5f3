"""One patient against a catalogue that grows: the public records, repeated under new ids.

BENCH_TRIALS sets the sizes.
"""

import itertools
import os
import statistics
import tempfile
import time
from pathlib import Path

import orjson

from tests.benchmarks.measuring import processes_of, spread, timed, watching
from tests.support.data import DATA
from tests.support.stack import Stack, eventually
from vouchline_clinical.inputs import read_trials

SIZES = [int(size) for size in os.environ.get("BENCH_TRIALS", "5000,50000").split(",")]
REGISTRY = 500_000
EVERY_NTH_RECORD = 4


def measure():
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder) / "home")
        del stack.environment["VOUCHLINE_EMBEDDING_MODEL"]
        with stack.running():
            records = sorted(DATA.glob("fhir/synthea-*/*.json.gz"))[::EVERY_NTH_RECORD]
            imported = stack.json("patients", "import", *records)["patients"]
            patients, copies = [each["patient_id"] for each in imported], _copies()
            figures = {}
            for before, size in itertools.pairwise([0, *SIZES]):
                file = Path(folder) / "more.jsonl"
                with file.open("wb") as more:
                    more.writelines(itertools.islice(copies, size - before))
                figures[size] = _grow_and_screen(stack, file, size - before, patients)
    return figures | {"patients": len(patients), "extrapolated": _extrapolated(figures)}


def _copies():
    studies = [each.content for each in read_trials([DATA / "trials/studies.jsonl.gz"])]
    for number, study in enumerate(itertools.cycle(studies)):
        study["protocolSection"]["identificationModule"]["nctId"] = f"NCT9{number:07}"
        yield orjson.dumps(study) + b"\n"


def _grow_and_screen(stack, file, added, patients):
    def is_embedded():
        time.sleep(2)
        note = "A 60-year-old man with asthma."
        return "so far" not in stack.screen(note=note, include_closed=True)["ranking"]

    with watching(processes_of(stack)) as (peaks, _, probes):
        seconds, report = timed(stack.json, "trials", "import", file, timeout=None)
        assert report["imported"] == added, report
        eventually(is_embedded, 3600)
        with stack.client() as client:
            figures = {
                "recruiting": _screen_each(client, patients, include_closed=False),
                "any_status": _screen_each(client, patients, include_closed=True),
            }
    return figures | {
        "import_ms_a_trial": round(1000 * seconds / added, 1),
        "retrieval_peak_mb": peaks["retrieval"],
        "speed_probe_ms": round(statistics.mean(probes) * 1000, 2),
    }


def _screen_each(client, patients, include_closed):
    asked = {"as_of": "2021-04-01T00:00:00Z", "include_closed": include_closed}

    def to_the_pause(patient_id):
        started = client.post("/v1/screenings", json=asked | {"patient_id": patient_id}).json()
        return client.get(f"/v1/workflows/{started['thread_id']}", params={"wait": 60}).json()

    seconds, runs = zip(*(timed(to_the_pause, each) for each in patients), strict=True)
    assert {run["status"] for run in runs} == {"paused_for_human_review"}
    return spread(seconds) | {
        "median_assessed": statistics.median(len(run["candidates"]) for run in runs),
        "ranking": statistics.mode(run["ranking"] for run in runs),
    }


def _extrapolated(figures):
    """Along the straight line through the first and the last size. Not measured."""
    small, large = figures[SIZES[0]], figures[SIZES[-1]]

    def onward(read):
        slope = (read(large) - read(small)) / (SIZES[-1] - SIZES[0])
        return round(read(large) + slope * (REGISTRY - SIZES[-1]))

    return {
        "trials": REGISTRY,
        "recruiting_median_ms": onward(lambda it: it["recruiting"]["median_ms"]),
        "any_status_median_ms": onward(lambda it: it["any_status"]["median_ms"]),
        "retrieval_peak_mb": onward(lambda it: it["retrieval_peak_mb"]),
        "import_hours": round(large["import_ms_a_trial"] * REGISTRY / 3_600_000, 1),
    }
