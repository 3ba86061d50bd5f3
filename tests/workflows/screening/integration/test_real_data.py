"""A sample of the public data on the whole stack. `./run bench stack` takes all of it."""

import gzip
import itertools

import pytest

from tests.support.data import DATA, needs_data

pytestmark = [needs_data, pytest.mark.slow]


def test_real_records_are_screened_against_real_trials(stack, tmp_path):
    with gzip.open(DATA / "trials/studies.jsonl.gz") as studies:
        (tmp_path / "studies.jsonl").write_bytes(b"".join(itertools.islice(studies, 0, None, 10)))
    report = stack.json("trials", "import", tmp_path / "studies.jsonl")
    assert (report["imported"], report["rejected"]) == (171, [])
    records = sorted(DATA.glob("fhir/synthea-*/*.json.gz"))[::30]
    patients = stack.json("patients", "import", *records, DATA / "fhir/bulk-mitre-10")["patients"]
    assert len(patients) == len(records) + 10

    for patient in patients:
        run = stack.screen(
            patient_id=patient["patient_id"], as_of="2021-04-01T00:00:00Z", include_closed=True
        )
        assert run["status"] == "paused_for_human_review", run["verification"]
        verdicts = [each for candidate in run["candidates"] for each in candidate["criteria"]]
        assert verdicts
        assert all(
            each["evidence"] if each["status"] != "unknown" else each["reason"] for each in verdicts
        )
