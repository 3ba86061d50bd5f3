def resource(kind, resource_id, patient=None, **fields):
    owner = {"subject": {"reference": f"Patient/{patient}"}} if patient else {}
    return {"resourceType": kind, "id": resource_id} | owner | fields


def observation(resource_id, patient="ann", category="laboratory", **fields):
    categories = [{"coding": [{"code": category}]}]
    return (
        resource("Observation", resource_id, patient, status="final", category=categories) | fields
    )


def order(resource_id, drug):
    drug = {"reference": drug}
    return resource(
        "MedicationRequest", resource_id, "ann", status="active", medicationReference=drug
    )


def keys(record):
    return ["{resourceType}/{id}".format(**entry["resource"]) for entry in record.bundle["entry"]]


TWO_PATIENTS = [
    resource("Patient", "ann", identifier=[{"system": "urn:mrn", "value": "17"}]),
    resource("Patient", "bo"),
    resource("Condition", "asthma", "ann"),
    *(observation(f"lab{number}") for number in range(4)),
    observation("pulse", category="vital-signs"),
    observation("bo-lab", "bo"),
    order("order", "Medication/mixture"),
    resource(
        "Medication", "mixture", ingredient=[{"itemReference": {"reference": "Medication/part"}}]
    ),
    resource("Medication", "part"),
    resource("Medication", "unused"),
]
ANNS = [
    "Patient/ann",
    "Condition/asthma",
    "Medication/mixture",
    "Medication/part",
    "MedicationRequest/order",
    *(f"Observation/lab{number}" for number in range(4)),
    "Observation/pulse",
]
