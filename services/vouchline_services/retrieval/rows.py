"""What a search needs of every trial, held in memory as columns."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from vouchline_services.retrieval.admission import LIMITS, Limits
from vouchline_services.retrieval.embedder import Vector

__all__ = ["Rows"]


class Rows:
    """Not thread-safe."""

    def __init__(self) -> None:
        self.trial_ids: dict[int, str] = {}
        self.versions: dict[int, str] = {}
        self.by_trial: dict[str, int] = {}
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

    @property
    def vectors(self) -> Vector:
        return self._vectors[: len(self)]

    def put(self, row: int, trial_id: str, version: str, limits: Limits) -> None:
        if row >= len(self._limits):
            self._grow(row + max(row // 4, 1024))
        if self.versions.get(row) != version:
            self._embedded[row] = False
        self.trial_ids[row], self.versions[row], self.by_trial[trial_id] = trial_id, version, row
        self._limits[row] = limits

    def put_vector(self, row: int, vector: Vector) -> None:
        if not self._vectors.shape[1]:
            self._vectors = np.zeros((len(self._limits), len(vector)), np.float32)
        self._vectors[row] = vector
        self._embedded[row] = True

    def waiting(self, limit: int) -> list[int]:
        """Rows without a vector. Recruiting trials come first, as most searches want only them."""
        missing, recruiting = ~self.embedded, self.limits["recruiting"]
        rows = np.flatnonzero(missing & recruiting), np.flatnonzero(missing & ~recruiting)
        return [int(row) for row in islice(np.concatenate(rows), limit)]

    def _grow(self, capacity: int) -> None:
        more = capacity - len(self._limits)
        self._limits = np.concatenate([self._limits, np.zeros(more, LIMITS)])
        self._embedded = np.pad(self._embedded, (0, more))
        self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))
