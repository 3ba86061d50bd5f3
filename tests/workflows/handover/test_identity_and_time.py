from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from tests.support.ward import (
    allergy,
    at,
    bundle_of,
    dose,
    encounter,
    lab,
    order,
    patient,
    pulse,
    report,
    stay_with,
)
from tests.workflows.handover.pages import Page, page, snapshot
from vouchline_workflows.handover.models.api import window_of
from vouchline_workflows.handover.roles.handover.domain.stays import NoSuchStay

NEIGHBOUR = (patient("q", birthDate="1990-01-01"), encounter("theirs", "q"))
EARLIER_STAY = encounter("before", status="finished", period={"start": at(-99), "end": at(-80)})


def test_the_eight_oclock_handover():
    made = page(
        lab("potassium", 6.3, -0.66, 2),
        lab("sodium", 138, -11, -10),
        lab("glucose", 101, -26, -25),
        pulse("pulse", 88, -0.2),
        order("ceftriaxone"),
    )

    assert {name: each.value for name, each in made.items.items()} == {
        "sodium": "138 mmol/L",
        "potassium": None,
        "pulse": "88 /min",
        "ceftriaxone": None,
    }
    assert made.items["potassium"].flags == ("pending",) and "6.3" not in made.text
    assert made.reasons("ceftriaxone") == ["no_administration"]
    assert made.sections["allergies"].data_status == "no_records"
    assert made.summary.complete


def test_an_item_carries_its_source_its_version_and_three_times():
    item = page(lab("sodium", meta={"versionId": "1"})).items["sodium"]

    assert (item.source_system, item.source_version) == ("file", "1")
    assert [item.effective_time, item.available_time] == [at(-3), at(-2)]
    assert item.fetched_at.isoformat() == at(6)


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({"patient": "p", "encounter": "theirs"}, "unknown_encounter"),
        ({"patient": "nobody"}, "unknown_patient"),
        ({}, "which_patient"),
        ({"patient": "p", "wards": ("Ward 8",)}, "out_of_scope"),
    ],
)
def test_patient_encounter_and_scope_must_belong_together(asked, code):
    with pytest.raises(NoSuchStay) as refused:
        page(*NEIGHBOUR, **asked)
    assert refused.value.code == code


def test_of_two_encounters_under_way_none_is_guessed():
    with pytest.raises(NoSuchStay, match="stay, twin"):
        page(encounter("twin"))


def test_other_patients_and_other_encounters_never_appear():
    made = page(
        *NEIGHBOUR,
        EARLIER_STAY,
        lab("neighbours", of="q", stay="theirs"),
        lab("misfiled", of="q"),
        allergy("Latex", "q"),
        *(make("earlier", stay="before") for make in (lab, order, dose)),
        lab("in-another-report", stay=None),
        report("panel", ["Observation/in-another-report"], stay="before"),
        allergy("Penicillin", encounter={"reference": "Encounter/before"}),
        patient="p",
    )

    assert [*made.items] == ["Penicillin"]


def test_an_item_without_an_encounter_is_shown_and_flagged():
    made = page(*(make(make.__name__, stay=None) for make in (lab, order, dose)))

    assert ["no_encounter" in each.flags for each in made.items.values()] == [True] * 3
    assert made.items["lab"].value == "4.1 mmol/L"


def test_a_linked_encounter_is_named_and_shown_only_when_asked_for():
    resources = (encounter("icu", partOf={"reference": "Encounter/stay"}), lab("gas", stay="icu"))

    assert not page(*resources).items and page(*resources).reasons("icu") == ["linked_encounter"]
    assert [*page(*resources, whole_stay=True).items] == ["gas"]


@pytest.mark.parametrize(
    ("drawn", "issued", "shown"),
    [
        (-24, -23, "4.1 mmol/L"),
        (0, 0, "4.1 mmol/L"),
        (-24.01, -1, "4.1 mmol/L"),
        (-25, -24.01, "absent"),
        (-1, 1 / 3600, None),
        (0.01, 1, "absent"),
    ],
)
def test_the_window_goes_by_both_times_and_the_value_by_when_it_was_issued(drawn, issued, shown):
    item = page(lab("k", 4.1, drawn, issued)).items.get("k")
    assert (item.value if item else "absent") == shown


def test_the_window_can_be_longer():
    assert [*page(lab("k", 4.1, -30, -29), hours=36).items] == ["k"]


def test_a_pending_result_hides_all_that_would_give_it_away():
    telling = {"interpretation": [{"coding": [{"code": "HH"}]}], "note": [{"text": "haemolysed"}]}
    made = page(
        lab("k", 6.3, -1, 2, text={"div": "K 6.3"}, **telling),
        report("panel", ["Observation/k"], 2, conclusion="Hyperkalaemia"),
    )

    assert made.sections["labs"].data_status == "pending"
    assert not any(each in made.text for each in ("6.3", "HH", "critical", "haemol", "Hyperkal"))


