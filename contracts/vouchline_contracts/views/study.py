"""What a study's run shows."""

from typing import Annotated, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from vouchline_contracts.model import Model
from vouchline_contracts.views.research import Manifest, Named, ProjectMap
from vouchline_contracts.written import Text, Word, Written, listed


class Dataset(Written):
    accession: Word | None = None
    design: Text | None = None
    licence: Text | None = Field(default=None, validation_alias=AliasChoices("licence", "license"))
    citation: Text | None = None


class Citation(Written):
    reference: Text
    # A text file that holds the quote.
    source: Named | None = None
    quote: Text | None = None


class Claim(Written):
    text: Text
    # The rows that it is about, if the text doesn't name them.
    genes: Annotated[tuple[Text, ...], BeforeValidator(listed)] = ()
    citation: Citation | None = None


class DatasetRecord(Model):
    dataset: Dataset
    checked_against: str | None = None
    title: str = ""
    organisms: tuple[str, ...] = ()
    samples: tuple[str, ...] = ()
    differences: tuple[str, ...] = ()


class StatedClaim(Claim):
    by: Literal["user", "vouchline"]


class StudyView(Model):
    task: str
    # The contract's, on its user's machine.
    path: str
    patient_data: bool
    project_map: ProjectMap | None = None
    manifest: Manifest | None = None
    dataset: DatasetRecord | None = None
    # What is tested, in words. Once the method gate has seen it.
    contrast: str = ""
    # These only once the conclusion gate has seen them.
    claims: tuple[StatedClaim, ...] = ()
    limits: tuple[str, ...] = ()
    # These only once it has ended well.
    outputs: tuple[str, ...] = ()
    result_digest: str | None = None
