"""Lays a task graph out from left to right, a column for each wave."""

from dataclasses import dataclass

from vouchline_contracts.views.team import HandoffRecord, TeamView

WIDTH, HEIGHT, ACROSS, DOWN = 190, 56, 250, 72


@dataclass(frozen=True)
class Node:
    x: int
    y: int
    task: HandoffRecord


@dataclass(frozen=True)
class Graph:
    width: int
    height: int
    nodes: list[Node]
    # SVG paths.
    edges: list[str]


def graph_of(team: TeamView) -> Graph:
    tasks, tallest = {each.task: each for each in team.tasks}, max(map(len, team.waves))
    nodes = {
        name: Node(
            2 + column * ACROSS, 2 + (2 * row + tallest - len(wave)) * DOWN // 2, tasks[name]
        )
        for column, wave in enumerate(team.waves)
        for row, name in enumerate(wave)
    }
    edges = [_edge(nodes[name], node) for node in nodes.values() for name in node.task.waits_for]
    width, height = (len(team.waves) - 1) * ACROSS + WIDTH, (tallest - 1) * DOWN + HEIGHT
    return Graph(width + 4, height + 4, [*nodes.values()], edges)


def _edge(earlier: Node, later: Node) -> str:
    left, right, bend = earlier.x + WIDTH, later.x, (ACROSS - WIDTH) // 2
    start, end = earlier.y + HEIGHT // 2, later.y + HEIGHT // 2
    return f"M{left},{start} C{left + bend},{start} {right - bend},{end} {right},{end}"
