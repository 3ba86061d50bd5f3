"""Doses and admissions in FHIR records, and their rules in YAML and before the verifier."""

import pytest

from tests.workflows.screening.criteria.patients import terms
from tests.workflows.screening.facts.charts import (
    NOW,
    coded,
    condition,
    drug,
    note_facts,
    record_of,
)
from tests.workflows.screening.verifier.forging import assessed, with_candidate
from vouchline_clinical.records import PatientRecord
from vouchline_contracts.views.assessments import recommend
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.review.ages import with_ages
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion, compile_trial
from vouchline_workflows.screening.roles.catalog.domain.editing.reading import read_rule
from vouchline_workflows.screening.roles.catalog.domain.editing.writing import plain
from vouchline_workflows.screening.roles.intake.domain import extract_facts
from vouchline_workflows.screening.roles.verifier.domain import verify

STEROIDS = "Systemic corticosteroids (> 10 mg/day prednisone or equivalent)"
ADMITTED = "Hospitalization for heart failure within 12 months"
TWICE = "At least 2 hospitalizations for heart failure within 12 months"
STEADY = "Stable dose of metformin for at least 3 months"
GRADE = "Grade 2 or higher peripheral neuropathy"
LINES = "More than 2 prior lines of chemotherapy"


def order(name, *dosages, on="2026-06-01"):
    return drug(
        "Request",
        "active",
        intent="order",
        authoredOn=on,
        medicationCodeableConcept=coded(name),
        dosageInstruction=list(dosages),
    )


def dosage(value, unit, frequency=1, period=1, per="d"):
    return {
        "timing": {"repeat": {"frequency": frequency, "period": period, "periodUnit": per}},
        "doseAndRate": [{"doseQuantity": {"value": value, "unit": unit}}],
    }


def stay(start, kind="IMP"):
    return {
        "resourceType": "Encounter",
        "status": "finished",
        "class": {"code": kind},
        "period": {"start": start, "end": start},
        "reasonCode": [coded("Heart failure")],
    }


FAILURE = condition("Heart failure", onsetDateTime="2019-01-01")
PREDNISONE = "prednisone 5 MG Oral Tablet"


@pytest.mark.parametrize(
    ("text", "resources", "expected"),
    [
        (STEROIDS, [order("prednisone", dosage(20, "mg"))], "met"),
        (STEROIDS, [order("dexamethasone", dosage(1, "mg", 1, 12, "h"))], "met"),
        (STEROIDS, [order(PREDNISONE, dosage(3, "tablet"))], "met"),
        (STEROIDS, [order(PREDNISONE, {"text": "Take 2 tablets by mouth twice daily"})], "met"),
        (STEROIDS, [order(PREDNISONE, {"text": "5 mg PO daily"})], "not_met"),
        (STEROIDS, [order(PREDNISONE)], "unknown"),
        (STEROIDS, [order(PREDNISONE, dosage(mg, "mg")) for mg in (10, 5)], "unknown"),
        *(
            (STEROIDS, [order(PREDNISONE, dosage(20, "mg") | words)], expected)
            for words, expected in (
                ({"text": "Take 20 mg by mouth daily with food"}, "met"),
                ({"text": "With each infusion"}, "unknown"),
                ({"patientInstruction": "Only in case of a flare"}, "unknown"),
                ({"additionalInstruction": [{"text": "On the eve of chemotherapy"}]}, "unknown"),
            )
        ),
        (STEROIDS, [order(PREDNISONE, dosage(40, "mg"), dosage(5, "mg"))], "unknown"),
        (STEROIDS, [order(PREDNISONE, dosage(20, "mg", 1, 1, "wk"))], "unknown"),
        (STEROIDS, [order("hydrocortisone cream", dosage(100, "mg"))], "unknown"),
        (STEADY, [order("metformin", dosage(500, "mg", 2), on="2025-12-01")], "met"),
        (STEADY, [order("metformin", dosage(500, "mg", 2))], "unknown"),
        (ADMITTED, [FAILURE, stay("2026-02-01")], "met"),
        (ADMITTED, [FAILURE, stay("2024-02-01")], "unknown"),
        (ADMITTED, [FAILURE, stay("2026-02-01", "AMB")], "unknown"),
        (ADMITTED, [stay("2026-02-01")], "unknown"),
        (TWICE, [FAILURE, *map(stay, ("2020-01-01", "2025-10-01", "2026-02-01"))], "met"),
        (TWICE, [FAILURE, stay("2026-02-01"), stay("2026-02-03")], "unknown"),
        ("Heart failure within 12 months", [FAILURE, stay("2026-02-01")], "unknown"),
    ],
)
def test_coded_doses_and_stays_decide_only_what_they_show(text, resources, expected):
    record = record_of(*resources)
    rule = compile_criterion(text, "exclusion", terms())
    assessment, compiled = assessed([rule], extract_facts(record, NOW, terms()), terms())
    assert assessment.candidates[0].criteria[0].status == expected
    assert not verify(assessment, record, compiled, terms()).faults


@pytest.mark.parametrize("text", [STEROIDS, ADMITTED, TWICE, STEADY, GRADE, LINES])
def test_a_rule_survives_its_yaml_form(text):
    criterion = compile_criterion(text, "exclusion", terms())
    assert criterion.understood == "whole"
    assert read_rule(plain(criterion.rule, terms()), "rule", terms()) == criterion.rule


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (STEROIDS, "She takes prednisone 5 mg daily."),
        (STEROIDS, "She takes dexamethasone 4 mg BID."),
        (GRADE, "She has grade 1 peripheral neuropathy."),
        (GRADE, "She has grade 3 peripheral neuropathy."),
        (LINES, "Sarcoma s/p 2 prior lines of chemotherapy."),
        (LINES, "Sarcoma s/p four lines of chemotherapy."),
    ],
)
def test_the_verifier_faults_a_figure_on_the_wrong_side(text, note):
    rule = compile_criterion(text, "exclusion", terms())
    assessment, compiled = assessed([rule], note_facts(note), terms())
    (verdict,) = assessment.candidates[0].criteria
    turned = verdict.model_copy(
        update={"status": {"met": "not_met", "not_met": "met"}[verdict.status]}
    )
    forged = with_candidate(assessment, criteria=(turned,), recommendation=recommend([turned]))
    assert verify(forged, PatientRecord(source_id="n", note=note), compiled, terms()).faults


@pytest.mark.parametrize(("studied", "understood"), [("Melanoma", "whole"), ("Psoriasis", "none")])
def test_systemic_therapy_is_for_cancer_only_in_a_trial_of_cancer(studied, understood):
    text = "Exclusion Criteria:\n* Prior systemic therapy"
    trial = Trial(trial_id="T", conditions=(studied,), criteria_text=text)
    assert compile_trial(trial, terms()).criteria[0].understood == understood


def test_a_washout_shows_its_end_to_anyone_and_a_birthday_does_not():
    texts = ("Chemotherapy within 28 days before the first dose", "Age under 65")
    rules = [compile_criterion(text, "exclusion", terms()) for text in texts]
    facts = note_facts("DOB: 2 March 1966\nLast dose of docetaxel on 2026-06-01.")
    assessment, _ = assessed(rules, facts, terms())
    assert all(each.expires for each in assessment.candidates[0].criteria)
    washout, age = with_ages(assessment).candidates[0].criteria
    assert (f"{washout.expires:%Y-%m-%d}", age.expires) == ("2026-06-30", None)
