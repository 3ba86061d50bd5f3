"""The documents that the steps hand to each other, and the steps."""

from datetime import date

from pydantic import Field

from vouchline_sdk.models import Body, Model, Step, Workflow


class Visit(Body):
    name: str
    # Days after the baseline, and days by which it may be early or late.
    day: int = Field(ge=0, le=10_000)
    window: int = Field(default=0, ge=0)


class Request(Body):
    participant: str
    baseline: date
    closed: tuple[date, ...] = ()
    visits: tuple[Visit, ...] = Field(min_length=1)


class Appointment(Model):
    visit: str
    day: date


class Schedule(Model):
    participant: str
    appointments: tuple[Appointment, ...]


class Findings(Model):
    faults: tuple[str, ...]


GRAPH = Workflow(
    name="visit_schedule",
    steps=(
        Step(name="plan", role="planner", reads=("visit_request",), delivers=("schedule",)),
        Step(
            name="check",
            role="checker",
            needs=("plan",),
            reads=("visit_request", "schedule"),
            delivers=("schedule_findings",),
            verifies=("plan",),
        ),
        Step(
            name="approve",
            role="review",
            needs=("check",),
            reads=("schedule", "schedule_findings"),
            delivers=("decision",),
            human=True,
        ),
    ),
)
