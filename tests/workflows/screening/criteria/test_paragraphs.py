"""The paragraphs that many protocols share, from the text to a verified verdict."""

import pytest

from tests.workflows.screening.criteria.patients import NOW, assess, finding, patient, terms
from tests.workflows.screening.verifier.forging import assessed
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_contracts.views.rules import AllOf, ConditionTest, Unknown
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.accounting import guarded
from vouchline_workflows.screening.accounting.paragraphs import paragraph_in
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion, compile_trial
from vouchline_workflows.screening.roles.eligibility.domain import assess_criteria
from vouchline_workflows.screening.roles.intake.domain import extract_facts
from vouchline_workflows.screening.roles.verifier.domain import verify

SECOND_CANCER = (
    "Has a known additional malignancy that is progressing or has required active treatment within"
    " the past 3 years. Note: Participants with basal cell carcinoma of the skin or carcinoma in"
    " situ (eg, cervical cancer in situ) that have undergone curative therapy are not excluded."
)
AUTOIMMUNE = (
    "Has an active autoimmune disease that has required systemic treatment in the past 2 years"
    " (i.e. with use of disease modifying agents, corticosteroids or immunosuppressive drugs)."
    " Replacement therapy (e.g., thyroxine or insulin) is not considered a form of systemic"
    " treatment and is allowed."
)
BRAIN = (
    "Has known active central nervous system (CNS) metastases and/or carcinomatous meningitis."
    " Participants with previously treated brain metastases may participate provided they are"
    " radiologically stable, and are not using steroids for at least 7 days."
)
ILLNESS = (
    "Uncontrolled intercurrent illness including, but not limited to, ongoing or active infection,"
    " symptomatic congestive heart failure, unstable angina pectoris, cardiac arrhythmia, or"
    " psychiatric illness/social situations that would limit compliance with study requirements"
)
TREATED = "Patients with treated brain metastases are eligible if imaging shows no progression"


def outcome(verdict):
    if verdict.status != "unknown":
        return verdict.status
    return "presumed" if verdict.presumed else "shown" if verdict.evidence or verdict.leads else ""


@pytest.mark.parametrize(
    ("kind", "text", "note", "expected"),
    [
        ("exclusion", SECOND_CANCER, "Has gout.", "presumed"),
        ("exclusion", SECOND_CANCER, "History of melanoma.", "shown"),
        ("exclusion", AUTOIMMUNE, "Has gout.", "presumed"),
        ("exclusion", AUTOIMMUNE, "Has rheumatoid arthritis.", "shown"),
        ("exclusion", AUTOIMMUNE, "No history of autoimmune disease.", "not_met"),
        ("exclusion", BRAIN, "Has lung cancer.", "presumed"),
        ("exclusion", BRAIN, "Has gout.", "presumed"),
        ("exclusion", BRAIN, "Has brain metastases.", "shown"),
        ("exclusion", BRAIN, "Possible brain metastases.", "shown"),
        ("exclusion", ILLNESS, "Has gout.", "presumed"),
        ("exclusion", ILLNESS, "Has atrial fibrillation.", "shown"),
        ("exclusion", "Active infection requiring systemic therapy.", "Has gout.", "presumed"),
        ("exclusion", "Active infection requiring systemic therapy.", "Has sepsis.", "shown"),
        ("exclusion", "Brain metastases unless stable, or epilepsy", "Has epilepsy.", "shown"),
        (
            "exclusion",
            "HIV infection or known active infection with HBV or HCV.",
            "No infection.",
            "presumed",
        ),
        ("inclusion", TREATED, "Has gout.", "presumed"),
        ("inclusion", TREATED, "Has brain metastases.", "shown"),
        ("inclusion", "Adequate bone marrow, kidney and liver function.", "Has gout.", "presumed"),
    ],
)
def test_only_a_trace_of_the_subject_is_an_obstacle(kind, text, note, expected):
    record = parse_patient({"source_id": "p", "note": note})
    criterion = compile_criterion(text, kind, terms())
    assessment, compiled = assessed([criterion], extract_facts(record, NOW, terms()), terms())
    assert outcome(assessment.candidates[0].criteria[0]) == expected
    assert not verify(assessment, record, compiled, terms()).faults


