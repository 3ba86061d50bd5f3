from typing import Literal

import pytest

from tests.clinical.readers.samples import about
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
from vouchline_contracts.model import Model
from vouchline_contracts.views import rules
from vouchline_contracts.views.assessments import Verdict
from vouchline_contracts.views.trials import Duration
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.verifier.domain.snapshot import Snapshot
from vouchline_workflows.screening.roles.verifier.domain.support import Support

HALF_A_YEAR = Duration(amount=6, unit="months")
ADULT = rules.AgeTest(range=Interval(low=18))
FEMALE = rules.SexTest(sex="female")
UNREAD = rules.Unknown(text="poorly controlled")
MOTHERS = about("Patient/p", "c", "FamilyMemberHistory", condition=[{"code": {"text": "Stroke"}}])


@pytest.fixture
def finding(terms):
    def rule(name, kind=rules.ConditionTest, **fields):
        domain = "condition" if kind is rules.ConditionTest else "medication"
        return kind(concept=terms.named(name, domain).id, name=name, **fields)

    return rule


def measurement(analyte, unit, within=None, **bounds):
    allowed = Interval(**bounds)
    return rules.MeasurementTest(analyte=analyte, name="", range=allowed, unit=unit, within=within)


@pytest.mark.parametrize(
    ("resource", "fields", "claimed", "expected"),
    [
        (condition("Ischemic stroke"), {}, "met", []),
        (condition("Asthma"), {}, "met", ["topic"]),
        (condition("Asthma"), {}, "not_met", ["topic"]),
        (condition("Stroke"), {}, "not_met", ["negation"]),
        (condition("Family history of stroke"), {}, "met", ["subject"]),
        (MOTHERS, {}, "met", ["subject"]),
        (MOTHERS, {"subject": "relative"}, "met", []),
        (condition("Stroke"), {"subject": "relative"}, "met", ["subject"]),
        (condition("Suspected stroke"), {}, "met", ["negation"]),
        (condition("Personal history of stroke"), {}, "met", ["time"]),
        (condition("Stroke", verificationStatus=status("provisional")), {}, "met", ["negation"]),
        (condition("Stroke", verificationStatus=status("refuted")), {}, "met", ["negation"]),
        (condition("Stroke", verificationStatus=status("refuted")), {}, "not_met", []),
        (condition("Stroke", verificationStatus=status("entered-in-error")), {}, "met", ["voided"]),
        (condition("No stroke", recordedDate="2015"), {}, "not_met", ["time"]),
        (condition("Stroke", onsetDateTime="2026-08"), {}, "met", ["unavailable"]),
        (condition("Stroke", onsetDateTime="2026-02"), {"within": HALF_A_YEAR}, "met", []),
        (condition("Stroke", onsetDateTime="2025-11"), {"within": HALF_A_YEAR}, "met", ["time"]),
        (
            condition("Stroke", onsetDateTime="2026-02"),
            {"for_at_least": HALF_A_YEAR},
            "met",
            ["time"],
        ),
        (condition("Stroke", abatementDateTime="2020"), {}, "met", ["time"]),
        (condition("Stroke", abatementDateTime="2020"), {"timing": "ever"}, "met", []),
        (condition("Stroke"), {"qualifiers": ("disabling",)}, "met", ["incomplete"]),
    ],
)
def test_a_coded_condition(faults, finding, resource, fields, claimed, expected):
    assert faults(finding("stroke", **fields), claimed, chart(resource), "c") == expected


def test_the_hierarchy_runs_one_way(faults, finding):
    broad, narrow = "diabetes mellitus", "type 1 diabetes mellitus"
    assert faults(finding(narrow), "met", chart(condition(broad)), "c") == ["topic"]
    assert faults(finding(narrow), "not_met", note(f"No {broad}."), f"No {broad}") == []
    assert faults(finding(broad), "not_met", note(f"No {narrow}."), f"No {narrow}") == ["topic"]
    other_kinds = finding(broad, excepting=[{"concept": finding(narrow).concept, "name": ""}])
    assert faults(other_kinds, "met", chart(condition(narrow)), "c") == ["topic"]


