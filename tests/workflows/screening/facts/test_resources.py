import pytest

from tests.workflows.screening.facts.charts import (
    NOW,
    about,
    coded,
    concept,
    condition,
    drug,
    facts_of,
    lab,
    status,
)

ACTIVE = status("active")


def test_a_death_counts_only_once_it_has_happened():
    assert facts_of(deceasedDateTime="2026-06-14").death.evidence.quote == "2026-06-14"
    assert facts_of(deceasedDateTime="2026-06-16").death is None
    assert facts_of(deceasedBoolean=True).death.evidence.quote == "true"
    assert facts_of(deceasedBoolean=False).death is None


def test_a_sex_at_birth_that_differs_is_kept_beside_the_gender():
    facts = facts_of(extension=[{"url": "http://hl7.org/us-core-birthsex", "valueCode": "M"}])
    assert (facts.sex.sex, [other.sex for other in facts.other_sexes]) == ("female", ["male"])
    assert facts_of(gender="unknown").sex is None


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [("present", None)]),
        ({"clinicalStatus": ACTIVE}, [("present", True)]),
        ({"clinicalStatus": status("resolved")}, [("present", False)]),
        ({"clinicalStatus": ACTIVE, "abatementDateTime": "2025"}, [("present", False)]),
        ({"clinicalStatus": status("resolved"), "abatementDateTime": "2027"}, [("present", True)]),
        ({"abatementDateTime": "2026"}, [("present", None)]),
        ({"abatementString": "around April"}, [("present", False)]),
        ({"verificationStatus": status("provisional")}, [("uncertain", None)]),
        ({"verificationStatus": status("refuted")}, [("absent", False)]),
        ({"verificationStatus": status("entered-in-error")}, []),
        ({"onsetDateTime": "2026-07-01"}, []),
        ({"onsetDateTime": "2020", "recordedDate": "2026-07-01"}, []),
        ({"modifierExtension": [{"url": "urn:local:negated", "valueBoolean": True}]}, []),
    ],
)
def test_a_condition_as_of_the_run(fields, expected):
    findings = facts_of(condition("Heart failure", **fields)).findings
    assert [(finding.assertion, finding.current) for finding in findings] == expected


@pytest.mark.parametrize(
    ("display", "assertion", "subject", "current"),
    [
        ("Suspected stroke (situation)", "uncertain", "patient", True),
        ("History of stroke (situation)", "present", "patient", False),
        ("Previous stroke", "present", "patient", False),
        ("Family history of stroke", "present", "relative", True),
        ("No history of stroke", "absent", "patient", True),
    ],
)
def test_a_code_may_frame_its_disease(display, assertion, subject, current):
    (finding,) = about(facts_of(condition(display, clinicalStatus=ACTIVE)), "stroke")
    assert (finding.assertion, finding.subject, finding.current) == (assertion, subject, current)


@pytest.mark.parametrize(
    ("code", "domain", "current"), [("Z85.3", "condition", False), ("Z95.1", "procedure", True)]
)
def test_history_and_status_codes_without_a_display(code, domain, current):
    coding = {"coding": [{"system": "http://hl7.org/fhir/sid/icd-10-cm", "code": code}]}
    listed = condition("", code=coding, clinicalStatus=ACTIVE, onsetDateTime="2026-06-01")
    (finding,) = facts_of(listed).findings
    assert finding.concepts
    assert (finding.domain, finding.current, finding.onset) == (domain, current, None)


def test_an_onset_given_as_an_age():
    (finding,) = facts_of(condition("Asthma", onsetAge={"value": 10, "code": "a"})).findings
    assert (finding.onset.earliest.year, finding.onset.latest.year) == (1976, 1977)


@pytest.mark.parametrize(("admitted", "count"), [("2026-01-01", 1), ("2026-08-01", 0)])
def test_an_undated_diagnosis_is_known_from_its_visit(admitted, count):
    visit = {"resourceType": "Encounter", "id": "e", "period": {"start": admitted}}
    facts = facts_of(visit, condition("Asthma", encounter={"reference": "Encounter/e"}))
    assert [finding.onset for finding in facts.findings] == [None] * count


def test_family_history_is_the_relatives():
    history = {
        "resourceType": "FamilyMemberHistory",
        "status": "completed",
        "relationship": coded("mother"),
        "condition": [{"code": coded("Breast cancer")}],
    }
    (finding,) = about(facts_of(history), "breast cancer")
    assert (finding.subject, finding.evidence.path) == ("relative", "/condition/0/code")


def allergy(code, **fields):
    return {"resourceType": "AllergyIntolerance", "code": code, **fields}


@pytest.mark.parametrize(
    ("code", "scopes"),
    [
        (coded("No known allergy", "716186003"), ["any"]),
        (coded("NKDA"), ["drug"]),
        (coded("No Known Food Allergies"), ["food"]),
        (coded("Patient not asked", "1631000175102"), []),
        (coded("Not on File"), []),
    ],
)
def test_none_known_and_not_asked_are_not_allergies(code, scopes):
    facts = facts_of(allergy(code))
    assert ([none.scope for none in facts.no_known_allergies], facts.findings) == (scopes, ())


def test_an_allergy_is_not_use():
    (finding,) = facts_of(allergy(coded("Allergy to penicillin"))).findings
    assert (finding.domain, finding.concepts) == ("allergy", (concept("penicillin"),))


