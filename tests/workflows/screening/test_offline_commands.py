import json

import pytest

from tests.support.records import bundle, study
from tests.support.scripted_model import Raw, quoting, scripted_model
from vouchline_services.cli import main

CRITERIA = "Inclusion Criteria:\n* HbA1c 7-10%\n* Has zorbitis\nExclusion Criteria:\n* Asthma"


@pytest.fixture
def vouchline(capfd, tmp_path, monkeypatch):
    monkeypatch.setenv("VOUCHLINE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("VOUCHLINE_SITE_TERMS", raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.json").write_text(json.dumps(study("NCT1", "Gout", criteria=CRITERIA)))

    def run(*arguments, status=0):
        assert main(arguments) == status
        return capfd.readouterr()

    return run


def understood(vouchline):
    line = json.loads(vouchline("criteria", "compile", "study.json", "--json").out)
    assert all({"kind", "text", "understood", "rule"} <= each.keys() for each in line["criteria"])
    return [each["understood"] for each in line["criteria"]]


def test_every_criterion_is_listed_understood_or_not(vouchline):
    assert understood(vouchline) == ["whole", "none", "whole"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edited_rule_reads_back_in_english(vouchline, tmp_path, encoding):
    written = vouchline("criteria", "compile", "study.json", "--yaml").out
    (tmp_path / "rules.yaml").write_text(written.replace(": 10", ": 11"), encoding)
    assert "7 to 11%" in vouchline("criteria", "check", "rules.yaml").out


def test_a_sites_synonym_is_used_and_changes_the_version(vouchline, tmp_path):
    before = vouchline("terms", "show").out
    (gout,) = json.loads(vouchline("terms", "find", "gout", "--json").out)["concepts"]
    (tmp_path / "site.csv").write_text(f"concept,synonym\n{gout['id']},zorbitis\n")

    assert vouchline("terms", "add", "site.csv").out != before
    assert understood(vouchline) == ["whole", "whole", "whole"]
    assert vouchline("terms", "remove", "site.csv").out == before


def test_a_bad_terms_file_is_not_added(vouchline, tmp_path):
    (tmp_path / "site.csv").write_text("concept,synonym\nno such concept,zorbitis\n")
    assert "site.csv" in vouchline("terms", "add", "site.csv", status=2).err
    assert json.loads(vouchline("terms", "show", "--json").out)["files"] == []


def test_a_bad_case_is_named_and_the_others_are_assessed(vouchline, tmp_path):
    good = {"id": 1, "kind": "inclusion", "criterion": "HbA1c 7-10%", "bundle": bundle()}
    good |= {"as_of": "2024-03-01T00:00:00Z", "expected": ["not_met"]}
    cases = [good | {"kind": "maybe"}, good, good | {"as_of": "yesterday"}]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))

    out, err = vouchline("eval", "criteria", "cases.jsonl", "--json", status=2)

    answer = json.loads(out)
    assert (answer["id"], answer["status"], answer["evidence"][0]["quote"]) == (1, "met", "8.0 %")
    assert "line 1" in err and "line 3" in err


@pytest.mark.parametrize("time", ["2021-04-01T08:00", "soon", "0001-01-01T00:00:00Z"])
def test_a_time_that_is_not_one_moment_is_bad_input(time, capsys):
    assert main(["screen", "p", "--as-of", time]) == 2
    assert time in capsys.readouterr().err


def test_a_model_is_scored_beside_the_rules_and_never_sees_the_labels(
    vouchline, tmp_path, monkeypatch
):
    bees = {"kind": "inclusion", "criterion": "Keeps bees", "note": "He tends six hives."}
    cases = [
        bees | {"expected": ["met"]},
        bees | {"expected": ["not_met"]},
        bees | {"expected": ["not_met"], "kind": "exclusion"},
        bees | {"expected": ["not_met"], "note": "He is scared of insects."},
        bees | {"expected": ["met"], "criterion": "Asthma", "note": "He has asthma."},
    ]
    lines = (json.dumps(case | {"id": number}) for number, case in enumerate(cases))
    (tmp_path / "cases.jsonl").write_text("\n".join(lines))
    command = ("eval", "criteria", "cases.jsonl", "--model")
    assert "VOUCHLINE_MODEL_URL" in vouchline(*command, status=2).err

    with scripted_model() as server:
        monkeypatch.setenv("VOUCHLINE_MODEL_URL", server.url)
        monkeypatch.setenv("VOUCHLINE_MODEL_NAME", "tiny")
        server.script = quoting("six hives")
        assert len(vouchline(*command[:-1]).out.splitlines()) == 5 and not server.requests
        scores = json.loads(vouchline(*command, "--json").out.splitlines()[-1])["scores"]
        assert not any("not_met" in each.text for each in server.requests)
        server.script = lambda request: Raw(503)
        assert "HTTP status 503" in vouchline(*command, status=2).err

    assert scores == {
        "rules": {"right": 1, "open": 4, "wrong": 0, "wrongly_ruled_out": 0, "blocked": 0},
        "with_model": {"right": 2, "open": 1, "wrong": 2, "wrongly_ruled_out": 1, "blocked": 0},
    }
