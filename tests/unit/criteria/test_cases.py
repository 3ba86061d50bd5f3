"""Invented patients with model-labelled answers, each standing for a kind of input."""

import json
from pathlib import Path

import pytest

from tests.unit.criteria.patients import assess_case

CASES = [
    json.loads(line)
    for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_case_gets_an_expected_status_with_evidence(case):
    verdict = assess_case(case)
    assert verdict.status in case["expected"], verdict.rule
    assert verdict.reason if verdict.status == "unknown" else verdict.evidence
