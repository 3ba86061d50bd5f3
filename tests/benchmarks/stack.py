"""The whole stack as a user runs it: start, import, every Synthea record, and its idle cost."""

import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.benchmarks.measuring import timed
from tests.support.data import DATA
from tests.support.stack import Stack, eventually
from vouchline_clinical.inputs import Item, read_patients

IDLE_SECONDS = 60
ASKED = {"as_of": "2021-04-01T00:00:00Z", "include_closed": True}


def measure():
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder) / "home")
        del stack.environment["VOUCHLINE_EMBEDDING_MODEL"]
        try:
            return _measure(stack)
        finally:
            stack.run("down")


def _measure(stack):
    first_start, _ = timed(stack.up)
    import_seconds, report = timed(stack.json, "trials", "import", DATA / "trials/studies.jsonl.gz")
    records = read_patients(sorted(DATA.glob("fhir/synthea-*/*.json.gz")))
    note = "A 60-year-old man with asthma."
    eventually(lambda: time.sleep(5) or "so far" not in stack.screen(note=note)["ranking"], 900)
    seconds, statuses, recoveries = [], Counter(), 0
    for record in records:
        assert isinstance(record, Item), record
        elapsed, run = timed(stack.screen, bundle=record.content["bundle"], **ASKED)
        seconds.append(elapsed)
        statuses[run["status"]] += 1
        recoveries += len(run["recovery_events"])
    idle = _idle(stack)
    audit = stack.json("audit", "verify")
    stack.run("down")
    restart, _ = timed(stack.up)
    return {
        "start_seconds": {"new_home": first_start, "restart": restart},
        "trials": {"imported": report["imported"], "seconds": import_seconds},
        "screenings": {
            "statuses": dict(statuses),
            "retries": recoveries,
            "ranking": run["ranking"],
            "median_seconds": statistics.median(seconds),
            "slowest_seconds": max(seconds),
        },
        "idle_after_all_that": idle,
        "audit": {"ok": audit["ok"], "events": audit["events"]},
    }


def _idle(stack):
    """Over the launcher and all below it. Summed RSS counts shared pages once for each process."""
    time.sleep(10)
    launcher = stack.home.record().supervisor.process()

    def family():
        return [launcher, *launcher.children(recursive=True)]

    def cpu_seconds():
        return sum(sum(process.cpu_times()[:4]) for process in family())

    before = cpu_seconds()
    time.sleep(IDLE_SECONDS)
    return {
        "percent_of_a_core": round(100 * (cpu_seconds() - before) / IDLE_SECONDS, 1),
        "rss_mb": round(sum(each.memory_info().rss for each in family()) / 2**20),
        "pss_mb": round(
            sum(getattr(each.memory_full_info(), "pss", 0) for each in family()) / 2**20
        ),
    }
