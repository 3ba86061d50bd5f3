"""A team's plan under `run`, `show` and `review`."""

from vouchline_contracts.api import RunView
from vouchline_contracts.model import Json
from vouchline_sdk.cli import Api, RunFile, RunHooks, as_json, print_json, program, run_path, say
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import checked
from vouchline_workflows.team.commands.heads import head_of
from vouchline_workflows.team.commands.plans import pinned
from vouchline_workflows.team.commands.printing import print_team, waves_of
from vouchline_workflows.team.models.plans import Plan
from vouchline_workflows.team.models.states import state_of

FOLLOW_SECONDS = 1


class TeamHooks(RunHooks):
    key = "plan"
    options = ("single",)

    def owns(self, content: Json) -> bool:
        return bool(content.keys() & {"plan", "tasks"})

    def check(self, file: RunFile) -> None:
        plan, body = _planned(file)
        if as_json():
            print_json({"waves": plan.waves(single=body["single"])})

    def start(self, file: RunFile) -> RunView:
        plan, body = _planned(file)
        run = Api().post(RunView, "/v1/plans", body)
        if run.status == "running":
            roles = ", ".join(dict.fromkeys(each.role for each in plan.tasks))
            say(f"{run.thread_id} needs `{program()} work --role ROLE` for: {roles}, verifier.")
        return run

    def follow(self, api: Api, run: RunView) -> RunView:
        told: dict[str, str] = {}
        while run.status == "running":
            for task in run.team.tasks if run.team else ():
                if told.get(task.task) != (state := state_of(task)):
                    told[task.task] = state
                    say(f"{task.task}: {state}")
            run = api.get(RunView, run_path(run.thread_id), wait=FOLLOW_SECONDS)
        return run

    def follow_answered(self, api: Api, run: RunView) -> RunView:
        """Workers may be hours away."""
        return run

    def decision(self, run: RunView, digest: str | None) -> Json:
        if not (team := run.team):
            return {"digest": digest}
        if sum(e.is_open for e in team.questions) + len(team.doubts) > 1 and not digest:
            raise InputError("Several questions are open. `show` prints the --digest of each.")
        return super().decision(run, digest) | {"head": head_of(team.repository)}

    def show(self, run: RunView, *, brief: bool) -> None:
        print_team(run, run.team) if run.team else super().show(run, brief=brief)


def _planned(file: RunFile) -> tuple[Plan, Json]:
    plan = checked(Plan, file.content, file.path)
    body = {"single": False} | file.options | pinned(plan, file.path.parent)
    say(waves_of(plan.waves(single=body["single"])))
    return plan, body
