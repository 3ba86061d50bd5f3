"""The bodies of the routes that start plans and that workers call, and their answers."""

from typing import Literal

from pydantic import AwareDatetime, Field, StrictBool

from vouchline_contracts.api import Body, Name, ProjectBody, ThreadId
from vouchline_contracts.model import Code, Model
from vouchline_contracts.views.team import (
    Asked,
    Case,
    Commit,
    Excerpt,
    Handoff,
    HandoffRecord,
    Note,
    Question,
    Report,
    Versions,
)
from vouchline_contracts.written import Text, Word
from vouchline_workflows.team.models.plans import Plan, Task


class PlanBody(ProjectBody, Versions):
    plan: Plan = Field(description="Its `repository` is a path that the workers can reach.")
    base_commit: Commit
    single: StrictBool = False
    input_snapshots: dict[Word, Name] = Field(
        default={}, description="By task, a digest of what it depends on. By default, the commit."
    )


class ClaimBody(Body):
    role: Word = Field(description="`verifier` checks others' work, and `any` takes any task.")
    request_id: Name | None = Field(default=None, description="A repeat gets the same attempt.")
    thread_id: ThreadId | None = None
    task: Word | None = Field(default=None, description="If it can't be had, 409 says why.")
    skip: tuple[ThreadId, ...] = Field(default=(), description="Runs to take nothing from.")
    wait: float = Field(default=0, ge=0, le=60)


class Part(Model):
    """A verified task's change: from its base to its commit."""

    task: str
    base_commit: Commit
    commit: Commit
    # The changes to tests, fixtures and configuration that a person has accepted.
    accepted: tuple[str, ...] = ()


class Start(Model):
    """An attempt's base commit is this commit with these parts merged in, in order."""

    commit: Commit
    parts: tuple[Part, ...]


class Checked(Model):
    task: Task
    regressions: tuple[Case, ...]


class LastAttempt(Model):
    attempt: int
    base_commit: str | None
    commit: str | None
    # `rejected`, `conflict`, `outdated`, `asked`, `released`, or the code of a failure.
    ended: str
    failure: Case | None = None
    output: str = ""
    handoff: Handoff = Handoff()
    # Filled in by `work`, which has the repository.
    diff: str = ""


class Assignment(Model):
    # Names this attempt in later calls, which only the same token can make.
    claim: str
    thread_id: str
    kind: Literal["task", "check", "merge"]
    plan: str
    repository: str
    contracts: tuple[str, ...]
    fixtures: tuple[str, ...]
    messages_allowed: bool
    attempt: int
    lease_seconds: float
    budget_seconds: float
    start: Start
    # The one to do or to check, or all.
    tasks: tuple[Checked, ...]
    # For a check: the candidate, and the tasks to which a failure may be sent back.
    commit: Commit | None = None
    upstream: tuple[str, ...] = ()
    # For the merge: an approval has asked for HEAD, even if that is on another branch.
    recheck: bool = False
    handoffs: tuple[HandoffRecord, ...] = ()
    last_attempt: LastAttempt | None = None
    checkpoint: Handoff | None = None
    answers: tuple[Asked, ...] = ()
    messages: tuple[Note, ...] = ()


class Claimed(Model):
    assignment: Assignment | None
    why_not: str | None = None


class HeadWanted(Model):
    id: str
    repository: str


class HeadBody(Body):
    commit: Commit


class Lease(Model):
    lease_until: AwareDatetime | None


class HandoffBody(Body):
    handoff: Handoff = Handoff()


class SubmitBody(HandoffBody, Versions):
    commit: Commit
    base_commit: Commit | None = None


class FailBody(HandoffBody):
    code: Code = "gave_up"
    output: Excerpt = ""
    # Work so far, which the next attempt is shown.
    commit: Commit | None = None
    base_commit: Commit | None = None


class AskBody(HandoffBody):
    question: Question
    commit: Commit | None = None
    base_commit: Commit | None = None


class ReportBody(Body):
    report: Report


class MessageBody(Body):
    to: Word
    text: Text
