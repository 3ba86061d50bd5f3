"""From a whole protocol to its criteria."""

from tests.workflows.screening.criteria.patients import terms
from vouchline_contracts.views.rule_text import describe
from vouchline_contracts.views.trials import Duration, Trial
from vouchline_workflows.screening.roles.catalog.domain import compile_trial

ADULT = Duration(amount=18, unit="years")


def criteria(text, **fields):
    return compile_trial(Trial(trial_id="T1", criteria_text=text, **fields), terms()).criteria


def listed(text, **fields):
    return [(criterion.kind[:2], criterion.text) for criterion in criteria(text, **fields)]


def rules(text, **fields):
    return [describe(criterion.rule) for criterion in criteria(text, **fields)]


def test_headings_are_read_in_any_style():
    expected = [("in", "Asthma"), ("ex", "Gout")]
    for text in (
        "Inclusion Criteria:\n\n* Asthma\n\nExclusion Criteria:\n\n* Gout",
        "KEY INCLUSION CRITERIA\r\n1. Asthma\r\nKEY EXCLUSION CRITERIA\r\n1. Gout",
        "## Inclusion\n- Asthma\n**Exclusion criteria**\n- Gout",
        "* INCLUSION CRITERIA:\n* Asthma\n* EXCLUSION CRITERIA:\n* Gout",
        "Asthma\n\nNon-inclusion criteria :\n\nGout",
        "Inclusion criteria:• Asthma\nExclusion criteria:• Gout",
    ):
        assert listed(text) == expected, text


def test_headings_and_lists_run_into_one_line_are_parted():
    text = "Inclusion: 1. Asthma; 2. Type 1 diabetes. Exclusion: a) Gout b) Stroke"
    assert listed(text) == [
        ("in", "Asthma;"),
        ("in", "Type 1 diabetes."),
        ("ex", "Gout"),
        ("ex", "Stroke"),
    ]


def test_a_wordy_heading_is_kept_and_sets_the_kind():
    text = "Patients with any of the following are not eligible:\n* Gout"
    assert listed(text) == [("ex", "Patients with any of the following are not eligible: Gout")]


def test_escapes_are_removed_and_wrapped_lines_joined():
    text = "  -  Platelets \\> 100,000/mm\\^3 within the last\n     14 days\n\n  -  Age &gt; 18"
    assert listed(text) == [
        ("in", "Platelets > 100,000/mm^3 within the last 14 days"),
        ("in", "Age > 18"),
    ]


def test_alternatives_stay_under_their_lead_in():
    assert rules("* One of the following:\n  * asthma\n  * gout\n* Stroke") == [
        "has asthma or has gout",
        "has a stroke",
    ]


def test_items_linked_by_or_are_one_criterion():
    assert rules("* BMI > 30, or\n* Gout\n* Asthma") == [
        "body mass index is over 30 kg/m2 or has gout",
        "has asthma",
    ]


def test_each_value_under_a_lead_in_is_its_own_criterion():
    text = "* Adequate organ function within 14 days:\n  * Hemoglobin ≥ 9 g/dL\n  * INR < 1.5"
    hemoglobin, inr = criteria(text)
    assert describe(hemoglobin.rule) == "hemoglobin is at least 9 g/dL in the last 14 days"
    assert inr.text == "Adequate organ function within 14 days:\n  * INR < 1.5"


def test_a_lead_in_leaves_the_logic_within_an_item_alone():
    text = "Exclusion:\n* Any of the following:\n  * Gout with asthma\n  * NYHA IV heart failure"
    assert rules(text) == ["has gout and has asthma", "has heart failure and NYHA class is IV"]


def test_alternatives_that_lost_their_indent_cannot_rule_out():
    _, obesity = rules("* At least one of the following:\n* BMI > 30")
    assert obesity.startswith("body mass index is over 30 kg/m2 or [not understood: At least one")


def test_cohorts_are_told_from_headings_and_labels():
    text = (
        "Inclusion Criteria:\n* Asthma\n* Part B only: BMI > 30\n"
        "Cohort 1:\n* Gout\nExclusion Criteria:\n* Stroke\nExclusion criteria for donors:\n* HIV"
    )
    assert [criterion.cohort for criterion in criteria(text)] == [
        None,
        "Part B",
        "Cohort 1",
        None,
        "Exclusion criteria for donors",
    ]


def test_a_cohort_above_the_sections_outlasts_them():
    text = "Part A\nInclusion Criteria:\n* Asthma\nExclusion Criteria:\n* Gout"
    assert [criterion.cohort for criterion in criteria(text)] == ["Part A", "Part A"]


def test_the_registrys_fields_become_criteria_unless_the_text_says_the_same():
    fields = {"sex": "male", "minimum_age": ADULT}
    assert listed("* Gout", **fields)[1:] == [("in", "Age 18 years or older"), ("in", "Sex: male")]
    assert [each.origin for each in criteria("* Men aged 18 or older", **fields)] == ["text"]


def test_a_trial_that_goes_by_gender_leaves_sex_to_a_visit():
    compiled = criteria("* Women", sex="female", gender_based=True)
    assert [criterion.understood for criterion in compiled] == ["visit", "visit"]


def test_a_trial_without_text_says_so():
    assert [each.understood for each in criteria("Inclusion Criteria:", minimum_age=ADULT)] == [
        "whole",
        "none",
    ]


def test_a_trial_does_not_forbid_the_disease_it_studies():
    (cancer,) = criteria("Exclusion:\n* History of cancer", conditions=("Lung cancer",))
    assert cancer.understood == "part"
    (heart,) = rules("Exclusion:\n* Heart disease", conditions=("Heart failure",))
    assert heart == "has heart disease (other than heart failure)"


def test_a_trial_does_not_forbid_a_disease_that_it_asks_for():
    _, endocrine = rules("* Hypothyroidism\nExclusion:\n* Endocrine disease")
    assert endocrine == "has endocrine disease (other than hypothyroidism)"


def test_demands_that_nobody_could_meet_together_cannot_rule_out():
    assert [each.understood for each in criteria("* Age 6-12\n* Age 25-60")] == ["part", "part"]


def test_an_exclusion_of_everyone_cannot_rule_out():
    assert criteria("Exclusion:\n* Age 18 or older", minimum_age=ADULT)[0].understood == "part"


def test_other_diseases_are_all_but_the_one_under_study():
    text = "Exclusion Criteria:\n* Other liver disease"
    assert rules(text, conditions=["Hepatitis C"]) == ["has liver disease (other than hepatitis C)"]
    assert rules(text, conditions=["Gout"]) == ["has liver disease and [not understood: Other]"]
    assert criteria(text, conditions=["Liver cancer"])[0].understood == "part"


def test_a_sex_that_is_left_to_a_visit_holds_up_nothing_else():
    assert rules("Men aged 18 or older", gender_based=True)[0] == (
        "[at a visit: this trial goes by gender identity] and age is at least 18 years"
    )
