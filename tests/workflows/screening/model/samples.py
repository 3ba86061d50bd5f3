"""Invented records, and criteria whose rules don't depend on the compiler."""

import base64
from datetime import UTC, datetime

from vouchline_clinical.inputs.patients import parse_patient
from vouchline_contracts.views import rules

NOW = datetime(2025, 3, 1, tzinfo=UTC)
WALKS = "She walks two miles every day."
# Too long to be shown whole.
PADDING = "\n".join(f"Visit {number} was uneventful in every respect." for number in range(60))


def unread(text):
    return rules.Unknown(text=text)


def criterion(rule, kind="inclusion", text=None):
    rule = unread(rule) if isinstance(rule, str) else rule
    text = text or getattr(rule, "text", "A criterion")
    understood = rules.how_understood(rule)
    return rules.Criterion(kind=kind, text=text, understood=understood, rule=rule, corrected=True)


def note(text):
    return parse_patient({"note": text})


def chart(*resources, **patient):
    person = {"resourceType": "Patient", "id": "p", "gender": "female", "birthDate": "1960-04-17"}
    owned = [
        {"id": f"r{number}", "subject": {"reference": "Patient/p"}} | resource
        for number, resource in enumerate(resources)
    ]
    entries = [{"resource": resource} for resource in (person | patient, *owned)]
    return parse_patient({"bundle": {"resourceType": "Bundle", "entry": entries}})


def condition(name, **fields):
    return {"resourceType": "Condition", "code": {"text": name}, "onsetDateTime": "2025"} | fields


def observation(name, value, when="2025-02-01", **fields):
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": {"text": name},
        "effectiveDateTime": when,
        "valueQuantity": {"value": value, "unit": "%"},
    } | fields


def document(text, content_type="text/plain", **fields):
    attachment = {"contentType": content_type, "data": base64.b64encode(text.encode()).decode()}
    return {
        "resourceType": "DocumentReference",
        "status": "current",
        "date": "2025-02-01T10:00:00Z",
        "content": [{"attachment": attachment}],
    } | fields
