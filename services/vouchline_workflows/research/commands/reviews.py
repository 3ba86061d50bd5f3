"""Makes a request of a literature review's file."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from vouchline_contracts.model import Json
from vouchline_contracts.views.research import Source
from vouchline_shared.errors import InputError
from vouchline_workflows.research.commands import folders
from vouchline_workflows.research.literature.protocol import ReviewProtocol

S = TypeVar("S", bound=Source)
_ENDINGS = {
    "evidence_table": "evidence.csv",
    "flow_diagram": "prisma.svg",
    "decisions": "decisions.csv",
    "ris": "included.ris",
    "bibtex": "included.bib",
    "csv": "included.csv",
    "crate": "crate.zip",
}


def request_for(protocol: ReviewProtocol, path: Path) -> Json:
    places = places_of(protocol, path)
    named = {
        slot: _files(path, getattr(protocol, slot), {path, *places.values()})
        for slot in ("imports", "full_texts", "lookups")
    }
    protocol = protocol.model_copy(update=named)
    folders.require_apart(path, protocol.sources, places)
    return {
        "protocol": protocol.model_dump(mode="json"),
        "files": [each.model_dump() for each in folders.uploads(path.parent, protocol.sources)],
    }


def places_of(protocol: ReviewProtocol, path: Path) -> dict[str, Path]:
    return folders.output_places(path, dict(protocol.outputs), protocol.outputs.summary, _ENDINGS)


def _files(path: Path, sources: Sequence[S], ours: set[Path]) -> tuple[S, ...]:
    """A folder or a pattern stands for its files, other than the review's own."""
    found: dict[str | None, S] = {}
    for source in sources:
        files = folders.expanded(path.parent, source, ("[!.]*",))
        if files == [source]:
            found[source.path or source.url] = source
            continue
        if source.model_dump(exclude_none=True).keys() & {"hits", "sha256", "md5"}:
            raise InputError(f"{source.path}: `hits` and checksums are for one file. Name each.")
        for each in files:
            if (path.parent / (each.path or "")).resolve() not in ours:
                found.setdefault(each.path, source.model_copy(update={"path": each.path}))
    return tuple(found.values())
