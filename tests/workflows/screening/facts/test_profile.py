import pytest

from tests.workflows.screening.facts.charts import (
    coded,
    concept,
    condition,
    facts_of,
    lab,
    note_facts,
    status,
    terms,
)
from vouchline_workflows.screening.roles.intake.domain import build_profile


def test_the_main_problem_leads_and_only_the_patients_own_count():
    note = (
        "A 45-year-old woman with a history of hypertension presents with pneumonia. "
        "No diabetes. Her father had gout. Allergic to penicillin. She takes metformin."
    )
    profile = build_profile(note_facts(note), terms())
    expected = ["pneumonia", "hypertension", "metformin"]
    assert [problem.concept for problem in profile.problems] == list(map(concept, expected))
    assert profile.sex == "female"
    assert 45 == profile.age_years.low < profile.age_years.high < 46


def test_current_problems_come_before_those_long_over():
    facts = facts_of(
        condition("Pneumonia", onsetDateTime="2024", abatementDateTime="2024"),
        condition("Asthma", onsetDateTime="1990", clinicalStatus=status("active")),
    )
    assert [p.name for p in build_profile(facts, terms()).problems] == ["asthma", "pneumonia"]


def test_neither_free_text_nor_social_findings_reach_retrieval():
    facts = facts_of(
        condition("Told Mrs Example to rest"),
        condition("", code=coded("Full-time employment (finding)", "160903007")),
        condition("", code={**coded("Quibbling palate (disorder)", "1"), "text": "per Dr Example"}),
    )
    assert [p.name for p in build_profile(facts, terms()).problems] == ["Quibbling palate"]


def test_age_reaches_a_whole_number_on_the_birthday():
    assert build_profile(facts_of(birthDate="2008-06-14"), terms()).age_years.low >= 18
    assert build_profile(facts_of(birthDate="2008-06-16"), terms()).age_years.high < 18


def problems(facts):
    return [problem.concept for problem in build_profile(facts, terms()).problems]


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("A man of age 50. BMI 36, hemoglobin 8.9 g/dL.", ["obesity", "anemia"]),
        ("A man of age 50. BMI 24, hemoglobin 12.9 g/dL.", []),
        ("A man of age 50. Heart rate 130.", ["tachycardia"]),
        ("A 2-month-old boy. Heart rate 130.", []),
    ],
)
def test_a_clearly_abnormal_value_is_searched_for_but_is_no_finding(note, expected):
    facts = note_facts(note)
    assert problems(facts) == list(map(concept, expected))
    assert not facts.findings


def test_only_the_newest_fresh_value_is_searched_for():
    low = lab("718-7", 8, "g/dL", when="2026-06-08T12:00:00Z")
    assert problems(facts_of(low)) == [concept("anemia")]
    assert problems(facts_of(low, lab("718-7", 13, "g/dL"))) == []
    assert problems(facts_of(lab("718-7", 8, "g/dL", when="2019-06-08T12:00:00Z"))) == []


def test_what_the_workup_concludes_outweighs_what_is_mentioned():
    facts = note_facts("He presents with cough. He has gout. The biopsy confirmed sarcoidosis.")
    assert problems(facts)[0] == concept("sarcoidosis")
