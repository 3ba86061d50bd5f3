"""The embedding model as an index sees it: off, not loaded yet, unavailable or ready."""

import logging
import math
import time
from collections.abc import Callable
from functools import lru_cache

from vouchline_shared.paths import cache_dir
from vouchline_workflows.screening.roles.retrieval.embedder import (
    Embedder,
    ModelUnavailable,
    Vector,
)
from vouchline_workflows.screening.roles.retrieval.vector_cache import VectorCache

__all__ = ["LazyModel"]

log = logging.getLogger(__name__)

_NOT_YET = "the trials are not embedded yet"
_RETRY_SECONDS = 600
_REMEMBERED_QUERIES = 4096


class LazyModel:
    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._cache: VectorCache | None = None
        self._embed_query: Callable[[str], Vector] | None = None
        self._failed_at = -math.inf
        # Why no trial has a vector, for as long as none has.
        self.lacking = _NOT_YET if embedder else "embeddings are turned off"

    def for_trials(self) -> VectorCache | None:
        """Loads the model if need be, which may take a download. One caller at a time."""
        due = time.monotonic() - self._failed_at >= _RETRY_SECONDS
        if self._embedder and self._cache is None and due:
            self._load(self._embedder)
        return self._cache

    def embed_query(self, own: list[str], common: list[str]) -> list[Vector]:
        """Nothing until the model is loaded. None reach the disk, and `own` aren't remembered."""
        if not (self._embedder and self._embed_query):
            return []
        return [*map(self._embedder.embed, own), *map(self._embed_query, common)]

    def _load(self, embedder: Embedder) -> None:
        try:
            fingerprint = embedder.load()
        except ModelUnavailable as error:
            if self._failed_at == -math.inf:
                log.warning("Ranking by words alone: %s", error)
            self._failed_at = time.monotonic()
            self.lacking = "the embedding model is unavailable"
        else:
            self.lacking = _NOT_YET
            self._cache = VectorCache(cache_dir() / "embeddings" / f"{fingerprint}.db", embedder)
            self._embed_query = lru_cache(_REMEMBERED_QUERIES)(embedder.embed)
