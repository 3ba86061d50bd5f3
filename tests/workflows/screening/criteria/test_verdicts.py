"""How rules are evaluated against a patient."""

import pytest

from tests.workflows.screening.criteria.patients import (
    ago,
    assess,
    cite,
    denial,
    finding,
    patient,
    terms,
    value,
)
from vouchline_clinical.facts import Birth, Death, NoKnownAllergies, RecordedSex
from vouchline_contracts.views.assessments import recommend
from vouchline_contracts.views.trials import Duration, Trial
from vouchline_workflows.screening.roles.catalog.domain import compile_trial
from vouchline_workflows.screening.roles.eligibility.domain import assess_trial, order_candidates


def outcome(text, *records, kind="exclusion", **fields):
    verdict = assess(kind, text, patient(*records, **fields))
    return verdict.reason or verdict.status


def screen(text, facts, **fields):
    trial = Trial(**{"trial_id": "T1", "criteria_text": text} | fields)
    return assess_trial(trial, compile_trial(trial, terms()), facts, terms())


@pytest.mark.parametrize(
    ("text", "years", "expected"),
    [
        ("Age 18 to 55", 55, "met"),
        ("Age 18 to 55", 56, "not_met"),
        ("Over 18 years old", 17, "not_met"),
        ("Over 18 years old", 18, "ambiguous"),
        ("Over 18 years old", 19, "met"),
        ("Age < 65", 65, "not_met"),
    ],
)
def test_age_counts_completed_years(text, years, expected):
    assert outcome(text, kind="inclusion", years=years) == expected


def test_statements_of_age_or_sex_that_disagree_conflict():
    child = Birth(when=ago(3000), evidence=cite("8-year-old"))
    assert outcome("Age under 18", other_births=(child,)) == "conflict"
    assert (
        outcome("Women", other_sexes=(RecordedSex(sex="male", evidence=cite("he")),)) == "conflict"
    )


def test_a_denial_refutes_only_what_it_covers():
    assert outcome("Type 1 diabetes", denial("diabetes")) == "not_met"
    assert outcome("Diabetes", denial("type 1 diabetes")) == "no_record"
    assert outcome("Asthma", denial("asthma", qualifiers=("severe",))) == "no_record"
    assert outcome("History of asthma", denial("asthma", current=False)) == "no_record"
    assert outcome("Asthma", denial("asthma", recorded=ago(2000))) == "no_record"


def test_support_and_denial_conflict_and_both_are_cited():
    verdict = assess(
        "exclusion", "Diabetes", patient(finding("type 2 diabetes"), denial("diabetes"))
    )
    assert verdict.status == "conflict"
    assert [each.quote for each in verdict.evidence] == ["type 2 diabetes", "diabetes"]


def test_a_denial_from_before_the_onset_is_outdated():
    assert outcome("Gout", finding("gout"), denial("gout", recorded=ago(200))) == "met"


def test_a_broader_diagnosis_leaves_the_question_open():
    assert outcome("Type 1 diabetes", finding("diabetes")) == "ambiguous"
    assert outcome("Cancer except basal cell carcinoma", finding("cancer")) == "ambiguous"


def test_what_has_ended_counts_only_as_history():
    ended = finding("asthma", current=False)
    assert outcome("Asthma", ended) == "no_record"
    assert outcome("History of asthma", ended) == "met"


def test_an_old_diagnosis_of_unknown_status_holds_only_if_lifelong():
    old = {"current": None, "onset": ago(2000)}
    assert outcome("Pneumonia", finding("pneumonia", **old)) == "stale"
    assert outcome("Diabetes", finding("type 2 diabetes", **old)) == "met"


def test_windows_and_durations_need_dates_that_settle_them():
    assert outcome("Stroke within 6 months", finding("stroke", onset=None)) == "ambiguous"
    assert (
        outcome("Stroke within 6 months", finding("stroke", onset=ago(400), current=None))
        == "no_record"
    )
    assert outcome("Gout for at least 3 months", finding("gout")) == "met"
    assert outcome("Gout for at least 3 months", finding("gout", current=None)) == "ambiguous"
    assert outcome("Gout for at least 1 year", finding("gout")) == "ambiguous"


