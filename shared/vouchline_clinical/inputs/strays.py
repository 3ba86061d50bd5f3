"""Reports clinical resources that belong to no patient of the input, once for each file."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from vouchline_clinical.inputs.fhir_entries import Entry
from vouchline_shared.inputs.items import Rejection

Cause = Literal["absent", "ambiguous", "unnamed", "untyped", "outcome"]

_EXPLANATIONS: dict[Cause, str] = {
    "absent": "their patient is not in the input; if they are changes to patients who are "
    "imported already, import them alone, or with the name of their source",
    "ambiguous": "Patient resources that differ in who they are share "
    "their patient's id; keep one, or give each source a folder",
    "unnamed": "no patient is named",
    "untyped": '"resourceType" is missing, or not spelled as in FHIR, such as "Bundle"',
    "outcome": "the source reported a warning or an error, or a next page that is absent, "
    "so its data may be incomplete",
}


def cause_of(entry: Entry) -> Cause:
    if not entry.type:
        return "untyped"
    if entry.type == "OperationOutcome":
        return "outcome"
    return "absent" if entry.owner else "unnamed"


class Strays:
    def __init__(self) -> None:
        self._found: dict[tuple[str, Cause], tuple[str, Counter[str]]] = {}

    def add(self, file: str, where: str, resource_type: str, cause: Cause) -> None:
        _, types = self._found.setdefault((file, cause), (where, Counter()))
        types[resource_type or "of no known type"] += 1

    def rejections(self) -> Iterator[Rejection]:
        for (_, cause), (first, types) in self._found.items():
            listed = ", ".join(f"{count} {name}" for name, count in types.most_common())
            yield Rejection(first, f"left out {listed}: {_EXPLANATIONS[cause]}")
