"""What lists and pages may say of a patient without opening the record."""

from vouchline_clinical.names import names_of, record_numbers
from vouchline_clinical.records import PatientLabel, PatientRecord
from vouchline_contracts.model import Json
from vouchline_shared.inputs.shapes import string

_LONGEST = 200


def person_in(record: PatientRecord) -> Json:
    return record.resources.get(record.patient or "", {})


def has_died(record: PatientRecord) -> bool:
    person = person_in(record)
    return bool(person.get("deceasedDateTime")) or person.get("deceasedBoolean") in (True, "true")


def label_of(patient_id: str, record: PatientRecord) -> PatientLabel:
    person = person_in(record)
    return PatientLabel(
        patient_id=patient_id,
        source_id=record.source_id,
        synthetic=record.synthetic,
        left_out=record.left_out,
        unavailable=record.unavailable,
        name=next(iter(names_of(person)), "")[:_LONGEST],
        record_number=next(iter(record_numbers(person)), "")[:_LONGEST],
        birth_date=string(person.get("birthDate"))[:10],
        sex=string(person.get("gender"))[:_LONGEST],
        deceased=has_died(record),
    )
