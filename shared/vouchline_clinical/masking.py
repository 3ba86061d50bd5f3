"""Takes what names a patient out of an answer, for a caller without `identify`."""

import re
from typing import Any, TypeVar

from vouchline_clinical.records import PatientLabel
from vouchline_contracts.model import Model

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


def masked(answer: M, label: PatientLabel) -> M:
    """Without the source's id, the record number and the name, wherever they stand."""
    known = {label.source_id, label.record_number, label.name} - {label.patient_id}
    in_references = _any_of({each for each in known if len(each) >= _SHORTEST})
    # A note may be saved as "diabetes", and a quote may hold a year.
    in_prose = _any_of(
        {each for each in known if len(each) > _SHORTEST and not each.isalpha()} | {label.name}
    )
    # A patient who was merged is also cited under their other ids.
    patient = re.compile(rf"\bPatient/{re.escape(label.source_id)}(?![\w-])|^Patient/\S+$")

    def mask(value: Any) -> Any:
        match value:
            case str():
                pattern = in_references if _REFERENCE.fullmatch(value) else in_prose
                parts = (pattern.sub(WITHHELD, each) for each in patient.split(value))
                return f"Patient/{label.patient_id}".join(parts)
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


def _any_of(words: set[str]) -> re.Pattern[str]:
    choices = "|".join(map(re.escape, sorted(words - {""}, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![A-Za-z0-9])(?:{choices})(?![A-Za-z0-9])")
