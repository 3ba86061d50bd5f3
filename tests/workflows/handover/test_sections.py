import re
from typing import get_args

import pytest

from tests.support.ward import allergy, at, bundle_of, dose, lab, order, patient, stay_with
from tests.workflows.handover.pages import Page, page, snapshot
from vouchline_workflows.handover.models.api import CONCERNS
from vouchline_workflows.handover.models.summary import (
    SECTIONS,
    Flag,
    PageSection,
    Summary,
    Supplied,
)
from vouchline_workflows.handover.models.words import REASONS, Words
from vouchline_workflows.handover.review.wards import concerns_in


def source(section, *resources, **fields):
    return Supplied(name=section, sections=(section,), bundle=bundle_of(*resources), **fields)


def test_an_order_is_never_a_dose_and_a_dose_answers_its_order():
    by_reference = {"request": {"reference": "MedicationRequest/heparin"}}
    made = page(
        *map(order, ("ceftriaxone", "heparin", "insulin")),
        dose("brand", **by_reference),
        dose("insulin"),
    )

    assert [each.display for each in made.sections["administrations"].items] == ["brand", "insulin"]
    assert [each.display for each in made.summary.to_confirm if each.display] == ["ceftriaxone"]


@pytest.mark.parametrize(
    "marked",
    [
        {"status": "not-done"},
        {"status": "on-hold"},
        {"method": "Not Given"},
        {"method": "Not Given per Sliding Scale"},
        {"method": "Hold Dose"},
        {"method": "Not Flushed"},
    ],
    ids=str,
)
def test_a_dose_marked_not_given_is_never_shown_as_given(marked):
    made = page(order("heparin"), dose("heparin", **marked))

    assert (made.items["heparin-dose"].value, made.items["heparin-dose"].flags) == (
        None,
        ("not_given",),
    )
    assert made.reasons("heparin") == ["no_administration"]


@pytest.mark.parametrize("method", ["Administered", "Non Iv Meds", "Drug Push"])
def test_other_methods_are_doses_given(method):
    assert page(dose("heparin", method=method)).items["heparin-dose"].value == "1000 mg"


def test_a_dose_after_the_cutoff_answers_no_order():
    made = page(order("heparin"), dose("heparin", 1))
    assert [*made.items] == ["heparin"] and made.reasons("heparin") == ["no_administration"]


def test_an_infusion_that_ended_later_is_running_without_its_total():
    period = {"effectiveDateTime": None, "effectivePeriod": {"start": at(-30), "end": at(3)}}
    item = page(dose("saline", **period)).items["saline-dose"]
    assert (item.value, item.flags) == (None, ("running",))


def test_plans_and_drafts_are_no_orders():
    assert not page(order("a", intent="proposal"), order("b", status="draft")).items


NONE_KNOWN = {"code": {"coding": [{"system": "http://snomed.info/sct", "code": "716186003"}]}}


@pytest.mark.parametrize(
    ("records", "status", "statement"),
    [
        ([], "no_records", "no_records"),
        ([allergy("Penicillin")], "present", "present"),
        ([allergy("coded", **NONE_KNOWN)], "asserted_none", "asserted_none"),
        ([allergy("NKDA")], "asserted_none", "asserted_none"),
        ([allergy("否认药物过敏史")], "asserted_none", "asserted_none"),
        ([allergy("Not asked")], "no_records", "not_asked"),
        ([allergy("No known allergies except penicillin")], "present", "present"),
        ([allergy("NKDA", recordedDate=at(1))], "no_records", "none_at_cutoff"),
    ],
)
def test_allergies_have_no_window_and_each_kind_of_silence_has_its_own_name(
    records, status, statement
):
    section = page(*records).sections["allergies"]
    assert (section.data_status, section.statement) == (status, statement)


def test_none_known_beside_an_allergy_is_something_to_confirm():
    assert page(allergy("NKDA"), allergy("Penicillin")).reasons("NKDA") == ["allergy_conflict"]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_label_has_words_and_the_silences_read_differently(language):
    words = Words(language)
    silences = ("no_records", "asserted_none", "not_asked", "unavailable", "none_in_window")
    said = [*map(words.statement, silences), *map(words.reason, REASONS)]
    said += map(words.label, (*get_args(PageSection), *get_args(Flag)))
    said += map(words.concern, CONCERNS)

    assert len({*said[:5]}) == 5
    assert all(bool(re.search("[一-鿿]", each)) == (language == "zh") for each in said)
    assert not any("_" in each for each in said)


def test_a_summary_without_the_newer_fields_opens():
    item = {"source_system": "f", "source_record_id": "Observation/k", "source_version": "1"}
    item |= {"effective_time": None, "available_time": None, "fetched_at": at(0)}
    item |= {"display": "K", "value": "7", "flags": ["critical"], "note": None, "points": []}
    section = {"data_status": "present", "statement": "present", "source_system": "f"}
    stored = {"patient_id": "p", "encounter_id": "e", "timezone": "UTC", "complete": True}
    stored |= {"window_start": at(-24), "cutoff_time": at(0), "to_confirm": []}
    stored["sections"] = dict.fromkeys(SECTIONS, section | {"items": [item]})

    assert concerns_in(Summary.model_validate(stored)) == {"critical": ("K",)}


def test_each_section_can_have_a_source_of_its_own():
    main = stay_with(lab("stale"), order("heparin"))
    made = Page(snapshot(main, source("labs", lab("k"), lab("neighbours", of="q"))))

    assert {name: each.source_system for name, each in made.items.items()} == {
        "k": "labs",
        "heparin": "file",
    }


@pytest.mark.parametrize(
    "further",
    [
        source("allergies", failed=("allergies",)),
        source("allergies", patient(birthDate="2001-02-03"), allergy("NKDA")),
        source("allergies", patient("someone-else")),
        source("allergies", allergy("NKDA"), partial=("allergies",)),
    ],
    ids=["failed", "another person under that id", "doesn't know the patient", "partly read"],
)
def test_a_source_that_fails_is_unavailable_and_never_empty(further):
    made = Page(snapshot(stay_with(), further))
    assert (made.sections["allergies"].data_status, made.summary.complete) == ("unavailable", False)


def test_without_the_doses_nobody_is_told_that_one_is_missing():
    failed = source("administrations", failed=("administrations",))
    assert Page(snapshot(stay_with(order("heparin")), failed)).reasons("heparin") == []


def test_a_source_that_numbers_encounters_otherwise_is_not_taken_for_empty():
    made = Page(snapshot(stay_with(), source("labs", lab("k", stay="their-own-number"))))
    assert made.sections["labs"].data_status == "unavailable"


def ranged(low, high, unit="mmol/L"):
    ends = {"low": {"value": low, "unit": unit}, "high": {"value": high, "unit": unit}}
    return {"referenceRange": [ends]}


@pytest.mark.parametrize(
    ("said", "flags"),
    [
        ({}, ()),
        (ranged(3.5, 5.1), ("high",)),
        (ranged(10, 20), ("low",)),
        (ranged(3.5, 9), ()),
        (ranged(14, 20, "mg/dL"), ()),
        ({"interpretation": [{"coding": [{"code": "HH"}]}]}, ("high", "critical")),
        (ranged(3.5, 5.1) | {"interpretation": [{"coding": [{"code": "N"}]}]}, ()),
    ],
)
def test_abnormal_is_only_what_the_source_says(said, flags):
    assert page(lab("potassium", 9, **said)).items["potassium"].flags == flags
