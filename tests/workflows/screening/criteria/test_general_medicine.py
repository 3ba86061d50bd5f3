"""Heart reports, devices, serology and the study drug, from the text to a verified verdict."""

from pathlib import Path

import pytest

from tests.workflows.screening.criteria.patients import (
    NOW,
    finding,
    patient,
    terms,
)
from tests.workflows.screening.verifier.forging import assessed
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_contracts.views.rule_text import describe
from vouchline_contracts.views.rules import AllergyTest
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.accounting import guarded
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion, compile_trial
from vouchline_workflows.screening.roles.eligibility.domain import assess_criteria
from vouchline_workflows.screening.roles.intake.domain import extract_facts
from vouchline_workflows.screening.roles.verifier.domain import verify

LINES = Path(__file__).with_name("general_medicine.txt").read_text("utf-8").splitlines()
MORE = "[at a visit: the product's other ingredients, or drugs like it]"


@pytest.mark.parametrize("line", [line for line in LINES if line.startswith(("+", "-"))])
def test_a_note_gets_a_right_verdict_that_the_verifier_accepts(line):
    text, _, rest = line[2:].partition(" || ")
    note, _, expected = rest.partition(" => ")
    criterion = compile_criterion(text, "inclusion" if line[0] == "+" else "exclusion", terms())
    record = parse_patient({"source_id": "p", "note": note.replace("\\n", "\n")})
    assessment, compiled = assessed([criterion], extract_facts(record, NOW, terms()), terms())
    assert assessment.candidates[0].criteria[0].status in expected.split("|")
    assert not verify(assessment, record, compiled, terms()).faults


def barring(text, *interventions):
    text = f"Exclusion Criteria:\n\n* {text}"
    trial = Trial(trial_id="T1", criteria_text=text, interventions=interventions)
    return compile_trial(trial, terms()).criteria[0]


@pytest.mark.parametrize(
    ("text", "interventions", "expected"),
    [
        ("Allergy to the study drug", ["Tadalafil 5 mg", "Placebo"], "is allergic to tadalafil"),
        (
            "Known hypersensitivity to the study medication or any of its excipients",
            ["Tadalafil"],
            f"is allergic to tadalafil or {MORE}",
        ),
        ("Allergy to any component of warfarin", [], f"is allergic to warfarin or {MORE}"),
        ("Allergy to product ingredients", ["Warfarin"], f"is allergic to warfarin or {MORE}"),
        ("Prior treatment with the study drug", ["Metformin"], "has taken metformin"),
        ("Allergy to the study drug", ["XQ-2041"], "[at a visit: Allergy to the study drug]"),
        ("Allergy to the study drug", [], "[not understood: Allergy to the study drug]"),
    ],
)
def test_the_study_drug_is_the_trials_intervention(text, interventions, expected):
    assert describe(barring(text, *interventions).rule) == expected


@pytest.mark.parametrize(
    ("text", "interventions", "allergen", "status", "is_presumed"),
    [
        ("Allergy to the study drug", ["Tadalafil"], "tadalafil", "met", False),
        ("Allergy to the study drug", ["Tadalafil", "Sildenafil"], "tadalafil", "unknown", False),
        ("Allergy to the study drug", ["Tadalafil", "XQ-2041"], "tadalafil", "unknown", False),
        ("Severe allergy to the study drug", ["Tadalafil"], "tadalafil", "unknown", False),
        ("Allergy to its excipients or the IMP", ["XQ-2041"], "polysorbate 80", "unknown", False),
        ("Allergy to its excipients or the IMP", ["XQ-2041"], "penicillin", "unknown", True),
        ("Family allergy to the study drug", ["Tadalafil"], "tadalafil", "unknown", False),
    ],
)
def test_an_allergy_rules_out_only_if_it_is_surely_the_one_meant(
    text, interventions, allergen, status, is_presumed
):
    facts = patient(finding(allergen, "allergy"))
    (verdict,) = assess_criteria([barring(text, *interventions)], facts, terms())
    assert (verdict.status, verdict.presumed) == (status, is_presumed)


def test_the_word_checker_takes_no_other_drug_for_the_study_drug():
    other = terms().named("warfarin", "medication")
    rule = AllergyTest(concept=other.id, name=other.name)
    forged = barring("Allergy to the study drug", "Tadalafil").model_copy(update={"rule": rule})
    assert guarded(forged, terms()) is not rule
