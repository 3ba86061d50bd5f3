"""The commands that start, show and answer a run of any workflow."""

from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, Token

from vouchline_contracts.api import RunView
from vouchline_contracts.model import Json
from vouchline_services.cli.client import Api, Refused, run_path
from vouchline_services.cli.hooks import RunFile, finish, hooks_for, hooks_of, print_run
from vouchline_services.cli.output import print_result
from vouchline_services.cli.values import Positive
from vouchline_shared.errors import InputError


def _in_fours(_: object, tokens: Sequence[Token]) -> list[tuple[str, ...]]:
    """cyclopts would read a reason that begins with a brace as JSON."""
    values = [str(each.value) for each in tokens]
    return [tuple(values[at : at + 4]) for at in range(0, len(values), 4)]


Override = Annotated[
    list[tuple[str, str, str, str]],
    Parameter(converter=_in_fours, metavar="TRIAL NUMBER VERDICT REASON"),
]


def run_file(
    file: Path,
    /,
    *,
    detach: Annotated[bool, Parameter(alias="-d")] = False,
    check: bool = False,
    single: bool = False,
    fresh: bool = False,
    reopen: str | None = None,
    thread_id: str | None = None,
) -> int:
    """
    :param file: Paths in it are relative to it.
    :param detach: Return once it has started.
    :param check: Only check the file; needs no stack.
    :param single: Do its tasks one after another.
    :param fresh: A new run, which reuses nothing.
    :param reopen: Take the run back to this stage.
    :param thread_id: Your name for the run.
    """
    from vouchline_shared.inputs.project_files import read_project

    content = read_project(file)
    hooks = hooks_for(file, content)
    given: Json = {name: value for name, value in (("single", single), ("reopen", reopen)) if value}
    if foreign := given.keys() - {*hooks.options}:
        raise InputError(f"--{min(foreign)} is not for the kind of run that {file} describes.")
    asked = RunFile(file, content, given | {"thread_id": thread_id, "fresh": fresh})
    if check:
        hooks.check(asked)
        return 0
    run = hooks.start(asked)
    return finish(run if detach else hooks.follow(Api(), run))


def show(thread: str, /) -> None:
    print_run(_run(Api(), thread))


def review(
    thread: str,
    /,
    *,
    approve: bool = False,
    reject: bool = False,
    refer: list[str] | None = None,
    comment: str | None = None,
    digest: str | None = None,
    override: Override | None = None,
    clear: list[Positive] | None = None,
) -> int:
    """
    :param refer: A trial to refer to. Default: those marked candidate.
    :param digest: Decide only if the run still shows this.
    :param override: Your met, not_met or unknown for the criterion that `show` gives this number.
    :param clear: An unread part, by its number in `show`, that holds nothing in the way.
    """
    if approve == reject:
        raise InputError("Give either --approve or --reject.")
    api = Api()
    body = {
        "approved": approve,
        "refer": refer,
        "comment": comment,
        **_pause_meant(api, thread, digest),
        "overrides": [_override(*each) for each in override or ()],
        "cleared": [number - 1 for number in clear or ()],
    }
    while True:
        with api.stream("POST", f"{run_path(thread)}/resume", body) as answer:
            run = RunView.model_validate_json(answer.read())
        # The decision is stored, but may be yet to be taken in. A repeat only waits.
        if answer.status_code == HTTPStatus.OK:
            return finish(hooks_of(run).follow_answered(api, run), brief=True)


def retry(thread: str, /, *, delivered: bool = False, not_delivered: bool = False) -> int:
    """
    :param delivered: The receiver has what may not have arrived.
    :param not_delivered: It hasn't, so send it again.
    """
    if delivered and not_delivered:
        raise InputError("Give --delivered or --not-delivered, and not both.")
    api, body = Api(), {"delivered": delivered if delivered or not_delivered else None}
    run = api.post(RunView, f"{run_path(thread)}/retry", body)
    return finish(hooks_of(run).follow_answered(api, run))


def cancel(thread: str, /) -> None:
    print_run(Api().post(RunView, f"{run_path(thread)}/cancel"), brief=True)


def trace(thread: str, /) -> None:
    run = _run(Api(), thread)
    found = {"trace_id": run.trace_id, "trace_url": run.trace_url}
    print_result(found, str(run.trace_url or run.trace_id))


def _run(api: Api, thread: str) -> RunView:
    return api.get(RunView, run_path(thread))


def _pause_meant(api: Api, thread: str, digest: str | None) -> Json:
    try:
        run = _run(api, thread)
    except Refused:
        # The decision's own refusal says more.
        return {"digest": digest}
    return hooks_of(run).decision(run, digest)


def _override(trial_id: str, number: str, status: str, reason: str) -> Json:
    if not number.isdecimal() or int(number) < 1:
        raise InputError(f"--override: {number} is not a criterion's number, as `show` prints it.")
    return {"trial_id": trial_id, "criterion": int(number) - 1, "status": status, "reason": reason}
