"""What each kind of wording compiles to. Unknown leaves are shown as [?] and [visit]."""

import re
from pathlib import Path

import pytest

from tests.workflows.screening.criteria.patients import terms
from vouchline_contracts.views.rule_text import describe
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion

WORDINGS = Path(__file__).with_name("wordings.txt").read_text("utf-8").splitlines()
LINES = [line.split(" => ") for line in WORDINGS if line[:1] in ("+", "-")]


def compiled(line):
    return compile_criterion(line[2:], "inclusion" if line[0] == "+" else "exclusion", terms())


@pytest.mark.parametrize(("line", "expected"), LINES, ids=[line for line, _ in LINES])
def test_a_wording_compiles_to_its_rule(line, expected):
    criterion = compiled(line)
    shown = re.sub(r"\[not understood: .*?\](?=$|[ )])", "[?]", describe(criterion.rule))
    assert re.sub(r"\[at a visit: .*?\](?=$|[ )])", "[visit]", shown) == expected
    is_whole = "[?]" not in expected and "[visit]" not in expected
    understood = {"[?]": "none", "[visit]": "visit"}.get(expected, "whole" if is_whole else "part")
    assert criterion.understood == understood


def test_a_lead_in_lends_its_window_to_its_list():
    criterion = compiled("- Any of the following within 6 months:\n  * stroke\n  * gout")
    expected = "has had a stroke in the last 6 months or has had gout in the last 6 months"
    assert describe(criterion.rule) == expected


def test_an_unknown_leaf_keeps_the_words_it_stands_for():
    assert "[not understood: with poor control]" in describe(
        compiled("- Gout with poor control").rule
    )
