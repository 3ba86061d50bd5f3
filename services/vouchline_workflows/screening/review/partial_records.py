"""Whether a record that came with a request leaves out some of its patient's stored chart."""

from vouchline_clinical.fhir.chart import Chart
from vouchline_clinical.fhir.statuses import is_void
from vouchline_clinical.inputs.versions import is_later
from vouchline_clinical.records import PatientRecord
from vouchline_contracts.model import Json, content_digest

_NOT_CLINICAL = (
    "Patient",
    "Location",
    "Organization",
    "Practitioner",
    "PractitionerRole",
    "Provenance",
)


def lacks_some_of(sent: PatientRecord, stored: PatientRecord) -> bool:
    """An entry is there if it says the same under any id, or is known to be a later version."""
    if stored.note and stored.note not in (sent.note or ""):
        return True
    differing = [
        each
        for each in Chart(stored)
        if each.type not in _NOT_CLINICAL and sent.resources.get(each.key) != each.content
        if not is_void(each) and not is_later(sent.resources.get(each.key, {}), each.content)
    ]
    said = {_said(each) for each in sent.resources.values()} if differing else set()
    return any(_said(each.content) not in said for each in differing)


def _said(resource: Json) -> str:
    return content_digest(
        {key: each for key, each in resource.items() if key not in ("id", "meta")}
    )
