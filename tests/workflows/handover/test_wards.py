from datetime import UTC, datetime

import pytest

from tests.support.ward import (
    CUTOFF,
    allergy,
    at,
    bundle_of,
    encounter,
    lab,
    order,
    patient,
    pulse,
    report,
    stored,
)
from tests.workflows.handover.pages import page
from vouchline_clinical.fhir.wards import placements_at, ward_months, ward_months_at
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_workflows.handover.models.api import HandoverView, WardLine
from vouchline_workflows.handover.models.words import REASONS
from vouchline_workflows.handover.review.wards import CONCERN_OF, concerns_in, in_order

THEN = datetime.fromisoformat(CUTOFF)
PLACES = [
    {"resourceType": "Location", "id": "east", "name": "4 East"},
    {"resourceType": "Location", "id": "room", "partOf": {"reference": "Location/east"}},
    {
        "resourceType": "Location",
        "id": "bed",
        "name": "B",
        "partOf": {"reference": "Location/room"},
    },
    {"resourceType": "Location", "id": "west", "name": "5 West"},
]


def period(start, end):
    return {side: at(each) for side, each in (("start", start), ("end", end)) if each is not None}


def on(place, start=None, end=None, **fields):
    return {"location": {"reference": f"Location/{place}"}, "period": period(start, end)} | fields


def stay(*places, start=-70, end=None, **fields):
    return encounter(location=[*places], period=period(start, end), **fields)


THERE = {
    "in a bed of a room of it": stay(on("bed")),
    "discharged since": stay(on("bed", status="completed"), end=3, status="finished"),
    "moved since": stay(on("east", -70, 4, status="completed"), on("west", 4)),
    "moved since, no end": stay(on("east", -70, status="completed"), on("west", 4)),
    "moved since, no starts": stay(on("east", None, 4), on("west")),
    "arrived at the cutoff": stay(on("west", -70, 0), on("east", 0)),
    "back again": stay(on("east", -70, -30), on("west", -30, -5), on("east", -5, 9)),
    "the ward beside its beds": stay(on("east"), on("x", -70, 2), on("y", 2)),
    "for years": stay(on("east"), start=-30000, end=3),
}
NOT_THERE = {
    "admitted since": stay(on("bed"), start=5),
    "discharged": stay(on("bed"), end=-1, status="finished"),
    "finished, with no end": stay(on("bed"), status="finished"),
    "moved in since": stay(on("west", -70, 4), on("east", 4)),
    "moved in since, no start": stay(on("west", -70, 4), on("east")),
    "left at the cutoff": stay(on("east", -70, 0), on("west", 0)),
    "left, no end": stay(on("east", -70, status="completed"), on("west", -4)),
    "a reserved bed": stay(on("west"), on("bed", status="reserved")),
    "planned": stay(on("bed"), status="planned"),
    "voided": stay(on("bed"), status="entered-in-error"),
}


@pytest.mark.parametrize("name", THERE | NOT_THERE)
def test_a_ward_holds_those_who_were_on_it_at_the_cutoff(name):
    record = parse_patient({"bundle": bundle_of(patient(), (THERE | NOT_THERE)[name], *PLACES)})

    assert any(each.is_on("4  east") for each in placements_at(record, THEN, UTC)) == (
        name in THERE
    )
    assert name in NOT_THERE or ward_months(record) & {*ward_months_at("4 East", THEN)}


def test_what_is_still_critical_comes_before_what_has_recovered():
    def glucose(name, hours, code):
        said = {"code": {"text": "Glucose"}, "interpretation": [{"coding": [{"code": code}]}]}
        return lab(name, 5, hours, hours, **said)

    def line(name, records):
        summary = page(pulse("pulse", 70, -1), *records).summary
        view = HandoverView(**dict(summary), thread_id=name, run_id=name, coded_id=name)
        return WardLine(run_id=name, coded_id=name, handover=view, concerns=concerns_in(view))

    nights = {
        "critical, no dose": [glucose("a", -9, "LL"), order("heparin")],
        "critical again": [glucose("a", -9, "LL"), glucose("b", -2, "LL")],
        "new allergy": [allergy("Penicillin", recordedDate=at(-6))],
        "no dose": [order("heparin")],
        "can't be rebuilt": [lab("potassium", issued=1, status="corrected", meta=stored(2, 1))],
        "still low": [glucose("a", -9, "LL"), glucose("b", -2, "L")],
        "recovered": [glucose("a", -9, "LL"), glucose("b", -2, "N")],
        "pending": [lab("troponin", issued=2)],
        "ordered since": [order("heparin", 1)],
        "new report": [report("ct", [], conclusion="Bleed")],
        "no unit": [lab("sodium", unit=None)],
        "stable": [],
    }
    lines = [line(*each) for each in reversed(nights.items())]

    assert [each.run_id for each in in_order(lines)] == [*nights]


def test_whatever_a_page_asks_to_confirm_is_a_concern():
    summary = page(pulse("pulse", 70, -1), lab("troponin", issued=2)).summary

    assert CONCERN_OF.keys() >= {*REASONS}
    assert concerns_in(summary) == {"pending": ("Troponin",), "allergies_unrecorded": ()}
