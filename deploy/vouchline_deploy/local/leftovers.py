"""Ends the processes of a supervisor that was killed before it could end them itself."""

import contextlib
import signal
import time

import psutil

from vouchline_deploy.local.home import Home, Running


def end_leftovers(home: Home) -> None:
    record = home.record()
    for running in reversed(record.processes.values()) if record else ():
        # A signal that the services, NATS and PostgreSQL all take as a prompt, clean stop.
        end(running, signal.SIGINT, 10)


def end(running: Running, number: signal.Signals, seconds: float) -> None:
    for each_signal, patience in ((number, seconds), (signal.SIGKILL, 5)):
        deadline = time.monotonic() + patience
        if process := running.process():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(each_signal)
        while running.process() and time.monotonic() < deadline:
            time.sleep(0.05)
