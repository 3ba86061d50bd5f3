"""The embedding model as an index sees it: off, not loaded yet, unavailable or ready."""

import logging
import math
import time

from vouchline_services.retrieval.embedder import Embedder, ModelUnavailable, Vector
from vouchline_services.retrieval.vector_cache import VectorCache
from vouchline_shared.paths import cache_dir

__all__ = ["LazyModel"]

log = logging.getLogger(__name__)

_RETRY_SECONDS = 600


class LazyModel:
    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._cache: VectorCache | None = None
        self._failed_at = -math.inf
        # Why the model isn't in use; None once it is.
        self.lacking: str | None = (
            "the embedding model is not loaded yet" if embedder else "embeddings are turned off"
        )

    def for_trials(self) -> VectorCache | None:
        """Loads the model if need be, which may take a download. One caller at a time."""
        due = time.monotonic() - self._failed_at >= _RETRY_SECONDS
        if self._embedder and self._cache is None and due:
            self._load(self._embedder)
        return self._cache

    def embed_query(self, texts: list[str]) -> list[Vector]:
        """Nothing until the model is loaded. A patient's terms never reach the disk."""
        if self._embedder is None or self.lacking:
            return []
        return [self._embedder.embed(text) for text in texts]

    def _load(self, embedder: Embedder) -> None:
        try:
            fingerprint = embedder.load()
        except ModelUnavailable as error:
            if self._failed_at == -math.inf:
                log.warning("Ranking by words alone: %s", error)
            self._failed_at = time.monotonic()
            self.lacking = "the embedding model is unavailable"
        else:
            self._cache = VectorCache(cache_dir() / "embeddings" / f"{fingerprint}.db", embedder)
            self.lacking = None
