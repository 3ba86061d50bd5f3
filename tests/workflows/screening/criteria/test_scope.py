"""Which patients a wording may rule out, and which it must leave to a person."""

import pytest

from tests.workflows.screening.criteria.patients import (
    assess,
    denial,
    finding,
    patient,
    terms,
    value,
)
from vouchline_contracts.views.rule_text import describe
from vouchline_contracts.views.rules import CompiledCriteria, can_be, leaves
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.accounting import guarded
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion, compile_trial


def having(name):
    return patient(finding(name, terms().named(name).domain))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        # A word that only describes a measurement narrows anything else.
        ("Total gastrectomy", "gastrectomy"),
        ("Total knee replacement", "knee replacement"),
        ("Dyspnea at rest", "dyspnea"),
        ("Blood infection", "urinary tract infection"),
        ("Resting tremor", "tremor"),
        ("Immunosuppressive disorders", "tacrolimus"),
        ("External beam radiotherapy", "radiotherapy"),
        # What follows a comma may say more of the name before it.
        ("Heart failure, class IV", "heart failure"),
        ("Cirrhosis, Child-Pugh C", "cirrhosis"),
        ("Anemia, hemoglobin < 8 g/dL", "anemia"),
        ("Diabetes, on insulin", "diabetes"),
        ("Hypertension, on three drugs", "hypertension"),
        # Words reach along a list.
        ("Clinically significant history of asthma, gout or current hypertension", "hypertension"),
        ("Clinically significant asthma, gout or known hypertension", "hypertension"),
        ("Asthma, gout, or stroke, including a minor one, within 1 month", "asthma"),
        ("Had major surgery, or have had a stroke within 1 month", "major surgery"),
        ("Bleeding or clotting disorder", "bleeding"),
        ("Cerebrovascular accident or hemorrhage", "bleeding"),
        ("Asthma or diabetes medication", "asthma"),
        ("Sacubitril/valsartan", "valsartan"),
        ("Decompensated cirrhosis or heart failure", "heart failure"),
        ("Acute pancreatitis or hepatitis", "hepatitis"),
        ("Persistent atrial fibrillation or atrial flutter", "atrial flutter"),
        ("HIV/HBV coinfection", "HIV infection"),
        ("HBV/HIV co-infection", "hepatitis B"),
        ("On warfarin, heparin, or aspirin and cannot stop these drugs", "warfarin"),
        # Examples stand for no more than what they illustrate.
        ("Eyelid abnormalities that affect lid function (e.g. entropion, edema)", "edema"),
        ("Skin conditions at the injection site, such as psoriasis or eczema", "psoriasis"),
        ("Eye disease (e.g. infection, glaucoma)", "pneumonia"),
        (
            "Blood disorders, such as anemia (other than iron deficiency anemia)",
            "iron deficiency anemia",
        ),
        # Exceptions, with a window, a dose or a sentence of their own.
        ("History of cancer, other than treated basal cell carcinoma, within 1 month", "melanoma"),
        ("Antiplatelets, including aspirin unless the dose is 81 mg or less", "aspirin"),
        ("Corticosteroids, except prednisone ≤ 10 mg daily", "prednisone"),
        ("Malignancy. Basal cell carcinoma does not count.", "basal cell carcinoma"),
        ("Malignancy, but patients cured for 5 years can take part", "melanoma"),
        ("Asthma or gout; patients with mild disease are welcome", "asthma"),
        ("Hepatitis B or hepatitis C. Those with no viral load qualify.", "hepatitis C"),
        ("Warfarin within 14 days or 5 half-lives, whichever is shorter", "warfarin"),
        ("Warfarin within 14 days (or 5 half-lives, whichever comes first)", "warfarin"),
        ("Malignancy, save basal cell carcinoma", "basal cell carcinoma"),
        ("Radiotherapy within 1 year; palliative radiotherapy within 2 weeks", "radiotherapy"),
        ("Hypertension. Systolic blood pressure > 180 mmHg.", "hypertension"),
        ("Active cancer or prior history of cancer (except skin cancer)", "basal cell carcinoma"),
        ("Treatment with radiation, immunosuppression or steroids", "immunodeficiency"),
        ("Asthma*", "asthma"),
    ],
)
def test_an_exclusion_leaves_open_someone_who_has_only_the_name(text, name):
    assert assess("exclusion", text, having(name)).status == "unknown"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Uncontrolled diabetes or history of gout", "gout"),
        ("Gout or uncontrolled diabetes", "gout"),
        ("Autoimmune disease (e.g., lupus, rheumatoid arthritis)", "psoriatic arthritis"),
        ("Malignancy. Basal cell carcinoma does not count.", "melanoma"),
        ("Cancer, except adequately treated basal cell carcinoma of the skin", "melanoma"),
        ("Warfarin within 14 days or 5 half-lives, whichever is longer", "warfarin"),
        ("Pregnant, planning a pregnancy, or breastfeeding", "breastfeeding"),
        ("Prior therapy with an anti-PD-1, anti-PD-L1, or anti-PD-L2 agent", "nivolumab"),
    ],
)
def test_a_branch_whose_words_are_all_read_still_rules_out(text, name):
    assert assess("exclusion", text, having(name)).status == "met"


BNP = "NT-proBNP ≥600 (≥900 if atrial fibrillation)"
AF = finding("atrial fibrillation")
WARFARIN = finding("warfarin", "medication")


