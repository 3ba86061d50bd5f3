import pytest

SNOMED = "http://snomed.info/sct"
ICD10 = "http://hl7.org/fhir/sid/icd-10-cm"
ICD9 = "http://hl7.org/fhir/sid/icd-9-cm"
LOINC = "http://loinc.org"


def coded(terms, domain, codings=(), *displays):
    return sorted(terms.concept(found).name for found in terms.coded(domain, codings, displays))


@pytest.mark.parametrize(
    ("system", "code", "expected"),
    [
        (SNOMED, "44054006", ["type 2 diabetes mellitus"]),
        ("urn:oid:2.16.840.1.113883.6.96", "15777000", ["prediabetes"]),
        (ICD10, "E11.9", ["type 2 diabetes mellitus"]),
        (ICD10, "E11.22", ["chronic kidney disease", "type 2 diabetes mellitus"]),
        (ICD10, "I12.9", ["chronic kidney disease", "hypertension"]),
        (ICD10, "I25.10", ["coronary artery disease"]),
        (ICD10, "I27.20", ["pulmonary hypertension"]),
        (ICD10, "C78.01", ["lung metastasis"]),
        (ICD10, "C77.3", ["lymph node metastasis"]),
        (ICD10, "E66.3", ["overweight"]),
        (ICD10, "R04.0", ["epistaxis"]),
        (ICD10, "S72.001A", ["hip fracture"]),
        (ICD10, "Z80.3", []),
        (ICD10, "Z12.11", []),
        (ICD10, "R03.0", []),
        ("http://example.org/CodeSystem/diagnosis-icd10", "c50911", ["breast cancer"]),
        (ICD9, "250.00", ["type 2 diabetes mellitus"]),
        (ICD9, "25001", ["type 1 diabetes mellitus"]),
        ("http://example.org/local", "44054006", []),
    ],
)
def test_a_code_alone(terms, system, code, expected):
    assert coded(terms, "condition", [(system, code)]) == expected


@pytest.mark.parametrize(
    ("display", "expected"),
    [
        ("Suspected lung cancer (situation)", []),
        ("Family history of malignant neoplasm of breast", []),
        ("Encounter for screening for osteoporosis", []),
        ("At increased risk of stroke", []),
        ("Contact with and exposure to tuberculosis", []),
        ("Hepatitis B vaccination", []),
        ("Non-diabetic hyperglycemia", ["hyperglycemia"]),
        ("Pneumonia or heart failure", []),
        ("Cirrhosis of liver without ascites", ["cirrhosis"]),
        ("Past pregnancy history of miscarriage", ["miscarriage"]),
        ("Dependence on renal dialysis", []),
        ("Primary malignant neoplasm of breast", ["breast cancer"]),
        ("Secondary malignant neoplasm of colon", ["metastasis"]),
        ("High risk prostate cancer", ["prostate cancer"]),
        ("Anemia due to chronic kidney disease", ["anemia", "chronic kidney disease"]),
    ],
)
def test_a_display_alone(terms, display, expected):
    assert coded(terms, "condition", (), display) == expected


def test_the_code_beats_a_display_that_disagrees(terms):
    found = coded(terms, "condition", [(SNOMED, "44054006")], "Type 1 diabetes")
    assert found == ["type 2 diabetes mellitus"]


def test_a_display_may_narrow_the_code(terms):
    assert coded(terms, "condition", [(SNOMED, "363346000")], "Colon cancer") == ["colon cancer"]


def test_doubt_in_a_display_overrules_the_code(terms):
    assert coded(terms, "condition", [(SNOMED, "363358000")], "Rule out lung cancer") == []


def test_history_codes_are_told_apart(terms):
    assert coded(terms, "condition", [(ICD10, "Z85.3")]) == ["breast cancer"]
    assert terms.is_history([(ICD10, "Z85.3")], [])
    assert not terms.is_history([(ICD10, "C50.911")], ["Breast cancer"])


@pytest.mark.parametrize(
    ("display", "expected"),
    [
        ("warfarin sodium 5 MG Oral Tablet", ["warfarin"]),
        ("amlodipine 5 MG / valsartan 160 MG Oral Tablet", ["amlodipine", "valsartan"]),
        ("Janumet 50/1000", ["metformin", "sitagliptin"]),
        ("Heparin Flush (10 units/mL)", []),
        ("Non-Opioid Analgesics", ["analgesic"]),
    ],
)
def test_drugs(terms, display, expected):
    assert coded(terms, "medication", (), display) == expected


def test_procedures(terms):
    assert coded(terms, "procedure", [(ICD10, "Z95.1")]) == ["coronary artery bypass graft"]
    assert coded(terms, "procedure", (), "Laparoscopic cholecystectomy") == ["cholecystectomy"]
    assert coded(terms, "procedure", (), "Referral for kidney transplant") == []


@pytest.mark.parametrize(
    ("display", "expected"),
    [
        ("Creatinine [Mass/volume] in Serum or Plasma", ("creatinine",)),
        ("Creatinine [Mass/volume] in Urine", ("urine_creatinine",)),
        ("Creatinine [Mass/volume] in Body fluid", ()),
        ("Glucose [Mass/volume] in Urine by Test strip", ()),
        ("Glucose [Mass/volume] in Serum or Plasma --2 hours post dose", ()),
        ("Protein [Presence] in Urine by Test strip", ()),
        ("Body mass index (BMI) [Percentile] Per age and sex", ()),
        ("Platelet mean volume", ()),
        ("Potassium Level", ("potassium",)),
    ],
)
def test_a_lab_by_display_must_be_the_whole_display(terms, display, expected):
    assert terms.coded("measurement", [("urn:local", "1")], [display]) == expected


def test_a_short_label_does_not_stand_in_for_loincs_name(terms):
    displays = ["Monocytes", "Monocytes/100 leukocytes in Blood by Automated count"]
    assert terms.coded("measurement", [(LOINC, "5905-5")], displays) == ()
