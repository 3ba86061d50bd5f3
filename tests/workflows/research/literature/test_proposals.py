"""Passages proposed for a claim, and a study's design. The examples are model-labelled."""

import time

import pytest

from vouchline_contracts.views.literature import Assertion, Work
from vouchline_workflows.research.literature.bibliography import Paper, Section
from vouchline_workflows.research.literature.reading.calibration import overstatements
from vouchline_workflows.research.literature.reading.designs import participants_in, study_type_of
from vouchline_workflows.research.literature.reading.proposals import bearing_of, propose
from vouchline_workflows.research.quotes import locate

FALLS = Assertion(text="Exercise reduces falls in older adults")
FINDING = "Falls were fewer with exercise than with usual care (12% vs 25%, p = 0.01)."


def paper_of(**parts):
    text, sections = "", []
    for title, body in parts.items():
        start, text = len(text), f"{text}{body}\n\n"
        sections.append(Section(title=title, start=start, end=len(text)))
    return Paper(text=text, sections=tuple(sections), extent="full_text", source="a test")


def proposed(claim, paper, **options):
    return [(paper.text[x.start : x.end], x.direction) for x in propose(claim, paper, **options)]


TRIAL = paper_of(
    Abstract=f"Background: Exercise reduces falls in the young. Results: {FINDING}",
    Introduction="Exercise significantly reduces falls in athletes.",
    Methods="We randomly assigned 240 adults to exercise or usual care.",
    Results=f"{FINDING} Blood pressure (BP) was taken. BP did not differ between the groups.",
    Discussion="Lee et al. found that exercise increased falls (p = 0.02).",
    Conclusions="In this trial, exercise reduced falls.",
)


def test_only_the_papers_own_finding_is_proposed_and_only_once():
    assert proposed(FALLS, TRIAL) == [(FINDING, "supports")]


def test_no_difference_contradicts_an_effect_and_abbreviations_are_followed():
    assert proposed(Assertion(text="Exercise lowers blood pressure"), TRIAL) == [
        ("BP did not differ between the groups.", "contradicts")
    ]


@pytest.mark.parametrize("text", ["Exercise prevents gout", "Aspirin reduces falls", "?"])
def test_nothing_is_proposed_on_another_subject(text):
    assert propose(Assertion(text=text), TRIAL) == []


def test_synonyms_stand_for_the_claims_words():
    claim = Assertion(text="Physical training reduces falls")
    assert proposed(claim, TRIAL) == []
    groups = [("physical training", "exerc*"), ("", "*")]
    assert proposed(claim, TRIAL, synonyms=groups) == [(FINDING, "supports")]


def test_a_finding_may_run_over_a_page():
    pages = [Section(title="Results", start=0, end=20, page=1)]
    pages.append(Section(title="Results", start=20, end=len(FINDING), page=2))
    paper = Paper(text=FINDING, sections=tuple(pages), extent="full_text", source="a test")
    assert proposed(FALLS, paper) == [(FINDING, "supports")]


@pytest.mark.parametrize(
    ("claim", "passage", "bearing"),
    [
        (FALLS.text, "Exercise increased falls.", "contradicts"),
        ("Low iron raises fatigue", "Higher iron was linked to less fatigue.", "supports"),
        ("Higher iron raises fatigue", "Fatigue was higher with iron.", "supports"),
        (FALLS.text, "Aspirin reduced falls.", "neutral"),
        (FALLS.text, "Exercise reduced costs.", "neutral"),
        (FALLS.text, "Falls were counted monthly.", "neutral"),
        ("Exercise has no effect on falls", "Falls were similar in the two arms.", "supports"),
        ("Exercise has no effect on falls", FINDING, "contradicts"),
        ("Exercise affects falls", FINDING, "supports"),
    ],
)
def test_bearing(claim, passage, bearing):
    assert bearing_of(Assertion(text=claim), passage) == bearing


