"""A reviewer's word that unread parts of a record hold nothing against the patient."""

from collections.abc import Iterator

from vouchline_contracts.api import ResumeBody
from vouchline_contracts.views.assessments import Override
from vouchline_sdk.review import invalid
from vouchline_workflows.screening.models.assessments import Assessment


def with_clearances(body: ResumeBody, assessment: Assessment | None) -> ResumeBody:
    """Adds an override for each verdict that only the cleared parts held up."""
    if not body.cleared:
        return body
    if assessment is None or max(body.cleared) >= len(assessment.unread):
        count = len(assessment.unread) if assessment else 0
        raise invalid("invalid_clearance", f"There is no such unread part. This run has {count}.")
    overrides = (*body.overrides, *_lifted(body, assessment))
    cleared = tuple(sorted({*body.cleared}))
    return body.model_copy(update={"overrides": overrides, "cleared": cleared})


def _lifted(body: ResumeBody, assessment: Assessment) -> Iterator[Override]:
    overridden = {(each.trial_id, each.criterion) for each in body.overrides}
    for candidate in assessment.candidates:
        for position, verdict in enumerate(candidate.criteria):
            is_cleared = verdict.unread and {*verdict.unread} <= {*body.cleared}
            if is_cleared and (candidate.trial_id, position) not in overridden:
                parts = "; ".join(assessment.unread[part].in_words for part in verdict.unread)
                yield Override(
                    trial_id=candidate.trial_id,
                    criterion=position,
                    status="unknown",
                    presumed=True,
                    reason=f"Cleared what wasn't read: {parts}"[:2000],
                )
