"""What a search needs of every trial, held in memory as columns."""

from collections.abc import Iterable
from itertools import count

import numpy as np
from numpy.typing import NDArray

from vouchline_workflows.screening.roles.retrieval.documents import Card
from vouchline_workflows.screening.roles.retrieval.embedder import Vector
from vouchline_workflows.screening.roles.retrieval.filters import LIMITS

__all__ = ["Rows"]

_BLOCK_ROWS = 2048


class Rows:
    """Not thread-safe."""

    def __init__(self) -> None:
        self.trial_ids: dict[int, str] = {}
        self.versions: dict[int, str] = {}
        self._by_trial: dict[str, int] = {}
        self._limits = np.zeros(0, LIMITS)
        self._embedded = np.zeros(0, np.bool_)
        self._vectors: Vector = np.zeros((0, 0), np.float32)

    def __len__(self) -> int:
        return len(self.trial_ids)

    @property
    def limits(self) -> NDArray[np.void]:
        return self._limits[: len(self)]

    @property
    def embedded(self) -> NDArray[np.bool_]:
        return self._embedded[: len(self)]

    def numbered(self, trial_ids: Iterable[str]) -> list[int]:
        """The row that each has, or would get."""
        unused = count(len(self))
        return [self._by_trial[key] if key in self._by_trial else next(unused) for key in trial_ids]

    def put(self, row: int, card: Card) -> None:
        if row >= len(self._limits):
            self._grow(row + max(row // 4, 1024))
        if self.versions.get(row) != card.version:
            self._embedded[row] = False
        self._by_trial[card.trial_id] = row
        self.trial_ids[row] = card.trial_id
        self.versions[row] = card.version
        self._limits[row] = card.limits

    def put_vector(self, row: int, vector: Vector) -> None:
        if not self._vectors.shape[1]:
            self._vectors = np.zeros((len(self._limits), len(vector)), np.float32)
        self._vectors[row] = vector
        self._embedded[row] = True

    def likeness(self, rows: NDArray[np.intp], vectors: list[Vector]) -> Vector:
        """The cosine of each of these embedded rows to each vector."""
        cosines = np.empty((len(rows), len(vectors)), np.float32)
        columns = np.transpose(vectors)
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            cosines[block] = self._vectors[rows[block]] @ columns
        return cosines

    def likeness_among(self, rows: NDArray[np.intp], places: NDArray[np.intp]) -> Vector:
        """Each row's mean cosine to the rows at `places` in the same array."""
        return self.likeness(rows, [self._vectors[rows[places]].mean(axis=0)])[:, 0]

    def waiting(self, limit: int) -> list[int]:
        """Rows without a vector. Recruiting trials come first, as most searches want only them."""
        missing, recruiting = ~self.embedded, self.limits["recruiting"]
        rows = np.flatnonzero(missing & recruiting), np.flatnonzero(missing & ~recruiting)
        return [int(row) for row in np.concatenate(rows)[:limit]]

    def _grow(self, capacity: int) -> None:
        more = capacity - len(self._limits)
        self._limits = np.concatenate([self._limits, np.zeros(more, LIMITS)])
        self._embedded = np.pad(self._embedded, (0, more))
        self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))
