"""The artifacts that a run of any workflow may have. Events name them by digest."""

from pydantic import AwareDatetime

from vouchline_contracts.model import Digest, Model, OpaqueId
from vouchline_contracts.views.assessments import Override


class Thread(Model):
    """The caller's name for a run. It may hold anything, so the log has only its keyed hash."""

    thread_id: str


class ReviewDecision(Model):
    review_id: OpaqueId
    digest: Digest
    approved: bool
    refer: tuple[str, ...] = ()
    overrides: tuple[Override, ...] = ()
    # Positions in the assessment's `unread`. What they lift is among the overrides.
    cleared: tuple[int, ...] = ()
    comment: str = ""
    reviewer: OpaqueId
    reviewer_name: str
    decided_at: AwareDatetime
    # On one of the demo's cases, which can be tried again and again.
    built_in: bool = False
