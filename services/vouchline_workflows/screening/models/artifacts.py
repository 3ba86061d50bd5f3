"""The documents that screening's steps hand to each other."""

from typing import Literal

from pydantic import AwareDatetime

from vouchline_contracts.model import Digest, Json, Model, OpaqueId
from vouchline_contracts.views.assessments import Recommendation, Referral
from vouchline_contracts.views.trials import Near


class ScreeningRequest(Model):
    # None when the record came with the request, as an upload.
    patient_id: OpaqueId | None = None
    as_of: AwareDatetime
    # Whether the caller chose that time. If not, screening again takes the time then.
    as_of_given: bool = False


class Search(Model):
    """The part of a request that retrieval may see."""

    # Assessed whatever their status.
    trials: tuple[str, ...] = ()
    # How many more to find.
    top: int
    include_closed: bool = False
    include_synthetic: bool = False
    near: Near | None = None


class Upload(Model):
    """Patients' records, each `{"bundle": …}` or `{"note": …}`."""

    items: tuple[Json, ...]
    # For an import: the system that the ids belong to, and whether stored resources give way.
    source: str | None = None
    replace: bool = False


class TrialUpload(Model):
    """Registry studies in the API v2 shape, or site protocols."""

    items: tuple[Json, ...]


class TrialSync(Model):
    """Studies of any of the conditions, with any of the ids, at the location, where given."""

    conditions: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    location: str | None = None
    include_closed: bool = False
    # Reads everything again, not only what changed since the last time.
    full: bool = False


class PatientFetch(Model):
    """Patients on the site's FHIR server: by id or a Group's members, or all of a bulk export."""

    ids: tuple[str, ...] = ()
    group: str | None = None
    bulk: bool = False


class Changes(Model):
    """How many resources an item changed in a record that was stored already."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    # Passed over, since the stored version is later.
    older: int = 0
    # Stored, and missing from an item that looks complete.
    lacking: int = 0


class Receipt(Model):
    """What became of one uploaded item."""

    outcome: Literal["imported", "unchanged", "rejected"]
    id: str | None = None
    label: Digest | None = None
    why: str | None = None
    # What someone should check about an item that was imported.
    question: str | None = None
    # Resource types that the source failed to give.
    unavailable: tuple[str, ...] = ()
    changes: Changes | None = None
    # What else befell a patient's record, in sentences that quote nothing from it.
    notices: tuple[str, ...] = ()
    likely_duplicates: tuple[str, ...] = ()


class Receipts(Model):
    items: tuple[Receipt, ...]


class Erasure(Model):
    patient_id: OpaqueId


class Pairing(Model):
    """A person's word on two patients. If they are the same, the first becomes the other."""

    patient_id: OpaqueId
    other_id: OpaqueId
    same: bool


class Shortlisted(Model):
    trial_id: str
    trial: Digest
    criteria: Digest
    protocol: str = ""
    named: bool = False
    because: tuple[str, ...] = ()


class Shortlist(Model):
    """Best first. Eligibility keeps the named trials, and the best `top` of the others."""

    trials: tuple[Shortlisted, ...]
    top: int
    method: str


class Decided(Model):
    """How a screening ended. It holds nothing clinical."""

    patient_id: OpaqueId
    outcome: Literal["approved", "rejected"]
    as_of: AwareDatetime
    decided_at: AwareDatetime
    reviewer_name: str
    assessed: tuple[str, ...]
    referrals: tuple[Referral, ...]


class TrialResult(Model):
    """With the reviewer's overrides counted."""

    trial_id: str
    recommendation: Recommendation
    # The criteria's text.
    ruled_out_by: tuple[str, ...] = ()
    overridden: int = 0


class LogEntry(Decided):
    """A run's line in the screening log."""

    results: tuple[TrialResult, ...] = ()
    # Trials that this decision would have referred to, had another not done so before.
    already_referred: tuple[str, ...] = ()
    comment: str = ""
