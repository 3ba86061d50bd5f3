"""What callers see of a literature review."""

from typing import Literal

from pydantic import Field

from vouchline_contracts.model import Model
from vouchline_contracts.views.literature import KeyedClaim, Sifted, Work
from vouchline_workflows.research.literature.artifacts import Appraised
from vouchline_workflows.research.literature.evidence import Evidence
from vouchline_workflows.research.literature.judgements import Call, Disagreement, Judgement

RecordShelf = Literal["undecided", "include", "exclude", "disputed"]


class RecordView(Model):
    key: str
    sources: tuple[str, ...]
    work: Work
    # The one that stands, which a disputed record lacks.
    judgement: Judgement | None = None
    # Everyone's, oldest first.
    judgements: tuple[Judgement, ...] = ()


class RecordsView(Model):
    """The undecided come likeliest first, and the others latest first."""

    counts: Sifted
    records: tuple[RecordView, ...]


class PairView(Model):
    record: RecordView
    other: RecordView
    why: str
    # None while it waits for a person.
    same: bool | None
    decided_by: str | None = None


class PairsView(Model):
    pairs: tuple[PairView, ...]


class EvidenceTable(Model):
    claims: tuple[KeyedClaim, ...]
    reports: tuple[Appraised, ...]
    evidence: tuple[Evidence, ...]
    disagreements: tuple[Disagreement, ...] = ()


class DisagreementsView(Model):
    """The open ones come first."""

    disagreements: tuple[Disagreement, ...]


class ResolutionBody(Model):
    disagreement: str = Field(max_length=64)
    # The one to follow, counted from 1.
    side: int = Field(ge=1)


class JudgementsBody(Model):
    judgements: tuple[Call, ...] = Field(min_length=1, max_length=100_000)
