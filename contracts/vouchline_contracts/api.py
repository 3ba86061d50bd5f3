"""The bodies of HTTP and NATS requests, and of their answers."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
    model_validator,
)

from vouchline_contracts.model import Code, Json, Model
from vouchline_contracts.runs import Execution, Gate, Result, RunStatus
from vouchline_contracts.views.assessments import (
    Candidate,
    CriterionStatus,
    Override,
    Referral,
    Verification,
)
from vouchline_contracts.views.literature import LiteratureView
from vouchline_contracts.views.protocols import ProtocolProposal
from vouchline_contracts.views.research import GateName, GateView
from vouchline_contracts.views.study import StudyView
from vouchline_contracts.views.team import TeamView
from vouchline_contracts.views.trials import Near
from vouchline_contracts.views.unread import Unread

TokenRole = Literal["requester", "reviewer", "auditor", "worker", "admin"]
# The engine's and the plugins'.
Permission = str
Outdated = Literal["record", "protocol", "replaced", "compiler", "reader", "terminology", "time"]
# Weightiest first. The last three are approvals with no referral: of a candidate, with an
# override, and any other.
TrialOutcome = Literal["referred", "rejected", "passed_over", "overridden", "accepted"]
ThreadId = Annotated[str, StringConstraints(min_length=1, max_length=1024)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=256, pattern=r"^[^\x00-\x1f]+$")]


def _plausible(time: datetime) -> datetime:
    if not 1900 <= time.year <= 2999:
        raise ValueError("the year should be from 1900 to 2999")
    return time


AsOf = Annotated[AwareDatetime, AfterValidator(_plausible)]


class Body(Model):
    """A misspelt field is an error: ignoring it would answer another question than was asked."""

    model_config = ConfigDict(extra="forbid")


class ScreeningBody(Body):
    """Give exactly one of `patient_id`, `bundle` and `note`."""

    thread_id: ThreadId | None = None
    patient_id: Name | None = None
    bundle: Json | None = None
    note: str | None = None
    trials: tuple[Name, ...] | None = Field(
        default=None, max_length=500, description="Assessed whatever their recruiting status."
    )
    top: int | None = Field(
        default=None, ge=1, le=500, description="Trials to find: 10, or none beside `trials`."
    )
    include_closed: StrictBool = False
    near: Near | None = None
    as_of: AsOf | None = Field(
        default=None, description="Only what was known by then counts. By default, now."
    )
    supersedes: ThreadId | None = Field(default=None, description="The run that this replaces.")

    @model_validator(mode="after")
    def _one_patient(self) -> Self:
        if sum(given is not None for given in (self.patient_id, self.bundle, self.note)) != 1:
            raise ValueError("give exactly one of patient_id, bundle and note")
        return self


class ResumeBody(Body):
    approved: StrictBool
    comment: str | None = Field(default=None, max_length=20_000)
    digest: str | None = Field(default=None, description="The `review.digest` that was shown.")
    refer: tuple[Name, ...] | None = Field(
        default=None,
        description="By default, each `candidate` that has none of the run's `holds`.",
    )
    overrides: tuple[Override, ...] = Field(default=(), max_length=1000)
    cleared: tuple[Annotated[int, Field(ge=0)], ...] = Field(
        default=(),
        max_length=1000,
        description="Positions in `unread`, from 0, of the parts that hold nothing in the way.",
    )
    head: str | None = Field(
        default=None,
        pattern=r"^[0-9a-f]{40}(?:[0-9a-f]{24})?$",
        description="For a team's run: the repository's HEAD now. By default, a worker is asked.",
    )


class RetryBody(Body):
    delivered: StrictBool | None = Field(
        default=None, description="For a step that is `unknown`: what the receiver told a person."
    )


class Scope(Body):
    """A run is in scope when it is in each of the lists that are given."""

    trials: tuple[Name, ...] | None = Field(default=None, min_length=1, max_length=500)
    wards: tuple[Name, ...] | None = Field(default=None, min_length=1)
    patients: tuple[Name, ...] | None = Field(default=None, min_length=1)

    @property
    def limits_anything(self) -> bool:
        return bool(self.trials or self.wards or self.patients)


class TokenBody(Body):
    name: Name
    role: TokenRole
    valid_days: float = Field(default=365, gt=0, le=3650)
    scope: Scope = Scope()
    without: tuple[Permission, ...] = Field(default=(), description="Withheld from the role.")

    @model_validator(mode="after")
    def _scope_fits_role(self) -> Self:
        if self.scope.limits_anything and self.role not in ("requester", "reviewer"):
            raise ValueError("only a requester's or a reviewer's token can have a scope")
        return self


class StepView(Model):
    name: str
    role: str
    status: Execution = "not_started"
    attempt: int = 0
    result: Result | None = None
    gate: Gate | None = None
    failure: str | None = None
    # How far a long attempt has come.
    stage: str | None = None
    # In a team's run, where each step is a task.
    commit_sha: str | None = None


class ReviewView(Model):
    id: str
    step: str | None = None
    digest: str
    approved: bool | None = None
    reviewer: str | None = None
    comment: str | None = None
    # Positions in the run's `unread`.
    cleared: tuple[int, ...] = ()


class Change(Model):
    """A criterion whose verdict, rule or evidence differs from the replaced run's."""

    trial_id: str
    text: str
    # None for a criterion that was added, or dropped.
    before: CriterionStatus | None
    after: CriterionStatus | None
    quotes_before: tuple[str, ...] = ()
    quotes_after: tuple[str, ...] = ()


class EarlierOverride(Override):
    text: str


