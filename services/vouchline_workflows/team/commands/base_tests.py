"""Puts the base commit's tests back under a candidate's code, and lists what was changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vouchline_contracts.views.team import Change, Purpose
from vouchline_workflows.team.commands.acceptance_files import (
    AcceptanceFiles,
    is_configuration,
    with_tests_of,
)
from vouchline_workflows.team.commands.repositories import ScratchClone
from vouchline_workflows.team.commands.workspaces import scrubbed
from vouchline_workflows.team.models.api import Assignment
from vouchline_workflows.team.models.plans import Task

MOST_PATCH = 50_000
MOST_DIFF = 400_000


@dataclass(frozen=True)
class RestoredTests:
    # None where there was nothing to put back.
    commit: str | None
    # What the candidate has that differs, and what each file is for.
    touched: Mapping[str, Purpose]


def trusted_files(scratch: ScratchClone, given: Assignment, onto: str) -> dict[str, str]:
    """Earlier tasks may add tests. What else they did to them counts once a person accepted it."""
    files = scratch.files(onto)
    for part in given.start.parts:
        theirs = scratch.files(part.commit)
        for path in part.accepted:
            files.pop(path, None)
        new = theirs.keys() - scratch.files(part.base_commit).keys() - files.keys()
        taken = {*part.accepted, *(each for each in new if not is_configuration(each, files))}
        files |= {path: theirs[path] for path in taken & theirs.keys()}
    return files


def restored(
    scratch: ScratchClone, given: Assignment, task: Task, trusted: dict[str, str], commit: str
) -> RestoredTests:
    files = scratch.files(commit)
    acceptance = AcceptanceFiles(
        task, given.contracts, given.fixtures, trusted, lambda path: scratch.text(trusted[path])
    )
    differing = [path for path in {*files, *trusted} if files.get(path) != trusted.get(path)]
    firsts = acceptance.firsts(each for each in differing if each not in trusted)
    wanted, touched = dict(files), {}
    for path in differing:
        if purpose := acceptance.purpose_of(path):
            touched[path] = purpose
            if path in trusted:
                wanted[path] = trusted[path]
            elif path not in firsts:
                del wanted[path]
        elif path in trusted and acceptance.may_hold_tests(path):
            new = scratch.text(files[path]) if path in files else ""
            if (mixed := with_tests_of(path, scratch.text(trusted[path]), new)) != new:
                touched[path], wanted[path] = "test", scratch.stored(mixed)
    if wanted == files:
        return RestoredTests(None, touched)
    return RestoredTests(scratch.commit_with(wanted, commit, "Put the base's tests back"), touched)


def changes_between(
    scratch: ScratchClone, old: dict[str, str], commit: str, touched: Mapping[str, Purpose]
) -> Sequence[Change]:
    """Those to the tests come first, so that they are the last to be cut."""
    new, changes, left = scratch.files(commit), [], MOST_DIFF
    before = scratch.commit_with(old, commit, "Before")
    for path in sorted(scratch.changed(before, commit), key=lambda each: each not in touched):
        patch = scratch.diff(before, commit, path) if left > 0 else "…"
        body = patch[patch.find("\n@@") + 1 :] if "\n@@" in patch else patch.split("\n", 1)[-1]
        shown = scrubbed(body)[: max(min(MOST_PATCH, left), 0)]
        left -= len(shown)
        changes.append(
            Change(
                path=scrubbed(path),
                how="added" if path not in old else "changed" if path in new else "deleted",
                purpose=touched.get(path),
                patch=shown,
                is_cut=shown != scrubbed(body),
            )
        )
    return changes