def test_a_missing_issued_is_flagged_and_taken_from_the_report_if_there_is_one():
    made = page(
        lab("alone", issued=None),
        lab("late", 6.3, issued=None),
        report("panel", ["Observation/late"], 2),
    )

    assert made.items["alone"].value and made.items["alone"].flags == ("missing_issued",)
    assert made.items["late"].flags == ("pending",)


def test_a_date_of_issue_without_a_time_may_be_after_the_cutoff():
    assert page(lab("k") | {"issued": "2026-06-15"}).items["k"].value is None


def test_times_in_other_zones_are_compared_as_instants():
    early, late = ({"issued": f"2026-06-14T{hour}:00:00-04:00"} for hour in (19, 21))
    made = page(lab("early") | early, lab("late") | late)

    assert [made.items[name].value for name in ("early", "late")] == ["4.1 mmol/L", None]


def test_a_time_without_a_zone_is_in_the_wards_and_says_so():
    item = page(lab("k") | {"issued": "2026-06-15T07:00:00"}).items["k"]
    assert item.value and item.flags == ("no_time_zone",)


@pytest.mark.parametrize(
    ("cutoff", "start"),
    [
        ("2026-03-29T08:00", "2026-03-28T07:00:00+01:00"),
        ("2026-10-25T08:00", "2026-10-24T08:00:00+02:00"),
    ],
)
def test_a_night_with_a_clock_change_reaches_back_to_the_last_page(cutoff, start):
    assert window_of(cutoff, "Europe/Berlin", 24).start.isoformat() == start


@pytest.mark.parametrize(
    ("cutoff", "zone", "cause"),
    [
        ("2026-06-15T08:00", None, "no time zone"),
        ("2026-06-15", "UTC", "a time like"),
        ("2026-06-15T08:00", "Mars/Base", "no time zone like"),
        ("2026-03-29T02:30", "Europe/Berlin", "never show 02:30"),
        ("2026-10-25T02:30", "Europe/Berlin", "twice show 02:30"),
    ],
)
def test_an_ambiguous_cutoff_is_refused(cutoff, zone, cause):
    with pytest.raises(ValueError, match=cause):
        window_of(cutoff, zone, 24)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"])
@pytest.mark.parametrize("hours", [8, 12, 24])
def test_a_year_of_consecutive_pages_leaves_no_gap(zone, hours):
    first = datetime.fromisoformat("2025-01-01T06:00")
    shifts = (first + timedelta(hours=hours * n) for n in range(8760 // hours))
    windows = [window_of(each.isoformat(), zone, hours) for each in shifts]

    assert all(after.start <= before.cutoff for before, after in pairwise(windows))


@pytest.mark.parametrize(
    ("cutoff", "early", "late", "start"),
    [
        ("2026-10-25T08:00+01:00", "+02:00", "+01:00", "2026-10-24T08:00:00+02:00"),
        ("2026-10-25T08:00Z", "+01:00", "Z", "2026-10-24T08:00:00+01:00"),
        ("2026-10-25T08:00Z", "+01:00", "+01:00", "2026-10-24T08:00:00+00:00"),
        ("2026-10-25T08:00+01:00", "+01:00", "+02:00", "2026-10-24T08:00:00+01:00"),
    ],
)
def test_with_only_an_offset_the_records_tell_that_the_clocks_went_back(cutoff, early, late, start):
    times = {"a": f"2026-10-24T08:30:00{early}", "b": f"2026-10-25T06:00:00{late}"}
    labs = (lab(name) | {"effectiveDateTime": at, "issued": at} for name, at in times.items())

    assert page(*labs, cutoff=cutoff, read_at=9000).summary.window_start.isoformat() == start


def test_a_cutoff_in_the_future_is_refused_unless_the_records_dates_are_shifted():
    booked = encounter("booked", status="planned", period={"start": at(900)})
    with pytest.raises(NoSuchStay, match="in the future"):
        page(booked, read_at=-0.1)

    assert page(lab("k"), read_at=-24 * 365 * 100).items["k"].value


def test_a_cutoff_after_discharge_is_something_to_confirm():
    assert Page(snapshot(bundle_of(patient(), EARLIER_STAY))).reasons("before") == ["outside_stay"]


def test_the_order_of_entries_changes_nothing():
    resources = [lab("a"), lab("b"), order("c"), dose("c"), allergy("d")]
    assert page(*resources).text == Page(snapshot(stay_with(*reversed(resources)))).text
