"""What a passage found, and what a claim says. The examples are model-labelled."""

import pytest

from vouchline_contracts.views.literature import Assertion
from vouchline_workflows.research.literature.reading.assertions import completed
from vouchline_workflows.research.literature.reading.effects import comparison_of, effect_on


@pytest.mark.parametrize(
    ("passage", "effect"),
    [
        ("Pain was lower with yoga than with rest (p = 0.01).", "lower"),
        ("Pain was higher with rest than with yoga (p = 0.01).", "lower"),
        ("Compared with yoga, rest reduced pain.", "higher"),
        ("Pain was lower with yoga (p = 0.31).", "no_difference"),
        ("Yoga reduced pain (RR 0.80, 95% CI 0.61 to 1.05).", "no_difference"),
        ("The odds ratio of pain with yoga was 0.6 (95% CI 0.4-0.9).", "lower"),
        ("Yoga reduced pain (mean difference −1.2, 95% CI −2.9 to 0.4).", "no_difference"),
        ("Pain fell with yoga, but the difference was not significant.", "no_difference"),
        ("Yoga increased strength but did not affect pain.", "no_difference"),
        ("Yoga improved sleep but not pain.", "no_difference"),
        ("Yoga did not alter sleep, whereas pain decreased (p < 0.001).", "lower"),
        ("Yoga increased sleep (p = 0.2) and reduced pain (p = 0.01).", "lower"),
        ("Yoga improved pain.", "lower"),
        ("Yoga led to a greater reduction in pain than rest.", "lower"),
        ("Yoga prevented the increase in pain.", "lower"),
        ("Pain was 5.1 ± 1.0 after rest and 3.2 ± 0.9 after yoga (p = 0.002).", "lower"),
        ("Adults without diabetes had lower pain with yoga.", "lower"),
        ("Less yoga was associated with more pain.", "lower"),
        ("Pain fell in both groups.", None),
        ("Pain was rated weekly.", None),
        ("", None),
    ],
)
def test_effect(passage, effect):
    assert effect_on(comparison_of("yoga", "rest", "pain"), passage) == effect


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Exercise reduces falls in older adults.", ("Exercise", None, "falls", "lower")),
        ("Does tea lower pulse compared with water?", ("tea", "water", "pulse", "lower")),
        ("Compared with rest, yoga may improve sleep", ("yoga", "rest", "sleep", "higher")),
        ("Tea is associated with a higher risk of gout", ("Tea", None, "risk of gout", "higher")),
        ("Tea is inversely associated with gout", ("Tea", None, "gout", "lower")),
        ("Tea is associated with gout", ("Tea", None, "gout", None)),
        ("Zinc has no effect on colds", ("Zinc", None, "colds", "no_difference")),
        ("Zinc does not prevent colds", ("Zinc", None, "colds", "no_difference")),
        (
            "Mortality is lower with aspirin than with rest",
            ("aspirin", "rest", "Mortality", "lower"),
        ),
        ("Is mortality lower with aspirin?", ("aspirin", None, "mortality", "lower")),
        ("Yoga is effective for back pain", ("Yoga", None, "back pain", "lower")),
        ("Is yoga more effective than rest for pain?", ("yoga", "rest", "pain", "lower")),
        ("Yoga is less effective than rest for pain", ("Yoga", "rest", "pain", "higher")),
        ("Climate change increases asthma", ("Climate change", None, "asthma", "higher")),
        ("Diet changes reduce gout", ("Diet changes", None, "gout", "lower")),
        ("Statins lower cholesterol", ("Statins", None, "cholesterol", "lower")),
        ("Vitamin D improves bone density", ("Vitamin D", None, "bone density", "higher")),
        ("Tea improves the ABC index", ("Tea", None, "ABC index", None)),
        ("Falls in winter", (None, None, None, None)),
    ],
)
def test_parts_are_read_from_a_claim(text, parts):
    claim = completed(Assertion(text=text))
    assert (claim.intervention, claim.comparator, claim.outcome, claim.effect) == parts


def test_given_parts_stay():
    claim = completed(Assertion(text="Exercise reduces falls", outcome="fall rate"))
    assert (claim.intervention, claim.outcome) == ("Exercise", "fall rate")
