"""Takes what names a patient out of an answer, for a caller without `identify`."""

import calendar
import re
from typing import Any, TypeVar

from vouchline_clinical.records import PatientLabel
from vouchline_contracts.model import Model
from vouchline_contracts.views.values import Evidence

M = TypeVar("M", bound=Model)
WITHHELD = "[withheld]"
# Anything shorter, such as the id "3", would be found in values that have nothing to do with it.
_SHORTEST = 4
_REFERENCE = re.compile(r"[A-Z][A-Za-z]+/\S+")
# A caller's own names for runs, a trial's words, and times. Any other field is searched.
_KEPT = frozenset(
    {"thread_id", "supersedes", "superseded_by", "effective_time", "available_time"}
    | {"trial_id", "trial_version", "title", "text", "rule", "version", "source_version"}
)
BIRTH_DATE_PATH = "/birthDate"
_MONTH = rf"(?:{'|'.join(calendar.month_abbr[1:])})[a-z]*"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_GAP = r"(?:[\s,./-]|\bof\b){0,5}"
# A date that a note calls one of birth, with any markup between the two.
BORN = re.compile(
    r"(?i)(?P<label>\b(?:dob|d\.o\.b|date of birth|birth ?date|born(?: on)?)"
    r"(?:[\s.:*=|(),-]|<[^<>]{1,200}>|&#?\w{1,8};|is\b){0,40})"
    rf"(?P<date>\d{{1,4}}[-/.]\w{{1,9}}[-/.]\d{{1,4}}|\d\d?[-/.]\d{{4}}"
    rf"|(?:{_DAY}{_GAP})?{_MONTH}{_GAP}(?:{_DAY}\b{_GAP})?\d{{2,4}}"
    r"|\d{6,8}|(?:19|20)\d\d(?:[-/]\d\d)?)"
)


def masked(answer: M, label: PatientLabel) -> M:
    """Without the source's id, record number, name and birth date, wherever they stand."""
    known = {label.source_id, label.record_number, label.name} - {label.patient_id}
    in_references = _any_of({each for each in known if len(each) >= _SHORTEST})
    # A note may be saved as "diabetes", and a quote may hold a year.
    in_prose = _any_of(
        {each for each in known if len(each) > _SHORTEST and not each.isalpha()} | {label.name}
    )
    # A patient who was merged is also cited under their other ids.
    patient = re.compile(rf"\bPatient/{re.escape(label.source_id)}(?![\w-])|^Patient/\S+$")
    birth_date = _spellings_of(label.birth_date)

    def mask(value: Any) -> Any:
        match value:
            case str():
                pattern = in_references if _REFERENCE.fullmatch(value) else in_prose
                parts = (pattern.sub(WITHHELD, each) for each in patient.split(value))
                parts = (
                    birth_date.sub(WITHHELD, BORN.sub(rf"\g<label>{WITHHELD}", each))
                    for each in parts
                )
                return f"Patient/{label.patient_id}".join(parts)
            case Evidence(path=path) if path == BIRTH_DATE_PATH:
                return value.model_copy(update={"source": mask(value.source), "quote": WITHHELD})
            case Model():
                fields = {name: mask(each) for name, each in value if name not in _KEPT}
                if "source_id" in fields:
                    fields["source_id"] = type(value).model_fields["source_id"].default
                return value.model_copy(update=fields)
            case dict():
                return {mask(key): mask(each) for key, each in value.items()}
            case tuple() | list():
                return type(value)(map(mask, value))
        return value

    hidden: M = mask(answer)
    return hidden


def _spellings_of(iso_date: str) -> re.Pattern[str]:
    """A year or a month alone would be found in other dates."""
    whole = re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)", iso_date)
    if whole is None:
        return _any_of(set())
    year, month, day = map(int, whole.groups())
    y, d = rf"(?:{year}|{year % 100:02})", rf"0?{day}(?:st|nd|rd|th)?"
    m = rf"(?:0?{month}|{calendar.month_abbr[month]}[a-z]*)"
    gap = r"(?:[\s,./年月-]|\bof\b){1,5}"
    orders = (gap.join(each) for each in ((str(year), m, d), (d, m, y), (m, d, y)))
    choices = "|".join([*orders, "".join(whole.groups())])
    return re.compile(rf"(?i)(?<![a-z0-9])(?:{choices})(?![a-z0-9])")


def _any_of(words: set[str]) -> re.Pattern[str]:
    choices = "|".join(map(re.escape, sorted(words - {""}, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![A-Za-z0-9])(?:{choices})(?![A-Za-z0-9])")
