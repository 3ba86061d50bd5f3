import gzip
import json

from tests.support.records import TRIAL, bundle, study, verdict


def write_lines(path, *values):
    path.write_text(
        "\n".join(each if isinstance(each, str) else json.dumps(each) for each in values)
    )
    return path


def counts(report):
    assert report["read"] == report["imported"] + report["unchanged"] + len(report["rejected"])
    return report["imported"], report["unchanged"], len(report["rejected"])


def test_one_bad_trial_stops_nothing_and_a_trial_is_versioned_by_its_content(stack, tmp_path):
    gout, acne = study("NCT90000001", "Gout"), study("NCT90000002", "Acne")
    file = write_lines(tmp_path / "studies.jsonl", gout, "{broken", acne, gout)

    report = stack.json("trials", "import", file)

    assert counts(report) == (2, 1, 1)
    assert "studies.jsonl" in report["rejected"][0]["where"]
    before = stack.screen(patient_id="synthetic-eligible", trials=["nct90000001"])
    amended = study("NCT90000001", "Gout", criteria="Inclusion Criteria:\n* Age 90 or older")
    assert counts(stack.json("trials", "import", write_lines(file, amended, acne))) == (1, 1, 0)
    after = stack.screen(patient_id="synthetic-eligible", trials=["NCT90000001"])
    assert before["candidates"][0]["trial_version"] != after["candidates"][0]["trial_version"]
    assert after["candidates"][0]["recommendation"] == "not_eligible"
    assert stack.settled(before["thread_id"])["candidates"] == before["candidates"]


def test_only_recruiting_trials_are_offered_unless_asked_for_or_named(stack, tmp_path):
    statuses = ("RECRUITING", "NOT_YET_RECRUITING", "COMPLETED")
    studies = [study(f"NCT9100000{n}", "Psoriasis", status) for n, status in enumerate(statuses)]
    stack.run("trials", "import", write_lines(tmp_path / "studies.jsonl", *studies))
    note = tmp_path / "note.txt"
    note.write_text("A 40-year-old man with psoriasis.")

    def offered(*options):
        ids = {each["trial_id"] for each in stack.json("screen", note, *options)["candidates"]}
        return sorted(each[-1] for each in ids if each.startswith("NCT91"))

    assert offered() == ["0"]
    assert offered("--include-closed") == ["0", "1", "2"]
    assert offered("--trial", "NCT91000002") == ["2"]
    assert offered("--trial", "NCT91000002", "--top", "1") == ["0", "2"]


def test_a_search_goes_by_the_notes_own_words_and_says_when_nothing_matches(stack, tmp_path):
    stack.import_items("trials", study("NCT92000001", "Natal cleft pits"))
    found = stack.screen(note="A 25-year-old man with a pit in the natal cleft.")
    assert found["candidates"][0]["trial_id"] == "NCT92000001"
    assert stack.screen(note="A 25-year-old man. He enjoys hiking.")["candidates"] == []
    (tmp_path / "note.txt").write_text("A 26-year-old man. No psoriasis.")
    assert "The search found nothing" in stack.run("screen", tmp_path / "note.txt").stdout


def test_patients_in_one_file_are_kept_apart(stack, tmp_path):
    file = tmp_path / "ward.json.gz"
    both = bundle("ward-1", hba1c=8.0)
    both["entry"] += bundle("ward-2", hba1c=5.0)["entry"]
    file.write_bytes(gzip.compress(json.dumps(both).encode()))
    assert "several patients" in stack.run("screen", file, status=2).stderr

    report = stack.json("patients", "import", file)

    assert counts(report) == (2, 0, 0)
    ids = {each["source_id"]: each["patient_id"] for each in report["patients"]}
    assert not any("ward" in patient_id for patient_id in ids.values())
    for source_id, status in (("ward-1", "met"), ("ward-2", "not_met")):
        run = stack.json("screen", ids[source_id], "--trial", TRIAL, "--as-of", "2024-02-01")
        assert verdict(run, "HbA1c")["status"] == status
    again = stack.json("patients", "import", file)
    assert (counts(again), again["patients"]) == ((0, 2, 0), report["patients"])


def test_two_people_whom_their_sources_both_call_1_stay_two(stack, tmp_path):
    def imported(**patient):
        report = stack.json(
            "patients", "import", write_lines(tmp_path / "p.json", bundle("1", **patient))
        )
        assert counts(report) == (1, 0, 0)
        return report["patients"][0]["patient_id"]

    first = imported()
    assert imported(birthDate="1990-01-01") != first
    assert imported(hba1c=9.0) == first


def test_a_record_sent_with_a_screening_does_not_replace_the_imported_one(stack, tmp_path):
    report = stack.json("patients", "import", write_lines(tmp_path / "p.json", bundle("kept")))
    asked = {"trials": [TRIAL], "as_of": "2024-03-01T00:00:00Z"}
    assert (
        verdict(stack.screen(bundle=bundle("kept", 5.0), **asked), "HbA1c")["status"] == "not_met"
    )
    run = stack.screen(patient_id=report["patients"][0]["patient_id"], **asked)
    assert verdict(run, "HbA1c")["status"] == "met"


def test_input_that_yields_nothing_exits_2_and_says_why(stack, tmp_path):
    export = write_lines(tmp_path / "ctg-studies.csv", "NCT Number,Study Title", "NCT90000009,Gout")
    assert "JSON" in stack.run("trials", "import", export, status=2).stderr
    assert (
        "absent.json" in stack.run("patients", "import", tmp_path / "absent.json", status=2).stderr
    )
    assert "absent.json" in stack.run("screen", "absent.json", status=2).stderr
    stack.run("show", "no-such-thread", status=2)


def test_the_table_shows_trials_criteria_verdicts_and_evidence_as_plain_text(stack, tmp_path):
    criteria = "Inclusion Criteria:\n* HbA1c below 7%\n* [bold]Lives nearby[/bold] \x1b[2J"
    trial = study("NCT92000001", "Diabetes", criteria=criteria)
    stack.run("trials", "import", write_lines(tmp_path / "study.json", trial))

    table = stack.run("screen", "synthetic-eligible", "--trial", "NCT92000001").stdout

    for expected in ("Not eligible", "HbA1c below 7%", "RULES OUT", "8.1 %", "[bold]", "SYNTHETIC"):
        assert expected in table
    assert "\x1b" not in table
