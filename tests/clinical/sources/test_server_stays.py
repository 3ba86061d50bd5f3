from datetime import UTC, datetime

import pytest

from tests.support.fhir_server import epic_outcome, outcome
from tests.support.loopback import Reply
from tests.support.ward import CUTOFF as MORNING
from tests.support.ward import at, lab, stay_with, stored
from tests.workflows.handover.pages import Page, snapshot
from tests.workflows.handover.test_reports_and_requests import request
from vouchline_clinical.inputs import read_patients
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.sources import download_export, read_record, start_export
from vouchline_workflows.handover.models.api import window_of
from vouchline_workflows.handover.models.summary import SECTIONS, HandoverRequest, Window
from vouchline_workflows.handover.roles.handover.domain.snapshots import snapshot_of
from vouchline_workflows.handover.roles.handover.domain.window import from_import
from vouchline_workflows.handover.roles.handover.servers import read_stay
from vouchline_workflows.handover.tools import StayQuery

START, CUTOFF = (datetime(2025, 3, day, tzinfo=UTC) for day in (1, 2))


async def test_a_handover_knows_which_sections_a_server_lacks(connect, site):
    site.like_oracle()
    site.serves = site.serves - {"MedicationAdministration", "DiagnosticReport"}
    site.warnings = {"AllergyIntolerance": [epic_outcome(59204)]}
    window = Window(start=START, cutoff=CUTOFF, timezone="UTC")
    query = StayQuery(patient="ann", sections=SECTIONS, window=window)

    supplied = await read_stay(connect(), query, is_main=True)

    assert (supplied.failed, supplied.partial) == (("administrations",), ("allergies",))


@pytest.fixture
def served_page(connect, site):
    stay = stay_with(lab("sodium", 140, -3, -2), request(meta=stored(1, -40)))
    site.add(stay)
    patient = next(
        e["resource"] for e in stay["entry"] if e["resource"]["resourceType"] == "Patient"
    )
    query = StayQuery(patient=patient["id"], sections=SECTIONS, window=window_of(MORNING, None, 24))

    async def served():
        return Page(snapshot(await read_stay(connect(), query, is_main=True)))

    return served


def about_labs(page):
    return [each.reason for each in page.summary.to_confirm if each.section == "labs"]


@pytest.mark.parametrize("since", [[], [request(status="revoked", meta=stored(2, 2))]])
async def test_a_test_that_is_only_ordered_on_a_server_is_pending(served_page, site, since):
    site.add(*since)
    page = await served_page()
    assert "only_ordered" in page.items["asked"].flags
    assert about_labs(page) == ["pending"]


@pytest.mark.parametrize("status", [400, 401, 403, 404, 500])
async def test_refused_orders_for_tests_are_to_confirm_and_cost_no_result(
    served_page, site, monkeypatch, status
):
    search = site._search
    refusal = Reply(status, outcome())
    monkeypatch.setattr(
        site,
        "_search",
        lambda kind, query: refusal if kind == "ServiceRequest" else search(kind, query),
    )
    page = await served_page()
    assert (page.items["sodium"].value, about_labs(page)) == ("140 mmol/L", ["test_orders_unread"])


async def test_orders_for_tests_that_a_server_lacks_are_to_confirm(served_page, site):
    site.like_oracle()
    assert about_labs(await served_page()) == ["test_orders_unread"]


async def test_the_scope_for_orders_for_tests_is_asked_where_they_are_offered(served_page, site):
    site.like_oracle()
    site.auth, site.serves = "smart", site.serves | {"ServiceRequest"}
    assert about_labs(await served_page()) == ["pending"]
    assert any(
        "system/ServiceRequest.read" in each.form.get("scope", "") for each in site.asked("/token")
    )


@pytest.mark.parametrize("way", ["by id", "in bulk", "with orders", "from a file"])
async def test_a_fetched_record_says_that_its_orders_for_tests_were_not_read(
    connect, site, tmp_path, way
):
    stay, server = stay_with(lab("sodium", 140, -3, -2)), connect()
    site.add(stay, request())
    content = {"bundle": stay}
    patient = parse_patient(content).source_id
    if way == "in bulk":
        report = await download_export(server, await start_export(server, None), tmp_path)
        items = [await report.completed(server, each.content) for each in read_patients([tmp_path])]
        content = next(each for each in items if parse_patient(each).source_id == patient)
    elif way != "from a file":
        content = (await read_record(server, patient)).as_content()
    if way == "with orders":
        content["bundle"]["entry"].append({"resource": request()})
    now = datetime.fromisoformat(at(6))
    asked = HandoverRequest(window=window_of(MORNING, None, 24), asked_at=now, origin="site")

    page = Page(snapshot_of(asked, [], from_import("import", now, parse_patient(content))))

    expected = {"with orders": ["pending"], "from a file": []}.get(way, ["test_orders_unread"])
    assert (page.items["sodium"].value, about_labs(page)) == ("140 mmol/L", expected)
