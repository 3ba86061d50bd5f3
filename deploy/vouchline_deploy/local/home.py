"""The folder that holds one stack's state, and the record of its running processes."""

import fcntl
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from vouchline_contracts.model import Model
from vouchline_deploy.credentials import Credentials, write_private


class Running(Model):
    pid: int | None = None
    # With the pid, it tells our process from a later one that was given the same number.
    started: float | None = None
    port: int = 0

    @classmethod
    def of(cls, pid: int | None, port: int = 0) -> "Running":
        try:
            return cls(
                pid=pid, started=_start_time(psutil.Process(pid)) if pid else None, port=port
            )
        except psutil.Error:
            return cls(port=port)

    def process(self) -> psutil.Process | None:
        if self.pid is None or self.started is None:
            return None
        try:
            process = psutil.Process(self.pid)
            same = abs(_start_time(process) - self.started) < 0.1
            return process if same and process.status() != psutil.STATUS_ZOMBIE else None
        except psutil.Error:
            return None


class StackRecord(Model):
    url: str
    demo: bool
    # It holds for every later start, until `up --no-tls`.
    tls: bool = False
    # Whether it has come up. A service may have died since.
    started: bool = False
    supervisor: Running
    processes: dict[str, Running]
    replicas: int = 1
    extras: tuple[str, ...] = ()
    # The settings that name a site's own NATS and PostgreSQL. They hold for every later start.
    elsewhere: dict[str, str] = {}


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def credentials(self) -> Credentials:
        return Credentials(self.path / "secrets")

    def log(self, name: str) -> Path:
        return self.path / "logs" / f"{name}.log"

    def record(self) -> StackRecord | None:
        """It outlasts the stack, so that the next start can take the same ports."""
        try:
            return StackRecord.model_validate_json((self.path / "stack.json").read_bytes())
        except (OSError, ValueError):
            return None

    def running(self) -> StackRecord | None:
        record = self.record()
        return record if record and record.supervisor.process() else None

    def save(self, record: StackRecord) -> None:
        write_private(self.path / "stack.json", record.model_dump_json(indent=2))

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.path / "logs").mkdir(mode=0o700, exist_ok=True)

    def lock(self) -> IO[str] | None:
        """Held until the file is closed. None when another process has it."""
        file = (self.path / "stack.lock").open("w")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file


def _start_time(process: psutil.Process) -> float:
    """Linux derives the time from the boot time, which moves when the clock is set."""
    return process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)
