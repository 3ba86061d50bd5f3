"""The searchable catalogue: by words and concepts at once, by meaning as trials are embedded."""

import heapq
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vouchline_contracts.facts import PatientProfile
from vouchline_contracts.trials import Trial
from vouchline_services.retrieval.admission import admitted
from vouchline_services.retrieval.documents import document_of
from vouchline_services.retrieval.embedder import Embedder
from vouchline_services.retrieval.fusion import Scores, fused
from vouchline_services.retrieval.model_state import LazyModel
from vouchline_services.retrieval.query import lexical_query, sought_for
from vouchline_services.retrieval.rows import Rows
from vouchline_services.retrieval.text_store import TextStore
from vouchline_shared.clinical.terms.vocabulary import Terms

__all__ = ["Hit", "Ranking", "TrialIndex"]


@dataclass(frozen=True)
class Hit:
    trial_id: str
    trial_version: str
    # Comparable within one ranking only.
    score: float
    because: tuple[str, ...]


@dataclass(frozen=True)
class Ranking:
    hits: tuple[Hit, ...]
    method: str


class TrialIndex:
    """Thread-safe. `folder` is a disposable cache that one process uses at a time.

    If it is damaged, or was made by another release or terminology, it starts again at revision 0.
    """

    def __init__(self, folder: Path, terms: Terms, embedder: Embedder | None = None) -> None:
        self._terms = terms
        self._model = LazyModel(embedder)
        self._store = TextStore(folder / "trials", terms.version)
        self._rows = Rows()
        for trial in self._store.trials():
            self._rows.put(*trial)
        self.revision = self._store.revision
        # Slow work holds only its own lock. `_viewing` keeps the store and the rows in step.
        self._adding = threading.Lock()
        self._embedding = threading.Lock()
        self._viewing = threading.Lock()
        self._closed = False

    def add(self, trials: Iterable[Trial], revision: int) -> None:
        """Replaces by `trial_id`. The trials are on disk and searchable on return."""
        documents = {trial.trial_id: document_of(trial, self._terms) for trial in trials}
        with self._adding:
            known = self._rows.by_trial
            new = (trial_id for trial_id in documents if trial_id not in known)
            fresh = {trial_id: row for row, trial_id in enumerate(new, len(known))}
            by_row = {
                fresh[key] if key in fresh else known[key]: documents[key] for key in documents
            }
            self._store.commit(by_row, revision)
            with self._viewing:
                self._store.refresh()
                for row, document in by_row.items():
                    self._rows.put(row, document.trial_id, document.version, document.limits)
                self.revision = revision

    def search(
        self, profile: PatientProfile, top: int, *, include_closed: bool, include_synthetic: bool
    ) -> Ranking:
        sought = sought_for(profile, self._terms)
        meaning = self._model.embed_query([", ".join(each.name for each in sought)])
        with self._viewing:
            rows = self._rows
            passed = admitted(
                rows.limits,
                profile,
                include_closed=include_closed,
                include_synthetic=include_synthetic,
            )
            lexical = self._store.scores(lexical_query(sought), len(rows))
            embedded = rows.embedded & bool(meaning)
            semantic = rows.vectors @ meaning[0] if embedded.any() else np.zeros(len(rows))
            scores = fused(lexical, semantic.astype(np.float64), embedded)
            because = ("Open to the patient's age and sex",)
            hits = tuple(
                Hit(rows.trial_ids[row], rows.versions[row], float(scores[row]), because)
                for row in self._best(scores, np.flatnonzero(passed), top)
            )
            lacking = self._model.lacking
            return Ranking(hits, f"lexical: {lacking}" if lacking else "hybrid")

    def embed_pending(self, limit: int) -> int:
        """Embeds up to `limit` trials, and says how many. 0: done, or there is no model."""
        with self._embedding:
            with self._viewing:
                waiting = [] if self._closed else self._rows.waiting(limit)
                versions = [self._rows.versions[row] for row in waiting]
                passages = self._store.passages(waiting)
            cache = self._model.for_trials() if waiting else None
            if cache is None:
                return 0
            vectors = cache.embed([passages[row] for row in waiting])
            with self._viewing:
                for row, version, vector in zip(waiting, versions, vectors, strict=True):
                    if self._rows.versions[row] == version:
                        self._rows.put_vector(row, vector)
            return len(waiting)

    def close(self) -> None:
        """Frees the folder. It doesn't wait for a download or an embedding under way."""
        with self._adding:
            if not self._closed:
                self._closed = True
                self._store.close()

    def _best(self, scores: Scores, rows: NDArray[np.intp], top: int) -> list[int]:
        if 0 < top < len(rows):
            rows = rows[scores[rows] >= np.partition(scores[rows], -top)[-top]]
        trial_ids = self._rows.trial_ids
        return heapq.nsmallest(top, rows.tolist(), key=lambda row: (-scores[row], trial_ids[row]))
