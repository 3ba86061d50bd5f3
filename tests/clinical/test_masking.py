"""What a caller without `identify` is shown of a citation."""

import pytest

from vouchline_clinical.masking import masked
from vouchline_clinical.records import PatientLabel
from vouchline_contracts.views.values import Evidence


@pytest.mark.parametrize(
    ("source_id", "written", "shown"),
    [
        ("3", "Patient/3", "Patient/p1"),
        ("3", "Patient/elsewhere-8", "Patient/p1"),
        ("3", "Observation/3", "Observation/3"),
        ("3", "Stage 3, as in Patient/31", "Stage 3, as in Patient/31"),
        ("2015", "Diagnosed in 2015", "Diagnosed in 2015"),
        ("diabetes", "Type 2 diabetes", "Type 2 diabetes"),
        ("okafor", "Observation/okafor-1", "Observation/[withheld]-1"),
        ("ward/a.b (1)", "See ward/a.b (1).", "See [withheld]."),
        ("3", "Ada Okafor (MRN 0048213), 64", "[withheld] (MRN [withheld]), 64"),
        ("3", "Lot 900482131", "Lot 900482131"),
    ],
)
def test_names_go_and_clinical_values_stay(source_id, written, shown):
    label = PatientLabel(
        patient_id="p1", source_id=source_id, name="Ada Okafor", record_number="0048213"
    )
    cited = masked(Evidence(source=written, version="1", quote=written), label)
    assert (cited.source, cited.quote) == (shown, shown)
