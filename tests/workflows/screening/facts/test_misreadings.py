"""Wording that, misread, could rule a patient out. Each reading must also get past the verifier."""

import pytest

from tests.workflows.screening.facts.charts import NOW, about, note_facts, terms, values
from tests.workflows.screening.facts.test_notes import reading
from tests.workflows.screening.verifier.forging import assessed, criterion, probes, with_verdict
from vouchline_clinical.records import PatientRecord
from vouchline_contracts.views.rules import AgeTest
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.intake.domain import build_profile
from vouchline_workflows.screening.roles.verifier.domain import verify

GOUT = {
    "present": [
        "Asthma: No Gout: Yes Stroke: No",
        "Married: No  Gout: Yes",
        "Asthma No\nGout Yes",
        "| Asthma | No | Gout | Yes |",
        "Gout: no flares.",
        "Gout no fever no rash",
        "Family history of asthma and a personal history of gout.",
        "Resolved problems:\n- Asthma\nActive problems:\n- Gout",
    ],
    "absent": [
        "Gout: No Asthma: Yes",
        "Gout No\nAsthma No",
        "Asthma Yes\nGout N",
        "| Gout | No |",
        "Gout: none reported.",
        "No history of asthma, aspirin use, or gout.",
        "Family history of asthma but no personal history of gout.",
    ],
    "lead": [
        "Gout and asthma are common in his family.",
        "People with gout are often thirsty.",
        "Risks of the drug include rash and gout.",
        "Rash or gout can sometimes develop.",
        "Watch carefully for signs of gout.",
        "She has been reading about gout.",
        "Contraindications:\n- Asthma\n- Gout",
        "Gout: not assessed.",
        "Gout: 0.",
        "Denies rash while on aspirin, or any gout.",
        "It is either gout or cellulitis.",
        "It is either cellulitis or gout.",
        "Gout or cellulitis is possible.",
        "Other causes, such as gout and lupus, have been excluded.",
        "An X-ray for gout was unremarkable.",
        "Gout (recorded in error).",
        "The swelling is not secondary to gout.",
        "It was first managed as gout.",
        "He is worried that this is gout.",
        "The picture resembles gout.",
        "Criteria for gout were not fulfilled.",
        "Clinical question: gout.",
        "He has never been free of gout.",
        "No known allergies, gout, asthma.",
    ],
    "relative present": [
        "There is gout on both sides of her family.",
        "Her eldest child has gout.",
    ],
}
READINGS = [
    *(("gout", text, expected) for expected, texts in GOUT.items() for text in texts),
    ("HIV infection", "HIV nonreactive.", "absent"),
    ("HIV infection", "The HIV and syphilis tests were negative.", "lead"),
    ("smoking", "She wants to quit smoking.", "lead"),
    ("HIV infection", "Neg HIV.", "absent"),
    ("HIV infection", "Takes PrEP against HIV.", "lead"),
    ("hepatitis B", "Hepatitis B: immunised.", "lead"),
    ("cystic fibrosis", "A cystic fibrosis carrier.", "lead"),
    ("metastasis", "The bone scan shows no metastases.", "lead"),
    ("metastasis", "0 of 9 nodes were positive for metastasis.", "lead"),
    ("metastasis", "There are no metastases.", "absent"),
    ("brain metastasis", "MRI shows no brain metastases.", "absent"),
    ("breast cancer", "Node-negative breast cancer.", "present"),
    ("breast cancer", "ER negative breast cancer.", "present"),
    ("tuberculosis", "Smear negative tuberculosis.", "present"),
    ("lymphoma", "HIV-negative lymphoma.", "present"),
    ("dialysis", "She is pre-dialysis.", "lead"),
    ("hysterectomy", "The hysterectomy was postponed.", "lead"),
    ("stroke", "A code stroke was called.", "lead"),
    ("rheumatoid arthritis", "RA sat 96%.", "lead"),
    ("multiple sclerosis", "MS: awake and calm.", "lead"),
    ("warfarin", "She was prescribed warfarin but did not fill it.", "lead"),
    ("warfarin", "The options are aspirin or warfarin.", "lead"),
    ("warfarin", "Medications: warfarin 5 mg (not taking)", "lead"),
    ("cephalexin", "Allergies: penicillin. Tolerates cephalexin.", "lead"),
    ("kidney transplant", "She is being assessed for a kidney transplant.", "lead"),
]
ENDED = [
    ("She ran out of warfarin.", "warfarin"),
    ("He could not tolerate warfarin.", "warfarin"),
    ("Warfarin (2018-2020).", "warfarin"),
    ("He was on warfarin until May 2024.", "warfarin"),
    ("Warfarin 5 mg daily - STOPPED", "warfarin"),
    ("Resolved problems:\n- Asthma\n- Gout", "gout"),
]
VALUES = [
    ("Creatinine 3.1 on arrival, 1.3 at discharge.", "creatinine", [1.3]),
    ("Creatinine was 3.1 mg/dL but is now 1.3 mg/dL.", "creatinine", [1.3]),
    ("Platelets 30 -> 61 -> 140.", "platelets", [140]),
    ("LVEF 20% in 2020, improved to 50%.", "lvef", [50, 20]),
    ("HbA1c 6.9% (April 2026), 8.8% (2022).", "hba1c", [6.9, 8.8]),
    ("Creatinine 2.2, up from 1.0.", "creatinine", [2.2]),
    ("Creatinine 1.3, 2 days after surgery.", "creatinine", []),
    ("Hemoglobin 9, now 2 pillows at night.", "hemoglobin", []),
    ("Hemoglobin 9, dose increased to 12.", "hemoglobin", []),
    ("Transfuse for platelets <10.", "platelets", []),
    ("Normal sodium is 135-145.", "sodium", []),
    ("Sodium (135-145): 128.", "sodium", [128]),
    ("Potassium 6.9, grossly hemolyzed.", "potassium", []),
    ("MMSE 19/30.", "mmse", [19]),
    ("Anti-HCV non reactive.", "hcv_antibody", [0]),
    ("PA pressure is 55/20 mmHg.", "systolic_bp", []),
    ("Peak creatinine 4.4.", "creatinine", []),
    ("Preoperative hemoglobin 8.1.", "hemoglobin", []),
]
AGES = [
    ("A 14 m old girl.", 1),
    ("A 7 1/2 year old girl.", 7),
    ("A three-and-a-half-year-old boy.", 3),
    ("A 4-year-2-month-old boy.", 4),
    ("An 18F catheter was passed. She is a 79-year-old woman.", 79),
    ("Asthma began aged 6. He is now 40.", 40),
    ("She was 30 years old when it began. She is 58.", 58),
    ("A 2-week-old wound in a 66-year-old man.", 66),
    ("A 66-year-old stroke patient.", 66),
    ("A 66-year-old transplant recipient.", 66),
    ("A 66-year-old with history of gout.", 66),
    ("Had a fall, age: 81.", None),
    ("Mental age 4 years. She is a 12-year-old girl.", 12),
    ("Age 75 or over: No. Age: 61.", 61),
    ("I reviewed Mr Abara, 68, in clinic.", 68),
    ("A man with a 3-year-old daughter. He is 33.", 33),
    ("Her 8-month-old is thriving. She is 27.", 27),
    ("She is the mother of a 5-year-old boy.", None),
    ("The mother of a 5-year-old boy asks for advice.", None),
    ("Female, 43.", 43),
    ("I am 35 and have gout.", 35),
    ("A woman in her late 50s.", 50),
    ("Date of birth: 2 March 1966", 60),
    ("Mother's DOB: 1966-03-02", None),
    ("DOB: 2066-03-02", None),
    ("She is 32 weeks pregnant.", None),
    ("He is 80 kg.", None),
]


