"""Wording that is stronger than its evidence."""

import pytest

from vouchline_workflows.research.literature.evidence import Evidence
from vouchline_workflows.research.literature.reading.calibration import overstatements


def row(design="randomised_trial", size=500, direction="supports", record="a"):
    place = {"quote": "q", "section": "Results", "start": 0, "end": 1, "extent": "full_text"}
    study = {"record": record, "study_type": design, "participants": size}
    return Evidence(id="e", claim="c", direction=direction, **place, **study)


AGAINST = row(direction="contradicts", record="b")


@pytest.mark.parametrize(
    ("claim", "evidence", "said"),
    [
        ("Tea reduces gout.", [row("cohort")], '"reduces" states a cause'),
        ("Statins lower mortality.", [row("unclear")], "only of unclear design"),
        ("Tea reduces gout.", [row(size=40), row(size=40)], "one study of 40 participants"),
        ("Tea reduces gout.", [row(size=None)], "unknown size"),
        ("Tea may help all patients.", [row(size=99)], '"all" is too certain'),
        ("Tea is associated with gout.", [row("case_report", 1)], "one case report"),
        ("Tea may help patients.", [row("preclinical", None)], "support is preclinical"),
        ("Tea reduces gout.", [row(), AGAINST, AGAINST], "1 for and 1 against"),
        ("Tea reduces gout.", [row(), row(record="c"), AGAINST], "1 of 3 studies contradicts"),
        ("Tea may reduce gout.", [row(), AGAINST], "no hedge changes"),
        ("Tea may reduce gout.", [AGAINST], "0 for and 1 against"),
        (
            "Tea may reduce gout, but findings are mixed.",
            [row(), AGAINST, row(direction="contradicts", record="c")],
            "1 for and 2 against",
        ),
    ],
)
def test_an_overstatement_is_named(claim, evidence, said):
    (message,) = overstatements(claim, evidence)
    assert said in message


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("Tea reduces all-cause mortality.", [row(size=100)]),
        ("Tea reduces gout.", [row("cohort"), row(record="b")]),
        ("Tea may reduce gout.", [row("cohort", 30)]),
        ("Tea is associated with reduced gout.", [row("cohort")]),
        ("Tea is associated with lower all-cause mortality.", [row("cohort")]),
        ("Tea is associated with death from any cause.", [row("cohort")]),
        ("In one small trial, tea reduced gout.", [row(size=20)]),
        ("Tea reduces gout in mice.", [row("preclinical"), row("preclinical", record="b")]),
        ("Tea reduced gout in some trials, but findings are mixed.", [row(), AGAINST]),
        ("Does tea reduce gout?", [row("cohort", 30)]),
        ("Tea reduces gout.", []),
    ],
)
def test_wording_that_fits_raises_nothing(claim, evidence):
    assert overstatements(claim, evidence) == []
