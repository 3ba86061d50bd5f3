import pytest

from vouchline_contracts.protocols import Corrections, RuleEdit
from vouchline_contracts.rule_text import describe
from vouchline_contracts.trials import Trial
from vouchline_services.catalog.corrections import propose
from vouchline_shared.site_terms import configured_terms

ADULT = "Age 18 years or older"
COHORTS = f"Group 1:\n\n* Gout\n* {ADULT}\n\nGroup 2:\n\n* Acne\n* {ADULT}"
TRIAL = Trial(trial_id="T", criteria_text=f"Inclusion Criteria:\n\n{COHORTS}")


@pytest.fixture(scope="module")
def proposed():
    terms = configured_terms()
    return lambda *edits, standing=None: propose(
        TRIAL, None, standing or Corrections(), edits, terms
    )


def edit(proposed, years):
    cohort = proposed().criteria[0].criterion.cohort
    rule = years and f"{{age: years, at_least: {years}}}"
    return RuleEdit(kind="inclusion", text=ADULT, cohort=cohort, rule=rule)


def test_the_same_words_in_another_cohort_keep_their_own_rule(proposed):
    criteria = [each.criterion for each in proposed(edit(proposed, 21)).criteria]
    rules = [describe(each.rule) for each in criteria if each.text == ADULT]
    assert rules == ["age is at least 21 years", "age is at least 18 years"]


def test_two_rules_for_one_criterion_cant_be_approved(proposed):
    assert not proposed(edit(proposed, 21), edit(proposed, 40)).can_be_approved


@pytest.mark.parametrize(
    ("years", "is_undone"), [(None, True), (18, True), (40, True), (21, False)]
)
def test_a_draft_says_which_corrections_it_undoes(proposed, years, is_undone):
    standing = proposed(edit(proposed, 21)).corrections
    undone = proposed(edit(proposed, years), standing=standing).undone
    assert undone == (standing.items if is_undone else ())
