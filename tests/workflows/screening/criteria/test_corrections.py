import pytest

from vouchline_clinical.site_terms import configured_terms
from vouchline_contracts.views.protocols import Corrections
from vouchline_contracts.views.rule_text import describe
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.models.protocols import RuleEdit
from vouchline_workflows.screening.roles.catalog.corrections import compile_corrected, propose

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


def pasted(heading, *edits, standing=None):
    text = f"Inclusion criteria\n- Asthma\n- Age 18+\n\n{heading}\n- Gout\n- Must not be pregnant"
    trial = Trial(trial_id="T", criteria_text=text)
    return propose(trial, None, standing or Corrections(), edits, configured_terms())


def set_kind(shown, kind, rule=None):
    named = shown.criterion.model_dump(include={"kind", "text", "cohort"})
    return RuleEdit(**named, new_kind=kind, rule=rule)


def read(proposal):
    criteria = [each.criterion for each in proposal.criteria[-2:]]
    return [(each.kind, each.text, each.cohort, describe(each.rule)) for each in criteria]


@pytest.mark.parametrize("heading", ["", "Red flags", "We have to turn people away if"])
def test_a_criterion_is_compiled_anew_as_the_kind_that_it_is_given(heading):
    edits = [set_kind(each, "exclusion") for each in pasted(heading).criteria[-2:]]
    changed = pasted(heading, *edits)
    assert read(changed) == read(pasted("Exclusion criteria"))
    assert [each.own_rule for each in changed.corrections.items] == [None, None]
    again = compile_corrected(changed.trial, changed.corrections, configured_terms())
    assert again.criteria == tuple(each.criterion for each in changed.criteria)


def test_confirming_the_kind_ends_the_doubt_of_an_unread_heading():
    heading = "Come along to the clinic and see us at any time if"
    doubted = pasted(heading).criteria[-2]
    assert "may head" in describe(doubted.criterion.rule)
    assert read(pasted(heading, set_kind(doubted, "inclusion")))[0] == read(pasted(""))[0]


def test_a_changed_kind_outlasts_an_edit_of_the_rule_and_can_be_taken_back():
    first = pasted("", set_kind(pasted("").criteria[-2], "exclusion"))
    shown, standing = first.criteria[-2], first.corrections
    second = pasted("", set_kind(shown, None, "condition: stroke"), standing=standing)
    assert (read(second)[0], second.undone) == (("exclusion", "Gout", None, "has a stroke"), ())
    back = pasted("", set_kind(shown, "inclusion"), standing=standing)
    assert (back.corrections.items, back.undone) == ((), standing.items)


def test_rules_that_are_sent_back_as_they_were_shown_dont_become_corrections():
    trial = Trial(trial_id="T", criteria_text="Inclusion:\n- Asthma\nExclusion:\n- Lung disease")
    asthma, lungs = propose(trial, None, Corrections(), [], configured_terms()).criteria
    edits = [set_kind(asthma, "exclusion"), set_kind(lungs, None, lungs.editable)]
    changed = propose(trial, None, Corrections(), edits, configured_terms())
    assert changed.criteria[1].editable != lungs.editable
    assert [each.text for each in changed.corrections.items] == ["Asthma"]
