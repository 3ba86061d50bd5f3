from datetime import date

from vouchline_example.models import GRAPH, Findings, Request, Schedule, Visit
from vouchline_example.plugin import PLUGIN
from vouchline_sdk.testing import Harness


def due_on_a_saturday(window):
    visit = Visit(name="Week 1", day=5, window=window)
    return Request(participant="P-014", baseline=date(2027, 3, 1), visits=[visit])


async def test_a_visit_moves_to_the_friday_and_a_person_approves():
    async with Harness(PLUGIN) as harness:
        run = await harness.start(GRAPH, due_on_a_saturday(window=1))
        assert run.status == "paused_for_human_review"
        assert harness.artifact(run, Schedule).appointments[0].day == date(2027, 3, 5)
        assert (await harness.decide(run, approved=True)).status == "approved"


async def test_a_visit_outside_its_window_blocks_the_run():
    async with Harness(PLUGIN) as harness:
        run = await harness.start(GRAPH, due_on_a_saturday(window=0))
        assert run.status == "blocked"
        assert "outside its window" in harness.artifact(run, Findings).faults[0]
