"""Commands that start, show and answer runs."""

import json
import os
import re
from argparse import Namespace
from functools import partial
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

from vouchline_clinical.records import SourceView
from vouchline_contracts.api import RunView
from vouchline_contracts.model import Json
from vouchline_services.cli.client import Api, Refused, run_path
from vouchline_services.cli.output import harmless, print_json, say
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_workflows.screening.models.api import ErasureView, LogLine


def screen(options: Namespace) -> int:
    body = _patient(options.patient) | {
        "thread_id": options.thread_id,
        "trials": options.trial,
        "top": options.top,
        "as_of": options.as_of,
        "include_closed": options.include_closed,
        "supersedes": options.supersedes,
    }
    if options.near:
        body["near"] = options.near | ({} if options.within is None else {"km": options.within})
    elif options.within is not None:
        raise InputError("--within needs --near.")
    api = Api()
    return finish(api.settled(api.call("POST", "/v1/screenings", body)), options)


def show(options: Namespace) -> None:
    print_run(RunView.model_validate(Api().call("GET", run_path(options.thread))), options)


def review(options: Namespace) -> int:
    api, path = Api(), run_path(options.thread)
    meant = _pause_meant(api, path, options)
    body = {
        "approved": options.approve,
        "refer": options.refer,
        "comment": options.comment,
        **meant,
        "overrides": [_override(*each) for each in options.override or ()],
        "cleared": [number - 1 for number in options.clear or ()],
    }
    while True:
        with api.stream("POST", f"{path}/resume", body) as answer:
            run = RunView.model_validate_json(answer.read())
        # The decision is stored, but may be yet to be taken in. A repeat only waits.
        if answer.status_code == HTTPStatus.OK:
            return finish(_at_its_next_stop(api, run), options, brief=True)


def _at_its_next_stop(api: Api, run: RunView) -> RunView:
    if run.is_research:
        from vouchline_workflows.research.commands.following import concluded

        return concluded(api, run)
    return run if run.team else api.settled(run)


def _pause_meant(api: Api, path: str, options: Namespace) -> Json:
    """A project pauses several times, and its user means the pause that it is in."""
    meant = {"digest": options.digest}
    try:
        run = RunView.model_validate(api.call("GET", path))
    except Refused:
        return meant
    if team := run.team:
        from vouchline_workflows.team.commands.heads import head_of

        if sum(e.is_open for e in team.questions) + len(team.doubts) > 1 and not options.digest:
            raise InputError("Several questions are open. `show` prints the --digest of each.")
        meant["head"] = head_of(team.repository)
    if run.is_research and run.status == "blocked":
        raise InputError("No decision lifts a block. Correct the input, and run the file again.")
    if run.review and (run.team or run.is_research):
        meant["digest"] = options.digest or run.review.digest
    return meant


def evidence(options: Namespace) -> None:
    answer = Api().call(
        "GET",
        "/v1/evidence",
        thread_id=options.thread,
        trial=options.trial,
        criterion=options.number - 1,
        citation=(options.lead or options.citation) - 1,
        lead=bool(options.lead),
    )
    if options.lead:
        say("This is a lead, not proof.")
    _print_source(SourceView.model_validate(answer), options)


def unread(options: Namespace) -> None:
    api = Api()
    place = {"thread_id": options.thread, "part": options.part - 1, "entry": options.entry - 1}
    if options.save:
        with api.stream("GET", "/v1/unread/file", **place) as answer:
            _save(answer.read(), options.save)
        if options.json:
            print_json({"saved": str(options.save)})
        return
    source = SourceView.model_validate(api.call("GET", "/v1/unread", **place))
    if source.file and not (options.json or source.passage):
        cited = source.evidence
        print(harmless(f"{cited.source}, {cited.effective_time or 'undated'}: {cited.quote}"))
        say(f"It is a file. To read it, add --save {source.file}")
    else:
        _print_source(source, options)


def _save(data: bytes, path: Path) -> None:
    try:
        with open(path, "xb", opener=partial(os.open, mode=0o600)) as file:
            file.write(data)
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}.") from None
    say(f"Saved {path}. It holds patient data.")


