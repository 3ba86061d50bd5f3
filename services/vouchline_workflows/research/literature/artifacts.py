"""What the steps of a literature review hand to each other."""

from vouchline_contracts.model import Digest, Model
from vouchline_contracts.views.literature import (
    Answer,
    Assertion,
    Batch,
    Flow,
    KeyedClaim,
    Refused,
    Tally,
    Work,
)
from vouchline_workflows.research.literature.bibliography import (
    CitationCheck,
    Extent,
    Lookup,
    Paper,
)
from vouchline_workflows.research.literature.evidence import Evidence, StudyType
from vouchline_workflows.research.literature.judgements import Disagreement
from vouchline_workflows.research.literature.protocol import Export, ReviewProtocol, SearchPlan


class PinnedProtocol(Model):
    protocol: ReviewProtocol


class StrategySpec(Model):
    plan: SearchPlan


class ExportsSpec(Model):
    exports: tuple[Export, ...]


class AccessSpec(Model):
    offline: bool


class AssertionsSpec(Model):
    claims: tuple[Assertion, ...]


class Harvest(Model):
    batches: tuple[Batch, ...]


class Catalogued(Model):
    # The same when the record is read again.
    key: str
    source: str
    work: Work


class Likeness(Model):
    """Two records' keys."""

    record: str
    other: str
    why: str


class Library(Model):
    sources: tuple[Tally, ...]
    records: tuple[Catalogued, ...]
    merges: tuple[Likeness, ...]
    doubtful: tuple[Likeness, ...]


class Retrieval(Model):
    record: str
    lookup: Lookup | None = None
    # The artifact that holds its open full text.
    file: Digest | None = None
    # That text's address, or why none could be had.
    note: str = ""
    # Whether it has an open text is unknown, since asking failed.
    failed: bool = False


class Retrievals(Model):
    found: tuple[Retrieval, ...]


class Reading(Model):
    """A record that passed screening, with its text."""

    record: str
    # The keys of its duplicates.
    merged: tuple[str, ...] = ()
    work: Work
    paper: Paper | None
    note: str = ""
    study_type: StudyType
    participants: int | None
    lookup: Lookup | None
    citation: CitationCheck


class Readings(Model):
    read: tuple[Reading, ...]
    # Files that can't be had or read, or belong to no record.
    unused: tuple[Refused, ...] = ()


class Extraction(Model):
    claims: tuple[KeyedClaim, ...]
    proposed: tuple[Evidence, ...]


class Appraised(Model):
    """A reading, with people's corrections."""

    record: str
    work: Work
    extent: Extent | None
    note: str = ""
    study_type: StudyType
    participants: int | None
    citation: CitationCheck
    # The reason.
    excluded: str | None = None

    @property
    def is_included(self) -> bool:
        return self.extent is not None and self.excluded is None

    @property
    def is_discredited(self) -> bool:
        return self.citation.standing == "retracted" or self.citation.is_of_another_paper


class Synthesis(Model):
    answers: tuple[Answer, ...]
    # With the proposals that nobody has confirmed.
    evidence: tuple[Evidence, ...]
    reports: tuple[Appraised, ...]
    flow: Flow
    limits: tuple[str, ...]
    disagreements: tuple[Disagreement, ...] = ()
