"""Nobody's judgement replaces another's, unless it resolves their disagreement."""

import pytest

from tests.workflows.research.literature.test_judging import OTHER, TRIAL, Reviewed, library, made
from vouchline_workflows.research.literature.appraisal import table_of
from vouchline_workflows.research.literature.judgements import OnPair, OnRecord, OnReport
from vouchline_workflows.research.literature.opinions import unresolved
from vouchline_workflows.research.literature.screening import Screening

BOTH = library([TRIAL, OTHER])
ONE, TWO = (each.key for each in BOTH.records)
IN, OUT, UNDO = (OnRecord(record=ONE, verdict=e) for e in ("include", "exclude", "undecided"))


def by(name, call, *overrules):
    changes = {"reviewer": f"t{name}", "reviewer_name": name, "overrules": overrules}
    return made(call)[0].model_copy(update=changes)


def sides(found):
    return [[side.summary for side in each.sides] for each in unresolved(found.disagreements)]


@pytest.mark.parametrize(
    ("judgements", "verdict"),
    [
        ([by("a", IN), by("a", OUT)], "exclude"),
        ([by("a", IN), by("b", IN)], "include"),
        ([by("a", IN), by("b", OUT)], "disputed"),
        ([by("a", IN), by("b", UNDO)], "disputed"),
        ([by("b", UNDO), by("a", IN)], "include"),
        ([by("a", IN), by("b", OUT), by("c", OUT), by("b", OUT)], "disputed"),
        ([by("a", IN), by("b", OUT), by("b", UNDO), by("b", UNDO)], "include"),
        ([by("a", IN), by("b", OUT), by("a", OUT)], "exclude"),
        ([by("a", IN), by("b", OUT), by("c", IN, 1)], "include"),
        ([by("a", IN), by("b", UNDO), by("c", UNDO, 0)], "undecided"),
        # Two resolve it at once, or one judges while another resolves.
        ([by("a", IN), by("b", OUT), by("c", IN, 1), by("d", OUT, 0)], "disputed"),
        ([by("a", IN), by("b", OUT), by("d", OUT), by("c", IN, 1)], "disputed"),
    ],
)
def test_a_record(judgements, verdict):
    screening = Screening(BOTH, judgements, is_open=True)
    assert (screening.verdict(ONE), bool(sides(screening))) == (verdict, verdict == "disputed")


def test_a_merge_brings_two_peoples_decisions_together():
    merge = OnPair(record=ONE, other=TWO, same=True)
    judgements = [by("a", IN), by("b", OnRecord(record=TWO, verdict="exclude")), by("b", merge)]
    assert sides(Screening(BOTH, judgements, is_open=True)) == [["a: include", "b: exclude"]]


def test_a_disputed_pair_is_not_merged():
    apart, merge = (
        OnPair(record=ONE, other=TWO, same=False),
        OnPair(record=TWO, other=ONE, same=True),
    )
    screening = Screening(BOTH, [by("a", apart), by("b", merge)], is_open=True)
    assert (sides(screening), screening.counts().merged) == ([["a: keep apart", "b: merge"]], 0)


def test_a_pair_that_another_joins_through_a_third_waits():
    three = library([TRIAL], [TRIAL], [TRIAL])
    kept, *others = (each.key for each in three.records)
    judgements = [by("a", OnPair(record=others[0], other=others[1], same=False))]
    judgements += (by("b", OnPair(record=kept, other=each, same=True)) for each in others)
    assert Screening(three, judgements, is_open=True).counts().open_pairs == 1


def test_each_fact_of_a_report_and_each_passage_is_disputed_apart():
    review = Reviewed()

    def report(**facts):
        return OnReport(record=review.key, **facts)

    judgements = [
        by("a", report(study_type="cohort", participants=30)),
        by("b", report(study_type="case_control", participants=40)),
        by("c", report(study_type="cohort"), 1),
        by("a", report(excluded=False)),
        by("b", report(excluded=True, reason="Children")),
        by("a", review.passage()),
        by("b", review.passage(direction="discard")),
    ]
    table = table_of(review.readings, review.extraction, judgements, is_open=True)
    assert sides(table) == [
        ["a: 30", "b: 40"],
        ["a: include", "b: exclude (Children)"],
        ["a: supports", "b: discard"],
    ]
    assert [(e.study_type, e.confirmed_by) for e in table.evidence] == [("cohort", "a")]


def test_a_review_that_was_approved_on_the_latest_decision_keeps_it():
    assert Screening(BOTH, [by("a", IN), by("b", OUT)]).verdict(ONE) == "exclude"
