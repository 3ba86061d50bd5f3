"""`handover` and `handovers …`."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from cyclopts import Parameter
from pydantic import ValidationError

from vouchline_contracts.model import Json
from vouchline_sdk.cli import (
    Api,
    as_json,
    console,
    harmless,
    print_json,
    print_result,
    quoted,
    say,
    table,
)
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_workflows.handover.models.api import (
    Asked,
    HandoverView,
    WardLine,
    WardView,
    ward_path,
)
from vouchline_workflows.handover.models.summary import SECTIONS, Item, Summary, Window
from vouchline_workflows.handover.models.words import Words, local_time

_IMPORTED = re.compile(r"p[0-9a-f]{32}|synthetic-[a-z0-9-]+")
Language = Literal["en", "zh"]


def make(
    source: str | None = None,
    /,
    *,
    cutoff: str,
    patient: str | None = None,
    encounter: str | None = None,
    ward: str | None = None,
    timezone: str | None = None,
    hours: float = 24,
    whole_stay: bool = False,
    others: Annotated[list[str] | None, Parameter(name="--from")] = None,
    live: bool = False,
    on_failure: Literal["incomplete", "refuse"] = "incomplete",
    thread_id: str | None = None,
    language: Language = "en",
) -> None:
    """
    :param source: A path or a FHIR server's URL. Default: an import, or the site's server.
    :param cutoff: The time at which the window ends.
    :param patient: The source's id, or an imported patient's.
    :param encounter: Default: the one under way at the cutoff.
    :param ward: This ward's imported patients at the cutoff.
    :param timezone: Such as Asia/Shanghai.
    :param hours: The window's length (24).
    :param whole_stay: With its intensive-care and emergency parts.
    :param others: SECTION=PATH or SECTION=FHIR_URL, for a section with a source of its own.
    :param live: Read an imported patient from the site's servers.
    :param on_failure: What to do when a source fails. Default: incomplete.
    :param thread_id: Your name for the run.
    """
    asked = _asked(
        cutoff=cutoff,
        timezone=timezone,
        hours=hours,
        whole_stay=whole_stay,
        on_failure=on_failure,
        live=live,
    )
    body = asked.model_dump()
    if ward:
        if source or patient or encounter or others:
            raise InputError("--ward takes no source, patient or encounter.")
        api = Api()
        view = api.post(WardView, "/v1/handovers/wards", body | {"ward": ward})
        return _print_ward(api, view, language)
    body |= _whose(source, patient, encounter, others or [], asked.window)
    body |= {"encounter": encounter, "thread_id": thread_id}
    api = Api()
    _print(api, _finished(api, api.call("POST", "/v1/handovers", body)), language)


def show(thread: str, /, *, language: Language = "en") -> None:
    api = Api()
    _print(api, _finished(api, api.call("GET", _path(thread))), language)


def acknowledge(thread: str, /, *, language: Language = "en") -> None:
    view = Api().post(HandoverView, f"{_path(thread)}/acknowledge")
    print_result(view, f"Acknowledged by {', '.join(each.name for each in view.acknowledged)}.")


def reproduce(thread: str, /, *, language: Language = "en") -> None:
    api, path = Api(), _path(thread)
    first = _finished(api, api.call("GET", path))
    again = _finished(api, api.call("POST", f"{path}/reproduce"))
    _print(api, again, language)
    if any(getattr(first, name) != getattr(again, name) for name in Summary.model_fields):
        raise VouchlineError("This release makes another page of that snapshot.")
    say("It is the same page as before.")


def _asked(**given: Any) -> Asked:
    try:
        return Asked(**given)
    except ValidationError as error:
        first = error.errors()[0]
        said = first["msg"].removeprefix("Value error, ").replace("a timezone", "--timezone")
        raise InputError("".join(f"--{name}: " for name in first["loc"]) + said) from None


def _whose(
    source: str | None,
    patient: str | None,
    encounter: str | None,
    others: list[str],
    window: Window,
) -> Json:
    if not source:
        if not patient or others:
            raise InputError("Name a file or a server. Without one, give --patient or --ward.")
        return {"patient_id" if _IMPORTED.fullmatch(patient) else "patient": patient}
    from vouchline_workflows.handover.commands import sources
    from vouchline_workflows.handover.tools import StayQuery

    further = sources.further_sources(others)
    sections = tuple(name for name in SECTIONS if name not in further)
    query = StayQuery(patient=patient or "", sections=sections, window=window)
    main, patient = sources.read_main(source, patient, encounter, query)
    sources.check_stay(main, patient, encounter, window)
    more = [sources.read_further(where, patient, name, window) for name, where in further.items()]
    return {"patient": patient, "sources": [dict(each) for each in (main, *more)]}


def _path(thread_id: str) -> str:
    return f"/v1/handovers/{quoted(thread_id)}"


def _finished(api: Api, answer: Any) -> HandoverView:
    while answer.get("status") == "running":
        answer = api.call("GET", _path(answer["thread_id"]))
    return HandoverView.model_validate(answer)


def _print(api: Api, view: HandoverView, language: Language) -> None:
    if as_json():
        return print_json(view)
    _print_page(view, Words(language))
    say(f"Thread {view.thread_id}. The page: {api.url}/handovers/{view.run_id}")


def _print_ward(api: Api, ward: WardView, language: Language) -> None:
    if as_json():
        return print_json(ward)
    words = Words(language)
    if ward.out_of_scope:
        print(words.label("out_of_scope").format(ward.out_of_scope))
    print(words.label("order_of_patients"))
    for line in ward.patients:
        said = (
            f"{words.concern(concern)}: {', '.join(names)}" if names else words.concern(concern)
            for concern, names in line.concerns.items()
        )
        print(harmless(f"- {_who(line)}: {'; '.join(said) or words.label('nothing_flagged')}"))
    print()
    for line in ward.patients:
        if line.handover:
            _print_page(line.handover, words)
        else:
            print(harmless(f"{_who(line)}: {line.problem}"), end="\n\n")
    path = ward_path([each.run_id for each in ward.patients], ward.out_of_scope)
    say(f"The page: {api.url}{path}")


def _who(line: WardLine) -> str | None:
    known_as = line.handover.patient_id if line.handover else line.coded_id
    return line.identity.name if line.identity and line.identity.name else known_as


def _print_page(view: HandoverView, words: Words) -> None:
    out, label = console(), words.label
    name = view.identity.name if view.identity else ""
    who = f"{name} ({view.patient_id})" if name else view.patient_id
    heading = (who, view.location, f"{label('encounter')} {view.encounter_id}")
    out.print(harmless(" · ".join(filter(None, heading))), style="bold")
    times = (f"{each:%Y-%m-%d %H:%M}" for each in (view.window_start, view.cutoff_time))
    out.print(f"{' → '.join(times)} {view.timezone}")
    if not view.complete:
        out.print(label("incomplete"), style="bold red")
    out.print(f"\n{label('to_confirm')}", style="bold")
    for each in view.to_confirm:
        about = each.display or label(each.section or each.source_record_id or "")
        out.print(harmless(f"- {about}: {words.reason(each.reason)}"))
    if not view.to_confirm:
        out.print(label("nothing_to_confirm"))
    for title, section in view.sections.items():
        out.print(f"\n{label(title)}", style="bold")
        for notice in words.notices(view, title):
            out.print(notice, style="bold red")
        if statement := words.statement(section.statement):
            out.print(statement)
        if section.items:
            out.print(_table(section.items, view, words))
        if section.left_out:
            out.print(words.left_out(section))
    out.print(f"\n{label('disclaimer')}\n")


def _table(items: Sequence[Item], view: Summary, words: Words) -> object:
    headings = [words.label(each) for each in ("happened", "available", "item", "value")]
    made = table(*headings, "", wide=(*headings[2:], ""))
    for each in items:
        times = (local_time(time, view) for time in (each.effective_time, each.available_time))
        said = (", ".join(map(words.label, each.flags)), words.remarks(each, view))
        cells = (*times, each.display, each.value or "", "; ".join(filter(None, said)))
        made.add_row(*map(harmless, cells))
    return made
