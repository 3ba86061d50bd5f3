"""A study's figures. Their colours can be told apart with any colour vision."""

import io
import threading
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from scipy.cluster import hierarchy
from scipy.spatial import distance

from vouchline_workflows.research.models.artifacts import Figure, StoredFile
from vouchline_workflows.research.study import normalisation
from vouchline_workflows.research.study.artifacts import Fit
from vouchline_workflows.research.study.frames import Matrix

MOST_VARIABLE = 500
# With less, the most variable genes are those that are barely counted.
_PSEUDOCOUNT = 10
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_GREY = "#b4bdc2"
_MOST_LABELLED = 30
# Matplotlib isn't safe in several threads. Hold this while figures are drawn.
DRAWING = threading.Lock()


def of_samples(counts: Matrix, names: Sequence[str], groups: Sequence[str]) -> Iterator[Figure]:
    names = [_label(each) for each in names]
    totals = counts.sum(axis=0)
    logs = np.log2(counts / normalisation.size_factors(counts) + _PSEUDOCOUNT)
    logs = logs[np.argsort(-logs.var(axis=1), kind="stable")[:MOST_VARIABLE]].T
    basis = f"log2(normalised count + {_PSEUDOCOUNT}) of the {logs.shape[1]} most variable genes"
    yield _figure(_library_sizes(totals, names, groups), "Library sizes", "Counts in each sample.")
    if len(names) > 2:
        yield _figure(_components(logs, names, groups), "Principal components", f"From {basis}.")
        yield _figure(
            _distances(logs, names, groups), "Sample distances", f"Euclidean, from {basis}."
        )


def of_genes(fit: Fit, alpha: float, comparison: str) -> Iterator[Figure]:
    mean, change, padj = (
        np.array(fit.numbers(e), float) for e in ("baseMean", "log2FoldChange", "padj")
    )
    key = f"Adjusted p below {alpha:g} in colour. Fold changes are not shrunk."
    differs = np.nan_to_num(padj, nan=1) < alpha
    ma, volcano = (
        _axes("Mean normalised count", "log2 fold change"),
        _axes("log2 fold change", "−log10 adjusted p"),
    )
    height = -np.log10(padj.clip(1e-300))
    kinds = (
        (~differs, _GREY),
        (differs & (change > 0), _COLOURS[1]),
        (differs & (change < 0), _COLOURS[0]),
    )
    for chosen, colour in kinds:
        ma.plot(mean[chosen], change[chosen], ".", color=colour, markersize=2.5)
        volcano.plot(change[chosen], height[chosen], ".", color=colour, markersize=2.5)
    ma.set_xscale("log")
    ma.axhline(0, color="#56666f", linewidth=0.6)
    # One name on each side, since neighbours' names would overlap.
    for row in (np.where(each, height, -1).argmax() for each, _ in kinds[1:] if each.any()):
        _name(volcano, _label(fit.genes[row]), change[row], height[row])
    volcano.margins(x=0.12)
    for axes in (ma, volcano):
        axes.set_title(_label(comparison, 70), fontsize=9)
    yield _figure(ma, "MA plot", key)
    yield _figure(volcano, "Volcano plot", key)


def _library_sizes(totals: Matrix, names: Sequence[str], groups: Sequence[str]) -> Axes:
    axes = _axes("Millions of counts", "")
    for group, rows, colour in _by_group(groups):
        axes.barh(rows, totals[rows] / 1e6, color=colour, label=_label(group))
    axes.set_yticks(*_ticks(names), fontsize=7)
    axes.invert_yaxis()
    return _with_legend(axes, groups)


def _components(logs: Matrix, names: Sequence[str], groups: Sequence[str]) -> Axes:
    left, spread, _ = np.linalg.svd(logs - logs.mean(axis=0), full_matrices=False)
    places, share = left * spread, spread**2 / max((spread**2).sum(), 1e-12)
    if len(spread) < 2:
        places, share = np.pad(places, ((0, 0), (0, 1))), np.append(share, 0)
    axes = _axes(*(f"PC{n + 1} ({share[n]:.0%} of the variance)" for n in range(2)))
    for group, rows, colour in _by_group(groups):
        axes.plot(places[rows, 0], places[rows, 1], "o", color=colour, label=_label(group))
    for name, (x, y) in zip(names if len(names) <= 12 else (), places[:, :2], strict=False):
        _name(axes, name, x, y)
    axes.margins(0.15)
    return _with_legend(axes, groups)


def _distances(logs: Matrix, names: Sequence[str], groups: Sequence[str]) -> Axes:
    between = distance.pdist(logs)
    order = hierarchy.leaves_list(hierarchy.linkage(between, "average"))
    axes, ticks = _axes("", ""), _ticks([names[each] for each in order])
    image = axes.imshow(distance.squareform(between)[np.ix_(order, order)], cmap="Blues_r")
    axes.set_xticks(*ticks, fontsize=6, rotation=90)
    axes.set_yticks(*ticks, fontsize=6)
    colours = {group: colour for group, _, colour in _by_group(groups)}
    for labels in (axes.get_xticklabels(), axes.get_yticklabels()) if len(colours) > 1 else ():
        for label, sample in zip(labels, order, strict=False):
            label.set_color(colours[groups[sample]])
    axes.figure.colorbar(image, shrink=0.8)
    return axes


def _by_group(groups: Sequence[str]) -> Iterator[tuple[str, list[int], str]]:
    for number, group in enumerate(sorted({*groups})):
        rows = [row for row, each in enumerate(groups) if each == group]
        yield group, rows, _COLOURS[number % len(_COLOURS)]


def _ticks(names: Sequence[str]) -> tuple[range, Sequence[str]]:
    shown = names if len(names) <= _MOST_LABELLED else ()
    return range(len(shown)), shown


def _axes(across: str, up: str) -> Axes:
    axes = Canvas((5.4, 3.9), layout="constrained").subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _with_legend(axes: Axes, groups: Sequence[str]) -> Axes:
    if 1 < len({*groups}) <= len(_COLOURS):
        axes.legend(frameon=False, fontsize=8, ncols=4, loc="lower left", bbox_to_anchor=(0, 1))
    return axes


def _name(axes: Axes, text: str, x: float, y: float) -> None:
    axes.annotate(text, (x, y), xytext=(0, 5), textcoords="offset points", fontsize=7, ha="center")


def _label(text: str, most: int = 24) -> str:
    # Dollar signs would start a formula.
    return (text if len(text) <= most else f"…{text[1 - most :]}").replace("$", r"\$")


def _figure(axes: Axes, title: str, caption: str) -> Figure:
    png, canvas = io.BytesIO(), axes.get_figure()
    assert isinstance(canvas, Canvas)
    canvas.savefig(png, format="png", dpi=130, metadata={"Software": None})
    file = StoredFile.of(f"{title.lower().replace(' ', '_')}.png", png.getvalue())
    return Figure(title=title, caption=caption, png=file)
