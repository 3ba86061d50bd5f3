"""What every research run shows."""

from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BeforeValidator, StringConstraints, model_validator

from vouchline_contracts.model import Digest, Model
from vouchline_contracts.runs import Gate
from vouchline_contracts.written import Text, Word, Written

GateName = Literal["data", "method", "conclusion"]


class Source(Written):
    """A file, as a user names it."""

    path: Text | None = None
    url: Text | None = None
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$")] | None = None
    md5: Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{32}$")] | None = None
    version: Word | None = None
    date: Word | None = None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if bool(self.path) == bool(self.url):
            raise ValueError("give either path or url")
        return self


def as_source(value: object) -> object:
    if not isinstance(value, str):
        return value
    return {"url" if value.lower().startswith(("http://", "https://", "ftp://")) else "path": value}


Named = Annotated[Source, BeforeValidator(as_source)]


class Taken(Model):
    """One line of a manifest."""

    slot: str
    source: str
    # The artifact. None if the file couldn't be had, and the log says why.
    file: Digest | None
    size: int = 0
    sha256: str = ""
    checksum: Literal["matches", "differs", "none_upstream"] = "none_upstream"
    downloaded: bool = False
    version: str = ""
    date: str = ""
    taken_at: AwareDatetime
    log: tuple[str, ...] = ()


class Manifest(Model):
    files: tuple[Taken, ...]

    def of(self, slot: str) -> list[Taken]:
        return [each for each in self.files if each.slot == slot]


class Finding(Model):
    check: str
    status: Gate
    message: str
    # The step at fault.
    step: str | None = None


class GateView(Model):
    status: Gate
    findings: tuple[Finding, ...]
    risks: tuple[str, ...] = ()
    # Who answered a gate that needed review.
    decided_by: str | None = None
    comment: str | None = None


class ProjectMap(Model):
    """Paths, by what they seem to be."""

    matrices: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    configuration: tuple[str, ...] = ()
    pipelines: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    gene_sets: tuple[str, ...] = ()
    others: int = 0
