"""What `run`, `show`, `review`, `retry` and `cancel` ask of a run's workflow."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vouchline_contracts.api import RunView
from vouchline_contracts.model import Json
from vouchline_contracts.plugin import load
from vouchline_services.cli.client import Api
from vouchline_services.cli.output import as_json, harmless, print_json, program, say
from vouchline_shared.errors import InputError
from vouchline_shared.plugins import registry


@dataclass(frozen=True)
class RunFile:
    """The file that was given to `run`."""

    path: Path
    content: Json
    # For the request: `thread_id`, `fresh`, and those of the hooks' `options` that were given.
    options: Json

    @property
    def naming(self) -> Json:
        path = self.path.resolve()
        return {"name": path.stem[:40], "path": str(path)}


class RunHooks:
    """A workflow that declares no subclass gets these."""

    # The top-level key that marks its files, for the message about a file that is nobody's.
    key = "workflow"
    # Which of `single` and `reopen` it takes.
    options: tuple[str, ...] = ()

    def owns(self, content: Json) -> bool:
        """A file that nobody owns is started by these defaults, if it names its workflow."""
        return False

    def check(self, file: RunFile) -> None:
        """For `run --check`, which needs no stack."""
        self._request(file)
        print_json({"ok": True}) if as_json() else say("The file can be read.")

    def start(self, file: RunFile) -> RunView:
        body = self._request(file)
        return Api().post(RunView, "/v1/runs", body)

    def follow(self, api: Api, run: RunView) -> RunView:
        """Waits until the run stops, and does here what the stop calls for."""
        return api.settled(run)

    def follow_answered(self, api: Api, run: RunView) -> RunView:
        """The same, after `review` or `retry`."""
        return self.follow(api, run)

    def decision(self, run: RunView, digest: str | None) -> Json:
        """Fields to add to a decision. Of several pauses, a user means the one the run is in."""
        return {"digest": digest or (run.review.digest if run.review else None)}

    def show(self, run: RunView, *, brief: bool) -> None:
        """`brief` is for a user who has just seen the run."""
        for line in _described(run):
            print(harmless(line))

    def _request(self, file: RunFile) -> Json:
        given = dict(file.content)
        workflow = given.pop("workflow")
        if not (workflow and isinstance(workflow, str)):
            raise InputError(f'{file.path}: "workflow" should be the name of a workflow.')
        return {"workflow": workflow, "input": given} | file.naming | file.options


def hooks_of(run: RunView) -> RunHooks:
    hooks: RunHooks = load(_declared().get(run.workflow, RunHooks))()
    return hooks


def hooks_for(path: Path, content: Json) -> RunHooks:
    # A file that names its workflow may hold any other key, so no other workflow is asked.
    declared = _declared()
    if "workflow" in content:
        declared = {name: each for name, each in declared.items() if name == content["workflow"]}
    asked: list[RunHooks] = [load(each)() for each in declared.values()]
    if owner := next((each for each in asked if each.owns(content)), None):
        return owner
    if "workflow" in content:
        return RunHooks()
    keys = sorted({RunHooks.key, *(each.key for each in asked)})
    raise InputError(f"{path} should begin with " + " or ".join(f'"{key}:"' for key in keys) + ".")


def print_run(run: RunView, *, brief: bool = False) -> None:
    print_json(run) if as_json() else hooks_of(run).show(run, brief=brief)


def finish(run: RunView, *, brief: bool = False) -> int:
    """Prints the run, and gives the exit status."""
    print_run(run, brief=brief)
    return 1 if run.status == "failed" else 0


def _declared() -> Json:
    plugins = registry().plugins.values()
    return {name: each for plugin in plugins for name, each in plugin.run_hooks.items()}


def _described(run: RunView) -> Iterator[str]:
    import yaml

    yield f"Run {run.thread_id} ({run.workflow})"
    width = max((len(step.name) for step in run.steps), default=0)
    for step in run.steps:
        states = [step.status, step.failure, step.gate and f"gate {step.gate}"]
        yield f"  {step.name:<{width}}  " + ", ".join(filter(None, states)).replace("_", " ")
    for name, gate in run.gates.items():
        yield f"{name.capitalize()} gate: {gate.status.replace('_', ' ')}"
        yield from (f"  {e.check}: {e.message}" for e in gate.findings if e.status != "passed")
    if run.outputs:
        yield "\n" + yaml.safe_dump(run.outputs, allow_unicode=True, sort_keys=False)
    yield from run.notices
    if run.recovery_events:
        yield f"Retried: {', '.join(run.recovery_events)}."
    thread = shlex.quote(run.thread_id)
    if run.status == "paused_for_human_review":
        if doubtful := run.doubtful_gate:
            yield f"The check at {doubtful} has doubts. Approving overrules it."
        yield "The run is paused. A person now decides:"
        yield f"  {program()} review {thread} --approve    (or --reject)"
    elif any(step.status == "unknown" for step in run.steps):
        yield "The run failed, but its effect may have happened. Ask the other side, and then give:"
        yield f"  {program()} retry {thread} --delivered    (or --not-delivered)"
    elif run.status == "failed":
        roles = ", ".join(f"logs/{step.role}.log" for step in run.steps if step.failure)
        yield f"See {roles} in the stack's home for where it went wrong."
        yield f"The run failed. To try again: {program()} retry {thread}"
    else:
        by = f" by {run.review.reviewer}" if run.review and run.review.reviewer else ""
        yield f"The run is {run.status}{by * (run.status in ('approved', 'rejected'))}."
