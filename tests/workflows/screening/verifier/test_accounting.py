"""The verifier reads a criterion's words for itself, and blocks a verdict that drops any."""

import pytest

from tests.workflows.screening.verifier.forging import assessed
from tests.workflows.screening.verifier.records import NOW, chart, condition, lab, order, status
from vouchline_clinical.terms.loading import load_terms
from vouchline_contracts.views import rules
from vouchline_contracts.views.trials import Duration
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion
from vouchline_workflows.screening.roles.intake.domain import extract_facts
from vouchline_workflows.screening.roles.verifier.domain import verify

ONGOING = {"clinicalStatus": status("active"), "onsetDateTime": "2026-02-01"}
RECORD = chart(
    condition("asthma", "a", **ONGOING),
    condition("basal cell carcinoma", "b", **ONGOING),
    condition("edema", "e", **ONGOING),
    order("aspirin"),
    lab("hemoglobin", 9, "g/dL"),
)


def at(text, *phrases):
    return tuple((text.index(phrase), text.index(phrase) + len(phrase)) for phrase in phrases)


def has(name, *phrases, test=rules.ConditionTest, **fields):
    concept = load_terms().named(name)
    return lambda text: test(
        concept=concept.id, name=concept.name, spans=at(text, *phrases or [name]), **fields
    )


def takes(name, *phrases):
    return has(name, *phrases, test=rules.MedicationTest)


def hemoglobin(bound, name="Hemoglobin", **ends):
    return lambda text: rules.MeasurementTest(
        analyte="hemoglobin",
        name="hemoglobin",
        range=Interval(**ends),
        unit="g/dL",
        spans=at(text, name, bound),
    )


def joined(kind, *parts):
    return lambda text: kind(rules=[part(text) for part in parts])


def unknown(words):
    return lambda text: rules.Unknown(text=words, spans=at(text, words))


def outcome(terms, criterion):
    assessment, compiled = assessed([criterion], extract_facts(RECORD, NOW, terms), terms)
    faults = verify(assessment, RECORD, compiled, terms).faults
    return assessment.candidates[0].criteria[0].status, [fault.check for fault in faults]


def forged(kind, text, rule, **fields):
    return rules.Criterion(kind=kind, text=text, understood="whole", rule=rule(text), **fields)


ASTHMA = has("asthma")
FORGERIES = [
    # Words are dropped, or hidden in a stretched span.
    ("exclusion", "Nocturnal asthma", ASTHMA),
    ("exclusion", "Nocturnal asthma", has("asthma", "Nocturnal asthma")),
    ("exclusion", "Nocturnal asthma", has("asthma", "asthma", "Nocturnal")),
    ("exclusion", "Total edema", has("edema")),
    ("exclusion", "Known edema at rest", has("edema", "edema", "at rest")),
    ("exclusion", "Family history of asthma", ASTHMA),
    ("exclusion", "Allergy to aspirin", takes("aspirin")),
    ("exclusion", "Any asthma for at least 5 years", ASTHMA),
    (
        "exclusion",
        "Any asthma within 2 weeks",
        has("asthma", within=Duration(amount=1, unit="years")),
    ),
    ("inclusion", "Brittle asthma", ASTHMA),
    # The span is of something else, is missing, or lies outside the text.
    ("exclusion", "Known gout", has("asthma", "gout")),
    ("exclusion", "Known asthma", lambda text: ASTHMA(text).model_copy(update={"spans": ()})),
    ("exclusion", "asthma", lambda text: ASTHMA(text).model_copy(update={"spans": ((0, 99),)})),
    ("inclusion", "Hemoglobin ≥ 8 g/dL", hemoglobin("≥ 8 g/dL", low=10)),
    ("inclusion", "Hemoglobin ≤ 10 g/dL", hemoglobin("≤ 10 g/dL", low=10)),
    (
        "inclusion",
        "Hemoglobin ≥ 10 g/dL (6.2 mmol/L)",
        hemoglobin("≥ 10 g/dL (6.2 mmol/L)", low=10),
    ),
    ("inclusion", "Hemoglobin ≥ 10 g/dL in men", hemoglobin("≥ 10 g/dL in men", low=10)),
    # The logic is another.
    ("exclusion", "No asthma", ASTHMA),
    ("exclusion", "Known asthma with gout", joined(rules.AnyOf, ASTHMA, has("gout"))),
    ("inclusion", "Known asthma and gout", joined(rules.AnyOf, ASTHMA, has("gout"))),
    ("inclusion", "Hemoglobin ≥ 10 g/dL or gout", hemoglobin("≥ 10 g/dL", low=10)),
    # The words stay in the rule, but don't guard this branch.
    (
        "exclusion",
        "Clinically significant gout or asthma",
        joined(rules.AnyOf, joined(rules.AllOf, has("gout"), unknown("significant")), ASTHMA),
    ),
    (
        "exclusion",
        "Eyelid abnormalities (e.g. entropion, edema)",
        joined(rules.AnyOf, unknown("Eyelid abnormalities"), has("edema")),
    ),
    (
        "exclusion",
        "Any cancer. Skin tumours don't count.",
        joined(rules.AnyOf, has("cancer"), unknown("Skin tumours don't count")),
    ),
    ("exclusion", "Use of aspirin unless ≤ 81 mg", takes("aspirin")),
    ("exclusion", "Any cancer except basal cell carcinoma", has("cancer")),
    ("inclusion", "Hemoglobin ≥ 8 g/dL (≥ 10 g/dL if frail)", hemoglobin("≥ 8 g/dL", low=8)),
]


@pytest.mark.parametrize(("kind", "text", "rule"), FORGERIES, ids=[each[1] for each in FORGERIES])
def test_a_verdict_that_drops_words_is_blocked_unless_a_person_wrote_the_rule(
    terms, kind, text, rule
):
    decided, checks = outcome(terms, forged(kind, text, rule))
    assert decided in ("met", "not_met")
    assert checks == ["unaccounted"]
    assert outcome(terms, forged(kind, text, rule, corrected=True)) == (decided, [])
    assert outcome(terms, compile_criterion(text, kind, terms))[1] == []


@pytest.mark.parametrize(
    ("kind", "text", "rule", "decided"),
    [
        ("exclusion", "Patients with known asthma", ASTHMA, "met"),
        (
            "exclusion",
            "Known asthma or severe gout",
            joined(rules.AnyOf, ASTHMA, has("gout")),
            "met",
        ),
        (
            "inclusion",
            "Total hemoglobin level ≥ 10 g/dL",
            hemoglobin("≥ 10 g/dL", "hemoglobin", low=10),
            "not_met",
        ),
    ],
)
def test_a_branch_that_accounts_for_its_words_passes(terms, kind, text, rule, decided):
    assert outcome(terms, forged(kind, text, rule)) == (decided, [])
