"""What a server's OperationOutcomes say about data that it didn't give."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from vouchline_contracts.model import Json
from vouchline_shared.inputs.shapes import mapping, mappings, string

# What a record is made of, besides its Patient and what these link to.
RECORD_TYPES = tuple(
    """AllergyIntolerance Condition DiagnosticReport DocumentReference Encounter
    FamilyMemberHistory Immunization MedicationAdministration MedicationDispense
    MedicationRequest MedicationStatement Observation Procedure""".split()  # noqa: SIM905
)
# The types that are incomplete without a linked one.
LINKING = {
    "Medication": tuple(kind for kind in RECORD_TYPES if kind.startswith("Medication")),
    "Location": ("Encounter",),
    "Binary": ("DiagnosticReport", "DocumentReference"),
}

_CUT_SHORT = ("incomplete", "too-costly", "timeout", "transient", "throttled", "exception")
_HELD_BACK = ("suppressed", "forbidden", "security")
_EPIC = "urn:oid:1.2.840.114350."
# No results, and a parameter or a value that it ignored.
_EPICS_HARMLESS = ("4101", "4122", "59100", "59101", "59109")
_NAMED_TYPE = re.compile(rf"\b({'|'.join((*RECORD_TYPES, *LINKING))})\b")
_ID = r"([A-Za-z0-9][\w.-]*[A-Za-z0-9]|\w)"
_PATIENT = re.compile(rf"\bPatient/{_ID}")
_PATIENT_BY_ID = re.compile(rf"\bpatient(?:[ _-]?fhir)?(?:[ _-]?id)?[\s:='\"(\[#]+{_ID}", re.I)
_SEARCH = re.compile(r"(?:^|/)([A-Z][A-Za-z]{1,40})(?:/_search)?/?\?")
_SEARCHED_PATIENT = re.compile(rf"[?&](?:patient|subject)(?::Patient)?=(?:[^&]*/)?{_ID}(?:&|$)")


def is_loss(issue: Json) -> bool:
    """The server failed at a part of its work."""
    return issue.get("severity") in ("error", "fatal") or issue.get("code") in _CUT_SHORT


def concerns(outcome: Json) -> list[Json]:
    """The losses, and each warning that isn't known to be harmless."""
    return [each for each in mappings(outcome.get("issue")) if is_loss(each) or _may_withhold(each)]


def concerns_of_page(bundle: Json) -> list[Json]:
    entries = mappings(bundle.get("entry"))
    resources = [mapping(each.get("resource")) for each in entries]
    outcomes = [each for each in resources if each.get("resourceType") == "OperationOutcome"]
    is_empty = len(outcomes) == len(resources) and bundle.get("type") == "searchset"
    outcomes += [mapping(mapping(each.get("response")).get("outcome")) for each in entries]
    labels = mappings(mapping(bundle.get("meta")).get("security"))
    return [
        issue
        for outcome in outcomes
        for issue in concerns(outcome)
        # That is how some servers say "no results".
        if is_loss(issue) or not (is_empty and issue.get("code") == "not-found")
    ] + [{"code": "suppressed"} for label in labels if label.get("code") == "REDACTED"]


def types_named(issue: Json) -> set[str]:
    named = _NAMED_TYPE.findall(" ".join(_texts(issue)))
    return {kind for each in named for kind in LINKING.get(each, (each,))}


def patients_named(issue: Json) -> set[str]:
    return {*_PATIENT.findall(" ".join(_texts(issue)))} - {*RECORD_TYPES}


def possible_patients(issue: Json) -> set[str]:
    """What follows the word "patient". It is an id only if a patient has it."""
    return {each for text in _texts(issue) for each in _PATIENT_BY_ID.findall(text)}


def link_of(bundle: Json, relation: str) -> str:
    links = mappings(bundle.get("link"))
    return next((string(each.get("url")) for each in links if each.get("relation") == relation), "")


def searched(bundle: Json) -> tuple[str | None, str | None]:
    """The one type and the patient's id that a page was asked for, where its own link says."""
    link = unquote(link_of(bundle, "self"))
    kind = None if "_revinclude" in link else _SEARCH.search(link)
    patient = _SEARCHED_PATIENT.search(link)
    return kind[1] if kind else None, patient[1] if patient else None


def _may_withhold(issue: Json) -> bool:
    epics = [
        str(coding.get("code"))
        for coding in mappings(mapping(issue.get("details")).get("coding"))
        if (string(coding.get("system")) or _EPIC).startswith(_EPIC)
    ]
    if issue.get("code") in _HELD_BACK:
        return True
    # Epic says "restricted" and "over 100 results" as mere information.
    if numbers := [each for each in epics if each.isdecimal()]:
        return any(each not in _EPICS_HARMLESS for each in numbers)
    return issue.get("severity") not in ("information", "success")


def _texts(issue: Json) -> Iterator[str]:
    pending: list[object] = [issue]
    for node in pending:
        if isinstance(node, str):
            yield node
        elif isinstance(node, dict | list):
            pending += node.values() if isinstance(node, dict) else node
