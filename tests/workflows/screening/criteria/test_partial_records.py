"""A record sent with a request is partial when the stored chart says something that it doesn't."""

import pytest

from tests.workflows.screening.facts.charts import condition
from vouchline_clinical.records import PatientRecord
from vouchline_workflows.screening.review.partial_records import lacks_some_of

STROKE, GOUT = (condition(name) | {"id": name} for name in ("Stroke", "Gout"))


def of(year, resource):
    return resource | {"meta": {"lastUpdated": f"{year}-01-01T00:00:00Z"}}


def record(*resources):
    return PatientRecord(source_id="p", resources={f"x/{each['id']}": each for each in resources})


@pytest.mark.parametrize(
    ("sent", "stored", "is_partial"),
    [
        ([GOUT], [GOUT, STROKE], True),
        ([GOUT | {"id": "Stroke"}], [STROKE], True),
        ([of(2024, STROKE | {"abatementBoolean": True})], [of(2025, STROKE)], True),
        ([of(2026, STROKE | {"abatementBoolean": True})], [of(2025, STROKE)], False),
        ([GOUT, STROKE], [STROKE], False),
        ([STROKE | {"id": "1"}], [of(2025, STROKE)], False),
        ([], [STROKE | {"verificationStatus": {"coding": [{"code": "entered-in-error"}]}}], False),
        ([], [{"resourceType": "Location", "id": "ward"}], False),
    ],
)
def test_entries(sent, stored, is_partial):
    assert lacks_some_of(record(*sent), record(*stored)) is is_partial


def test_a_note_without_its_addendum_is_partial():
    short, long = (PatientRecord(source_id="n", note="Gout." + end) for end in ("", " Stroke."))
    assert (lacks_some_of(short, long), lacks_some_of(long, short)) == (True, False)
