"""An unknown word, wherever it could govern a statement, leaves nobody ruled out by it."""

import random

import pytest

from tests.workflows.screening.criteria.patients import assess_case

# A criterion, and a note that rules out by it. "¦" marks each place from which a word could govern.
STATEMENTS = [
    ("- Asthma", "¦ She ¦ has ¦ asthma ¦."),
    ("- Asthma", "¦ The patient ¦ was ¦ diagnosed with ¦ severe ¦ asthma ¦ last week ¦."),
    ("- Asthma", "¦ PMH ¦: ¦ gout, ¦ asthma ¦."),
    ("- Asthma", "¦ Problem list ¦:\n- gout\n- ¦ asthma ¦ (mild ¦)"),
    ("- Asthma", "¦ Asthma ¦ and gout ¦."),
    ("- Asthma", "¦ Asthma ¦, ¦ well controlled ¦."),
    ("- Asthma", "¦ Asthma ¦: ¦ yes ¦"),
    ("- Asthma", "[x] ¦ Asthma ¦"),
    ("- Asthma", "¦ She ¦ presents with ¦ cough and ¦ asthma ¦."),
    ("- History of stroke", "¦ She ¦ has a ¦ history of ¦ gout and ¦ stroke ¦."),
    ("- Stroke within 6 months", "¦ In May 2026 ¦ she ¦ had a ¦ stroke ¦."),
    ("- Current use of warfarin", "¦ Medications ¦:\n¦ warfarin ¦ 5 mg ¦ daily ¦"),
    ("- Current use of warfarin", "¦ She ¦ is ¦ on ¦ warfarin ¦."),
    ("- Allergy to penicillin", "¦ Allergies ¦: ¦ penicillin ¦"),
    ("- Prior gastrectomy", "¦ s/p ¦ gastrectomy ¦ in 2019 ¦."),
    ("- HER2 positive", "¦ Pathology ¦: ¦ HER2-positive ¦."),
    ("+ Asthma", "¦ She ¦ denies ¦ gout or ¦ asthma ¦."),
    ("+ Asthma", "¦ No ¦ history of ¦ asthma ¦."),
    ("+ Asthma", "¦ Asthma ¦ was ¦ ruled out ¦."),
    ("+ Asthma", "¦ Asthma ¦: ¦ no ¦"),
    ("+ Hemoglobin ≥ 9 g/dL", "¦ Her ¦ hemoglobin ¦ is ¦ 7.2 g/dL ¦."),
    ("+ Hemoglobin ≥ 9 g/dL", "¦ Labs ¦:\n¦ Hgb ¦ 7.2 ¦ (L) ¦ 12-16 g/dL ¦"),
    ("+ Hemoglobin ≥ 9 g/dL", "¦ Test | 2026-05-01 | 2026-06-12 ¦\n¦ Hgb ¦ | 11.2 | 7.2 ¦"),
    ("+ ECOG 0-1", "¦ ECOG ¦ 3 ¦."),
    ("+ Stage IV breast cancer", "¦ She has ¦ stage II ¦ breast cancer ¦."),
]
REAL_WORDS = ["supposedly", "fictitious", "imagined", "niega", "stepgran", "hypothetical", "sans"]


def status_of(criterion, note):
    kind = "inclusion" if criterion[0] == "+" else "exclusion"
    case = {"id": 1, "kind": kind, "criterion": criterion[2:], "as_of": "2026-06-15T12:00:00Z"}
    return assess_case(case | {"note": f"A 60-year-old woman.\n{note}"})


def written(parts):
    return "".join(parts).replace("  ", " ").replace("\n ", "\n").replace(" .", ".").strip()


@pytest.mark.parametrize(("criterion", "template"), STATEMENTS)
def test_an_unknown_word_leaves_no_rule_out_standing(criterion, template):
    parts, draw = template.split("¦"), random.Random(template)
    assert status_of(criterion, written(parts)).fails
    for place in range(1, len(parts)):
        made_up = "".join(draw.choice("bdfgklprtvz") + draw.choice("aeiou") for _ in range(3))
        for word in (made_up, made_up.title(), made_up.upper(), draw.choice(REAL_WORDS)):
            note = written([*parts[:place], f" {word} ", *parts[place:]])
            assert not status_of(criterion, note).fails, note
