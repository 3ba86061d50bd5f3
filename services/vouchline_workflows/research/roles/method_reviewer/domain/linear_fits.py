"""A quick linear model of log counts, with variances moderated as in limma."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import special

from vouchline_workflows.research.study.frames import Matrix

# Genes of like mean lend each other this many degrees of freedom.
_PRIOR, _GENES_A_BAND = 8, 500


@dataclass(frozen=True)
class LinearFit:
    """Of the genes to one labelling of the samples."""

    # Samples by genes, which are centred, and in the order of their means.
    logs: Matrix
    # Each sample's group, by number.
    groups: NDArray[np.intp]
    covariates: Matrix

    @cached_property
    def design(self) -> Matrix:
        return np.hstack([np.eye(self.groups.max() + 1)[self.groups], self.covariates])

    @cached_property
    def rank(self) -> int:
        return int(np.linalg.matrix_rank(self.design))

    @property
    def free(self) -> int:
        return len(self.groups) - self.rank

    @cached_property
    def inverse(self) -> Matrix:
        return np.linalg.pinv(self.design).astype(np.float64)

    @cached_property
    def effects(self) -> Matrix:
        """The groups' first, and then the covariates'."""
        effects: Matrix = self.inverse @ self.logs
        return effects

    @cached_property
    def residuals(self) -> Matrix:
        left: Matrix = self.logs - self.design @ self.effects
        return left

    @cached_property
    def squares(self) -> Matrix:
        summed: Matrix = (self.residuals**2).sum(axis=0)
        return summed

    @cached_property
    def slack(self) -> Matrix:
        """One less each sample's leverage."""
        slack: Matrix = np.maximum(1 - (self.design * self.inverse.T).sum(axis=1), 1e-9)
        return slack

    @cached_property
    def usual(self) -> Matrix:
        """For each gene, the variance of those of like mean."""
        bands = np.array_split(self.squares, len(self.squares) // _GENES_A_BAND + 1)
        medians = np.concatenate([np.full(len(each), np.median(each)) for each in bands])
        variances: Matrix = medians / special.chdtri(self.free, 0.5) + 1e-6
        return variances

    @cached_property
    def moderated(self) -> Matrix:
        """Each gene's sum of squares, with what those of like mean lend it."""
        return self.squares + _PRIOR * self.usual

    def without(self, sample: int) -> "LinearFit":
        kept = np.arange(len(self.groups)) != sample
        return LinearFit(self.logs[kept], self.groups[kept], self.covariates[kept])

    def difference(self, first: int, second: int) -> tuple[Matrix, Matrix]:
        """Each sample's weight in it, and each gene's."""
        weights = self.inverse[first] - self.inverse[second]
        return weights, weights @ self.logs

    def differing(self, first: int, second: int) -> int:
        """How many genes, by a moderated t test at a false discovery rate of 5%."""
        weights, change = self.difference(first, second)
        variance = self.moderated / (self.free + _PRIOR)
        t = np.abs(change) / np.sqrt(variance * (weights @ weights))
        p = np.sort(2 * special.stdtr(self.free + _PRIOR, -t))
        ranks = np.arange(1, len(p) + 1)
        return int(ranks[p <= 0.05 * ranks / len(p)].max(initial=0))

    def drift(self, sample: int, to: int, markers: int) -> float:
        """From 0 in its own group to 1 in the other, on the genes that part them without it."""
        weights, change = self.difference(to, self.groups[sample])
        missed = self.residuals[sample] / self.slack[sample]
        change = change - weights[sample] * missed
        variance = self.moderated - missed * self.residuals[sample]
        best = np.argpartition(-(change**2) / variance, markers - 1)[:markers]
        pull = change[best] / variance[best]
        return float(pull @ missed[best] / max(pull @ change[best], 1e-12))
