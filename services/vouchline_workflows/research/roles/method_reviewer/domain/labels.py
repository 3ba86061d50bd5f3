"""Do the counts agree with the labels? Finds swapped samples and outliers.

Both checks fit linear models to log counts, so that a batch effect is taken out first.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace

import numpy as np

from vouchline_shared.prose import some_of
from vouchline_workflows.research.roles.method_reviewer.domain.findings import (
    CheckResults,
    doubted,
    noted,
)
from vouchline_workflows.research.roles.method_reviewer.domain.linear_fits import LinearFit
from vouchline_workflows.research.roles.method_reviewer.domain.samples import Columns
from vouchline_workflows.research.study.artifacts import AnalysisPlan, Prepared
from vouchline_workflows.research.study.columns import SUBJECT, is_nuisance
from vouchline_workflows.research.study.frames import Matrix, counts_of
from vouchline_workflows.research.study.normalisation import size_factors

_LOW_MEAN, _HIGH_MEAN, _PSEUDOCOUNT, _FEWEST_GENES = 10, 50, 4, 50
_SUSPECTS, _MOST_ROUNDS = 8, 6
_FEWEST_MARKERS, _MOST_MARKERS = 10, 200
# How many standard deviations a sample must lie from its labelled group. Among few samples, chance
# or an unrecorded batch can make a cluster. Less will do if the labels hide nearly every
# difference, and less again if two samples have changed places.
_APART_AMONG_FEW, _APART, _APART_IF_HIDDEN, _APART_IF_EXCHANGED = 8, 5, 4, 2
_FEW_SAMPLES, _HIDDEN = 12, 40
_OUTLYING = 3
# Of the squared distance to the next sample.
_ALIKE = 0.6


def label_findings(
    prepared: Prepared, plan: AnalysisPlan, columns: Columns
) -> tuple[CheckResults, CheckResults]:
    """About swaps, and about outliers."""
    counts = counts_of(prepared)
    counts = counts / size_factors(counts)
    means = counts.mean(axis=1)
    order = np.argsort(means, kind="stable")
    order = order[means[order] >= _LOW_MEAN]
    if len(order) < _FEWEST_GENES:
        said = noted("Too few genes are well counted for this to be checked.")
        return iter([said]), iter([said])
    logs = np.log2(counts[order] + _PSEUDOCOUNT).T
    names = [prepared.pairs[each] for each in prepared.samples]
    levels, fit = _as_labelled(logs - logs.mean(axis=0), plan, columns)
    # Counting noise would make a shallow library look odd.
    high = max(int((means >= _HIGH_MEAN).sum()), _FEWEST_GENES)
    odd = _outlying(replace(fit, logs=fit.logs[:, -high:]))
    swaps = [*_swaps(fit, odd.keys(), names, levels), *_strangers(fit, names, columns)]
    if any(each.status != "passed" for each in swaps):
        return iter(swaps), iter([noted("They are looked for once the labels are settled.")])
    return iter(swaps), _outliers(fit, odd, names)


def _as_labelled(logs: Matrix, plan: AnalysisPlan, columns: Columns) -> tuple[list[str], LinearFit]:
    """In an interaction, a group is a combination of levels."""
    crossed = {*plan.held, *(plan.contrast or ())[:1]}
    factors = [each for each in plan.variables if each.levels and each.name in crossed]
    cells = [", ".join(each.values[n] for each in factors) for n in range(len(logs))]
    levels, groups = np.unique(cells, return_inverse=True)
    grouping = {"intercept", *(each.name for each in factors)}
    others = [each.values for each in plan.columns if not {*each.term.split(":")} <= grouping]
    covariates = np.array(others).reshape(-1, len(logs)).T
    fit = LinearFit(logs, groups, covariates / np.abs(covariates).max(axis=0))
    # A batch that the formula leaves out parts the samples all the same.
    for name, values in columns.items():
        if is_nuisance(name, values) and 1 < len({*values}) <= len(values) / 2:
            marks = np.array(
                [[each == level for level in sorted({*values})[1:]] for each in values]
            )
            wider = replace(fit, covariates=np.hstack([fit.covariates, marks]))
            # A batch of one sample would explain whatever is wrong with it.
            is_new = wider.rank == fit.rank + marks.shape[1]
            if is_new and wider.free >= 2 and wider.slack.min() > 0.01:
                fit = wider
    return levels.tolist(), fit


def _swaps(
    given: LinearFit, odd: Set[int], names: Sequence[str], levels: Sequence[str]
) -> CheckResults:
    if len(levels) < 2 or given.free < 2:
        yield noted("This needs groups with replicates, and wasn't checked.")
        return
    said, settled, moved = None, given, set[int]()
    for best, *equals in _better_labellings(given):
        # Moving others away from an outlier improves the fit too, and explains nothing.
        if (more := _plainly_moved(settled, best)) and odd <= {*moved, *more}:
            moved = {n for n in (*moved, *more) if best.groups[n] != given.groups[n]}
            said, settled = _described(given, best, sorted(moved), names, levels), best
            if equals:
                others = some_of(itertools.compress(names, equals[0].groups != given.groups))
                said += f" With so few samples, a swap of {others} would look the same."
    if said:
        yield doubted(
            f"{said} Check the lab's records for a swap, and correct the sheet or use"
            " constraints.exclude_samples. Approving keeps the labels."
        )


def _strangers(fit: LinearFit, names: Sequence[str], columns: Columns) -> CheckResults:
    """Two samples of different donors that are far more like each other than like any other."""
    for heading, cells in columns.items():
        if not SUBJECT.fullmatch(heading) or not 2 < len({*cells}) <= len(cells) / 2:
            continue
        means = np.array([fit.logs[fit.groups == each].mean(axis=0) for each in fit.groups])
        products = (fit.logs - means) @ (fit.logs - means).T
        squares = products.diagonal() + products.diagonal()[:, None] - 2 * products
        np.fill_diagonal(squares, np.inf)
        nearest, (first, second, *_) = squares.argmin(axis=1), np.sort(squares).T
        is_close = first < _ALIKE * second
        if pairs := [
            f"{names[one]} ({cells[one]}) with {names[other]} ({cells[other]})"
            for one, other in enumerate(nearest)
            if one < other
            and nearest[other] == one
            and is_close[[one, other]].all()
            and cells[one] != cells[other]
        ]:
            yield doubted(
                f"Samples pair up across {heading}: {some_of(pairs)}. Check the lab's records for"
                " a swap, and correct the sheet. Approving keeps the labels."
            )


def _described(
    given: LinearFit,
    best: LinearFit,
    moved: Sequence[int],
    names: Sequence[str],
    levels: Sequence[str],
) -> str:
    each = (
        f"{names[n]} is labelled {levels[given.groups[n]]} but looks like {levels[best.groups[n]]}"
        for n in moved
    )
    pair = given.groups[moved[0]], best.groups[moved[0]]
    is_no_better = np.isclose(best.squares.sum(), given.squares.sum())
    return (
        f"The samples don't cluster as they are labelled: {some_of(each, 12)}. A rough test finds"
        f" {given.differing(*pair):,} genes to differ as labelled, and {best.differing(*pair):,} if"
        " relabelled."
        + " Or else only the batches differ, and the groups don't."
        * bool(is_no_better)
    )


def _better_labellings(given: LinearFit) -> Iterator[list[LinearFit]]:
    """Each is one change from the last, and explains the counts better. With those as good."""
    floor = 2 * given.usual
    total = (given.logs**2).sum(axis=0) + floor

    def evidence(fit: LinearFit) -> float:
        # Only genes that a labelling explains well count, since most differ in no labelling.
        # The copy keeps each candidate from holding on to its residuals.
        gain = (fit.free + 2) / 2 * np.log(total / (replace(fit).squares + floor))
        return round(float(np.logaddexp(0, gain - 4).sum()), 3)

    fit, most, sizes = given, max(2, len(given.groups) // 4), np.bincount(given.groups)
    for _ in range(_MOST_ROUNDS):
        scored = [
            (evidence(each), each)
            for each in _changes(fit)
            if 0 < (each.groups != given.groups).sum() <= most
            and (np.bincount(each.groups, minlength=len(sizes)) >= np.minimum(sizes, 2)).all()
            and each.rank == given.rank
        ]
        top, before = max((score for score, _ in scored), default=-1), evidence(fit)
        # Groups and batches can change roles and fit as well, so a swap can look like a batch.
        if fit is given and given.differing(0, 1) < _FEWEST_MARKERS / 2:
            yield from ([each] for score, each in scored if score == before)
        if top <= before:
            return
        best = {each.groups.tobytes(): each for score, each in scored if score == top}
        # Of two such, the larger effect is likelier to be the batches'.
        equals = sorted(best.values(), key=lambda e: e.effects[: len(sizes)].var(0).sum())
        yield equals
        fit = equals[0]


def _changes(fit: LinearFit) -> Iterator[LinearFit]:
    """A wrong label, two labels exchanged, or two tubes, which take their batches with them."""
    levels = range(fit.groups.max() + 1)
    scaled = fit.residuals / fit.moderated
    pulls = scaled @ fit.effects[: len(levels)].T
    pulls -= pulls[np.arange(len(pulls)), fit.groups][:, None]
    # A tube from another batch fits no group, and is only far from its own.
    misfits = np.argsort(-(scaled * fit.residuals).sum(axis=1))[: _SUSPECTS // 2]
    suspects = np.union1d(np.argsort(-pulls.max(axis=1))[:_SUSPECTS], misfits)
    for sample in suspects:
        groups = fit.groups.copy()
        groups[sample] = np.where(levels == groups[sample], -np.inf, pulls[sample]).argmax()
        yield replace(fit, groups=groups)
    for first, second in itertools.combinations(suspects, 2):
        if fit.groups[first] != fit.groups[second]:
            order = np.arange(len(fit.groups))
            order[[first, second]] = second, first
            yield replace(fit, groups=fit.groups[order])
            if (fit.covariates[first] != fit.covariates[second]).any():
                yield LinearFit(fit.logs, fit.groups[order], fit.covariates[order])


def _plainly_moved(given: LinearFit, fit: LinearFit) -> list[int]:
    """The relabelled samples that lie inside their new groups, and well apart from their old."""
    plain, likely = [], []
    for sample in np.flatnonzero(fit.groups != given.groups).tolist():
        own, labelled = fit.groups[sample], given.groups[sample]
        differing = fit.differing(own, labelled)
        if differing < _FEWEST_MARKERS or fit.slack[sample] < 0.01:
            continue
        drifts = {
            n: fit.drift(n, own + labelled - group, min(differing, _MOST_MARKERS))
            for n, group in enumerate(fit.groups)
            if group in (own, labelled) and fit.slack[n] >= 0.01
        }
        spread = np.sqrt(np.mean(np.square([*drifts.values()]))) + 1e-9
        apart = (1 - drifts[sample]) / spread if drifts[sample] < 0.5 else 0
        is_hidden = differing >= _HIDDEN * given.differing(own, labelled)
        least = _APART_AMONG_FEW if len(drifts) < _FEW_SAMPLES else _APART
        plain += [sample] * bool(apart > (_APART_IF_HIDDEN if is_hidden else least))
        likely += [sample] * bool(is_hidden and apart > _APART_IF_EXCHANGED)
    return sorted({*plain, *likely}) if likely[1:] else plain


def _outlying(fit: LinearFit) -> dict[int, float]:
    """With how far out each is. The worst are taken out in turn, so that none hides another."""
    left, taken, found = [*range(len(fit.groups))], dict[int, float](), dict[int, float]()
    most = min(max(1, len(left) // 4), _MOST_ROUNDS)
    while fit.free >= 2 and len(taken) < most:
        misses = (fit.residuals**2).sum(axis=1) / fit.slack
        # Two replicates miss each other equally. The odd one is further from the rest.
        worst = int((misses + 1e-6 * (fit.logs**2).sum(axis=1)).argmax())
        others = max(fit.squares.sum() - misses[worst], 1e-9) / (fit.free - 1)
        taken[left.pop(worst)] = times = np.sqrt(misses[worst] / others)
        found = {**taken} if times > _OUTLYING else found
        fit = fit.without(worst)
    return found


def _outliers(fit: LinearFit, odd: Mapping[int, float], names: Sequence[str]) -> CheckResults:
    if fit.free < 2:
        yield noted("This needs more replicates, and wasn't checked.")
    elif odd:
        yield doubted(
            f"{some_of(names[n] for n in odd)}"
            f" {'are outliers' if len(odd) > 1 else 'is an outlier'},"
            f" about {max(odd.values()):.0f} times as far from the replicates as those are from"
            " each other. Look for degradation, contamination or another tissue, and use"
            " constraints.exclude_samples. Approving keeps every sample."
        )
