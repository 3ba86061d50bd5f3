"""Finds the records that stand for the same publication."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from vouchline_contracts.views.literature import Work
from vouchline_workflows.research.literature.duplicates.candidates import candidates
from vouchline_workflows.research.literature.duplicates.matching import Verdict, judge
from vouchline_workflows.research.literature.duplicates.traits import traits_of
from vouchline_workflows.research.literature.notices import combined

# Of a larger cluster, only the fullest records are checked for contradictions.
_MOST_CHECKED = 20


@dataclass(frozen=True)
class Pair:
    kept: int
    other: int
    why: str


@dataclass(frozen=True)
class Duplicates:
    # `kept` is the fullest record of its cluster, and never an `other`.
    merges: list[Pair]
    # Between records that are left after merging.
    doubtful: list[Pair]


def duplicates_in(works: Sequence[Work]) -> Duplicates:
    firsts: dict[Work, int] = {}
    original = [firsts.setdefault(_without_id(work), index) for index, work in enumerate(works)]
    traits = {index: traits_of(works[index]) for index in firsts.values()}
    rank = {index: (_fullness(works[index]), -index) for index in traits}

    @cache
    def verdict(one: int, other: int) -> Verdict:
        return judge(traits[one], traits[other]) if one < other else verdict(other, one)

    judged = ((pair, judge(traits[pair[0]], traits[pair[1]])) for pair in candidates(traits))
    links = [(pair, found) for pair, found in judged if found.outcome in ("same", "doubtful")]
    links.sort(key=lambda link: (link[1].outcome != "same", -link[1].weight))

    # Each record's cluster, the fullest first.
    clusters = {index: [index] for index in traits}
    joined_by: dict[int, tuple[int, str]] = {}
    doubts = []
    for (one, other), found in links:
        ours, theirs = clusters[one], clusters[other]
        if ours is theirs:
            continue
        if found.outcome == "doubtful":
            doubts.append((one, other, found.why))
        elif any(
            verdict(a, b).contradicts for a in ours[:_MOST_CHECKED] for b in theirs[:_MOST_CHECKED]
        ):
            doubts.append(
                (one, other, f"{found.why} Other records of the two contradict each other.")
            )
        else:
            joined = sorted(ours + theirs, key=rank.__getitem__, reverse=True)
            clusters.update(dict.fromkeys(joined, joined))
            joined_by.setdefault(one, (other, found.why))
            joined_by.setdefault(other, (one, found.why))

    def why_merged(kept: int, index: int) -> str:
        if kept == index:
            return "The records are identical."
        if (direct := verdict(kept, index)).outcome == "same":
            return direct.why
        through, why = joined_by[index]
        return f'It matches "{works[through].short}", another record of this publication. {why}'

    merges = [
        Pair(kept, index, why_merged(kept, first))
        for index, first in enumerate(original)
        if (kept := clusters[first][0]) != index
    ]
    doubtful = []
    # A pair is left out when others already connect it, so that a book's chapters give few.
    connected = {index: [index] for index in traits}
    for one, other, why in doubts:
        kept, rival = sorted(
            (clusters[one][0], clusters[other][0]), key=rank.__getitem__, reverse=True
        )
        if connected[kept] is not connected[rival]:
            few, many = sorted((connected[kept], connected[rival]), key=len)
            many += few
            connected.update(dict.fromkeys(few, many))
            direct = verdict(kept, rival)
            doubtful.append(Pair(kept, rival, direct.why if direct.outcome == "doubtful" else why))
    return Duplicates(merges, sorted(doubtful, key=lambda pair: (pair.kept, pair.other)))


def unique_works(works: Sequence[Work], merges: Sequence[Pair]) -> list[Work]:
    """The records that are left, each with the fields that only its duplicates had."""
    left = dict(enumerate(works))
    for pair in merges:
        left[pair.kept] = combined(left[pair.kept], left.pop(pair.other))
    return [*left.values()]


def _without_id(work: Work) -> Work:
    """A record that says next to nothing keeps its id, since only that tells it from others."""
    is_bare = len(work.title) < 30 and not any(
        (work.doi, work.pmid, work.authors, work.pages, work.abstract)
    )
    return work if is_bare else work.model_copy(update={"id": ""})


def _fullness(work: Work) -> tuple[bool, bool, int, int]:
    fields = (work.doi, work.pmid, work.authors, work.year, work.journal, work.volume, work.issue)
    filled = sum(map(bool, (*fields, work.pages, work.pmcid, work.types, work.keywords)))
    return bool(work.title), bool(work.abstract), filled, len(work.abstract) + len(work.title)
