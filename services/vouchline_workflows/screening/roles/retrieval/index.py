"""The searchable catalogue: by words and concepts at once, by meaning as trials are embedded."""

import heapq
import threading
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vouchline_clinical.facts import PatientProfile
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.roles.retrieval.documents import document_of
from vouchline_workflows.screening.roles.retrieval.embedder import Embedder, Vector
from vouchline_workflows.screening.roles.retrieval.filters import admitted
from vouchline_workflows.screening.roles.retrieval.fusion import Scores, fused
from vouchline_workflows.screening.roles.retrieval.model_state import LazyModel
from vouchline_workflows.screening.roles.retrieval.presentations import Presentations
from vouchline_workflows.screening.roles.retrieval.query import (
    Sought,
    complaint_query,
    lexical_query,
    sought_for,
    whole_picture,
)
from vouchline_workflows.screening.roles.retrieval.reasons import Reasons, excuse
from vouchline_workflows.screening.roles.retrieval.rows import Rows
from vouchline_workflows.screening.roles.retrieval.text_store import TextStore

__all__ = ["Hit", "Ranking", "TrialIndex"]

# Rounding hides the order in which floats were summed, so equal trials tie.
_SCORE_DIGITS = 4
_LOOKED_AT = 30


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
    # "hybrid", "lexical" or "unranked", and after a colon what held it back, if anything did.
    method: str


class TrialIndex:
    """Thread-safe. `folder` is a disposable cache that one process uses at a time.

    If it is damaged, or was made by another release or terminology, it starts again at revision 0.
    """

    def __init__(self, folder: Path, terms: Terms, embedder: Embedder | None = None) -> None:
        self._terms = terms
        self._presentations = Presentations(terms)
        self._model = LazyModel(embedder)
        self._store = TextStore(folder / "trials", terms.version)
        self._rows = Rows()
        for row, card in self._store.cards():
            self._rows.put(row, card)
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
            by_row = dict(zip(self._rows.numbered(documents), documents.values(), strict=True))
            self._store.commit(by_row, revision)
            with self._viewing:
                self._store.refresh()
                for row, document in by_row.items():
                    self._rows.put(row, document.card)
                self.revision = revision

    def search(
        self,
        profile: PatientProfile,
        top: int,
        *,
        include_closed: bool,
        include_synthetic: bool,
        only: Container[str] | None = None,
    ) -> Ranking:
        """The best `top` of the trials that status, age and sex allow, or none if none matches."""
        sought = sought_for(profile, self._presentations)
        meanings = self._model.embed_query(
            [sought.complaint, whole_picture(sought.problems)],
            [problem.name for problem in sought.problems],
        )
        with self._viewing:
            passed = admitted(
                self._rows.limits,
                profile,
                include_closed=include_closed,
                include_synthetic=include_synthetic,
            )
            rows = np.flatnonzero(passed)
            if only is not None:
                rows = rows[[self._rows.trial_ids[row] in only for row in rows.tolist()]]
            return self._rank(rows, sought, meanings, top)

    def embed_pending(self, limit: int) -> int:
        """Embeds up to `limit` trials, and says how many. 0: done, or there is no model."""
        with self._embedding:
            with self._viewing:
                waiting = [] if self._closed else self._rows.waiting(limit)
                cards = dict(self._store.cards(waiting))
            cache = self._model.for_trials() if cards else None
            if cache is None:
                return 0
            vectors = cache.embed([card.passage for card in cards.values()])
            with self._viewing:
                for (row, card), vector in zip(cards.items(), vectors, strict=True):
                    if self._rows.versions[row] == card.version:
                        self._rows.put_vector(row, vector)
            return len(cards)

    def close(self) -> None:
        """Frees the folder. It doesn't wait for a download or an embedding under way."""
        with self._adding:
            if not self._closed:
                self._closed = True
                self._store.close()

    def _rank(
        self, rows: NDArray[np.intp], sought: Sought, meanings: list[Vector], top: int
    ) -> Ranking:
        if not len(rows):
            return _unranked("no trial passes the filters of status, age, sex and distance")
        if not (sought.problems or sought.complaint):
            return _unranked("the record names no problem to search for")
        queries = (
            lexical_query(sought.problems, self._terms, self._store),
            complaint_query(sought.complaint, self._store),
        )
        lexical, wording = (self._store.scores(query, len(self._rows))[rows] for query in queries)
        embedded = self._rows.embedded[rows] & bool(meanings)
        likeness = self._rows.likeness(rows[embedded], meanings)
        among = partial(self._rows.likeness_among, rows[embedded])
        scores = fused(sought, lexical, wording, embedded, likeness, among).round(_SCORE_DIGITS)

        # Whether anything matches mustn't depend on how few were asked for.
        best = self._best(rows, scores, max(top, _LOOKED_AT))
        cards = dict(self._store.cards(rows[best].tolist()))
        reasons = Reasons(sought, self._terms)
        among_embedded = embedded.cumsum() - 1

        @cache
        def matches(place: int) -> tuple[str, ...]:
            cosines = likeness[among_embedded[place]] if embedded[place] else None
            return reasons.of(cards[rows[place]], cosines)

        if not any(map(matches, best)):
            how = "" if embedded.all() else f" ({self._method(embedded)})"
            return _unranked(f"no trial matches what the record says{how}")
        hits = []
        for place in best[:top]:
            card = cards[rows[place]]
            because = matches(place) or (excuse(card, lexical[place] + wording[place] > 0),)
            hits.append(Hit(card.trial_id, card.version, float(scores[place]), because))
        return Ranking(tuple(hits), self._method(embedded))

    def _best(self, rows: NDArray[np.intp], scores: Scores, top: int) -> list[int]:
        """Places in `rows`. Ties go to trials that accept healthy volunteers, and then by id."""
        cutoff = np.partition(scores, -top)[-top] if 0 < top < len(rows) else -np.inf
        places = np.flatnonzero(scores >= cutoff)
        keys = zip(
            (-scores[places]).tolist(),
            (~self._rows.limits["healthy"][rows[places]]).tolist(),
            map(self._rows.trial_ids.get, rows[places].tolist()),
            places.tolist(),
            strict=True,
        )
        return [place for *_, place in heapq.nsmallest(top, keys)]

    def _method(self, embedded: NDArray[np.bool_]) -> str:
        if not embedded.any():
            return f"lexical: {self._model.lacking}"
        if not embedded.all():
            return f"hybrid: {embedded.sum():,} of {len(embedded):,} trials embedded so far"
        return "hybrid"


def _unranked(why: str) -> Ranking:
    return Ranking((), f"unranked: {why}")
