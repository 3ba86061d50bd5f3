"""Invented patients with model-labelled answers, each standing for a kind of input."""

import json
from pathlib import Path

import pytest

from tests.workflows.screening.criteria.patients import assess_case


def cases_in(name):
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return list(map(json.loads, lines))


CASES = cases_in("cases.jsonl")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_case_gets_an_expected_status_with_evidence(case):
    verdict = assess_case(case)
    assert verdict.status in case["expected"], verdict.rule
    assert verdict.reason if verdict.status == "unknown" else verdict.evidence


@pytest.mark.parametrize("case", cases_in("hard_cases.jsonl"), ids=lambda case: case["id"])
def test_a_hard_case_may_stay_open_but_is_never_decided_wrongly(case):
    assert assess_case(case).status in (*case["expected"], "unknown", "conflict")