def faults(text, assessment, compiled):
    return verify(assessment, PatientRecord(source_id="n", note=text), compiled, terms()).faults


@pytest.mark.parametrize(("name", "text", "expected"), READINGS)
def test_what_is_said_of_a_term(name, text, expected):
    assert reading(text, name) == expected


@pytest.mark.parametrize(("text", "name"), ENDED)
def test_what_has_ended(text, name):
    assert {finding.current for finding in about(note_facts(text), name)} == {False}


@pytest.mark.parametrize(("text", "analyte", "expected"), VALUES)
def test_values_newest_first(text, analyte, expected):
    assert [one.value.low for one in values(note_facts(text), analyte)] == expected


@pytest.mark.parametrize(("text", "years"), AGES)
def test_the_present_age(text, years):
    age = build_profile(note_facts(text), terms()).age_years
    assert (age and int(age.low)) == years


def test_a_course_that_ends_in_the_future_goes_on():
    assert about(note_facts("She is on warfarin until 2029."), "warfarin")[0].current


def test_the_date_of_a_visit_is_not_that_of_the_disease():
    facts = note_facts("Last week he came for follow-up of a stroke.")
    assert about(facts, "stroke")[0].onset is None


def test_a_decade_spans_its_ten_years():
    assert note_facts("A man in his 70s.").birth.when.earliest.year == NOW.year - 80


def test_a_newborns_sex_is_not_the_mothers():
    assert note_facts("Delivered a healthy boy at term.").sex is None


@pytest.mark.parametrize("text", ["DOB: 1966-03-02", "A man in his 40s.", "She is 58."])
def test_the_verifier_checks_these_ages(text):
    facts = note_facts(text)
    honest, compiled = assessed([criterion(AgeTest(range=Interval(low=70)))], facts, terms())
    assert faults(text, with_verdict(honest, "met", facts.birth.evidence), compiled)


@pytest.mark.parametrize(
    "text", [*(case[1] for case in READINGS), *(case[0] for case in (*ENDED, *VALUES, *AGES))]
)
def test_the_verifier_confirms_the_reading(text):
    facts = note_facts(text)
    assert not faults(text, *assessed(list(probes(facts, terms())), facts, terms()))
