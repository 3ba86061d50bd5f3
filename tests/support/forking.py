"""Runs `vouchline` in a fork of a process that has done the imports, which are most of its cost."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

from vouchline_services.cli import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.preloaded"])


def start_command(arguments, environment, streams=()):
    """`streams` are the files for its standard input, output and error."""
    process = _FORKS.Process(target=_command, args=(arguments, environment, streams))
    process.start()
    return process


def run_command(arguments, environment, stdin=None, timeout=None):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        for path, text in zip(streams, (stdin or "", "", ""), strict=True):
            path.write_text(text, "utf-8")
        process = start_command(arguments, environment, streams)
        try:
            process.join(timeout)
            assert process.exitcode is not None, f"{arguments} didn't end"
        finally:
            process.kill()
        said = (path.read_text("utf-8") for path in streams[1:])
        return CompletedProcess(arguments, process.exitcode, *said)


def _command(arguments, environment, streams):
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    sys.path += filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    for number, path in enumerate(streams):
        os.dup2(opened := os.open(path, os.O_RDWR), number)
        os.close(opened)
    sys.stdin, sys.argv = os.fdopen(0), ["vouchline", *arguments]
    sys.exit(main(arguments))
