import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


def names(terms, text, domains=None):
    return [mention.concept.name for mention in terms.mentions(text, domains)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("T2DM", "type 2 diabetes mellitus"),
        ("Type II diabetes", "type 2 diabetes mellitus"),
        ("diabetes mellitus, type 2", "type 2 diabetes mellitus"),
        ("type 1 or type 2 diabetes", "diabetes mellitus"),
        ("cancer of the prostate", "prostate cancer"),
        ("prostatic carcinoma", "prostate cancer"),
        ("Malignant neoplasm of stomach", "gastric cancer"),
        ("oesophageal cancers", "esophageal cancer"),
        ("solid tumours", "solid tumor"),
        ("malignancies", "cancer"),
        ("ischaemic heart disease", "coronary artery disease"),
        ("Crohn’s disease", "Crohn disease"),
        ("Sjögren's syndrome", "Sjogren syndrome"),
        ("Sjo\u0308gren syndrome", "Sjogren syndrome"),
        ("nonmelanoma skin cancer", "non-melanoma skin cancer"),
        ("congestive heart\n    failure", "heart failure"),
        ("human immunodeficiency virus (HIV) infection", "HIV infection"),
        ("stage 4 CKD", "chronic kidney disease stage 4"),
        ("pre-diabetes", "prediabetes"),
        ("epistaxis", "epistaxis"),
        ("Coumadin", "warfarin"),
        ("losartan potassium", "losartan"),
        ("paracetamol", "acetaminophen"),
        ("non-steroidal anti-inflammatory drugs", "NSAID"),
        ("nonsteroidal anti-inflammatory agents", "NSAID"),
        ("angiotensin-converting enzyme (ACE) inhibitors", "ACE inhibitor"),
        ("ARBs", "angiotensin receptor blocker"),
        ("CABG", "coronary artery bypass graft"),
        ("renal transplantation", "kidney transplant"),
        ("HbA1c", "hemoglobin A1c"),
        ("glycated haemoglobin", "hemoglobin A1c"),
        ("serum potassium level", "serum potassium"),
        ("urine creatinine", "urine creatinine"),
        ("HER-2/neu", "HER2 status"),
        ("Eastern Cooperative Oncology Group (ECOG) performance status", "ECOG performance status"),
    ],
)
def test_a_spelling_is_one_whole_mention(terms, text, name):
    found = [(m.start, m.end, m.concept.name) for m in terms.mentions(text)]
    assert found == [(0, len(text), name)]


@pytest.mark.parametrize(
    "text",
    [
        "all of the following",
        "ALL of the following",
        "MUST MEET ALL CRITERIA",
        "hearing aids",
        "National Cancer Institute",
        "tumor necrosis factor",
        "ST-segment depression",
        "seen in the ED today",
        "partial response (PR), then PR and stable",
        "multiple imputation (MI) is used for MI",
        "an early stage of the study",
        "Tanner stage 2",
        "urinary sodium",
        "opioid antagonist",
        "seizure-free",
        "known hypersensitivity",
        "thyroid profile",
        "98% on RA",
        "start today",
        "depression screening",
        "100 K/uL",
        "nursing notes",
        "PE was normal",
    ],
)
def test_words_that_only_look_like_terms(terms, text):
    assert names(terms, text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hepatitis B or C", ["hepatitis B", "hepatitis C"]),
        ("cardiac, renal or hepatic disease", ["heart disease", "kidney disease", "liver disease"]),
        ("cancer of the colon or rectum", ["colon cancer", "rectal cancer"]),
        ("drug and/or alcohol abuse", ["drug abuse", "alcohol use disorder"]),
        (
            "basal cell or squamous cell carcinoma of the skin",
            ["basal cell carcinoma", "skin squamous cell carcinoma"],
        ),
        ("pregnant or nursing", ["pregnancy", "breastfeeding"]),
        ("DVT/PE", ["deep vein thrombosis", "pulmonary embolism"]),
        ("ASA I-II, not taking ASA", ["ASA physical status", "aspirin"]),
        ("stage 3-5 CKD", ["chronic kidney disease"]),
        ("stage IV renal cell carcinoma", ["cancer stage", "renal cell carcinoma"]),
        ("HR+, HR 80, K 4.1", ["hormone receptor status", "heart rate", "serum potassium"]),
        ("heart failure or surgery", ["heart failure", "surgery"]),
        ("other cancer, lung disease", ["cancer", "lung disease"]),
    ],
)
def test_terms_are_read_with_their_neighbours(terms, text, expected):
    assert names(terms, text) == expected


