"""No service sees a repository, so those who do say where its HEAD is."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from vouchline_sdk.cli import Api
from vouchline_shared.errors import VouchlineError
from vouchline_workflows.team.commands.repositories import GitError, git
from vouchline_workflows.team.models.api import HeadWanted

WAIT_SECONDS = 20


def head_of(repository: str) -> str | None:
    try:
        return git(Path(repository), "rev-parse", "--verify", "HEAD^{commit}")
    except GitError:
        return None


def answer_for_heads(api: Api) -> None:
    """Beside a worker's tasks, for as long as it lives."""
    while True:
        with contextlib.suppress(VouchlineError):
            for wanted in _wanted(api):
                if head := head_of(wanted.repository):
                    api.call("POST", f"/v1/heads/{wanted.id}", {"commit": head})
        time.sleep(0.5)


def _wanted(api: Api) -> Iterator[HeadWanted]:
    return map(HeadWanted.model_validate, api.call("GET", "/v1/heads", wait=WAIT_SECONDS))
