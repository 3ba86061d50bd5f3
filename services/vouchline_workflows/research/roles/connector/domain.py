"""A manifest's lines. A checksum belongs to a file by its name, never by its place in a list."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import PurePosixPath

from vouchline_contracts.views.research import Taken
from vouchline_shared.inputs.project_files import text_of
from vouchline_workflows.research.models.artifacts import StoredFile, Wanted
from vouchline_workflows.research.tools import Downloaded

_KINDS = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}
_SUM = re.compile(
    r"(?<![\w./-])(?:[0-9a-f]{128}|[0-9a-f]{64}|[0-9a-f]{40}|[0-9a-f]{32})(?![\w./-])", re.I
)
Listed = list[tuple[PurePosixPath, str]]


def listed_checksums(lists: Iterable[StoredFile]) -> Listed:
    """From `md5sum` and its kin, in either layout, or a FILE.md5 that holds the sum alone."""
    found = []
    for file in lists:
        own = PurePosixPath(file.name)
        for line in text_of(file.content).splitlines():
            if checksum := _SUM.search(line):
                rest = line.replace(checksum[0], "").strip(" \t*,;=")
                name = re.sub(r"^\w+ ?\((.*)\)$", r"\1", rest).replace("\\", "/") or own.stem
                found.append((own.parent / name, checksum[0].lower()))
    return found


def manifest_line(
    wanted: Wanted,
    digest: str | None,
    files: Mapping[str, StoredFile],
    fetched: Downloaded | None,
    upstream: Listed,
    now: datetime,
) -> Taken:
    source = wanted.source
    # A query may hold a key.
    place = source.path or re.sub(r"//[^/]*@", "//", (source.url or "").partition("?")[0])
    log = [*fetched.log] if fetched else ["Taken in from the user's folder."]
    line = Taken(slot=wanted.slot, source=place, file=digest, taken_at=now, log=tuple(log))
    if digest is None:
        return line
    content, agrees = files[digest].content, []
    for expected in filter(None, (source.sha256, source.md5, *_sums_for(place, upstream))):
        kind = _KINDS[len(expected)]
        actual = hashlib.new(kind, content, usedforsecurity=False).hexdigest()
        agrees.append(actual == expected.lower())
        log.append(f"Its {kind} is {actual}" + ("." if agrees[-1] else f", and not {expected}."))
    sha256 = hashlib.sha256(content).hexdigest()
    known = {
        "size": len(content),
        "sha256": sha256,
        "checksum": ("matches" if all(agrees) else "differs") if agrees else "none_upstream",
        "downloaded": fetched is not None,
        "version": source.version or (fetched and fetched.version) or f"sha256:{sha256[:12]}",
        "date": source.date or (fetched and fetched.date) or now.date().isoformat(),
        "log": tuple(log),
    }
    return line.model_copy(update=known)


def _sums_for(place: str, upstream: Listed) -> list[str]:
    path = PurePosixPath(place)
    exact = [checksum for listed, checksum in upstream if listed == path]
    by_name = [checksum for listed, checksum in upstream if listed.name == path.name]
    folders = {listed.parent for listed, _ in upstream if listed.name == path.name}
    # Each sample's file may have the same name, as salmon's do.
    return exact or (by_name if len(folders) == 1 and not path.name.startswith("quant.") else [])
