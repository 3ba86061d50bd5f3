"""What an acceptance command is shown of this machine: programs and libraries, and no more."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

_SYSTEM = """/bin /sbin /lib /lib32 /lib64 /nix/store /run/current-system /sys/devices/system/cpu
    /etc/alternatives /etc/ca-certificates /etc/fonts /etc/group /etc/hosts /etc/java* /etc/ld.so.*
    /etc/localtime /etc/maven/m2.conf /etc/mime.types /etc/nsswitch.conf /etc/os-release /etc/passwd
    /etc/perl /etc/php /etc/pki/ca-trust /etc/pki/tls/certs /etc/protocols /etc/python* /etc/R
    /etc/resolv.conf /etc/services /etc/ssl/cert.pem /etc/ssl/certs /etc/ssl/openssl.cnf"""
# Beside a `bin` folder. The folder above may hold credentials, as ~/.cargo does.
_INSTALLED = """bin sbin lib lib32 lib64 libexec include pyvenv.cfg conda-meta ssl x86_64-*
    aarch64-* shims versions version plugins pyenv.d rbenv.d installs Cellar"""
# By a file that only such an installation has: what else it needs.
_MARKED = {"conda-meta": "share", "bin/go": "src pkg go.env VERSION", "bin/java": "conf release"}
_CACHES = {
    "RUSTUP_HOME": ("~/.rustup", "toolchains settings.toml"),
    "CARGO_HOME": ("~/.cargo", "registry git"),
    "GOPATH": ("~/go", "pkg/mod"),
    "PYTHONUSERBASE": ("~/.local", "lib"),
}
_INSTALLS = re.compile(
    r"\b(?:(?:npm|pnpm|yarn|bun|poetry) (?:ci|i|install)|uv (?:sync|venv)|-m venv|virtualenv)\b"
)


def programs(environment: Mapping[str, str], private: Sequence[Path]) -> list[Path]:
    """The system, and the installations on PATH. None that holds a private folder."""

    def is_open(folder: Path) -> bool:
        return not any(each.is_relative_to(folder.resolve()) for each in private)

    found = [Path(each) for pattern in _SYSTEM.split() for each in glob.glob(pattern)]
    for prefix in (Path("/usr"), Path("/usr/local")):
        found += _within(prefix, f"{_INSTALLED} share")
    for name, (default, parts) in _CACHES.items():
        found += _within(Path(environment.get(name, default)).expanduser(), parts)
    waiting = [Path(each) for each in environment["PATH"].split(os.pathsep) if os.path.isabs(each)]
    seen: set[Path] = set()
    while waiting:
        folder = waiting.pop()
        if folder in seen or not os.path.isdir(folder) or not is_open(folder):
            continue
        seen.add(folder)
        found.append(folder)
        if folder.name in ("bin", "shims") and is_open(prefix := folder.parent):
            marked = (parts for mark, parts in _MARKED.items() if (prefix / mark).exists())
            found += _within(prefix, " ".join((_INSTALLED, *marked)))
            waiting += _interpreter_of(prefix)
        # As pipx, uv and Homebrew install them.
        for target in _targets(folder):
            (waiting if target.name == "bin" else found).append(target)
    return _outermost([each for each in found if os.path.exists(each) and is_open(each)])


def dot_files(search_path: str) -> list[Path]:
    """Those in the folders on PATH, where people keep secrets beside their scripts."""
    folders = {Path(e).resolve() for e in search_path.split(os.pathsep) if os.path.isabs(e)}

    def is_needed(path: Path) -> bool:
        if os.path.isdir(path):
            holds_programs = any(each.is_relative_to(path) for each in folders)
            return holds_programs or os.path.exists(path / "pyvenv.cfg")
        # As Nix wraps its programs.
        return os.access(path, os.X_OK) and not path.name.startswith(".env")

    found = (each for folder in folders for each in _within(folder, ".* */.env*"))
    return _outermost(
        [each for each in found if os.path.realpath(each) == str(each) and not is_needed(each)]
    )


def dependencies(repository: Path, files: Sequence[str], commands: Sequence[str]) -> list[Path]:
    """Those installed in the repository, unless the commands install their own."""
    if _INSTALLS.search("\n".join(commands)):
        return []
    manifests = ("package.json", "pyproject.toml", "setup.py", "requirements.txt")
    folders = {repository, *((repository / f).parent for f in files if f.endswith(manifests))}
    found = [each / "node_modules" for each in folders if (each / "node_modules").is_dir()]
    return sorted([*found, *(c.parent for each in folders for c in each.glob("*/pyvenv.cfg"))])


def _within(prefix: Path, patterns: str) -> list[Path]:
    return [
        prefix / each
        for pattern in patterns.split()
        for each in glob.glob(pattern, root_dir=prefix)
    ]


def _interpreter_of(prefix: Path) -> list[Path]:
    if not (settings := prefix / "pyvenv.cfg").is_file():
        return []
    return [*map(Path, re.findall(r"(?m)^home *= *(/.*)$", settings.read_text(errors="replace")))]


def _targets(folder: Path) -> Iterator[Path]:
    for name in glob.glob("*", root_dir=folder):
        if os.path.islink(link := folder / name) and os.path.isfile(link):
            for target in (Path(os.path.normpath(folder / link.readlink())), link.resolve()):
                yield target.parent if target.parent.name == "bin" else target


def _outermost(paths: Sequence[Path]) -> list[Path]:
    known = {*paths}
    return sorted(each for each in known if known.isdisjoint(each.parents))
