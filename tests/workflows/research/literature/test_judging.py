"""What judgements make of a library, and what the gates say of it, with no stack."""

from datetime import UTC, datetime

import pytest

from vouchline_contracts.views.literature import Assertion, Batch, Refused, Sentence, Work
from vouchline_contracts.views.research import Manifest
from vouchline_workflows.research.literature.appraisal import table_of
from vouchline_workflows.research.literature.artifacts import Retrieval
from vouchline_workflows.research.literature.bibliography import Lookup, Notice
from vouchline_workflows.research.literature.judgements import (
    Judgement,
    OnPair,
    OnPassage,
    OnRecord,
    OnReport,
)
from vouchline_workflows.research.literature.protocol import SearchPlan
from vouchline_workflows.research.literature.screening import Screening
from vouchline_workflows.research.roles.librarian.domain import collecting, reading, summarising
from vouchline_workflows.research.roles.method_reviewer.domain import literature as gates

FINDING = "Zorbex significantly reduced cough compared with placebo."
TRIAL = Work(
    title="Zorbex for coughs: a randomised trial",
    authors=("Group X",),
    year=2020,
    doi="10.5555/x",
    abstract=f"We randomly assigned 300 adults. {FINDING}",
)
OTHER = Work(title="Tides of the North Sea", authors=("Group Y",), year=1999, doi="10.5555/y")
CLEAN = Lookup(doi=TRIAL.doi, outcome="found", work=TRIAL, notices_known=True)
STRATEGY = collecting.strategy_of(SearchPlan(question="Does Zorbex reduce cough?"))


def made(*calls, rules=STRATEGY.rules):
    by = {"reviewer": "t1", "reviewer_name": "reviewer", "at": datetime.now(UTC), "rules": rules}
    return [Judgement(call=each, **by) for each in calls]


def library(*batches):
    return collecting.library_of(
        [Batch(source=f"file {n}", read=len(each), works=each) for n, each in enumerate(batches)]
    )


def doubts(verdict):
    return [(each.check, each.status) for each in verdict.findings if each.status != "passed"]


class Reviewed:
    def __init__(
        self, work=TRIAL, lookup=CLEAN, claim="Zorbex reduces cough.", lookups=(), **options
    ):
        self.library = library([work])
        self.key = self.library.records[0].key
        included = made(OnRecord(record=self.key, verdict="include"), **options)
        self.screening = Screening(self.library, included)
        found = [Retrieval(record=self.key, lookup=lookup)]
        self.readings = reading.readings_of(self.screening, found, {}, [], lookups)
        self.extraction = reading.extraction_of(STRATEGY, [Assertion(text=claim)], self.readings)
        self.judge()

    def passage(self, quote=FINDING, direction="supports"):
        claim = self.extraction.claims[0].key
        return OnPassage(record=self.key, claim=claim, quote=quote, direction=direction)

    def judge(self, *calls):
        self.table = table_of(self.readings, self.extraction, made(*calls))
        self.synthesis = summarising.synthesis_of(self.library, self.screening, self.table)
        return self

    @property
    def method(self):
        return doubts(gates.evidence_verdict(STRATEGY, self.screening, self.readings, self.table))

    @property
    def conclusion(self):
        return doubts(gates.summary_verdict(self.synthesis, self.readings))


def test_a_record_that_is_split_off_needs_its_own_decision():
    both = library([TRIAL], [TRIAL])
    (merge,) = both.merges
    inclusion = OnRecord(record=merge.record, verdict="include")
    apart = OnPair(record=merge.other, other=merge.record, same=False)
    screening = Screening(both, made(inclusion, apart))

    assert (screening.on("include"), screening.on("undecided")) == ([merge.record], [merge.other])


@pytest.mark.parametrize("later", ["exclude", "undecided"])
def test_a_merge_keeps_an_inclusion_until_the_merged_record_is_excluded(later):
    both = library([TRIAL, OTHER])
    one, other = (each.key for each in both.records)
    calls = [
        OnRecord(record=other, verdict="include"),
        OnRecord(record=one, verdict=later, reason="Duplicate"),
        OnPair(record=one, other=other, same=True),
    ]
    assert Screening(both, made(*calls)).on("include") == [one]
    calls.append(OnRecord(record=one, verdict="exclude"))
    assert Screening(both, made(*calls)).on("exclude") == [one]


