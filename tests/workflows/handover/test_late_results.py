"""What was drawn before the window, what stands beside a value, and what has no line."""

import pytest

from tests.support.ward import allergy, at, dose, lab, order, pulse, report, stored
from tests.workflows.handover.pages import page

CRITICAL = {"interpretation": [{"coding": [{"code": "AA"}]}]}
OF_IT = ["Observation/it"]
LONG_AGO = {"effectiveDateTime": at(-50)}


def during(start, end=None):
    period = {"start": at(start)} | ({"end": at(end)} if end else {})
    return {"effectiveDateTime": None, "effectivePeriod": period}


def culture(issued, **fields):
    return lab("it", 7, -50, issued, **CRITICAL | fields)


CAME_IN_THE_WINDOW = {
    "issued": [culture(-5)],
    "only stored": [culture(None, meta={"lastUpdated": at(-5)})],
    "stored as a later version": [culture(None, meta=stored(3, -5))],
    "collected over a period": [culture(-5, **during(-60, -36))],
    "collected without an end": [culture(-5, **during(-60))],
    "no encounter": [culture(-5, stay=None)],
    "by its report": [culture(None), report("r", OF_IT, -5, **LONG_AGO)],
    "by its panel": [culture(None), lab("p", 1, -50, -5, hasMember=[{"reference": OF_IT[0]}])],
    "contained": [report("it", ["#c"], -5, contained=[culture(None, id="c")], **LONG_AGO)],
    "corrected": [
        lab("it", 1, -50, -49, meta=stored(1, -49)),
        culture(-5, status="corrected", meta=stored(2, -5)),
    ],
    "corrected, issued left as it was": [culture(-49, status="amended", meta=stored(2, -5))],
    "preliminary, then final": [
        lab("it", 1, -50, -30, status="preliminary", meta=stored(1, -30)),
        culture(-5, meta=stored(2, -5)),
    ],
}


@pytest.mark.parametrize("records", CAME_IN_THE_WINDOW.values(), ids=CAME_IN_THE_WINDOW)
def test_what_was_drawn_earlier_and_came_in_the_window_is_shown(records):
    made = page(*records)

    assert made.items["it"].value == "7 mmol/L" and "critical" in made.reasons("it")
    assert ("earlier" in made.items["it"].flags) == (records != [culture(-5, **during(-60))])
    assert not made.sections["labs"].left_out


@pytest.mark.parametrize(
    ("category", "section"), [("MB", "labs"), ("RAD", "observations"), (None, "labs")]
)
def test_a_report_that_came_in_the_window_gives_its_conclusion(category, section):
    said = {"conclusionCode": [{"text": "Abscess"}], "category": category and [{"text": category}]}
    made = page(report("r", [], -5, **LONG_AGO, **said))
    assert [each.value for each in made.sections[section].items] == ["Abscess"]


AWAITED = {
    "registered": [culture(None, status="registered")],
    "registered, no time": [
        culture(None, status="registered", effectiveDateTime=None, meta=stored(1, -50))
    ],
    "issued later": [culture(2)],
    "stored later": [culture(None, meta=stored(1, 2))],
    "final later": [
        culture(None, status="registered", meta=stored(1, -50)),
        culture(2, meta=stored(2, 2)),
    ],
    "its report later": [culture(None), report("r", OF_IT, 2, **LONG_AGO)],
    "a registered report": [report("it", [], -50, status="registered", **LONG_AGO)],
}


@pytest.mark.parametrize("records", AWAITED.values(), ids=AWAITED)
def test_what_is_still_awaited_from_the_stay_is_pending(records):
    made = page(*records)
    assert (made.items["it"].value, made.reasons("it")) == (None, ["pending"])


def test_a_preliminary_result_or_a_partial_report_stays_until_it_is_final():
    partial = report("r", ["Observation/gram"], -45, status="partial", **LONG_AGO)
    made = page(lab("it", 0, -50, -30, status="preliminary"), lab("gram", 1, -50, -45), partial)

    assert made.reasons("it") == made.reasons("r") == ["preliminary"]


def test_what_an_old_stay_left_pending_is_not_this_ones():
    assert not page(lab("it", 1, -9000, None, status="registered", stay=None)).items


def test_what_was_charted_too_late_for_the_last_page_is_on_this_one():
    made = page(pulse("p", 140, -25) | {"issued": at(-23)}, dose("d", -25, meta=stored(1, -23)))
    assert [each.flags for each in made.items.values()] == [("earlier",)] * 2


