"""A marker, a dose and the like rule a patient out only if the rest of their note was read."""

import pytest

from tests.workflows.screening.criteria.patients import NOW, assess, terms
from tests.workflows.screening.facts.charts import note_facts
from tests.workflows.screening.verifier.forging import assessed
from vouchline_clinical.records import PatientRecord
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion
from vouchline_workflows.screening.roles.eligibility.open_verdicts import OpenVerdicts
from vouchline_workflows.screening.roles.intake.domain import extract_facts
from vouchline_workflows.screening.roles.verifier.domain import verify

STEROIDS = "Systemic corticosteroids > 10 mg/day prednisone or equivalent"
DOSED = "She takes prednisone 20 mg daily."
UNREAD = "Asthma per the zorblat clinic."
READINGS = [
    ("KRAS G12C mutation", "NSCLC, KRAS G12C.", "met"),
    ("EGFR mutation", "NSCLC, EGFR wild-type.", "not_met"),
    (STEROIDS, DOSED, "met"),
    ("Grade 2 or higher peripheral neuropathy", "She has grade 3 peripheral neuropathy.", "met"),
    ("More than 2 prior lines of chemotherapy", "Sarcoma s/p four lines of chemotherapy.", "met"),
    ("Chemotherapy within 28 days", "Last dose of docetaxel on 2026-06-01.", "met"),
    ("Pacemaker", "She has a pacemaker.", "met"),
    ("HIV infection", "HIV test negative.", "not_met"),
]


@pytest.mark.parametrize(("text", "note", "status"), READINGS)
@pytest.mark.parametrize("form", ["{note}\n\n{unread}", "{unread}\n\nAssessment:\n{note}"])
def test_an_unread_sentence_withholds_only_a_rule_out(text, note, status, form):
    against, towards = ("exclusion", "inclusion")[:: 1 if status == "met" else -1]
    assert assess(against, text, note_facts(note)).rules_out
    record = PatientRecord(source_id="n", note=form.format(note=note, unread=UNREAD))
    facts = extract_facts(record, NOW, terms())
    assert assess(towards, text, facts).passes
    assessment, compiled = assessed([compile_criterion(text, against, terms())], facts, terms())
    assert not verify(assessment, record, compiled, terms()).faults
    (candidate,) = assessment.candidates
    shown = OpenVerdicts(record, facts, terms()).explained(candidate, compiled[candidate.trial_id])
    (verdict,) = shown.criteria
    assert (verdict.status, verdict.reason, verdict.presumed) == ("unknown", "ambiguous", False)
    assert verdict.leads[0].quote == UNREAD


@pytest.mark.parametrize(
    "plain",
    [
        "A 60-year-old woman.",
        "Sex: F\nDOB: 2 March 1966\nDate of service: 06/10/2026",
        "She has hypertension. No fever. Her mother had diabetes.",
        "Medications:\n- aspirin 81 mg daily",
        "Vitals: BP 120/80, HR 72, RR 16.",
        "PD-L1 TPS 30%. ALK negative.",
        "Plan: CT in 3 months.",
    ],
)
def test_plain_sentences_leave_a_rule_out_standing(plain):
    facts = note_facts(f"NSCLC, KRAS G12C.\n\n{plain}")
    assert assess("exclusion", "KRAS G12C mutation", facts).rules_out


@pytest.mark.parametrize(
    "later", ["Stopped.", "No longer.", "That was last year.", "Repeat today was positive."]
)
def test_known_words_that_name_no_subject_are_unread(later):
    facts = note_facts(f"{DOSED}\n\nShe has asthma.\n\n{later}")
    assert not assess("exclusion", STEROIDS, facts).fails


@pytest.mark.parametrize(
    "text", ["Current use of prednisone", "Gout", "Gout or KRAS G12C mutation"]
)
def test_what_needs_no_such_reading_still_rules_out(text):
    facts = note_facts(f"NSCLC, KRAS G12C. She has gout. {DOSED}\n\n{UNREAD}")
    assert assess("exclusion", text, facts).rules_out
