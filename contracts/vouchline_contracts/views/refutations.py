"""What refutes a test for a condition, besides a denial: a negative test, or a lesser grade."""

from typing import NamedTuple

from vouchline_contracts.views.rules import ConditionTest, Leaf, ResultTest


class Screen(NamedTuple):
    analyte: str
    # It shows the condition sooner, so with one on record the screen proves nothing.
    sooner: str
    # It stays positive for life, so a negative one speaks of the past too.
    is_lifelong: bool = False
    # Its use suggests the condition, whatever a test showed.
    treatment: str = ""


SCREENS = {
    "HIV infection": Screen("hiv_test", "hiv_rna", True, "antiretroviral"),
    "hepatitis B": Screen("hbsag", "hbv_dna", False, "antiviral"),
    "hepatitis C": Screen("hcv_antibody", "hcv_rna", True, "antiviral"),
    "pregnancy": Screen("pregnancy_test", "hcg"),
}
# Each has one grade at a time, on one scale. A mild infection is no proof against a severe one.
GRADED = (
    *("aortic valve stenosis", "aortic valve insufficiency", "mitral valve stenosis"),
    *("mitral valve insufficiency", "tricuspid valve insufficiency"),
)
GRADE_SCALE = ("trivial", "trace", "mild", "moderate", "severe", "critical")


def negative_screen(test: Leaf) -> ResultTest | None:
    """The result that refutes the test, in a record that has nothing else on the condition."""
    if not isinstance(test, ConditionTest) or test.subject != "patient" or test.within:
        return None
    screen = SCREENS.get(test.name)
    if screen is None or (test.timing == "ever" and not screen.is_lifelong):
        return None
    return ResultTest(analyte=screen.analyte, name=screen.analyte, result="negative")


def repairs(test: Leaf) -> tuple[str, ...]:
    """The operations after which a valve's lesion on record may be gone."""
    if not isinstance(test, ConditionTest) or test.name not in GRADED or test.timing == "ever":
        return ()
    return "heart valve surgery", "heart valve replacement"


def lesser_grades(test: Leaf) -> tuple[str, ...]:
    """Those that refute the test, if every recent record of the condition gives one of them."""
    if not isinstance(test, ConditionTest) or test.name not in GRADED:
        return ()
    asked = [GRADE_SCALE.index(word) for word in test.qualifiers if word in GRADE_SCALE]
    is_of_now = test.subject == "patient" and test.timing != "ever" and not test.within
    return GRADE_SCALE[: min(asked)] if asked and is_of_now else ()
