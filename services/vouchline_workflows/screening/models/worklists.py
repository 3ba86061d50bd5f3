"""The bodies and answers of the routes for a coordinator's day: lists, cohorts and sources."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, StrictBool, model_validator

from vouchline_clinical.records import Identity
from vouchline_contracts.api import AsOf, Body, Name, Outdated, ThreadId, TrialDecision
from vouchline_contracts.model import Json, Model
from vouchline_contracts.runs import RunStatus
from vouchline_contracts.views.assessments import Recommendation
from vouchline_contracts.views.protocols import Correction
from vouchline_contracts.views.rules import Criterion, CriterionKind
from vouchline_contracts.views.targets import Target
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.models.protocols import RuleEdit
from vouchline_workflows.screening.models.syncs import Rejected

Shelf = Literal["to_review", "no_sign", "ruled_out", "unchanged", "stuck", "decided", "all"]
_SEARCH = "A name or a record number. Post it to `…/search`, since proxies log addresses."

DuplicateBecause = Literal["linked", "record_number", "name_and_birth_date", "id"]
DUPLICATE_BECAUSE: dict[DuplicateBecause, str] = {
    "linked": "The source says that one replaces the other",
    "record_number": "The same record number",
    "name_and_birth_date": "The same name and birth date",
    "id": "The same id at the source",
}


class PatientLine(Model):
    patient_id: str | None
    source_id: str | None = None
    synthetic: bool = False
    identity: Identity | None = None


class PatientList(Model):
    total: int
    patients: tuple[PatientLine, ...]


class PatientFilter(Body):
    search: Name | None = Field(default=None, description=_SEARCH)
    offset: int = Field(default=0, ge=0, le=10**9)
    limit: int = Field(default=50, ge=1, le=1000)


class Duplicate(Model):
    """Two patients who may be one person. The first was there first."""

    patients: tuple[PatientLine, PatientLine]
    why: DuplicateBecause


class DuplicateList(Model):
    total: int
    duplicates: tuple[Duplicate, ...]


class WorkLine(PatientLine):
    """One screening in a queue or a worklist."""

    run_id: str
    thread_id: str
    status: RunStatus
    shelf: Shelf
    # The best among its trials, with overrides counted. None without a verified assessment.
    recommendation: Recommendation | None
    trials: tuple[str, ...]
    # The criteria that rule the patient out, or else those that are open; then the first of them.
    obstacles: int | None
    one_away: bool
    reason: str | None = None
    reason_kind: CriterionKind | None = None
    would_settle: str | None = None
    # The evidence for a fit with the best trial, while the patient is undecided and not ruled out.
    why: str | None = None
    # When all that rules the patient out may have lapsed, as a washout does.
    expires: AwareDatetime | None = None
    outdated: Outdated | None
    owner: str | None
    cohort_id: str | None
    created_at: AwareDatetime
    # While it awaits review: the earlier decision on one of its trials that matters most.
    earlier_decision: TrialDecision | None = None


class WorkList(Model):
    total: int
    patients: tuple[WorkLine, ...]


class CohortWorkList(WorkList):
    """These are a cohort's fields, for only those who pass the filter."""

    to_sign_off: int = 0
    sign_off_digest: str = ""
    left_to_owners: int = 0


class WorkFilter(Body):
    shelf: Shelf | None = None
    recommendation: Recommendation | None = None
    trial: Name | None = None
    patient_id: Name | None = None
    owner: Name | None = Field(default=None, description="`me`, `nobody`, or a token's id.")
    search: Name | None = Field(default=None, description=_SEARCH)
    one_away: bool = Field(default=False, description="Only one criterion stands in the way.")
    criterion: int | None = Field(
        default=None, ge=0, le=9999, description="In a cohort: this one stands in the way."
    )
    verdict: Literal["rules_out", "open"] | None = Field(
        default=None, description="How `criterion` does."
    )
    names: bool = Field(default=False, description="Adds `identity`.")
    offset: int = Field(default=0, ge=0, le=10**9)
    limit: int = Field(default=50, ge=1, le=1000)


class OwnerBody(Body):
    owner: Name | None = Field(description="`me`, a reviewer's name or id, or null for nobody.")


class CohortBody(Body):
    trial: Name
    as_of: AsOf | None = None
    patients: tuple[Name, ...] | None = Field(
        default=None, min_length=1, description="By default, every imported patient."
    )
    name: Name | None = Field(
        default=None, description="Under one name, a changing list of patients stays one cohort."
    )


class FunnelStep(Model):
    criterion: int
    kind: CriterionKind
    text: str
    # Patients that it rules out; those of them that no earlier step did; those left after it.
    rules_out: int
    removes: int
    remaining: int
    # Among patients not ruled out: those for whom it is an obstacle, or is left to a visit.
    open: int
    presumed: int
    # Patients for whom it is the only obstacle.
    one_away: int


