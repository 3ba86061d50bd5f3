"""Checks a candidate, or all verified tasks merged, by running acceptance on clean checkouts."""

import itertools
import re
import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vouchline_contracts.views.team import Case, Change, Purpose, Ran, Report, Tally, Versions
from vouchline_shared.credentials_scan import credential_in
from vouchline_workflows.team.commands import mounts
from vouchline_workflows.team.commands.base_tests import changes_between, restored, trusted_files
from vouchline_workflows.team.commands.heads import head_of
from vouchline_workflows.team.commands.plans import outdated_path
from vouchline_workflows.team.commands.repositories import MergeConflict
from vouchline_workflows.team.commands.runner_summaries import tally_in
from vouchline_workflows.team.commands.sandbox import (
    MOST_SHOWN,
    AcceptanceSandbox,
    Outcome,
    why_not_isolated,
)
from vouchline_workflows.team.commands.skips import why_skips_differ, why_skips_matter
from vouchline_workflows.team.commands.workspaces import Workspace, as_text, scrubbed
from vouchline_workflows.team.models.api import Checked
from vouchline_workflows.team.models.paths import covers
from vouchline_workflows.team.models.plans import Task, code_of

_LISTED = 20
_MISSING = re.compile(
    r"(?i)not found|no such file|no module|cannot find|KeyError|read-only|not set"
)
_HINT = "\nIf it needs something of this machine, name that with --readable, --writable or --env."


def verify(workspace: Workspace) -> str:
    """Says what came of it."""
    onto = _onto(workspace)
    if path := _outdated_by(workspace, onto):
        output = scrubbed(f"{path} has changed in HEAD since the tasks began. Run the plan again.")
        workspace.tell("fail", {"code": "outdated", "output": as_text(output)})
        return f"outdated. {output}"
    report = _Verification(workspace, onto).report()
    if workspace.lost.is_set():
        # A command that we stopped says nothing about the candidate.
        workspace.tell("fail", {"code": "lease_lost"})
        return "stopped"
    workspace.tell("report", {"report": report.model_dump()})
    if case := report.failure:
        why = case.command or case.kind.replace("_", " ")
        hint = _HINT if case.kind == "acceptance" and _MISSING.search(case.output) else ""
        return f"sent back to {case.task} ({why})\n{case.output[-2000:]}".strip() + hint
    return f"{'left to a person' if report.doubt else 'verified'} {(report.commit or '')[:12]}"


def _onto(workspace: Workspace) -> str:
    """The merge is verified with HEAD, unless that has only strayed to another branch."""
    given, scratch = workspace.assignment, workspace.scratch
    base, head = given.start.commit, head_of(given.repository) if given.kind == "merge" else None
    if head and scratch.has(base) and (given.recheck or scratch.descends(head, base)):
        return head
    return base


def _outdated_by(workspace: Workspace, onto: str) -> str | None:
    start, scratch = workspace.assignment.start, workspace.scratch
    if onto == start.commit:
        return None
    results = (each.commit for each in start.parts if scratch.has(each.commit))
    return outdated_path(workspace.assignment, *map(scratch.files, (onto, start.commit, *results)))


def _acceptance_of(task: Task) -> list[Case]:
    asked = {"task": task.task, "kind": "acceptance", "network": task.network}
    return [Case.model_validate(asked | {"command": each}) for each in task.acceptance]


