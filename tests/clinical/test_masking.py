"""What a caller without `identify` is shown of a citation."""

from datetime import date

import pytest

from vouchline_clinical.masking import masked
from vouchline_clinical.records import PatientLabel
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.review.ages import as_age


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


@pytest.mark.parametrize(
    ("born", "written", "shown"),
    [
        *(
            ("1961-03-04", f"Ada ({each}), stroke", "Ada ([withheld]), stroke")
            for each in ("1961-03-04", "3/4/61", "04.03.1961", "4th of March 1961", "19610304")
        ),
        ("1961-03-04", "Mar. 4, 1961; seen 4 March 2021", "[withheld]; seen 4 March 2021"),
        ("1961", "Diagnosed in 1961", "Diagnosed in 1961"),
        ("", "DOB: 14 March 1961, stroke 2020-01-02", "DOB: [withheld], stroke 2020-01-02"),
        ("", "<b>D.O.B.</b>&nbsp;14-Mar-61", "<b>D.O.B.</b>&nbsp;[withheld]"),
        ("", "Born on March 14th, 1961 at 32 weeks", "Born on [withheld] at 32 weeks"),
        ("", "Born at 32 weeks", "Born at 32 weeks"),
    ],
)
def test_a_birth_date_goes_however_it_is_written(born, written, shown):
    label = PatientLabel(patient_id="p1", source_id="3", birth_date=born)
    assert masked(Evidence(source="note", version="1", quote=written), label).quote == shown


def test_a_birth_date_that_could_not_be_read_is_withheld():
    cited = Evidence(source="Patient/3", version="1", path="/birthDate", quote="14 mars 61")
    shown = masked(cited, PatientLabel(patient_id="p1", source_id="3"))
    assert (shown.source, shown.quote) == ("Patient/p1", "[withheld]")


@pytest.mark.parametrize(
    ("quote", "age"),
    [
        ("1961-03-04", "63 years"),
        ("1961-03-05T08:00:00Z", "62 years"),
        ("1961", "62 to 63 years"),
        ("1961-02", "63 years"),
        ("2023-01-20", "13 months"),
        ("2024-03-01", "under 1 month"),
        ("DOB: 14 March 1961", "62 years"),
        ("Date of birth 02/11/1961", "62 to 63 years"),
        ("DOB 31/31/1961", "[withheld]"),
        ("64-year-old", "64-year-old"),
    ],
)
def test_a_citation_of_the_birth_date_gives_the_age(quote, age):
    place = {"path": "/birthDate"} if quote[:4].isdigit() else {"label": "Age"}
    cited = Evidence(source="note", version="1", quote=quote, **place)
    assert as_age(cited, date(2024, 3, 4)).quote == age
