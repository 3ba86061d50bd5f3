"""Runs side by side."""

from pydantic import Field

from vouchline_contracts.model import Model
from vouchline_contracts.runs import RunStatus
from vouchline_contracts.views.team import Cost


class Measures(Model):
    """None means that the workflow has no such measure, or that nothing was reported."""

    thread_id: str
    workflow: str
    status: RunStatus
    seconds: float = Field(description="From the request to the last decision.")
    working_seconds: float = Field(description="The attempts' own time, added up.")
    workers: int
    attempts: int
    rework: int = Field(description="Attempts after a step's first.")
    defects_caught: int = Field(description="Times that a check didn't pass.")
    failures: int = Field(description="Attempts that crashed, timed out or gave up.")
    citation_errors: int | None
    parameter_errors: int = Field(description="Refused tool calls, and findings on parameters.")
    human_interventions: int
    result_digest: str | None = Field(description="Equal for runs with the same result.")
    cost: Cost


class Comparison(Model):
    runs: tuple[Measures, Measures]
    same_result: bool | None
