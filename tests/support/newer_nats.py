"""A nats-server that can sync every message, which Debian 12's can't."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from vouchline_deploy.local import programs
from vouchline_shared.paths import cache_dir

SYNCS_ALWAYS = (2, 10)


def newer_nats():
    """The machine's own if that will do, or else Debian 13's from the same mirror. Or None."""
    if (own := programs.nats_server()).version >= SYNCS_ALWAYS:
        return own.path
    folder = cache_dir() / "newer-nats"
    if not folder.exists() and shutil.which("apt-get"):
        _unpack_debian_13s(folder)
    return next(folder.glob("usr/*bin/nats-server"), None)


def _unpack_debian_13s(folder):
    ask = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = subprocess.run(ask, capture_output=True, text=True).stdout.split()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        (work / "lists/partial").mkdir(parents=True)
        (work / "sources.list").write_text(
            "".join(f"deb {each} trixie main\n" for each in mirrors[:1])
        )
        places = {
            "Dir::Etc::SourceList": work / "sources.list",
            "Dir::Etc::SourceParts": work / "none",
            "Dir::State::Lists": work / "lists",
            "Dir::Cache": work,
            "APT::Sandbox::User": "root",
            "Debug::NoLocking": 1,
        }
        apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in places.items())]
        for command in (["update"], ["download", "nats-server"]):
            subprocess.run([*apt, *command], cwd=work, capture_output=True)
        for package in work.glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
