"""Files that hold changes, tables that hold several patients, and what reading leaves on disk."""

import gzip
import os
from contextlib import suppress
from pathlib import Path

import pytest

from tests.clinical.readers.samples import (
    about,
    bundle,
    document,
    lines,
    patient,
    patients_in,
    saved,
    write,
    zipped,
)
from vouchline_clinical.inputs import Item, read_arrivals, read_patients
from vouchline_clinical.inputs.arrivals import parse_arrival, standing_alone
from vouchline_clinical.inputs.outcomes import RECORD_TYPES
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.inputs.scratch import ScratchFiles

MADE = "2026-01-01T00:00:00Z"
URL = "https://x.example/fhir/Patient/$export"
DELETION = bundle(kind="transaction") | {
    "entry": [
        {"request": {"method": "DELETE", "url": f"{kind}/9"}} for kind in ("Condition", "Claim")
    ]
}
EXPORT = {
    "Patient.ndjson": lines(patient("a")),
    "Condition.ndjson": lines(
        about("Patient/a", "1"), about("Patient/b", "2"), about("Patient/b", "3")
    ),
}


def arrivals_in(*paths, **options):
    found = list(read_arrivals(paths, **options))
    arrivals = [parse_arrival(each.content) for each in found if isinstance(each, Item)]
    records = [each for each in arrivals if each.lost is None]
    return records, [each for each in found if not isinstance(each, Item)]


def outline(arrivals):
    return [([*each.record.resources, *each.deleted], each.is_delta) for each in arrivals]


@pytest.mark.parametrize(
    "said",
    [
        {
            "manifest.json": document(
                {"transactionTime": MADE, "request": f"{URL}?_since=2025", "output": []}
            )
        },
        {
            "log.ndjson": lines(
                {
                    "eventId": "kickoff",
                    "timestamp": "",
                    "eventDetail": {"requestParameters": {"_since": "2025"}},
                },
                {
                    "eventId": "status_complete",
                    "timestamp": "",
                    "eventDetail": {"transactionTime": MADE},
                },
            )
        },
    ],
    ids=["manifest", "log"],
)
def test_an_export_since_a_date_is_changes_then_deletions(tmp_path, said):
    files = EXPORT | said | {"deleted/Bundle.ndjson": lines(DELETION)}
    arrivals, [] = arrivals_in(saved(tmp_path, "export.zip", zipped(files)))
    assert outline(arrivals) == [
        (["Patient/a", "Condition/1"], True),
        (["Condition/2", "Condition/3"], True),
        (["Condition/9"], True),
    ]
    assert {each.exported_at for each in arrivals} == {1_767_225_600}


def test_a_whole_exports_stray_is_no_delta_unless_its_source_is_named(tmp_path):
    arrivals, [stray] = arrivals_in(write(tmp_path, EXPORT))
    assert outline(arrivals) == [(["Patient/a", "Condition/1"], False)]
    assert stray.why.startswith("left out 2 Condition")
    assert len(arrivals_in(tmp_path, has_source=True)[0]) == 2


def test_new_results_beside_a_whole_bundle_follow_it(tmp_path):
    files = {
        "a.ndjson": lines(about("Patient/p", "2")),
        "b.json": document(bundle(patient(), about("Patient/p", "1"))),
    }
    arrivals, [] = arrivals_in(write(tmp_path, files))
    assert outline(arrivals) == [(["Patient/p", "Condition/1"], False), (["Condition/2"], True)]


def test_a_deletion_by_search_is_reported_and_costs_nothing_else(tmp_path):
    whole = bundle(patient(), kind="transaction")
    whole["entry"] += [{"request": {"method": "DELETE", "url": "Condition?code=Secret"}}]
    arrivals, [rejection] = arrivals_in(saved(tmp_path, "a.json", document(whole)))
    assert outline(arrivals) == [(["Patient/p"], True)]
    assert "by id" in rejection.why and "Secret" not in rejection.why


