"""Loads the terminology, compiling its index first when the cache lacks it."""

import fcntl
import hashlib
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from importlib import metadata
from pathlib import Path

import orjson

from vouchline_clinical.terms.index import Index
from vouchline_clinical.terms.site.additions import Additions
from vouchline_clinical.terms.site.files import add_file
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_shared.errors import VouchlineError
from vouchline_shared.paths import cache_dir

__all__ = ["load_terms"]

_PACKAGES = ("cellxgene-ontology-guide", "drug-named-entity-recognition", "simple-icd-10-cm")
# Several installed versions may share one cache.
_INDEXES_KEPT = 3


def load_terms(site_files: Sequence[Path] = ()) -> Terms:
    """`site_files` are CSV, SSSOM or FHIR ValueSet files, applied in order."""
    index = _cached_index()
    if site_files:
        additions = Additions(index)
        for path in site_files:
            add_file(additions, path)
        index.version = additions.version()
    return Terms(index)


def _cached_index() -> Index:
    path = cache_dir() / "terms" / f"index-{_recipe_digest()}.json"
    if index := _read(path):
        return index
    with ExitStack() as stack:
        # A cache that can't be written only costs a build at each start.
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context((path.parent / "lock").open("w")), fcntl.LOCK_EX)
        if index := _read(path):
            return index
        built = _build()
        with suppress(OSError):
            _store(path, built)
    return Index(**orjson.loads(built))


def _store(path: Path, built: bytes) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes(built)
    partial.replace(path)
    by_age = sorted(path.parent.glob("index-*.json"), key=lambda old: -old.stat().st_mtime)
    for old in by_age[_INDEXES_KEPT:]:
        old.unlink()


def _read(path: Path) -> Index | None:
    try:
        return Index(**orjson.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _recipe_digest() -> str:
    digest = hashlib.sha256(" ".join(map(metadata.version, _PACKAGES)).encode())
    for path in sorted(Path(__file__).parent.rglob("*")):
        if path.suffix in (".py", ".tsv"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _build() -> bytes:
    """In a process of its own, which gives back the memory that the sources take."""
    command = [sys.executable, "-P", "-m", "vouchline_clinical.terms.building"]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise VouchlineError(
            f"The terminology index could not be built: {cause or done.returncode}"
        )
    return done.stdout
