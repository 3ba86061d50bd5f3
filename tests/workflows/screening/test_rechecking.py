from datetime import UTC, datetime

import pytest

from vouchline_contracts.views.assessments import Candidate, Override, Verdict, recommend
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.review.worklists.rechecking import (
    carried_overrides,
    decision_stands,
)


def assessed(reader, **trials):
    """Each trial is its inclusions, as "text=status"."""
    candidates = []
    for trial_id, written in trials.items():
        pairs = (each.split("=") for each in written.split())
        verdicts = [Verdict(kind="inclusion", text=text, status=status) for text, status in pairs]
        said = {"recommendation": recommend(verdicts), "criteria": verdicts}
        candidates.append(Candidate(trial_id=trial_id, trial_version="1", **said))
    made = {"as_of": datetime(2024, 1, 1, tzinfo=UTC), "terminology": "t", "reader": reader}
    return Assessment(patient_id="p", candidates=candidates, **made)


def override(position, status):
    return Override(trial_id="T", criterion=position, status=status, reason="Seen")


@pytest.mark.parametrize(
    ("before", "overrides", "after", "stands"),
    [
        ("a=not_met b=met", [], "a=not_met b=unknown", True),
        ("a=not_met b=unknown", [], "a=unknown b=not_met", True),
        ("a=unknown b=met", [], "a=unknown b=unknown", True),
        ("a=not_met b=met", [], "a=unknown b=met", False),
        ("a=met b=met", [], "a=unknown b=met", False),
        ("a=unknown", [], "a=not_met", False),
        ("a=not_met b=met", [override(0, "met")], "b=met a=unknown", True),
        ("a=not_met b=met", [override(0, "met")], "a=not_met b=met", True),
        ("a=met", [override(0, "not_met")], "a=unknown", True),
        # The person never saw what now rules the patient out.
        ("a=unknown", [override(0, "met")], "a=not_met", False),
        ("a=met", [override(0, "not_met")], "reworded=met", False),
    ],
)
def test_after_an_upgrade_only_the_outcome_counts(before, overrides, after, stands):
    decided = assessed("old", T=before)
    assert decision_stands(decided, overrides, decided, assessed("new", T=after)) is stands


def test_new_data_is_compared_with_the_last_screening_that_the_decision_stood_for():
    decided, last = assessed("old", T="a=not_met b=met"), assessed("new", T="a=not_met b=unknown")
    assert decision_stands(decided, [], last, last)
    assert not decision_stands(decided, [], last, assessed("new", T="a=not_met b=met"))


@pytest.mark.parametrize(
    ("after", "stands"),
    [
        ({"T": "a=met", "V": "a=not_met"}, True),
        ({"T": "a=met", "V": "a=unknown"}, False),
        ({"U": "a=not_met"}, False),
    ],
)
def test_a_search_comes_back_when_the_trials_that_are_open_to_the_patient_change(after, stands):
    decided = assessed("old", T="a=met", U="a=not_met")
    assert decision_stands(decided, [], decided, assessed("new", **after)) is stands


def test_an_override_follows_its_criterion():
    before, after = assessed("old", T="a=met a=met"), assessed("new", T="b=met a=met a=met")
    assert carried_overrides(before, [override(1, "not_met")], after) == (override(2, "not_met"),)
