"""What every research workflow has: files and their manifest, gates' verdicts, and a delivery."""

import base64
import hashlib
from collections.abc import Iterable
from typing import Annotated, Self, get_args

from pydantic import StringConstraints

from vouchline_contracts.model import Model, content_digest
from vouchline_contracts.runs import Gate
from vouchline_contracts.views.research import Finding, GateName, Source
from vouchline_contracts.written import Text

GATES: tuple[GateName, ...] = get_args(GateName)
_WORST_LAST: tuple[Gate, ...] = ("passed", "needs_review", "blocked")


class StoredFile(Model):
    name: Text
    base64: str

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        return cls(name=name, base64=base64.b64encode(content).decode())

    @property
    def content(self) -> bytes:
        return base64.b64decode(self.base64, validate=True)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


class Download(StoredFile):
    pass


class Wanted(Model):
    # The key in the user's file, such as `sample_sheet`.
    slot: str
    source: Source
    # The run's input that holds it. None for what is to be downloaded.
    upload: str | None = None


class Sources(Model):
    wanted: tuple[Wanted, ...]


def worst(statuses: Iterable[Gate]) -> Gate:
    return max(statuses, key=_WORST_LAST.index, default="passed")


def doubts_digest(findings: Iterable[Finding]) -> str:
    """The same where a person is asked the same."""
    return content_digest([each.message for each in findings if each.status != "passed"])


class Figure(Model):
    title: str
    caption: str
    png: StoredFile


class Preview(Model):
    """What a person needs to see at a gate. Its text has passed the export scan."""

    figures: tuple[Figure, ...] = ()
    # Some rows of the result, under their headings.
    table: tuple[tuple[str, ...], ...] = ()
    caption: str = ""


class Previews(Model):
    gates: dict[GateName, Preview]


class GateVerdict(Model):
    gate: GateName
    findings: tuple[Finding, ...]
    # What a reader should keep in mind, though it stops nothing.
    risks: tuple[str, ...] = ()
    # These are a study's.
    contrast: str = ""
    preview: Preview | None = None

    @property
    def status(self) -> Gate:
        return worst(each.status for each in self.findings)


class Delivery(Model):
    """By the names that the user's file has under `outputs`."""

    files: dict[str, StoredFile]
    # The same for two runs with the same result.
    result_digest: str


class Listed(Model):
    path: Text
    size: int
    # Of a table.
    first_line: Annotated[str, StringConstraints(max_length=2000)] = ""


class Listing(Model):
    files: tuple[Listed, ...] = ()
    left_out: int = 0


class Origin(Model):
    """Where the user's file lies, so that their command can write the outputs beside it."""

    path: str
