import base64

import pytest

from tests.clinical.readers.samples import about
from tests.workflows.screening.verifier.records import chart, citing, lab, note
from vouchline_contracts.views.rules import MeasurementTest
from vouchline_contracts.views.values import Evidence, Interval

HIGH_HBA1C = MeasurementTest(analyte="hba1c", name="HbA1c", range=Interval(low=7), unit="%")


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"effective_time": "2026-06-10T08:00:00Z"}, []),
        ({"source": "Observation/invented"}, ["source"]),
        ({"source": "note"}, ["source"]),
        ({"version": "2"}, ["version"]),
        ({"quote": "9.1 %"}, ["quote"]),
        ({"quote": ""}, ["quote"]),
        ({"path": "/component/7/valueQuantity"}, ["quote"]),
        ({"span": (0, 5)}, ["quote"]),
        ({"effective_time": "2026-06-14T08:00:00Z"}, ["date"]),
    ],
)
def test_a_citation_must_match_the_snapshot(faults, changes, expected):
    record = chart(lab("HbA1c", 8.1, "%"))
    evidence = citing(record, "o").model_copy(update=changes)
    assert faults(HIGH_HBA1C, "met", record, evidence) == expected


@pytest.mark.parametrize("claimed", ["met", "unknown"])
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"issued": "2026-06-15T12:00:00Z"}, []),
        ({"issued": "2026-06-15T12:00:01Z"}, ["unavailable"]),
        ({"issued": "2026-06-15T09:00:00-04:00"}, ["unavailable"]),
        ({"effectiveDateTime": "2026-07"}, ["unavailable"]),
        ({"status": "entered-in-error"}, ["voided"]),
        ({"status": "cancelled"}, ["voided"]),
        ({"subject": {"reference": "Patient/other"}}, ["patient"]),
        ({"subject": {"identifier": {"value": "7"}}}, ["patient"]),
    ],
)
def test_a_source_must_be_the_patients_standing_and_available(faults, claimed, fields, expected):
    record = chart()
    resources = record.resources | {"Observation/o": lab("HbA1c", 8.1, "%", **fields)}
    record = record.model_copy(update={"resources": resources})
    assert faults(HIGH_HBA1C, claimed, record, "o") == expected


def test_a_span_must_hold_its_quote(faults):
    record = note("Her HbA1c is 8.1%.")
    evidence = citing(record, "HbA1c is 8.1%")
    assert faults(HIGH_HBA1C, "met", record, evidence) == []
    for span in ((0, 13), (-14, -1), (4, 400)):
        moved = evidence.model_copy(update={"span": span})
        assert faults(HIGH_HBA1C, "met", record, moved) == ["quote"]


def test_a_span_of_an_attachment_is_in_its_decoded_text(faults):
    data = base64.b64encode("Señora: HbA1c 8.1%".encode("utf-16")).decode()
    attachment = {"contentType": "text/plain; charset=utf-16", "data": data}
    fields = {"meta": {"versionId": "3"}, "content": [{"attachment": attachment}]}
    evidence = Evidence(
        source="DocumentReference/d",
        version="3",
        path="/content/0/attachment",
        span=(8, 18),
        quote="HbA1c 8.1%",
    )
    record = chart(about("Patient/p", "d", "DocumentReference", **fields))
    assert faults(HIGH_HBA1C, "met", record, evidence) == []


@pytest.mark.parametrize("claimed", ["met", "not_met", "conflict"])
def test_only_unknown_may_cite_nothing(faults, claimed):
    assert faults(HIGH_HBA1C, claimed, chart()) == ["uncited"]
    assert faults(HIGH_HBA1C, "unknown", chart(), reason="no_record") == []


def test_a_conflict_cites_both_sides(faults):
    record = chart(
        *(lab("HbA1c", value, "%", key) for key, value in zip("abc", (8, 9, 6), strict=True))
    )
    assert faults(HIGH_HBA1C, "conflict", record, "a", "c") == []
    assert faults(HIGH_HBA1C, "conflict", record, "a") == ["one_sided"]
    assert faults(HIGH_HBA1C, "conflict", record, "a", "b") == ["one_sided"]
    assert faults(HIGH_HBA1C, "met", record, "a", "c") == ["value"]
