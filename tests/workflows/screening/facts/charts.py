"""Builds small invented records and reads their facts."""

import base64
from datetime import UTC, datetime
from functools import cache

from vouchline_clinical.records import PatientRecord
from vouchline_clinical.terms.loading import load_terms
from vouchline_workflows.screening.roles.intake.domain import extract_facts

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
terms = cache(load_terms)


def concept(name, domain=None):
    return terms().named(name, domain).id


def coded(display, code=None, system="http://snomed.info/sct"):
    if code is None:
        return {"text": display}
    return {"coding": [{"system": system, "code": code, "display": display}]}


def status(code):
    return {"coding": [{"code": code}]}


def condition(name, **fields):
    return {"resourceType": "Condition", "code": coded(name), **fields}


def lab(loinc, value=None, unit=None, when="2026-06-10T12:00:00Z", **fields):
    quantity = {"value": value, **({"unit": unit} if unit else {})}
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": {"coding": [{"system": "http://loinc.org", "code": loinc}]},
        **({"effectiveDateTime": when} if when else {}),
        **({} if value is None else {"valueQuantity": quantity}),
        **fields,
    }


def drug(kind, state, **fields):
    named = {"medicationCodeableConcept": coded("warfarin 5 MG Oral Tablet")}
    named = {} if "medicationReference" in fields else named
    return {"resourceType": f"Medication{kind}", "status": state, **named, **fields}


def document(text, date="2026-06-01", media="text/plain", encoding="utf-8", **fields):
    attachment = {"contentType": media, "data": base64.b64encode(text.encode(encoding)).decode()}
    return {
        "resourceType": "DocumentReference",
        "status": "current",
        "date": date,
        "content": [{"attachment": attachment}],
        **fields,
    }


def record_of(*resources, aliases=None, **patient):
    patient = {"resourceType": "Patient", "gender": "female", "birthDate": "1966-03-02", **patient}
    keyed = {
        f"{resource['resourceType']}/{resource.get('id', place)}": resource
        for place, resource in enumerate(resources)
    }
    return PatientRecord(
        source_id="p",
        patient="Patient/p",
        resources={"Patient/p": patient, **keyed},
        aliases=aliases or {},
    )


def facts_of(*resources, **patient):
    return extract_facts(record_of(*resources, **patient), NOW, terms())


def note_facts(text):
    return extract_facts(PatientRecord(source_id="n", note=text), NOW, terms())


def about(facts, name):
    wanted = {
        found.id
        for domain in ("condition", "medication", "procedure")
        if (found := terms().named(name, domain))
    }
    assert wanted, f"the terminology lacks {name}"
    return [finding for finding in facts.findings if wanted & set(finding.concepts)]


def values(facts, analyte):
    return [one for one in facts.measurements if one.analyte == analyte]
