"""Several people's judgements of one thing. Each replaces only their own, or what they resolve."""

from collections.abc import Iterable, Iterator, Sequence

from vouchline_contracts.model import content_digest
from vouchline_workflows.research.literature.judgements import Disagreement, Opinion

UNDECIDED = "undecided"


def held(opinions: Sequence[Opinion]) -> list[Opinion]:
    """Those that still count. Both lists have the oldest first."""
    overruled = {place for each in opinions for place in each.judgement.overrules}
    latest = {each.judgement.reviewer: each for each in opinions}
    decided = {each.judgement.reviewer for each in opinions if each.says != UNDECIDED}
    found: list[Opinion] = []
    for each in sorted(latest.values(), key=lambda one: one.place):
        # Undoing withdraws one's own decision. With none to withdraw, it disputes another's.
        is_void = each.says == UNDECIDED and (each.judgement.reviewer in decided or not found)
        if not (is_void or each.place in overruled):
            found.append(each)
    return found


def differ(opinions: Sequence[Opinion]) -> bool:
    return len({each.says.casefold() for each in opinions}) > 1


def disagreements(opinions: Sequence[Opinion], about: str, row: str = "") -> Iterator[Disagreement]:
    """Those that were resolved, and then the one that is open."""
    ends = [at for at, each in enumerate(opinions) if each.judgement.overrules]
    for end in (*ends, len(opinions)):
        if differ(sides := held(opinions[:end])):
            yield Disagreement(
                id=content_digest([about, [(e.place, e.says) for e in sides]])[:8],
                about=about,
                record=sides[0].judgement.call.record,
                row=row,
                sides=tuple(sides),
                resolution=opinions[end] if end < len(opinions) else None,
            )


def unresolved(found: Iterable[Disagreement]) -> list[Disagreement]:
    return [each for each in found if each.resolution is None]
