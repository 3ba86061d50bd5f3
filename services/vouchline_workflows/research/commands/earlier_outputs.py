"""Keeps earlier outputs from being taken for a later run's. Nothing is deleted."""

import gzip
import hashlib
import itertools
import json
import zipfile
import zlib
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from pathlib import Path

from vouchline_sdk.cli import say
from vouchline_workflows.research.commands.folders import SUPERSEDED


def clear(places: Mapping[str, Path]) -> None:
    """For a run that has no outputs yet. A file that may be the user's own stays."""
    ours = _ours(places)
    _set_aside(ours)
    for place in (each for each in places.values() if each.is_file()):
        say(f"{place} is not of this run. It may be your own, so it was left there.")


def make_room(places: Mapping[str, Path], outputs: Mapping[str, bytes]) -> None:
    """Moves whatever the outputs would overwrite, and earlier ones that they don't replace."""
    ours, present = _ours(places), {k: place for k, place in places.items() if place.is_file()}
    _set_aside(
        [
            place
            for name, place in present.items()
            if (_content(place) != outputs[name] if name in outputs else place in ours)
        ]
    )


def _ours(places: Mapping[str, Path]) -> list[Path]:
    """The crate, and the files that are as it describes them."""
    written = _written(places["crate"])
    same = (
        place
        for name, place in places.items()
        if hashlib.sha256(_content(place) or b"").hexdigest() == written.get(name)
    )
    return [*same, places["crate"]] if written else []


def _set_aside(files: Collection[Path]) -> None:
    stamp = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    for parent in dict.fromkeys(each.parent for each in files):
        names = (f"{stamp}-{n}" if n > 1 else stamp for n in itertools.count(1))
        folder = next(e for name in names if not (e := parent / SUPERSEDED / name).exists())
        folder.mkdir(parents=True)
        moved = [each.rename(folder / each.name).name for each in files if each.parent == parent]
        say(f"Moved the earlier {', '.join(moved)} to {folder}")


def _content(place: Path) -> bytes | None:
    try:
        return gzip.decompress(place.read_bytes()) if place.suffix == ".gz" else place.read_bytes()
    except (OSError, EOFError, zlib.error):
        return None


def _written(crate: Path) -> dict[str, str]:
    """The SHA-256 of each output, by its name."""
    try:
        with zipfile.ZipFile(crate) as archive:
            entities = json.loads(archive.read("ro-crate-metadata.json"))["@graph"]
        return {e["name"]: e["sha256"] for e in entities if e["@id"].startswith("outputs/")}
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError):
        return {}
