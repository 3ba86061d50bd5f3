"""A workflow is data: a graph of steps that the coordinator runs without knowing their subject."""

from graphlib import CycleError, TopologicalSorter
from typing import Self

from pydantic import Field, model_validator

from vouchline_contracts.model import Code, Model, empty_dict


class Step(Model):
    name: Code
    role: Code
    needs: tuple[Code, ...] = ()
    # Artifact names. An attempt gets those that the request or an earlier step supplied.
    # Of several steps' outputs of one name, STEP_NAME names that step's.
    reads: tuple[Code, ...] = ()
    delivers: tuple[Code, ...] = ()
    # A person does this step: the run pauses until they decide.
    human: bool = False
    # Offered to workers outside the stack, who claim it through the front door.
    claimed: bool = False
    # Makes the step a gate over the named steps' results.
    verifies: tuple[Code, ...] = ()
    # By outcome, the earlier step that the work returns to.
    back_to: dict[Code, Code] = empty_dict()
    # A rejection ends the run, except for steps that record it.
    after_rejection: bool = False
    # Once such a step has begun, the run can't be cancelled.
    side_effect: bool = False
    # The effect happens once however often the step runs. Without this, an attempt whose effect
    # is unknown isn't retried until a person has said whether it happened.
    idempotent: bool = False
    # Bulk work. It waits in a queue of its own, so it can't hold up a single request.
    background: bool = False
    # To show a recovery: the first attempt is reported as timed out, and its handler isn't run.
    simulate_timeout: bool = False
    max_attempts: int = Field(default=3, ge=1, le=100)
    lease_seconds: float = Field(default=30, gt=0)
    deadline_seconds: float = Field(default=900, gt=0)
    # The wait before the first retry. It doubles with each further one.
    backoff_seconds: float = Field(default=0.25, ge=0)


class Workflow(Model):
    name: Code
    version: int = 1
    steps: tuple[Step, ...] = Field(min_length=1)

    def step(self, name: str) -> Step:
        return next(step for step in self.steps if step.name == name)

    def in_background(self) -> Self:
        steps = tuple(step.model_copy(update={"background": True}) for step in self.steps)
        return self.model_copy(update={"steps": steps})

    def upstream(self, name: str) -> set[str]:
        """The steps that `name` depends on, directly or not."""
        found: set[str] = set()
        waiting = list(self.step(name).needs)
        while waiting:
            if (need := waiting.pop()) not in found:
                found.add(need)
                waiting.extend(self.step(need).needs)
        return found

    def downstream(self, name: str) -> list[str]:
        return [step.name for step in self.steps if name in self.upstream(step.name)]

    @model_validator(mode="after")
    def _check_graph(self) -> Self:
        needs = {step.name: step.needs for step in self.steps}
        if len(needs) < len(self.steps):
            raise ValueError("two steps have the same name")
        if not _is_in_order(needs):
            _check_needs(needs)
        for step in self.steps:
            if step.verifies or step.back_to:
                self._check_references(step)
        return self

    def _check_references(self, step: Step) -> None:
        named = {*step.verifies, *step.back_to.values()}
        if strangers := named - self.upstream(step.name):
            raise ValueError(f"{step.name} names {min(strangers)}, which doesn't come before it")
        if any(self.step(name).role == step.role for name in step.verifies):
            raise ValueError(f"{step.name} would let {step.role} verify its own result")


def _is_in_order(needs: dict[str, tuple[str, ...]]) -> bool:
    """Then there is no cycle to look for. Every event that holds a graph is checked."""
    earlier: set[str] = set()
    for name, needed in needs.items():
        if not earlier.issuperset(needed):
            return False
        earlier.add(name)
    return True


def _check_needs(needs: dict[str, tuple[str, ...]]) -> None:
    for name, needed in needs.items():
        if unknown := set(needed) - set(needs):
            raise ValueError(f"{name} needs an unknown step: {min(unknown)}")
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as cycle:
        raise ValueError(f"steps form a cycle: {' -> '.join(cycle.args[1])}") from None
