"""The order in which records are offered for screening."""

from vouchline_contracts.views.literature import Work
from vouchline_workflows.research.literature.ranking import Ranker

WORKS = [
    Work(title="Soil bacteria in vineyards"),
    Work(title="Exercise prevents falls in older adults"),
    Work(title="Bacteria in river soil"),
    Work(),
    Work(title="Balance training", abstract="Older adults had fewer falls."),
]


def test_without_anything_to_go_by_the_order_stays():
    assert Ranker(WORKS).order({}) == [0, 1, 2, 3, 4]


def test_the_hint_leads_at_first():
    assert Ranker(WORKS, hint="fall* AND exercise").order({})[:2] == [1, 4]
    assert Ranker(WORKS, hint="fall* AND exercise").order({0: False})[:2] == [1, 4]


def test_an_included_record_draws_its_like():
    assert Ranker(WORKS).order({1: True})[0] == 4


def test_decisions_outweigh_the_hint():
    assert Ranker(WORKS, hint="adults").order({0: True, 1: False}) == [2, 3, 4]


def test_the_order_of_decisions_does_not_matter():
    ranker = Ranker(WORKS)
    assert ranker.order({0: False, 1: True}) == ranker.order({1: True, 0: False}) == [4, 3, 2]


def test_nothing_to_rank_or_to_learn_from():
    assert Ranker([]).order({}) == []
    assert Ranker(WORKS[:2]).order({0: True, 1: False}) == []
    assert Ranker([Work()] * 4).order({0: True, 1: False}) == [2, 3]