class CohortView(Model):
    cohort_id: str
    trial_id: str
    title: str
    synthetic: bool
    as_of: AwareDatetime | None
    # Whether it is of every imported patient.
    everyone: bool
    closed: bool
    members: int
    # Members whose screening has yet to stop.
    pending: int
    # Imported since, and added when the cohort is started again.
    newcomers: int = 0
    recommendations: dict[Recommendation, int]
    # Blocked, failed or cancelled.
    unassessed: int
    to_review: int
    # Those who need information and show no sign of the target, whatever their shelf.
    no_sign: int = 0
    # Ruled out, and assigned to the caller or to nobody. The digest names exactly those.
    to_sign_off: int
    sign_off_digest: str
    # Ruled out, and assigned to someone else.
    left_to_owners: int = 0
    # Set while new code or terms have outdated its screenings, and they aren't being done again.
    outdated: Outdated | None = None
    funnel: tuple[FunnelStep, ...] = ()
    # Given with the funnel.
    target: Target | None = None


class SignOffBody(Body):
    digest: str = Field(description="The `sign_off_digest` that was shown.")
    filter: WorkFilter = Field(default=WorkFilter(), description="Of the worklist that showed it.")
    comment: str | None = Field(default=None, max_length=20_000)


class SignedOff(Model):
    signed_off: int


class TrialLine(Model):
    trial_id: str
    title: str
    status: str
    synthetic: bool


class TrialList(Model):
    total: int
    trials: tuple[TrialLine, ...]


class ProtocolVersion(Model):
    number: int
    version: str
    made_at: AwareDatetime
    # None for a version that came with an import.
    approved_by: str | None


class ProtocolView(Model):
    trial: Trial
    target: Target = Target()
    criteria: tuple[Criterion, ...]
    # Positions in `criteria`.
    corrected: tuple[int, ...]
    # Corrections whose criterion's text an amendment changed.
    lapsed: tuple[Correction, ...]
    # Newest first.
    versions: tuple[ProtocolVersion, ...]


class DraftLine(Model):
    """A proposed version that awaits approval."""

    thread_id: str
    run_id: str
    trial_id: str
    created_at: AwareDatetime


class ProtocolBody(Body):
    """Give `trial` to correct a trial in the catalogue, or `protocol` for a site's own."""

    thread_id: ThreadId | None = None
    trial: Name | None = None
    protocol: Json | None = None
    criteria: str | None = Field(
        default=None,
        max_length=1_000_000,
        pattern=r"^[^\x00]*[^\s\x00][^\x00]*$",
        description="With `trial`: the amended text of its criteria.",
    )
    edits: tuple[RuleEdit, ...] = Field(default=(), max_length=1000)
    draft: bool = Field(
        default=False, description="Has the language model draft rules for what isn't understood."
    )
    target: str | None = Field(
        default=None,
        max_length=100_000,
        description="Whom the trial is for, in YAML. `automatic` goes back to the compiler's.",
    )
    based_on: Name | None = Field(
        default=None,
        description="The version that the text was written from. 409 if amended since.",
    )

    @model_validator(mode="after")
    def _one_trial(self) -> Self:
        if (self.trial is None) == (self.protocol is None):
            raise ValueError("give exactly one of trial and protocol")
        if self.criteria is not None and self.trial is None:
            raise ValueError("a protocol holds its own criteria")
        return self


class SyncBody(Body):
    conditions: tuple[Name, ...] = Field(default=(), max_length=50)
    ids: tuple[Name, ...] = Field(default=(), max_length=10_000)
    location: Name | None = None
    include_closed: StrictBool = False
    full: StrictBool = False

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not (self.conditions or self.ids or self.location):
            raise ValueError("give a condition, an id or a location")
        return self


class SyncView(Model):
    sync_id: str
    status: RunStatus
    failure: str | None = None
    # As the registry counts them.
    total: int | None = None
    read: int = 0
    imported: int = 0
    unchanged: int = 0
    rejected: tuple[Rejected, ...] = ()


class FetchBody(Body):
    """Give `ids` or `group`. With `bulk`, a Group's export, or without one the whole server's."""

    ids: tuple[Name, ...] = Field(default=(), max_length=100_000)
    group: Name | None = None
    bulk: StrictBool = False

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.ids) == bool(self.group or self.bulk):
            raise ValueError("give either ids, or a group, a bulk export or both")
        return self


class RecordNumberBody(Body):
    record_number: Name = Field(description="Or the patient's id at a source.")


class CodedPatient(Model):
    patient_id: str
    # The ids of those who were merged into this patient.
    merged: tuple[str, ...]


class CodedPatients(Model):
    # Several, if sources use the same number.
    patients: tuple[CodedPatient, ...]
