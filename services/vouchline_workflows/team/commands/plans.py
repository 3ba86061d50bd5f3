"""Pins a plan to its repository's current commit."""

import contextlib
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from vouchline_contracts.model import Json
from vouchline_sdk.cli import say
from vouchline_shared.errors import InputError
from vouchline_workflows.team.commands.repositories import (
    GitError,
    files_in,
    git,
    version_of,
    versions_of,
)
from vouchline_workflows.team.models.api import Assignment
from vouchline_workflows.team.models.paths import covers
from vouchline_workflows.team.models.plans import Plan


def pinned(plan: Plan, folder: Path) -> Json:
    repository = (folder / Path(plan.repository).expanduser()).resolve()
    try:
        commit = git(repository, "rev-parse", "--verify", "HEAD")
        top = Path(git(repository, "rev-parse", "--show-toplevel"))
    except GitError:
        raise InputError(f"{repository} should be a git repository with a commit.") from None
    if top != repository:
        raise InputError(f"{repository} lies within the repository {top}. Name that one.")
    files = files_in(repository, commit)
    for path in (*plan.contracts, *plan.fixtures, *(p for t in plan.tasks for p in t.uses or ())):
        is_there = any(covers(path, each) for each in files)
        if not is_there and not any(each.overlaps(path) for each in plan.tasks):
            raise InputError(f"{path} is not committed in {repository}, and no task may write it.")
    if git(repository, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"):
        say(f"Workers start from the commit {commit[:12]}, without your uncommitted changes.")
    return {
        "plan": plan.model_dump() | {"repository": str(repository)},
        "base_commit": commit,
        "input_snapshots": {
            each.task: version_of(
                files, (*plan.used_by(each), *each.may_write, *_named(each.acceptance))
            )
            for each in plan.tasks
        },
        **dict(versions_of(files, plan.contracts, plan.fixtures)),
    }


def outdated_path(given: Assignment, now: dict[str, str], *then: dict[str, str]) -> str | None:
    """One that tasks rest on, and that is in HEAD as neither the base nor any result has it."""
    patterns = {*given.contracts, *given.fixtures}
    for task in (each.task for each in given.tasks):
        patterns |= {*(task.uses or ()), *task.may_write, *_named(task.acceptance)}
    for path in sorted({*now, *then[0]}):
        is_new = all(now.get(path) != each.get(path) for each in then)
        if is_new and any(covers(each, path) for each in patterns):
            return path
    return None


def _named(acceptance: Sequence[str]) -> list[str]:
    """Whatever in the commands may be a path, or a Python module."""
    words = re.findall(r"[\w./*@+-]+", " ".join(acceptance))
    for command in acceptance:
        with contextlib.suppress(ValueError):
            words += [each.partition("::")[0] for each in shlex.split(command)]
    modules = [each.replace(".", "/") for each in words if re.fullmatch(r"\w+(\.\w+)*", each)]
    words += [*modules, *(f"{each}.py" for each in modules)]
    return [path for each in words if (path := each.removeprefix("./").rstrip("/")).strip(".*")]
