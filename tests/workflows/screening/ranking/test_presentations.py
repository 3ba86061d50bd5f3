from tests.workflows.screening.ranking.samples import TERMS, patient, problem, search, trial
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.retrieval.presentations import Presentations, table_rows

THIRST = ("polyuria", "excessive thirst", "blurred vision")


def leads(*problems, **fields):
    return {
        lead.name: lead.weight for lead in Presentations(TERMS).leads(patient(*problems, **fields))
    }


def test_the_terminology_knows_every_name_in_the_table():
    names = {name for disease, _, features in table_rows() for name in (disease, *features)}
    assert [name for name in sorted(names) if not TERMS.named(name, "condition")] == []


def test_symptoms_point_to_a_disease_that_weighs_less_than_they_do():
    assert 0 < leads(*THIRST)["diabetes mellitus"] < 1


def test_one_symptom_points_to_nothing():
    assert leads("polyuria") == {}


def test_symptoms_that_a_diagnosis_explains_point_to_nothing():
    assert "asthma" in leads("wheezing", "cough", "dyspnea")
    assert leads("wheezing", "cough", "dyspnea", "chronic obstructive pulmonary disease") == {}


def test_common_chronic_problems_alone_point_to_nothing():
    assert leads("anemia", "renal impairment") == {}
    assert "multiple myeloma" in leads("anemia", "renal impairment", "bone pain")


def test_minor_symptoms_point_to_nothing():
    assert leads("melanoma", *(problem(name, 0.2) for name in THIRST)) == {}


def test_a_lead_fits_the_age_and_sex():
    barking, pelvic = ("barking cough", "stridor"), ("pelvic pain", "dyspareunia", "infertility")
    assert "croup" in leads(*barking, age_years=Interval(low=2, high=3))
    assert "croup" not in leads(*barking, age_years=Interval(low=50, high=51))
    assert "endometriosis" in leads(*pelvic, sex="female")
    assert "endometriosis" not in leads(*pelvic, sex="male")


def test_a_trial_found_by_a_lead_says_that_nothing_was_diagnosed(index_of):
    index = index_of(trial("A", "A study of gout"), trial("B", "A study of diabetes"))
    best = search(index, patient(*THIRST)).hits[0]
    assert best.trial_id == "B"
    assert best.because == ("Studies diabetes mellitus (suggested by the symptoms, not diagnosed)",)
