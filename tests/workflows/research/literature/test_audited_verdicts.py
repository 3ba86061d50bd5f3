from vouchline_services.review.explanations import sentence
from vouchline_workflows.research.literature.judgements import OnPair, OnPassage, OnRecord, OnReport
from vouchline_workflows.research.review.verdicts import notices_of


def test_each_kind_of_judgement_is_told_without_its_words():
    calls = [
        OnRecord(record="a1", verdict="exclude", reason="secret"),
        OnPair(record="a1", other="b2", same=True),
        OnReport(record="b2", excluded=True, reason="secret"),
        OnPassage(record="c3", claim="secret", quote="secret", direction="supports"),
    ]
    (notice,) = notices_of(calls, "t1")
    assert "secret" not in notice.model_dump_json()
    assert sentence(notice, "review", {"t1": "Library"}) == (
        "Library judged the review's records "
        "(exclude: a1; merge: a1 and b2; report excluded: b2; passage supports: c3)."
    )


def test_many_judgements_are_spread_over_events_and_none_is_lost():
    calls = [OnRecord(record=f"a{number}", verdict="include") for number in range(2001)]
    assert [len(each.judged) for each in notices_of(calls, "t1")] == [1000, 1000, 1]
