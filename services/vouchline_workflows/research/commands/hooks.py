"""Studies and literature reviews under `run`, `show` and `review`."""

from abc import ABC, abstractmethod
from pathlib import Path

from vouchline_contracts.api import RunView
from vouchline_contracts.model import Json
from vouchline_sdk.cli import Api, RunFile, RunHooks, as_json, print_json, say
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import checked
from vouchline_workflows.research.commands import earlier_outputs, reviews, studies
from vouchline_workflows.research.commands.follow import followed, write_outputs
from vouchline_workflows.research.commands.printing import how_to_unblock, print_research
from vouchline_workflows.research.literature.protocol import REVIEW_TASKS, ReviewProtocol
from vouchline_workflows.research.study.contract import Contract

_STAGES = ("search", "screen", "confirm")


class _ResearchHooks(RunHooks, ABC):
    key = "task"
    route: str

    @abstractmethod
    def read(self, file: RunFile) -> tuple[Json, dict[str, Path]]:
        """The request, and where each output goes."""

    def check(self, file: RunFile) -> None:
        self.read(file)
        print_json({"ok": True}) if as_json() else say("The file and its inputs can be read.")

    def start(self, file: RunFile) -> RunView:
        body, places = self.read(file)
        run = Api().post(RunView, self.route, file.options | file.naming | body)
        # Now, since the run may be blocked or rejected when no command is following it.
        if not (run.research and run.research.outputs):
            earlier_outputs.clear(places)
        return run

    def follow(self, api: Api, run: RunView) -> RunView:
        run = followed(api, run)
        write_outputs(api, run)
        return run

    def decision(self, run: RunView, digest: str | None) -> Json:
        if run.status == "blocked":
            raise InputError(f"No decision lifts a block. {how_to_unblock(run)}")
        return super().decision(run, digest)

    def show(self, run: RunView, *, brief: bool) -> None:
        print_research(run) if run.is_research else super().show(run, brief=brief)


class StudyHooks(_ResearchHooks):
    route = "/v1/studies"

    def owns(self, content: Json) -> bool:
        return bool(content.get("task")) and content["task"] not in REVIEW_TASKS

    def read(self, file: RunFile) -> tuple[Json, dict[str, Path]]:
        contract, path = checked(Contract, file.content, file.path), file.path.resolve()
        return studies.request_for(contract, path), studies.places_of(contract, path)


class LiteratureHooks(_ResearchHooks):
    route = "/v1/literature"
    options = ("reopen",)

    def owns(self, content: Json) -> bool:
        task = content.get("task")
        return task in REVIEW_TASKS or (task is None and "question" in content)

    def read(self, file: RunFile) -> tuple[Json, dict[str, Path]]:
        if file.options.get("reopen") not in (None, *_STAGES):
            raise InputError(f"--reopen takes one of {', '.join(_STAGES)}.")
        protocol, path = checked(ReviewProtocol, file.content, file.path), file.path.resolve()
        return reviews.request_for(protocol, path), reviews.places_of(protocol, path)