def test_none_in_the_window_is_not_no_records_and_all_else_is_counted():
    made = page(
        lab("old", 1, -50, -49),
        lab("new", 1, 1, 2),
        lab("void", status="entered-in-error"),
        lab("emergency", 1, -80, -5, stay="other"),
        dose("d", -30),
        order("o", status="draft"),
    )
    said = {name: (each.statement, each.left_out) for name, each in made.sections.items()}

    assert said == {
        "labs": ("none_in_window", {"earlier": 1, "later": 1, "voided": 1, "elsewhere": 1}),
        "vitals": ("no_records", {}),
        "orders": ("none_in_window", {"unordered": 1}),
        "administrations": ("none_in_window", {"earlier": 1}),
        "allergies": ("no_records", {}),
    }
    assert made.sections["labs"].data_status == "no_records"
    assert "results_elsewhere" in [each.reason for each in made.summary.to_confirm]


@pytest.mark.parametrize("category", ["survey", "exam", "Output", "Neurological"])
def test_scores_and_outputs_have_a_section(category):
    parts = [{"code": {"text": "Eye"}, "valueInteger": 1}]
    made = page(lab("gcs", 7, unit="{score}", category=[{"text": category}], component=parts))
    assert [each.value for each in made.sections["observations"].items] == ["7 {score}; Eye 1"]


SPECIMEN = {
    "resourceType": "Specimen",
    "id": "s",
    "subject": {"reference": "Patient/p"},
    "type": {"text": "Pleural fluid"},
    "condition": [{"text": "Clotted"}],
}


@pytest.mark.parametrize(
    "records",
    [
        [lab("it", specimen={"reference": "Specimen/s"}), SPECIMEN],
        [lab("it", specimen={"reference": "#s"}, contained=[SPECIMEN])],
        [lab("it"), report("r", OF_IT, specimen=[{"reference": "Specimen/s"}]), SPECIMEN],
        [lab("it", specimen={"display": "Pleural fluid"}, note=[{"text": "Clotted"}])],
    ],
)
def test_a_result_keeps_its_specimen_and_what_was_said_of_it(records):
    item = page(*records).items["it"]
    assert (item.specimen, item.note) == ("Pleural fluid", "Clotted")


@pytest.mark.parametrize(
    "times", [{}, LONG_AGO, LONG_AGO | {"issued": at(-49), "meta": stored(2, -2)}]
)
def test_a_cancelled_test_is_to_confirm_with_its_reason(times):
    made = page(lab("it", status="cancelled", dataAbsentReason={"text": "Redraw"}) | times)

    assert (made.items["it"].value, made.items["it"].note) == (None, "Redraw")
    assert made.reasons("it") == ["cancelled"]


def test_a_correction_after_the_cutoff_is_to_confirm():
    later = lab("it", 119, issued=1, status="corrected", meta=stored(2, 1))
    made = page(lab("it", 139, meta=stored(1, -2)), later)

    assert made.reasons("it") == ["revised_since"] and "119" not in made.text


def test_a_report_says_that_it_was_corrected_where_its_results_do_not():
    made = page(culture(None), report("r", OF_IT, -5, status="corrected", **LONG_AGO))
    assert made.items["it"].value and made.reasons("r") == ["corrected"]


def test_only_the_same_test_of_the_same_specimen_is_a_repeat():
    def glucose(name, value, hours, **fields):
        return lab(name, value, hours, hours, code={"text": "Glucose"}, **fields)

    low, fluid = glucose("low", 2.1, -9, **CRITICAL), {"specimen": {"display": "CSF"}}

    assert page(low, glucose("again", 6, -2)).items["low"].repeat == "6 mmol/L"
    assert page(low, glucose("again", 6, -2, **fluid)).items["low"].repeat is None
    assert page(low, glucose("again", 6, -2) | {"issued": at(1)}).items["low"].repeat is None


SEVERE = {"criticality": "high", "reaction": [{"manifestation": [{"text": "Anaphylaxis"}]}]}
VOID = {"verificationStatus": {"coding": [{"code": "entered-in-error"}]}}


def test_an_allergy_that_was_edited_since_keeps_its_reaction_and_criticality():
    item = page(allergy("Penicillin", meta=stored(3, 1), **SEVERE)).items["Penicillin"]

    assert item.value == "Anaphylaxis" and "criticality: high" in item.note
    assert item.flags[0] == "history_unavailable"


@pytest.mark.parametrize(
    "change",
    [
        {"recordedDate": at(1)},
        {"recordedDate": None, "meta": stored(1, 1)},
        {"recordedDate": None, "meta": {"lastUpdated": at(1)}},
        {"recordedDate": None, "onsetDateTime": at(1)},
        {"meta": stored(2, 1), **VOID},
    ],
    ids=str,
)
def test_none_known_never_stands_alone_once_the_list_has_changed(change):
    made = page(allergy("NKDA"), allergy("Vancomycin", id="new", **SEVERE) | change)

    assert "allergies_changed" in [each.reason for each in made.summary.to_confirm]
    assert "Vancomycin" not in made.text and "Anaphylaxis" not in made.text


def test_a_list_that_has_not_changed_is_not_said_to_have():
    assert not page(allergy("NKDA", meta=stored(2, -1))).summary.to_confirm
