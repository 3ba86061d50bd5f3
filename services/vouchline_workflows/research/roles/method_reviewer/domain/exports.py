"""Scans what is about to leave for credentials and identifiers."""

import io
import re
import zipfile
from collections.abc import Iterator

from vouchline_shared.credentials_scan import credential_in
from vouchline_shared.inputs.project_files import text_of
from vouchline_workflows.research.models.artifacts import Delivery, GateVerdict
from vouchline_workflows.research.roles.method_reviewer.domain.findings import (
    CheckResults,
    blocked,
    doubted,
    findings,
)
from vouchline_workflows.research.roles.method_reviewer.domain.identifiers import identifier_in
from vouchline_workflows.research.tables import unpacked

_PICTURE = re.compile(r"data:image/png;base64,[\w+/=]+")
# Most of a table's rows are a short id and numbers.
_PLAIN_ROW = re.compile(
    r'"?[A-Za-z0-9][\w.-]{0,18}"?(?:[\t,;](?:-?\d{1,12}+(?:\.\d++)?+(?:e[-+]?\d++)?+|NA)?)*+'
)
_SUSPECT_ID = re.compile(r'(?i)"?(?:mrn|nhs|A[KS]IA|\d{3}-|\d{17})')


def export_verdict(delivery: Delivery, *, is_published: bool = False) -> GateVerdict:
    """A user can't take an author's address out of a published text, so a person judges that."""
    said = _scan(delivery, is_published)
    found = findings("export_scan", "package", said, "No credential or identifier was found.")
    return GateVerdict(gate="conclusion", findings=tuple(found))


def private_in(text: str) -> str | None:
    """The kind of thing in it that must not leave."""
    lines = _telling_lines(text)
    secret = next(filter(None, map(credential_in, lines)), None)
    return f"a credential ({secret})" if secret else identifier_in("\n".join(lines))


def _scan(delivery: Delivery, is_published: bool) -> CheckResults:
    seen: set[bytes] = set()
    for file in delivery.files.values():
        for name, content in _parts(file.name, file.content):
            if content in seen or content.startswith(b"\x89PNG"):
                continue
            seen.add(content)
            what = private_in(text_of(content))
            if what and is_published:
                yield doubted(
                    f"{name} would hold what looks like {what}, from a record or a reason."
                )
            elif what:
                yield blocked(
                    f"{name} would hold {what}. Take it out of the contract or the input."
                )


def _parts(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    """Also of a crate's workbooks and compressed inputs."""
    content = unpacked(content)
    if not content.startswith(b"PK\x03\x04"):
        yield name, content
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.namelist():
            for part, inner in _parts(member, archive.read(member)):
                is_xml = part.endswith((".xml", ".rels"))
                yield (name, re.sub(rb"<[^>]*>", b"\n", inner)) if is_xml else (part, inner)


def _telling_lines(text: str) -> list[str]:
    lines = dict.fromkeys(_PICTURE.sub("", text).split("\n"))
    return [each for each in lines if _SUSPECT_ID.match(each) or not _PLAIN_ROW.fullmatch(each)]
