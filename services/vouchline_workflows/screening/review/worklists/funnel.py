"""Counts, for each criterion, the patients that it removes or leaves open."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vouchline_contracts.views.protocols import wording
from vouchline_contracts.views.rules import ALIVE, Criterion
from vouchline_workflows.screening.models.worklists import FunnelStep
from vouchline_workflows.screening.review.worklists.summary import OPEN, PASSES, PRESUMED, RULES_OUT


class Member(NamedTuple):
    # The digest of the criteria that the letters are of.
    criteria: str
    letters: str
    only_obstacle: int | None


def funnel(
    criteria: Sequence[Criterion],
    members: Sequence[Member],
    compiled: Mapping[str, Sequence[Criterion]],
) -> list[FunnelStep]:
    """In the protocol's order, after a step for deaths if there are any."""
    steps = (*criteria, ALIVE)
    aligned = _aligned(steps, members, compiled)
    rows = [letters for letters, _ in aligned]
    only = Counter(position for _, position in aligned)
    first = Counter(len(criteria) if row[-1] == RULES_OUT else row.find(RULES_OUT) for row in rows)
    everyone, left = "".join(rows), "".join(row for row in rows if RULES_OUT not in row)
    positions = [len(criteria)] * bool(first[len(criteria)]) + [*range(len(criteria))]
    found, remaining = [], len(rows)
    for position in positions:
        remaining -= first[position]
        of_those_left = left[position :: len(steps)]
        found.append(
            FunnelStep(
                criterion=position,
                kind=steps[position].kind,
                text=steps[position].text,
                rules_out=everyone[position :: len(steps)].count(RULES_OUT),
                removes=first[position],
                remaining=remaining,
                open=of_those_left.count(OPEN),
                presumed=of_those_left.count(PRESUMED),
                one_away=only[position],
            )
        )
    return found


def _aligned(
    steps: Sequence[Criterion],
    members: Sequence[Member],
    compiled: Mapping[str, Sequence[Criterion]],
) -> list[tuple[str, int | None]]:
    """A letter for each step. An earlier release may have split the same text otherwise."""
    wanted = [wording(step) for step in steps]
    places: dict[str, list[int | None]] = {}
    for digest, criteria in compiled.items():
        own = [wording(each) for each in (*criteria, ALIVE)]
        if own != wanted:
            places[digest] = [own.index(each) if each in own else None for each in wanted]
    aligned = []
    for digest, letters, only in members:
        letters = letters.ljust(len(compiled[digest]) + 1, PASSES)
        if moved := places.get(digest):
            letters = "".join(OPEN if place is None else letters[place] for place in moved)
            only = moved.index(only) if only is not None and only in moved else None
        aligned.append((letters, only))
    return aligned
