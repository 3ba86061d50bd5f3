"""What can still be told of a line or a file that couldn't be read."""

import re
from pathlib import PurePath

from vouchline_clinical.inputs.fhir_entries import LEFT_OUT
from vouchline_clinical.inputs.outcomes import LINKING, RECORD_TYPES

_TYPE = re.compile(r'"resourceType"\s*:\s*"(\w+)"')
_PATIENT = re.compile(r'"reference"\s*:\s*"((?:[^"]{1,300}/)?Patient/[^"]{1,100})"')


def types_in_line(line: str) -> set[str]:
    return {*_TYPE.findall(line)}


def patients_in_line(line: str) -> list[str]:
    return sorted({*_PATIENT.findall(line)})


def names_all_it_lost(line: str) -> bool:
    """Where a file ends within a line, any number of lines may have followed."""
    return line.endswith("\n") and len(_PATIENT.findall(line)) >= max(len(_TYPE.findall(line)), 1)


def types_in_name(file: str) -> set[str]:
    name, known = PurePath(file).name.lower(), (*RECORD_TYPES, *LINKING, *LEFT_OUT, "Patient")
    named = {kind for kind in known if re.search(rf"\b{kind.lower()}s?(\b|_|\d)", name)}
    return named if "json" in name else set()


def left_open_by(types: set[str]) -> set[str]:
    """A lost Patient may have told of a death, and what has no known type of anything."""
    if not types or "Patient" in types:
        return {*RECORD_TYPES}
    return {each for kind in types for each in LINKING.get(kind, (kind,))} & {*RECORD_TYPES}
