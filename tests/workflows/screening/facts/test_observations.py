import pytest

from tests.workflows.screening.facts.charts import (
    coded,
    concept,
    condition,
    document,
    facts_of,
    lab,
    values,
)
from vouchline_contracts.views.values import Interval

CREATININE, HEMOGLOBIN, WEIGHT, HEIGHT = "2160-0", "718-7", "29463-7", "8302-2"


def hemoglobin(*resources):
    return values(facts_of(*resources), "hemoglobin")


@pytest.mark.parametrize(
    ("fields", "value", "quote"),
    [
        ({"valueQuantity": {"value": 95, "unit": "g/L"}}, Interval(low=9.5, high=9.5), "95 g/L"),
        (
            {"valueQuantity": {"value": 9, "unit": "odd", "code": "g/dL"}},
            Interval(low=9, high=9),
            "9 odd",
        ),
        (
            {"valueQuantity": {"value": 5, "unit": "g/dL", "comparator": "<"}},
            Interval(high=5, high_open=True),
            "<5 g/dL",
        ),
        ({"valueString": ">=20 g/dL"}, Interval(low=20), ">=20 g/dL"),
        (
            {
                "valueRange": {
                    "low": {"value": 8, "unit": "g/dL"},
                    "high": {"value": 9, "unit": "g/dL"},
                }
            },
            Interval(low=8, high=9),
            "8 g/dL",
        ),
        ({"valueQuantity": {"value": 8.4}}, None, "8.4"),
        ({"valueQuantity": {"value": 8.4, "unit": "furlongs"}}, None, "8.4 furlongs"),
        ({"valueQuantity": {"value": 8, "unit": "g/dL", "comparator": "ad"}}, None, "ad8 g/dL"),
    ],
)
def test_values(fields, value, quote):
    (found,) = hemoglobin(lab(HEMOGLOBIN, **fields))
    assert (found.value, found.evidence.quote) == (value, quote)


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "entered-in-error"},
        {"status": "cancelled"},
        {"status": "registered"},
        {"issued": "2026-06-15T12:00:01Z"},
        {"when": "2026-06-16", "issued": "2026-06-14T00:00:00Z"},
        {"focus": [{"reference": "Patient/fetus"}]},
    ],
)
def test_results_that_do_not_count(fields):
    assert hemoglobin(lab(HEMOGLOBIN, 9, "g/dL", **fields)) == []


def test_a_missing_issue_time_is_flagged_and_an_undated_result_is_kept():
    dated, undated = hemoglobin(
        lab(HEMOGLOBIN, 8, "g/dL", when=None), lab(HEMOGLOBIN, 9, "g/dL", issued="2026-06-11")
    )
    assert (dated.availability_assumed, undated.availability_assumed) == (False, True)
    assert undated.when is None


def test_an_absent_value_does_not_hide_the_last_real_one():
    absent = lab(HEMOGLOBIN, when="2026-06-14", dataAbsentReason=coded("Hemolysed"))
    assert [one.value.low for one in hemoglobin(absent, lab(HEMOGLOBIN, 9, "g/dL"))] == [9]


def test_only_the_latest_few_are_kept_with_their_rivals():
    series = [lab(HEMOGLOBIN, day, "g/dL", f"2026-05-{day}") for day in range(10, 18)]
    kept = hemoglobin(*series, lab(HEMOGLOBIN, 7, "g/dL", "2026-05-17"))
    assert [one.value.low for one in kept] == [17, 7, 16, 15]


def test_components_are_read_whatever_the_panel():
    parts = [lab("8462-4", 104, "mm[Hg]"), lab("8480-6", 150, "mm[Hg]")]
    (systolic,) = values(facts_of(lab("local-bp", component=parts)), "systolic_bp")
    assert (systolic.value.low, systolic.evidence.path) == (150, "/component/1/valueQuantity")


@pytest.mark.parametrize(
    ("ranges", "high"),
    [
        ([{"high": {"value": 160, "unit": "g/L"}}], 16),
        ([{"high": {"value": 160}}], 16),
        ([{"text": "120-160"}], 16),
        ([{"high": {"value": 160}, "type": coded("Treatment range", "treatment")}], None),
        ([{"high": {"value": 160}}, {"high": {"value": 180}}], None),
    ],
)
def test_reference_ranges(ranges, high):
    assert hemoglobin(lab(HEMOGLOBIN, 95, "g/L", referenceRange=ranges))[0].normal_high == high


STAGE = coded("Stage 3A (qualifier value)", "261638004")
STAGED = lab("21908-9", valueCodeableConcept=STAGE)


