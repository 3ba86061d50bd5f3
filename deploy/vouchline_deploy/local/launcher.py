"""`up`, `status` and `down` for a home."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from vouchline_contracts.model import Model
from vouchline_deploy.local import cluster, programs
from vouchline_deploy.local.home import Home, Running
from vouchline_deploy.local.leftovers import end, end_leftovers
from vouchline_deploy.local.probes import is_ready
from vouchline_shared.errors import VouchlineError

DOWN_SECONDS = 90


class ProcessStatus(Model):
    name: str
    pid: int | None
    ready: bool


class StackStatus(Model):
    url: str | None
    services: tuple[ProcessStatus, ...]


def fetch_servers(home: Home) -> None:
    """For before detaching, while the user can still see what is being installed."""
    programs.nats_server()
    programs.postgres(cluster.existing_major(home.path / "postgres"))


def start_detached(home: Home, arguments: list[str]) -> None:
    """Runs `vouchline ARGUMENTS` in a session of its own, and returns once the stack is ready."""
    home.create()
    with home.log("launcher").open("wb") as log:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "vouchline_services.cli", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        while child.poll() is None:
            record = home.record()
            if record and record.started and record.supervisor.pid == child.pid:
                return
            time.sleep(0.05)
    except KeyboardInterrupt:
        child.terminate()
        child.wait()
        raise
    said = home.log("launcher").read_text().strip().rpartition("vouchline: ")[2]
    raise VouchlineError(said or "The stack was stopped before it was ready.")


def status(home: Home) -> StackStatus:
    record = home.record()
    if record is None:
        return StackStatus(url=None, services=())

    def look_at(name: str, running: Running) -> ProcessStatus:
        process = running.process()
        ready = process is not None and is_ready(name, running.port)
        return ProcessStatus(name=name, pid=process.pid if process else None, ready=ready)

    with ThreadPoolExecutor(len(record.processes)) as threads:
        services = tuple(threads.map(look_at, record.processes, record.processes.values()))
    return StackStatus(url=record.url, services=services)


def down(home: Home) -> None:
    if record := home.record():
        end(record.supervisor, signal.SIGTERM, DOWN_SECONDS)
        end_leftovers(home)
