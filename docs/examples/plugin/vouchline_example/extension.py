"""Lets the review service start the workflow from a file, and show its runs."""

from pathlib import Path

from vouchline_example.models import GRAPH, Request
from vouchline_sdk.review import Extension, Hooks


class ScheduleHooks(Hooks):
    graph = GRAPH
    request = Request
    page = "visit_schedule.html"


EXTENSION = Extension(
    workflows={GRAPH.name: ScheduleHooks}, templates=Path(__file__).with_name("templates")
)
