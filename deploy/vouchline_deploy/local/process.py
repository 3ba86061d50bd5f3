"""One child process that is kept running."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vouchline_deploy.environment import inherited

# A process that lived this long starts again at once. One that keeps dying waits longer each time.
STEADY_SECONDS = 10
LONGEST_DELAY_SECONDS = 5
MOST_LOG_BYTES = 20 * 2**20


@dataclass
class Process:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    log: Path
    # The port that tells whether it is ready.
    port: int
    stop_signal: signal.Signals = signal.SIGTERM
    popen_options: Mapping[str, Any] = field(default_factory=dict)
    # None for a server, which gets no service's settings.
    role: str | None = None
    _child: "subprocess.Popen[bytes] | None" = None
    _started_at: float = 0
    _delay: float = 0
    _restart_at: float | None = None

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        return self._child.pid if self._child and self._child.poll() is None else None

    def start(self) -> None:
        if self.log.is_file() and self.log.stat().st_size > MOST_LOG_BYTES:
            self.log.replace(self.log.with_suffix(".old"))
        with self.log.open("ab") as log:
            # A session of its own, so that Ctrl-C reaches the launcher alone, which stops in order.
            self._child = subprocess.Popen(
                self.command,
                env=inherited(os.environ, self.role) | dict(self.environment),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                start_new_session=True,
                **self.popen_options,
            )
        self._started_at, self._restart_at = time.monotonic(), None

    def restart_if_dead(self) -> bool:
        if self.pid is not None:
            return False
        now = time.monotonic()
        if self._restart_at is None:
            steady = now - self._started_at > STEADY_SECONDS
            self._delay = 0 if steady else min(2 * self._delay or 0.25, LONGEST_DELAY_SECONDS)
            self._restart_at = now + self._delay
        if now < self._restart_at:
            return False
        self.start()
        return True

    def ask_to_stop(self) -> None:
        if self._child:
            self._child.send_signal(self.stop_signal)

    def wait_until_stopped(self, seconds: float) -> None:
        if self._child:
            try:
                self._child.wait(seconds)
            except subprocess.TimeoutExpired:
                self._child.kill()
                self._child.wait()

    def last_words(self) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-6:])
