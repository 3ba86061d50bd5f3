"""Whatever a model answers, what becomes a verdict passes the verifier. `consult` checks that."""

import random

import pytest

from tests.support.scripted_model import answer, quoting
from tests.workflows.screening.model.samples import (
    chart,
    condition,
    criterion,
    document,
    note,
    observation,
    unread,
)
from vouchline_contracts.views import rules
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion


@pytest.fixture
def asthma(terms):
    return rules.ConditionTest(concept=terms.named("asthma", "condition").id, name="asthma")


async def test_the_model_completes_what_the_rules_began(server, consult, asthma):
    server.script = quoting("wakes her")
    rule = rules.AllOf(rules=(asthma, unread("that disturbs sleep")))

    run = await consult(chart(condition("Asthma"), document("It wakes her.")), [criterion(rule)])

    assert run.verdict.status == "met"
    assert [evidence.quote for evidence in run.verdict.evidence] == ["It wakes her.", "Asthma"]


async def test_the_model_may_know_words_that_the_terminology_lacks(server, consult, asthma):
    server.script = quoting("twitchy tubes")

    run = await consult(note("She has twitchy tubes."), [criterion(asthma)])

    assert (run.verdict.status, run.verdict.by) == ("met", "model")


@pytest.mark.parametrize("text", ["Possible asthma.", "Her mother has twitchy tubes."])
async def test_it_overrules_no_reading_and_passes_off_no_relative(server, consult, asthma, text):
    server.script = quoting(text)

    run = await consult(note(text), [criterion(asthma)])

    assert run.is_unchanged
    assert "Dropped for evidence that can't settle the criterion: 1." in run.notice


async def test_a_relative_counts_when_the_criterion_asks_about_one(server, consult):
    server.script = quoting("twitchy tubes")

    run = await consult(note("Her mother has twitchy tubes."), [criterion("Runs in the family")])

    assert run.verdict.status == "met"


async def test_it_cannot_stand_in_for_a_visit(server, consult):
    opinion = rules.Unknown(text="unsafe in the investigator's opinion", reason="needs_visit")
    either = criterion(rules.AnyOf(rules=(unread("frail"), opinion)), "exclusion")
    server.script = quoting("robust", "no")

    run = await consult(note("She is robust."), [either])

    assert run.is_unchanged and len(server.requests) == 1


async def test_a_stale_value_is_not_put_to_the_model(server, consult, terms):
    analyte = terms.named("HbA1c", "measurement").id
    test = rules.MeasurementTest(analyte=analyte, name="HbA1c", range=Interval(low=7), unit="%")

    run = await consult(chart(observation("Hemoglobin A1c", 8, "2015-01-01")), [criterion(test)])

    assert (run.verdict.reason, server.requests) == ("stale", [])


CRITERIA = [
    "Type 2 diabetes with poor control",
    "Stroke within the past 6 months",
    "Severe asthma",
    "No history of heart failure or a similar complaint",
    "Current smoker",
    "ECOG performance status 0-1",
    "Treatment with antibiotics",
    "Family history of breast cancer",
    "Lives within reach of the clinic",
    "eGFR below 60 or on dialysis",
]
PROSE = """A 64-year-old woman with type 2 diabetes. History of stroke. Possible heart failure.
Former smoker. ECOG was not assessed. Penicillin allergy.
Her father had asthma. She is fully active.
Family history:
- colon cancer"""


@pytest.mark.parametrize("seed", range(10))
async def test_a_model_that_answers_at_random_never_has_a_run_blocked(server, consult, terms, seed):
    choose = random.Random(seed)

    def at_random(request):
        quotes = choose.sample(list(request.entries.items()), choose.randint(1, 2))
        return answer(choose.choice(["yes", "no"]), *quotes)

    server.script = at_random
    record = chart(condition("Asthma"), observation("Stripe index", 3), document(PROSE))
    trials = [
        [compile_criterion(text, kind, terms)]
        for text in CRITERIA
        for kind in ("inclusion", "exclusion")
    ]

    run = await consult(record, *trials)

    assert "Verdicts proposed" in run.notice
