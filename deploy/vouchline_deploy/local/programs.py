"""Finds nats-server and PostgreSQL, and fetches them when the machine has none."""

import fcntl
import glob
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import Field

from vouchline_deploy.local.packages import Package, fetch
from vouchline_shared.errors import VouchlineError
from vouchline_shared.paths import cache_dir
from vouchline_shared.settings import Settings

OLDEST_NATS = (2, 9)
OLDEST_POSTGRES = (13,)

SYSTEM_NATS = ("/usr/sbin/nats-server", "/opt/homebrew/bin/nats-server")
SYSTEM_POSTGRES = (
    "/usr/lib/postgresql/*/bin/postgres",
    "/usr/pgsql-*/bin/postgres",
    "/opt/homebrew/opt/postgresql*/bin/postgres",
    "/usr/local/opt/postgresql*/bin/postgres",
    "/home/linuxbrew/.linuxbrew/opt/postgresql*/bin/postgres",
)
# Root runs PostgreSQL as another user, who can't see into root's own cache.
SYSTEM_CACHE = Path("/var/cache/vouchline")


@dataclass(frozen=True)
class Program:
    path: Path
    version: tuple[int, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)


class LauncherSettings(Settings):
    """The launcher"""

    nats_server: str | None = Field(None, description="Another `nats-server` binary.")


def nats_server() -> Program:
    if named := LauncherSettings().nats_server:
        program = _examine(Program(Path(shutil.which(named) or named).absolute()))
        if program.version < OLDEST_NATS:
            raise VouchlineError(f"VOUCHLINE_NATS_SERVER is no nats-server 2.9 or later: {named}")
        return program
    package = Package(apt="nats-server", conda=None, brew="nats-server")
    folder = cache_dir() / "servers" / "nats"
    return _find_or_fetch("nats-server", SYSTEM_NATS, package, folder, lambda v: v >= OLDEST_NATS)


def postgres(major: int | None) -> Program:
    """`major` is that of the existing data, which no other version can open."""
    wanted = f"-{major}" if major else ""
    package = Package(
        apt=f"postgresql{wanted}",
        conda=f"postgresql{wanted.replace('-', '=')}",
        brew=f"postgresql@{major or 17}",
    )

    def fits(version: tuple[int, ...]) -> bool:
        return version[:1] == (major,) if major else version >= OLDEST_POSTGRES

    cache = SYSTEM_CACHE if os.geteuid() == 0 else cache_dir()
    folder = cache / "servers" / f"postgresql{wanted}"
    return _find_or_fetch("postgres", SYSTEM_POSTGRES, package, folder, fits)


def _find_or_fetch(
    name: str,
    system_patterns: tuple[str, ...],
    package: Package,
    folder: Path,
    fits: Callable[[tuple[int, ...]], bool],
) -> Program:
    def find() -> Program | None:
        found = map(_examine, _candidates(name, system_patterns, folder.parent))
        return next((program for program in found if fits(program.version)), None)

    if program := find():
        return program
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (folder.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not find():
            fetch(package, folder)
    if program := find():
        return program
    raise VouchlineError(f"The {name} that was fetched is too old, or doesn't run here.")


def _candidates(name: str, system_patterns: tuple[str, ...], fetched: Path) -> Iterator[Program]:
    on_path = shutil.which(name)
    if on_path and (name != "postgres" or _others_can_run(Path(on_path).resolve())):
        yield Program(Path(on_path).resolve())
    for pattern in system_patterns:
        yield from (Program(Path(path)) for path in sorted(glob.glob(pattern), reverse=True))
    for root in sorted(fetched.glob("*/")):
        libraries = os.pathsep.join(map(str, root.glob("**/lib/*-linux-gnu*")))
        for pattern in ("bin", "usr/*bin", "usr/lib/postgresql/*/bin"):
            for path in root.glob(f"{pattern}/{name}"):
                from_apt = pattern != "bin" and libraries
                yield Program(path, environment={"LD_LIBRARY_PATH": libraries} if from_apt else {})


def _others_can_run(path: Path) -> bool:
    return os.geteuid() != 0 or all(each.stat().st_mode & 0o001 for each in (path, *path.parents))


def _examine(program: Program) -> Program:
    try:
        said = subprocess.run(
            [program.path, "--version"],
            env=os.environ | program.environment,
            capture_output=True,
            text=True,
            timeout=30,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return program
    number = re.search(r"\d+(\.\d+)*", said)
    return replace(program, version=tuple(map(int, number[0].split("."))) if number else ())
