"""Criteria as they arrive when someone pastes them from a leaflet or a PDF."""

import pytest

from tests.workflows.screening.criteria.patients import terms
from vouchline_contracts.views.rules import can_be
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.roles.catalog.domain import compile_trial

INCLUDING = [
    "Who can take part",
    "Who can take part?",
    "Who may join this study",
    "Who is eligible?",
    "Who we are looking for",
    "You can take part if:",
    "You may be able to join if you",
    "You may be eligible for this trial if you have:",
    "Can I take part?",
    "5.1 Inclusion Criteria",
    "Section 4.1: Inclusion criteria",
    "IV. Inclusion criteria",
]
EXCLUDING = [
    "Who cannot take part",
    "Who can't take part?",
    "Who can not participate",
    "Who should not join the study",
    "Who is not eligible?",
    "Who is excluded",
    "People who should not take part",
    "Exclusionary conditions",
    "You can't join if any of these is true",
    "Ineligibility criteria",
    "Ineligibility Criteria:",
    "Criteria for ineligibility",
    "Non-eligibility criteria",
    "Disqualifying conditions",
    "You may not join if",
    "You can’t take part if you have:",
    "You will not be able to take part if any of the following apply",
    "You are unable to join this trial if...",
    "Reasons you may not be able to take part",
    "What would stop me taking part?",
    "This study is not suitable for you if:",
    "5.2 Exclusion Criteria",
    "5.2. Exclusions",
    "5.2. Exclusion Criteria",
    "4.2.1 Key exclusion criteria",
    "5.2 Who cannot take part",
    "6 Exclusion criteria",
]
UNREAD = [
    "Contraindications",
    "Red flags",
    "Who this is not for",
    "Participants must not have",
    "Do not enrol if the patient has",
    "Prohibited medications",
    "Ausschlusskriterien",
    "Critères de non-participation",
    "Things that mean no",
    "Who can and cannot take part",
    "Inclusion and exclusion criteria",
    "You will not be excluded if:",
    "We have to turn people away if",
    "Sadly the study team would have to say no to anyone with:",
    "Please do not put yourself forward with any of the things below",
    "Why might the doctor decide against it?",
]
MARGINS = [
    "Page 12 of 80",
    "page 12",
    "- 12 -",
    "12 | P a g e",
    "\n12\n",
    "\f",
    "CONFIDENTIAL",
    "Protocol ABC-123 Version 2.0 Page 12 of 80",
    "Protocol ABC-123, Amendment 2\n14 March 2024\nConfidential\n12",
    "Acme Pharmaceuticals, Inc.   Confidential and Proprietary",
    "© 2024 Acme Ltd. All rights reserved.",
    "Version 3.1, 02-Jan-2023\nPage 4/19\n\fSUNRISE Study",
    "IRAS 123456    Participant Information Sheet v1.2    Page 2 of 7",
    "Page 7\n\nA Phase 2 Study of Zorblatinib in Asthma\nClinical Study Protocol",
    "Northfield University Hospital\n7 of 31\f",
    "Page 3 of 9\nExclusion criteria (continued)",
]
BULLETS = ["- ", "1. ", ""]


def read(text):
    criteria = compile_trial(Trial(trial_id="T", criteria_text=text), terms()).criteria
    return [(each.kind, each.text, each.cohort, each.rule) for each in criteria]


def can_rule_out(kind, text, cohort, rule):
    return cohort is None and can_be(rule, kind == "exclusion")


@pytest.mark.parametrize("case", [str, str.upper, str.lower, str.title])
@pytest.mark.parametrize("heading", INCLUDING + EXCLUDING)
def test_a_heading_gives_the_kind_and_nothing_else(heading, case):
    other, kind = ("Exclusion", "Inclusion") if heading in INCLUDING else ("Inclusion", "Exclusion")
    for bullet in BULLETS:
        text = f"{other} criteria\n{bullet}Asthma\n{{}}\n{bullet}Gout"
        assert read(text.format(case(heading))) == read(text.format(f"{kind} criteria"))


