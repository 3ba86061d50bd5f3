"""`run`, `compare` and `studies erase`."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from vouchline_contracts.api import RunView
from vouchline_contracts.comparisons import Comparison, Measures
from vouchline_contracts.model import Json
from vouchline_services.cli.client import Api, quoted, run_path
from vouchline_services.cli.output import console, harmless, print_json, program, say, table
from vouchline_services.cli.runs import finish
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import checked, read_project
from vouchline_workflows.research.commands import reviews, studies, superseding
from vouchline_workflows.research.commands.following import concluded
from vouchline_workflows.research.literature.protocol import REVIEW_TASKS, ReviewProtocol
from vouchline_workflows.research.study.contract import Contract
from vouchline_workflows.team.commands.plans import pinned
from vouchline_workflows.team.commands.printing import waves_of
from vouchline_workflows.team.models.plans import Plan
from vouchline_workflows.team.models.states import state_of

FOLLOW_SECONDS = 1


def run(options: Namespace) -> int:
    written = read_project(options.file)
    body = {"thread_id": options.thread_id, "fresh": options.fresh}
    task = written.get("task")
    is_review = task in REVIEW_TASKS or (task is None and "question" in written)
    if options.reopen and not is_review:
        raise InputError("--reopen is for a literature review.")
    if written.keys() & {"plan", "tasks"}:
        return _run_plan(checked(Plan, written, options.file), body, options)
    if not (task or is_review):
        raise InputError(f'{options.file} should begin with "task:" or "plan:".')
    if options.single:
        raise InputError("--single is for a team's plan.")
    path = options.file.resolve()
    body |= {"name": path.stem[:40], "path": str(path)}
    if is_review:
        protocol = checked(ReviewProtocol, written, options.file)
        body |= reviews.request_for(protocol, path) | {"reopen": options.reopen}
        return _run_research("/v1/literature", body, options, reviews.places_of(protocol, path))
    contract = checked(Contract, written, options.file)
    body |= studies.request_for(contract, path)
    return _run_research("/v1/studies", body, options, studies.places_of(contract, path))


def erase(options: Namespace) -> None:
    answer = Api().call("DELETE", f"/v1/studies/{quoted(options.thread)}")
    print_json(answer) if options.json else print("Erased. Replace your backups of the keys.")


def _run_research(route: str, body: Json, options: Namespace, places: Mapping[str, Path]) -> int:
    if options.check:
        print_json({"ok": True}) if options.json else say("The file and its inputs can be read.")
        return 0
    api = Api()
    run = RunView.model_validate(api.call("POST", route, body))
    # Now, since the run may be blocked or rejected when no command is following it.
    if not (run.research and run.research.outputs):
        superseding.clear(places)
    if options.detach:
        return finish(run, options)
    return finish(concluded(api, run), options)


def compare(options: Namespace) -> None:
    answer = Api().call("GET", "/v1/comparison", first=options.first, second=options.second)
    comparison = Comparison.model_validate(answer)
    if options.json:
        return print_json(comparison)
    made = table("", *(harmless(each.thread_id) for each in comparison.runs))
    for name in [*Measures.model_fields][1:]:
        cells = (_cell(each, name) for each in comparison.runs)
        made.add_row(name.replace("_", " ").capitalize(), *cells)
    console().print(made)
    verdicts = {True: "The results are the same.", False: "The results differ."}
    print(
        verdicts[comparison.same_result]
        if comparison.same_result is not None
        else "A result is missing."
    )


def _cell(measures: Measures, name: str) -> str:
    if name == "cost":
        usd, tokens = measures.cost.usd, measures.cost.tokens
        parts = [
            "" if usd is None else f"${usd:.2f}",
            "" if tokens is None else f"{tokens:,} tokens",
        ]
        return ", ".join(filter(None, parts)) or "not reported"
    value = getattr(measures, name)
    return "-" if value is None else str(value)[: 12 if name == "result_digest" else None]


def _run_plan(plan: Plan, body: Json, options: Namespace) -> int:
    body |= pinned(plan, options.file.parent) | {"single": options.single}
    waves = plan.waves(single=options.single)
    say(waves_of(waves))
    if options.check:
        if options.json:
            print_json({"waves": waves})
        return 0
    api = Api()
    started = RunView.model_validate(api.call("POST", "/v1/plans", body))
    if started.status == "running":
        roles = ", ".join(dict.fromkeys(each.role for each in plan.tasks))
        say(f"{started.thread_id} needs `{program()} work --role ROLE` for: {roles}, verifier.")
    return finish(started if options.detach else _followed(api, started), options)


def _followed(api: Api, run: RunView) -> RunView:
    told: dict[str, str] = {}
    while run.status == "running":
        for task in run.team.tasks if run.team else ():
            if told.get(task.task) != (state := state_of(task)):
                told[task.task] = state
                say(f"{task.task}: {state}")
        run = RunView.model_validate(api.call("GET", run_path(run.thread_id), wait=FOLLOW_SECONDS))
    return run
