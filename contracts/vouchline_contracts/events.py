"""What the log holds: reports to the coordinator, and the coordinator's decisions.

Events carry opaque ids, digests and codes, never a record or free text.
"""

from typing import ClassVar, Literal, get_args

from pydantic import AwareDatetime, Field

from vouchline_contracts.model import Code, Digest, Model, OpaqueId, empty_dict
from vouchline_contracts.runs import Carried, Effect, Gate, HaltedStatus, References, TerminalStatus
from vouchline_contracts.views.team import Commit
from vouchline_contracts.workflows import Step, Workflow


class Payload(Model):
    # The event's type without "vouchline.", and the last tokens of its subject.
    NAME: ClassVar[str]


class OfAttempt(Payload):
    step: Code
    attempt: int = Field(ge=1)


class ToolUse(Model):
    """The executor's decision on a step's calls of one tool."""

    tool: Code
    refusal: Code | None = None
    calls: int = 1


class RunRequested(Payload):
    """Asks for a run, and pins its graph."""

    NAME = "run.requested.v1"
    workflow: Workflow
    inputs: References
    requester: OpaqueId
    supersedes: OpaqueId | None = None
    carried: Carried | None = None


HeadMoved = Literal["at_approval", "at_merge"]


class RevisionRequested(Payload):
    """Asks for an open run to go on with this graph and these inputs."""

    NAME = "revision.requested.v1"
    workflow: Workflow
    inputs: References
    requester: OpaqueId
    # When the requester's call found that a repository had moved on. They handed nothing in.
    head_moved: HeadMoved | None = None


class ClaimRequested(OfAttempt):
    """An outside worker asks for the next attempt of a step that is offered."""

    NAME = "claim.requested.v1"
    worker: OpaqueId
    # The same for a repeat of the worker's request.
    claim: OpaqueId
    # Inputs of the run that the attempt is given, and whose change doesn't outdate its result.
    given: tuple[Code, ...] = ()


class StepAlive(OfAttempt):
    """A worker is at work on the attempt. The first of these starts the lease."""

    NAME = "step.alive.v1"
    stage: Code | None = None


class StepCompleted(OfAttempt):
    """A worker's result. It counts only once the coordinator accepts it."""

    NAME = "step.completed.v1"
    outputs: References = empty_dict()
    outcome: Code | None = None
    gate: Gate | None = None
    # What a check leaves to a person, and the commit that it checked.
    doubts: tuple[Code, ...] | None = None
    commit: Commit | None = None
    tools: tuple[ToolUse, ...] = ()


class StepFailed(OfAttempt):
    """A worker gave up on the attempt."""

    NAME = "step.failed.v1"
    code: Code
    retryable: bool = True
    # A write timed out, so it may or may not have happened.
    effect_unknown: bool = False
    tools: tuple[ToolUse, ...] = ()
    # An outside worker's account of the failure.
    outputs: References | None = None


class StepSetAside(OfAttempt):
    """An outside worker gives the step back, or has a question. It costs no attempt."""

    NAME = "step.set_aside.v1"
    outputs: References = empty_dict()
    question: bool = False


class ReviewDecided(Payload):
    """A person's answer to one pause."""

    NAME = "review.decided.v1"
    review_id: OpaqueId
    digest: Digest
    approved: bool
    reviewer: OpaqueId
    outputs: References = empty_dict()


class RetryRequested(Payload):
    """A person asks for a failed run's failed steps to be tried again."""

    NAME = "retry.requested.v1"
    requester: OpaqueId
    effect: Effect | None = None


class CancelRequested(Payload):
    """A person asks for the run to end."""

    NAME = "cancel.requested.v1"
    requester: OpaqueId


class RunStarted(Payload):
    """The run exists, with this graph and these inputs."""

    NAME = "run.started.v1"
    workflow: Workflow
    inputs: References
    supersedes: OpaqueId | None = None
    traceparent: str | None = None
    carried: Carried | None = None


class RunRevised(Payload):
    """The run has this graph and these inputs now. The outdated steps will run again."""

    NAME = "run.revised.v1"
    workflow: Workflow
    inputs: References
    outdated: tuple[Code, ...]


class StepOffered(Payload):
    """An outside worker may claim the step."""

    NAME = "step.offered.v1"
    step: Code


class AttemptAssigned(OfAttempt):
    """Hands a step to its role. Any earlier attempt is stale from here on."""

    NAME = "attempt.assigned.v1"
    definition: Step
    inputs: References
    # People's standing decisions in this run: whether each review was approved.
    reviews: dict[OpaqueId, bool] = empty_dict()
    effect: Effect | None = None
    # Whose claim won.
    worker: OpaqueId | None = None
    claim: OpaqueId | None = None


class LeaseGranted(OfAttempt):
    """The attempt is presumed alive until this time."""

    NAME = "lease.granted.v1"
    started_at: AwareDatetime
    until: AwareDatetime
    stage: Code | None = None


class ResultAccepted(OfAttempt):
    """The attempt's outputs are now part of the run."""

    NAME = "result.accepted.v1"
    outputs: References
    outcome: Code | None = None
    gate: Gate | None = None


class AttemptFailed(OfAttempt):
    """The attempt is over without a result."""

    NAME = "attempt.failed.v1"
    code: Code
    effect_unknown: bool = False
    outputs: References | None = None


class AttemptSetAside(OfAttempt):
    """The attempt is over, and doesn't count."""

    NAME = "attempt.set_aside.v1"
    outputs: References


