"""Time and peak memory of the readers on large invented inputs, each in a process of its own."""

import json
import resource
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from tests.clinical.readers.samples import about, document, patient, study
from vouchline_clinical.inputs import Item, read_patients, read_trials, total_bytes
from vouchline_clinical.inputs.patients import parse_patient

STUDIES = 500_000
BULK_PATIENTS = 2_000
BULK_OBSERVATIONS = 500_000
RECORD_OBSERVATIONS = 262_000


def observation(number, patients):
    coding = {"system": "http://loinc.org", "code": "4548-4", "display": "Hemoglobin A1c"}
    return about(
        f"Patient/{number % patients}",
        str(number),
        "Observation",
        status="final",
        code={"coding": [coding], "text": "Hemoglobin A1c"},
        effectiveDateTime="2026-01-02T08:00:00Z",
        issued="2026-01-02T09:00:00Z",
        valueQuantity={"value": 7.1, "unit": "%", "system": "http://unitsofmeasure.org"},
    )


def write_joined(path, opening, values, between, closing):
    with path.open("wb") as file:
        file.write(opening)
        for number, value in enumerate(values):
            file.write(between * bool(number) + document(value))
        file.write(closing)


def trial_array(folder):
    write_joined(folder / "studies.json", b"[", map(study, range(STUDIES)), b",", b"]")
    return read_trials([folder])


def bulk_export(folder):
    people = (patient(str(number)) for number in range(BULK_PATIENTS))
    results = (observation(number, BULK_PATIENTS) for number in range(BULK_OBSERVATIONS))
    write_joined(folder / "Patient.ndjson", b"", people, b"\n", b"\n")
    write_joined(folder / "Observation.ndjson", b"", results, b"\n", b"\n")
    return read_patients([folder])


def large_record(folder):
    opening = b'{"resourceType":"Bundle","entry":[' + document({"resource": patient("0")}) + b","
    entries = ({"resource": observation(number, 1)} for number in range(RECORD_OBSERVATIONS))
    write_joined(folder / "record.json", opening, entries, b",", b"]}")
    return read_patients([folder])


def run(case):
    with tempfile.TemporaryDirectory() as folder:
        results, counts = case(Path(folder)), Counter(read=0, rejected=0)
        started = time.process_time()
        for result in results:
            counts["read" if isinstance(result, Item) else "rejected"] += 1
            if isinstance(result, Item) and "bundle" in result.content:
                counts["resources"] += len(parse_patient(result.content).resources)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return {
            **counts,
            "input_mb": total_bytes([Path(folder)]) // 2**20,
            "cpu_seconds": round(time.process_time() - started, 1),
            "peak_memory_mb": peak // (2**20 if sys.platform == "darwin" else 2**10),
        }


def measure() -> dict:
    cases = (trial_array, bulk_export, large_record)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return {case.__name__: pool.submit(run, case).result() for case in cases}


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