def test_a_damaged_line_costs_a_delta_nothing_else(tmp_path):
    files = {
        "Condition.ndjson": lines(about("Patient/a", "1"), about("Patient/b", "2")),
        "Observation.ndjson": lines(about("Patient/b", "3", "Observation")) + b'{"resourceTy',
    }
    arrivals, [_] = arrivals_in(write(tmp_path, files))
    assert outline(arrivals) == [(["Condition/1"], True), (["Condition/2", "Observation/3"], True)]
    assert [each.record.unattributed for each in arrivals] == [("Observation",)] * 2


def test_a_damaged_line_is_a_gap_of_the_patient_whom_it_still_names(tmp_path):
    cut = lines(about("Patient/a", "1"), about("Patient/b", "2", code={"text": "Stroke"}))[:-9]
    [_, named], [_] = arrivals_in(saved(tmp_path, "changes.ndjson", cut))
    assert named.owner == ("Patient/b",)
    assert [gap.resource_type for gap in named.record.gaps] == ["Condition"]


def manifest(query="", **sections):
    said = {"transactionTime": MADE, "request": URL + query, "output": []} | sections
    return {"manifest.json": document(said)}


def listed(kind, name="x", **count):
    return {"type": kind, "url": f"https://x.example/files/{name}"} | count


def logged(*events):
    return {
        "log.ndjson": lines(
            *({"eventId": name, "timestamp": "", "eventDetail": detail} for name, detail in events)
        )
    }


ONE = {"Patient.ndjson": lines(patient("a")), "1.ndjson": lines(about("Patient/a", "1"))}
ASKED_FOR = (
    "download_request",
    {"fileUrl": "u", "itemType": "output", "resourceType": "Procedure"},
)


@pytest.mark.parametrize(
    ("said", "lacking"),
    [
        (manifest(output=[listed("Condition"), listed("Claim", "y")]), []),
        (manifest(output=[listed("Condition", count=1), listed("Procedure", "y", count=0)]), []),
        (manifest(output=[listed("Procedure")]) | {"Procedure.ndjson": ""}, []),
        (manifest(output=[listed("Procedure", count=1)]) | {"Procedure.ndjson": ""}, ["Procedure"]),
        (manifest(output=[listed("Procedure")]), ["Procedure"]),
        (manifest(output=[listed("Condition", count=2)]), ["Condition"]),
        (manifest(output=[listed("Condition"), listed("Condition", "y")]), ["Condition"]),
        (manifest(error=[listed("OperationOutcome")]), [*RECORD_TYPES]),
        (logged(ASKED_FOR), ["Procedure"]),
        (logged(ASKED_FOR, ("download_complete", {"fileUrl": "u", "resourceCount": 0})), []),
    ],
)
def test_what_an_export_lists_and_lacks_is_a_gap(tmp_path, said, lacking):
    write(tmp_path / "other", {"Patient.ndjson": lines(patient("b"))})
    write(tmp_path / "export", ONE | said)
    [own, other], rejections = arrivals_in(tmp_path)
    assert ([gap.resource_type for gap in own.record.gaps], other.record.gaps) == (lacking, ())
    assert ["is incomplete" in each.why for each in rejections] == [True] * bool(lacking)


@pytest.mark.parametrize(
    ("query", "withheld", "not_offered"),
    [
        ("", [], []),
        ("?_since=2025", RECORD_TYPES, []),
        ("?_typeFilter=Observation%3Fcategory%3Dlaboratory", ["Observation"], []),
        (f"?_type=Patient,{','.join(RECORD_TYPES[1:])}", [], RECORD_TYPES[:1]),
    ],
)
def test_a_record_that_is_screened_from_its_export_has_its_gaps(
    tmp_path, query, withheld, not_offered
):
    [item] = read_patients([write(tmp_path, ONE | manifest(query))])
    gaps = parse_patient(standing_alone(item.content)).gaps
    assert {gap.resource_type: gap.kind for gap in gaps} == dict.fromkeys(
        withheld, "withheld"
    ) | dict.fromkeys(not_offered, "not_offered")