@pytest.mark.parametrize(
    ("title", "abstract", "design", "size"),
    [
        ("Tea", "Of 900 patients screened, 120 patients were randomised.", "randomised_trial", 120),
        ("Tea", "Forty-two healthy adults were randomly assigned.", "randomised_trial", 42),
        ("Tea: a non-randomised trial", "We enrolled 1,204 women.", "non_randomised_trial", 1204),
        ("Tea", "This cohort study had 80 men. A randomised trial is needed.", "cohort", 80),
        ("Tea: a meta-analysis of randomised trials", "", "systematic_review", None),
        ("Tea: study protocol for a randomised trial", "", "unclear", None),
        ("Tea: a case-control study", "We included 50 cases and 70 controls.", "case_control", 120),
        ("Tea", "We randomised men to tea (n = 60) or water (n = 55).", "randomised_trial", 115),
        ("Tea", "Rats were randomly assigned to tea or water.", "preclinical", None),
        ("Tea in type 2 diabetic patients", "A cross-sectional study.", "cross_sectional", None),
        (
            "Tea relaxes isolated human arteries",
            "Rings were studied in randomised order.",
            "preclinical",
            None,
        ),
        ("Tea", "Arteries from 24 patients were randomly assigned to tea.", "preclinical", 24),
        (
            "Tea and enamel: a randomised trial",
            "Sixty extracted molars were randomly divided.",
            "preclinical",
            None,
        ),
        ("Tea: a randomised ex vivo study", "", "preclinical", None),
        ("Tea: a randomised trial", "Twenty sheep were randomised to tea.", "preclinical", None),
        ("Tea", "Fibres were randomised to tea or water.", "unclear", None),
        (
            "Tea: a randomised trial",
            "90 men were randomised. Platelets were tested ex vivo.",
            "randomised_trial",
            90,
        ),
        ("Tea: a randomised controlled trial protocol", "", "unclear", None),
        ("Tea: a randomised trial", "We will recruit adults.", "unclear", None),
        ("Tea: a post hoc analysis of a randomised trial", "", "secondary_analysis", None),
        ("Tea", "We used data from a randomised trial of 90 men.", "secondary_analysis", 90),
        ("Tea: a target trial emulation", "", "cohort", None),
        ("Tea", "We emulated a randomised trial in 900 patients.", "cohort", 900),
        ("Emulating a randomised trial of tea using claims data", "", "cohort", None),
        ("Tea in a simulated randomised trial", "", "unclear", None),
        ("Tea", "We simulated virtual patients, who were randomly assigned.", "unclear", None),
        ("Tea", "A Markov model of a randomised trial in adults.", "unclear", None),
        (
            "Simulation training",
            "90 nurses were randomised to simulated patients.",
            "randomised_trial",
            90,
        ),
        ("Tea", "90 men were randomised. A Markov model gave costs.", "randomised_trial", 90),
        (
            "Tea",
            "90 men were allocated by computer-generated random sequence.",
            "randomised_trial",
            90,
        ),
        ("Tea", "90 men were assigned to tea using a random number table.", "randomised_trial", 90),
        ("Tea", "90 men were assigned by a non-random sequence.", "unclear", 90),
        ("Tea", "Rats were allocated using a random number table.", "preclinical", None),
        ("Comment on: Tea, a randomised trial", "", "unclear", None),
        ("Gout after tea: a case report", "", "case_report", None),
    ],
)
def test_design_and_size(title, abstract, design, size):
    work = Work(title=title, abstract=abstract)
    assert (study_type_of(work, None), participants_in(work, None)) == (design, size)


def test_publication_types_come_first_and_methods_last():
    review = Work(abstract="In one trial, adults were randomly assigned.", types=("Review",))
    assert study_type_of(review, None) == "narrative_review"
    assert study_type_of(Work(types=("Randomized Controlled Trial",)), None) == "randomised_trial"
    assert study_type_of(Work(), TRIAL) == "randomised_trial"
    assert participants_in(Work(), TRIAL) == 240


@pytest.mark.parametrize("piece", ["a", " ", "1", "(", ". ", "not ", "1 vs ", "is only ", "one "])
def test_odd_text_is_read_quickly(piece):
    text, began = piece * (8_000 // len(piece)), time.process_time()
    paper = paper_of(Abstract=text, Results=f"Exercise reduced falls {text}")
    propose(Assertion(text=text[:390]), paper)
    bearing_of(FALLS, paper.text)
    study_type_of(Work(), paper)
    participants_in(Work(), paper)
    overstatements(text, [])
    locate(text[:99], text)
    assert time.process_time() - began < 3
