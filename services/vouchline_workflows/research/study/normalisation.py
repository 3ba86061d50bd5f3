"""Makes libraries comparable."""

import numpy as np

from vouchline_workflows.research.study.frames import Matrix

_ENOUGH_COMPLETE, _LEAST_SHARE = 100, 0.1


def complete_genes(counts: Matrix) -> int:
    """Those with no zero, which are all that the median of ratios looks at."""
    return int(counts.all(axis=1).sum())


def is_sparse(counts: Matrix) -> bool:
    """Whether the complete genes are too few to stand for the rest."""
    enough = max(_LEAST_SHARE * len(counts), min(_ENOUGH_COMPLETE, len(counts) / 2))
    return complete_genes(counts) < enough


def size_factors(counts: Matrix) -> Matrix:
    """Medians of ratios, over each sample's positive counts if few genes are complete."""
    counts = counts[counts.any(axis=1)]
    if not is_sparse(counts):
        counts = counts[counts.all(axis=1)]
    logs = np.log(np.where(counts > 0, counts, np.nan))
    ratios = logs - np.nanmean(logs, axis=1, keepdims=True)
    medians = np.nanmedian(np.where(counts.any(axis=0), ratios, 0), axis=0)
    factors: Matrix = np.exp(medians - medians.mean())
    return factors
