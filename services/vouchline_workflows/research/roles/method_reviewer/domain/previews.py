"""What a gate shows to the person who answers it. No text is shown that the export would stop."""

from vouchline_workflows.research.models.artifacts import GateVerdict, Preview
from vouchline_workflows.research.roles.method_reviewer.domain.exports import private_in
from vouchline_workflows.research.roles.method_reviewer.domain.identifiers import (
    identifying_columns,
)
from vouchline_workflows.research.study import figures
from vouchline_workflows.research.study.artifacts import AnalysisPlan, Fit, Interpretation, Prepared
from vouchline_workflows.research.study.columns import is_nuisance, is_studied
from vouchline_workflows.research.study.frames import columns_of, counts_of

ROWS_SHOWN = 25
_MOST_GROUPS = 7


def of_samples(
    verdict: GateVerdict, prepared: Prepared, plan: AnalysisPlan | None
) -> Preview | None:
    """Only for a gate that stops, and where the counts can be drawn."""
    is_paired = prepared.samples and prepared.pairs.keys() >= {*prepared.samples}
    if verdict.status == "passed" or not is_paired:
        return None
    counts = counts_of(prepared)
    if not counts.any() or counts.min() < 0:
        return None
    columns = _safe_columns(prepared)
    column = plan.contrast[0] if plan and plan.contrast and plan.groups else _likeliest(columns)
    names = [prepared.pairs[each] for each in prepared.samples]
    groups = columns.get(column) or [""] * len(names)
    if withheld := _withheld(prepared, *names, *groups):
        return withheld
    with figures.DRAWING:
        drawn = tuple(figures.of_samples(counts, names, groups))
    return Preview(figures=drawn, caption=f"Coloured by {column}." if column in columns else "")


def of_results(prepared: Prepared, plan: AnalysisPlan, fit: Fit, said: Interpretation) -> Preview:
    """The most significant rows, and those that a claim names."""
    order = [*range(len(fit.genes))]
    if fit.is_differential:
        padj = [2 if each is None else each for each in fit.numbers("padj")]
        order.sort(key=padj.__getitem__)
    words = {w.strip(".,;:()") for each in said.claims for w in (*each.text.split(), *each.genes)}
    shown = order[:ROWS_SHOWN] + [n for n in order[ROWS_SHOWN:] if fit.genes[n] in words]
    rows = ((fit.genes[n], *(_cell(each[n]) for each in fit.columns.values())) for n in shown)
    table = (("gene_id", *fit.columns), *rows)
    texts = (*map("\t".join, table), *said.library_sizes, *plan.groups, plan.comparison)
    which = f", the most significant first, for {plan.comparison}" if fit.is_differential else ""
    return _withheld(prepared, *texts) or Preview(
        figures=said.figures,
        table=table if shown else (),
        caption=f"{len(shown):,} of {len(order):,} rows{which}.",
    )


def _withheld(prepared: Prepared, *texts: str) -> Preview | None:
    is_named = prepared.sheet and prepared.sheet.id_column not in _safe_columns(prepared)
    what = "personal identifiers" if is_named else private_in("\n".join(texts))
    return Preview(caption=f"Nothing is shown, since it would hold {what}.") if what else None


def _safe_columns(prepared: Prepared) -> dict[str, tuple[str, ...]]:
    unsafe = dict(identifying_columns(prepared.sheet, of_people=True)) if prepared.sheet else {}
    return {name: cells for name, cells in columns_of(prepared).items() if name not in unsafe}


def _likeliest(columns: dict[str, tuple[str, ...]]) -> str:
    """To be the groups, before there is a design."""
    ranks = {
        name: (is_studied(name, cells), not is_nuisance(name, cells))
        for name, cells in columns.items()
        if 1 < len({*cells}) <= min(_MOST_GROUPS, len(cells) - 1)
    }
    return max(reversed(ranks), key=ranks.__getitem__, default="")


def _cell(value: float | str | None) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "NA" if value is None else value
