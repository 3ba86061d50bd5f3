import pytest


def is_a(terms, narrow, broad):
    return terms.is_a(terms.named(narrow).id, terms.named(broad).id)


@pytest.mark.parametrize(
    ("narrow", "broad"),
    [
        ("cancer", "cancer"),
        ("T2DM", "diabetes"),
        ("NSCLC", "lung cancer"),
        ("breast cancer", "solid tumor"),
        ("glioblastoma", "solid tumor"),
        ("melanoma", "solid tumor"),
        ("basal cell carcinoma", "non-melanoma skin cancer"),
        ("AML", "hematologic malignancy"),
        ("brain metastases", "CNS metastases"),
        ("NSTEMI", "coronary artery disease"),
        ("ESRD", "CKD"),
        ("DCIS", "cancer"),
        ("TIA", "cerebrovascular disease"),
        ("Alzheimer's disease", "CNS disease"),
        ("diabetes", "endocrine disorder"),
        ("bipolar disorder", "mental illness"),
        ("cirrhosis", "liver problems"),
        ("AIDS", "HIV"),
        ("atrial fibrillation", "arrhythmia"),
        ("chest pain", "symptom or habit"),
        ("lisinopril", "ACE inhibitor"),
        ("finerenone", "mineralocorticoid receptor antagonist"),
        ("tirzepatide", "GLP-1 receptor agonist"),
        ("esmolol", "beta blocker"),
        ("Eliquis", "anticoagulant"),
        ("amoxicillin", "penicillin"),
        ("Entresto", "ARB"),
        ("carboplatin", "chemotherapy"),
        ("liver transplant", "organ transplant"),
        ("hemodialysis", "renal replacement therapy"),
    ],
)
def test_is_a(terms, narrow, broad):
    assert is_a(terms, narrow, broad)


@pytest.mark.parametrize(
    ("narrow", "broad"),
    [
        ("diabetes", "T2DM"),
        ("prediabetes", "diabetes"),
        ("gestational diabetes", "diabetes"),
        ("diabetes insipidus", "diabetes"),
        ("diabetes", "gastrointestinal disease"),
        ("pulmonary hypertension", "hypertension"),
        ("portal hypertension", "hypertension"),
        ("preeclampsia", "hypertension"),
        ("hypertension", "cardiovascular disease"),
        ("uterine fibroid", "cancer"),
        ("BPH", "neoplasm"),
        ("MGUS", "cancer"),
        ("Lynch syndrome", "cancer"),
        ("Lynch syndrome", "colorectal cancer"),
        ("cerebral meningioma", "brain cancer"),
        ("multiple myeloma", "lymphoma"),
        ("pulmonary arterial hypertension", "heart failure"),
        ("depression", "CNS disease"),
        ("hearing loss", "neurological disorder"),
        ("common cold", "respiratory disease"),
        ("hemorrhoids", "cardiovascular disease"),
        ("kidney cancer", "kidney disease"),
        ("leukemia", "solid tumor"),
        ("leukemia", "bone cancer"),
        ("lymphoma", "solid tumor"),
        ("melanoma", "non-melanoma skin cancer"),
        ("brain metastasis", "brain cancer"),
        ("SCLC", "NSCLC"),
        ("TIA", "stroke"),
        ("asthma", "COPD"),
        ("latent tuberculosis", "tuberculosis"),
        ("Gilbert syndrome", "liver disease"),
        ("sickle cell trait", "sickle cell disease"),
        ("dementia", "psychiatric disorder"),
        ("smoking", "substance abuse"),
        ("former smoker", "smoker"),
        ("miscarriage", "pregnancy"),
        ("nystatin", "statin"),
        ("aripiprazole", "proton pump inhibitor"),
        ("stanozolol", "beta blocker"),
        ("aspirin", "anticoagulant"),
        ("methotrexate", "chemotherapy"),
        ("hydrocortisone", "systemic corticosteroid"),
    ],
)
def test_is_not_a(terms, narrow, broad):
    assert not is_a(terms, narrow, broad)


def test_an_unknown_id_has_nothing(terms):
    assert terms.concept("MONDO:none") is None
    assert terms.ancestors("MONDO:none") == frozenset()
    assert terms.names("MONDO:none") == ()


def test_names_start_with_the_everyday_one(terms):
    names = terms.names(terms.named("plasma cell myeloma").id)
    assert names[0] == "multiple myeloma"
    assert "plasma cell myeloma" in names
