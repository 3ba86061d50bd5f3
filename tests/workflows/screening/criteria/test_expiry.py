"""A rule-out says when time alone may lift it."""

from datetime import timedelta

import pytest

from tests.workflows.screening.criteria.patients import NOW, terms
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_contracts.views.assessments import Candidate, Override, Verdict
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion
from vouchline_workflows.screening.roles.eligibility.domain import assess_criteria
from vouchline_workflows.screening.roles.eligibility.domain.expiry import expiry_of
from vouchline_workflows.screening.roles.intake.domain import extract_facts


def condition(name, **fields):
    active = {"clinicalStatus": {"coding": [{"code": "active"}]}}
    return {"resourceType": "Condition", "code": {"text": name}} | active | fields


def over(name, day):
    resolved = {"clinicalStatus": {"coding": [{"code": "resolved"}]}}
    return condition(name, onsetDateTime=day, **resolved)


def order(name, **fields):
    said = {"status": "active", "intent": "order", "authoredOn": "2026-06-10"} | fields
    return {"resourceType": "MedicationRequest", "medicationCodeableConcept": {"text": name}} | said


def taken(name, status, start, end):
    said = {"status": status, "effectivePeriod": {"start": start, "end": end}}
    drug = {"medicationCodeableConcept": {"text": name}}
    return {"resourceType": "MedicationStatement"} | drug | said


def hba1c(value, time):
    said = {"effectiveDateTime": time, "valueQuantity": {"value": value, "unit": "%"}}
    return {"resourceType": "Observation", "status": "final", "code": {"text": "HbA1c"}} | said


def facts_of(given, as_of):
    born, resources = (given, []) if isinstance(given, str) else ("1990-01-01", [given])
    about = {"id": "r", "subject": {"reference": "Patient/p"}}
    patient = {"resourceType": "Patient", "id": "p", "gender": "female", "birthDate": born}
    entries = [{"resource": each} for each in (patient, *(each | about for each in resources))]
    record = parse_patient({"bundle": {"resourceType": "Bundle", "entry": entries}})
    return extract_facts(record, as_of, terms())


@pytest.mark.parametrize(
    ("written", "given", "day"),
    [
        ("+Age 18 or older", "2008-09-03", "2026-09-03"),
        ("+Age 18 or older", "2012-02-29", "2030-02-28"),
        ("+Age 18 or older", "2009", "2027-01-01"),
        ("+Age 18 to 19 years", "2016-03-04", "2034-03-04"),
        ("+Age 18 to 65", "1950-03-04", None),
        ("-Under 6 months of age", "2026-04-20", "2026-10-20"),
        ("-Stroke within the last 3 months", over("Stroke", "2026-05-02"), "2026-08-03"),
        ("-Stroke within the last 3 months", over("Stroke", "2026-03-31"), "2026-07-01"),
        ("-Stroke within the last 3 months", over("Stroke", "2026-05"), "2026-08-01"),
        ("+No stroke in the last 90 days", over("Stroke", "2026-06-01T10:00:00Z"), "2026-08-30"),
        ("-History of stroke", over("Stroke", "2026-05-02"), None),
        ("-Type 1 diabetes", condition("Type 1 diabetes", onsetDateTime="2001"), None),
        ("-Pregnant", condition("Pregnancy", onsetDateTime="2026-01-01"), "2026-11-06"),
        (
            "-Warfarin within 28 days",
            taken("warfarin", "completed", "2026-01-01", "2026-06-01"),
            "2026-06-30",
        ),
        (
            "-Current use of warfarin",
            taken("warfarin", "active", "2026-01-01", "2026-07-10"),
            "2026-07-11",
        ),
        (
            "-Current use of antibiotics",
            order(
                "amoxicillin", dosageInstruction=[{"text": "500 mg three times a day for 10 days"}]
            ),
            "2026-06-21",
        ),
        ("-Current use of warfarin", order("warfarin"), "2027-07-16"),
        ("+HbA1c 7-10% in the last 90 days", hba1c(12, "2026-06-01T08:00:00Z"), "2026-08-30"),
        ("+Male", "1990-01-01", None),
    ],
)
def test_a_rule_out_holds_up_to_its_expiry_and_no_longer(written, given, day):
    kind = "inclusion" if written[0] == "+" else "exclusion"
    criterion = compile_criterion(written[1:], kind, terms())

    def rules_out(as_of):
        return assess_criteria([criterion], facts_of(given, as_of), terms())[0].rules_out

    expires = expiry_of(criterion, facts_of(given, NOW), terms())
    assert rules_out(NOW)
    assert (expires and expires.date().isoformat()) == day
    if expires:
        assert (rules_out(expires - timedelta(days=2)), rules_out(expires)) == (True, False)
    else:
        assert rules_out(NOW + timedelta(days=3650))


def test_a_trial_opens_when_the_last_rule_out_lapses_and_a_persons_own_never_does():
    soon, later = NOW + timedelta(1), NOW + timedelta(9)

    def expires(*times, **overrides):
        verdicts = [Verdict(kind="exclusion", text="x", status="met", expires=t) for t in times]
        verdicts.append(Verdict(kind="exclusion", text="y", status="unknown"))
        said = {"trial_id": "T", "trial_version": "1", "recommendation": "not_eligible"}
        given = [
            Override(trial_id="T", criterion=place, status=status, reason="Seen")
            for status, place in overrides.items()
        ]
        return Candidate(criteria=verdicts, **said).with_overrides(given).expires

    assert (expires(soon, later), expires(soon, None), expires()) == (later, None, None)
    assert (expires(soon, None, not_met=1), expires(soon, met=1)) == (soon, None)
