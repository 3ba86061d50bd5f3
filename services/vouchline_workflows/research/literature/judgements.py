"""What people decide in a literature review. A later decision replaces only their own."""

from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, StringConstraints, model_validator

from vouchline_contracts.model import Model, OpaqueId
from vouchline_contracts.written import Text, Word, Written
from vouchline_workflows.research.literature.evidence import Bearing, StudyType

# The steps that people do.
Stage = Literal["screen", "confirm"]
Reason = Annotated[str, StringConstraints(max_length=500, pattern=r"^[^\x00]*$")]


class OnRecord(Written):
    on: Literal["record"] = "record"
    record: Word
    verdict: Literal["include", "exclude", "undecided"]
    reason: Reason = ""


class OnPair(Written):
    """Merges two records, or undoes their merge."""

    on: Literal["pair"] = "pair"
    record: Word
    other: Word
    same: bool


class OnReport(Written):
    """After reading it. What is left out stays as it was."""

    on: Literal["report"] = "report"
    record: Word
    excluded: bool | None = None
    reason: Reason = ""
    study_type: StudyType | None = None
    participants: int | None = Field(default=None, ge=1, le=10**10)

    @model_validator(mode="after")
    def _has_a_reason(self) -> Self:
        if self.excluded and not self.reason.strip():
            raise ValueError("excluding a report needs a reason")
        return self


class OnPassage(Written):
    """Confirms a proposal, or adds a quote."""

    on: Literal["passage"] = "passage"
    record: Word
    # Its key.
    claim: Word
    quote: Text
    direction: Literal[Bearing, "discard"]


Call = Annotated[OnRecord | OnPair | OnReport | OnPassage, Field(discriminator="on")]


def stage_of(call: Call) -> Stage:
    return "screen" if isinstance(call, OnRecord | OnPair) else "confirm"


class Judgement(Model):
    call: Call
    reviewer: OpaqueId
    reviewer_name: str
    at: AwareDatetime
    # The digest of the inclusion rules that held.
    rules: str = ""
    # Of a resolution: the places of the judgements that it decides against.
    overrules: tuple[int, ...] = ()


class Opinion(Model):
    """What a judgement says of one thing."""

    # Among the judgements of its stage, from 0.
    place: int
    judgement: Judgement
    says: str

    @property
    def summary(self) -> str:
        call = self.judgement.call
        reason = f" ({call.reason})" if isinstance(call, OnRecord) and call.reason else ""
        return f"{self.judgement.reviewer_name}: {self.says}{reason}"


class Disagreement(Model):
    # It changes whenever a side does.
    id: str
    about: str
    record: str
    # Of the evidence table, if it is about a passage.
    row: str = ""
    sides: tuple[Opinion, ...]
    # None while it holds the step.
    resolution: Opinion | None = None


class Judgements(Model):
    """All of a stage, oldest first, when a person finished it."""

    made: tuple[Judgement, ...] = ()


class Ledger(Model):
    """Where a review's judgements are kept. They outlast a run, and a new search."""

    id: OpaqueId
    # Counting it up reopens the step that reads it.
    round: int = 1
