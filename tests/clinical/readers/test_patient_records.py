import pytest

from tests.clinical.readers.samples import about, bundle, patient
from vouchline_clinical.inputs.patients import identity_traits, parse_patient
from vouchline_shared.errors import InputError

HERE = "https://here.example/fhir/"
MRN = {"system": "urn:mrn", "value": "7"}


def record_of(*entries, **fields):
    return parse_patient({"bundle": bundle(*entries, **fields)})


@pytest.mark.parametrize(
    ("full_url", "reference"),
    [
        ("", "Patient/p"),
        ("", "Patient/p/_history/3"),
        ("", HERE + "Patient/p"),
        ("", "urn:uuid:p"),
        ("urn:uuid:AB-12", "urn:uuid:ab-12"),
        (HERE + "Patient/p", HERE + "Patient/p"),
        (HERE + "Patient/p", "Patient/p"),
        ("", "Patient?identifier=urn%3Amrn|7"),
        ("", {"identifier": MRN}),
    ],
)
def test_each_form_of_reference_reaches_the_patient(full_url, reference):
    record = record_of((full_url, patient(identifier=[MRN])), about(reference))
    assert (list(record.resources), record.left_out) == (["Patient/p", "Condition/c"], 0)


@pytest.mark.parametrize(
    "reference",
    [
        "Patient/q",
        "Group/p",
        "#newborn",
        "https://elsewhere.example/fhir/Patient/p",
        "Patient?identifier=urn:other|7",
        {"identifier": {"system": "urn:other", "value": "7"}},
        {"display": "Someone"},
    ],
)
def test_a_resource_about_anyone_else_is_left_out_and_counted(reference):
    record = record_of((HERE + "Patient/p", patient(identifier=[MRN])), about(reference))
    assert (list(record.resources), record.left_out) == (["Patient/p"], 1)


def test_a_resource_that_names_nobody_is_the_patients_unless_others_are_spoken_of():
    unaddressed = {"resourceType": "Condition", "id": "u"}
    assert "Condition/u" in record_of(patient(), unaddressed).resources
    assert "Condition/u" not in record_of(patient(), unaddressed, about("Patient/q")).resources


def test_resources_without_ids_get_stable_keys_and_stay_as_written():
    gout = {"resourceType": "Condition", "subject": {"reference": "urn:uuid:1"}}
    entries = (("urn:uuid:1", {"resourceType": "Patient"}), bundle(gout, gout | {"note": []}))
    record = record_of(*entries)
    assert record == record_of(*entries)
    assert record.aliases == {"urn:uuid:1": "Patient/1"}
    assert list(record.resources.values())[1:] == [gout, gout | {"note": []}]


def test_linked_drugs_are_kept_and_bills_and_unlinked_drugs_are_not():
    mixture = {"ingredient": [{"itemReference": {"reference": "Medication/part"}}]}
    link = {"reference": HERE + "Medication/mix"}
    record = record_of(
        patient(),
        about("Patient/p", "o", "MedicationRequest", medicationReference=link),
        {"resourceType": "Medication", "id": "mix", **mixture},
        {"resourceType": "Medication", "id": "part", **mixture},
        {"resourceType": "Medication", "id": "other"},
        about("Patient/p", "bill", "Claim"),
    )
    assert list(record.resources)[1:] == [
        "MedicationRequest/o",
        "Medication/mix",
        "Medication/part",
    ]
    assert record.aliases[link["reference"]] == "Medication/mix"


def test_the_latest_version_wins_and_a_reused_id_loses_nothing():
    versions = [about("Patient/p", meta={"versionId": number}) for number in ("10", "9")]
    assert record_of(patient(), *versions).resources["Condition/c"] == versions[0]
    reused = [about("Patient/p", code={"text": text}) for text in ("Gout", "Asthma", "Gout")]
    assert list(record_of(patient(), *reused).resources.values())[1:] == reused[:2]


@pytest.mark.parametrize(
    ("person", "fields", "expected"),
    [
        (patient(), {}, False),
        (patient(meta={"security": [{"code": "HTEST"}]}), {}, True),
        (patient(), {"meta": {"tag": [{"code": "HTEST"}]}}, True),
        (patient(identifier=[{"system": "https://github.com/synthetichealth/synthea"}]), {}, True),
        (patient(name=[{"given": ["Synthea"]}]), {}, False),
    ],
)
def test_synthetic_follows_the_records_markers(person, fields, expected):
    assert record_of(person, **fields).synthetic is expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({}, "either"),
        ({"note": " "}, "empty"),
        ({"note": ["Secret"]}, "should be text"),
        ({"bundle": {"resourceType": "Secret"}}, "not a FHIR bundle"),
        ({"bundle": bundle(about("Patient/Secret"))}, "no Patient"),
        ({"bundle": bundle(patient("Secret"), patient("b"))}, "2 patients"),
        ({"bundle": bundle(patient(birthDate="1950"), patient(birthDate="1990"))}, "2 patients"),
    ],
)
def test_a_refusal_names_the_cause_and_quotes_nothing(content, cause):
    with pytest.raises(InputError, match=cause) as caught:
        parse_patient(content)
    assert "Secret" not in str(caught.value)


def test_identity_traits_ignore_how_a_source_spells_them():
    one = patient(
        name=[{"use": "maiden", "family": "Old"}, {"use": "official", "text": "NÚÑEZ, Ana"}],
        identifier=[{"system": "urn:MRN", "value": "12-34"}],
        birthDate="1970-01-02",
        gender="Female",
    )
    assert identity_traits(record_of(one)) == {
        "identifier:urn:mrn": "1234",
        "name": "ana nunez",
        "birth_date": "1970-01-02",
        "sex": "female",
    }
    assert identity_traits(record_of(patient(gender="unknown"))) == {}


def test_two_notes_under_one_name_have_different_traits():
    one, other = (parse_patient({"note": text, "source_id": "note"}) for text in ("Gout", "Acne"))
    assert identity_traits(one) != identity_traits(other)
