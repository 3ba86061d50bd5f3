"""Small invented records, and citations written as a dishonest assessor might write them."""

from datetime import UTC, datetime

from tests.clinical.readers.samples import about, bundle, patient
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_contracts.model import content_digest
from vouchline_contracts.views.values import Evidence

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)


def chart(*resources, **demographics):
    person = patient(**{"gender": "female", "birthDate": "1966-03-02", **demographics})
    return parse_patient({"bundle": bundle(person, *resources)})


def note(text):
    return parse_patient({"note": text})


def condition(name, key="c", **fields):
    return about("Patient/p", key, code={"text": name}, **fields)


def order(name, **fields):
    usual = {"status": "active", "intent": "order", "authoredOn": "2026-05-01"}
    drug = {"medicationCodeableConcept": {"text": name}}
    return about("Patient/p", "m", "MedicationRequest", **usual | drug | fields)


def lab(name, value, unit, key="o", comparator=None, **fields):
    quantity = {"value": value, "unit": unit} | ({"comparator": comparator} if comparator else {})
    usual = {"status": "final", "effectiveDateTime": "2026-06-10T08:00:00Z"}
    result = {"code": {"text": name}, "valueQuantity": quantity}
    return about("Patient/p", key, "Observation", **usual | result | fields)


def status(code):
    return {"coding": [{"code": code}]}


def citing(record, what):
    """A true citation: of a phrase of the note, a Patient's field, or a resource's content."""
    if record.note:
        start = record.note.index(what)
        version = content_digest(record.note)[:16]
        return Evidence(source="note", version=version, quote=what, span=(start, start + len(what)))
    source = next((key for key in record.resources if key.endswith(f"/{what}")), record.patient)
    resource = record.resources[source]
    if source == record.patient:
        path, quote = f"/{what}", resource[what]
    elif value := resource.get("valueQuantity"):
        amount = f"{value.get('comparator', '')}{value['value']}"
        path, quote = "/valueQuantity", f"{amount} {value['unit']}"
    elif "condition" in resource:
        path, quote = "/condition/0/code", resource["condition"][0]["code"]["text"]
    else:
        field = "code" if "code" in resource else "medicationCodeableConcept"
        path, quote = f"/{field}", resource[field]["text"]
    return Evidence(source=source, version=content_digest(resource)[:16], quote=quote, path=path)
