"""What goes into the screening log."""

from vouchline_contracts.artifacts import LogEntry, Referral, ReviewDecision
from vouchline_contracts.assessments import Assessment, Verification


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
    )
