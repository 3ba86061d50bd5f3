import json
from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.clinical.readers.spoiling import spoiled
from tests.support.data import DATA, needs_data
from tests.workflows.screening.verifier.forging import (
    assessed,
    criterion,
    probes,
    with_candidate,
    with_verdict,
)
from tests.workflows.screening.verifier.records import (
    NOW,
    chart,
    citing,
    condition,
    lab,
    note,
    order,
    status,
)
from vouchline_clinical.inputs import Item, read_patients
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_contracts.views import rules
from vouchline_contracts.views.values import Interval
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.roles.intake.domain import extract_facts
from vouchline_workflows.screening.roles.verifier.domain import verify

ADULT = criterion(rules.AgeTest(range=Interval(low=18)))
CHILD = rules.AgeTest(range=Interval(high=17))
CONSENT = criterion(rules.Unknown(text="Consents", reason="needs_visit"))
UNREAD = criterion(rules.Unknown(text="Suitable"))
NOTE = """A 58-year-old woman with type 2 diabetes presents with chest pain for 2 days.
She had a stroke 3 months ago and an appendectomy in 2001. Denies fever, cough or rash.
Her father has colon cancer. Her daughter has also noted edema.
Medications: metformin 500 mg, lisinopril. She stopped warfarin. Penicillin allergy.
BP 148/92, weight 80 kg, height 165 cm. Creatinine 1.4 mg/dL, ALT 90 U/L (normal 7-56).
ECOG 1. Stage IIIA breast cancer, ER/PR positive, HER2-negative. Platelets 95,000/mm3.
KRAS mutation was not detected. Screening for HIV was positive. CT ruled out pneumonia. Gout: N.
Hemoglobin 7.2 g/dL, improving to 9.5 g/dL.
Her husband drives. She is a former smoker with a 30 pack-year history."""


def checks(assessment, record, compiled, terms):
    return [fault.check for fault in verify(assessment, record, compiled, terms).faults]


def honest(record, terms, *criteria):
    return assessed(criteria, extract_facts(record, NOW, terms), terms)


@pytest.mark.parametrize(
    ("criteria", "due"),
    [
        ([ADULT, CONSENT], "candidate"),
        ([ADULT, UNREAD], "needs_information"),
        ([criterion(CHILD), UNREAD], "not_eligible"),
        ([criterion(ADULT.rule, "exclusion")], "not_eligible"),
        ([criterion(CHILD, cohort="A")], "needs_information"),
        ([criterion(CHILD, cohort="A"), criterion(ADULT.rule, cohort="B")], "candidate"),
        ([], "needs_information"),
    ],
)
def test_only_the_recommendation_that_follows_passes(terms, criteria, due):
    assessment, compiled = honest(chart(), terms, *criteria)
    for claimed in ("candidate", "needs_information", "not_eligible"):
        found = checks(with_candidate(assessment, recommendation=claimed), chart(), compiled, terms)
        assert found == ([] if claimed == due else ["recommendation"])


def test_a_model_rules_nobody_out(terms):
    assessment, compiled = honest(chart(), terms, criterion(CHILD))
    by_model = with_verdict(assessment, "not_met", citing(chart(), "birthDate"), by="model")
    ruled_out = with_candidate(by_model, recommendation="not_eligible")
    assert checks(ruled_out, chart(), compiled, terms) == ["recommendation"]


def test_an_open_inclusion_cannot_be_presumed(terms):
    for open_one in (UNREAD, ADULT):
        assessment, compiled = honest(note("Cough."), terms, open_one)
        presumed = with_verdict(assessment, "unknown", reason="needs_visit", presumed=True)
        assert checks(presumed, note("Cough."), compiled, terms) == ["presumed"]


def test_the_verdicts_are_on_exactly_the_compiled_criteria(terms):
    assessment, compiled = honest(chart(), terms, ADULT, CONSENT)
    first, second = assessment.candidates[0].criteria
    reworded = second.model_copy(update={"text": "Something easier"})
    for verdicts in ((first,), (first, second, second), (first, reworded)):
        changed = with_candidate(assessment, criteria=verdicts)
        assert checks(changed, chart(), compiled, terms) == ["criteria"]
    for changes in ({"trial_version": "older"}, {"trial_id": "OTHER"}):
        assert checks(with_candidate(assessment, **changes), chart(), compiled, terms) == ["trial"]


@pytest.mark.parametrize("death", [{"deceasedBoolean": True}, {"deceasedDateTime": "2026-05"}])
def test_a_patient_who_has_died_is_not_eligible(terms, death):
    record = chart(**death)
    assessment, compiled = honest(record, terms, ADULT)
    assert checks(assessment, record, compiled, terms) == []
    verdicts = assessment.candidates[0].criteria[:1]
    overlooked = with_candidate(assessment, criteria=verdicts, recommendation="candidate")
    assert checks(overlooked, record, compiled, terms) == ["deceased"]