def test_records_kept_apart_are_not_merged_through_a_third():
    three = library([TRIAL], [TRIAL], [TRIAL])
    kept, one, other = (each.key for each in three.records)
    apart = OnPair(record=one, other=other, same=False)
    screening = Screening(three, made(apart))
    assert screening.kept_for[one] != screening.kept_for[other]
    assert screening.counts().open_pairs == 1

    joined = Screening(
        three, made(apart, *(OnPair(record=kept, other=e, same=True) for e in (one, other)))
    )
    assert [*joined.members] == [kept] and all(each.same for each in joined.pairs)


def test_a_decision_outlasts_the_export_that_it_was_made_on():
    second = library([TRIAL], [TRIAL]).records[1].key
    screening = Screening(library([TRIAL]), made(OnRecord(record=second, verdict="include")))
    assert screening.counts().include == 1


@pytest.mark.parametrize(
    "mark", [{"types": ("Retracted Publication",)}, {"title": f"RETRACTED: {TRIAL.title}"}]
)
def test_a_retraction_that_one_database_knows_survives_the_merge(mark):
    marked = TRIAL.model_copy(update={"abstract": ""} | mark)
    screening = Screening(library([TRIAL.model_copy(update={"types": ("Article",)})], [marked]), [])
    assert "Retracted Publication" in screening.work(*screening.members).types


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"reported": 2}, [("hits", "blocked")]),
        ({"read": 2}, [("records", "blocked")]),
        (
            {"read": 2, "refused": [Refused(where="line 9", why="it is empty")]},
            [("records", "needs_review")],
        ),
        ({"failure": "it may be cut off"}, [("hits", "needs_review")]),
        ({"failure": "no key", "works": [], "read": 0}, [("hits", "blocked")]),
    ],
)
def test_the_data_gate(changes, expected):
    batch = Batch(**{"source": "file", "read": 1, "works": [TRIAL]} | changes)
    verdict = gates.records_verdict(Manifest(files=()), collecting.library_of([batch]))
    assert doubts(verdict) == expected


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"notices": (Notice(kind="correction"),)}, None),
        ({"notices": (Notice(kind="concern"),)}, "needs_review"),
        ({"notices": (Notice(kind="retraction"),)}, "blocked"),
        ({"work": Work(title="Tides of the North Sea", year=1999)}, "blocked"),
        ({"work": TRIAL.model_copy(update={"year": 2013})}, "needs_review"),
        ({"work": TRIAL.model_copy(update={"authors": ("Other, A",)})}, "needs_review"),
        ({"work": TRIAL.model_copy(update={"year": 2013, "authors": ("Other, A",)})}, "blocked"),
        ({"outcome": "not_found", "work": None}, "blocked"),
        ({"outcome": "unknown", "work": None, "notices_known": False}, "needs_review"),
    ],
)
def test_what_a_look_up_means_at_the_method_gate(changes, status):
    review = Reviewed(lookup=CLEAN.model_copy(update=changes))
    assert review.method == ([("citations", status)] if status else [])
    review.judge(review.passage())
    assert bool(review.synthesis.answers[0].passages) == (status != "blocked")


def test_decisions_under_other_rules_are_put_to_a_person():
    assert Reviewed(rules="earlier").method == [("screening", "needs_review")]


def test_a_confirmed_quote_that_a_new_text_lacks_blocks_until_it_is_discarded():
    review = Reviewed()
    lost = review.passage("Zorbex cured everyone.")
    assert review.judge(lost).method == [("quotes", "blocked")]
    assert review.judge(lost, review.passage(lost.quote, "discard")).method == []


def test_only_a_confirmed_supporting_passage_carries_a_claim():
    review = Reviewed()
    assert review.table.evidence and review.conclusion == [("claims", "blocked")]
    assert review.judge(review.passage(direction="contradicts")).conclusion == [
        ("claims", "blocked")
    ]
    assert review.judge(review.passage()).conclusion == []
    excluded = OnReport(record=review.key, excluded=True, reason="Children")
    assert review.judge(review.passage(), excluded).conclusion == [("claims", "blocked")]
    assert review.synthesis.flow.excluded_reports == {"Children": 1}


def test_a_persons_correction_of_the_design_counts():
    review = Reviewed()
    review.judge(review.passage(), OnReport(record=review.key, study_type="cohort"))
    assert review.conclusion == [("wording", "needs_review")]


