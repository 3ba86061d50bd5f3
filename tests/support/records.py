"""Small invented records."""

from uuid import uuid4

TRIAL = "SYNTHETIC-T2D-01"


def bundle(patient_id=None, hba1c=8.0, **patient):
    patient_id = patient_id or uuid4().hex
    subject = {"subject": {"reference": f"Patient/{patient_id}"}}
    resources = [
        {"resourceType": "Patient", "id": patient_id, "gender": "male", "birthDate": "1961-07-09"}
        | patient,
        {
            "resourceType": "Condition",
            "id": f"c-{patient_id}",
            "code": {"coding": [{"system": "http://snomed.info/sct", "code": "44054006"}]},
            "onsetDateTime": "2015-01-01",
        }
        | subject,
        {
            "resourceType": "Observation",
            "id": f"o-{patient_id}",
            "status": "final",
            "code": {"coding": [{"system": "http://loinc.org", "code": "4548-4"}]},
            "effectiveDateTime": "2024-02-01T09:00:00Z",
            "valueQuantity": {"value": hba1c, "unit": "%"},
        }
        | subject,
    ]
    return {
        "resourceType": "Bundle",
        "type": "collection",
        "entry": [{"resource": resource} for resource in resources],
    }


def study(
    trial_id, condition, status="RECRUITING", criteria="Inclusion Criteria:\n* Age 18 or older"
):
    return {
        "protocolSection": {
            "identificationModule": {"nctId": trial_id, "briefTitle": f"A study of {condition}"},
            "statusModule": {"overallStatus": status},
            "conditionsModule": {"conditions": [condition]},
            "eligibilityModule": {"eligibilityCriteria": criteria},
        }
    }


def verdict(run, beginning):
    (found,) = (c for c in run["candidates"][0]["criteria"] if c["text"].startswith(beginning))
    return found
