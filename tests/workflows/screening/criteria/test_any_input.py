"""No text makes the compiler fail, and none is lost."""

import re
from contextlib import suppress
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.data import DATA, needs_data
from tests.workflows.screening.criteria.patients import finding, patient, terms, value
from tests.workflows.screening.criteria.test_grammar import LINES
from vouchline_clinical.inputs import Item, read_trials
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_contracts.views.rules import CompiledCriteria
from vouchline_contracts.views.trials import Trial
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.roles.catalog.domain import (
    compile_criterion,
    compile_trial,
    rule_from_yaml,
)
from vouchline_workflows.screening.roles.catalog.domain.layout.cleaning import clean
from vouchline_workflows.screening.roles.eligibility.domain import assess_criteria

LAYOUT = ["\n", "\n* ", "\n  * ", "\n\n", "\n1. ", "Exclusion Criteria:", "Cohort A:", *"():;,./[]"]
WORDS = sorted({word for line, _ in LINES for word in line.split()})
jumbles = st.lists(st.sampled_from(WORDS) | st.sampled_from(LAYOUT), max_size=30).map(" ".join)
# A criterion's kind says all that these do.
TITLE_WORDS = {"inclusion", "exclusion", "inclusions", "exclusions", "criteria", "criterion"}


def lost_words(trial, compiled):
    kept = " ".join(criterion.text for criterion in compiled.criteria).lower()
    lines = clean(trial.criteria_text).lower().splitlines()
    said = [re.sub(r"(\w+ )?(in|ex)clusions?( criteria)?", "", line) for line in lines]
    words = {word for line in said for word in re.findall(r"[a-z]{5,}", line)}
    return {word for word in words - TITLE_WORDS if word not in kept}


def check(text):
    trial = Trial(trial_id="T1", criteria_text=text)
    compiled = compile_trial(trial, terms())
    assert CompiledCriteria.model_validate_json(compiled.model_dump_json()) == compiled
    criteria = [*compiled.criteria, compile_criterion(text, "exclusion", terms())]
    facts = patient(finding("gout"), finding("asthma"), value("hemoglobin", 9))
    for verdict in assess_criteria(criteria, facts, terms()):
        assert verdict.reason if verdict.status == "unknown" else verdict.evidence
    return trial, compiled


@settings(max_examples=300, deadline=None)
@given(jumbles | st.text(max_size=80))
def test_any_text_compiles_and_can_be_assessed(text):
    check(text)


@pytest.mark.parametrize(
    "piece",
    ["(", "no ", "asthma: ", "gout with ", "asthma, ", "gout; ", "9", "if a, ", "not patients "],
)
def test_long_repetitions_compile(piece):
    for times in (20, 150, 1000):
        check(piece * times)


def test_a_deep_outline_compiles_and_loses_nothing():
    text = "\n".join(f"{' ' * depth}* gout level{'x' * depth}:" for depth in range(200))
    assert not lost_words(*check(text))


@settings(max_examples=100, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"{}[],:\n", "all", "not", "age", "condition", "gout", " ", ": ", "1"])
    )
)
def test_any_yaml_gives_a_rule_or_a_clear_error(pieces):
    with suppress(InputError):
        assert rule_from_yaml("".join(pieces), terms()).test


@needs_data
def test_no_word_of_a_real_protocol_is_lost():
    items = (
        each for each in read_trials([DATA / "trials/studies.jsonl.gz"]) if isinstance(each, Item)
    )
    for item in islice(items, 120):
        trial = parse_trial(item.content)
        assert not lost_words(trial, compile_trial(trial, terms())), trial.trial_id


def test_a_name_that_the_outline_lacks_is_guarded():
    text = "Histologically confirmed metastatic, recurrent, or refractory carcinoma"
    trial, compiled = check(f"DISEASE CHARACTERISTICS:\n\n- {text}\n\n- Measurable disease")
    assert not lost_words(trial, compiled)
    assert [each.understood for each in compiled.criteria if text in each.text] == ["part"]
