"""A quote is found whatever its typography, and not when it says something else."""

import pytest

from vouchline_workflows.research.quotes import locate

TEXT = (
    "The change was −0.42 (range 1.5–2.75, p < 0.05) in the treat-\nment arm. Pain showed an"
    " insignificant rise in the first week, and a non-significant fall in the second week. No"
    " patient left the trial early. Healing was slower in the older half of patients. They were"
    " pain-free, and had atypical signs in both of the arms."
)


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("was -0.42 (range 1.5-2.75, p &lt; 0.05)", "was −0.42 (range 1.5–2.75, p < 0.05)"),
        ("the treatment arm", "the treat-\nment arm"),
        ("2.75", "2.75"),
        ("ealing was slower in the older half", "Healing was slower in the older half"),
        ("Healing was slower in the older hal", "Healing was slower in the older half"),
    ],
)
def test_a_faithful_quote_is_found_in_whole_words(quote, found):
    start, end = locate(quote, TEXT)
    assert TEXT[start:end] == found


@pytest.mark.parametrize(
    "quote",
    [
        "The change was 0.42",
        "0.42 (range 1.5–2.75",
        "The change was −0.4",
        "p > 0.05",
        "0.05) in the treatment arm",
        "significant rise in the first week",
        "significant fall in the second week",
        "patient left the trial early",
        "Healing was not slower",
        "Healing was slower in the half",
        "lower in the older half of patients",
        "typical signs in both of the arms",
        "They were pain",
        "ealing was",
        " ",
    ],
)
def test_an_altered_quote_is_refused(quote):
    assert locate(quote, TEXT) is None
