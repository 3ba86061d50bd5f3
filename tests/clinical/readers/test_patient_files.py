import gzip

import pytest

from tests.clinical.readers.samples import (
    about,
    bundle,
    document,
    lines,
    patient,
    patients_in,
    saved,
    study,
    write,
    zipped,
)
from tests.support.data import DATA, needs_data

DRUG = {"reference": "Medication/m"}
EXPORT = {
    "Condition.ndjson.gz": gzip.compress(lines(about("Patient/b", "cb"), about("Patient/a", "ca"))),
    "Device.ndjson": b"",
    "Medication.ndjson": lines({"resourceType": "Medication", "id": "m"}),
    "MedicationRequest.ndjson": lines(
        about("Patient/b", "ob", "MedicationRequest", medicationReference=DRUG)
    ),
    "Patient.ndjson": lines(patient("a"), patient("b")),
    "Practitioner.ndjson": lines({"resourceType": "Practitioner", "id": "d"}),
    "log.ndjson": lines({"exportId": "1", "timestamp": "2026-01-01", "eventId": "kickoff"}),
    "manifest.json": document({"transactionTime": "2026-01-01", "output": []}),
    "LICENSE.txt": b"A 60-year-old licence",
    "SHA256SUMS.txt": b"00 Patient.ndjson",
    "readme_first.md": b"Hello",
    ".DS_Store": b"\0\0\1",
}


def keys(records):
    return [list(record.resources) for record in records]


@pytest.mark.parametrize("files", [EXPORT, {"export.zip": zipped(EXPORT)}], ids=["folder", "zip"])
def test_a_bulk_export_is_grouped_by_patient(tmp_path, files):
    records, rejections = patients_in(write(tmp_path, files))
    assert keys(records) == [
        ["Patient/a", "Condition/ca"],
        ["Patient/b", "Condition/cb", "MedicationRequest/ob", "Medication/m"],
    ]
    assert rejections == []


@pytest.mark.parametrize("kind", ["collection", "searchset"])
def test_a_bundle_of_several_patients_is_split_and_its_strays_reported(tmp_path, kind):
    entries = [about(f"Patient/{who}", who) for who in "bxa"] + [patient("a"), patient("b")]
    records, [stray] = patients_in(saved(tmp_path, "a.json", document(bundle(*entries, kind=kind))))
    assert keys(records) == [["Patient/a", "Condition/a"], ["Patient/b", "Condition/b"]]
    assert stray.why.startswith("left out 1 Condition")


def test_the_pages_of_a_search_make_one_record(tmp_path):
    pages = [
        [patient(), about("Patient/p", "1")],
        [about("Patient/p", "2")],
        [about("Patient/p", "3"), patient()],
    ]
    files = {f"{n}.json": document(bundle(*page, kind="searchset")) for n, page in enumerate(pages)}
    records, _ = patients_in(write(tmp_path, files))
    assert keys(records) == [["Patient/p", "Condition/1", "Condition/2", "Condition/3"]]


def test_two_exports_that_number_alike_stay_apart(tmp_path):
    files = {
        "north/Patient/0.ndjson": lines(patient("1"), patient("2")),
        "north/Condition/0.ndjson": lines(about("Patient/1", "north")),
        "south/Patient/0.ndjson": lines(patient("1")),
        "south/Condition/0.ndjson": lines(about("Patient/1", "south"), about("Patient/2", "lost")),
    }
    records, [stray] = patients_in(write(tmp_path, files))
    assert keys(records) == [
        ["Patient/1", "Condition/north"],
        ["Patient/2"],
        ["Patient/1", "Condition/south"],
    ]
    assert stray.where == f"{tmp_path}/south/Condition/0.ndjson, line 2"


def test_an_id_that_two_people_share_is_never_guessed(tmp_path):
    files = {
        "a.ndjson": lines(patient(birthDate="1950"), about("Patient/p", "a")),
        "b.ndjson": lines(patient(birthDate="1990"), about("Patient/p", "b")),
        "c.ndjson": lines(about("Patient/p", "c")),
    }
    records, [stray] = patients_in(write(tmp_path, files))
    assert keys(records) == [["Patient/p", "Condition/a"], ["Patient/p", "Condition/b"]]
    assert "share their patient's id" in stray.why


