"""`work`."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

from vouchline_contracts.model import Json
from vouchline_sdk.cli import (
    Api,
    Refused,
    Unanswered,
    as_json,
    print_json,
    retry_while_unanswered,
    say,
)
from vouchline_shared.errors import InputError
from vouchline_workflows.team.commands.heads import answer_for_heads
from vouchline_workflows.team.commands.implement import implement
from vouchline_workflows.team.commands.repositories import GitError
from vouchline_workflows.team.commands.sandbox import SandboxAccess, search_path, why_not_isolated
from vouchline_workflows.team.commands.verify import verify
from vouchline_workflows.team.commands.workspaces import RepositoryMissing, workspace_for
from vouchline_workflows.team.models.api import Assignment, Claimed
from vouchline_workflows.team.models.plans import VERIFIER, code_of

WAIT_SECONDS = 10
OUTAGE_SECONDS = 600


def work(
    *command: str,
    role: str,
    once: bool = False,
    thread: str | None = None,
    writable: list[Path] | None = None,
    readable: list[Path] | None = None,
    env: list[str] | None = None,
    no_sandbox: bool = False,
) -> None:
    """
    :param command: What does the work. Put `--` before it.
    :param role: The plan's name for it, `any`, or `verifier`.
    :param once: Do one, waiting up to 10 s for it.
    :param thread: Only this run's tasks.
    :param writable: A path to write, besides the worktree.
    :param readable: A path for acceptance to read.
    :param env: The name of a variable for acceptance to get.
    :param no_sandbox: Verify even where bubblewrap doesn't work.
    """
    words = _command(role, command)
    allowed, api = _allowed(writable or [], readable or [], env or []), Api()
    if cause := why_not_isolated():
        if not (command or no_sandbox):
            raise InputError(
                f"Acceptance runs a worker's code, and can't be isolated, as {cause}. Install it,"
                " or verify in a container that holds nothing private, with --no-sandbox."
            )
        say(f"Warning: commands are not isolated, as {cause}. They can do all that you can.")
    threading.Thread(target=answer_for_heads, args=(Api(),), daemon=True).start()
    # So that the command is ended, and its task given back.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    said = None
    skipped: list[str] = []
    while True:
        claimed = _claim(api, role, thread, skipped, once=once)
        if claimed.assignment:
            try:
                _do(api, claimed.assignment, words, allowed, once=once)
            except RepositoryMissing as error:
                if thread:
                    raise
                say(f"{error} {claimed.assignment.thread_id} is left to other workers.")
                skipped.append(claimed.assignment.thread_id)
                continue
        elif claimed.why_not != said:
            say(claimed.why_not or "")
            if once and as_json():
                print_json({"thread_id": None, "task": None, "attempt": None, "outcome": None})
        said = claimed.why_not
        if once:
            return


def _claim(api: Api, role: str, thread: str | None, skipped: list[str], *, once: bool) -> Claimed:
    body: Json = {"role": role, "request_id": uuid4().hex, "wait": WAIT_SECONDS}
    body |= {"thread_id": thread, "skip": skipped}
    patience = WAIT_SECONDS if once else OUTAGE_SECONDS
    try:
        answer = retry_while_unanswered(lambda: api.call("POST", "/v1/claims", body), patience)
    except Refused as refusal:
        if refusal.code != "attempt_over":
            raise
        return Claimed(assignment=None, why_not=str(refusal))
    return Claimed.model_validate(answer)


def _do(
    api: Api, given: Assignment, command: list[str], allowed: SandboxAccess, *, once: bool
) -> None:
    task = None if given.kind == "merge" else given.tasks[0].task.task
    title = {"task": task, "check": f"The check of {task}", "merge": "The merge"}[given.kind]
    say(f"{title}, attempt {given.attempt}, of {given.thread_id}")
    try:
        with workspace_for(api, given, allowed) as workspace:
            outcome = implement(workspace, command) if given.kind == "task" else verify(workspace)
    except Refused as refusal:
        outcome = f"refused. {refusal}"
    except GitError as error:
        outcome = f"failed. {error}"
    except Unanswered as error:
        if once:
            raise
        outcome = f"given up, as its lease has run out. {error}"
    say(f"{title}: {outcome}")
    if as_json():
        print_json(
            given.model_dump(include={"thread_id", "attempt"}) | {"task": task, "outcome": outcome}
        )


def _allowed(writable: list[Path], readable: list[Path], env: list[str]) -> SandboxAccess:
    paths = {
        name: [each.expanduser().resolve() for each in given]
        for name, given in (("writable", writable), ("readable", readable))
    }
    for name, named in paths.items():
        if missing := [each for each in named if not each.exists()]:
            raise InputError(f"--{name}: there is nothing at {missing[0]}.")
    if unset := [each for each in env if each not in os.environ]:
        raise InputError(f"--env takes a variable's name, and {unset[0].split('=')[0]} isn't one.")
    return SandboxAccess(paths["writable"], paths["readable"], env)


def _command(role: str, command: Sequence[str]) -> list[str]:
    if code_of(role) == VERIFIER:
        if command:
            raise InputError("A verifier takes no command: it runs the plan's acceptance.")
        return []
    if not command:
        raise InputError("Give the command that does the work, after `--`.")
    program, *arguments = command
    if os.path.exists(program) and "/" in program:
        program = os.path.abspath(program)
    # A relative path may be a script in the worktree.
    is_outside = os.path.isabs(program) or "/" not in program
    if is_outside and not shutil.which(program, path=search_path()):
        raise InputError(f"There is no program {program}.")
    return [program, *arguments]
