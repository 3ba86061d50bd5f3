"""One score from the lexical and the semantic one."""

import numpy as np
from numpy.typing import NDArray

__all__ = ["Scores", "fused"]

Scores = NDArray[np.float64]

_SEMANTIC_WEIGHT = 2.0


def fused(lexical: Scores, semantic: Scores, embedded: NDArray[np.bool_]) -> Scores:
    """Weighted z-scores. `semantic` means nothing where a trial isn't embedded.

    In a partly embedded catalogue, the embedded trials only trade their lexical places among
    themselves. So having a vector neither helps nor harms a trial against one that has none.
    """
    if embedded.all():
        return _standard(lexical) + _SEMANTIC_WEIGHT * _standard(semantic)
    scores = _standard(lexical)
    rows = np.flatnonzero(embedded)
    hybrid = scores[rows] + _SEMANTIC_WEIGHT * _standard(semantic[rows])
    scores[rows[np.argsort(hybrid, kind="stable")]] = np.sort(scores[rows])
    return scores


def _standard(scores: Scores) -> Scores:
    spread = scores.std() if len(scores) else 0.0
    return (scores - scores.mean()) / spread if spread > 1e-9 else np.zeros_like(scores)
