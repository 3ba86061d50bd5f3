import json
import math

import pytest

from tests.benchmarks.ranking import ndcg
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.commands.eval_retrieval import trec_run

NOTE = "A 40-year-old woman with asthma and type 2 diabetes. She has no history of gout."


def study(number, title, criteria="", **eligibility):
    return {
        "protocolSection": {
            "identificationModule": {"nctId": f"NCT{number:08}", "briefTitle": title},
            "statusModule": {"overallStatus": "COMPLETED"},
            "eligibilityModule": {"eligibilityCriteria": criteria, **eligibility},
        }
    }


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("VOUCHLINE_EMBEDDING_MODEL", "off")
    monkeypatch.setenv("VOUCHLINE_HOME", str(tmp_path / "home"))

    def run(patients, trials):
        for name, lines in (("patients.jsonl", patients), ("trials.jsonl", trials)):
            text = (line if isinstance(line, str) else json.dumps(line) for line in lines)
            (tmp_path / name).write_text("\n".join(text) + "\n")
        return list(trec_run(tmp_path / "trials.jsonl", tmp_path / "patients.jsonl"))

    return run


def test_the_run_is_filtered_ranked_and_ordered_by_the_assessment(run):
    trials = [
        study(1, "Asthma", "Exclusion Criteria:\n* Type 2 diabetes"),
        study(2, "Gout"),
        study(3, "An inhaler for adults with asthma"),
        study(4, "Asthma in men", sex="MALE"),
    ]
    assert run([{"id": 7, "note": NOTE}], trials) == [
        "7 Q0 NCT00000003 1 100 vouchline-lexical",
        "7 Q0 NCT00000002 2 99 vouchline-lexical",
        "7 Q0 NCT00000001 3 98 vouchline-lexical",
    ]


def test_each_patient_gets_a_hundred_trials_unless_nothing_matches(run, caplog):
    notes = {"a": NOTE, "b": "Feels well.", "c": "He has a pit in the natal cleft."}
    trials = [study(number, "Asthma") for number in range(1, 121)] + [study(121, "Natal cleft")]
    lines = run([{"id": key, "note": note} for key, note in notes.items()], trials)
    assert [line.split()[0] for line in lines] == ["a"] * 100 + ["c"] * 100
    assert lines[100].startswith("c Q0 NCT00000121 1 ")
    assert "patient number 2 of the file: unranked: no trial matches" in caplog.text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"note": NOTE}, '"id" is missing'),
        ({"id": "b"}, '"note" is missing'),
        ({"id": "b", "note": " "}, "the note is empty"),
        ({"id": "b", "note": 3}, "the note should be text"),
        ({"id": "a", "note": NOTE}, 'the same "id"'),
        ({"id": "b c", "note": NOTE}, "one word"),
        ({"id": True, "note": NOTE}, "one word"),
        ('{"id": "b", "no', "cut off"),
    ],
)
def test_a_bad_patient_is_named_by_file_and_line(run, line, message):
    with pytest.raises(InputError, match=f"patients.jsonl, line 2: .*{message}"):
        run([{"id": "a", "note": NOTE}, line], [study(1, "Asthma")])


def test_a_bad_trial_is_reported_and_the_rest_are_ranked(run, caplog):
    patients = [{"id": "a", "note": NOTE}]
    assert len(run(patients, [study(1, "Asthma"), {"protocolSection": {}}])) == 1
    assert "trials.jsonl, line 2" in caplog.text
    with pytest.raises(InputError, match="trials.jsonl"):
        run(patients, [{"protocolSection": {}}])


def test_the_benchmark_uses_linear_gains_and_counts_unjudged_as_zero():
    gain = (1 / math.log2(3) + 2 / 2) / (2 + 1 / math.log2(3))
    assert ndcg(["unjudged", "b", "a"], {"a": 2, "b": 1, "c": 0}) == pytest.approx(gain)
