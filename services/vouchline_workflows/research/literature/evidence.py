"""A review's claims, and the passages that bear on them."""

from typing import Literal

from vouchline_contracts.model import Model
from vouchline_workflows.research.literature.bibliography import Extent

Bearing = Literal["supports", "contradicts", "neutral"]
StudyType = Literal[
    "systematic_review",
    "randomised_trial",
    "non_randomised_trial",
    "secondary_analysis",
    "cohort",
    "case_control",
    "cross_sectional",
    "case_report",
    "qualitative",
    "preclinical",
    "narrative_review",
    "unclear",
]


class Evidence(Model):
    """A row of the evidence table."""

    id: str
    # Its text.
    claim: str
    # The record's key.
    record: str
    doi: str = ""
    quote: str
    section: str
    page: int | None = None
    # In the paper's text.
    start: int
    end: int
    extent: Extent
    study_type: StudyType
    participants: int | None = None
    direction: Bearing
    # None for a machine's proposal.
    confirmed_by: str | None = None

    @property
    def is_located(self) -> bool:
        return self.end > self.start

    @property
    def place(self) -> str:
        """As a text cites it."""
        parts = (self.section, self.page and f"p. {self.page}")
        marked = "; abstract only" if self.extent == "abstract_only" else ""
        return ", ".join(each for each in parts if each) + marked