@pytest.mark.parametrize(
    ("text", "claimed", "expected"),
    [
        ("She has asthma.", "met", []),
        ("No fever, but she has asthma.", "met", []),
        ("No improvement in her asthma.", "met", []),
        ("No longer has gout or asthma.", "met", []),
        ("Gout, no fever, asthma.", "met", []),
        ("Fever: no\nasthma since childhood", "met", []),
        ("A 30-year-old mother with asthma.", "met", []),
        ("Her mother has also noticed asthma.", "met", []),
        ("Her mother has gout and she has asthma.", "met", []),
        ("She has no history of asthma.", "met", ["negation"]),
        ("Denies fever, gout or asthma.", "met", ["negation"]),
        ("No fever, asthma or gout.", "met", ["negation"]),
        ("Last year asthma was ruled out.", "met", ["negation"]),
        ("Possible asthma.", "met", ["negation"]),
        ("No h/o asthma.", "met", ["negation"]),
        ("Neither gout nor asthma.", "met", ["negation"]),
        ("Without gout or asthma.", "met", ["negation"]),
        ("On review asthma was excluded.", "met", ["negation"]),
        ("Here asthma is unlikely.", "met", ["negation"]),
        ("Concern for asthma.", "met", ["negation"]),
        ("Mother - asthma", "met", ["subject"]),
        ("Her mother has asthma.", "met", ["subject"]),
        ("Family history of gout and asthma.", "met", ["subject"]),
        ("There is asthma in her father.", "met", ["subject"]),
        ("Her asthma has resolved.", "met", ["time"]),
        ("No fever, gout or asthma.", "not_met", []),
        ("She has asthma.", "not_met", ["negation"]),
        ("No fever, but she has asthma.", "not_met", ["negation"]),
        ("She has asthma, no fever.", "not_met", ["negation"]),
    ],
)
def test_a_quote_is_read_in_its_sentence(faults, finding, text, claimed, expected):
    assert faults(finding("asthma"), claimed, note(text), "asthma") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A stroke 2 months ago.", []),
        ("A stroke 3 years ago.", ["time"]),
        ("A stroke in 2019.", ["time"]),
        ("History of stroke.", ["time"]),
    ],
)
def test_a_time_in_prose_must_fit_the_window(faults, finding, text, expected):
    assert faults(finding("stroke", within=HALF_A_YEAR), "met", note(text), "stroke") == expected


def test_a_quote_cut_from_a_longer_name_is_not_about_the_shorter(faults, finding):
    record = note("She has non-small cell lung cancer.")
    rule = finding("small cell lung cancer")
    assert faults(rule, "met", record, "small cell lung cancer") == ["topic"]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (chart(order("Warfarin 5 mg")), []),
        (chart(order("Metformin")), ["topic"]),
        (chart(order("Warfarin", doNotPerform=True)), ["negation"]),
        (chart(order("Warfarin", intent="proposal")), ["negation"]),
        (chart(order("Warfarin", status="stopped")), ["time"]),
        (chart(order("Warfarin", authoredOn="2019-01-01")), ["time"]),
        (
            chart(about("Patient/p", "m", "AllergyIntolerance", code={"text": "Warfarin"})),
            ["topic"],
        ),
        (note("Allergic to warfarin."), ["topic"]),
        (note("She stopped warfarin."), ["time"]),
    ],
)
def test_use_of_a_drug(faults, finding, record, expected):
    rule = finding("anticoagulant", rules.MedicationTest)
    assert faults(rule, "met", record, "warfarin" if record.note else "m") == expected


def test_an_allergy_is_not_use(faults, finding):
    rule = finding("penicillin", rules.AllergyTest)
    assert faults(rule, "met", note("Penicillin allergy."), "Penicillin allergy") == []
    assert faults(rule, "not_met", note("NKDA."), "NKDA") == []
    assert faults(rule, "met", note("NKDA."), "NKDA") == ["negation"]
    assert faults(rule, "met", chart(order("Penicillin")), "m") == ["topic"]