def test_egfr_is_told_from_the_gene(terms):
    texts = ("eGFR < 30", "EGFR < 30", "EGFR mutation")
    assert [terms.mentions(text)[0].concept.id for text in texts] == [
        "egfr",
        "egfr",
        "egfr_mutation",
    ]


def test_a_domain_filter_never_looks_inside_a_longer_term(terms):
    assert names(terms, "insulin resistance", ["medication"]) == []
    assert names(terms, "hepatitis B surface antigen", ["condition"]) == []


def test_a_word_in_two_domains_follows_the_filter(terms):
    assert terms.mentions("testosterone")[0].concept.domain == "measurement"
    assert terms.mentions("testosterone", ["medication"])[0].concept.id == "drug:testosterone"


WORDS = "hepatitis B C or and , / ( ) renal disease of the stage ALL warfarin sodium İ ’s - \n"


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split(" ")) | st.text(max_size=3), max_size=12))
def test_mentions_are_in_order_and_never_overlap(terms, words):
    text = " ".join(words)
    bounds = [bound for m in terms.mentions(text) for bound in (m.start, m.end)]
    assert bounds == sorted(bounds)
    assert all(0 <= bound <= len(text) for bound in bounds)


def drugs_in(terms, text):
    found = terms.mentions(text, ("medication",))
    return {terms.concept(part).name for each in found for part in terms.parts(each.concept.id)}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("s/p ipi/nivo", "ipilimumab nivolumab"),
        ("Ipi + Nivo x4", "ipilimumab nivolumab"),
        ("progressed on cis/gem and durva", "cisplatin gemcitabine durvalumab"),
        ("carbo-taxol, then pembro", "carboplatin paclitaxel pembrolizumab"),
        ("atezo/bev", "atezolizumab bevacizumab"),
        ("tacro, MMF, pred", "tacrolimus mycophenolate prednisone"),
        ("pred 10 mg", "prednisone"),
        ("dex taper", "dexamethasone"),
        ("spiro 25mg, HCTZ", "spironolactone hydrochlorothiazide"),
        ("vanc and pip-tazo", "vancomycin piperacillin tazobactam"),
        ("mFOLFOX6", "fluorouracil leucovorin oxaliplatin"),
        ("ddAC-T", "cyclophosphamide doxorubicin taxane"),
        ("BEP x3", "bleomycin cisplatin etoposide"),
        ("6 cycles of CHOP", "cyclophosphamide doxorubicin prednisone vincristine"),
        ("FEV1 60% pred, on spiro today", ""),
        ("a cis woman from Cape Town, a gem", ""),
        ("IPI score 3; seen at CHOP; FCR tendon", ""),
        ("Bev and Len dig the garden. Carbo loading.", ""),
    ],
)
def test_short_names_and_regimens_stand_for_their_drugs(terms, text, names):
    assert drugs_in(terms, text) == set(names.split())


@pytest.mark.parametrize(
    ("text", "kind", "is_one"),
    [
        ("nivo", "checkpoint inhibitor", True),
        ("FOLFIRINOX", "platinum", True),
        ("R-CHOP", "anthracycline", True),
        ("T-DM1", "diabetes", False),
        ("angio-oedema", "angioedema", True),
        ("nodal metastases", "metastasis", False),
        ("metastatic carcinoma in regional lymph nodes", "metastasis", False),
    ],
)
def test_what_a_mention_is_a_kind_of(terms, text, kind, is_one):
    (mention,) = terms.mentions(text)
    assert terms.is_a(mention.concept.id, terms.named(kind).id) is is_one
