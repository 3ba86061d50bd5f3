"""Draws a review's PRISMA 2020 flow diagram."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from vouchline_contracts.views.literature import Flow
from vouchline_workflows.research.roles.provenance import rendering

LINE, PADDING, GAP = 19, 12, 30
_CHARACTERS = 42


@dataclass(frozen=True)
class Row:
    top: int
    height: int
    # The records that go on, and those that leave.
    main: list[str]
    aside: list[str]


def diagram_of(flow: Flow) -> bytes:
    removed = {"Duplicates": flow.duplicates}
    removed |= {"Unreadable": flow.unreadable} if flow.unreadable else {}
    removed |= {"Not screened": flow.not_screened} if flow.not_screened else {}
    abstracts = {"Read only as abstracts": flow.abstract_only} if flow.abstract_only else {}
    boxes: tuple[tuple[list[str], list[str]], ...] = (
        (
            _summed("Records identified", flow.identified),
            _summed("Removed before screening", removed),
        ),
        (_box("Records screened", flow.screened), _box("Records excluded", flow.excluded)),
        (
            _box("Reports sought for retrieval", flow.sought),
            _box("Reports not retrieved", flow.not_retrieved),
        ),
        (
            _box("Reports assessed for eligibility", flow.assessed),
            _summed("Reports excluded", flow.excluded_reports),
        ),
        (_box("Reports included in the review", flow.included, abstracts), []),
    )
    rows, top = [], 1
    for main, aside in boxes:
        rows.append(Row(top, 2 * PADDING + LINE * max(len(main), len(aside)), main, aside))
        top += rows[-1].height + GAP
    return rendering.report("flow.svg", rows=rows, line=LINE, padding=PADDING, gap=GAP)


def _summed(title: str, parts: Mapping[str, int]) -> list[str]:
    return _box(title, sum(parts.values()), parts)


def _box(title: str, number: int, parts: Mapping[str, int] | None = None) -> list[str]:
    lines = (
        f"{name} (n\u00a0=\u00a0{n:,})" for name, n in [(title, number), *(parts or {}).items()]
    )
    return [next(lines), *(one for each in lines for one in textwrap.wrap(each, _CHARACTERS))]
