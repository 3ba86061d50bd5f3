import json

import pytest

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
