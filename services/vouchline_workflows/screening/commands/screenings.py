"""`screen`, `evidence`, `unread` and `log`."""

import json
import os
import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from vouchline_clinical.records import SourceView
from vouchline_contracts.model import Json
from vouchline_sdk.cli import (
    Api,
    Moment,
    Positive,
    Whole,
    as_json,
    finish,
    harmless,
    print_json,
    read_by,
    say,
)
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.models.api import LogLine


def _place(text: str) -> Json:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        raise ValueError(f"{text} is no place like 42.36,-71.06") from None
    return {"latitude": latitude, "longitude": longitude}


def screen(
    patient: str,
    /,
    *,
    trial: list[str] | None = None,
    top: Whole | None = None,
    as_of: Moment | None = None,
    thread_id: str | None = None,
    include_closed: bool = False,
    supersedes: str | None = None,
    near: Annotated[Any, read_by(_place, "LAT,LON")] = None,
    within: float | None = None,
) -> int:
    """
    :param patient: A file, or an imported patient's id.
    :param trial: Assess this trial, whatever its status.
    :param top: Trials to find (10, or none beside --trial).
    :param as_of: Use only what was known by then.
    :param thread_id: Your name for the run.
    :param include_closed: Offer trials that aren't recruiting.
    :param supersedes: The thread of the run that this one replaces.
    :param near: Only trials that recruit near here.
    :param within: How near, in kilometres (100).
    """
    body = _patient(patient) | {
        "thread_id": thread_id,
        "trials": trial,
        "top": top,
        "as_of": as_of,
        "include_closed": include_closed,
        "supersedes": supersedes,
    }
    if near:
        body["near"] = near | ({} if within is None else {"km": within})
    elif within is not None:
        raise InputError("--within needs --near.")
    api = Api()
    return finish(api.settled(api.call("POST", "/v1/screenings", body)))


def evidence(
    thread: str,
    trial: str,
    number: Positive,
    /,
    *,
    citation: Positive = 1,
    lead: Positive | None = None,
) -> None:
    """
    :param number: The criterion's, as `show` prints it.
    :param citation: Which of its citations (1).
    :param lead: One of its leads, in place of a citation.
    """
    answer = Api().call(
        "GET",
        "/v1/evidence",
        thread_id=thread,
        trial=trial,
        criterion=number - 1,
        citation=(lead or citation) - 1,
        lead=bool(lead),
    )
    if lead:
        say("This is a lead, not proof.")
    _print_source(SourceView.model_validate(answer))


def unread(
    thread: str, part: Positive, /, *, entry: Positive = 1, save: Path | None = None
) -> None:
    """
    :param part: Its number, as `show` prints it.
    :param entry: Which of its entries (1).
    :param save: Write the attachment to this new file.
    """
    api = Api()
    place = {"thread_id": thread, "part": part - 1, "entry": entry - 1}
    if save:
        with api.stream("GET", "/v1/unread/file", **place) as answer:
            _save(answer.read(), save)
        if as_json():
            print_json({"saved": str(save)})
        return
    source = api.get(SourceView, "/v1/unread", **place)
    if source.file and not (as_json() or source.passage):
        cited = source.evidence
        print(harmless(f"{cited.source}, {cited.effective_time or 'undated'}: {cited.quote}"))
        say(f"It is a file. To read it, add --save {source.file}")
    else:
        _print_source(source)


def log(*, trial: str | None = None, csv: bool = False, fhir: bool = False) -> None:
    """
    :param trial: Only this trial's entries.
    :param csv: For a spreadsheet.
    :param fhir: The referrals, as ResearchSubject resources.
    """
    if csv and fhir:
        raise InputError("Give --csv or --fhir, and not both.")
    api = Api()
    if csv or fhir:
        return api.save("/v1/screening-log.csv" if csv else "/v1/referrals", trial=trial)
    entries: list[Json] = []
    while page := api.call("GET", "/v1/screening-log", offset=len(entries), trial=trial):
        entries += page
    if as_json():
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


def _save(data: bytes, path: Path) -> None:
    try:
        with open(path, "xb", opener=partial(os.open, mode=0o600)) as file:
            file.write(data)
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}.") from None
    say(f"Saved {path}. It holds patient data.")


def _print_source(source: SourceView) -> None:
    cited = source.evidence
    if as_json():
        print_json(source)
    elif source.passage:
        say(f"{cited.source}, {cited.effective_time or 'undated'}. The quote is within [[ ]].")
        print(harmless("{}[[{}]]{}".format(*source.passage)))
    else:
        say(f"{cited.source}, {cited.effective_time or 'undated'}: {cited.quote}")
        print(harmless(json.dumps(source.resource, indent=2, ensure_ascii=False)))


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
