"""Makes one record of a patient's charts: those of several sources, or of merged patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from vouchline_clinical.inputs.identity import death_in
from vouchline_clinical.inputs.outcomes import RECORD_TYPES
from vouchline_clinical.inputs.versions import is_later
from vouchline_clinical.labels import person_in
from vouchline_clinical.records import PatientRecord, sorted_gaps
from vouchline_contracts.model import Json, content_digest
from vouchline_shared.inputs.shapes import mappings
from vouchline_workflows.screening.roles.intake.identity import is_replaced, replaces
from vouchline_workflows.screening.roles.intake.references import rekeyed, targets


@dataclass(frozen=True)
class Part:
    record: PatientRecord
    source: str | None
    changed_at: datetime


def combined(parts: Sequence[Part]) -> PatientRecord:
    """The first that has a Patient, and isn't replaced, says who the patient is."""
    first, *others = sorted(parts, key=lambda p: (p.record.patient is None, is_replaced(p.record)))
    record = first.record
    for part in others:
        is_same_source = part.source is not None and part.source == first.source
        record = _joined(record, part.record, is_same_source or replaces(first.record, part.record))
    if others:
        record = record.model_copy(update={"note": _notes(parts)})
    if awaits_successor([part.record for part in parts]):
        # Its resources may have moved to a record that we lack, so its silence says nothing.
        record = record.model_copy(update={"unavailable": tuple(sorted(RECORD_TYPES))})
    return record


def awaits_successor(records: Sequence[PatientRecord]) -> bool:
    return all(is_replaced(each) for each in records if each.patient) and any(
        each.patient for each in records
    )


def _joined(record: PatientRecord, other: PatientRecord, shares_ids: bool) -> PatientRecord:
    if not (record.patient and other.patient):
        return record
    person = _person(person_in(record), person_in(other), is_replaced(other))
    renamed = {other.patient: record.patient} if other.patient != record.patient else {}
    if not shares_ids:
        renamed |= _moved_aside(other, record)
    other = rekeyed(other, renamed, record)
    resources = dict(record.resources)
    for key, each in other.resources.items():
        if key not in resources or is_later(each, resources[key]):
            resources[key] = each
    confirmed = {k for each in (record, other) for k in each.resources.keys() - {*each.unconfirmed}}
    return record.model_copy(
        update={
            "resources": resources | {record.patient: person},
            "aliases": other.aliases | record.aliases,
            "unconfirmed": tuple(sorted(resources.keys() - confirmed)),
            "unavailable": tuple(sorted({*record.unavailable, *other.unavailable})),
            "gaps": sorted_gaps(record.gaps + other.gaps),
            "left_out": record.left_out + other.left_out,
            "unattributed": tuple(sorted(record.unattributed + other.unattributed)),
            "synthetic": record.synthetic and other.synthetic,
        }
    )


def _moved_aside(other: PatientRecord, record: PatientRecord) -> dict[str, str]:
    """New keys for those that both use, even if only in a reference that leads nowhere."""
    taken = record.resources.keys() | targets(record, record.resources)
    shared = (other.resources.keys() | targets(other, other.resources)) & taken - {other.patient}
    moved = {key for key in shared if record.resources.get(key) != other.resources.get(key)}
    # Two orders that read alike differ if their "Medication/1" does.
    alike = {key: targets(other, other.resources.get(key)) for key in shared - moved}
    while more := {key for key in alike.keys() - moved if alike[key] & moved}:
        moved |= more
    suffix = content_digest(other.source_id)[:8]
    while any(f"{key}~{suffix}" in taken for key in moved):
        suffix = content_digest(suffix)[:8]
    return {key: f"{key}~{suffix}" for key in moved}


def _person(person: Json, other: Json, is_outdated: bool) -> Json:
    """A death in either counts. A sex that they dispute must rule nobody out."""
    both = {name: other[name] for name in ("birthDate", "gender") if name in other} | person
    for name in ("identifier", "name"):
        own = mappings(person.get(name))
        if more := [each for each in mappings(other.get(name)) if each not in own]:
            both[name] = own + more
    if not is_outdated and {person.get("gender"), other.get("gender")} == {"male", "female"}:
        both["gender"] = "unknown"
    if death_in(other) and not death_in(person):
        both.pop("deceasedBoolean", None)
        both |= death_in(other)
    return both


def _notes(parts: Sequence[Part]) -> str | None:
    """All of them, the oldest first, less any of which a later one is an edit."""
    kept: list[PatientRecord] = []
    for part in sorted(parts, key=lambda each: each.changed_at):
        if part.record.note is not None:
            kept = [each for each in kept if not _is_edit(part.record, each)] + [part.record]
    return "\n\n".join(each.note or "" for each in kept) or None


def _is_edit(later: PatientRecord, earlier: PatientRecord) -> bool:
    new, old = ({*(each.note or "").split()} for each in (later, earlier))
    is_alike = later.source_id == earlier.source_id and 3 * len(new & old) >= 2 * len(old)
    return is_alike or later.note == earlier.note