@pytest.mark.parametrize(
    ("resource", "claimed", "expected"),
    [
        (lab("Hemoglobin", 9.5, "g/dL"), "met", []),
        (lab("Hemoglobin", 95, "g/L"), "met", []),
        (lab("Hemoglobin", 85, "g/L"), "met", ["value"]),
        (lab("Hemoglobin", 9.5, "g/dL"), "not_met", ["value"]),
        (lab("Hemoglobin", 9, "g/dL"), "met", ["value"]),
        (lab("Hemoglobin", 9, "g/dL"), "not_met", []),
        (lab("Hemoglobin", 10, "g/dL", comparator="<"), "met", ["value"]),
        (lab("Hemoglobin", 10, "g/dL", comparator="<"), "not_met", ["value"]),
        (lab("Hemoglobin", 95, "furlongs"), "met", ["value"]),
        (lab("Hemoglobin A1c", 9.5, "%"), "met", ["topic"]),
        (lab("Hemoglobin", 9.5, "g/dL", effectiveDateTime="2025-11-01"), "met", ["time"]),
    ],
)
def test_a_coded_value(faults, resource, claimed, expected):
    rule = measurement("hemoglobin", "g/dL", HALF_A_YEAR, low=9, low_open=True)
    assert faults(rule, claimed, chart(resource), "o") == expected


def test_a_value_must_be_fresh_and_the_latest(faults):
    rule = measurement("hba1c", "%", low=7)
    old = lab("HbA1c", 8, "%", effectiveDateTime="2016-01-01")
    assert faults(rule, "met", chart(old), "o") == ["time"]
    later = lab("HbA1c", 6, "%", "later", effectiveDateTime="2026-06-14T08:00:00Z")
    assert faults(rule, "met", chart(lab("HbA1c", 8, "%"), later), "o") == ["superseded"]
    pending = later | {"issued": "2026-06-16T08:00:00Z"}
    assert faults(rule, "met", chart(lab("HbA1c", 8, "%"), pending), "o") == []


def test_a_multiple_of_the_limit_of_normal(faults):
    rule = measurement("alt", "ULN", high=2)
    record = chart(lab("ALT", 150, "U/L", referenceRange=[{"high": {"value": 80}}]))
    assert faults(rule, "met", record, "o") == []
    assert faults(rule, "not_met", record, "o") == ["value"]
    assert faults(rule, "met", chart(lab("ALT", 150, "U/L")), "o") == ["value"]


@pytest.mark.parametrize(
    ("text", "quote", "expected"),
    [
        ("HbA1c was 8.1%.", "8.1%", []),
        ("HbA1c 6.1%, BMI 33.", "HbA1c 6.1%, BMI 33", ["value"]),
        ("HbA1c 6.1%, LVEF 55%.", "55%", ["topic"]),
        ("HbA1c is pending.", "HbA1c is pending", ["value"]),
        ("HbA1c 8.1% 3 years ago.", "HbA1c 8.1%", ["time"]),
        ("Her father has HbA1c 8.1%.", "HbA1c 8.1%", ["subject"]),
    ],
)
def test_a_value_in_prose(faults, text, quote, expected):
    assert faults(measurement("hba1c", "%", low=7), "met", note(text), quote) == expected


def test_a_result_in_words(faults):
    rule = rules.ResultTest(analyte="her2", name="HER2", result="positive")
    record = note("ER positive, HER2 negative.")
    assert faults(rule, "not_met", record, "HER2 negative") == []
    assert faults(rule, "met", record, "ER positive, HER2 negative") == ["value"]


def test_a_stated_result_outranks_the_word_mutation(faults):
    rule, quote = (
        rules.ResultTest(analyte="kras", name="", result="positive"),
        "KRAS mutation absent",
    )
    assert faults(rule, "not_met", note(quote), quote) == []
    assert faults(rule, "met", note(quote), quote) == ["value"]


def test_a_denied_mutation_is_a_negative_result(faults):
    rule = rules.ResultTest(analyte="kras", name="", result="positive")
    assert faults(rule, "not_met", note("No KRAS mutation."), "No KRAS mutation") == []
    assert faults(rule, "met", note("No KRAS mutation."), "KRAS mutation") == ["value"]
    assert faults(rule, "not_met", note("A KRAS mutation."), "KRAS mutation") == ["value"]


def test_paired_values_go_by_their_place(faults):
    rule, quote = measurement("alt", "U/L", low=50), "AST/ALT 40/55"
    assert faults(rule, "met", note(quote), quote) == []
    assert faults(rule, "not_met", note(quote), quote) == ["value"]


