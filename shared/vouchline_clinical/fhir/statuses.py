"""Whether a resource stands, and whether it could be known at a given time."""

from datetime import UTC, datetime, tzinfo
from typing import Literal

from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import labels
from vouchline_clinical.fhir.shapes import at, members, string
from vouchline_clinical.fhir.times import Timed, read_time

# "assumed": it had happened, and the source doesn't say when it was entered.
# "pending": it had happened, and was entered later.
Availability = Literal["available", "assumed", "pending", "future"]
Verification = Literal["confirmed", "unconfirmed", "refuted", "void"]

_RESULT = {"final", "amended", "corrected", "appended", "preliminary", "unknown", ""}
# Allow-lists, so that a status we have never seen doesn't count as done.
_STANDING = {
    "Observation": _RESULT,
    "DiagnosticReport": _RESULT | {"partial"},
    "DocumentReference": {"current", "superseded", ""},
    "Media": {"completed", "in-progress", "stopped", "unknown", ""},
    "FamilyMemberHistory": {"completed", "partial", ""},
    "Immunization": {"completed"},
    "Procedure": {"completed", "in-progress", "stopped", "unknown", "preparation", ""},
    "MedicationRequest": {"active", "on-hold", "completed", "stopped", "unknown", ""},
    "MedicationStatement": {
        "active", "completed", "intended", "stopped", "on-hold", "unknown", "not-taken", "",
    },
    "MedicationAdministration": {"completed", "in-progress", "stopped"},
    "MedicationDispense": {"completed", "unknown"},
}  # fmt: skip
_ENTERED = {
    "Observation": "issued",
    "DiagnosticReport": "issued",
    "Media": "issued",
    "Condition": "recordedDate",
    "AllergyIntolerance": "recordedDate",
    "Immunization": "recorded",
    "MedicationRequest": "authoredOn",
    "MedicationStatement": "dateAsserted",
    "DocumentReference": "date",
    "FamilyMemberHistory": "date",
}
# SNOMED CT's codes stand beside FHIR's, as some sources send only those.
_UNCONFIRMED = {"unconfirmed", "provisional", "differential", "presumed", "415684004", "410590009"}
_UNCONFIRMED |= {"possible", "probable", "suspected", "rule out", "ruled out"}
_CONFIRMED = {"confirmed", "verified", "410605003", "59156000"}
_ACTIVE = {"active", "recurrence", "relapse", "well-controlled", "poorly-controlled", "55561003"}
_INACTIVE = {"inactive", "resolved", "remission", "73425007", "413322009", "277022003"}
_NEVER_WAS = {
    "entered-in-error", "entered in error", "cancelled", "canceled", "not-done", "not-taken",
    "draft", "registered", "declined", "revoked", "rejected", "health-unknown",
}  # fmt: skip


def is_void(resource: Resource) -> bool:
    """Whether it says that nothing happened. What neither stands nor is void wasn't understood."""
    stated = resource.content.get("status")
    statuses = {resource.status} if isinstance(stated, str) else {*labels(stated)}
    statuses.add((string(resource.content, "docStatus") or "").strip().lower())
    return bool(statuses & _NEVER_WAS) or verification(resource) == "void"


def stands(resource: Resource) -> bool:
    """False for what was voided, cancelled or not done, or has a modifier we can't interpret."""
    if members(resource.content, "modifierExtension") or verification(resource) == "void":
        return False
    if "entered-in-error" in (resource.status, string(resource.content, "docStatus")):
        return False
    allowed = _STANDING.get(resource.type)
    unreadable = not isinstance(resource.content.get("status"), str | None)
    return allowed is None or (resource.status in allowed and not unreadable)


def verification(resource: Resource) -> Verification:
    """Of a Condition or an AllergyIntolerance. A missing status passes, a strange one doesn't."""
    if not (status := at(resource.content, "verificationStatus")):
        return "confirmed"
    stated = labels(status)
    if stated & {"entered-in-error", "entered in error"}:
        return "void"
    if "refuted" in stated:
        return "refuted"
    return "confirmed" if stated & _CONFIRMED and not stated & _UNCONFIRMED else "unconfirmed"


def is_active(resource: Resource) -> bool | None:
    stated = labels(at(resource.content, "clinicalStatus"))
    active, inactive = bool(stated & _ACTIVE), bool(stated & _INACTIVE)
    return None if active == inactive else active


def entered(resource: Resource, zone: tzinfo = UTC) -> Timed:
    """When this version of the resource reached the record."""
    field = _ENTERED.get(resource.type)
    return read_time(resource.content, field, zone) if field else Timed()


def availability(happened: Timed, entry: Timed, as_of: datetime) -> Availability:
    if happened.begins_after(as_of):
        return "future"
    if entry.begins_after(as_of):
        return "pending" if happened else "future"
    return "available" if entry else "assumed"


def was_known(happened: Timed, entry: Timed, as_of: datetime) -> bool:
    return availability(happened, entry, as_of) in ("available", "assumed")
