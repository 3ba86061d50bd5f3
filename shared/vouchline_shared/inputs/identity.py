"""What a Patient resource says about who it is, and whether that person is invented."""

import re

from vouchline_contracts.model import Json, content_digest
from vouchline_shared.clinical.names import folded, names_of
from vouchline_shared.inputs.fhir_entries import Entry
from vouchline_shared.inputs.shapes import mapping, mappings, string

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
