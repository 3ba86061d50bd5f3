"""A coded entry decides only when its words, its statuses and its specimen were read."""

import random
from datetime import datetime

import pytest

from tests.workflows.screening.facts.charts import (
    NOW,
    about,
    coded,
    concept,
    condition,
    document,
    drug,
    facts_of,
    lab,
    record_of,
    status,
    terms,
    values,
)
from tests.workflows.screening.verifier.test_assessments import passes_on_every_fact
from vouchline_workflows.screening.roles.intake.domain import extract_facts

ICD10 = "http://hl7.org/fhir/sid/icd-10-cm"
ACTIVE = status("active")


def confirmed(*resources, as_of=NOW, **patient):
    """The facts, once the verifier has passed every verdict that they give."""
    record = record_of(*resources, **patient)
    passes_on_every_fact(record, as_of, terms())
    return extract_facts(record, as_of, terms())


def proves(facts, name):
    wanted = concept(name)
    return any(
        terms().is_a(each, wanted)
        for finding in facts.findings
        if (finding.assertion, finding.subject) == ("present", "patient")
        for each in finding.concepts
    )


def leads_to(facts, name):
    return any(terms().is_a(each, concept(name)) for lead in facts.leads for each in lead.concepts)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Diabetes education", "diabetes"),
        ("Diabetes diet sheet given", "diabetes"),
        ("Asthma - mother", "asthma"),
        ("Asthma (MGM)", "asthma"),
        ("Carer has dementia", "dementia"),
        ("Screening for colon cancer", "colon cancer"),
        ("Niega diabetes", "diabetes"),
        ("否认COPD", "COPD"),
        ("V.a. Pneumonia", "pneumonia"),
        ("Stroke mimic", "stroke"),
        ("Stroke work-up", "stroke"),
        ("Anxiety about cancer", "cancer"),
        ("Heart failure clinic referral", "heart failure"),
        ("Borderline hypertension", "hypertension"),
        ("Pneumonia vs heart failure", "pneumonia"),
        ("Epilepsy: no", "epilepsy"),
        ("Pneumonia 2011", "pneumonia"),
        ("Biopsy for lymphoma", "lymphoma"),
        ("Immune to hepatitis B", "hepatitis B"),
        ("Diabetes: 0", "diabetes"),
        ("Diabetes (-)", "diabetes"),
        ("Cancer phobia", "cancer"),
        ("Wants pregnancy", "pregnancy"),
        ("Symptoms of depression", "depression"),
        ("Hepatitis B immune", "hepatitis B"),
        ("Metastatic carcinoma in regional lymph node", "metastasis"),
        ("Breast cancer metastatic to left axilla", "metastasis"),
    ],
)
def test_a_diagnosis_with_unread_words_is_a_lead(text, name):
    facts = confirmed(condition(text, clinicalStatus=ACTIVE))
    assert not proves(facts, name)
    assert leads_to(facts, name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Type 2 diabetes mellitus without complication, with long-term current use of insulin (HCC)", "diabetes"),  # noqa: E501
        ("Acute on chronic systolic heart failure", "heart failure"),
        ("Moderate persistent asthma with exacerbation", "asthma"),
        ("CKD stage 3b", "chronic kidney disease"),
        ("Diabetes, diet controlled", "diabetes"),
        ("Paroxysmal atrial fibrillation (CMS/HCC)", "atrial fibrillation"),
        ("Invasive ductal carcinoma of left breast", "cancer"),
        ("High risk prostate cancer", "prostate cancer"),
        ("History of stroke in 2015", "stroke"),
        ("Hypertension since 2010", "hypertension"),
        ("Community acquired pneumonia of right lower lobe", "pneumonia"),
        ("Colon cancer metastatic to liver and lymph nodes", "metastasis"),
    ],
)  # fmt: skip
def test_a_plain_diagnosis_decides(text, name):
    assert proves(confirmed(condition(text, clinicalStatus=ACTIVE)), name)


def test_an_unknown_word_anywhere_in_a_name_leaves_a_lead():
    chance = random.Random(1)
    for _ in range(40):
        words = ["severe", "asthma", "with", "exacerbation"]
        words.insert(chance.randint(0, 4), "".join(chance.choices("bfkqvz", k=6)))
        facts = facts_of(condition(" ".join(words)))
        assert (proves(facts, "asthma"), leads_to(facts, "asthma")) == (False, True), words


