"""Lays vital signs out as small charts."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from vouchline_clinical.fhir.times import read_moment
from vouchline_workflows.handover.models.api import zone_named
from vouchline_workflows.handover.models.summary import Item, Point, Summary

WIDTH, HEIGHT, MARGIN = 220, 54, 6


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    point: Point
    item: Item


@dataclass(frozen=True)
class Trend:
    """Oldest first. Readings in different units are never on one line."""

    dots: list[Dot]
    lowest: float
    highest: float


def trends_of(summary: Summary) -> list[Trend]:
    zone = zone_named(summary.timezone)
    series: dict[tuple[str, str], list[tuple[datetime, Point, Item]]] = defaultdict(list)
    for item in summary.sections["vitals"].items:
        if "earlier" not in item.flags and (moment := read_moment(item.effective_time, zone)):
            for point in item.points:
                series[point.code, point.unit].append((moment.earliest, point, item))
    return [_trend(readings, summary) for readings in series.values()]


def uncharted(summary: Summary) -> list[Item]:
    """The latest of a vital sign where no chart has it, such as "<90" or a pressure in words."""
    zone = zone_named(summary.timezone)
    latest = {each.display: each for each in summary.sections["vitals"].items if each.value}
    return [
        each
        for each in latest.values()
        if "earlier" in each.flags or not (each.points and read_moment(each.effective_time, zone))
    ]


def _trend(readings: list[tuple[datetime, Point, Item]], summary: Summary) -> Trend:
    numbers = [point.number for _, point, _ in readings]
    lowest, highest = min(numbers), max(numbers)

    def dot(time: datetime, point: Point, item: Item) -> Dot:
        along = max((time - summary.window_start) / (summary.cutoff_time - summary.window_start), 0)
        down = (highest - point.number) / (highest - lowest) if highest > lowest else 0.5
        x, y = along * (WIDTH - 2 * MARGIN), down * (HEIGHT - 2 * MARGIN)
        return Dot(round(MARGIN + x, 1), round(MARGIN + y, 1), point, item)

    return Trend([dot(*each) for each in readings], lowest, highest)