class RetryScheduled(OfAttempt):
    """The failed attempt will be followed by another."""

    NAME = "retry.scheduled.v1"
    at: AwareDatetime
    recovery_event: str


class ReviewRequested(Payload):
    """The step waits for a person."""

    NAME = "review.requested.v1"
    review_id: OpaqueId
    step: Code
    digest: Digest
    shown: References
    question: bool = False


class ReviewAccepted(Payload):
    """The person's answer stands."""

    NAME = "review.accepted.v1"
    review_id: OpaqueId
    step: Code
    approved: bool
    reviewer: OpaqueId
    outputs: References


class StepsReopened(Payload):
    """These steps will run again; their earlier results no longer count."""

    NAME = "steps.reopened.v1"
    # The last attempt that each may now make.
    steps: dict[Code, int]
    # The step that the work returns to, and what it is told.
    target: Code
    feedback: References = empty_dict()
    effect: Effect | None = None
    recovery_event: str


class RunHalted(Payload):
    """Nothing more can happen without a person."""

    NAME = "run.halted.v1"
    status: HaltedStatus


class RunFinished(Payload):
    """The run is over for good."""

    NAME = "run.finished.v1"
    status: TerminalStatus


RefusalReason = Literal[
    "malformed",
    "poison",
    "conflicting_id",
    "wrong_role",
    "unknown_run",
    "run_exists",
    "run_over",
    "unknown_step",
    "stale_attempt",
    "conflicting_result",
    "unknown_review",
    "outdated_review",
    "already_decided",
    "not_failed",
    "too_late",
    "not_offered",
    "own_work",
]


class InputRefused(Payload):
    """The event that caused this one changed nothing."""

    NAME = "input.refused.v1"
    reason: RefusalReason
    step: Code | None = None
    attempt: int | None = None


class RequestRefused(Payload):
    """The front door turned an outside request away. Only the code is kept."""

    NAME = "request.refused.v1"
    code: Code


class PatientDataRead(Payload):
    """The front door gave these patients' data to a caller."""

    NAME = "patient_data.read.v1"
    reader: OpaqueId
    what: Literal["run", "screening_log", "import", "list", "source", "handover"]
    patients: tuple[OpaqueId, ...]


class PatientLookedUp(Payload):
    """A caller asked whose a record number is, and got these ids. The number is not kept."""

    NAME = "patient.looked_up.v1"
    reader: OpaqueId
    patients: tuple[OpaqueId, ...]


class PairingRequested(Payload):
    """A person's word on two patients. If they are the same, the first becomes the second."""

    NAME = "pairing.requested.v1"
    requester: OpaqueId
    patients: tuple[OpaqueId, OpaqueId]
    same: bool


class ErasureRequested(Payload):
    """A person asks for a patient to be erased or, if none is named, the run's data."""

    NAME = "erasure.requested.v1"
    requester: OpaqueId
    patients: tuple[OpaqueId, ...] = ()


Download = Literal[
    "outputs", "output", "previews", "attachment", "screening_log", "referrals", "audit"
]


class FileDownloaded(Payload):
    """The front door handed a file over. Its name may be someone's own words, and is not kept."""

    NAME = "file.downloaded.v1"
    reader: OpaqueId
    what: Download
    # The SHA-256 of a single output of research.
    sha256: Digest | None = None


class TokenCreated(Payload):
    """Without its name, or the trials, wards and patients that it is limited to."""

    NAME = "token.created.v1"
    requester: OpaqueId
    token_id: OpaqueId
    role: Code
    without: tuple[Code, ...] = ()
    # The kinds of limit in its scope.
    limited_to: tuple[Code, ...] = ()


class TokenRevoked(Payload):
    NAME = "token.revoked.v1"
    requester: OpaqueId
    token_id: OpaqueId


class Judged(Model):
    """Without its reason or quote."""

    # The keys of a record, or of a pair.
    records: tuple[OpaqueId, ...]
    verdict: Code


class LiteratureJudged(Payload):
    """A person's decisions on the records or the evidence of a literature review."""

    NAME = "literature.judged.v1"
    reviewer: OpaqueId
    judged: tuple[Judged, ...]
    # It settles a disagreement between people.
    resolves: bool = False


class PageAcknowledged(Payload):
    """A person said that they have read the run's page."""

    NAME = "page.acknowledged.v1"
    reader: OpaqueId
    digest: Digest


class NoteLeft(OfAttempt):
    """An outside worker's checkpoint, or its message to another step. It changes nothing."""

    NAME = "note.left.v1"
    worker: OpaqueId
    to: Code | None = None
    digest: Digest


StepReport = StepAlive | StepCompleted | StepFailed | StepSetAside
Report = (
    RunRequested
    | RevisionRequested
    | ClaimRequested
    | StepReport
    | ReviewDecided
    | RetryRequested
    | CancelRequested
)
Decision = (
    RunStarted
    | RunRevised
    | StepOffered
    | AttemptSetAside
    | AttemptAssigned
    | LeaseGranted
    | ResultAccepted
    | AttemptFailed
    | RetryScheduled
    | ReviewRequested
    | ReviewAccepted
    | StepsReopened
    | RunHalted
    | RunFinished
    | InputRefused
)
# For the audit alone.
Notice = (
    RequestRefused
    | PatientDataRead
    | PatientLookedUp
    | PairingRequested
    | ErasureRequested
    | FileDownloaded
    | TokenCreated
    | TokenRevoked
    | LiteratureJudged
    | PageAcknowledged
    | NoteLeft
)

PAYLOADS: dict[str, type[Payload]] = {
    payload.NAME: payload for payload in get_args(Report | Decision | Notice)
}
