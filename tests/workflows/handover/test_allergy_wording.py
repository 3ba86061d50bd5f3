import pytest

from tests.support.ward import allergy, at
from tests.workflows.handover.pages import page

WORDINGS = {
    "present": [
        *("Penicillin (reaction not recorded)", "Codeine - severity not assessed"),
        *("No other allergies", "No latex but sulfa allergy", "Unknown antibiotic"),
        *("青霉素过敏，反应不详", "无花果过敏", "无水乙醇过敏"),
    ],
    "asserted_none": [
        *("N.K.D.A.", "No Known Allergies (NKA)", "NKDA - no known drug allergies"),
        *("No known allergy (situation)", "无", "无药物及食物过敏史"),
    ],
    "not_asked": [
        *("Unable to assess", "Allergies not on file", "No information about allergies"),
        *("Allergy status unknown", "No allergy information", "过敏史不详"),
    ],
}


@pytest.mark.parametrize(
    ("text", "statement"), [(text, name) for name, texts in WORDINGS.items() for text in texts]
)
def test_only_a_whole_phrase_says_none_known_or_not_asked(text, statement):
    assert page(allergy(text)).sections["allergies"].statement == statement


@pytest.mark.parametrize(
    ("text", "sign", "statement"),
    [("Unknown", "Anaphylaxis", "present"), ("NKA", "Unknown", "asserted_none")],
)
def test_a_record_with_a_real_reaction_is_an_allergy(text, sign, statement):
    made = page(allergy(text, reaction=[{"manifestation": [{"text": sign}]}]))
    assert made.sections["allergies"].statement == statement


def test_the_substance_and_severity_of_a_reaction_are_shown():
    reaction = {"substance": {"text": "Amoxicillin"}, "severity": "severe"}
    (item,) = page(allergy("Drug allergy", reaction=[reaction])).items.values()
    assert (item.display, item.note) == ("Drug allergy (Amoxicillin)", "severity: severe")


@pytest.mark.parametrize(
    ("risk", "flags"), [("known-reaction-risk", ()), ("no-known-reaction-risk", ("none_known",))]
)
def test_a_substance_may_be_named_by_its_exposure_risk(risk, flags):
    parts = [
        {"url": "substance", "valueCodeableConcept": {"text": "Latex"}},
        {"url": "exposureRisk", "valueCodeableConcept": {"coding": [{"code": risk}]}},
    ]
    url = "http://hl7.org/fhir/StructureDefinition/allergyintolerance-substanceExposureRisk"
    item = page(allergy("a", code=None, extension=[{"url": url, "extension": parts}])).items["a"]
    assert (item.display, item.flags) == ("Latex", flags)


def test_an_allergy_that_began_after_the_cutoff_is_left_out():
    assert not page(allergy("Latex", recordedDate=None, onsetDateTime=at(2))).items
