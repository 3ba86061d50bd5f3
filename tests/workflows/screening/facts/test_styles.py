"""Letters, checklists and shorthand. Each reading must also get past the verifier."""

import pytest

from tests.workflows.screening.facts.charts import about, note_facts, terms, values
from tests.workflows.screening.facts.test_notes import reading
from tests.workflows.screening.verifier.forging import assessed, probes
from vouchline_clinical.records import PatientRecord
from vouchline_workflows.screening.roles.verifier.domain import verify

GOUT = {
    "present": [
        "A boy brought in by mum with gout.",
        "Gout is not controlled.",
        "(+) gout (-) fever",
        "-gout\n-asthma",
    ],
    "absent": [
        "(+) fever (-) gout",
        "Fever (+) gout (-)",
        "ø gout",
        "Neg: asthma, gout",
        "-ve for gout.",
        "Gout  No\nAsthma  Yes",
        "Gout was not evident.",
        "Films were unremarkable for gout.",
        "Negative history of asthma and gout.",
        "He has none of asthma, gout or fever.",
    ],
    "lead": [
        "A woman of 40. Her father is 70. He is frail. He has gout.",
        "Two of her sisters are ill. One has asthma. Another has gout.",
        "Gout affected her aunt.",
        "Aspiration failed to show gout.",
        "Gout and HIV negative.",
        "Family meeting: he has gout.",
        "Denies: fever. Gout since May.",
        "Diabetes: No\nGout",
        "Gout, cleared for surgery.",
        "She came with her sister, who reports gout.",
        "Like his father, he has gout.",
        "Her husband has gout.",
        "He lives with his wife, who has gout.",
        "A colleague was diagnosed with gout.",
        "His stepfather and his mother-in-law have gout.",
        "Colchicine PRN gout.",
        "Call your doctor for fever or gout.",
        "He is prone to gout.",
        "She works on a gout ward.",
        "A 2-day-old boy. Pregnancy was complicated by gout.",
        "I do not think she has gout.",
        "She was worried she had gout.",
        "There is nothing to suggest gout.",
        "Gout has not been diagnosed.",
        "Gout - unlikely given the films.",
        "Gout remains a possibility.",
        "The diagnosis of gout was later withdrawn.",
        "He was misdiagnosed with gout.",
        "Low likelihood of gout.",
        "Poss. gout.",
        "?early gout",
        "Side effects such as gout were explained.",
        "He was never treated for gout.",
        "Family history of asthma; gout; stroke.",
        "-gout, +cough",
        "Gout -, cough +.",
        "Gout: N/A",
    ],
    "relative present": [
        "Her mum had gout.",
        "Gout on his father's side.",
        "Gout in two first-degree relatives.",
    ],
}
READINGS = [
    *(("gout", text, expected) for expected, texts in GOUT.items() for text in texts),
    ("HIV infection", "HIV/HBV/HCV neg.", "absent"),
    ("HIV infection", "HIV, hepatitis B and hepatitis C negative.", "lead"),
    ("diabetes mellitus", "Infant of a diabetic mother.", "lead"),
    ("diabetes mellitus", "A diabetic mother of two.", "lead"),
    ("tobacco use", "Her history is negative for tobacco and alcohol.", "absent"),
    ("alcohol use", "EtOH: none.", "absent"),
    ("alcohol use", "No alcohol swabs.", "lead"),
    ("smoking", "A lifelong nonsmoker.", "absent"),
    ("hematemesis", "Coffee-ground emesis overnight.", "present"),
    ("calf pain", "Pain in the left calf.", "present"),
    ("warfarin", "Allergies: none. Takes warfarin.", "present"),
    ("warfarin", "Warfarin was never started.", "lead"),
    ("warfarin", "He decided against warfarin.", "lead"),
    ("penicillin", "Anaphylaxis to penicillin.", "allergy present"),
    ("kidney transplant", "On the waiting list for a kidney transplant.", "lead"),
]
COURSES = [
    ("She outgrew her asthma.", "asthma", False),
    ("The fever has since subsided.", "fever", False),
    ("Had pneumonia last winter.", "pneumonia", None),
    ("Her history is notable for gout and pneumonia.", "pneumonia", None),
    ("Smoker: former", "smoking", False),
]
VALUES = [
    ("AST/ALT 40/55.", {"ast": 40, "alt": 55}),
    ("BUN/Cr 22/1.3", {"bun": 22, "creatinine": 1.3}),
    ("AST, ALT and ALP are 40, 55 and 210 U/L.", {"ast": 40, "alt": 55, "alp": 210}),
    ("Hemoglobin and albumin were 95 and 30 g/L.", {"hemoglobin": 9.5, "albumin": 3}),
    ("PT/INR 1.1", {"inr": 1.1}),
    ("Gout w/ creatinine 1.4.", {"creatinine": 1.4}),
    ("BUN/creatinine 18.", {"bun": None, "creatinine": None}),
    ("Goal AST/ALT 30/30.", {"ast": None, "alt": None}),
    ("No KRAS mutation.", {"kras": 0}),
    ("No EGFR or KRAS mutations were detected.", {"egfr_mutation": 0, "kras": 0}),
    ("Negative for ALK and ROS1 rearrangements.", {"alk": 0, "ros1": 0}),
    ("No KRAS mutation, EGFR mutation detected.", {"kras": 0, "egfr_mutation": None}),
    ("No HER2 amplification.", {"her2": 0}),
    ("No HER2 mutation.", {"her2": None}),
    ("No KRAS G12C mutation.", {"kras": None}),
    ("EGFR T790M negative.", {"egfr_mutation": None}),
    ("No KRAS mutation testing was done.", {"kras": None}),
    ("No EGFR mutation other than L858R.", {"egfr_mutation": None}),
    ("Probably no KRAS mutation.", {"kras": None}),
]


@pytest.mark.parametrize(("name", "text", "expected"), READINGS)
def test_what_is_said_of_a_term(name, text, expected):
    assert reading(text, name) == expected


@pytest.mark.parametrize(("text", "name", "current"), COURSES)
def test_now_and_then(text, name, current):
    assert [finding.current for finding in about(note_facts(text), name)] == [current]


@pytest.mark.parametrize(("text", "expected"), VALUES)
def test_values(text, expected):
    facts = note_facts(text)
    found = {
        name: next((one.value.low for one in values(facts, name) if one.value), None)
        for name in expected
    }
    assert found == expected


@pytest.mark.parametrize(
    "text", [*(case[1] for case in READINGS), *(case[0] for case in (*COURSES, *VALUES))]
)
def test_the_verifier_confirms_the_reading(text):
    facts = note_facts(text)
    assessment, compiled = assessed(list(probes(facts, terms())), facts, terms())
    assert not verify(assessment, PatientRecord(source_id="n", note=text), compiled, terms()).faults
