"""`mcp`: a worker's verbs for an agent that has no shell. This process sends the heartbeats."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from uuid import uuid4

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from vouchline_contracts.model import Json
from vouchline_contracts.views.team import Handoff, Question
from vouchline_sdk.cli import Api, Refused, retry_while_unanswered
from vouchline_shared.errors import VouchlineError
from vouchline_workflows.team.commands.implement import Attempt
from vouchline_workflows.team.commands.repositories import MergeConflict
from vouchline_workflows.team.commands.workspaces import scrubbed, workspace_for
from vouchline_workflows.team.models.api import Claimed
from vouchline_workflows.team.models.plans import VERIFIER, code_of


def serve() -> None:
    server, tools = MCPServer("vouchline", log_level="WARNING"), WorkerTools(Api())
    for name in ("claim", "show", "checkpoint", "message", "submit", "ask", "fail", "release"):
        server.add_tool(getattr(tools, name))
    try:
        server.run("stdio")
    finally:
        tools.close()


class WorkerTools:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._held = ExitStack()
        self._attempt: Attempt | None = None

    def claim(self, role: str, thread_id: str | None = None) -> Json:
        """Takes a task of this role. Do it in the `worktree` that is returned, then submit."""
        if self._attempt and not self._attempt.workspace.lost.is_set():
            return self.show()
        if code_of(role) == VERIFIER:
            raise ToolError("Verifying is done by `vouchline work --role verifier`.")
        self._end()
        body = {"role": role, "thread_id": thread_id, "request_id": uuid4().hex}
        try:
            answer = retry_while_unanswered(lambda: self._api.call("POST", "/v1/claims", body), 10)
            claimed = Claimed.model_validate(answer)
            if claimed.assignment is None:
                return {"task": None, "why_not": claimed.why_not}
            with ExitStack() as held:
                self._attempt = Attempt(
                    held.enter_context(workspace_for(self._api, claimed.assignment))
                )
                self._held = held.pop_all()
        except (VouchlineError, MergeConflict) as error:
            raise ToolError(str(error)) from None
        return self.show()

    def show(self) -> Json:
        """The task that you hold, with its worktree and your last checkpoint."""
        with self._current() as attempt:
            attempt.workspace.tell("heartbeat")
            return attempt.task_file | {"worktree": str(attempt.worktree)}

    def checkpoint(self, handoff: Handoff) -> str:
        """Stores how far you are, for yourself or for the next attempt."""
        with self._current() as attempt:
            attempt.task_file["checkpoint"] = said = _clean(handoff).model_dump()
            attempt.workspace.tell("checkpoint", {"handoff": said})
        return "stored"

    def message(self, to: str, text: str) -> str:
        """Writes to the worker of another task. It changes no contract."""
        with self._current() as attempt:
            attempt.workspace.tell("message", {"to": to, "text": scrubbed(text)})
        return "sent"

    def submit(self, handoff: Handoff, no_change: bool = False) -> str:
        """Commits the worktree, as a candidate that another worker will check."""
        with self._current(ends=True) as attempt:
            return attempt.submit(attempt.work_so_far(_clean(handoff)), no_change=no_change)

    def ask(self, question: Question) -> str:
        """Puts a question to a person, instead of assuming. The task waits for the answer."""
        with self._current(ends=True) as attempt:
            asked = {"question": scrubbed(question.model_dump(mode="json"))}
            attempt.workspace.tell("ask", attempt.work_so_far(Handoff()) | asked)
        return "asked"

    def fail(self, why: str) -> str:
        """Gives up. This uses one of the task's attempts."""
        with self._current(ends=True) as attempt:
            attempt.workspace.tell(
                "fail", attempt.work_so_far(Handoff()) | {"output": scrubbed(why)}
            )
        return "failed"

    def release(self) -> str:
        """Gives the task back, and discards the worktree. This uses no attempt."""
        with self._current(ends=True) as attempt:
            attempt.workspace.tell("release")
        return "released"

    def close(self) -> None:
        if self._attempt:
            with suppress(ToolError):
                self.release()
        self._end()

    @contextmanager
    def _current(self, *, ends: bool = False) -> Iterator[Attempt]:
        if self._attempt is None:
            raise ToolError("You hold no task. Claim one.")
        try:
            yield self._attempt
        except VouchlineError as error:
            if isinstance(error, Refused) and error.code == "stale_attempt":
                self._end()
            raise ToolError(str(error)) from None
        if ends:
            self._end()

    def _end(self) -> None:
        self._attempt = None
        self._held.close()


def _clean(handoff: Handoff) -> Handoff:
    return Handoff.model_validate(scrubbed(handoff.model_dump(mode="json")))