def test_a_death_after_the_runs_time_is_no_evidence(terms, faults):
    record = chart(deceasedDateTime="2027-01-01")
    assessment, compiled = honest(record, terms, ADULT)
    assert checks(assessment, record, compiled, terms) == []
    assert faults(rules.AliveTest(), "not_met", record, "deceasedDateTime") == ["unavailable"]


def test_a_fault_says_where_it_is_and_quotes_nothing(terms):
    record = chart(condition("Secret", "secret"))
    assessment, compiled = honest(record, terms, ADULT, CONSENT)
    forged = with_verdict(assessment, "met", citing(record, "secret"))
    verification = verify(forged, record, compiled, terms)
    [fault] = verification.faults
    assert (fault.trial_id, fault.criterion, verification.citations_checked) == ("PROBE", 0, 1)
    assert "secret" not in verification.model_dump_json().lower()


def passes_on_every_fact(record, as_of, terms):
    facts = extract_facts(record, as_of, terms)
    assessment, compiled = assessed(list(probes(facts, terms)), facts, terms)
    verification = verify(assessment, record, compiled, terms)
    verdicts = assessment.candidates[0].criteria
    assert [(fault.check, verdicts[fault.criterion]) for fault in verification.faults] == []
    return verification.citations_checked


@pytest.mark.parametrize(
    "record",
    [
        note(NOTE),
        note("A 70M who has never smoked. The patient died. Gleason 3+4=7 prostate cancer. NKDA."),
        chart(
            condition("Asthma", onsetDateTime="2026-03"),
            order("Lisinopril 10 mg"),
            lab("Serum creatinine", 110, "umol/L", "a"),
            lab("Body weight", 150, "[lb_av]", "b"),
            lab("Body height", 1.7, "m", "h"),
        ),
    ],
    ids=["note", "short note", "coded"],
)
def test_the_real_assessor_is_never_blocked(terms, record):
    assert passes_on_every_fact(record, NOW, terms) > 20


VARIED = [
    lab("ALT", 90, "U/L", referenceRange=[{"low": {"value": 7}, "high": {"value": 56}}]),
    lab("ALT", 30, "U/L", issued="2026-06-11T08:00:00Z", effectiveDateTime="2026-06-11"),
    lab("Serum creatinine", 1.4, "mg/dL", comparator="<", effectivePeriod={"start": "2026-06"}),
    condition("Asthma", clinicalStatus=status("resolved"), abatementDateTime="2027"),
    condition("Stroke", onsetPeriod={"start": "2026-02"}, verificationStatus=status("refuted")),
    order("Warfarin", dispenseRequest={"validityPeriod": {"start": "2026-05", "end": "2026-07"}}),
]


@settings(max_examples=60, deadline=None, database=None, derandomize=True)
@given(st.sampled_from(VARIED).flatmap(spoiled))
def test_the_real_assessor_is_never_blocked_on_a_misshapen_resource(terms, resource):
    with suppress(InputError):
        record = chart(lab("ALT", 200, "U/L", "earlier"), resource)
        assert passes_on_every_fact(record, NOW, terms)


@needs_data
@pytest.mark.parametrize(
    "folder", ["us-core", "us-core-inferno", "ips", "mcode", "vendor-epic-ips"]
)
def test_the_real_assessor_is_never_blocked_on_public_records(terms, folder):
    items = [each for each in read_patients([DATA / "fhir" / folder]) if isinstance(each, Item)]
    as_of = datetime.fromisoformat("2022-01-01T00:00:00Z")
    assert sum(passes_on_every_fact(parse_patient(each.content), as_of, terms) for each in items)


@needs_data
def test_the_real_assessor_is_never_blocked_on_public_notes(terms):
    lines = (DATA / "relevance" / "trec_2021" / "patients.jsonl").read_bytes().splitlines()
    assert sum(passes_on_every_fact(note(json.loads(x)["note"]), NOW, terms) for x in lines[::3])


def test_dates_shifted_far_into_the_future_are_still_dates(terms):
    """De-identified records are moved by centuries."""
    course = {"validityPeriod": {"start": "2201-03-01", "end": "2201-03-20"}}
    drug = order("Heparin", status="completed", authoredOn="2201-03-01", dispenseRequest=course)
    record = chart(drug | {"note": [{"time": "2199-12-01"}]})
    assert passes_on_every_fact(record, datetime.fromisoformat("2201-03-10T00:00Z"), terms)
