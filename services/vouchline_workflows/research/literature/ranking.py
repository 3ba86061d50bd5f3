"""Orders records for screening, learning from the decisions made so far."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vouchline_contracts.views.literature import Work

_Numbers = NDArray[np.float64]
_Indexes = NDArray[np.intp]

_WORD = re.compile(r"[^\W_]{2,}")
_PENALTY = 5.0
_MOST_STEPS = 25


@dataclass(frozen=True)
class _Rows:
    """A sparse matrix. Every row has at least one entry."""

    starts: _Indexes
    lengths: _Indexes
    columns: _Indexes
    values: _Numbers
    width: int

    def times(self, weights: _Numbers) -> _Numbers:
        return np.add.reduceat(self.values * weights.take(self.columns), self.starts)

    def summed(self, shares: _Numbers) -> _Numbers:
        spread = self.values * shares.repeat(self.lengths)
        return np.asarray(np.bincount(self.columns, spread, self.width), dtype=np.float64)

    def only(self, rows: _Indexes) -> "_Rows":
        lengths = self.lengths[rows]
        starts = lengths.cumsum() - lengths
        entries = np.arange(lengths.sum()) + (self.starts[rows] - starts).repeat(lengths)
        return _Rows(starts, lengths, self.columns[entries], self.values[entries], self.width)


class Ranker:
    """A linear classifier on TF-IDF of words, with balanced classes."""

    def __init__(self, works: Sequence[Work], hint: str = "") -> None:
        self._size = len(works)
        # The hint is the last row, and counts as one included record.
        self._rows = _features([*map(_terms, works), _terms(Work(abstract=hint))])
        self._has_hint = bool(_WORD.search(hint))

    def order(self, decided: Mapping[int, bool]) -> list[int]:
        """The undecided records, the most likely to be included first."""
        known = np.array(sorted(decided), dtype=np.intp)
        included = np.array([decided[each] for each in known.tolist()], dtype=bool)
        undecided = np.setdiff1d(np.arange(self._size), known)
        has_both = included.any() and not included.all()
        if self._has_hint:
            known, included = np.append(known, self._size), np.append(included, True)
        if has_both:
            weights = _fit(self._rows.only(known), included)
        elif included.any():
            weights = self._rows.only(known).summed(included.astype(np.float64))
        else:
            return [int(each) for each in undecided]
        scores = self._rows.times(weights)[undecided]
        return [int(each) for each in undecided[np.argsort(-scores, kind="stable")]]


def _terms(work: Work) -> Counter[str]:
    text = " ".join((work.title, work.title, work.abstract, *work.keywords, *work.types))
    words = _WORD.findall(text.casefold())
    return Counter(each.removesuffix("s") if len(each) > 3 else each for each in words)


def _features(documents: list[Counter[str]]) -> _Rows:
    # Column 0 weighs nothing, and keeps rows from being empty.
    numbers = {"": 0}
    columns, counts = [], []
    for each in documents:
        columns += [0, *(numbers.setdefault(term, len(numbers)) for term in each)]
        counts += [1, *each.values()]
    places = np.array(columns, dtype=np.intp)
    rarity = 1 + np.log(len(documents) / np.bincount(places))
    rarity[0] = 0
    lengths = np.array([len(each) + 1 for each in documents], dtype=np.intp)
    starts = lengths.cumsum() - lengths
    values = (1 + np.log(counts)) * rarity[places]
    norms = np.maximum(np.sqrt(np.add.reduceat(values**2, starts)), 1e-9)
    return _Rows(starts, lengths, places, values / norms.repeat(lengths), len(numbers))


def _fit(rows: _Rows, included: NDArray[np.bool_]) -> _Numbers:
    """Ridge regression with an intercept, by conjugate gradients."""
    shares = np.where(included, 0.5 / included.sum(), 0.5 / (~included).sum())
    importance = shares * len(included)

    def curvature(direction: _Numbers) -> _Numbers:
        scores = rows.times(direction)
        return rows.summed(importance * (scores - shares @ scores)) + _PENALTY * direction

    residual = rows.summed(np.where(included, importance, -importance))
    weights, direction = np.zeros(rows.width), residual.copy()
    left = at_first = residual @ residual
    for _ in range(_MOST_STEPS):
        if left <= 1e-5 * at_first:
            break
        bent = curvature(direction)
        step = left / (direction @ bent)
        weights += step * direction
        residual -= step * bent
        before, left = left, residual @ residual
        direction = residual + left / before * direction
    return weights
