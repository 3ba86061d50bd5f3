"""Requests to the audit, and its answers."""

from pydantic import AwareDatetime, Field

from vouchline_contracts.api import AsOf, Body, Name, ThreadId
from vouchline_contracts.model import Model


class AuditFilter(Body):
    thread_id: ThreadId | None = Field(default=None, description="Or a run's id, or its start.")
    type: Name | None = Field(default=None, description="Such as `review.accepted` or `approvals`.")
    person: Name | None = Field(default=None, description="A name, or an id.")
    patient_id: Name | None = None
    since: AsOf | None = None
    until: AsOf | None = None
    before: int | None = Field(default=None, ge=1, le=2**62, description="A position, for paging.")
    limit: int = Field(default=50, ge=1, le=1000)


class AuditLine(Model):
    position: int
    logged_at: AwareDatetime
    role: str
    type: str
    run_id: str | None
    # The id of whoever did it, which tells two people of one name apart.
    person: str | None = None
    text: str


class AuditPage(Model):
    # Newest first.
    events: tuple[AuditLine, ...]
    # The `before` that goes on from here. None when there are no older ones.
    next: int | None
    # Why nothing matches, or what else bears on reading the answer.
    notes: tuple[str, ...] = ()


class Parked(Model):
    """A message that the coordinator could do nothing with. The audit keeps it at `position`."""

    position: int
    logged_at: AwareDatetime
    subject: str
    reason: str


class Happening(Model):
    time: AwareDatetime
    # The run's version, for a decision.
    version: int | None
    position: int
    text: str


class Explanation(Model):
    thread_id: str
    run_id: str
    happenings: tuple[Happening, ...]
    # Of the compiler, the reader, the terminology and the trials, for whoever may read the run.
    versions: dict[str, str] = {}
