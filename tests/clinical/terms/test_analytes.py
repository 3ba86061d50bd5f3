import pytest


@pytest.mark.parametrize(
    ("analyte", "value", "unit", "expected"),
    [
        ("creatinine", 132.6, "µmol/L", 1.5),
        ("creatinine", 0.1326, "mmol/l", 1.5),
        ("creatinine", 1.5, "mg%", 1.5),
        ("hemoglobin", 90, "g/L", 9),
        ("hemoglobin", 9, "gm/dl", 9),
        ("hba1c", 53, "mmol/mol", 7.0),
        ("glucose", 7, "mmol/L", 126.1),
        ("temperature", 100.4, "[degF]", 38),
        ("weight", 220.5, "lbs", 100),
        ("height", 70, "[in_i]", 177.8),
        ("egfr", 60, "mL/min/{1.73_m2}", 60),
        ("egfr", 60, "ml/min per 1.73 m²", 60),
        ("egfr", 60, "mL/min", 60),
        ("alt", 1, "ukat/L", 60),
        ("tsh", 2, "u[IU]/mL", 2),
        ("uacr", 3, "mg/mmol", 26.52),
        ("uacr", 30, "ug/mg{creat}", 30),
        ("systolic_bp", 120, "mm[Hg]", 120),
        ("qtc", 0.47, "sec", 470),
        ("inr", 1.2, None, 1.2),
        ("inr", 1.2, "{INR}", 1.2),
    ],
)
def test_conversion(terms, analyte, value, unit, expected):
    assert terms.analyte(analyte).convert(value, unit) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("value", "unit"),
    [(100_000, unit) for unit in ("/mm3", r"/mm\^3", "cells/µL", "per cubic millimeter", "/mcL")]
    + [(100, unit) for unit in ("K/uL", "10*3/uL", "x 109/L", "×10⁹/L", r"x 10\^9/L", "10E9/L")],
)
def test_a_count_at_its_threshold_converts_exactly(terms, value, unit):
    assert terms.analyte("platelets").convert(value, unit) == 100


@pytest.mark.parametrize(
    ("analyte", "unit"),
    [("hemoglobin", None), ("hemoglobin", "%"), ("anc", "%"), ("weight", "kg/m2"), ("inr", "s")],
)
def test_an_unknown_or_missing_unit_gives_nothing(terms, analyte, unit):
    assert terms.analyte(analyte).convert(9, unit) is None


@pytest.mark.parametrize(
    ("analyte", "after_number", "unit"),
    [
        ("hemoglobin", " g/dL or more", "g/dL"),
        ("egfr", " mL/min/1.73 m2, by MDRD", "mL/min/1.73 m2"),
        ("platelets", " x 10^9/L.", "x 10^9/L"),
        ("bmi", "kg/m2 at screening", "kg/m2"),
        ("weight", " kg/m2", None),
        ("height", " months", None),
        ("alt", " x ULN", None),
    ],
)
def test_unit_at(terms, analyte, after_number, unit):
    found = terms.analyte(analyte).unit_at(f"9{after_number}", 1)
    assert found == (unit and (unit, 1 + after_number.index(unit) + len(unit)))


@pytest.mark.parametrize(
    ("analyte", "value", "unit"),
    [
        ("creatinine", 1.5, "mg/dL"),
        ("creatinine", 130, "umol/L"),
        ("platelets", 100_000, "/uL"),
        ("bilirubin", 20, None),
        ("weight", 70, None),
        ("hemoglobin", 5000, None),
        ("inr", 2, ""),
    ],
)
def test_the_unit_of_a_bare_number(terms, analyte, value, unit):
    assert terms.analyte(analyte).guess_unit(value) == unit


@pytest.mark.parametrize(
    ("analyte", "text", "expected"),
    [
        ("cancer_stage", "Stage IIIA", 3),
        ("cancer_stage", "AJCC clinical stage 4 (qualifier value)", 4),
        ("cancer_stage", "Stage II-III", None),
        ("cancer_stage", "T2", None),
        ("nyha", "Class II", 2),
        ("nyha", "Class V", None),
        ("ecog", "ECOG performance status - grade 1", 1),
        ("child_pugh_class", "B", 2),
        ("her2", "Positive (qualifier value)", 1),
        ("her2", "Equivocal", None),
        ("her2", "1+", None),
        ("msi", "MSI-High", 1),
        ("msi", "Stable", 0),
        ("hbsag", "Not detected", 0),
        ("hiv_test", "Non-reactive", 0),
        ("kras", "No mutation detected", 0),
        ("kras", "No pathogenic variant detected", 0),
        ("brca", "Variant of uncertain significance detected", None),
        ("hiv_test", "not positive", None),
        ("hemoglobin", "positive", None),
    ],
)
def test_results_in_words(terms, analyte, text, expected):
    assert terms.analyte(analyte).read_result(text) == expected


def test_a_coded_result(terms):
    assert terms.analyte("er").read_result("", [("http://snomed.info/sct", "260385009")]) == 0


def test_result_at(terms):
    assert terms.analyte("cancer_stage").result_at("stage IIIB or IV", 5) == (3, 10, "b")
    assert terms.analyte("her2").result_at("HER2-negative.", 4).value == 0
    assert terms.analyte("er").result_at("ER+/PR-", 2).value == 1
    assert terms.analyte("pr").result_at("ER+/PR-", 6).value == 0
    assert terms.analyte("er").result_at("ER- or PR-positive", 2) is None


@pytest.mark.parametrize(
    ("analyte", "one", "other", "same"),
    [
        ("glucose", "mmol/l", "mmol/L", True),
        ("creatinine", "umol/L", "µmol/L", True),
        ("platelets", "10*3/uL", "x 10^9/L", True),
        ("ecog", "", "{score}", True),
        ("creatinine", "umol/L", "mg/dL", False),
        ("hemoglobin", "g/L", "g/dL", False),
        ("hba1c", "%", "mmol/mol", False),
        ("hemoglobin", "furlongs", "furlongs", False),
        ("hemoglobin", None, None, False),
    ],
)
def test_two_spellings_of_one_unit(terms, analyte, one, other, same):
    assert terms.analyte(analyte).same_unit(one, other) is same
