"""Are the values counts of reads, or something that was made of them?"""

import re
from pathlib import PurePosixPath

import numpy as np
from scipy import special

from vouchline_contracts.views.research import Manifest
from vouchline_shared.prose import some_of
from vouchline_workflows.research.roles.method_reviewer.domain.findings import (
    CheckResults,
    blocked,
    doubted,
    noted,
)
from vouchline_workflows.research.study.artifacts import Prepared
from vouchline_workflows.research.study.frames import Matrix, values_of

_A_MILLION = 1e6
_LARGEST_LOG = 30
_MANY_GENES = 1000
_A_UNIT = re.compile(r"(?i)(?<![a-z])(?<!scaled[ _.-])(?:[fr]pkm|tpm|cpm|rpm)s?(?![a-z\d])")
# At most a tenth of counted genes are among the steadiest tenth that chance gives.
_STEADIEST, _TOO_MANY_STEADY = 0.1, 0.2
# With fewer genes, that test can miss.
_ENOUGH_TO_TELL = 2000
# The largest library over the smallest, once each was divided by its size.
_LEVEL, _NEARLY_LEVEL = 1.15, 1.4
# Few genes have so high an FPKM.
_HIGH = 1000
_BANDS = ((1, 3), (1, 10), (3, 30), (10, 100), (30, 300))


def raw_counts(prepared: Prepared, manifest: Manifest) -> CheckResults:
    values, raw = values_of(prepared), "Give the raw counts."
    if not values.size:
        return
    totals, are_whole = values.sum(axis=0), bool((values == np.rint(values)).all())
    files = (PurePosixPath(each.source).name for each in manifest.of("expression_matrix"))
    names = (*files, *prepared.samples)
    are_many = len(values) >= _MANY_GENES
    if values.min() < 0:
        yield blocked(f"Some values are negative, as log-transformed or centred ones are. {raw}")
    elif values.max() < _LARGEST_LOG and totals.any() and (are_many or not are_whole):
        yield blocked(f"No value exceeds {values.max():.3g}, so these look like log values. {raw}")
    elif len(totals) > 1 and (abs(totals / _A_MILLION - 1) < (0.01 if are_whole else 0.03)).all():
        yield blocked(f"Each sample adds up to a million, so these are TPM or CPM values. {raw}")
    elif values.max() > 2**53:
        yield blocked(f"A value of {values.max():.3g} is no count. {raw}")
    elif not (are_whole or prepared.is_estimated):
        yield blocked(
            f"Some values are fractional, as TPM, FPKM and normalised values are. {raw}"
            " If they are salmon's or RSEM's estimates, set constraints.counts to estimated."
        )
    elif _is_too_steady(values):
        yield (blocked if not are_whole or _add_up_like_fpkm(totals) else doubted)(
            "Low values vary less between samples than counts of reads can, as TPM and FPKM"
            f" values do, also when they are rounded or filtered. {raw}"
        )
    elif unit := next(filter(None, map(_A_UNIT.search, names)), None):
        yield doubted(
            f"The name {unit.string} says {unit[0].upper()}. Are these values raw counts?"
        )
    elif are_many and len(totals) > 3 and totals.min() > 0.995 * totals.max():
        yield doubted(
            "All libraries have the same size. Were the counts normalised, or sampled down?"
        )
    elif len(values) < _ENOUGH_TO_TELL and (why := _why_unlike_counts(values)):
        yield doubted(
            f"{why} With {len(values):,} genes, counts can't be told from rounded FPKM or TPM."
            " Are these values raw counts?"
        )
    elif not are_whole:
        yield noted("These are estimated counts, and are rounded to whole numbers.")
    if empty := [name for name, total in zip(prepared.samples, totals, strict=True) if not total]:
        yield blocked(
            f"There are no counts for {some_of(empty)}. Correct the matrix, or exclude the sample."
        )
    elif thin := [
        n for n, t in zip(prepared.samples, totals, strict=True) if 0 < t < np.median(totals) / 20
    ]:
        yield doubted(
            f"The library of {some_of(thin)} is under a twentieth of the median. Did it fail?"
        )


def _add_up_like_fpkm(totals: Matrix) -> bool:
    """To a million over the usual gene's kilobases, in every sample."""
    return bool(0.7 * totals.max() < totals.min() and totals.max() < 3 * _A_MILLION)


def _informative(values: Matrix) -> Matrix:
    # A copied sample is the method gate's affair.
    values = values[:, [*{e.tobytes(): n for n, e in enumerate(values.T) if e.any()}.values()]]
    return values.compress(values.sum(axis=1) >= values.shape[1], axis=0)


def _why_unlike_counts(values: Matrix) -> str | None:
    """Counts show themselves by libraries of unlike size, or by the noise of their low values."""
    values = _informative(values)
    complete = values[(values > 0).all(axis=1)]
    if values.shape[1] < 3 or not complete.size:
        return None
    # Among few genes, a total is that of the highest.
    logs = np.log(complete)
    depths = np.exp(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0))
    means, expected = values.mean(axis=1), np.outer(values.sum(axis=1), depths / depths.sum())
    # Each gene's noise as a quantile of Poisson's. For counts, these average a half or more.
    noise = special.chdtr(len(depths) - 1, ((values - expected) ** 2 / expected).sum(axis=1))

    def errors_above(quantile: float, below: float) -> float:
        low = noise[means < below]
        return float((low.mean() - quantile) * np.sqrt(12 * len(low))) if len(low) else 0

    spread = depths.max() / depths.min()
    steadiest = min(errors_above(0.5, below) for below in (3, 10, 30, 100))
    if steadiest < (-1.8 if spread < _NEARLY_LEVEL else -2.6):
        return "Low values vary less between samples than counts usually do."
    if spread < _LEVEL and np.median(means) < _HIGH and errors_above(0.3, 10) < 1:
        return "The samples are on one scale, and too few low values show the noise of counting."
    return None


def _is_too_steady(values: Matrix) -> bool:
    """Counts vary at least as Poisson's do. Values that were divided by a library's size don't."""
    values = _informative(values)
    if values.shape[1] < 3 or not values.size:
        return False
    means, totals = values.mean(axis=1), values.sum(axis=0)
    expected = np.outer(values.sum(axis=1), totals / totals.sum()) + 1e-9
    squares = ((values - expected) ** 2 / expected).sum(axis=1)
    free = len(totals) - 1
    if _add_up_like_fpkm(totals):
        # Differences between subjects can hide the lack of noise. High genes show their size.
        extra = ((squares / special.chdtri(free, 0.5) - 1) / means)[
            means >= np.quantile(means, 0.8)
        ]
        squares /= 1 + max(np.median(extra), 0) * means
    is_steady = special.chdtr(free, squares) < _STEADIEST
    bands = (is_steady[(means >= low) & (means < high)] for low, high in _BANDS)
    return any(
        special.bdtrc(each.sum() - 1, len(each), _TOO_MANY_STEADY) < 1e-4
        for each in bands
        if each.any()
    )
