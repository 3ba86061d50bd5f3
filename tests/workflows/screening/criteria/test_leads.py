"""Which coded entries are worth a person's glance."""

import pytest

from tests.workflows.screening.criteria.patients import assess
from tests.workflows.screening.facts.charts import coded, condition, facts_of, lab


def visit(reason, day):
    return {
        "resourceType": "Encounter",
        "status": "finished",
        "period": {"start": day},
        "reasonCode": [coded(reason)],
    }


@pytest.mark.parametrize(
    ("criterion", "reason", "day", "is_a_lead"),
    [
        ("Active infection", "Pneumonia", "2011-03-01", False),
        ("Active infection", "Pneumonia", "2026-06-01", True),
        ("Active infection", "HIV infection", "2011-03-01", True),
        ("History of pneumonia", "Pneumonia", "2011-03-01", True),
        ("Pneumonia within 3 years", "Pneumonia", "2024-03-01", True),
        ("Pregnant", "Pregnancy", "2015-03-01", False),
        ("Heart failure", "Heart failure", "2011-03-01", True),
    ],
)
def test_an_old_visit_is_no_lead_for_what_passes(criterion, reason, day, is_a_lead):
    verdict = assess("exclusion", criterion, facts_of(visit(reason, day)))
    assert (bool(verdict.leads), verdict.presumed) == (is_a_lead, not is_a_lead)


def test_another_specimen_is_no_lead_beside_a_blood_result():
    stool = lab("57905-2", 20, "ng/mL", code=coded("Hemoglobin in Stool"))
    old = lab("718-7", 13, "g/dL", when="2019-01-01")
    verdict = assess("inclusion", "Hemoglobin ≥ 10 g/dL", facts_of(stool, old))
    assert [lead.quote for lead in verdict.leads] == ["13 g/dL"]


@pytest.mark.parametrize(
    ("dosage", "status"),
    [
        ({"text": "2 drops in right ear BID"}, "unknown"),
        ({"text": "apply thin layer to face"}, "unknown"),
        ({"route": coded("Ophthalmic route")}, "unknown"),
        ({"text": "500 mg by mouth twice daily"}, "met"),
    ],
)
def test_a_drug_given_locally_is_no_systemic_one(dosage, status):
    order = {
        "resourceType": "MedicationRequest",
        "status": "active",
        "intent": "order",
        "authoredOn": "2026-06-09",
        "medicationCodeableConcept": coded("ciprofloxacin"),
        "dosageInstruction": [dosage],
    }
    assert assess("exclusion", "Systemic antibiotics", facts_of(order)).status == status


@pytest.mark.parametrize(
    ("comment", "status"),
    [
        ("Grossly hemolyzed, invalid; recollect", "unknown"),
        ("Specimen clotted", "unknown"),
        ("Drawn above the IV, possible contamination", "unknown"),
        ("Critical value called to the ward", "met"),
    ],
)
def test_a_comment_can_void_a_result(comment, status):
    result = lab("2823-3", 6.5, "mmol/L", note=[{"text": comment}])
    assert assess("exclusion", "Potassium > 5.5 mmol/L", facts_of(result)).status == status


@pytest.mark.parametrize(
    ("comment", "status"),
    [
        ("Suspected only, awaiting spirometry", "unknown"),
        ("Diagnosis not yet established", "unknown"),
        ("Working diagnosis", "unknown"),
        ("Well controlled since childhood", "met"),
    ],
)
def test_a_comment_can_doubt_a_diagnosis(comment, status):
    entry = condition("Asthma", recordedDate="2026-03-01", note=[{"text": comment}])
    assert assess("exclusion", "History of asthma", facts_of(entry)).status == status
