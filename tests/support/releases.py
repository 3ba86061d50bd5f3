"""What each release stored and promised. `python -m tests.support.releases NAME` records one."""

import gzip
import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.support.data import REPOSITORY
from tests.support.interface import current_interface
from tests.support.records import TRIAL, bundle
from tests.support.stack import Stack, eventually

FOLDER = REPOSITORY / "tests" / "releases"
RELEASES = sorted(path.parent for path in FOLDER.glob("*/backup"))


def recorded(release, name):
    return json.loads(gzip.decompress((release / f"{name}.json.gz").read_bytes()))


def holds(now, then):
    """Fields may have been added since."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def record(release):
    release.mkdir()
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)).running("--demo") as stack:
        threads = _leave_runs_in_every_state(stack)
        runs = [stack.settled(thread) for thread in threads]
        with stack.frozen("verifier"):
            body = {"thread_id": "under-way", "patient_id": "synthetic-eligible"}
            stack.http("POST", "/v1/screenings", body)
            eventually(lambda: len(stack.events("under-way", "attempt.assigned")) == 4)
            export = stack.run("audit", "export").stdout
            stack.run("backup", release / "backup")
        shutil.copy(stack.home.credentials.audit_public_key, release / "audit.pub")
    for secret in release.iterdir():
        secret.chmod(0o644)
    documents = {"runs": runs, "audit": export.splitlines(), "interface": current_interface()}
    for name, document in documents.items():
        content = gzip.compress(json.dumps(document).encode(), mtime=0)
        (release / f"{name}.json.gz").write_bytes(content)


def _leave_runs_in_every_state(stack):
    threads = ("approved", "rejected", "cancelled", "paused")
    for thread, case in zip(threads, ("eligible", "conflict", "injection", "unknown"), strict=True):
        body = {"thread_id": thread, "simulate_transient_failure": thread == "approved"}
        stack.http("POST", f"/v1/workflows/{case}/start", body)
    stack.screen(thread_id="of-a-note", note="A 61-year-old man with type 2 diabetes.")
    stack.resume("approved", approved=True, refer=[TRIAL])
    stack.resume("rejected", approved=False, comment="The two results must be settled first.")
    stack.run("cancel", "cancelled")
    stack.run("patients", "erase", stack.screen(bundle=bundle())["patient_id"])
    return (*threads, "of-a-note")


if __name__ == "__main__":
    record(FOLDER / sys.argv[1])