class EarlierDecision(Model):
    """The last one that a person made on a run which this one replaces."""

    # None, and no comment, where that run is beyond the caller's trials.
    thread_id: str | None
    approved: bool
    reviewer: str
    # No verdict has changed since, or after an upgrade or new terms, no outcome. So it stands.
    stands: bool
    # By it, or by one before it.
    referred: tuple[str, ...]
    overrides: tuple[EarlierOverride, ...]
    comment: str = ""


class TrialDecision(Model):
    """What a person decided for this patient and trial, in another run."""

    trial_id: str
    # None, and no comment, where that run is beyond the caller's trials.
    thread_id: str | None
    run_id: str | None
    outcome: TrialOutcome
    reviewer: str
    comment: str
    decided_at: AwareDatetime

    @property
    def in_english(self) -> str:
        done = {
            "referred": "referred the patient",
            "rejected": "rejected a screening",
            "passed_over": "approved a screening without a referral",
            "overridden": "overrode a verdict",
            "accepted": "accepted a screening",
        }
        return f"{self.reviewer} {done[self.outcome]} on {self.decided_at:%Y-%m-%d}"


class Hold(Model):
    """Why an approval doesn't refer to a trial. Naming it in `refer` lifts one not final."""

    trial_id: str
    reason: Literal[
        "has_died", "already_referred", "likely_duplicate", "earlier_decision", "partial_record"
    ]
    message: str

    @property
    def is_final(self) -> bool:
        return self.reason not in ("earlier_decision", "partial_record")


class RunView(Model):
    thread_id: str
    # How the log and the traces name the run.
    run_id: str
    workflow: str
    status: RunStatus
    version: int
    trace_id: str | None
    trace_url: str | None = None
    recovery_events: tuple[str, ...] = ()
    steps: tuple[StepView, ...]
    review: ReviewView | None = None
    patient_id: str | None = None
    source_id: str | None = None
    synthetic: bool = False
    as_of: AwareDatetime | None = None
    compiler: str | None = None
    reader: str | None = None
    terminology: str | None = None
    ranking: str | None = None
    notices: tuple[str, ...] = ()
    unread: tuple[Unread, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    # For quotes from HTML notes: how each reads without its tags.
    plain_quotes: dict[str, str] = {}
    verification: Verification | None = None
    referrals: tuple[Referral, ...] = ()
    holds: tuple[Hold, ...] = ()
    # For this patient and these trials, in any run or cohort. Newest first.
    trial_decisions: tuple[TrialDecision, ...] = ()
    # What has changed since the assessment. An outdated one can't be approved.
    outdated: Outdated | None = None
    # Threads.
    supersedes: str | None = None
    superseded_by: str | None = None
    changes: tuple[Change, ...] = ()
    earlier_decision: EarlierDecision | None = None
    owner: str | None = None
    cohort_id: str | None = None
    # What the steps of a plugin's workflow have delivered, by name.
    outputs: dict[str, Json] = {}
    # In a run of the workflow `protocol`.
    proposal: ProtocolProposal | None = None
    team: TeamView | None = None
    # In research. A gate that hasn't been reached is absent.
    gates: dict[GateName, GateView] = {}
    study: StudyView | None = None
    literature: LiteratureView | None = None

    @property
    def decisions_with_trials(self) -> list[tuple[TrialDecision, list[str]]]:
        """A decision that was the same for several trials comes once."""
        grouped: dict[object, tuple[TrialDecision, list[str]]] = {}
        for each in self.trial_decisions:
            same = each.run_id, each.decided_at, each.outcome
            grouped.setdefault(same, (each, []))[1].append(each.trial_id)
        return [*grouped.values()]

    @property
    def doubtful_gate(self) -> str | None:
        """The step whose doubts the run is paused for."""
        waits = self.review and self.review.approved is None and self.review.step
        return next((e.name for e in self.steps if e.name == waits and e.gate), None)

    @property
    def research(self) -> StudyView | LiteratureView | None:
        return self.study or self.literature

    @property
    def is_research(self) -> bool:
        return self.research is not None


class TokenView(Model):
    id: str
    name: str
    role: TokenRole
    expires_at: AwareDatetime | None
    revoked: bool = False
    scope: Scope = Scope()
    without: tuple[Permission, ...] = ()


class NewToken(TokenView):
    token: str


class SignInLink(Model):
    path: str


class Problem(Model):
    """RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: Code


class ScreeningRequested(Model):
    """Published by an outside system to `vouchline.request.screening.v1`."""

    specversion: Literal["1.0"]
    id: Name
    source: str = Field(min_length=1)
    type: Literal["vouchline.screening.requested.v1"]
    traceparent: str | None = None
    data: ScreeningBody


class Outcome(Model):
    request_id: str
    status: Literal["accepted", "refused"] | RunStatus
    code: Code | None = None


class OutcomeReported(Model):
    """Published to `vouchline.outcome.<request id>`. It holds no patient data."""

    specversion: Literal["1.0"] = "1.0"
    id: str
    source: str = "vouchline/review"
    type: Literal["vouchline.outcome.reported.v1"] = "vouchline.outcome.reported.v1"
    # The request's id.
    subject: str
    data: Outcome


class ProjectBody(Body):
    """Handed in again, a project's file revises its run, and only what has changed runs again."""

    thread_id: ThreadId | None = None
    fresh: StrictBool = Field(default=False, description="A new run, which reuses nothing.")


class Accepted(Model):
    accepted: Literal[True] = True


class RunBody(ProjectBody):
    workflow: Code
    name: Name = Field(max_length=40, description="The file's name, which the run's begins with.")
    path: str = Field(default="", max_length=4096, description="Tells files of one name apart.")
    input: Json
