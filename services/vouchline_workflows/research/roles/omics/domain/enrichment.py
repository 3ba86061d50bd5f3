"""Over-representation of gene sets among the genes that differ, against those that were tested."""

from collections.abc import Iterable, Mapping
from typing import Literal

from scipy import stats

from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import text_of
from vouchline_workflows.research.messages import unversioned
from vouchline_workflows.research.study.artifacts import Enriched
from vouchline_workflows.research.tables import unpacked

SMALLEST, LARGEST = 5, 500
Direction = Literal["higher", "lower"]
_DIRECTIONS: tuple[Direction, ...] = ("higher", "lower")


def read_gmt(content: bytes, genes: Iterable[str] = ()) -> dict[str, set[str]]:
    """`genes` are the study's, by which a file with no descriptions is known."""
    sets: dict[str, set[str]] = {}
    known, undescribed = {*map(_plain, genes)}, 0
    for number, line in enumerate(text_of(unpacked(content)).split("\n"), 1):
        name, *cells = (" ".join(each.split()).strip('"') for each in line.split("\t"))
        if not (name or any(cells)) or line.startswith("#"):
            continue
        if not cells:
            raise InputError(f"line {number} should be a name, a description and genes, with tabs")
        members = {*filter(None, cells[1:])}
        if members and sets.setdefault(name, members) != members:
            raise InputError(f"line {number} has a second set called {name}; rename one")
        undescribed += _plain(cells[0]) in known and _plain(cells[0]) not in name.upper()
    if not sets:
        raise InputError("it holds no gene set")
    if undescribed > len(sets) / 2:
        raise InputError("its second column holds genes; put a description there, or nothing")
    return sets


def enriched(sets: Mapping[str, set[str]], calls: Mapping[str, Direction | None]) -> list[Enriched]:
    """`calls` has every tested gene. The most significant set comes first."""
    # As written comes first: a fly's Dl and dl are two genes.
    loosely = {_plain(gene): gene for gene in calls}
    members = {
        name: sorted({e if e in calls else loosely.get(_plain(e), "") for e in genes} - {""})
        for name, genes in sets.items()
    }
    members = {name: genes for name, genes in members.items() if SMALLEST <= len(genes) <= LARGEST}
    if not members:
        example = next(iter(calls), "")
        raise InputError(
            f"no set has {SMALLEST} to {LARGEST} tested genes, with ids like {example}"
        )
    tests = [
        (name, direction, tuple(each for each in genes if calls[each] == direction))
        for name, genes in members.items()
        for direction in _DIRECTIONS
    ]
    drawn = {each: [*calls.values()].count(each) for each in _DIRECTIONS}
    pvalues = stats.hypergeom.sf(
        [len(hits) - 1 for _, _, hits in tests],
        len(calls),
        [len(members[name]) for name, _, _ in tests],
        [drawn[direction] for _, direction, _ in tests],
    ).clip(0, 1)
    found = [
        Enriched(
            gene_set=name, direction=way, size=len(members[name]), genes=hits, pvalue=p, padj=padj
        )
        for (name, way, hits), p, padj in zip(
            tests, pvalues, stats.false_discovery_control(pvalues), strict=True
        )
    ]
    return sorted(found, key=lambda each: (each.pvalue, each.gene_set))


def _plain(gene: str) -> str:
    return unversioned(gene).upper()
