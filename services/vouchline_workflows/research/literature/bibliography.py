"""Publications: their records, their texts, and what a registry says of them."""

from typing import Literal

from vouchline_contracts.model import Model
from vouchline_contracts.views.literature import Work

Extent = Literal["full_text", "abstract_only"]
RetractionStatus = Literal["clean", "corrected", "concern", "retracted", "unknown"]


class Notice(Model):
    kind: Literal["retraction", "concern", "correction"]
    doi: str = ""
    date: str = ""


class Lookup(Model):
    """What is registered under a DOI."""

    doi: str
    outcome: Literal["found", "not_found", "unknown"]
    work: Work | None = None
    notices: tuple[Notice, ...] = ()
    # Without this, having no notices says nothing.
    notices_known: bool = False
    # Who answered, or why nobody did.
    source: str = ""


class CitationCheck(Model):
    identity: Literal["matches", "differs", "not_found", "no_doi", "unknown"]
    standing: RetractionStatus
    notices: tuple[Notice, ...] = ()
    # Whole sentences.
    message: str
    # It differs only in its year, or only in its first author, as databases sometimes do.
    is_slight: bool = False

    @property
    def is_of_another_paper(self) -> bool:
        """Or of none."""
        return self.identity in ("differs", "not_found") and not self.is_slight


class Section(Model):
    # With the titles above it, as "Results / Falls".
    title: str
    start: int
    end: int
    # In a PDF. A section that spans pages is listed once for each.
    page: int | None = None


class Paper(Model):
    """A paper's text without its references. Its sections cover it, in order."""

    text: str
    sections: tuple[Section, ...]
    extent: Extent
    # A path, an address, or "the record".
    source: str
    doi: str = ""
    title: str = ""

    def section_at(self, place: int) -> Section:
        return next((each for each in self.sections if place < each.end), self.sections[-1])
