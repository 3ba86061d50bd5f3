"""A trial's target, the signs of it in a record, and the order that follows."""

from datetime import UTC, datetime

import pytest

from tests.workflows.screening.criteria.patients import terms
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_contracts.views.protocols import Corrections
from vouchline_contracts.views.unread import EVERY_TOPIC, Unread
from vouchline_shared.errors import InputError
from vouchline_workflows.screening import targets
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.models.fit import best_first, has_no_sign, rank_of, why_listed
from vouchline_workflows.screening.review.worklists.rechecking import decision_stands
from vouchline_workflows.screening.roles.catalog.corrections import compile_corrected, propose
from vouchline_workflows.screening.roles.catalog.domain import (
    compile_trial,
    criteria_from_yaml,
    criteria_to_yaml,
    target_among,
    target_from_yaml,
)
from vouchline_workflows.screening.roles.eligibility.domain import assess_trial
from vouchline_workflows.screening.roles.intake.domain import extract_facts

AS_OF = datetime(2024, 3, 1, tzinfo=UTC)
ODD = "Suits the frobnication programme"


def trial(conditions, *inclusion, title="A study", **fields):
    written = {"id": "T", "title": title, "conditions": conditions, "inclusion": inclusion}
    return parse_trial(written | {"inclusion": [*inclusion]} | fields)


def assessed(note, of, **facts):
    read = extract_facts(parse_patient({"note": note}), AS_OF, terms()).model_copy(update=facts)
    return assess_trial(of, compile_trial(of, terms()), read, terms())


@pytest.mark.parametrize(
    ("title", "conditions", "inclusions", "expected"),
    [
        (
            "",
            "Heart Failure, Congestive",
            "Decompensated CHF of a frobnicated kind",
            "heart failure",
        ),
        ("", "Cardiovascular Diseases; Heart Failure", "Heart failure", "heart failure"),
        ("", "Carcinoma, Non-Small-Cell Lung", ODD, "non-small cell lung cancer"),
        ("", "", "Type 2 diabetes; Poor sugar control", "type 2 diabetes mellitus"),
        ("Walking in Adults With Asthma", "", ODD, "asthma"),
        ("", "Obesity", "BMI over 30", "obesity"),
        ("", "Advanced Solid Tumours", "Any advanced solid tumor", "solid tumor"),
        ("", "Breast Cancer; Lung Cancer", "Any solid tumor", "solid tumor"),
        (
            "",
            "Breast Cancer",
            "Breast cancer measurable by Response Evaluation Criteria in Solid Tumors",
            "breast cancer",
        ),
        ("", "Asthma; Obesity", "Asthma; Obesity", "asthma; and also obesity"),
        ("", "Asthma; COPD", "Asthma or COPD", "asthma or chronic obstructive pulmonary disease"),
        ("", "Asthma; Gout", "Group 1: asthma; Group 2: gout", "asthma or gout"),
        ("", "Stroke", "Stroke, gout or asthma", "stroke or gout or asthma"),
        ("", "Stroke; Atrial Fibrillation", "Atrial fibrillation", "atrial fibrillation"),
        ("Preventing Stroke", "Stroke", "Atrial fibrillation", "atrial fibrillation"),
        ("Migraine Prevention", "Migraine", "Migraine for a year", "migraine"),
        ("Pain After Mastectomy", "Postoperative Pain", "Scheduled for mastectomy", "mastectomy"),
        ("", "Zorblat Disease", "Confirmed zorblat disease", 'the words "Zorblat Disease"'),
        ("Preventing Diabetes", "Diabetes", "At high risk of diabetes", "prevention"),
        ("A Hepatitis B Vaccine", "Hepatitis B", "Negative for hepatitis B (HBV)", "prevention"),
        ("Colorectal Cancer Screening", "Colorectal Cancer", "Age over 50", "prevention"),
        ("A Drug in Healthy Adults", "Asthma", "Age over 18", "healthy"),
        ("", "Asthma", "Asthma; Healthy volunteers", "healthy"),
        ("Support for Caregivers", "Dementia", "Cares for someone with dementia", "others"),
        ("", "Postoperative Nausea", "Elective surgery", "unknown"),
        ("Sedentary Habits at Work", "Sedentary Habits; Quality of Life", "Age over 18", "unknown"),
    ],
)
def test_the_target_of_a_trial(title, conditions, inclusions, expected):
    listed = [each for each in conditions.split("; ") if each]
    target = compile_trial(trial(listed, *inclusions.split("; "), title=title), terms()).target
    assert (target.in_english if target.needs else target.open_to) == expected


