import re

import pytest

from tests.clinical.readers.samples import saved, trials_in
from tests.support.data import REPOSITORY
from vouchline_contracts.views.trials import Duration


def test_the_documented_protocol_reads_as_described(tmp_path):
    page = (REPOSITORY / "docs/screening/reference/file-formats.md").read_text(encoding="utf-8")
    example = re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1]
    [trial], [] = trials_in(saved(tmp_path, "protocol.yaml", example))
    assert (trial.trial_id, trial.status, trial.synthetic) == ("SITE-014", "RECRUITING", True)
    assert trial.maximum_age == Duration(amount=75, unit="years")
    assert trial.criteria_text.splitlines()[:7] == [
        "Inclusion Criteria:",
        "",
        "* Type 2 diabetes",
        "* HbA1c: 7-10% within the last 90 days",
        "* At least one of the following:",
        "  * Hypertension",
        "  * BMI >= 30 kg/m2",
    ]


def test_yaml_turns_no_word_into_a_number_date_or_boolean(tmp_path):
    text = (
        "ID: 0120\nTitle:\xa01.10\nupdated: 2026-01-02\nkeywords: [NO, on, 1:30]\ninclusion: [No]"
    )
    [trial], _ = trials_in(saved(tmp_path, "protocol", text))
    assert (trial.trial_id, trial.title, trial.last_updated) == ("0120", "1.10", "2026-01-02")
    assert trial.keywords == ("NO", "on", "1:30")
    assert trial.criteria_text.endswith("* No")


@pytest.mark.parametrize(
    "text",
    [
        "id: A\ncriteria: Gout\n---\nid: B\nexclusoin: [Gout]\n---\nid: C\ncriteria: Gout\n---\n",
        "- {id: A, criteria: Gout}\n- {id: B}\n- {id: C, criteria: Gout}",
    ],
)
def test_a_bad_protocol_does_not_stop_its_neighbours(tmp_path, text):
    trials, [_] = trials_in(saved(tmp_path, "a.yml", text))
    assert [trial.trial_id for trial in trials] == ["A", "C"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("exclusoin: [Gout]", '"exclusoin" (did you mean exclusion?)'),
        ("title: Gout", "no criteria"),
        ("criteria: Gout\nexclusion: [Asthma]", "not both"),
        ("inclusion: [Gout]\ninclusion: [Asthma]", "given twice"),
        ("criteria: Gout\nstatus: open", "one of: recruiting"),
        ("criteria: Gout\nminimum_age: 65\nmaximum_age: 18", "above maximum_age"),
        ("inclusion:\n  - >= 18 years", "put quotes around"),
        ("inclusion:\n  - Attended visit #2", "starts a comment"),
        ("inclusion: &a [Gout]\nexclusion: *a", "starts with &"),
        ("inclusion: " + "[" * 3000, "nested deeper"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    trials, [rejection] = trials_in(saved(tmp_path, "a.yaml", f"id: A\n{text}\n"))
    assert trials == []
    assert cause in rejection.why