@pytest.mark.parametrize(
    ("text", "records", "status"),
    [
        (BNP, [value("nt_probnp", 700), AF], "not_met"),
        (BNP, [value("nt_probnp", 700)], "unknown"),
        (BNP, [value("nt_probnp", 950)], "met"),
        (
            "NT-proBNP ≥ 600 pg/mL, doubled in atrial fibrillation",
            [value("nt_probnp", 700)],
            "unknown",
        ),
        ("INR ≤ 1.5 unless on anticoagulants", [value("inr", 2.5)], "unknown"),
        (
            "INR ≤ 1.5 (unless on warfarin, in which case 2-3)",
            [value("inr", 1), WARFARIN],
            "unknown",
        ),
        ("ALT ≤ 3 x ULN (≤ 5 x ULN if the liver is involved)", [value("alt", 20)], "met"),
        ("ALT ≤ 3 x ULN (≤ 5 x ULN if the liver is involved)", [value("alt", 190)], "unknown"),
        ("ALT ≤ 3 x ULN, not applicable in liver cancer", [value("alt", 900)], "unknown"),
        ("No anemia (hemoglobin ≥ 10 g/dL)", [value("hemoglobin", 13)], "unknown"),
        ("Hemoglobin < 13 g/dL (including 13)", [value("hemoglobin", 13)], "unknown"),
        ("Healthy subjects and subjects with gout", [denial("gout")], "unknown"),
        ("Patients with gout are included", [denial("gout")], "unknown"),
        ("Diabetes in a first degree relation", [denial("diabetes")], "unknown"),
        (
            "Diabetics must have HbA1c < 8% and be on insulin",
            [denial("insulin", "medication")],
            "unknown",
        ),
    ],
)
def test_an_inclusion_decides_only_for_those_it_binds(text, records, status):
    assert assess("inclusion", text, patient(*records)).status == status


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("LDL ≥ 70 mg/dL (1.8 mmol/L)", [("mg/dL", 70, None), ("mmol/L", 69.6, None)]),
        ("LDL ≥ 70 mg/dL or 1.8 mmol/L", [("mg/dL", 70, None), ("mmol/L", 69.6, None)]),
        ("LDL 1.8 mmol/L [70 mg/dL] or more", [("mmol/L", 69.6, None), ("mg/dL", 70, None)]),
        ("LDL 70-190 mg/dL (1.8-4.9 mmol/L)", [("mg/dL", 70, 190), ("mmol/L", 69.6, 189.5)]),
        (
            "LDL between 70 mg/dL (1.8 mmol/L) and 190 mg/dL (4.9 mmol/L)",
            [("mg/dL", 70, 190), ("mmol/L", 69.6, 189.5)],
        ),
    ],
)
def test_a_bound_keeps_every_unit_that_it_is_written_in(text, forms):
    written = compile_criterion(text, "inclusion", terms()).rule.as_written
    found = [
        (f.unit, round(f.range.low, 1), f.range.high and round(f.range.high, 1)) for f in written
    ]
    assert found == forms


def test_two_forms_that_disagree_decide_nothing():
    rule = compile_criterion("LDL ≥ 70 mg/dL (2.6 mmol/L)", "inclusion", terms()).rule
    assert not can_be(rule, True)
    assert not can_be(rule, False)


def compiled(*lines, **fields):
    text = "\n".join(line if line.endswith("Criteria:") else f"* {line}" for line in lines)
    trial = Trial(trial_id="T", criteria_text=text, **fields)
    return compile_trial(trial, terms())


@pytest.mark.parametrize(
    ("lines", "last_but"),
    [
        (["Exclusion Criteria:", "Asthma", "Note: mild disease is no obstacle"], 1),
        (["Exclusion Criteria:", "Corticosteroids", "Gout", "Inhaled budesonide is allowed"], 2),
        (["Inclusion Criteria:", "No illness that adds risk, e.g.:", "Psychiatric illness"], 0),
        (["Inclusion Criteria:", "Any two of these markers:", "HbA1c ≥ 6.5%"], 0),
        (["Inclusion Criteria:", "Age 18-65", "No prior treatment with", "temozolomide"], 0),
        (["Inclusion Criteria:", "Osteoporosis", "Trauma", "Scoliosis"], 1),
        (["Inclusion Criteria:", "ALT greater than twice the upper limit of normal"], 0),
        (["Inclusion Criteria:", "Participants with HIV infection"], 0),
        (["Inclusion Criteria:", "Healthy volunteers aged 18-65", "Patients with gout"], 0),
    ],
)
def test_a_criterion_that_its_trial_may_turn_round_rules_nobody_out(lines, last_but):
    criterion = compiled(*lines).criteria[-1 - last_but]
    alone = compile_criterion(criterion.text, criterion.kind, terms())
    assert can_be(alone.rule, alone.kind == "exclusion")
    assert not can_be(criterion.rule, criterion.kind == "exclusion"), describe(criterion.rule)


def test_spans_point_into_the_criterion_and_survive_storage():
    trial = compiled("Exclusion Criteria:", "Any of these within 6 months:\n  * stroke or gout")
    (criterion,) = CompiledCriteria.model_validate_json(trial.model_dump_json()).criteria
    said = [
        [criterion.text[slice(*span)] for span in leaf.spans] for leaf in leaves(criterion.rule)
    ]
    assert said == [["stroke", "within 6 months"], ["gout", "within 6 months"]]
    assert guarded(criterion, terms()) is criterion.rule


def test_rules_are_equal_wherever_their_words_stand():
    first, second = (compile_criterion(text, "exclusion", terms()) for text in ("Gout", "Has gout"))
    assert first.rule.spans != second.rule.spans
    assert {first.rule} == {second.rule}
