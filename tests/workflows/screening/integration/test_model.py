import json

from tests.support.records import study, verdict
from tests.support.scripted_model import Raw, quoting, scripted_model
from tests.support.stack import Stack

CRITERIA = "Inclusion Criteria:\n* Age 18 or older\n* Keeps bees or has a similar hobby"
NOTE = "Mr. Quill is a 40-year-old man with gout. He tends six hives behind his house."


def test_a_models_verdicts_are_labelled_verified_and_audited(tmp_path):
    trial, note = tmp_path / "study.json", tmp_path / "note.txt"
    trial.write_text(json.dumps(study("NCT92000001", "Gout", criteria=CRITERIA)))
    note.write_text(NOTE)
    home = tmp_path / "home"

    with scripted_model() as model:
        settings = {"VOUCHLINE_MODEL_URL": model.url, "VOUCHLINE_MODEL_NAME": "tiny"}
        with Stack(home, **settings).running() as stack:
            stack.run("trials", "import", trial)
            model.script = quoting("tends six hives")
            helped = stack.json("screen", note)
            model.script = lambda request: Raw(503)
            unhelped = stack.json("screen", note)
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
    logs = [path.read_text() for path in home.rglob("*.log")]
    assert logs and "hives" not in json.dumps(audit) + "".join(logs)