@pytest.mark.parametrize(
    ("fields", "decides"),
    [
        ({"text": "Asma bronquial"}, True),
        ({"text": "Asthma - brother"}, False),
        ({"text": "Asthma action plan"}, False),
        ({"text": "Sospecha de asma"}, False),
        ({"note": [{"text": "Worse in spring, per mother. Father has gout."}]}, True),
        ({"note": [{"text": "Ruled out by spirometry."}]}, False),
        ({"note": [{"text": "Her sister's asthma."}]}, False),
        ({"verificationStatus": status("confirmed")}, True),
        ({"verificationStatus": {"text": "Rule out"}}, False),
        ({"verificationStatus": status("working")}, False),
        ({"verificationStatus": 3}, False),
        ({"clinicalStatus": status("deleted")}, False),
        ({"clinicalStatus": ACTIVE | {"text": "Resolved"}}, False),
        ({"abatementDateTime": "last spring"}, False),
        ({"abatementString": "unknown"}, False),
        ({"abatementDateTime": "9999-12-31"}, True),
    ],
)
def test_what_stands_beside_a_known_code(fields, decides):
    code = coded("Asthma", "J45.909", ICD10) | {"text": fields.get("text")}
    facts = confirmed(condition("", code=code, **{k: v for k, v in fields.items() if k != "text"}))
    assert proves(facts, "asthma") is decides
    assert about(facts, "asthma") or leads_to(facts, "asthma")


def test_cancer_in_nodes_is_a_lead_to_metastasis():
    facts = confirmed(condition("", code={"coding": [{"system": ICD10, "code": "C77.3"}]}))
    assert (facts.findings, leads_to(facts, "metastasis")) == ((), True)


@pytest.mark.parametrize(
    ("text", "decides"),
    [
        ("Laparoscopic cholecystectomy", True),
        ("Cholecystectomy 2005", True),
        ("Cholecystectomy deferred", False),
        ("Attempted cholecystectomy", False),
        ("Cholecystectomy pre-op visit", False),
        ("Discussed cholecystectomy", False),
    ],
)
def test_a_procedures_name(text, decides):
    facts = confirmed({"resourceType": "Procedure", "status": "completed", "code": coded(text)})
    found = proves(facts, "cholecystectomy"), leads_to(facts, "cholecystectomy")
    assert found == (decides, not decides)


def order(name="warfarin 5 mg", dosage=None, authored="2026-03-01", **fields):
    named = {"medicationCodeableConcept": coded(name), "authoredOn": authored}
    return drug("Request", "active", **named, dosageInstruction=[dosage or {}], **fields)


def repeating(**repeat):
    return {"timing": {"repeat": repeat}}


@pytest.mark.parametrize(
    ("resource", "current"),
    [
        (order("warfarin (COUMADIN) 5 MG tablet, take 1 by mouth once daily"), True),
        (order("Warfarin 2.5 mg PO qHS for atrial fibrillation"), True),
        (order("warfarin [Marevan Forte]", {"text": "once a day"}), True),
        (order(dosage={"text": "10 mg for 2 days, then 5 mg daily"}), True),
        (order(dosage=repeating(boundsDuration={"value": 6, "code": "mo"})), True),
        (order(dosage=repeating(boundsDuration={"value": 10, "code": "d"})), False),
        (order(dosage=repeating(count=14, frequency=2, period=1, periodUnit="d")), False),
        (order(dosage={"text": "1 tab daily x 7 days"}), False),
        (order(dosage={"text": "Give once"}), False),
        (order(dosage={"text": "for 7 days"}, authored="2026-06-01"), None),
        (order(dispenseRequest={"expectedSupplyDuration": {"value": 7, "code": "d"}}), None),
        (order(dosage={"asNeededBoolean": True}), None),
        (order("warfarin 5 mg PRN"), None),
        (order(note=[{"text": "Patient is no longer taking this."}]), None),
        (drug("Statement", "active", effectivePeriod={"start": "2019", "end": "2019"}), False),
        (drug("Statement", "active", dosage=[repeating(boundsPeriod={"end": "2020"})]), False),
    ],
)
def test_whether_a_drug_is_still_taken(resource, current):
    assert [finding.current for finding in about(confirmed(resource), "warfarin")] == [current]


