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
    # An unknown verdict may cite what was looked at, such as a stale value.
    evidence: tuple[Evidence, ...] = ()
    # The rule that was evaluated, in plain English.
    rule: str | None = None
    by: Literal["rules", "model"] = "rules"
    cohort: str | None = None
    # Unknown, yet no obstacle: it needs a visit, or forbids something of which there is no record.
    presumed: bool = False


class Candidate(Model):
    """`criteria` has a verdict for each compiled criterion, in order. For a patient who has died,
    one on `rules.ALIVE` follows them.

    A verdict *passes* when it is a met inclusion or an unmet exclusion, and *fails* the other way
    round. The recommendation is `not_eligible` when a verdict fails that is by the rules and has no
    cohort. It is `candidate` when every verdict without a cohort passes or is presumed, and so do
    all of one cohort's, if there are cohorts. Otherwise it is `needs_information`.
    """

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
    # How the trials were found: "hybrid", or "lexical" and why.
    ranking: str = ""
    # What the reviewer should know about the record or the search.
    notices: tuple[str, ...] = ()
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
