"""Requests and answers about imports, patients and the screening log."""

from typing import Literal

from pydantic import Field, StrictBool

from vouchline_contracts.api import Body, Name, Outdated, ThreadId
from vouchline_contracts.model import Json, Model, OpaqueId
from vouchline_contracts.runs import RunStatus
from vouchline_workflows.screening.models.artifacts import Changes, LogEntry, Pairing, Receipt

DEFAULT_TOP = 10
MOST_ITEMS_AN_IMPORT = 1000

# Causes that leave the record and the protocol as they were.
NEW_VERSIONS: tuple[Outdated, ...] = ("compiler", "reader", "terminology")
OUTDATED_BECAUSE: dict[Outdated, str] = {
    "record": "The patient's record has changed since this assessment.",
    "protocol": "A protocol has changed since this assessment.",
    "replaced": "A later screening has replaced this one.",
    "compiler": "An upgrade has changed how criteria are read since this assessment.",
    "reader": "An upgrade has changed how records are read since this assessment.",
    "terminology": (
        "The terminology has changed since this assessment. "
        "After `terms add` or `terms remove`, screenings are done again once the stack restarts."
    ),
    "time": "What ruled the patient out may have lapsed since this assessment.",
}

Scenario = Literal["eligible", "ineligible", "unknown", "conflict", "injection"]


class ScenarioBody(Body):
    thread_id: ThreadId
    simulate_transient_failure: StrictBool = False


class ImportBody(Body):
    items: tuple[Json, ...] = Field(min_length=1, max_length=MOST_ITEMS_AN_IMPORT)


class ImportOptions(Body):
    source: Name | None = Field(default=None, description="The system that the ids belong to.")
    replace: StrictBool = Field(default=False, description="Drop what the items lack.")


class PatientImportBody(ImportBody, ImportOptions):
    pass


class PairingBody(Body):
    other_id: OpaqueId


class ReceiptView(Model):
    outcome: Literal["imported", "unchanged", "rejected"]
    # The trial's id, or the opaque patient_id.
    id: str | None = None
    source_id: str | None = None
    why: str | None = None
    question: str | None = None
    unavailable: tuple[str, ...] = ()
    changes: Changes | None = None
    notices: tuple[str, ...] = ()
    likely_duplicates: tuple[str, ...] = ()

    @classmethod
    def of(cls, receipt: Receipt, source_id: str | None) -> "ReceiptView":
        return cls(source_id=source_id, **receipt.model_dump(exclude={"label"}))


class ImportView(Model):
    import_id: str
    status: RunStatus
    # One for each item, in order, once the import is completed.
    receipts: tuple[ReceiptView, ...] = ()
    failure: str | None = None


class LogLine(LogEntry):
    run_id: str
    thread_id: str | None
    source_id: str = ""
    synthetic: bool = False
    # The patient that this one has since been found to be.
    merged_into: str | None = None


class ErasureView(Model):
    patient_id: str
    run_id: str
    erased: bool
    # Patients who may be the same person. They are not erased.
    likely_duplicates: tuple[str, ...] = ()


class PairingView(Pairing):
    run_id: str
    done: bool
