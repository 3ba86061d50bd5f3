"""Gets a server from a package manager, into a folder of our own where it can. Never uses sudo."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vouchline_shared.errors import VouchlineError


@dataclass(frozen=True)
class Package:
    apt: str
    # None where conda-forge has no build.
    conda: str | None
    brew: str


class _Failed(Exception):
    pass


def fetch(package: Package, folder: Path) -> None:
    """apt and conda-forge fill `folder`. Homebrew has only its own prefix, so it comes last."""
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), "conda")
    ways: list[tuple[str, str | None, str, Callable[[str], object]]] = [
        (
            "apt-get",
            package.apt,
            f"Unpacking Debian's {package.apt} into {folder}",
            lambda name: _apt(name, folder),
        ),
        (
            conda,
            package.conda,
            f"Installing conda-forge's {package.conda} into {folder}",
            lambda name: _conda(conda, name, folder),
        ),
        (
            "brew",
            package.brew,
            f"Running brew install {package.brew}",
            lambda name: _run("brew", "install", name),
        ),
    ]
    failures = []
    for program, name, announcement, get in ways:
        if name and shutil.which(program):
            print(announcement, file=sys.stderr)
            try:
                get(name)
            except _Failed as failure:
                failures.append(f"\n  {program}: {failure}")
            else:
                return
    raise VouchlineError(
        f"Can't get {package.apt} from apt, conda-forge or Homebrew."
        f" Install it, put it on the PATH, and try again.{''.join(failures)}"
    )


def _conda(program: str, name: str, folder: Path) -> None:
    channel = ("--override-channels", "--channel", "conda-forge")
    _run(program, "create", "--yes", "--quiet", "--prefix", str(folder), *channel, name)


def _apt(name: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        work = Path(scratch)
        for part in ("lists/partial", "cache/archives/partial", "debs", "root"):
            (work / part).mkdir(parents=True)
        # With package lists of its own, apt needs no root and changes nothing on the system.
        private = (f"-oDir::State::Lists={work}/lists", f"-oDir::Cache={work}/cache")
        apt = ("apt-get", "-qq", *private, "-oDebug::NoLocking=1", "-oAPT::Sandbox::User=root")
        # One broken source makes this fail, yet the others' lists may do.
        subprocess.run([*apt, "update"], capture_output=True, check=False)
        if versioned := re.search(
            rf"Depends: ({name}-\d+)", _run("apt-cache", *private, "depends", name)
        ):
            name = versioned[1]
        plan = _run(*apt, "--simulate", "--no-install-recommends", "install", name)
        _run(*apt, "download", name, *_libraries_in(plan), cwd=work / "debs")
        for deb in (work / "debs").iterdir():
            _run("dpkg-deb", "--extract", str(deb), str(work / "root"))
        (work / "root").chmod(0o755)
        shutil.rmtree(folder, ignore_errors=True)
        (work / "root").rename(folder)


def _libraries_in(plan: str) -> Sequence[str]:
    """Those that the system lacks, except what only JIT compilation and Debian's scripts need."""
    missing = re.findall(r"^Inst (lib\S+) \(", plan, flags=re.MULTILINE)
    return [name for name in missing if not re.search(r"llvm|z3|perl|^libc6|^libc-", name)]


def _run(*command: str, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        raise _Failed((done.stderr.strip() or "failed").splitlines()[-1])
    return done.stdout