@pytest.mark.parametrize(
    ("files", "is_passed_on"),
    [({}, True), (ONE | manifest("?_since=2025"), True), (ONE | manifest(), False)],
)
def test_a_drug_that_comes_without_its_order_is_a_change(tmp_path, files, is_passed_on):
    drug = {"Medication.ndjson": lines({"resourceType": "Medication", "id": "m"})}
    arrivals, [] = arrivals_in(write(tmp_path, files | drug))
    assert [entry.key for each in arrivals for entry in each.shared] == [
        "Medication/m"
    ] * is_passed_on


def test_a_history_deletes_only_what_was_not_made_again():
    gone = [{"request": {"method": "DELETE", "url": f"Condition/{n}"}} for n in "12"]
    history = bundle(about("Patient/p", "1"), kind="history")
    history["entry"] += [*gone, {"resource": about("Patient/p", "2")}]
    assert parse_arrival({"bundle": history}).deleted == ("Condition/2",)


@pytest.mark.parametrize("delimiter", ["\t", "|", " | ", ";", ",", "^", "~", "    "])
@pytest.mark.parametrize(
    "rows",
    [
        [["MRN", "Age", "Diagnosis"], ["1", "61", "Secret"], ["2", "47", "Gout"]],
        [["Clinic list"], [], ["PAT_ID", "NOTE_TEXT"], ["a7", '"Secret.\nWell."'], ["b9", "Gout"]],
        [["Name", "Sex", "Problems"], ["Ann Secret", "F", "Gout"], ["Bo Li", "M", "Acne"]],
        [["MRN", "Age", "Diagnosis", ""], ["1", "61", "Secret", ""], ["2", "47", "", ""]],
        [["MRN", "Age", "Diagnosis"], ["", "61", "Secret"], ["2", "47", "Gout"]],
        [["10041", "61", "Secret"], ["10042", "47", "Gout"]],
        [["a1", "A 61-year-old man with Secret"], ["a2", "A 47-year-old woman with gout"]],
    ],
)
def test_an_extract_of_several_patients_is_no_note(tmp_path, delimiter, rows):
    if delimiter == "    ":
        rows = [[cell or "-" for cell in row] for row in rows]
    text = "\r\n".join(delimiter.join(row) for row in rows)
    [], [rejection] = patients_in(saved(tmp_path, "extract.txt", text))
    assert "several patients" in rejection.why and "Secret" not in rejection.why


@pytest.mark.parametrize(
    "text",
    [
        "Patient: Ann Secret MRN: 1001\nGout.\n\nPatient: Bob Ray MRN: 1002\nStroke.",
        "MRN 1001\nSecret.\n-----\nMRN 1002\nStroke.",
        "PATIENT NAME: SECRET, ANN\nGout.\fPATIENT NAME: SECRET, BOB\nStroke.",
        "Name: Ann Secret\r\nDOB: 1960-01-01\r\nGout.\r\n\r\nName: Bo Li\r\nAge: 40\r\nAcne.",
    ],
)
def test_notes_joined_end_to_end_are_no_note(tmp_path, text):
    [], [rejection] = patients_in(saved(tmp_path, "notes.txt", text))
    assert "several patients" in rejection.why and "Secret" not in rejection.why


@pytest.mark.parametrize(
    "text",
    [
        "MRN:  12345    Age:  61\nBP:  120/80    HR:  70\nTemp:  37    RR:  12",
        "MRN   12345   Age   61\nBP    120/80  HR    70\nTemp  37      RR    12",
        "Test     Value   Unit\nHbA1c    8.1     %\nWBC      5       10^9/L\nPlt   200   10^9/L",
        "Patient: Ann Lee MRN: 1001\nGout.\n\nPatient: LEE, Ann B. MRN: 0001001\nBetter.",
        "Patient: Ann Lee\nMRN: 1001\nMother's MRN: 77\nOutside MRN: 88",
        "Doctor: How are you?\nPatient: Fine, I think.\nDoctor: Drugs?\nPatient: Only Tylenol.",
        "Name: Ann Lee\nDOB: 1960-01-01\n\nNext of kin\nName: Bo Lee\nDOB: 1958-01-01",
        "| Test | Value | Unit |\n|---|---|---|\n| HbA1c | 8.1 | % |\n| eGFR | 60 | mL/min |",
        "Name\tDose\tRoute\nMetformin\t500 mg\toral\nWarfarin\t5 mg\toral",
        "MRN\t12345\nName\tAnn Lee\nAge\t61\nSex\tF",
        "Patient\tAnn Lee\nDOB\t1960-02-03\nHbA1c\t8.1",
        "MRN\tDate\tTest\tValue\n77\t2025-01-01\tHbA1c\t8.1\n77\t2025-02-01\tHbA1c\t7.9",
        "2025-01-01\tHbA1c\t8.1\n2025-02-01\tHbA1c\t7.9",
        "2019\tStroke\tresolved\n2021\tGout\tactive",
        "E119\tType 2 diabetes\tactive\nI639\tStroke\tresolved",
        "Name | Relation | Age\nBo | father | 80\nDi | mother | 77",
        "Today, a 61-year-old man, is well.\nHis wife, a woman of 60, came too.",
    ],
)
def test_a_note_may_hold_a_table(tmp_path, text):
    [record], [] = patients_in(saved(tmp_path, "note.txt", text))
    assert record.note == text