@pytest.mark.parametrize(
    ("claim", "keeps"),
    [
        ("Zorbex may reduce cough in adults.", True),
        ("Zorbex is associated with less cough among adults.", True),
        ("In adults, Zorbex seems to lower cough.", True),
        ("One small trial of 40 people found that Zorbex reduced cough in adults.", True),
        ("Zorbex reduces cough in adults, although the findings are mixed.", True),
        ("Does Zorbex reduce cough in adults?", True),
        ("Zorbex increases cough in adults.", False),
        ("Zorbex does not reduce cough in adults.", False),
        ("Zorbex reduces cough in children.", False),
        ("In children, Zorbex reduces cough.", False),
        ("Zorbex reduces cough by 90% in adults.", False),
        ("Zorbex eliminates cough in adults.", False),
        ("Zorbex reduces cough in adults, and cures asthma.", False),
    ],
)
def test_a_confirmation_holds_only_for_a_claim_that_means_the_same(claim, keeps):
    confirmed = Reviewed(claim="Zorbex reduces cough in adults.").passage()
    rows = Reviewed(claim=claim).judge(confirmed).table.evidence
    assert any(each.confirmed_by for each in rows) == keeps


@pytest.mark.parametrize(
    ("claim", "one", "other", "is_same"),
    [
        ("Zorbex {} mg reduces cough.", "1.5", "15", False),
        ("Zorbex reduces cough in people aged {}65.", ">", "<", False),
        ("Zorbex reduces cough in people with {} weight.", "higher", "lower", False),
        ("Zorbex {} well tolerated.", "is", "may be", True),
        ("Zorbex {} well tolerated.", "is", "is not", False),
    ],
)
def test_small_differences_between_claims(claim, one, other, is_same):
    keys = {Reviewed(claim=claim.format(e)).extraction.claims[0].key for e in (one, other)}
    assert (len(keys) == 1) == is_same


def test_the_gate_checks_the_writer():
    review = Reviewed()
    said = review.judge(review.passage()).synthesis
    invented = Sentence(text="It always works.", evidence=said.answers[0].balance.evidence)
    answers = (said.answers[0].model_copy(update={"passages": (invented,)}),)
    flow = said.flow.model_copy(update={"included": 2})
    review.synthesis = said.model_copy(update={"answers": answers, "flow": flow})
    assert review.conclusion == [("tracing", "blocked"), ("flow", "blocked")]


def test_a_report_with_no_text_is_not_retrieved():
    review = Reviewed(TRIAL.model_copy(update={"abstract": ""}))
    flow = review.synthesis.flow
    assert review.method == [("texts", "needs_review")]
    assert (flow.sought, flow.not_retrieved, flow.included) == (1, 1, 0)


def test_a_work_without_authors_is_cited_by_whole_words_of_its_title():
    work = Work(title="Abstracts of the invented congress of nursing", year=2020)
    assert work.short == "Abstracts of the invented congress of… 2020"


def test_one_bad_file_of_look_ups_costs_no_other():
    watch = f"OriginalPaperDOI,RetractionNature\n{TRIAL.doi},Retraction\n".encode()
    review = Reviewed(lookups=[("notes.txt", b"Saved in May"), ("watch.csv", watch)])
    assert review.method == [("texts", "needs_review"), ("citations", "blocked")]
    assert [each.where for each in review.readings.unused] == ["notes.txt"]


def test_an_excluded_papers_file_is_not_read_as_an_included_one():
    namesake = OTHER.model_copy(update={"authors": TRIAL.authors, "year": TRIAL.year})
    both = library([TRIAL, namesake])
    key = both.records[0].key
    screening = Screening(both, made(OnRecord(record=key, verdict="include")))
    file = "Group X 2020.txt", f"{namesake.title}\n\nThe tides were high.".encode()
    readings = reading.readings_of(screening, [Retrieval(record=key)], {}, [file], [])
    assert readings.read[0].paper.source == "the record" and not readings.unused


def test_a_failed_fetch_of_an_open_text_is_put_to_a_person():
    review = Reviewed()
    failed = Retrieval(record=review.key, lookup=CLEAN, note="Europe PMC failed.", failed=True)
    review.readings = reading.readings_of(review.screening, [failed], {}, [], [])
    assert review.method == [("texts", "needs_review")]


@pytest.mark.parametrize(
    ("size", "is_quoted"),
    [
        ("by 30%", True),
        ("(RR 0.7)", True),
        ("at age 65", False),
        ("by 90%", False),
        ("3-fold", False),
    ],
)
def test_a_claims_figure_needs_a_passage(size, is_quoted):
    finding = "Zorbex reduced cough by 30% (RR 0·70)."
    work = TRIAL.model_copy(update={"abstract": f"We randomly assigned 300 adults. {finding}"})
    review = Reviewed(work, claim=f"Zorbex reduces cough {size}.")
    review.judge(review.passage(finding))
    assert review.conclusion == ([] if is_quoted else [("wording", "needs_review")])