@pytest.mark.parametrize(
    ("text", "studied", "cancers", "expected"),
    [
        (SECOND_CANCER, ["Breast Cancer"], ["breast cancer", "bone metastasis"], "presumed"),
        (SECOND_CANCER, ["Breast Cancer"], ["breast cancer", "melanoma"], "shown"),
        (SECOND_CANCER, ["Solid Tumor"], ["breast cancer", "melanoma"], "shown"),
        (SECOND_CANCER, ["Breast Cancer", "Melanoma"], ["breast cancer", "melanoma"], "shown"),
        ("History of cancer, unless cured", ["Breast Cancer"], ["breast cancer"], "shown"),
        ("Breast cancer or other cancer", ["Breast Cancer"], ["breast cancer"], "shown"),
    ],
)
def test_the_trials_own_cancer_is_no_second_one(text, studied, cancers, expected):
    trial = Trial(trial_id="T", criteria_text=f"Exclusion Criteria:\n* {text}", conditions=studied)
    criterion = compile_trial(trial, terms()).criteria[0]
    (verdict,) = assess_criteria([criterion], patient(*map(finding, cancers)), terms())
    assert outcome(verdict) == expected
    assert guarded(criterion, terms()) is criterion.rule


@pytest.mark.parametrize(
    "line",
    [
        "- Active infection or systemic use of antibiotics",
        "- Active infection or requiring antibiotics",
        "- Active infection requiring antibiotics, or any open sores",
        "- Autoimmune disease or a syndrome that requires systemic steroids",
        "- Other malignancy (except skin cancer) or planned surgery",
        "- Other malignancy except skin cancer; poor venous access",
        "- Brain metastases. Patients with a shunt are not eligible",
        "- Family history of autoimmune disease",
        "- No brain metastases",
        "- Previous cancer treatment",
        "+ Untreated brain metastases",
        "+ Only patients with brain metastases are eligible",
        "+ Patients without brain metastases are eligible",
    ],
)
def test_a_text_that_may_bar_or_demand_more_is_no_standard_paragraph(line):
    assert paragraph_in(line[2:], "inclusion" if line[0] == "+" else "exclusion", terms()) is None


def test_the_word_checker_wants_every_subject_asked_for():
    criterion = compile_criterion(BRAIN, "exclusion", terms())
    gout, spans = terms().named("gout", "condition"), ((0, len(BRAIN)),)
    other = ConditionTest(concept=gout.id, name=gout.name, timing="ever", spans=spans)
    rule = AllOf(rules=(other, Unknown(text=BRAIN, spans=spans)))
    assert guarded(criterion.model_copy(update={"rule": rule}), terms()) is not rule


@pytest.mark.parametrize(
    ("text", "name", "is_current", "expected"),
    [
        ("Prior stroke or anemia", "anemia", False, "shown"),
        ("Prior stroke or anemia", "anemia", True, "met"),
        ("Prior anemia or stroke", "anemia", False, "met"),
        ("Prior anemia or stroke", "stroke", False, "met"),
        ("Prior stroke or uncontrolled hypertension", "uncontrolled hypertension", False, "shown"),
        ("Previous diagnosis of gout or anemia", "anemia", False, "met"),
        ("Patients who had anemia", "anemia", False, "shown"),
        ("Patients who had anemia", "anemia", True, "met"),
        ("Patients who had anemia", "gout", True, "presumed"),
        ("Patients who have had anemia", "anemia", False, "met"),
        ("Intestinal bleeding disorder", "gastrointestinal bleeding", True, "shown"),
        ("GI bleeding disorder", "gastrointestinal bleeding", True, "shown"),
        ("Intestinal bleeding disorder", "hemophilia", True, "presumed"),
    ],
)
def test_a_rule_says_no_more_than_its_text(text, name, is_current, expected):
    found = finding(name.removeprefix("uncontrolled "), current=is_current)
    found = found.model_copy(update={"display": name})
    assert outcome(assess("exclusion", text, patient(found))) == expected
