import pytest

from tests.support.ward import at, dose, order
from tests.workflows.handover.pages import page

FIVE, TEN = ({"value": each, "unit": "mg"} for each in (5, 10))
HOURLY = {"numerator": FIVE, "denominator": {"value": 1, "unit": "h"}}
THRICE = {"repeat": {"frequency": 3, "period": 1, "periodUnit": "d"}}


@pytest.mark.parametrize(
    ("dosage", "shown"),
    [
        ({"doseAndRate": [{"doseQuantity": FIVE}], "timing": THRICE}, "5 mg, 3× / 1 d"),
        ({"doseAndRate": [{"doseRange": {"low": FIVE, "high": TEN}}]}, "5 mg to 10 mg"),
        ({"doseAndRate": [{"doseQuantity": TEN, "rateRatio": HOURLY}]}, "10 mg, 5 mg / 1 h"),
        ({"text": "By the scale", "timing": THRICE}, "By the scale"),
    ],
)
def test_an_order_shows_how_much_and_how_often(dosage, shown):
    assert page(order("a", dosageInstruction=[dosage])).items["a"].value == shown


def test_a_prescription_for_home_says_so():
    made = page(order("a", category=[{"coding": [{"code": "discharge"}]}]))
    assert made.items["a"].note == "discharge"


@pytest.mark.parametrize(
    ("dosage", "shown"),
    [
        ({"rateRatio": HOURLY}, "5 mg / 1 h"),
        ({"text": "2 puffs"}, "2 puffs"),
        ({"dose": FIVE, "text": "Hold if drowsy. Do not crush"}, "5 mg"),
    ],
)
def test_a_dose_shows_its_amount_in_any_form(dosage, shown):
    assert page(dose("a", dosage=dosage)).items["a-dose"].value == shown


@pytest.mark.parametrize(
    "marked",
    [
        {"dosage": {"dose": FIVE, "text": "Not given"}},
        {"statusReason": [{"text": "Patient refused"}]},
        {"notGiven": True},
        {"method": "未执行"},
    ],
)
def test_a_completed_dose_may_say_elsewhere_that_it_was_not_given(marked):
    made = page(order("a"), dose("a", **marked))
    assert made.items["a-dose"].value is None
    assert made.reasons("a-dose") + made.reasons("a") == ["not_given", "no_administration"]


def test_an_undated_dose_answers_no_order():
    assert page(order("a"), dose("a", effectiveDateTime=None)).reasons("a") == ["no_administration"]


def test_an_infusion_in_progress_that_gives_only_its_start_is_running():
    assert page(dose("a", -30, status="in-progress")).items["a-dose"].flags == ("running",)


def test_why_an_infusion_was_held_later_is_not_shown():
    period = {"effectiveDateTime": None, "effectivePeriod": {"start": at(-5), "end": at(2)}}
    made = page(dose("a", status="on-hold", statusReason=[{"text": "bled"}], **period))
    assert made.reasons("a-dose") == ["history_unavailable"] and "bled" not in made.text
