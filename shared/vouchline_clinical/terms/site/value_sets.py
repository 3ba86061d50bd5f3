"""FHIR ValueSets in JSON. Each one's codes count for the concept that its title names."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vouchline_clinical.terms.codes import system_key
from vouchline_clinical.terms.index import Domain
from vouchline_clinical.terms.site.additions import Additions, RowError
from vouchline_clinical.terms.vocabulary import Concept
from vouchline_shared.errors import InputError

_Json = dict[str, Any]
_Coding = tuple[str, str]
_DOMAIN_OF_SYSTEM: dict[str, Domain] = {
    "rxnorm": "medication",
    "loinc": "measurement",
    "cpt": "procedure",
    "icd9pcs": "procedure",
    "icd10pcs": "procedure",
}
_CAMEL_CASE_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")


def add_value_sets(additions: Additions, path: Path, text: str) -> None:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    place = ""
    try:
        for number, value_set in enumerate(_value_sets(document), 1):
            place = f", ValueSet {value_set.get('id') or number}"
            codings = _codings(value_set)
            concept = _concept(additions, value_set, codings)
            for system, code in codings:
                additions.add_code(concept, system, code)
    except RowError as error:
        raise InputError(f"{path}{place}: {error}") from None


def _value_sets(document: object) -> list[_Json]:
    if isinstance(document, dict) and document.get("resourceType") == "Bundle":
        document = [entry.get("resource") for entry in _objects(document, "entry")]
    resources = document if isinstance(document, list) else [document]
    found = [r for r in resources if isinstance(r, dict) and r.get("resourceType") == "ValueSet"]
    if not found:
        raise RowError("holds no FHIR ValueSet")
    return found


def _concept(additions: Additions, value_set: _Json, codings: list[_Coding]) -> Concept:
    domain = _DOMAIN_OF_SYSTEM.get(system_key(codings[0][0]))
    names = [str(value_set[key]).strip() for key in ("title", "name") if value_set.get(key)]
    if not names:
        raise RowError("it needs a title that names the concept")
    for name in (*names, _CAMEL_CASE_BREAK.sub(" ", names[-1])):
        if concept := additions.find(name, domain):
            return concept
    raise RowError(
        f"no {domain or 'concept'} has the id or name {names[0]!r}; change the title, "
        "or make it a synonym in a CSV file that is loaded before this one"
    )


def _codings(value_set: _Json) -> list[_Coding]:
    codings = list(_expanded(_object(value_set, "expansion")))
    if not codings:
        compose = _object(value_set, "compose")
        excluded = set(_listed(compose, "exclude"))
        codings = [coding for coding in _listed(compose, "include") if coding not in excluded]
    if not codings:
        raise RowError("it lists no codes")
    return codings


def _expanded(parent: _Json) -> Iterator[_Coding]:
    for item in _objects(parent, "contains"):
        if "code" in item and not item.get("abstract"):
            yield _coding(item.get("system"), item["code"], "expansion.contains")
        yield from _expanded(item)


def _listed(compose: _Json, key: str) -> Iterator[_Coding]:
    for at, part in enumerate(_objects(compose, key)):
        place = f"compose.{key}[{at}]"
        if part.get("filter") or part.get("valueSet") or not part.get("concept"):
            raise RowError(f"{place} selects codes by a rule; give the ValueSet with its expansion")
        for concept in _objects(part, "concept"):
            yield _coding(part.get("system"), concept.get("code"), place)


def _coding(system: object, code: object, place: str) -> _Coding:
    if not (isinstance(system, str) and system.strip() and isinstance(code, str) and code.strip()):
        raise RowError(f"{place} needs a system and a code, both as strings")
    return system.strip(), code.strip()


def _object(parent: _Json, key: str) -> _Json:
    value = parent.get(key) or {}
    if not isinstance(value, dict):
        raise RowError(f"{key} must be an object")
    return value


def _objects(parent: _Json, key: str) -> list[_Json]:
    values = parent.get(key) or []
    if not (isinstance(values, list) and all(isinstance(value, dict) for value in values)):
        raise RowError(f"{key} must be a list of objects")
    return values
