"""What a Patient resource says about who it is, and whether that person is invented."""

import re

from vouchline_clinical.inputs.fhir_entries import Entry, key_in
from vouchline_clinical.names import names_of
from vouchline_contracts.model import Json, content_digest
from vouchline_shared.inputs.shapes import mapping, mappings, string
from vouchline_shared.text import folded

_SYNTHETIC_TAG = re.compile(r"htest|synthetic|synthea.*", re.IGNORECASE)
_SYNTHEA = re.compile(r"synthetichealth(\.github\.io)?/synthea")


def traits_of(patient: Json) -> dict[str, str]:
    values: dict[str, set[str]] = {}
    for identifier in mappings(patient.get("identifier")):
        if value := folded(string(identifier.get("value"))):
            system = string(identifier.get("system")).lower().rstrip("/")
            values.setdefault(f"identifier:{system}", set()).add(value.replace(" ", ""))
    traits = {name: ",".join(sorted(each)) for name, each in values.items()}
    traits["name"] = " ".join(sorted(folded("".join(names_of(patient)[:1])).split()))
    traits["birth_date"] = string(patient.get("birthDate"))[:10]
    traits["sex"] = string(patient.get("gender")).lower().replace("unknown", "")
    return {name: value for name, value in traits.items() if value}


def person_of(entry: Entry) -> str:
    """Equal for two copies or versions of one Patient, but not for two people who share an id."""
    traits = traits_of(entry.resource)
    if entry.server:
        return content_digest([entry.server, entry.key, traits.get("birth_date")])
    if any(name.startswith("identifier:") for name in traits):
        # With an identifier to go by, another name or sex is a change or a slip.
        traits = {name: value for name, value in traits.items() if name not in ("name", "sex")}
    return content_digest([entry.key, traits])


def death_in(patient: Json) -> Json:
    """The fields that say that the patient has died."""
    said = {name: each for name, each in patient.items() if name.startswith("deceased")}
    return {name: each for name, each in said.items() if each and each != "false"}


def linked_ids(patient: Json, kind: str) -> set[str]:
    """The ids of the Patients that this one `replaces`, or is `replaced-by`."""
    links = (each for each in mappings(patient.get("link")) if each.get("type") == kind)
    addresses = (string(mapping(each.get("other")).get("reference")) for each in links)
    keys = (key_in(each) or each.replace("urn:uuid:", "Patient/") for each in addresses)
    return {key.removeprefix("Patient/") for key in keys if key.startswith("Patient/")}


def is_marked_synthetic(resource: Json) -> bool:
    meta = mapping(resource.get("meta"))
    tags = mappings(meta.get("tag")) + mappings(meta.get("security"))
    origins = [
        *(each.get("system") for each in mappings(resource.get("identifier"))),
        *(each.get("url") for each in mappings(resource.get("extension"))),
        mapping(resource.get("text")).get("div"),
    ]
    return any(_SYNTHETIC_TAG.fullmatch(string(tag.get("code"))) for tag in tags) or any(
        _SYNTHEA.search(string(origin)) for origin in origins
    )
