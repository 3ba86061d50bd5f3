"""What goes into the screening log."""

from collections.abc import Sequence

from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.views.assessments import Candidate, Referral, Verification
from vouchline_workflows.screening.models.artifacts import LogEntry, TrialResult
from vouchline_workflows.screening.models.assessments import Assessment


class NotAllowed(Exception):
    """Its message is a code."""


def log_entry(
    assessment: Assessment, verification: Verification, decision: ReviewDecision
) -> LogEntry:
    """The coordinator and review check all this too. A referral is worth checking twice."""
    versions = {each.trial_id: each.trial_version for each in assessment.candidates}
    refer = decision.refer if decision.approved else ()
    if decision.approved and verification.faults:
        raise NotAllowed("blocked_by_verifier")
    if not versions.keys() >= set(refer):
        raise NotAllowed("referral_not_assessed")
    return LogEntry(
        patient_id=assessment.patient_id,
        outcome="approved" if decision.approved else "rejected",
        as_of=assessment.as_of,
        decided_at=decision.decided_at,
        reviewer_name=decision.reviewer_name,
        assessed=tuple(versions),
        referrals=tuple(Referral(trial_id=each, trial_version=versions[each]) for each in refer),
        results=tuple(
            _result(each.with_overrides(decision.overrides)) for each in assessment.candidates
        ),
        comment=decision.comment,
    )


def referring_once(
    entry: LogEntry, earlier: Sequence[LogEntry], *, is_own: bool = True
) -> LogEntry:
    """A referral belongs to a patient and a trial, whatever the run or the trial's version.

    A likely duplicate's stops it too, but isn't logged as this patient's own.
    """
    made = {referral.trial_id for each in earlier for referral in each.referrals}
    new = tuple(each for each in entry.referrals if each.trial_id not in made)
    repeated = tuple(each.trial_id for each in entry.referrals if is_own and each.trial_id in made)
    changes = {"referrals": new, "already_referred": entry.already_referred + repeated}
    return entry.model_copy(update=changes)


def _result(candidate: Candidate) -> TrialResult:
    return TrialResult(
        trial_id=candidate.trial_id,
        recommendation=candidate.outcome,
        ruled_out_by=tuple(
            each.text for each in candidate.criteria if each.as_reviewed().rules_out
        ),
        overridden=sum(each.override is not None for each in candidate.criteria),
    )
