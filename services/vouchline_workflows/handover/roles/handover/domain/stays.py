"""Finds the patient and the encounter that are meant. Messages may name a source's ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from vouchline_clinical.fhir.shapes import at, members, string
from vouchline_clinical.fhir.times import Timed, read_period
from vouchline_clinical.fhir.wards import has_shifted_dates
from vouchline_clinical.inputs.charts import Chart, sort_by_patient
from vouchline_clinical.inputs.fhir_entries import Entry
from vouchline_clinical.records import PatientRecord
from vouchline_contracts.model import Json
from vouchline_shared.errors import InputError
from vouchline_shared.prose import some_of
from vouchline_workflows.handover.models.api import CLOCKS_DIFFER, FUTURE_CUTOFF, zone_named
from vouchline_workflows.handover.models.summary import Window

_NEVER_HAPPENED = ("entered-in-error", "cancelled")
_INPATIENT = ("IMP", "ACUTE", "NONAC")
_MOST_LISTED = 10


class NoSuchStay(InputError):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Stay:
    key: str
    encounter: Json
    # By key: it, and the others of the same stay if those were asked for.
    shown: dict[str, Json]
    # Those others, if they weren't, as far as they overlap the window.
    linked: tuple[str, ...]


def chart_of(entries: Sequence[Entry], patient: str | None, encounter: str | None) -> Chart:
    charts, _ = sort_by_patient(entries)
    ids = [chart.entries[0].key.partition("/")[2] for chart in charts]
    if not charts:
        raise NoSuchStay("unknown_patient", "The source holds no such Patient resource.")
    if patient:
        charts = [each for each in charts if each.entries[0].key == _key("Patient", patient)]
        if not charts:
            message = f"The source has no patient {patient}. It has {_listed(ids)}."
            raise NoSuchStay("unknown_patient", message)
    elif encounter and len(charts) > 1:
        wanted = _key("Encounter", encounter)
        charts = [each for each in charts if any(one.key == wanted for one in each.entries)]
        if not charts:
            raise NoSuchStay("unknown_encounter", f"The source has no encounter {encounter}.")
    if len(charts) > 1:
        message = f"The source holds several patients, so name one: {_listed(ids)}."
        if patient:
            message = f"The source holds different people under the id {patient}."
        raise NoSuchStay("which_patient", message)
    return charts[0]


def check_cutoff(record: PatientRecord, window: Window, now: datetime) -> None:
    """A page for a time to come would show hours in which nothing seems to have happened."""
    if window.cutoff > now + CLOCKS_DIFFER and not has_shifted_dates(record, now):
        raise NoSuchStay("future_cutoff", FUTURE_CUTOFF)


def stay_in(record: PatientRecord, wanted: str | None, window: Window, *, whole: bool) -> Stay:
    encounters = {
        key: each
        for key, each in record.resources.items()
        if key.startswith("Encounter/") and "~" not in key
        if each.get("status") not in _NEVER_HAPPENED
    }
    parents = {key: key_of(record.aliases, each.get("partOf")) for key, each in encounters.items()}
    key = _key("Encounter", wanted) if wanted else _at_cutoff(encounters, parents, window)
    if key not in encounters:
        message = f"This patient has no encounter {wanted}, but {_listed([*encounters])}."
        raise NoSuchStay("unknown_encounter", message)
    top = _top(key, parents)
    family = {each: encounters[each] for each in encounters if _top(each, parents) == top}
    if whole:
        return Stay(key, encounters[key], family, ())
    linked = [
        other
        for other, each in family.items()
        if other != key and overlaps(period_of(each, window), window)
    ]
    return Stay(key, encounters[key], {key: encounters[key]}, tuple(sorted(linked)))


def key_of(aliases: dict[str, str], reference: object, kind: str = "Encounter") -> str | None:
    """What a reference names, whether or not the source holds that. None if it names nothing."""
    address = string(reference, "reference") or (reference if isinstance(reference, str) else "")
    if not address:
        identifier = at(reference, "identifier")
        return token_of(identifier, kind) if string(identifier, "value") else None
    address = address.partition("/_history/")[0]
    if address in aliases:
        return aliases[address]
    if address.startswith("urn:uuid:") or "/" not in address and "?" not in address:
        return f"{kind}/{address.removeprefix('urn:uuid:')}"
    return address if "?" in address else "/".join(address.split("/")[-2:])


def token_of(identifier: object, kind: str = "Encounter") -> str:
    return f"{kind}?identifier={string(identifier, 'system') or ''}|{string(identifier, 'value')}"


def tokens_of(encounter: Json) -> set[str]:
    return {token_of(each) for _, each in members(encounter, "identifier") if string(each, "value")}


def period_of(encounter: Json, window: Window) -> Timed:
    return read_period(encounter.get("period"), zone_named(window.timezone))


def overlaps(period: Timed, window: Window) -> bool:
    is_over = period.end is not None and period.end.latest < window.start
    return not is_over and not period.begins_after(window.cutoff)


def covers_cutoff(encounter: Json, window: Window) -> bool:
    period = period_of(encounter, window)
    if encounter.get("status") == "finished" and not period.end:
        return False
    is_over = period.end is not None and period.end.latest < window.cutoff
    return not is_over and not period.begins_after(window.cutoff)


def _at_cutoff(encounters: dict[str, Json], parents: dict[str, str | None], window: Window) -> str:
    if not encounters:
        raise NoSuchStay("unknown_encounter", "The source holds no encounter of this patient.")
    current = [
        key
        for key, each in encounters.items()
        if covers_cutoff(each, window) and each.get("status") != "planned"
    ]
    outermost = [key for key in current if parents[key] not in current]
    admitted = [key for key in outermost if at(encounters[key], "class", "code") in _INPATIENT]
    choices = admitted or outermost or [*encounters]
    if len(choices) > 1:
        how_many = "Several encounters are" if current else "No encounter is"
        message = f"{how_many} under way at the cutoff, so name one: {_listed(choices)}."
        raise NoSuchStay("which_encounter", message)
    return choices[0]


def _top(key: str, parents: dict[str, str | None]) -> str:
    passed = [key]
    while (parent := parents.get(passed[-1])) and parent not in passed:
        passed.append(parent)
    return passed[-1]


def _key(kind: str, written: str) -> str:
    return f"{kind}/{written.removeprefix(f'{kind}/')}"


def _listed(keys: Sequence[str]) -> str:
    return some_of((key.rpartition("/")[2] for key in keys), _MOST_LISTED) or "none"