def bounds(**period):
    return {"dosageInstruction": [{"timing": {"repeat": {"boundsPeriod": period}}}]}


@pytest.mark.parametrize(
    ("resource", "expected"),
    [
        (drug("Request", "active", intent="order"), ("ordered", "present", True)),
        (drug("Request", "stopped"), ("ordered", "present", False)),
        (drug("Request", "on-hold"), ("ordered", "present", None)),
        (drug("Request", "active", **bounds(end="2026-01")), ("ordered", "present", False)),
        (drug("Request", "completed", **bounds(end="2027")), ("ordered", "present", True)),
        (drug("Request", "active", **bounds(start="2027")), ("planned", "uncertain", None)),
        (drug("Request", "active", intent="proposal"), ("planned", "uncertain", None)),
        (drug("Request", "active", doNotPerform=True), None),
        (drug("Request", "active", authoredOn="2026-07-01"), None),
        (drug("Request", "cancelled"), None),
        (drug("Statement", "active", effectiveDateTime="2020"), ("reported", "present", True)),
        (drug("Statement", "not-taken"), ("reported", "absent", False)),
        (drug("Statement", "intended"), ("planned", "uncertain", None)),
        (
            drug("Administration", "completed", effectiveDateTime="2026-06-15"),
            ("given", "present", True),
        ),
        (
            drug("Administration", "completed", effectiveDateTime="2026-01-15"),
            ("given", "present", None),
        ),
        (drug("Administration", "not-done"), None),
        (drug("Administration", "completed", dosage={"method": status("Not Given")}), None),
        (
            drug("Dispense", "completed", whenHandedOver="2026-06-01", daysSupply={"value": 30}),
            ("dispensed", "present", True),
        ),
        (drug("Dispense", "declined", whenHandedOver="2026-06-01"), None),
    ],
)
def test_what_became_of_a_drug(resource, expected):
    found = [(f.basis, f.assertion, f.current) for f in about(facts_of(resource), "warfarin")]
    assert found == ([expected] if expected else [])


@pytest.mark.parametrize(
    "medication",
    [
        {"code": coded("Warfarin")},
        {"ingredient": [{"itemCodeableConcept": coded("Warfarin")}]},
        {"identifier": [{"system": "urn:local:medication-name", "value": "Warfarin"}]},
    ],
)
@pytest.mark.parametrize("address", ["#m", "Medication/m"])
def test_the_drug_may_be_elsewhere(medication, address):
    medication = {"resourceType": "Medication", "id": "m", **medication}
    order = drug(
        "Request", "active", medicationReference={"reference": address}, contained=[medication]
    )
    (finding,) = about(facts_of(order, medication), "warfarin")
    assert finding.evidence.source == "MedicationRequest/0"
    assert finding.evidence.label == "Warfarin (ordered)"


def test_a_dangling_drug_falls_back_on_its_display_and_is_otherwise_unknown():
    reference = {"reference": "Medication/gone"}
    (unknown,) = facts_of(drug("Request", "active", medicationReference=reference)).findings
    assert (unknown.display, unknown.concepts) == ("Unknown drug", ())
    order = drug("Request", "active", medicationReference={**reference, "display": "Warfarin"})
    assert about(facts_of(order), "warfarin")


@pytest.mark.parametrize(
    ("state", "date", "count"),
    [("completed", "2020", 1), ("not-done", "2020", 0), ("completed", "2027", 0)],
)
def test_procedures_and_immunizations_count_once_done(state, date, count):
    facts = facts_of(
        {
            "resourceType": "Procedure",
            "status": state,
            "code": coded("Hysterectomy"),
            "performedDateTime": date,
        },
        {
            "resourceType": "Immunization",
            "status": state,
            "vaccineCode": coded("MMR"),
            "occurrenceDateTime": date,
        },
    )
    assert sorted(f.domain for f in facts.findings) == ["medication", "procedure"] * count


def smoking(answer, when):
    return lab("72166-2", when=when, valueCodeableConcept=coded(answer))


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["Never smoker"], {("absent", None)}),
        (["Ex-smoker"], {("present", False)}),
        (["Unknown if ever smoked"], {("uncertain", None)}),
        (["Current every day smoker", "Former smoker"], {("present", False)}),
        (["Never smoker", "Smokes tobacco daily"], {("present", True)}),
    ],
)
def test_the_latest_smoking_status_stands(answers, expected):
    facts = facts_of(*(smoking(answer, f"202{year}") for year, answer in enumerate(answers)))
    assert {(f.assertion, f.current) for f in about(facts, "smoking")} == expected


@pytest.mark.parametrize(("when", "current"), [("2026-04-01", True), ("2024-04-01", False)])
def test_a_pregnancy_does_not_last_for_years(when, current):
    observed = lab("82810-3", when=when, valueCodeableConcept=coded("Pregnant", "77386006"))
    listed = condition("Pregnancy", clinicalStatus=ACTIVE, onsetDateTime=when)
    assert {f.current for f in about(facts_of(observed, listed), "pregnancy")} == {current}


def test_repeats_keep_the_first_and_the_last():
    facts = facts_of(
        *(condition("Pneumonia", onsetDateTime=str(year)) for year in range(2000, 2027))
    )
    assert sorted(f.onset.earliest.year for f in facts.findings) == [2000, 2026]
    assert max(f.onset.latest for f in facts.findings) == NOW