def test_a_failed_export_is_reported(tmp_path):
    error = {"resourceType": "OperationOutcome", "issue": [{"severity": "error"}]}
    files = {"Patient.ndjson": lines(patient()), "error.ndjson": lines(error)}
    _, [rejection] = patients_in(write(tmp_path, files))
    assert "may be incomplete" in rejection.why


def test_a_folder_of_notes_gives_a_patient_for_each(tmp_path):
    files = {
        "LICENSE.txt": "Free to use",
        "ward/1.TXT": "[**2148-10-1**] Fièvre.\r\nCough.\r\n".encode("utf-16"),
        "2.txt.gz": gzip.compress(b"Gout"),
        "more.jsonl": lines({"id": 3, "note": "Acne"}),
    }
    records, rejections = patients_in(write(tmp_path, files))
    assert {record.source_id: record.note for record in records} == {
        "2": "Gout",
        "3": "Acne",
        "ward/1": "[**2148-10-1**] Fièvre.\nCough.",
    }
    assert rejections == []


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("LICENSE.txt", "Free to use", "licence"),
        ("a.csv", "id,name\n1,Secret", ".csv file is not"),
        ("a.json", "Service unavailable", ".json file is not"),
        ("a.json", '{"resourceType": "Patient", "name": Secret}', "not valid JSON"),
        ("a.txt", "{'resourceType': 'Patient'}", "not valid JSON"),
        ("a.txt", '<Bundle xmlns="http://hl7.org/fhir"/>', "XML"),
        ("a.txt", "MSH|^~\\&|Secret", "HL7 v2"),
        ("a.txt", "{\\rtf1 Secret}", "RTF"),
        ("a.json", '```json\n{\n"resourceType": "Patient"\n}\n```', "code fence"),
        ("a.json", '{"resourceType": "BUNDLE"}', "not spelled as in FHIR"),
        ("a.json", document(study()), "a trial"),
        ("a.json", document(about("Patient/Secret")), "not in the input"),
    ],
)
def test_what_is_no_record_never_becomes_a_note(tmp_path, name, data, cause):
    records, [rejection] = patients_in(saved(tmp_path, name, data))
    assert records == []
    assert cause in rejection.why
    assert "Secret" not in rejection.why


@needs_data
@pytest.mark.parametrize(
    ("folder", "count"),
    [("bulk-mitre-10", 10), ("us-core", 4), ("us-core-inferno", 6), ("vendor-epic-ips", 5)],
)
def test_public_records_are_read_whole(folder, count):
    records, rejections = patients_in(DATA / "fhir" / folder)
    assert (len(records), rejections) == (count, [])
    assert not any(record.left_out for record in records)


def test_copies_of_one_patient_are_joined_and_a_disputed_sex_is_unknown(tmp_path):
    same = {"identifier": [{"system": "urn:mrn", "value": "7"}], "birthDate": "1970"}
    files = {
        "Condition.json": document(bundle(about("Patient/p"), kind="searchset")),
        "Patient_1.json": document(patient(**same, gender="female", deceasedBoolean=True)),
        "Patient_2.json": document(patient(**same, gender="male")),
        "Patient_3.json": document(patient(**same, gender="male", active=True)),
    }
    [record], [] = patients_in(write(tmp_path, files))
    assert record.resources == {
        "Patient/p": patient(**same, gender="unknown", deceasedBoolean=True, active=True),
        "Condition/c": about("Patient/p"),
    }


@pytest.mark.parametrize("pack", [lambda *each: document(bundle(*each)), lines])
def test_an_encounters_bed_and_its_ward_are_kept(tmp_path, pack):
    data = pack(
        patient(),
        about(
            "Patient/p", "e", "Encounter", location=[{"location": {"reference": "Location/bed"}}]
        ),
        {"resourceType": "Location", "id": "bed", "partOf": {"reference": "Location/ward"}},
        {"resourceType": "Location", "id": "ward"},
        {"resourceType": "Location", "id": "elsewhere"},
    )
    records, [] = patients_in(saved(tmp_path, "export", data))
    assert keys(records) == [["Patient/p", "Encounter/e", "Location/bed", "Location/ward"]]
