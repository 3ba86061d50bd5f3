"""CPU time and memory of the index over 50,000 trials: public records, repeated under new ids."""

import json
import resource
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from tests.support.data import DATA
from vouchline_clinical.inputs import read_patients, read_trials
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_clinical.terms.loading import load_terms
from vouchline_workflows.screening.roles.intake.domain import build_profile, extract_facts
from vouchline_workflows.screening.roles.retrieval.embedder import configured_embedder
from vouchline_workflows.screening.roles.retrieval.index import TrialIndex

TRIALS, BATCH, PATIENTS, POOL = 50_000, 250, 30, 30
AS_OF = datetime(2021, 4, 1, tzinfo=UTC)


def measure() -> dict:
    terms = load_terms()
    studies = [
        parse_trial(item.content) for item in read_trials([DATA / "trials/studies.jsonl.gz"])
    ]
    copies = (
        study.model_copy(update={"trial_id": f"T{number}"})
        for number, study in enumerate(cycle(studies))
    )
    profiles = [
        build_profile(extract_facts(parse_patient(item.content), AS_OF, terms), terms)
        for item in islice(read_patients([DATA / "fhir/synthea-2019"]), PATIENTS)
    ]
    with tempfile.TemporaryDirectory() as folder:
        with closing(TrialIndex(Path(folder), terms, configured_embedder())) as index:
            batches = [
                milliseconds(index.add, list(islice(copies, BATCH)), revision) / BATCH
                for revision in range(1, TRIALS // BATCH + 1)
            ]
            while index.embed_pending(32):
                pass
            searches = {
                "recruiting": search_times(index, profiles, include_closed=False),
                "any_status": search_times(index, profiles, include_closed=True),
            }
        reopen = milliseconds(lambda: TrialIndex(Path(folder), terms).close())
        disk = sum(path.stat().st_size for path in Path(folder).rglob("*"))
    tenth = len(batches) // 10
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "trials": TRIALS,
        "add_ms_per_trial": {
            "first_tenth": round(sum(batches[:tenth]) / tenth, 2),
            "last_tenth": round(sum(batches[-tenth:]) / tenth, 2),
        },
        "search_ms": searches,
        "reopen_ms": round(reopen),
        "disk_mb": round(disk / 1e6),
        "peak_memory_mb": round(peak / (1e6 if sys.platform == "darwin" else 1e3)),
    }


def search_times(index, profiles, include_closed):
    def search(profile):
        return index.search(profile, POOL, include_closed=include_closed, include_synthetic=False)

    times = [milliseconds(search, profile) for profile in profiles]
    return {
        "median": round(median(times)),
        "slowest": round(max(times)),
        "method": search(max(profiles, key=lambda profile: len(profile.problems))).method,
    }


def milliseconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return (time.process_time() - start) * 1000


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