@pytest.mark.parametrize(
    ("disease", "note", "expected"),
    [
        ("heart failure", "Known HFrEF.", "diagnosis"),
        ("heart failure", "LVEF 30%.", "result"),
        ("heart failure", "Dilated cardiomyopathy.", "related"),
        ("heart failure", "On Entresto.", "treatment"),
        ("heart failure", "r/o CHF", "lead"),
        ("heart failure", "No improvement in her heart failure.", "lead"),
        ("heart failure", "No hospitalizations for heart failure this year.", "lead"),
        ("heart failure", "His wife manages his heart failure medications.", "lead"),
        ("heart failure", "Insuffisance cardiaque depuis 2019, traitée par diurétiques.", "unread"),
        ("heart failure", "No history of heart failure. LVEF 60%.", "none"),
        ("heart failure", "He has never been told that he has heart failure.", "none"),
        ("heart failure", "Her husband died of heart failure last spring.", "none"),
        ("heart failure", "Mother has heart failure.", "none"),
        ("heart failure", "Atrial fibrillation, on metoprolol.", "none"),
        ("breast cancer", "Like her mother, she has breast cancer.", "lead"),
        ("breast cancer", "Breast cancer, NED.", "past"),
        ("breast cancer", "Colon cancer.", "none"),
        ("triple-negative breast cancer", "Invasive ductal carcinoma of breast.", "diagnosis"),
        ("gastric adenocarcinoma", "Gastric cancer.", "related"),
        ("solid tumor", "Colon cancer.", "diagnosis"),
        ("type 2 diabetes", "Takes metformin.", "treatment"),
        ("type 2 diabetes", "Not checking sugars despite diabetes", "lead"),
        ("prostate cancer", "Gleason 4+3 on biopsy", "lead"),
        ("type 2 diabetes", "Allergic to metformin.", "none"),
        ("type 1 diabetes", "Type 2 diabetes.", "none"),
        ("rheumatoid arthritis", "Osteoarthritis of the knee.", "none"),
        ("zorblat disease", "Seen for her zorblat disease.", "lead"),
        ("zorblat disease", "No history of zorblat disease.", "none"),
        ("zorblat disease", "Her father had zorblat disease.", "none"),
    ],
)
def test_the_sign_in_a_note(disease, note, expected):
    assert assessed(note, trial([disease], disease, ODD)).weakest_sign == expected


def test_every_name_in_the_table_of_signs_is_known():
    names = [name for row in targets._ROWS for name in (*row[0], *row[1], *row[3])]
    assert [name for name in names if not terms().named(name)] == []
    assert all(terms().analyte(each.split()[0]) for row in targets._ROWS for each in row[2])


def test_only_silence_in_a_record_that_was_read_sets_a_patient_aside():
    asthma, both = trial(["Asthma"], "Asthma"), trial(["Asthma", "Gout"], "Asthma", "Gout")
    scanned = assessed("Gout.", asthma, unread=(Unread(kind="pdf", count=1, topics=EVERY_TOPIC),))
    assert not has_no_sign(scanned) and "Not read: 1 attachment in PDF" in why_listed(scanned)
    assert has_no_sign(assessed("Gout.", asthma)) and has_no_sign(assessed("Gout.", both))
    assert not has_no_sign(half := assessed("Asthma.", both))
    assert (
        rank_of(assessed("Asthma. Gout.", both)) < rank_of(half) < rank_of(assessed("Gout.", both))
    )
    assert not has_no_sign(assessed("Gout.", trial([], ODD)))
    either = trial(["Asthma"], "Asthma or age over 65", ODD)
    assert assessed("A 70-year-old man.", either).weakest_sign == "inclusion"


def test_patients_are_ordered_by_evidence_and_a_shared_open_criterion_moves_nobody():
    notes = ["Heart failure. Gout.", "Heart failure.", "LVEF 30%.", "r/o CHF", "Gout."]
    for more in ([], [ODD, f"{ODD} again"]):
        study = trial(["Heart Failure"], "Heart failure", "Gout", ODD, *more)
        ranks = [rank_of(assessed(note, study)) for note in notes]
        assert ranks == sorted({*ranks})
    assert why_listed(assessed(notes[0], study)).startswith("On record: heart failure. Meets 2 of")


def test_a_patients_trials_have_the_same_order():
    studies = [trial([each], each, ODD) for each in ("asthma", "heart failure", "gout")]
    found = [assessed("Gout. LVEF 30%.", each) for each in studies]
    assert best_first(found) == found[::-1]


def test_a_new_sign_undoes_a_decision_though_no_verdict_changes():
    study = trial(["Heart Failure"], ODD)
    before, after = (
        Assessment(patient_id="p", as_of=AS_OF, terminology="", candidates=(assessed(n, study),))
        for n in ("Gout.", "Heart failure.")
    )
    assert decision_stands(before, (), before, before)
    assert not decision_stands(before, (), before, after)


def test_a_corrected_target_stands_until_it_is_given_back():
    study, written = trial(["Asthma"], "Asthma"), "{all: [gout, {any: [stroke, {words: zorblat}]}]}"
    proposal = propose(study, None, Corrections(), [], terms(), written)
    amended = compile_corrected(trial(["COPD"], "COPD"), proposal.corrections, terms())
    assert amended.target.in_english == 'gout; and also stroke or the words "zorblat"'
    shown = criteria_to_yaml(amended.criteria, terms(), amended.target)
    assert target_from_yaml(target_among(shown), terms()) == amended.target
    assert criteria_from_yaml(shown, terms()) == amended.criteria
    assert propose(study, None, proposal.corrections, [], terms()).target == amended.target
    given_back = propose(study, None, proposal.corrections, [], terms(), "automatic")
    assert (given_back.corrections, given_back.target.in_english) == (Corrections(), "asthma")


@pytest.mark.parametrize("written", ["hart failure", "{any: []}", "[gout]", "{words: 3}", "{", "7"])
def test_a_target_that_cant_be_read_cant_be_approved(written):
    with pytest.raises(InputError):
        target_from_yaml(written, terms())
    proposal = propose(trial(["Asthma"], "Asthma"), None, Corrections(), [], terms(), written)
    assert (proposal.can_be_approved, proposal.editable_target) == (False, written)