class _Verification:
    def __init__(self, workspace: Workspace, onto: str) -> None:
        self._onto = onto
        self._space = workspace
        self._given = workspace.assignment
        self._scratch = workspace.scratch
        self._ends = time.monotonic() + self._given.budget_seconds
        self._ran: list[Ran] = []
        self._versions = Versions()
        self._checkouts = itertools.count()
        self._doubts: list[Case] = []
        # Passes that skipped tests, each with the commands up to it, its commit and its output.
        self._skipping: list[tuple[list[Case], str, str, Tally]] = []
        objects = [each / "objects" for each in (self._scratch.folder, self._scratch.lender)]
        self._sandbox = AcceptanceSandbox(
            workspace.sandbox.writable,
            [*objects, *workspace.allowed.readable],
            workspace.lost,
            Path(self._given.repository).resolve(),
            workspace.allowed.variables,
        )

    def report(self) -> Report:
        given, task = self._given, self._space.task.task
        try:
            merged = self._scratch.merged(given.start.model_copy(update={"commit": self._onto}))
        except MergeConflict as clash:
            case = Case(task=clash.task, kind="clash", output=scrubbed(as_text(str(clash))))
            return Report(commit=given.commit, base_commit=self._onto, failure=case)
        commit, base = (given.commit, merged) if given.commit else (merged, self._onto)
        if not self._scratch.has(commit):
            case = Case(task=task, kind="missing_commit", output="The repository lacks the commit.")
            return Report(commit=commit, failure=case)
        self._versions = self._space.versions(commit)
        # Later checks may replay a case on it.
        self._space.publish(commit)
        breaches = self._breaches(base, commit) if given.kind == "check" else ()
        failures = (case for each in given.tasks for case in self._failures(each, commit))
        failure, branch = next(itertools.chain(breaches, failures), None), None
        changes = None if failure else self._measure(base, commit)
        if given.kind == "merge" and failure is None:
            branch = self._scratch.branch(commit, code_of(given.plan).replace("_", "-"))
        return Report(
            **dict(self._versions),
            commit=commit,
            base_commit=base,
            tree=self._scratch.tree_of(commit),
            ran=tuple(self._ran),
            failure=failure,
            doubt=None if failure else next(iter(self._doubts), None),
            changes=changes,
            isolated=not why_not_isolated(),
            branch=branch,
        )

    def _measure(self, base: str, commit: str) -> tuple[Change, ...]:
        """Runs the acceptance again, by tests that the work under test has had no hand in."""
        given, scratch = self._given, self._scratch
        trusted = trusted_files(scratch, given, self._onto)
        touched: dict[str, Purpose] = {}
        for checked in given.tasks:
            found = restored(scratch, given, checked.task, trusted, commit)
            touched |= found.touched
            if found.commit:
                cases = _acceptance_of(checked.task)
                cases += [each for each in checked.regressions if not each.needs_others]
                for case in itertools.islice(self._run(cases, found.commit, base_tests=True), 1):
                    doubt = {"kind": "changed_tests", "task": checked.task.task, "commit": commit}
                    self._doubts.insert(0, case.model_copy(update=doubt))
        self._doubts = self._doubts or [*itertools.islice(self._doubtful_skips(base, commit), 1)]
        if given.kind == "merge":
            trusted = scratch.files(self._onto)
            for checked in given.tasks:
                touched |= restored(scratch, given, checked.task, trusted, commit).touched
        else:
            rest = scratch.files(base if self._doubts else commit)
            trusted = {k: v for k, v in trusted.items() if k in touched}
            trusted |= {k: v for k, v in rest.items() if k not in touched}
        return tuple(changes_between(scratch, trusted, commit, touched))

    def _doubtful_skips(self, base: str, commit: str) -> Iterator[Case]:
        # A test of code that isn't there yet must not keep pytest from counting the others.
        settings = {"PYTEST_ADDOPTS": "--continue-on-collection-errors -vvv -rs"}
        on_base: dict[tuple[str | None, ...], Outcome] = {}
        for cases, tested, output, now in self._skipping:
            if (key := tuple(each.command for each in cases)) not in on_base:
                on_base[key] = [*self._outcomes(cases, base, settings)][-1]
            earlier, failed = on_base[key].output, bool(on_base[key].exit_status)
            why = why_skips_matter(
                self._scratch, base, commit, tally_in(earlier), now, failed=failed
            )
            if not why:
                named = output
                # Pytest names its tests only when it is asked to.
                if "test session starts" in earlier:
                    named = [*self._outcomes(cases, tested, settings)][-1].output
                why = why_skips_differ(self._scratch, base, commit, earlier, named, now.skipped)
            if why:
                said = scrubbed(as_text(f"It ran {now.ran} and skipped {now.skipped}. {why}"))
                doubt = {"kind": "skipped_tests", "commit": commit, "message": said}
                yield cases[-1].model_copy(
                    update=doubt | {"output": scrubbed(output[-MOST_SHOWN:])}
                )

    def _breaches(self, base: str, commit: str) -> Iterator[Case]:
        task = self._space.task
        changed = self._scratch.changed(base, commit)
        if outside := [p for p in changed if not any(covers(each, p) for each in task.may_write)]:
            output = scrubbed(as_text(f"Changed outside may_write: {', '.join(outside[:_LISTED])}"))
            yield Case(task=task.task, kind="outside_may_write", output=output, commit=commit)
        for path, line in self._scratch.added_lines(base, commit):
            if kind := credential_in(line):
                output = scrubbed(as_text(f"{path} adds what looks like a secret ({kind})."))
                yield Case(task=task.task, kind="secret", output=output, commit=commit)

    def _failures(self, checked: Checked, commit: str) -> Iterator[Case]:
        task = checked.task
        yield from self._run(_acceptance_of(task), commit)
        for case in checked.regressions:
            if not case.needs_others:
                if case.command not in task.acceptance:
                    yield from self._run([case], commit, regression=True)
            elif self._can_replay(case) and case.commit:
                replayed = self._scratch.overlaid(case.commit, commit, task.may_write)
                # If it now names another task, this one's part is right.
                found = self._run([case], replayed, regression=True)
                for each in (each for each in found if each.task == task.task):
                    yield case.model_copy(update={"output": each.output})

    def _can_replay(self, case: Case) -> bool:
        """Others' files as they were then prove nothing under a new contract. The merge does."""
        is_current = Versions.model_validate(dict(case)) == self._versions
        return self._given.kind == "check" and is_current and self._scratch.has(case.commit or "")

    def _outcomes(
        self, cases: list[Case], commit: str, settings: dict[str, str]
    ) -> Iterator[Outcome]:
        """In one checkout, since a command may prepare for the next."""
        worktree = self._space.folder / f"checkout-{next(self._checkouts)}"
        self._scratch.check_out(commit, worktree)
        files, commands = [*self._scratch.files(commit)], [each.command or "" for each in cases]
        lent = mounts.dependencies(self._sandbox.repository, files, commands)
        sandbox = replace(self._sandbox, lent=lent)
        for case in cases:
            yield sandbox.run(
                ["sh", "-c", case.command or "false"],
                worktree,
                {"VOUCHLINE_CASE": str(self._space.exchange / "case.json")} | settings,
                network=case.network,
                seconds=self._ends - time.monotonic(),
            )
        shutil.rmtree(worktree, ignore_errors=True)

    def _run(
        self, cases: list[Case], commit: str, *, regression: bool = False, base_tests: bool = False
    ) -> Iterator[Case]:
        for index, outcome in enumerate(self._outcomes(cases, commit, {})):
            case = cases[index]
            status, left = outcome.exit_status, self._space.take("case.json")
            timing = {"exit_status": status, "seconds": outcome.seconds, "regression": regression}
            tests, output = tally_in(outcome.output), scrubbed(outcome.output[-MOST_SHOWN:])
            about = {"command": case.command, "base_tests": base_tests, "tests": tests}
            self._ran.append(Ran.model_validate(timing | about))
            if status == 0 and tests and not tests.ran and not base_tests:
                idle = {"kind": "no_tests", "commit": commit, "output": output[-16_000:]}
                self._doubts.append(case.model_copy(update=idle))
            elif status == 0 and tests and tests.skipped and not case.needs_others:
                self._skipping.append((cases[: index + 1], commit, outcome.output, tests))
            if status != 0:
                late = "\nIt was stopped when the time budget ended." if status is None else ""
                seen = {"commit": commit, "output": output[-16_000:] + late}
                failed = case.model_copy(update=seen | dict(self._versions))
                yield self._as_told(failed, left if isinstance(left, dict) else {})

    def _as_told(self, failed: Case, left: dict[str, object]) -> Case:
        """A test may say what went in and came out, and which earlier task is at fault."""
        told = ("input", "expected", "output", "command")
        changes: dict[str, object] = {name: as_text(left[name]) for name in told if name in left}
        if "output" in left:
            changes["message"] = as_text(failed.output.strip().rpartition("\n")[2], 300)
        others = [name for name in self._given.upstream if name == left.get("task")]
        if failed.needs_others:
            others = [each for each in (left.get("task"),) if isinstance(each, str)]
        is_elsewhere = self._given.kind == "merge" or bool(others)
        changes["needs_others"] = is_elsewhere and not left.get("command")
        changes["command"] = changes.get("command") or failed.command
        return failed.model_copy(update=changes | {"task": next(iter(others), failed.task)})