@pytest.mark.parametrize(
    ("resource", "name"),
    [
        (order("heparin lock flush 100 units/mL"), "heparin"),
        (order("heparin 10 units/mL", {"text": "Flush each lumen daily"}), "heparin"),
        (order("dexamethasone 12 mg IV premedication"), "dexamethasone"),
        (order("dexamethasone 8 mg", reasonCode=[coded("Pre-medication")]), "dexamethasone"),
        (order("Warfarin teaching"), "warfarin"),
        (order("Warfarin - stopped by GP"), "warfarin"),
        (order("Avoid ibuprofen"), "ibuprofen"),
        (order("Tamoxifen 2012-2017"), "tamoxifen"),
        (order("pembrolizumab or placebo"), "pembrolizumab"),
        (order("No toma metformin"), "metformin"),
        (order("Insulin pen needles"), "insulin"),
        (order("Lisinopril (ALLERGY)"), "lisinopril"),
        (order("Digoxin level"), "digoxin"),
    ],
)
def test_a_drug_entry_that_is_no_therapy_is_a_lead(resource, name):
    facts = confirmed(resource)
    assert not any(finding.concepts for finding in facts.findings)
    assert leads_to(facts, name)


def allergy(text, **fields):
    return {"resourceType": "AllergyIntolerance", "code": coded(text), **fields}


@pytest.mark.parametrize(
    "resource",
    [
        allergy("Lisinopril (angioedema)"),
        allergy("Lisinopril", reaction=[{"manifestation": [coded("Angioedema")]}]),
        allergy("Lisinopril", reaction=[{"manifestation": [coded(None, "41291007")]}]),
        allergy("Lisinopril", reaction=[{"description": "Admitted with angio-oedema"}]),
        allergy("Lisinopril", note=[{"text": "Caused angioedema in 2019"}]),
        order(reasonCode=[coded("Angioedema")]),
        {"resourceType": "Encounter", "status": "finished", "reasonCode": [coded("Angioedema")]},
        {"resourceType": "ServiceRequest", "reasonCode": [coded("?angioedema")]},
    ],
)
def test_a_reaction_or_a_reason_is_a_lead(resource):
    facts = confirmed(resource)
    assert (proves(facts, "angioedema"), leads_to(facts, "angioedema")) == (False, True)


@pytest.mark.parametrize(
    ("resource", "decides"),
    [
        (allergy("Penicillin (rash)"), True),
        (allergy("Penicillin allergy"), True),
        (allergy("Tolerates penicillin"), False),
        (allergy("Penicillin - father"), False),
        (allergy("Penicillin", verificationStatus=status("delabelled")), False),
        (allergy("Penicillin", clinicalStatus=status("removed")), False),
    ],
)
def test_an_allergy_decides_only_when_read(resource, decides):
    assert proves(confirmed(resource), "penicillin") is decides


def named(text):
    return {"code": {"text": text, "coding": [{"system": "http://loinc.org", "code": "2345-7"}]}}


def panel(name, **fields):
    report = {"resourceType": "DiagnosticReport", "status": "final", "code": coded(name)}
    return report | {"result": [{"reference": "Observation/new"}], **fields}


def specimen(kind):
    return {"resourceType": "Specimen", "id": "s", "type": kind}


LINKED = {"specimen": {"reference": "Specimen/s"}}