def unlinked_files():
    for each in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if os.readlink(each).endswith("(deleted)"):
                yield each.read_bytes()


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="needs /proc to see unlinked files")
def test_what_spills_to_disk_is_encrypted(tmp_path):
    people = [patient(f"Secret-{n}", name=[{"family": "Secret" * 500}]) for n in range(1500)]
    packed = zipped(
        {"Secret.ndjson": lines(*people), "z.txt": "Gout", "zz.bin": os.urandom(200_000)}
    )
    reading = read_arrivals([saved(tmp_path, "export.zip.gz", gzip.compress(packed))])
    assert next(reading).content["note"] == "Gout"
    spilled = [each for each in unlinked_files() if len(each) > 100_000]
    assert len(spilled) == 2
    assert not any(b"Secret" in each for each in spilled)


def test_a_named_scratch_file_reads_back_what_was_last_written_and_shows_none_of_it(tmp_path):
    scratch, path = ScratchFiles(), tmp_path / "Patient.ndjson"
    for content in (b"First try", b"Secret" * 50_000):
        with scratch.open(path) as file:
            file.truncate()
            file.write(content)
    with scratch.open(path) as file:
        file.seek(7)
        assert file.read() == content[7:]
    assert b"Secret" not in path.read_bytes()


WHOLE = lines(about("Patient/a", "1"))
NAMING = lines(about("Patient/b", "2", code={"text": "Stroke"}))[:-9]
SINCE = "?_since=2025-12-01"


@pytest.mark.parametrize(
    ("files", "lost"),
    [
        ({"x.ndjson": WHOLE + b'{"resourceTy\n' + WHOLE}, ["Condition"]),
        ({"x.ndjson": WHOLE + NAMING}, ["Condition"]),
        ({"x.ndjson": WHOLE + NAMING + b"\n" + WHOLE}, None),
        ({"x.ndjson": WHOLE, "Procedure.ndjson.gz": gzip.compress(WHOLE)[:15]}, ["Procedure"]),
        ({"x.ndjson": WHOLE, "y.ndjson.gz": gzip.compress(WHOLE)[:15]}, RECORD_TYPES),
        ({"x.ndjson": WHOLE, "Patient.ndjson": b'{"resourceTy'}, RECORD_TYPES),
        ({"x.ndjson": WHOLE, "Claim.ndjson": b'{"resourceTy', "package.json": b"{}"}, None),
        ({"Condition.ndjson": b'{"resourceTy'} | manifest(SINCE), ["Condition"]),
        ({"x.ndjson": WHOLE} | manifest(SINCE, output=[listed("Procedure")]), ["Procedure"]),
        ({"x.ndjson": WHOLE} | manifest(SINCE), []),
        ({"x.ndjson": WHOLE + b'{"resourceTy', "Patient.ndjson": lines(patient("a"))}, None),
    ],
)
def test_changes_end_with_what_they_lost_of_unknown_patients(tmp_path, files, lost):
    items = [each for each in read_arrivals([write(tmp_path, files)]) if isinstance(each, Item)]
    closings = [each.content["lost"] for each in items if "lost" in each.content]
    assert closings == ([] if lost is None else [list(lost)])