def test_a_drug_is_current_only_on_a_recent_order():
    text = "Taking an anticoagulant"
    assert outcome(text, finding("warfarin", "medication")) == "met"
    assert outcome(text, finding("warfarin", "medication", onset=ago(2000))) == "stale"
    stopped = finding("warfarin", "medication", current=False, onset=ago(900), ended=ago(10))
    assert outcome("Warfarin within 30 days", stopped) == "met"


def test_an_inhaler_is_not_what_a_protocol_means_by_steroids():
    inhaler = finding("fluticasone", "medication").model_copy(
        update={"display": "Fluticasone Inhaler"}
    )
    assert outcome("Use of corticosteroids", inhaler) == "ambiguous"
    assert outcome("Use of fluticasone", inhaler) == "met"


def test_a_recent_session_may_be_part_of_a_course():
    session = finding("hemodialysis", "procedure", current=False, onset=ago(2))
    assert outcome("On dialysis", session) == "ambiguous"


def test_a_kind_is_met_only_where_the_record_names_it():
    assert outcome("Recurrent gout", finding("gout")) == "ambiguous"
    assert outcome("Recurrent gout", finding("gout", qualifiers=("recurrent",))) == "met"


def test_relatives_and_the_patient_are_kept_apart():
    assert outcome("Family history of gout", finding("gout")) == "no_record"
    assert outcome("Family history of gout", finding("gout", subject="relative")) == "met"


@pytest.mark.parametrize(("scope", "expected"), [("drug", "not_met"), ("food", "no_record")])
def test_no_known_allergies_refutes_within_its_scope(scope, expected):
    none_known = NoKnownAllergies(scope=scope, evidence=cite("none known"))
    assert outcome("Allergy to penicillin", no_known_allergies=(none_known,)) == expected


def test_a_stale_value_is_cited():
    verdict = assess("inclusion", "HbA1c > 7% within 90 days", patient(value("hba1c", 8, days=91)))
    assert (verdict.reason, [each.quote for each in verdict.evidence]) == ("stale", ["hba1c 8"])


@pytest.mark.parametrize(("alt", "expected"), [(20, "not_met"), (125, "ambiguous"), (400, "met")])
def test_a_typical_limit_of_normal_decides_only_clear_cases(alt, expected):
    assert outcome("ALT > 3 x ULN", value("alt", alt)) == expected


def test_a_computed_value_cites_its_inputs_and_yields_to_a_reported_one():
    computed = value("bmi", 31, formula="bmi", inputs=(cite("weight"), cite("height")))
    verdict = assess("exclusion", "BMI > 30", patient(computed))
    assert [each.quote for each in verdict.evidence] == ["weight", "height"]
    assert outcome("BMI > 30", computed, value("bmi", 29)) == "not_met"


@pytest.mark.parametrize(
    ("result", "expected"),
    [("positive", "met"), ("negative", "not_met"), ("equivocal", "ambiguous")],
)
def test_a_result_in_words(result, expected):
    assert outcome("HBsAg positive", value("hbsag", None, result=result)) == expected


def test_an_unchecked_qualifier_matters_only_when_the_disease_is_there():
    assert outcome("Uncontrolled hypertension") == "no_record"
    assert outcome("Uncontrolled hypertension", finding("hypertension")) == "ambiguous"
    assert outcome("Marked hypertension", finding("hypertension")) == "not_understood"


def test_the_records_own_judgement_settles_one_while_it_is_recent():
    severe = {"qualifiers": ("severe",)}
    assert outcome("Severe asthma", finding("asthma", **severe)) == "met"
    assert outcome("Severe asthma", finding("asthma", onset=ago(2000), **severe)) == "stale"
    in_between = finding("asthma", qualifiers=("moderate", "severe"))
    assert outcome("Severe asthma", in_between) == "ambiguous"


def test_a_defining_value_meets_a_demand_but_rules_nobody_out():
    assert outcome("Anemia", value("hemoglobin", 8), kind="inclusion") == "met"
    assert outcome("Anemia", value("hemoglobin", 14), kind="inclusion") == "no_record"
    assert outcome("Anemia", value("hemoglobin", 8)) == "no_record"
    assert outcome("No anemia", value("hemoglobin", 8), kind="inclusion") == "no_record"


