"""The few FHIR resources that the invented records are made of."""

import base64
from datetime import UTC, date, datetime

from vouchline_contracts.model import Json

_TERMINOLOGY = "http://terminology.hl7.org/CodeSystem"
_TEST_DATA = {"system": f"{_TERMINOLOGY}/v3-ActReason", "code": "HTEST"}

DIABETES = ("44054006", "Type 2 diabetes mellitus")
HYPERTENSION = ("59621000", "Essential hypertension")
HBA1C = ("4548-4", "Hemoglobin A1c", "%")
EGFR = ("98979-8", "Estimated glomerular filtration rate", "mL/min/{1.73_m2}")


def this_month() -> date:
    """Results are dated back from here. From today, every new day would change each record."""
    return datetime.now(UTC).date().replace(day=1)


def bundle(patient_id: str, name: str, chart: list[Json], **traits: object) -> Json:
    patient = {"resourceType": "Patient", "id": patient_id, "meta": {"security": [_TEST_DATA]}}
    subject = {"subject": {"reference": f"Patient/{patient_id}"}}
    resources = [patient | {"name": [{"text": name}]} | traits, *(each | subject for each in chart)]
    entries = [{"resource": resource} for resource in resources]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


def record_number(value: str) -> Json:
    kind = _coded(f"{_TERMINOLOGY}/v2-0203", "MR")
    return {"type": kind, "system": "urn:vouchline:synthetic", "value": value}


def _coded(system: str, code: str, display: str | None = None) -> Json:
    return {"coding": [{"system": system, "code": code, "display": display or code}]}


def condition(name: str, disease: tuple[str, str], onset: str) -> Json:
    return {
        "resourceType": "Condition",
        "id": name,
        "clinicalStatus": _coded(f"{_TERMINOLOGY}/condition-clinical", "active"),
        "verificationStatus": _coded(f"{_TERMINOLOGY}/condition-ver-status", "confirmed"),
        "code": _coded("http://snomed.info/sct", *disease),
        "onsetDateTime": onset,
        "recordedDate": onset,
    }


def observation(name: str, test: tuple[str, str, str], value: float, day: date) -> Json:
    code, display, unit = test
    return {
        "resourceType": "Observation",
        "id": name,
        "status": "final",
        "code": _coded("http://loinc.org", code, display),
        "effectiveDateTime": f"{day}T08:30:00Z",
        "issued": f"{day}T13:00:00Z",
        "valueQuantity": {"value": value, "system": "http://unitsofmeasure.org", "code": unit},
    }


def note(name: str, text: str, day: date) -> Json:
    attachment = {"contentType": "text/plain", "data": base64.b64encode(text.encode()).decode()}
    return {
        "resourceType": "DocumentReference",
        "id": name,
        "status": "current",
        "date": f"{day}T10:00:00Z",
        "content": [{"attachment": attachment}],
    }