@pytest.mark.parametrize("bullet", BULLETS)
@pytest.mark.parametrize("heading", [*UNREAD, "5.2 Safety limits"])
def test_nothing_under_a_heading_that_wasnt_understood_rules_out(heading, bullet):
    above = f"5.1 Inclusion criteria\n{bullet}Asthma\n{bullet}Age 18 or older"
    found = read(f"{above}\n\n{heading}\n{bullet}Gout\n{bullet}Stroke")
    assert "Stroke" in found[-1][1]
    assert [each[1] for each in found if can_rule_out(*each)] == ["Asthma", "Age 18 or older"]


def test_a_title_that_only_says_whom_a_list_is_about_keeps_the_kind():
    assert read("Exclusion criteria\nAll enrolled subjects:\n- Gout")[0][0] == "exclusion"


def test_the_next_heading_that_is_understood_ends_the_doubt():
    found = read(
        "Inclusion and exclusion criteria\nInclusion criteria\n- Asthma\nExclusions\n- Gout"
    )
    assert can_rule_out(*found[-1])
    assert "may head" not in repr(found)


def test_a_numbered_section_ends_the_one_before_it():
    text = (
        "5 STUDY POPULATION\n5.1 Inclusion Criteria\n1. Asthma\n5.2 Exclusion Criteria\n"
        "Participants are excluded if any of the following apply:\n1. Gout\n2. Stroke\n"
        "5.3 Lifestyle Considerations\n1. Smoking\n2. Obesity"
    )
    found = read(text)
    assert [found[0][1], found[2][1]] == ["Asthma", "Stroke"] and can_rule_out(*found[2])
    assert "Obesity" in found[-1][1] and not any(can_rule_out(*each) for each in found[3:])


@pytest.mark.parametrize("head", ["SUNRISE", "Zorblatinib in heart failure - protocol v2"])
def test_a_running_head_with_no_page_number_is_no_cohort(head):
    text = "Exclusion criteria\n- Gout\n{0}- Stroke\n- Acne\n{0}- Asthma"
    assert read(text.format(f"{head}\n")) == read(text.format(""))


@pytest.mark.parametrize("margin", MARGINS)
@pytest.mark.parametrize(
    "text",
    [
        "Exclusion criteria\n1. Gout\n{}\n2. Stroke\n3. Asthma",
        "Exclusion criteria\n- Gout\n{}\n- Stroke\n- Asthma",
        "Exclusion criteria\n{}\n- Gout\n- Stroke",
        "Exclusion criteria\n- Gout\n{}\nInclusion criteria\n- Asthma",
        "Exclusion criteria\n- Gout\n- Stroke\n{}",
    ],
)
def test_a_page_break_between_criteria_changes_nothing(text, margin):
    assert read(text.format(margin)) == read(text.replace("\n{}", ""))


@pytest.mark.parametrize("margin", MARGINS)
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Myocardial infarction", "within the past 6 months"),
        ("Stroke within the last", "6 months"),
        (
            "Known to have, at any time before the day of screening, either asthma or",
            "Crohn's disease",
        ),
    ],
)
def test_a_page_break_doesnt_cut_a_criterion(first, second, margin):
    text = "Exclusion criteria\n1. Gout\n2. {}\n3. Anemia"
    assert read(text.format(f"{first}\n{margin}\n{second}")) == read(
        text.format(f"{first} {second}")
    )


@pytest.mark.parametrize(
    "criterion",
    [
        "- ECOG performance status of\n2",
        "- Blood pressure above\n140/90",
        "- Measurable disease by RECIST\nVersion 1.1",
        "- Diagnosed after\n1 January 2020",
        "Enrolled in protocol 02-I-0055",
        "Unable to keep information confidential",
        "- Gout\nPage 2 of 3\nHepatitis B",
        "- Any drug that is listed on\nthe sponsor's form, page 12",
    ],
)
def test_a_criterions_own_words_are_kept(criterion):
    kept = " ".join(each[1] for each in read(f"Exclusion criteria\n{criterion}\n- Stroke"))
    assert criterion.rpartition("\n")[2] in kept
