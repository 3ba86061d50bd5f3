"""Collects the files that a project's file names, and lists its folder."""

import difflib
import glob
import gzip
import os
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from vouchline_contracts.views.research import Source
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import read_bytes, text_of
from vouchline_workflows.research.models.artifacts import Listed, Listing, StoredFile

MOST_BYTES = 300 * 2**20
MOST_LISTED, MOST_WALKED = 1000, 20_000
SUPERSEDED = "superseded"
_NOT_OWN = ("node_modules", "__pycache__", "site-packages", "venv", SUPERSEDED)
_CHECKSUM_LIST = re.compile(
    r"(?i)(?:md5|sha256|checksum)(?:[_-]?(?:check)?sum)?s?(?:\.(?:txt|md5|sha256))?"
)
_TABLE = re.compile(r"(?i)\.(?:[ct]sv|tab)(?:\.gz)?$")


def place_of(folder: Path, path: str) -> Path:
    found = folder / os.path.expanduser(path)
    return found if found.exists() else folder / os.path.expanduser(path.replace("\\", "/"))


def expanded(folder: Path, source: Source, patterns: Iterable[str] = ()) -> list[Source]:
    """A pattern stands for its files, and a folder for those of the first pattern that it has."""
    if source.path is None:
        return [source]
    place = place_of(folder, source.path)
    if place.is_dir():
        found = next(filter(None, (sorted(place.rglob(each)) for each in patterns)), [])
    elif not place.exists() and "*" in source.path:
        found = sorted(map(Path, glob.glob(source.path, root_dir=folder, recursive=True)))
        found = [folder / each for each in found]
    else:
        return [source]
    if not found:
        raise InputError(f"{source.path} holds no file that can be read here. Name the files.")
    return [Source(path=os.path.relpath(each, folder)) for each in found if each.is_file()]


def checksum_files(folder: Path, sources: Iterable[Source]) -> list[Source]:
    """Those that lie beside the sources."""
    found: list[Path] = []
    for place in (place_of(folder, each.path) for each in sources if each.path):
        found += (place.with_name(place.name + ending) for ending in (".md5", ".sha256"))
        for near in {place.parent, folder}:
            found += (e for e in near.glob("*") if _CHECKSUM_LIST.fullmatch(e.name))
    return [Source(path=os.path.relpath(e, folder)) for e in sorted({*found}) if e.is_file()]


def uploads(folder: Path, sources: Iterable[Source]) -> list[StoredFile]:
    files = []
    for path in dict.fromkeys(each.path for each in sources if each.path):
        place = place_of(folder, path)
        if not place.exists():
            near = difflib.get_close_matches(path, [*islice(walk(folder), MOST_WALKED)], 1)
            advice = f" Is it {near[0]}?" if near else ""
            raise InputError(f"There is no file {path} in {folder}.{advice}")
        files.append(StoredFile.of(path, read_bytes(place, MOST_BYTES)))
    return files


def output_places(
    path: Path, named: Mapping[str, str | None], main: str, endings: Mapping[str, str]
) -> dict[str, Path]:
    """Where each output goes. One that has no name goes beside the main one."""
    stem = Path(main).parent / Path(main).stem
    return {
        name: (path.parent / (given or f"{stem}.{endings[name]}")).resolve()
        for name, given in named.items()
    }


def require_apart(path: Path, sources: Iterable[Source], outputs: Mapping[str, Path]) -> None:
    own = {path, *(place_of(path.parent, each.path).resolve() for each in sources if each.path)}
    if len({*outputs.values()} - own) < len(outputs):
        raise InputError(f"{path}: an output would overwrite an input, or another output.")


def listing_of(folder: Path, outputs: Collection[Path]) -> Listing:
    paths = [each for each in islice(walk(folder), MOST_WALKED) if folder / each not in outputs]
    files = [
        Listed(
            path=each, size=(folder / each).stat().st_size, first_line=_first_line(folder / each)
        )
        for each in paths[:MOST_LISTED]
    ]
    return Listing(files=tuple(files), left_out=len(paths) - len(files))


def walk(folder: Path) -> Iterator[str]:
    for here, below, names in os.walk(folder):
        below[:] = sorted(each for each in below if each[0] != "." and each not in _NOT_OWN)
        for name in sorted(names):
            path = os.path.relpath(os.path.join(here, name), folder)
            if name[0] != "." and path.isprintable() and os.path.isfile(folder / path):
                yield path


def _first_line(path: Path) -> str:
    if not _TABLE.search(path.name):
        return ""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            return text_of(file.read(800)).partition("\n")[0][:200].replace("\0", "").strip()
    except (OSError, EOFError, zlib.error):
        return ""
