"""One patient's source record, and how a verdict points into it."""

from collections.abc import Iterable
from typing import Literal, Self

import orjson
from pydantic import Field

from vouchline_contracts.model import Json, Model, OpaqueId
from vouchline_contracts.views.values import Evidence

NOTE_SOURCE = "note"
GapKind = Literal["withheld", "not_offered", "uncategorised"]


class Gap(Model):
    """Why a record may lack resources of a type, though no request for them failed.

    `withheld`: the source said that it left some out, or gave a warning that may mean so;
    or its export lacks a file, or holds only changes.
    `not_offered`: the source doesn't serve the type to anyone, or its export wasn't asked for it.
    `uncategorised`: it had to be asked by category or status, which misses what has neither.
    """

    kind: GapKind
    resource_type: str = Field(pattern=r"^[A-Z][A-Za-z]{1,40}$")


def sorted_gaps(gaps: Iterable[Gap]) -> tuple[Gap, ...]:
    """Each once and in one order, so that equal records have equal digests."""
    return tuple(sorted(set(gaps), key=lambda gap: (gap.resource_type, gap.kind)))


class PatientRecord(Model):
    """The snapshot that a run is assessed on. Resources are kept as the source wrote them."""

    source_id: str
    # The key of the Patient in `resources`; None for a plain-text note.
    patient: str | None = None
    # By "Type/id": this patient's resources, and the ownerless ones they refer to (a Medication).
    resources: dict[str, Json] = {}
    # Other addresses by which the source refers to those resources, such as a bundle's fullUrl.
    aliases: dict[str, str] = {}
    note: str | None = None
    synthetic: bool = False
    # How many clinical resources of the source were about someone else, or about nobody known.
    left_out: int = 0
    # The types of those among them that may be this patient's, one for each. "" is no known type.
    unattributed: tuple[str, ...] = ()
    # Resource types that the source failed to give. Their absence says nothing.
    unavailable: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    # Keys of `resources` that a later, complete-looking file lacked. They are leads, never proof.
    unconfirmed: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        # Nearly all of it is free-form JSON, which orjson reads several times faster.
        return cls.model_validate(orjson.loads(content))

    def keys_by_address(self) -> dict[str, str]:
        """NDJSON made from bundles keeps their urn:uuid references, but has no full URLs."""
        return {f"urn:uuid:{key.partition('/')[2]}": key for key in self.resources} | self.aliases


class PatientLabel(Model):
    patient_id: OpaqueId
    source_id: str
    synthetic: bool = False
    # Clinical resources that came with the record, but aren't this patient's.
    left_out: int = 0
    unavailable: tuple[str, ...] = ()
    name: str = ""
    record_number: str = ""
    birth_date: str = ""
    sex: str = ""
    # Whenever it was. None in a label of the first release.
    deceased: bool | None = None


class Person(Model):
    """Whose page it is, for the register of patients."""

    patient: Json
    synthetic: bool = False


class Identity(Model):
    """Only for a caller with the permission `identify`."""

    name: str
    record_number: str
    birth_date: str
    sex: str


class SourceView(Model):
    """What a citation points at, from the run's own snapshot."""

    evidence: Evidence
    # None for a plain note.
    resource: Json | None
    # The text that `evidence.span` is of.
    text: str | None
    # Of an HTML note: its text without the tags, and where the quote stands in that.
    plain_text: str | None = None
    plain_span: tuple[int, int] | None = None
    # Of an unread attachment that holds data: the name under which it is downloaded.
    file: str | None = None

    @property
    def passage(self) -> tuple[str, str, str] | None:
        """What stands before the quote, the quote, and what follows it, as a person reads them."""
        text, span = self.plain_text or self.text, self.plain_span or self.evidence.span
        return (
            (text[: span[0]], text[span[0] : span[1]], text[span[1] :]) if text and span else None
        )


def identity_in(label: PatientLabel) -> Identity:
    return Identity.model_validate(label, from_attributes=True)
