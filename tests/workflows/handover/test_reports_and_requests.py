from base64 import b64encode

import pytest

from tests.support.ward import at, lab, order, report, stored
from tests.workflows.handover.pages import page


def attached(kind, data):
    return {"contentType": kind, "data": b64encode(data).decode()}


TEXT = attached("text/plain", b"Subdural bleed")
BINARY = {"resourceType": "Binary", "id": "text"} | TEXT


@pytest.mark.parametrize(
    "form",
    [TEXT, attached("text/html", b"<p>Subdural <b>bleed</b></p>"), {"url": "Binary/text"}],
    ids=str,
)
def test_a_report_shows_its_attached_text_once_it_is_issued(form):
    made = page(report("ct", [], presentedForm=[form]), BINARY)

    assert (made.items["ct"].value, made.reasons("ct")) == ("Subdural bleed", [])
    assert "Subdural" not in page(report("ct", [], 1, presentedForm=[form]), BINARY).text


@pytest.mark.parametrize(
    "form",
    [attached("application/pdf", b"%PDF-1.7"), {"url": "https://pacs.example/1"}, {"data": "?"}],
    ids=str,
)
def test_an_attached_report_that_was_not_read_is_to_confirm(form):
    made = page(report("ct", [], presentedForm=[form]))
    assert made.reasons("ct") == ["report_unread"] and "no_value" not in made.items["ct"].flags


def request(**fields):
    test = {"resourceType": "ServiceRequest", "code": {"text": "Troponin"}}
    return order("asked", -40, medicationCodeableConcept=None, **test | fields)


ITS = {"basedOn": [{"reference": "ServiceRequest/asked"}]}
AWAITED = {
    "alone": [request()],
    "an older result": [request(), lab("troponin", 1, -50, -49)],
    "drawn since": [request(), lab("tnt", 1, 1, 2, **ITS)],
    "completed since": [request(status="completed", meta=stored(2, 2))],
}
NOT_AWAITED = {
    "answered before the window": [request(), lab("tnt", 1, -39, -38, **ITS)],
    "the same test": [request(), lab("troponin", 1, -39, -38)],
    "its result is pending": [request(), lab("tnt", 1, -1, 2, **ITS)],
    "revoked": [request(status="revoked")],
    "proposed": [request(intent="proposal")],
    "ordered since": [request(authoredOn=at(1))],
    "another stay's": [request(stay="other")],
    "no test": [request(category=[{"text": "Nursing"}])],
}


@pytest.mark.parametrize("name", AWAITED | NOT_AWAITED)
def test_a_test_that_was_ordered_is_pending_until_it_has_a_result(name):
    made = page(*(AWAITED | NOT_AWAITED)[name])
    assert made.reasons("asked") == (["pending"] if name in AWAITED else [])


def test_a_plain_number_shows_no_unit_and_lacks_none():
    made = page(lab("inr", 8.1, unit="1"))
    assert (made.items["inr"].value, made.reasons("inr")) == ("8.1", [])
