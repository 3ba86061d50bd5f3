import pytest

from tests.support.ward import allergy, at, dose, lab, order, pulse, report, stored
from tests.workflows.handover.pages import page
from vouchline_workflows.handover.pages.trends import uncharted

SECRET = 7654321
GARBLED = "15/06/2026 10:00"
BARE = lab("k", SECRET, issued=None)
IN_A_REPORT = ["Observation/k"]


def panel(member, issued, **fields):
    members = [{"reference": member}]
    return lab("panel", issued=issued, valueQuantity=None, hasMember=members, **fields)


@pytest.mark.parametrize(
    "record",
    [
        BARE | {"issued": GARBLED},
        BARE | {"issued": "2026-06-15"},
        BARE | {"effectiveDateTime": GARBLED},
        dose("k", amount=SECRET, effectiveDateTime=GARBLED, id="k"),
        order("k", authoredOn="2026-06-15", dosageInstruction=[{"text": f"{SECRET} mg"}]),
        allergy("k", recordedDate="2026-06-15", note=[{"text": str(SECRET)}]),
    ],
)
def test_what_may_be_from_either_side_of_the_cutoff_is_named_without_its_value(record):
    made = page(record)
    assert "time_unclear" in made.reasons("k") and str(SECRET) not in made.text


@pytest.mark.parametrize(
    "records",
    [
        [BARE, panel("Observation/k", 2)],
        [BARE, panel("Observation/k", None), report("r", ["Observation/panel"], 2)],
        [panel("#k", -2, contained=[lab("k", SECRET, issued=2)])],
        [report("r", ["#panel"], contained=[panel("#k", None), lab("k", SECRET, issued=2)])],
        [BARE, report("r", IN_A_REPORT) | {"issued": GARBLED}],
        [BARE | {"meta": stored(1, 2)}, report("r", IN_A_REPORT, status="partial")],
        [BARE | {"meta": stored(2, 2)}, report("r", IN_A_REPORT)],
        [BARE, report("r", IN_A_REPORT, status="preliminary"), report("s", IN_A_REPORT, 2)],
        [lab("k", issued=2), report("r", IN_A_REPORT, conclusion="…", text={"div": str(SECRET)})],
        [lab("k", note=[{"time": at(2), "text": f"Repeated: {SECRET}"}])],
        [allergy("k", lastOccurrence=at(2)) | {"text": {"div": str(SECRET)}}],
    ],
)
def test_nothing_later_comes_in_by_a_panel_a_report_or_a_note(records):
    made = page(*records)
    assert any(
        item.display.lower() == "k" for each in made.sections.values() for item in each.items
    )
    assert str(SECRET) not in made.text


def test_a_result_of_a_final_report_stays_known_when_the_report_is_added_to():
    first = report("r", IN_A_REPORT, meta=stored(1, -2))
    made = page(BARE, first, report("r", IN_A_REPORT, 3, status="appended", meta=stored(2, 3)))
    assert made.items["k"].value == f"{SECRET} mmol/L"


def test_a_result_issued_in_time_but_first_stored_later_says_so():
    assert page(lab("k", meta=stored(1, 2))).items["k"].flags == ("stored_later",)


def test_a_result_that_was_cancelled_since_is_not_dropped():
    made = page(lab("k", status="cancelled", meta=stored(2, 2)))
    assert made.reasons("k") == ["history_unavailable"]


def test_a_collection_without_an_end_leaves_the_window_once_it_is_issued():
    period = {"effectiveDateTime": None, "effectivePeriod": {"start": at(-60)}}
    assert not page(lab("k", issued=-50, **period)).items


@pytest.mark.parametrize(
    ("category", "section"),
    [("Chemistry", "labs"), ("MCB", "labs"), ("检验", "labs"), ("Ward Vital Signs", "vitals")],
)
def test_a_hospitals_own_category_finds_its_section(category, section):
    assert page(lab("k", category=[{"text": category}])).sections[section].items


def test_a_laboratorys_report_places_a_result_of_an_unknown_category():
    made = page(
        lab("k", category=[{"text": "Bench 4"}]),
        report("r", IN_A_REPORT, category=[{"text": "LAB"}]),
    )
    assert [*made.items] == ["k"]


@pytest.mark.parametrize("written", ["4,1", ">10"])
def test_a_quantity_that_is_no_number_is_shown_as_written(written):
    assert page(lab("k", written)).items["k"].value == f"{written} mmol/L"


def test_off_the_scale_is_high():
    assert page(lab("k", interpretation=[{"coding": [{"code": ">"}]}])).items["k"].flags == (
        "high",
    )


def test_a_latest_vital_sign_that_no_chart_can_hold_is_still_shown():
    below = {"valueQuantity": {"value": 30, "comparator": "<", "unit": "/min"}}
    made = page(pulse("a", 80, -5), pulse("b", 0, -1, **below))
    assert [each.value for each in uncharted(made.summary)] == ["<30 /min"]


@pytest.mark.parametrize(
    ("focus", "display"),
    [
        ({"reference": "Patient/baby", "display": "Fetus A"}, "Heart rate (Fetus A)"),
        ({"reference": "Device/pacer"}, "Heart rate (Device/pacer)"),
        ({"reference": "Patient/p"}, None),
        ({"reference": "Condition/af"}, None),
    ],
)
def test_a_vital_sign_of_someone_else_stays_off_the_patients_chart(focus, display):
    made = page(pulse("own", 80, -5), pulse("other", 145, -1, focus=[focus]))
    assert [each.display for each in uncharted(made.summary)] == ([display] if display else [])
    assert made.reasons("other") == (["other_focus"] if display else [])
