"""One score from what the words say and what the embeddings say."""

import numpy as np
from numpy.typing import NDArray

from vouchline_services.retrieval.embedder import Vector

__all__ = ["Scores", "fused"]

Scores = NDArray[np.float64]

_WHOLE_PICTURE_WEIGHT = 2.0


def fused(
    lexical: Scores, embedded: NDArray[np.bool_], likeness: Vector, weights: list[float]
) -> Scores:
    """A weighted sum of z-scores.

    `likeness` has a row of cosines for each embedded trial: first to the whole picture, then to
    each of the problems that `weights` weighs.
    """
    scores = _standard(lexical)
    if not embedded.any():
        return scores
    whole_picture = likeness[:, 0].astype(np.float64)
    # The fourth power lets one close match outweigh many loose ones.
    by_problem = np.square(np.square(likeness[:, 1:].clip(min=0), dtype=np.float64)) @ weights
    hybrid = (
        scores[embedded] + _WHOLE_PICTURE_WEIGHT * _standard(whole_picture) + _standard(by_problem)
    )
    if not embedded.all():
        scores[~embedded] = _in_lexical_place(scores[~embedded], scores[embedded], hybrid)
    scores[embedded] = hybrid
    return scores


def _in_lexical_place(waiting: Scores, embedded: Scores, hybrid: Scores) -> Scores:
    """Scores for trials without a vector, which leave each where its words alone would put it.

    One that beats nine in ten embedded trials on words gets the hybrid score that beats nine in
    ten. So having a vector is neither an advantage nor a handicap.
    """
    levels, starts, counts = np.unique(np.sort(embedded), return_index=True, return_counts=True)
    worth = np.add.reduceat(np.sort(hybrid), starts) / counts
    beyond = waiting - waiting.clip(levels[0], levels[-1])
    return np.asarray(np.interp(waiting, levels, worth) + beyond)


def _standard(scores: Scores) -> Scores:
    spread = scores.std() if len(scores) else 0.0
    return (scores - scores.mean()) / spread if spread > 1e-9 else np.zeros_like(scores)
