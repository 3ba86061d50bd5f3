import base64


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


def document(resource_id, *attachments, **fields):
    """An attachment is its type and its address."""
    content = [{"attachment": {"contentType": kind, "url": url}} for kind, url in attachments]
    return resource("DocumentReference", resource_id, "ann", content=content, **fields)


def binary(resource_id, text, kind="text/plain", encoding="utf-8"):
    data = base64.b64encode(text.encode(encoding)).decode()
    return resource("Binary", resource_id, contentType=kind, data=data)


def gaps(record):
    return {gap.resource_type: gap.kind for gap in record.gaps}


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
