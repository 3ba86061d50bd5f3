"""The YAML form of rules."""

import pytest

from tests.support.data import REPOSITORY
from tests.workflows.screening.criteria.patients import terms
from tests.workflows.screening.criteria.test_grammar import LINES, compiled
from vouchline_contracts.views.rule_text import describe
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.roles.catalog.domain import (
    criteria_from_yaml,
    criteria_to_yaml,
    rule_from_yaml,
    rule_to_yaml,
)


def test_every_compiled_criterion_survives_the_round_trip():
    criteria = tuple(compiled(line) for line, _ in LINES)
    assert criteria_from_yaml(criteria_to_yaml(criteria, terms()), terms()) == criteria


def test_a_person_may_use_synonyms_and_other_units():
    text = """
    all:
      - condition: T2DM
        for_at_least: 1 year
      - not: {medication: Coumadin}
      - {measurement: Hb, at_least: 90, unit: g/L}
    """
    assert describe(rule_from_yaml(text, terms())) == (
        "has had type 2 diabetes mellitus for at least 1 year and is not taking warfarin"
        " and hemoglobin is at least 9 g/dL"
    )


def test_a_bound_in_two_units_is_edited_as_it_was_written():
    rule = compiled("+ HbA1c 48-75 mmol/mol (6.5-9.0%)").rule
    text = rule_to_yaml(rule, terms())
    assert "at_least: 48" in text
    assert "at_least: 6.5" in text
    assert rule_from_yaml(text, terms()) == rule
    with pytest.raises(InputError, match="not the same bound in another unit"):
        rule_from_yaml(text.replace("at_least: 48", "at_least: 64"), terms())


def test_how_much_is_understood_follows_the_edited_rule():
    (criterion,) = criteria_from_yaml(
        "- {kind: exclusion, text: Bad gout, rule: {condition: gout}}", terms()
    )
    assert criterion.understood == "whole"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("conditon: gout", "rule: unknown key 'conditon'; did you mean 'condition'?"),
        ("any: [{sex: male}, {condition: gowt}]", "rule.any[2]: no condition is named 'gowt'"),
        ("condition: warfarin", "the terminology has 'warfarin' (medication)"),
        ("{condition: gout, within: 6}", "'within' must be a span of time"),
        ("{condition: gout, sex: male}", "are two tests"),
        ("condition: gout\ncondition: asthma", "line 2: 'condition' is given twice"),
        ("{measurement: hemoglobin, over: 9}", "a unit is needed for hemoglobin"),
        ("{measurement: hemoglobin, over: 9, unit: kg}", "'kg' is no unit of hemoglobin"),
        ("{measurement: HBsAg, over: 1}", "is tested with 'result'"),
        ("{age: years, at_least: 65, at_most: 18}", "no value lies between"),
        ("{age: years, at_least: .nan}", "must be a number"),
        ("age: years", "needs a bound"),
        ("all: []", "needs a list of rules"),
        ("all: [&a {sex: male}, *a]", "aliases"),
        ("all: [", "not valid YAML"),
        ("", "expected 'key: value' lines"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(InputError) as raised:
        rule_from_yaml(text, terms())
    assert message in str(raised.value)


def test_the_manuals_example_is_read():
    manual = (REPOSITORY / "docs/screening/reference/criteria.md").read_text("utf-8")
    (criterion,) = criteria_from_yaml(manual.split("```yaml")[1].split("```")[0], terms())
    assert criterion.understood == "whole"