@pytest.mark.parametrize(
    ("resources", "tumor"),
    [
        ([STAGED, condition("Breast cancer")], "breast cancer"),
        (
            [condition("Breast cancer", stage=[{"summary": STAGE}], recordedDate="2026-02-01")],
            "breast cancer",
        ),
        ([condition("Chronic kidney disease", stage=[{"summary": STAGE}])], None),
        ([STAGED], None),
        ([STAGED, condition("Breast cancer"), condition("Colon cancer")], None),
        ([condition("Breast cancer", stage=[{"summary": STAGE}], recordedDate="2021")], None),
        ([STAGED, condition("Breast cancer"), condition("Metastasis to liver")], None),
        ([STAGED, condition("Breast cancer"), document("It has recurred.", "2026-06-12")], None),
    ],
)
def test_a_stage_is_one_cancers_and_holds_until_it_may_have_been_overtaken(resources, tumor):
    found = values(facts_of(*resources), "cancer_stage")
    expected = [(3, "IIIA", concept(tumor))] if tumor else []
    assert [(one.value.low, one.grade, one.tumor) for one in found] == expected


@pytest.mark.parametrize("word", ["Positive", "Negative", "Equivocal"])
def test_biomarkers(word):
    (her2,) = values(facts_of(lab("48676-1", valueCodeableConcept=coded(word))), "her2")
    assert her2.result == word.lower()


def test_a_genomic_variant_is_a_result_for_its_gene():
    gene = lab(
        "48018-6", valueCodeableConcept=coded("KRAS", "HGNC:6407", "http://www.genenames.org")
    )
    variant = lab("69548-6", valueCodeableConcept=coded("Present", "LA9633-4"), component=[gene])
    assert [one.result for one in values(facts_of(variant), "kras")] == ["positive"]


def test_derived_values_cite_their_inputs():
    facts = facts_of(lab(CREATININE, 1.0, "mg/dL"), lab(WEIGHT, 72, "kg"), lab(HEIGHT, 160, "cm"))
    derived = {one.formula: one for one in facts.measurements if one.formula}
    assert {name: round(one.value.low, 1) for name, one in derived.items()} == {
        "bmi": 28.1,
        "ckd_epi_2021": 64.5,
        "cockcroft_gault": 68.0,
    }
    quotes = [evidence.quote for evidence in derived["cockcroft_gault"].inputs]
    assert quotes == ["1.0 mg/dL", "1966-03-02", "female", "72 kg"]


def test_a_partial_birth_date_gives_a_range_of_egfr():
    (egfr,) = values(facts_of(lab(CREATININE, 1.0, "mg/dL"), birthDate="1966"), "egfr")
    assert (round(egfr.value.low, 1), round(egfr.value.high, 1)) == (64.5, 64.9)


@pytest.mark.parametrize(
    ("resources", "patient"),
    [
        ([lab(CREATININE, 1.0, "mg/dL")], {"birthDate": "2015"}),
        ([lab(CREATININE, 1.0, "mg/dL")], {"gender": "other"}),
        ([lab(CREATININE, 0, "mg/dL")], {}),
        ([lab(CREATININE, valueString="<0.2 mg/dL")], {}),
        ([lab(CREATININE, 1.0, "mg/dL"), lab(CREATININE, 3.0, "mg/dL")], {}),
        ([lab(WEIGHT, 40, "kg"), lab(HEIGHT, 110, "cm", "2020")], {"birthDate": "2015"}),
    ],
)
def test_nothing_is_derived_from_doubtful_inputs(resources, patient):
    assert [one for one in facts_of(*resources, **patient).measurements if one.formula] == []


@pytest.mark.parametrize(
    ("loinc", "possible", "impossible", "unit"),
    [
        ("718-7", 30, 13.2, "g/L"),
        ("718-7", 3, 132, "g/dL"),
        ("4548-4", 19, 64, "%"),
        ("59261-8", 20, 640, "mmol/mol"),
        ("1751-7", 9, 3.8, "g/L"),
        ("777-3", 2, 250_000, "10*3/uL"),
        ("777-3", 0, 250, "/uL"),
        ("751-8", 0, 2.4, "/uL"),
        ("6690-2", 600, 7200, "10*9/L"),
        ("2345-7", 1500, 5.5, "mg/dL"),
        ("2160-0", 22, 88, "mg/dL"),
        ("2160-0", 18, 1.1, "umol/L"),
        ("33914-3", 4, -1, "mL/min/1.73m2"),
        ("2857-1", 0.01, 9_999_999, "ng/mL"),
        ("4544-3", 9, 0.42, "%"),
        ("10230-1", 8, 0.55, "%"),
        ("8310-5", 26, 98.6, "Cel"),
        ("2823-3", 9.5, 0, "mmol/L"),
    ],
)
def test_an_extreme_is_kept_and_an_impossible_value_hides_older_ones(
    loinc, possible, impossible, unit
):
    older = lab(loinc, possible, unit, when="2026-06-01T12:00:00Z")
    latest, before = facts_of(older, lab(loinc, impossible, unit)).measurements[:2]
    assert (latest.value, latest.evidence.quote) == (None, f"{impossible} {unit}")
    assert before.value is not None
    assert before.unit == unit
