import json

import pytest

from tests.support.pages import form_token, signed_in
from tests.support.records import study, verdict
from tests.support.scripted_model import Raw, quoting

CRITERIA = "Inclusion Criteria:\n* Age 18 or older\n* Keeps bees or has a similar hobby"
NOTE = "Mr. Quill is a 40-year-old man with gout. He tends six hives behind his house."


@pytest.mark.slow
def test_a_models_verdicts_are_labelled_verified_and_audited(spare_stack, model, monkeypatch):
    stack = spare_stack
    trials = stack.import_items("trials", study("NCT92000001", "Gout", criteria=CRITERIA))
    model.requests.clear()
    monkeypatch.setattr(model, "script", quoting("tends six hives"))
    helped = stack.screen(note=NOTE, trials=trials)
    monkeypatch.setattr(model, "script", lambda request: Raw(503))
    unhelped = stack.screen(note=NOTE, trials=trials)
    audit = stack.events(helped["thread_id"])

    proposed = verdict(helped, "Keeps bees")
    assert (proposed["status"], proposed["by"]) == ("met", "model")
    assert proposed["evidence"][0]["quote"] == "He tends six hives behind his house."
    assert "The local model tiny took 1 of 1" in helped["notices"][-1]
    assert "Quill" not in model.requests[0].text

    assert verdict(unhelped, "Keeps bees")["status"] == "unknown"
    assert "HTTP status 503" in unhelped["notices"][-1]
    assert helped["status"] == unhelped["status"] == "paused_for_human_review"

    used = {use["tool"] for event in audit for use in event["data"].get("tools", ())}
    assert {"search_record", "ask_model"} <= used
    logs = [path.read_text() for path in stack.home.path.rglob("*.log")]
    assert logs and "hives" not in json.dumps(audit) + "".join(logs)


@pytest.mark.slow
def test_a_drafted_rule_applies_only_once_it_is_approved(spare_stack, model, monkeypatch):
    stack, text = spare_stack, "Inclusion Criteria:\n* 7% or more HbA1c\n* Keeps bees"
    (trial,) = stack.import_items("trials", study("NCT92000002", "Gout", criteria=text))
    rule = {"measurement": "HbA1c", "at_least": 7, "unit": "%"}
    monkeypatch.setattr(model, "script", lambda request: {"rule": rule})

    shown = stack.run("trials", "correct", trial, "--draft", "--thread-id", "drafted").stdout

    assert "[drafted by the model]" in shown and 'No draft for "Keeps bees"' in shown
    assert stack.json("trials", "show", trial)["corrected"] == []
    asked, run_id = len(model.requests), stack.json("show", "drafted")["run_id"]
    with signed_in(stack, stack.token("reviewer")) as client:
        form = {"form_token": form_token(client), "decision": "check"}
        page = client.post(f"/runs/{run_id}/rules", data=form, follow_redirects=True)
    assert "Drafted by the model tiny" in page.text and len(model.requests) == asked
    (again,) = (d for d in stack.json("trials", "drafts")["drafts"] if d["thread_id"] != "drafted")
    stack.run("review", again["thread_id"], "--approve")
    assert stack.json("trials", "show", trial)["criteria"][0]["understood"] == "whole"


def test_a_draft_is_refused_without_a_model(stack):
    (trial,) = stack.import_items("trials", study("NCT92000003", "Gout", criteria=CRITERIA))
    answer = stack.http("POST", "/v1/protocols", {"trial": trial, "draft": True})
    assert answer.json()["code"] == "no_model"
