"""Manifests of the tools that roles use. The executor holds every call to its manifest."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from vouchline_contracts.model import Digest, Model

Input = TypeVar("Input", bound=Model)
Output = TypeVar("Output", bound=Model)


@dataclass(frozen=True)
class Tool(Generic[Input, Output]):
    name: str
    description: str
    input: type[Input]
    output: type[Output]
    permission: str
    risk: Literal["low", "medium", "high"]
    timeout_seconds: float
    # None for every role that has the permission.
    roles: tuple[str, ...] | None = None
    # Immediate repeats after a timeout, before the attempt fails.
    max_retries: int = 0
    # The budget of one attempt.
    max_calls: int = 100
    # Such a tool needs an idempotency key, and its timeout leaves the step `unknown`.
    side_effect: bool = False
    # The call must name a review of this run that a person has decided, or approved.
    needs: Literal["nothing", "decision", "approval"] = "nothing"


class Digests(Model):
    digests: tuple[Digest, ...]


class Documents(Model):
    documents: tuple[Model, ...]


READ_ARTIFACTS = Tool(
    name="read_artifacts",
    description="Reads artifacts of the kinds that the role is granted.",
    input=Digests,
    output=Documents,
    permission="artifacts:read",
    risk="low",
    timeout_seconds=120,
    max_calls=20_000,
)
WRITE_ARTIFACTS = Tool(
    name="write_artifacts",
    description="Stores artifacts. They are inert until the coordinator accepts the result.",
    input=Documents,
    output=Digests,
    permission="artifacts:write",
    risk="low",
    timeout_seconds=120,
    max_calls=1_000_000,
)
