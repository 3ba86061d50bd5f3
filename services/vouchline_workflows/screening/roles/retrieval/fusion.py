"""One score from what the words say and what the embeddings say."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from vouchline_workflows.screening.roles.retrieval.embedder import Vector
from vouchline_workflows.screening.roles.retrieval.query import Sought

__all__ = ["Scores", "fused"]

Scores = NDArray[np.float64]

# A complaint that is the whole record weighs this much, by its words and by its meaning.
_COMPLAINT_WEIGHT = 2.0
_COMPLAINT_MEANING_WEIGHT = 5.0
# Such a complaint repeats its problems. Counted in full again, a symptom that has a term would
# drown the telling words that have none.
_REPEATED = 0.5
_WHOLE_PICTURE_WEIGHT = 2.0
_LEADERS = 5
_LEADERS_WEIGHT = 2.0


def fused(
    sought: Sought,
    by_problems: Scores,
    by_complaint: Scores,
    embedded: NDArray[np.bool_],
    likeness: Vector,
    likeness_to_trials: Callable[[NDArray[np.intp]], Vector],
) -> Scores:
    """A weighted sum of z-scores.

    `likeness` has a row of cosines for each embedded trial: to the complaint, to the whole picture,
    and to each problem. `likeness_to_trials` takes some of those rows, and gives
    each embedded trial's mean cosine to them.
    """
    share, weights = sought.share, [problem.weight for problem in sought.problems]
    named = 1 - _REPEATED * share
    scores = named * _standard(by_problems) + _COMPLAINT_WEIGHT * share * _standard(by_complaint)
    if not embedded.any():
        return scores
    # The fourth power lets one close match outweigh many loose ones.
    by_problem = np.square(np.square(likeness[:, 2:].clip(min=0), dtype=np.float64)) @ weights
    whole = _COMPLAINT_MEANING_WEIGHT * share * _standard(likeness[:, 0])
    whole += _WHOLE_PICTURE_WEIGHT * (1 - share) * _standard(likeness[:, 1])
    hybrid = scores[embedded] + whole + named * _standard(by_problem)
    # Trials that resemble the best few are often about the same disease in other words.
    leaders = np.argsort(-hybrid, kind="stable")[:_LEADERS]
    hybrid += (_LEADERS_WEIGHT + share) * _standard(likeness_to_trials(leaders))
    if not embedded.all():
        scores[~embedded] = _in_lexical_place(scores[~embedded], scores[embedded], hybrid)
    scores[embedded] = hybrid
    return scores


def _in_lexical_place(waiting: Scores, embedded: Scores, hybrid: Scores) -> Scores:
    """Scores for trials without a vector, which leave each where its words alone would put it.

    One that beats nine in ten embedded trials on words gets the hybrid score that beats nine in
    ten. So having a vector is neither an advantage nor a handicap.
    """
    lexical, hybrid = np.sort(embedded), np.sort(hybrid)
    below, up_to = lexical.searchsorted(waiting, "left"), lexical.searchsorted(waiting, "right")
    amid_equals = hybrid[(below + up_to - 1) // 2]
    beyond_all = waiting - waiting.clip(lexical[0], lexical[-1])
    between_others = np.interp(waiting, lexical, hybrid) + beyond_all
    return np.asarray(np.where(below < up_to, amid_equals, between_others))


def _standard(values: Scores | Vector) -> Scores:
    scores = values.astype(np.float64)
    spread = scores.std() if len(scores) else 0.0
    if spread < 1e-9:
        return np.zeros_like(scores)
    return np.asarray((scores - scores.mean()) / spread)