@pytest.mark.parametrize(
    ("text", "other", "domain"),
    [
        ("Prior lumbar surgery", "cervical fusion", "procedure"),
        ("Prior pneumonectomy", "lung lobectomy", "procedure"),
        ("History of a cardiovascular event", "atrial fibrillation", "condition"),
        ("Upper GI bleeding", "lower GI bleeding", "condition"),
    ],
)
def test_a_narrow_name_is_not_met_by_its_sibling(text, other, domain):
    assert outcome(text, finding(other, domain)) == "no_record"


@pytest.mark.parametrize(
    ("grade", "expected"), [("IIIB", "met"), ("IIIA", "not_met"), ("III", "ambiguous")]
)
def test_a_substage_needs_its_letter(grade, expected):
    stage = value("cancer_stage", 3, grade=grade)
    assert outcome("Stage IIIB lung cancer", finding("lung cancer"), stage) == expected


def test_only_a_diagnosis_made_on_tissue_is_tissue_proven():
    assert outcome("Histologically confirmed lung cancer", finding("lung adenocarcinoma")) == "met"
    assert outcome("Histologically confirmed lung cancer", finding("lung cancer")) == "ambiguous"


def test_text_that_is_not_understood_cites_only_what_bears_on_it():
    facts = patient(finding("warfarin", "medication"))
    assert assess("exclusion", "Contraindication to warfarin", facts).evidence
    assert not assess("exclusion", "Need for XY-12 anticoagulant", facts).evidence


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("* Gout\n* Signed consent\nExclusion:\n* Asthma", "candidate"),
        ("* Gout\n* No history of stroke", "candidate"),
        ("* Gout\n* Prior chemotherapy is allowed", "candidate"),
        ("* Asthma", "needs_information"),
        ("* Gout\nExclusion:\n* Patients without asthma", "needs_information"),
        ("* Gout\nExclusion:\n* Ineffable ennui", "needs_information"),
        ("* No gout", "not_eligible"),
        ("Cohort A:\n* Age over 70\nCohort B:\n* Gout", "candidate"),
        ("Cohort A:\n* Age over 70", "needs_information"),
    ],
)
def test_the_recommendation(text, expected):
    assert screen(text, patient(finding("gout"))).recommendation == expected


def test_age_alone_never_makes_a_candidate():
    adult = Duration(amount=18, unit="years")
    assert screen("", patient(), minimum_age=adult).recommendation == "needs_information"


def test_a_patient_who_has_died_is_not_eligible():
    candidate = screen("* Adults", patient(death=Death(evidence=cite("died"))))
    assert candidate.recommendation == "not_eligible"
    assert candidate.criteria[-1].evidence[0].quote == "died"


def test_a_models_verdict_alone_cannot_rule_out():
    failed = assess("exclusion", "Gout", patient(finding("gout")))
    assert recommend([failed]) == "not_eligible"
    assert recommend([failed.model_copy(update={"by": "model"})]) == "needs_information"


def test_the_assessment_reorders_neighbours_and_puts_the_ruled_out_last():
    texts = {"out": "* No gout", "open": "* Asthma", "met": "* Gout"}
    out, unmet, met = (screen(text, patient(finding("gout"))) for text in texts.values())
    ordered = order_candidates([out, *[unmet] * 4, met])
    assert ordered.index(met) < 4
    assert ordered[-1] == out


def test_a_target_that_the_terminology_cannot_confirm_does_not_sink_the_best_match():
    facts = patient(finding("gout"))
    unconfirmed = screen("* Acromegaly", facts, conditions=("Acromegaly",))
    confirmed = screen("* Gout", facts, conditions=("Gout",))
    assert (unconfirmed.weakest_sign, confirmed.weakest_sign) == ("none", "diagnosis")
    assert unconfirmed in order_candidates([unconfirmed, *[confirmed] * 29])[:2]


def test_a_far_less_relevant_trial_does_not_jump_the_list():
    relevant, met = (screen(text, patient(finding("gout"))) for text in ("* Asthma", "* Gout"))
    assert order_candidates([relevant] * 20 + [met])[0] == relevant


def test_a_trial_that_asks_only_for_an_adult_overtakes_nothing():
    relevant, easy = (screen(text, patient()) for text in ("* Asthma", "* Adults"))
    assert order_candidates([relevant, easy]) == [relevant, easy]
