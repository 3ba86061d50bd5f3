"""Runs a command with no token and, where bubblewrap works, within walls."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vouchline_contracts.access import TOKEN_PREFIX
from vouchline_shared.paths import home_dir
from vouchline_workflows.team.commands import mounts

MOST_OUTPUT = 2**22
MOST_SHOWN = 8000
_WALLS = (*("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),)
_DEVICES = ("--dev", "/dev", "--proc", "/proc")
_EVERYTHING = ("--ro-bind", "/", "/", *_DEVICES)
# They say where programs are, and how to print.
_HARMLESS = re.compile(
    r"LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|USER|LOGNAME|HOME|VIRTUAL_ENV|CONDA_PREFIX|JAVA_HOME"
    r"|(?:PY|RB|NOD)ENV_(?:ROOT|VERSION)|CARGO_HOME|RUSTUP_(?:HOME|TOOLCHAIN)|GOROOT|GOPATH"
)
_CACHES = (".cache", ".vite", ".vite-temp")
# Sockets live in these, and a read-only mount doesn't stop a connection to one.
_EMPTIED = ("/tmp", "/var/tmp", "/run")
_SOCKETS = ("SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "TMUX", "DISPLAY", "XDG_RUNTIME_DIR")


@dataclass(frozen=True)
class Outcome:
    # None when it was stopped.
    exit_status: int | None
    seconds: float
    # The end of what it printed.
    output: str


@cache
def why_not_isolated() -> str | None:
    if not shutil.which("bwrap"):
        return "bubblewrap isn't installed"
    tried = subprocess.run(["bwrap", *_WALLS, *_EVERYTHING, "true"], capture_output=True, text=True)
    return f"bubblewrap doesn't work here ({tried.stderr.strip()})" if tried.returncode else None


@dataclass(frozen=True)
class SandboxAccess:
    """What the person who starts a worker has named."""

    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    variables: Sequence[str] = ()


@dataclass(frozen=True)
class Sandbox:
    """For the user's own command, which needs their settings and their model's key."""

    # Besides the worktree: what the command may write, and what it must be able to read.
    writable: Sequence[Path]
    readable: Sequence[Path]
    # Set when the attempt is over.
    stop: threading.Event

    def run(
        self,
        command: Sequence[str],
        worktree: Path,
        settings: Mapping[str, str],
        *,
        network: bool,
        seconds: float,
        stdin: Path | None = None,
    ) -> Outcome:
        environment = self._environment() | {"PWD": str(worktree)} | dict(settings)
        if not why_not_isolated():
            environment["TMPDIR"] = "/tmp"
            walls = [*_WALLS, *["--share-net"] * network]
            walls += self._mounts(command, worktree, environment)
            if (home := home_dir().resolve()).is_dir():
                walls += ["--tmpfs", str(home), "--remount-ro", str(home)]
            command = ["bwrap", *walls, "--chdir", str(worktree), "--", *command]
        began = time.monotonic()
        with tempfile.TemporaryFile() as output, open(stdin or os.devnull, "rb") as given:
            streams = (given, output, subprocess.STDOUT)
            try:
                process = subprocess.Popen(
                    command, -1, None, *streams, cwd=worktree, env=environment, process_group=0
                )
            except OSError as error:
                return Outcome(127, 0, str(error))
            status = self._wait(process, began + seconds)
            output.seek(max(os.fstat(output.fileno()).st_size - MOST_OUTPUT, 0))
            said = output.read(MOST_OUTPUT).decode(errors="replace").replace("\0", "")
        return Outcome(status, round(time.monotonic() - began, 2), said)

    def _wait(self, process: "subprocess.Popen[bytes]", ends: float) -> int | None:
        try:
            while process.poll() is None and time.monotonic() < ends and not self.stop.wait(0.02):
                pass
            return process.poll()
        finally:
            # Also what it left running, which could go on changing the worktree.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _environment(self) -> dict[str, str]:
        return _without_tokens()

    def _mounts(
        self, command: Sequence[str], worktree: Path, environment: Mapping[str, str]
    ) -> list[str]:
        walls = [*_EVERYTHING]
        for each in filter(os.path.isdir, _EMPTIED):
            walls += ["--tmpfs", os.path.realpath(each)]
        # A program that the user keeps in a temporary folder must still be found.
        named = " ".join((*command, *environment.values(), *map(str, self.readable), os.getcwd()))
        shown = {*re.findall(r"(?<![\w/])(?:/var)?/tmp/[\w.@+-]+", named), *map(str, self.readable)}
        shown |= {
            os.path.join(top, each.removeprefix(top).partition("/")[0])
            for each in (*command, os.getcwd())
            for top in ("/tmp/", "/var/tmp/")
            if each.startswith(top) and each.removeprefix(top).partition("/")[0].strip(".")
        }
        shown |= {os.path.realpath("/etc/resolv.conf"), "/run/current-system"}
        for each in sorted(filter(os.path.exists, shown)):
            walls += ["--ro-bind", os.path.realpath(each), os.path.realpath(each)]
        for each in map(os.path.realpath, (*self.writable, worktree)):
            walls += ["--bind", each, each]
        return walls


@dataclass(frozen=True)
class AcceptanceSandbox(Sandbox):
    """For a worker's code, whose output others read. It gets only what is listed."""

    repository: Path
    variables: Sequence[str] = ()
    # Folders in the repository, such as node_modules, that the checkout gets too.
    lent: Sequence[Path] = ()

    def _environment(self) -> dict[str, str]:
        wanted = {"PATH", *self.variables}
        return {k: v for k, v in _without_tokens().items() if k in wanted or _HARMLESS.fullmatch(k)}

    def _mounts(
        self, command: Sequence[str], worktree: Path, environment: Mapping[str, str]
    ) -> list[str]:
        home = Path.home().resolve()
        walls = [*_DEVICES, "--dir", "/tmp", "--dir", "/var/tmp", "--dir", str(Path.home())]
        path = os.pathsep.join((environment["PATH"], *(str(each / "bin") for each in self.lent)))
        programs = mounts.programs({**environment, "PATH": path}, [home, self.repository])
        shown = [e for e in programs if not any(map(e.is_relative_to, self.lent))]
        inside = [e for e in (*shown, *self.readable) if e.is_relative_to(self.repository)]
        hidden = mounts.dot_files(path)
        for each in (each for each in (*shown, *self.readable) if each not in inside):
            walls += self._read_only(each, each, hidden)
        # Also in the repository's place, where an editable install looks for the code.
        for place in (worktree, self.repository):
            walls += ["--bind", str(worktree), str(place)]
            for each in (*self.lent, *inside):
                within = each.relative_to(self.repository)
                is_own = within.parts[:1] == (".git",) and place == worktree
                # A link of the candidate's could lead the mount elsewhere.
                if not is_own and (worktree / within).resolve() == worktree / within:
                    walls += self._read_only(each, place / within, hidden)
                    for name in (name for name in _CACHES if (each / name).is_dir()):
                        walls += ["--tmpfs", str(place / within / name)]
        for each in self.writable:
            walls += ["--bind", str(each), str(each)]
        return walls

    def _read_only(self, source: Path, place: Path, hidden: Sequence[Path]) -> list[str]:
        walls, real = ["--ro-bind", str(source), str(place)], source.resolve()
        for each in () if source in self.readable else hidden:
            if real in each.parents:
                cover = ["--tmpfs"] if each.is_dir() else ["--ro-bind", os.devnull]
                walls += [*cover, str(place / each.relative_to(real))]
        return walls


def _without_tokens() -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("VOUCHLINE_", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"))
        if name not in _SOCKETS and not re.search(rf"{TOKEN_PREFIX}[0-9a-f]{{32}}", value)
    }
    return kept | {"PATH": search_path()}


def search_path() -> str:
    """Some systems have no `python`, and plans name it."""
    return os.pathsep.join((*os.get_exec_path(), os.path.dirname(sys.executable)))