def _print_source(source: SourceView, options: Namespace) -> None:
    cited = source.evidence
    if options.json:
        print_json(source)
    elif source.passage:
        say(f"{cited.source}, {cited.effective_time or 'undated'}. The quote is within [[ ]].")
        print(harmless("{}[[{}]]{}".format(*source.passage)))
    else:
        say(f"{cited.source}, {cited.effective_time or 'undated'}: {cited.quote}")
        print(harmless(json.dumps(source.resource, indent=2, ensure_ascii=False)))


def retry(options: Namespace) -> int:
    api, path = Api(), f"{run_path(options.thread)}/retry"
    run = RunView.model_validate(api.call("POST", path, {"delivered": options.delivered}))
    return finish(_at_its_next_stop(api, run), options)


def erase(options: Namespace) -> None:
    path = f"/v1/patients/{quote(options.patient, safe='')}"
    erasure = ErasureView.model_validate(Api().call("DELETE", path))
    if not erasure.erased:
        raise VouchlineError("The erasure is stored, but isn't done yet. Is intake running?")
    if options.json:
        print_json(erasure)
    else:
        print(f"Erased {erasure.patient_id}. Replace your backups of the keys.")
    if others := ", ".join(erasure.likely_duplicates):
        say(f"These may be the same person, and are not erased: {others}.")


def cancel(options: Namespace) -> None:
    answer = Api().call("POST", f"{run_path(options.thread)}/cancel")
    print_run(RunView.model_validate(answer), options, brief=True)


def trace(options: Namespace) -> None:
    run = RunView.model_validate(Api().call("GET", run_path(options.thread)))
    if options.json:
        print_json({"trace_id": run.trace_id, "trace_url": run.trace_url})
    else:
        print(run.trace_url or run.trace_id)


def screening_log(options: Namespace) -> None:
    api = Api()
    if options.export:
        return api.save(options.export, trial=options.trial)
    entries: list[Json] = []
    while page := api.call("GET", "/v1/screening-log", offset=len(entries), trial=options.trial):
        entries += page
    if options.json:
        print_json({"entries": entries})
        return
    for line in map(LogLine.model_validate, entries):
        referred = ", ".join(each.trial_id for each in line.referrals) or "no trial"
        decided = f"{line.decided_at:%Y-%m-%d %H:%M} UTC  {line.thread_id}  {line.patient_id}"
        print(
            harmless(f"{decided}  {line.outcome} by {line.reviewer_name}, referred to {referred}")
        )
    if not entries:
        say("The screening log is empty.")


def print_run(run: RunView, options: Namespace, *, brief: bool = False) -> None:
    if options.json:
        print_json(run)
    elif run.is_research:
        from vouchline_workflows.research.commands.printing import print_research

        print_research(run)
    elif run.team:
        from vouchline_workflows.team.commands.printing import print_team

        print_team(run, run.team)
    else:
        from vouchline_workflows.screening.commands.run_table import print_table

        print_table(run, brief=brief)


def finish(run: RunView, options: Namespace, *, brief: bool = False) -> int:
    print_run(run, options, brief=brief)
    return 1 if run.status == "failed" else 0


def _override(trial_id: str, number: str, status: str, reason: str) -> Json:
    if not number.isdecimal() or int(number) < 1:
        raise InputError(f"--override: {number} is not a criterion's number, as `show` prints it.")
    return {"trial_id": trial_id, "criterion": int(number) - 1, "status": status, "reason": reason}


def _patient(given: str) -> Json:
    if not os.path.exists(given) and re.fullmatch(r"[\w-]+", given):
        return {"patient_id": given}
    from vouchline_clinical.inputs import Item, read_patients
    from vouchline_clinical.inputs.arrivals import standing_alone

    found: Item | None = None
    faults = []
    for each in read_patients([Path(given)]):
        if not isinstance(each, Item):
            faults.append(f"{each.where}: {each.why}")
        elif found:
            raise InputError(
                f"{given} holds several patients. Run `patients import` on it,"
                " then screen each by the patient_id that it prints."
            )
        else:
            found = each
    if found is None:
        raise InputError(harmless("\n".join(faults[:20])) or f"{given} holds no patient.")
    for fault in faults[:20]:
        say(f"Left out {fault}")
    return standing_alone(found.content)
