"""What a team's run shows."""

from typing import Annotated, Literal

from pydantic import AliasChoices, AwareDatetime, BeforeValidator, Field, StringConstraints

from vouchline_contracts.model import Model
from vouchline_contracts.runs import Execution, Result
from vouchline_contracts.written import Text, Word, listed

Commit = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}(?:[0-9a-f]{24})?$")]
Excerpt = Annotated[str, StringConstraints(max_length=20_000)]
Lines = Annotated[tuple[Excerpt, ...], BeforeValidator(listed), Field(max_length=200)]
Purpose = Literal["test", "acceptance script", "fixture", "contract", "configuration"]


class Versions(Model):
    """Digests of the plan's contract files and fixtures in one commit. None where it has none."""

    contract_version: Word | None = None
    fixture_version: Word | None = None


class Cost(Model):
    """As the worker reports it. Nothing checks it."""

    usd: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    tokens: int | None = Field(default=None, ge=0, le=10**15)


def _as_cost(value: object) -> object:
    return {"usd": value} if isinstance(value, int | float) else value


class Handoff(Model):
    """A worker's own account, for whoever comes next."""

    summary: Annotated[str, StringConstraints(max_length=4000)] = ""
    subtasks: Lines = ()
    facts: Lines = Field(default=(), validation_alias=AliasChoices("facts", "confirmed_facts"))
    assumptions: Lines = ()
    # Paths or addresses.
    artifacts: Lines = ()
    # What it has done beyond its commit, which a retry shouldn't repeat.
    effects: Lines = ()
    unverified: Lines = ()
    cost: Annotated[Cost, BeforeValidator(_as_cost)] = Cost()


class Question(Model):
    text: Text
    evidence: Lines = ()


class Note(Model):
    """A message to another task, or else a checkpoint."""

    sender: Word
    attempt: int
    to: Word | None = None
    text: Excerpt = ""
    checkpoint: Handoff | None = None


class Case(Versions):
    """What failed, and for which task. It joins that task's acceptance."""

    task: Word
    kind: Literal[
        "acceptance",
        "outside_may_write",
        "secret",
        "clash",
        "missing_commit",
        "changed_tests",
        "no_tests",
        "skipped_tests",
    ]
    command: Excerpt | None = None
    input: Excerpt = ""
    expected: Excerpt = ""
    output: Excerpt = ""
    # The last line that the command printed, where a test has given the `output`.
    message: Excerpt = ""
    # Where it was seen.
    commit: Commit | None = None
    # The command needs other tasks' files too, so it is replayed on that commit.
    needs_others: bool = False
    network: bool = False


class Tally(Model):
    ran: int = Field(ge=0)
    skipped: int = Field(ge=0)


class Ran(Model):
    command: Excerpt
    exit_status: int | None
    seconds: float = Field(ge=0, allow_inf_nan=False)
    regression: bool = False
    # With the base commit's tests, fixtures and configuration in place of the candidate's.
    base_tests: bool = False
    # None where the command didn't say.
    tests: Tally | None = None


class Change(Model):
    path: Excerpt
    how: Literal["added", "changed", "deleted"]
    # None for the work itself.
    purpose: Purpose | None = None
    patch: Annotated[str, StringConstraints(max_length=50_000)] = ""
    is_cut: bool = False


class Report(Versions):
    """A verifier's finding, which holds for this commit and these versions alone."""

    commit: Commit | None
    base_commit: Commit | None = None
    tree: Commit | None = None
    ran: tuple[Ran, ...] = ()
    failure: Case | None = None
    # Why a pass counts only once a person accepts it.
    doubt: Case | None = None
    # For the merged whole, or a doubt: the diff. Otherwise only the changes that have a `purpose`.
    changes: tuple[Change, ...] | None = None
    isolated: bool = False
    # For the merged whole.
    branch: Excerpt | None = None


class Capabilities(Model):
    may_write: tuple[str, ...]
    network: bool
    messages: bool
    budget_seconds: float


class SentBack(Model):
    attempt: int
    # The task whose check found it. None for the merge.
    by: str | None
    why: str


class HandoffRecord(Handoff, Versions):
    """Where a task stands: the worker's account, and what the run knows besides."""

    task: str
    role: str
    goal: str
    waits_for: tuple[str, ...]
    status: Execution
    result: Result | None
    # It had a result, and what that rested on has changed.
    outdated: bool
    waiting_for: Literal["tasks", "worker", "answer", "verifier", "person"] | None
    # How many commits have been submitted.
    version: int
    attempt: int
    attempts_left: int
    worker: str | None
    lease_until: AwareDatetime | None
    base_commit: str | None
    commit_sha: str | None
    input_snapshot: str
    capabilities: Capabilities
    # None for the plan's contracts and fixtures.
    uses: tuple[str, ...] | None
    constraints: tuple[str, ...]
    acceptance: tuple[str, ...]
    regressions: tuple[Case, ...]
    # Of this commit.
    report: Report | None
    # Why the last attempt failed, or came back.
    failure: str | None
    case: Case | None
    # Oldest first, also once it is mended.
    sent_back: tuple[SentBack, ...] = ()


class Asked(Question):
    task: str
    review_id: str
    digest: str
    is_open: bool
    answer: str | None = None
    answered_by: str | None = None


class Doubt(Model):
    """A pass that waits for a person."""

    # None for the merge.
    task: str | None
    digest: str
    why: str
    report: Report


class Failure(Model):
    """Of a task, a check or the merge, whose last attempt gave no result."""

    what: str
    code: str
    output: str


class TeamView(Versions):
    plan: str
    repository: str
    base_commit: str
    contracts: tuple[str, ...]
    fixtures: tuple[str, ...]
    single: bool
    # How often an approval has found that HEAD had moved.
    rechecks: int = 0
    # The tasks of a wave can run in parallel.
    waves: tuple[tuple[str, ...], ...]
    tasks: tuple[HandoffRecord, ...]
    questions: tuple[Asked, ...]
    doubts: tuple[Doubt, ...] = ()
    messages: tuple[Note, ...]
    # Of all tasks together, while it stands.
    merged: Report | None
    failures: tuple[Failure, ...]
    # Over all attempts.
    cost: Cost