def test_a_computed_value_is_computed_again(faults):
    record = chart(lab("Serum creatinine", 1.5, "mg/dL"))
    inputs = ("o", "birthDate", "gender")
    # CKD-EPI 2021 gives 39.6 for a woman of 60.
    rule = measurement("egfr", "mL/min/1.73m2", low=39, high=40)
    assert faults(rule, "met", record, *inputs) == []
    assert faults(rule, "not_met", record, *inputs) == ["value"]
    assert faults(rule, "met", record, "o") == ["incomplete"]


@pytest.mark.parametrize(
    ("record", "cited", "expected"),
    [
        (chart(birthDate="2008-06-15"), "birthDate", []),
        (chart(birthDate="2008-06-16"), "birthDate", ["value"]),
        (chart(birthDate="2008"), "birthDate", ["value"]),
        (chart(), "gender", ["topic"]),
        (note("An 18-year-old."), "18-year-old", []),
        (note("A 17-year-old."), "17-year-old", ["value"]),
        (note("A 20-month-old."), "20-month-old", ["value"]),
    ],
)
def test_age(faults, record, cited, expected):
    assert faults(ADULT, "met", record, cited) == expected


def test_sex(faults):
    assert faults(FEMALE, "met", chart(gender="male"), "gender") == ["value"]
    assert faults(FEMALE, "not_met", chart(), "gender") == ["value"]
    assert faults(FEMALE, "not_met", chart(gender="unknown"), "gender") == ["topic"]
    assert faults(FEMALE, "not_met", note("A woman."), "woman") == ["value"]


@pytest.mark.parametrize(
    ("rule", "claimed", "cited", "expected"),
    [
        (rules.AllOf(rules=(ADULT, FEMALE)), "met", ("birthDate", "gender"), []),
        (rules.AllOf(rules=(ADULT, FEMALE)), "met", ("birthDate",), ["incomplete"]),
        (rules.AllOf(rules=(ADULT, UNREAD)), "met", ("birthDate",), ["incomplete"]),
        (rules.AnyOf(rules=(ADULT, UNREAD)), "met", ("birthDate",), []),
        (rules.Not(rule=rules.AnyOf(rules=(ADULT, UNREAD))), "not_met", ("birthDate",), []),
        (rules.Not(rule=ADULT), "met", ("birthDate",), ["value"]),
        (UNREAD, "met", ("birthDate",), ["topic"]),
    ],
)
def test_the_evidence_must_settle_the_whole_rule(faults, rule, claimed, cited, expected):
    assert faults(rule, claimed, chart(), *cited) == expected


def test_a_model_may_read_what_the_rules_cannot_but_is_still_checked(faults, finding):
    record = note("Her sugars are all over the place. Her father has brittle sugars. No asthma.")
    assert faults(UNREAD, "met", record, "sugars are all over the place", by="model") == []
    assert faults(UNREAD, "met", record, "brittle sugars", by="model") == ["subject"]
    assert faults(finding("asthma"), "met", record, "asthma", by="model") == ["negation"]


def test_a_kind_of_test_from_a_later_release_passes_on_its_citations(terms):
    class DistanceTest(Model):
        test: Literal["distance"] = "distance"

    record = chart()
    snapshot = Snapshot(record, NOW)
    verdict = Verdict(kind="inclusion", text="Lives nearby", status="met")
    support = Support(verdict, [snapshot.find(citing(record, "gender"))], snapshot, terms)
    assert list(support.objections(DistanceTest())) == []


def test_an_allergy_coded_as_history_has_not_ended(faults, finding):
    record = chart(condition("Personal history of allergy to warfarin"))
    allergic = finding("warfarin", rules.AllergyTest, timing="current")
    assert faults(allergic, "met", record, "c") == []


@pytest.mark.parametrize(
    ("stage", "supported"),
    [
        ("IIIB", "met"),
        ("3b", "met"),
        ("IIIA", "not_met"),
        ("IIB", "not_met"),
        ("IV", "not_met"),
        ("III", None),
    ],
)
@pytest.mark.parametrize("claimed", ["met", "not_met"])
def test_a_substage_needs_its_stage_and_its_letter(faults, stage, supported, claimed):
    test, record = (
        rules.SubstageTest(stage=3, letters=("B", "C")),
        note(f"Lung cancer, stage {stage}."),
    )
    assert faults(test, claimed, record, f"stage {stage}") == (
        [] if claimed == supported else ["value"]
    )
