"""Verdicts on criteria, and the verifier's word on them."""

from typing import Literal

from pydantic import AwareDatetime

from vouchline_contracts.model import Model
from vouchline_contracts.records import Evidence
from vouchline_contracts.rules import CriterionKind

CriterionStatus = Literal["met", "not_met", "unknown", "conflict"]
UnknownReason = Literal[
    "no_record", "stale", "ambiguous", "needs_visit", "not_understood", "source_unavailable"
]
Recommendation = Literal["candidate", "needs_information", "not_eligible"]


class Verdict(Model):
    """`status` says whether the text is true of the patient, so a met exclusion rules out."""

    kind: CriterionKind
    text: str
    status: CriterionStatus
    reason: UnknownReason | None = None
    evidence: tuple[Evidence, ...] = ()


class Candidate(Model):
    trial_id: str
    trial_version: str
    title: str = ""
    trial_status: str = "UNKNOWN"
    synthetic: bool = False
    recommendation: Recommendation
    retrieved_because: tuple[str, ...] = ()
    criteria: tuple[Verdict, ...]


class Assessment(Model):
    patient_id: str
    as_of: AwareDatetime
    terminology: str
    synthetic: bool = False
    candidates: tuple[Candidate, ...]


class Fault(Model):
    """Something in an assessment that the verifier could not confirm."""

    check: str
    trial_id: str
    # The criterion's position in its candidate, from 0; None when the fault is the candidate's.
    criterion: int | None = None
    message: str


class Verification(Model):
    citations_checked: int
    faults: tuple[Fault, ...] = ()
