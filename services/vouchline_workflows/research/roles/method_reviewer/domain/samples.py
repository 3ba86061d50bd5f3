"""Are the samples independent: not copies, not of one subject, not in two sets?"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from vouchline_shared.prose import some_of
from vouchline_workflows.research.roles.method_reviewer.domain.findings import (
    CheckResults,
    blocked,
    doubted,
)
from vouchline_workflows.research.study.artifacts import AnalysisPlan, Prepared
from vouchline_workflows.research.study.columns import SUBJECT
from vouchline_workflows.research.study.frames import Matrix, counts_of

Columns = Mapping[str, Sequence[str]]
_DISCOVERY, _VALIDATION = (
    re.compile(r"(?i)discovery|train"),
    re.compile(r"(?i)validat|replicat|test"),
)
_COMPARED_GENES, _ENOUGH_GENES, _LOW_COUNT = 2000, 50, 20


def sets_column(columns: Columns) -> str | None:
    """The one that parts discovery from validation."""
    for name, cells in columns.items():
        if any(map(_DISCOVERY.match, cells)) and any(map(_VALIDATION.match, cells)):
            return name
    return None


def shared_between_sets(prepared: Prepared) -> CheckResults:
    if prepared.sheet is None:
        return
    sheet, pairs = prepared.sheet, []
    telling = [sheet.id_column, *filter(SUBJECT.fullmatch, sheet.columns)]
    if name := sets_column(sheet.columns):
        for column in telling:
            rows = [*zip(sheet.columns[column], sheet.columns[name], strict=True)]
            first, second = (
                {v for v, s in rows if kind.match(s)} for kind in (_DISCOVERY, _VALIDATION)
            )
            pairs.append((column, first & second))
    if other := prepared.validation_sheet:
        pairs.append((sheet.id_column, {*sheet.ids} & {*other.ids}))
        pairs += [(c, {*sheet.columns[c]} & {*other.columns.get(c, ())}) for c in telling[1:]]
    for column, shared in pairs:
        if shared := shared - {""}:
            yield blocked(
                f"The discovery and validation sets share {column} {some_of(sorted(shared))}."
                " Validation needs samples and subjects of its own."
            )


def pairing(plan: AnalysisPlan, columns: Columns) -> CheckResults:
    groups = plan.groups
    tested = plan.contrast[0] if plan.contrast else None
    # A subject that is a whole group is no less repeated for that.
    modelled = [each.values for each in plan.variables if each.levels and each.name != tested]
    for name, cells in columns.items() if groups else ():
        in_groups: dict[str, Counter[str]] = defaultdict(Counter)
        for cell, group in zip(cells, groups, strict=True):
            in_groups[cell][group] += 1
        in_groups.pop("", None)
        is_named = bool(SUBJECT.fullmatch(name)) and len(in_groups) > 1
        one_of_each = Counter(dict.fromkeys(groups, 1))
        looks_paired = len(in_groups) > 2 and all(
            each == one_of_each for each in in_groups.values()
        )
        is_modelled = any(
            len({*zip(each, cells, strict=True)}) == len({*each}) for each in modelled
        )
        if (
            is_modelled
            or name == tested
            or re.match(r"(?i)(?:bio\w*[ _.]?)?rep", name)
            or not (is_named or looks_paired)
        ):
            continue
        if any(len(each) > 1 for each in in_groups.values()):
            yield doubted(
                f"The samples are paired by {name}, which the design ignores. Add it:"
                f" ~ {name} + {plan.formula[2:]}"
            )
        elif repeated := [cell for cell, each in in_groups.items() if each.total() > 1]:
            yield doubted(
                f"Several samples have {name} {some_of(repeated)}, so they aren't independent"
                f" replicates. Sum each one's counts."
            )


def duplicated(prepared: Prepared) -> CheckResults:
    counts, names = counts_of(prepared), prepared.samples
    spreads = _spreads(counts)
    usual = np.median([*spreads.values()]) if spreads else 0
    for first, second in itertools.combinations(range(len(names)), 2):
        both, spread = f"{names[first]} and {names[second]}", spreads.get((first, second), np.inf)
        is_suspect = not spreads or spread < 0.01
        if is_suspect and np.array_equal(counts[:, first], counts[:, second]):
            yield blocked(
                f"{both} have identical counts: one is a duplicate. Correct or exclude it."
            )
        elif spread < 0.4:
            yield blocked(
                f"{both} differ less than chance allows: one is a duplicate of the other."
                f" Exclude it."
            )
        elif spread < 1.15 and usual > 3:
            yield doubted(
                f"{both} differ only as two readings of one library do."
                f" If they are duplicates, sum them."
            )


def _spreads(counts: Matrix) -> dict[tuple[int, int], float]:
    """For each pair, the variance between the two as a multiple of counting noise."""
    rows = np.flatnonzero(counts.min(axis=1) >= _LOW_COUNT)
    if len(rows) < _ENOUGH_GENES:
        rows = np.flatnonzero(counts.mean(axis=1) >= _LOW_COUNT)
    if len(rows) < _ENOUGH_GENES:
        return {}
    kept = counts[rows[:: len(rows) // _COMPARED_GENES + 1]] + 1e-9
    found: dict[tuple[int, int], float] = {}
    for first in range(kept.shape[1] - 1):
        own, others = kept[:, [first]], kept[:, first + 1 :]
        together = own + others
        share = own.sum() / together.sum(axis=0)
        squares = (own - together * share) ** 2 / (together * share * (1 - share))
        found |= {
            (first, first + 1 + n): float(each) for n, each in enumerate(squares.mean(axis=0))
        }
    return found