@pytest.mark.parametrize(
    ("fields", "others", "latest"),
    [
        (named("Glucose, fingerstick"), [], 40),
        ({"specimen": {"display": "Serum, gold top #A1234"}}, [], 40),
        (LINKED, [specimen(coded(None, "122555007"))], 40),
        ({"bodySite": coded("Left antecubital fossa")}, [panel("Basic metabolic panel")], 40),
        (named("Serum glucose"), [panel("CSF studies")], 40),
        (named("Glucose, CSF"), [], 100),
        (named("Glucosa en orina"), [], 100),
        ({"code": coded("Glucose", "2342-4", "http://loinc.org")}, [], 100),
        ({"specimen": {"display": "Pleural fluid"}}, [], 100),
        ({"specimen": {"display": "Cord blood"}}, [], 100),
        (LINKED, [specimen(coded(None, "258450006"))], 100),
        ({"specimen": {"reference": "#s"}, "contained": [specimen(coded("Dialysate"))]}, [], 100),
        ({"bodySite": coded("Knee joint")}, [], 100),
        ({}, [panel("Urinalysis")], 100),
        ({}, [panel("Chemistry", specimen=[{"display": "Ascites"}])], 100),
        (named("Glucose target"), [], None),
        ({"specimen": {"display": "Cyst contents"}}, [], None),
        (LINKED, [specimen(coded(None, "1"))], None),
        ({"note": [{"text": "Sample is CSF"}]}, [], None),
    ],
)
def test_only_blood_is_read_as_blood(fields, others, latest):
    older = lab("2345-7", 100, "mg/dL", when="2026-06-01T12:00:00Z")
    facts = confirmed(older, lab("2345-7", 40, "mg/dL", id="new", **fields), *others)
    value = values(facts, "glucose")[0].value
    assert (value and value.low) == latest
    assert any("glucose" in lead.concepts for lead in facts.leads) is (latest != 40)


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        (">60", (60, None)),
        ("> 60 mL/min", (60, None)),
        ("GT 60", (60, None)),
        ("Greater than 60 mL/min/1.73m2", (60, None)),
        (">/= 90", (90, None)),
        ("> OR = 60", (60, None)),
        ("greater than or equal to 60", (60, None)),
        ("LT 15", (None, 15)),
        ("less than 15 ml/min", (None, 15)),
        ("45", (45, 45)),
        ("1.2", None),
        ("not greater than 60", None),
        ("60 last year", None),
    ],
)
def test_a_result_in_text(text, bounds):
    (result,) = confirmed(lab("98979-8", valueString=text)).measurements
    assert (result.value and (result.value.low, result.value.high)) == bounds


@pytest.mark.parametrize(
    ("as_of", "dated", "is_known"),
    [
        ("2026-06-15T09:00:00+10:00", "2026-06-15", True),
        ("2026-06-15T00:10:00+13:00", "2026-06-15", True),
        ("2026-06-15T11:00:00+10:00", "2026-06-15T07:00:00", True),
        ("2026-06-14T23:00:00Z", "2026-06-15", True),
        ("2026-06-14T11:00:00.123456Z", "2026-06-15", True),
        ("2026-06-15T11:00:00+10:00", "2026-06-15T12:00:00", False),
        ("2026-06-14T23:00:00+10:00", "2026-06-15", False),
        ("2026-06-14T23:00:00Z", "2026-06-15T00:00:00Z", False),
        ("2026-06-14T23:59:59Z", "2026-06-15", False),
        ("2026-06-14T09:00:00Z", "2026-06-15", False),
        ("2026-06-14T23:00:00Z", "2026-06-16", False),
    ],
)
def test_a_time_without_a_zone_may_be_local(as_of, dated, is_known):
    facts = confirmed(
        lab("718-7", 7.5, "g/dL", when="2026-06-14"),
        lab("718-7", 10.5, "g/dL", when=dated, issued=dated),
        condition("Pneumonia", recordedDate=dated, onsetDateTime=dated, clinicalStatus=ACTIVE),
        order(authored=dated),
        document("Asthma.", dated),
        as_of=datetime.fromisoformat(as_of),
    )
    latest, *older = values(facts, "hemoglobin")
    assert latest.value.low == (10.5 if is_known else 7.5)
    assert all(each.when.latest < latest.when.earliest for each in older)
    assert {proves(facts, name) for name in ("pneumonia", "warfarin", "asthma")} == {is_known}


@pytest.mark.parametrize(
    ("as_of", "first_day"),
    [("2026-06-14T23:00:00Z", 14), ("2026-06-14T09:00:00Z", 15), ("2026-06-15T09:00:00+10:00", 15)],
)
def test_a_birthday_may_have_begun_east_of_utc(as_of, first_day):
    facts = confirmed(birthDate="2008-06-15", as_of=datetime.fromisoformat(as_of))
    assert (facts.birth.when.earliest.day, facts.birth.when.latest.day) == (first_day, 15)


def test_the_verifier_reads_a_quote_of_html_as_it_is_shown():
    html = "<p>She has no history\n  of <b>gout</b>.<p>Cr&#101;atinine 1.2&nbsp;mg/dL<p>Asthma"
    facts = confirmed(document(html, media="text/html"))
    assert [finding.assertion for finding in facts.findings] == ["absent", "present"]
    assert facts.measurements[0].evidence.quote == "Cr&#101;atinine 1.2&nbsp;mg/dL"
