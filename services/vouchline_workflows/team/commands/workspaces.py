"""One claimed attempt on this machine: its folders, its heartbeats and its calls."""

import contextlib
import os
import stat
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from vouchline_contracts.model import Json
from vouchline_contracts.views.team import Versions
from vouchline_sdk.cli import Api, Refused, Unanswered, retry_while_unanswered
from vouchline_shared.credentials_scan import without_credentials
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_shared.inputs.project_files import text_of
from vouchline_workflows.team.commands.repositories import GitError, ScratchClone, versions_of
from vouchline_workflows.team.commands.sandbox import Sandbox, SandboxAccess
from vouchline_workflows.team.models.api import Assignment
from vouchline_workflows.team.models.plans import code_of

BEAT_SECONDS = 2
MOST_LEFT_BYTES = 2**20
NOTHING = SandboxAccess()


class RepositoryMissing(InputError):
    """A worker on another machine may have the repository."""


class Workspace:
    def __init__(
        self, api: Api, assignment: Assignment, folder: Path, allowed: SandboxAccess
    ) -> None:
        self.assignment = assignment
        self.task = assignment.tasks[0].task
        self.folder = folder
        self.allowed = allowed
        # What the command reads its task from, and leaves its word in.
        self.exchange = folder / "exchange"
        self.exchange.mkdir()
        self.lost = threading.Event()
        repository = Path(assignment.repository)
        try:
            self.scratch = ScratchClone(repository, folder / "git")
        except GitError as error:
            raise RepositoryMissing(
                f"This machine has no repository at {repository} ({error})."
            ) from None
        readable = [repository, self.scratch.lender, folder]
        self.sandbox = Sandbox([*allowed.writable, self.exchange], readable, self.lost)
        self._api = api

    def tell(self, verb: str, body: Json | None = None) -> None:
        path = f"/v1/claims/{self.assignment.claim}/{verb}"
        retry_while_unanswered(
            lambda: self._api.call("POST", path, body), self.assignment.lease_seconds
        )

    def versions(self, commit: str) -> Versions:
        files = self.scratch.files(commit)
        return versions_of(files, self.assignment.contracts, self.assignment.fixtures)

    def publish(self, commit: str) -> None:
        """Under a name that is no branch, so that git keeps it and other workers find it."""
        self.scratch.publish(commit, f"refs/vouchline/{code_of(self.assignment.plan)}/{commit}")

    def take(self, name: str) -> Any:
        """What the command left in that file: JSON, or else text. No secret goes along."""
        try:
            # A link could make this process read what the command can't.
            handle = os.open(self.exchange / name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError:
            return None
        is_file = stat.S_ISREG(os.fstat(handle).st_mode)
        content = os.read(handle, MOST_LEFT_BYTES) if is_file else b""
        os.close(handle)
        if is_file:
            (self.exchange / name).unlink()
        text = text_of(content)
        try:
            return scrubbed(orjson.loads(text))
        except ValueError:
            return scrubbed(text.strip())

    def keep_alive(self, done: threading.Event) -> None:
        lease = self.assignment.lease_seconds
        heard = time.monotonic()
        while not done.wait(min(BEAT_SECONDS, lease / 5)):
            try:
                self._api.call("POST", f"/v1/claims/{self.assignment.claim}/heartbeat")
                heard = time.monotonic()
            except VouchlineError as error:
                if not isinstance(error, Unanswered) or time.monotonic() > heard + lease:
                    return self.lost.set()


@contextlib.contextmanager
def workspace_for(
    api: Api, assignment: Assignment, allowed: SandboxAccess = NOTHING
) -> Iterator[Workspace]:
    """A block that ends by an exception gives the task back, unless any worker would meet it."""
    done, path = threading.Event(), f"/v1/claims/{assignment.claim}"
    with tempfile.TemporaryDirectory(prefix="vouchline-", ignore_cleanup_errors=True) as folder:
        try:
            workspace = Workspace(api, assignment, Path(folder).resolve(), allowed)
            threading.Thread(target=workspace.keep_alive, args=(done,), daemon=True).start()
            yield workspace
        except (GitError, Refused) as error:
            code = "git_failed" if isinstance(error, GitError) else "refused"
            said = {"code": code, "output": as_text(scrubbed(str(error)))}
            if not (isinstance(error, Refused) and error.code == "stale_attempt"):
                with contextlib.suppress(VouchlineError):
                    api.call("POST", f"{path}/fail", said)
            raise
        except BaseException:
            with contextlib.suppress(VouchlineError):
                api.call("POST", f"{path}/release")
            raise
        finally:
            done.set()


def scrubbed(value: Any) -> Any:
    if isinstance(value, str):
        return without_credentials(value.encode(errors="replace").decode().replace("\0", ""))
    if isinstance(value, list):
        return [scrubbed(each) for each in value]
    return {k: scrubbed(v) for k, v in value.items()} if isinstance(value, dict) else value


def as_text(value: object, most: int = 4000) -> str:
    text = (
        value if isinstance(value, str) else "" if value is None else orjson.dumps(value).decode()
    )
    return text if len(text) <= most else f"{text[: most - 1]}…"
