"""A team's plan, as its author writes it, and what makes one sound."""

import hashlib
import re
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from vouchline_contracts.written import Text, Word, Written, listed
from vouchline_workflows.team.models.paths import normalised, overlap

VERIFIER = "verifier"
ANY_ROLE = "any"


Paths = Annotated[tuple[Annotated[Text, AfterValidator(normalised)], ...], BeforeValidator(listed)]


class Task(Written):
    task: Word
    role: Word
    goal: Text
    needs: Annotated[tuple[Word, ...], BeforeValidator(listed)] = ()
    may_write: Paths
    acceptance: Annotated[tuple[Text, ...], BeforeValidator(listed), Field(min_length=1)]
    max_attempts: int = Field(default=3, ge=1, le=100)
    # The files whose change outdates it. By default, the plan's contracts and fixtures.
    uses: Paths | None = None
    constraints: Annotated[tuple[Text, ...], BeforeValidator(listed)] = ()
    network: bool = False
    budget_seconds: float = Field(default=3600, gt=0, le=7 * 24 * 3600)
    lease_seconds: float = Field(default=30, ge=1, le=24 * 3600)

    def overlaps(self, *patterns: str) -> bool:
        return any(overlap(own, other) for own in self.may_write for other in patterns)


class Plan(Written):
    plan: Word
    repository: Text = "."
    contracts: Paths = ()
    fixtures: Paths = ()
    # Whether workers may write to each other.
    messages: bool = False
    tasks: tuple[Task, ...] = Field(min_length=1, max_length=200)

    def task(self, name: str) -> Task:
        return next(each for each in self.tasks if each.task == name)

    def order(self, *, single: bool = False) -> dict[str, tuple[str, ...]]:
        """Each task with those that it waits for, and after them all.

        Of two that may write the same file, the later starts from the earlier's result.
        """
        waits: dict[str, tuple[str, ...]] = {}
        pending = list(self.tasks)
        while pending:
            task = next(each for each in pending if waits.keys() >= {*each.needs})
            pending.remove(task)
            rivals = [name for name in waits if self.task(name).overlaps(*task.may_write)]
            last = [*waits][-1:] if single else []
            waits[task.task] = tuple(dict.fromkeys((*task.needs, *rivals, *last)))
        return waits

    def upstream(self, *, single: bool = False) -> dict[str, list[str]]:
        """All that each task waits for, directly or not, in order."""
        found: dict[str, list[str]] = {}
        for name, waits in self.order(single=single).items():
            before = {*waits, *(each for wait in waits for each in found[wait])}
            found[name] = [each for each in found if each in before]
        return found

    def waves(self, *, single: bool = False) -> list[list[str]]:
        """The tasks of a wave can run in parallel."""
        depth: dict[str, int] = {}
        for name, waits in self.order(single=single).items():
            depth[name] = 1 + max((depth[each] for each in waits), default=-1)
        levels = range(max(depth.values()) + 1)
        return [[name for name in depth if depth[name] == level] for level in levels]

    def used_by(self, task: Task) -> tuple[str, ...]:
        """A file that a task owns is used by that task, and by those that wait for it."""
        if task.uses is not None:
            return task.uses
        own = {task.task, *self.upstream()[task.task]}
        return tuple(
            path
            for path in (*self.contracts, *self.fixtures)
            if not (owners := self._owners(path)) or own.intersection(owners)
        )

    def _owners(self, path: str) -> list[str]:
        return [each.task for each in self.tasks if each.overlaps(path)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        codes: dict[str, str] = {}
        for each in self.tasks:
            if (code := code_of(each.task)) in codes:
                raise ValueError(f"two tasks have the same name: {codes[code]} and {each.task}")
            codes[code] = each.task
            if code_of(each.role) in (VERIFIER, ANY_ROLE):
                raise ValueError(f"{each.task} can't have the role {each.role}, which is reserved")
        needs = {each.task: each.needs for each in self.tasks}
        for name, needed in needs.items():
            if unknown := [each for each in needed if each not in needs]:
                raise ValueError(f"{name} needs an unknown task: {unknown[0]}")
        try:
            TopologicalSorter(needs).prepare()
        except CycleError as cycle:
            raise ValueError(f"tasks form a cycle: {' -> '.join(cycle.args[1])}") from None
        for path in self.contracts:
            self._check_owner(path)
        return self

    def _check_owner(self, contract: str) -> None:
        parts = [
            (each.task, pattern)
            for each in self.tasks
            for pattern in each.may_write
            if overlap(pattern, contract)
        ]
        for name, pattern in parts:
            if other := next((o for o, its in parts if o != name and overlap(pattern, its)), None):
                raise ValueError(
                    f"the contract {contract} must have a single owner,"
                    f" but {name} and {other} may both write it"
                )


def code_of(name: str) -> str:
    """A task's or a role's name as the log may hold it."""
    code = re.sub(r"[^a-z0-9]+", "_", name.casefold()).strip("_")[:60]
    if not name.isascii():
        code += "_" + hashlib.sha256(name.encode()).hexdigest()[:6]
    return code if code[:1].isalpha() else f"t_{code}"
