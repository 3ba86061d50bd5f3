"""The bodies of the routes that start research."""

from typing import Literal, Self

from pydantic import Field, model_validator

from vouchline_contracts.api import ProjectBody
from vouchline_contracts.written import Text, Word
from vouchline_workflows.research.literature.judgements import Stage
from vouchline_workflows.research.literature.protocol import ReviewProtocol
from vouchline_workflows.research.models.artifacts import Listing, StoredFile
from vouchline_workflows.research.study.contract import Contract


class ResearchBody(ProjectBody):
    name: Word
    path: Text = Field(description="Where the file lies. With the name, it tells the project.")
    files: tuple[StoredFile, ...] = Field(
        default=(), max_length=1000, description="Each under the path by which it is named."
    )

    @model_validator(mode="after")
    def _files_are_base64(self) -> Self:
        for each in self.files:
            _ = each.content
        return self


class StudyBody(ResearchBody):
    contract: Contract
    listing: Listing = Listing()


class LiteratureBody(ResearchBody):
    protocol: ReviewProtocol
    reopen: Literal["search", Stage] | None = Field(
        default=None, description="Goes back to this step."
    )
