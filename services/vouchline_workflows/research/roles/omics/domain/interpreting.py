"""Says what a fit shows, in words that the conclusion gate can check against its rows."""

from collections.abc import Iterator, Sequence

from vouchline_contracts.views.research import Finding
from vouchline_contracts.views.study import Claim, StatedClaim
from vouchline_shared.errors import InputError
from vouchline_shared.prose import counted
from vouchline_workflows.research.messages import compared, log_change, where
from vouchline_workflows.research.roles.omics.domain import enrichment
from vouchline_workflows.research.roles.omics.domain.enrichment import Direction
from vouchline_workflows.research.study import figures
from vouchline_workflows.research.study.artifacts import (
    AnalysisPlan,
    Enriched,
    Fit,
    Interpretation,
    Prepared,
    Procedure,
)
from vouchline_workflows.research.study.contract import DIFFERENTIAL_EXPRESSION
from vouchline_workflows.research.study.frames import counts_of

MOST_NAMED = 5
FEW_SAMPLES = 4


def interpret(
    prepared: Prepared, plan: AnalysisPlan, fit: Fit, claims: Sequence[Claim], gmt: bytes | None
) -> Interpretation:
    counts, calls = counts_of(prepared), _calls(fit, plan.method.alpha)
    names = [prepared.pairs[each] for each in prepared.samples]
    groups = plan.groups or [""] * len(names)
    with figures.DRAWING:
        drawn = [*figures.of_samples(counts, names, groups)]
        if calls:
            drawn += figures.of_genes(fit, plan.method.alpha, plan.comparison)
    sets, problems = None, []
    if gmt is not None and calls:
        try:
            sets = enrichment.enriched(enrichment.read_gmt(gmt, calls), calls)
        except InputError as error:
            message = f"inputs.gene_sets: {error}."
            problems.append(
                Finding(
                    check="gene_sets", status="blocked", message=message, step="take_references"
                )
            )
    own = [*_claims(plan, fit, calls), *_about_sets(plan, sets or ())] if calls else []
    return Interpretation(
        figures=tuple(drawn),
        library_sizes=dict(zip(names, map(int, counts.sum(axis=0)), strict=True)),
        enrichment=None if sets is None else tuple(sets),
        methods=" ".join(_methods(prepared, plan, fit, has_sets=sets is not None)),
        claims=(*own, *(StatedClaim(by="user", **dict(each)) for each in claims)),
        limits=tuple(_limits(prepared, plan, fit, calls)),
        problems=tuple(problems),
    )


def _calls(fit: Fit, alpha: float) -> dict[str, Direction | None]:
    """For each gene that has an adjusted p value."""
    if not fit.is_differential:
        return {}
    rows = zip(fit.genes, fit.numbers("log2FoldChange"), fit.numbers("padj"), strict=True)
    return {
        gene: None if padj >= alpha else "higher" if change > 0 else "lower"
        for gene, change, padj in rows
        if padj is not None and change is not None
    }


def _claims(
    plan: AnalysisPlan, fit: Fit, calls: dict[str, Direction | None]
) -> Iterator[StatedClaim]:
    higher, lower = ([*calls.values()].count(each) for each in ("higher", "lower"))
    alpha, sides = plan.method.alpha, compared(plan.contrast)
    text = f"At an adjusted p below {alpha:g}, no gene is higher or lower {sides}."
    if higher + lower:
        text = (
            f"At an adjusted p below {alpha:g}, {_are(higher)} higher and {_are(lower)} lower"
            f" {sides}."
        )
    yield StatedClaim(by="vouchline", text=text)
    changes, padj = fit.numbers("log2FoldChange"), fit.numbers("padj")
    rows = [row for row, gene in enumerate(fit.genes) if calls.get(gene)]
    for row in sorted(rows, key=lambda each: padj[each] or 0)[:MOST_NAMED]:
        gene, numbers = (
            fit.genes[row],
            f"log2 fold change {log_change(changes[row] or 0)}, adjusted p {padj[row]:.2g}",
        )
        text = f"{gene} is {calls[gene]} {sides} ({numbers})."
        yield StatedClaim(by="vouchline", text=text, genes=(gene,))


def _are(genes: int) -> str:
    return f"{counted(genes, 'gene')} {'is' if genes == 1 else 'are'}"


def _about_sets(plan: AnalysisPlan, sets: Sequence[Enriched]) -> Iterator[StatedClaim]:
    for each in (one for one in sets[:MOST_NAMED] if one.padj < plan.method.alpha):
        among = f"the genes that are {each.direction} {compared(plan.contrast)}"
        text = (
            f"Exploratory: {each.gene_set} is enriched among {among} (adjusted p {each.padj:.2g})."
        )
        yield StatedClaim(by="vouchline", text=text)


def _methods(prepared: Prepared, plan: AnalysisPlan, fit: Fit, *, has_sets: bool) -> Iterator[str]:
    yield (
        f"Counts of {len(prepared.genes):,} genes in {len(prepared.samples)} samples were analysed."
    )
    if dropped := [*prepared.excluded, *prepared.without_counts]:
        yield f"Left out beforehand: {', '.join(dropped)}."
    yield from prepared.notes
    if prepared.is_estimated:
        yield "Estimated counts were rounded to whole numbers."
    if plan.task != DIFFERENTIAL_EXPRESSION:
        yield f"The analysis was the added task {plan.task}."
    elif plan.contrast and not fit.failure:
        kinds = ", ".join(
            f"{each.name} as {'a factor' if each.levels else 'continuous'}"
            for each in plan.variables
        )
        yield (
            f"The {len(fit.genes):,} genes with at least {plan.method.min_count} counts in total"
            f" were fitted with PyDESeq2 {fit.versions['pydeseq2']} and the design {plan.formula}"
            f" ({kinds}). A Wald test was made of {plan.comparison}, and log2 fold changes were"
            " not shrunk."
        )
        if fit.procedure:
            yield from _procedure(fit.procedure)
        yield (
            "P values were adjusted by the method of Benjamini and Hochberg, with a threshold of"
            f" {plan.method.alpha:g}."
        )
    if has_sets:
        yield (
            f"Gene sets with {enrichment.SMALLEST} to {enrichment.LARGEST} tested genes were tested"
            " for over-representation among the higher and among the lower genes (hypergeometric"
            " test, Benjamini-Hochberg), against all genes that have an adjusted p value."
        )
    for name, reason in plan.method.reasons.items():
        yield f"Reason for {name}: {reason.rstrip('.')}."


def _procedure(ran: Procedure) -> Iterator[str]:
    complete = counted(ran.complete, "gene")
    if ran.size_factors == "ratio":
        yield f"Size factors were medians of ratios, over the {complete} with no zero."
    else:
        yield (
            "Size factors were estimated from each sample's positive counts (poscounts), since"
            f" {complete} had no zero."
        )
    if ran.trend == "parametric":
        yield "Dispersions were shrunk towards a parametric trend."
    else:
        yield "Dispersions were shrunk towards their mean, since no trend could be fitted."
    if ran.replaced:
        yield (
            f"In {counted(ran.replaced, 'gene')}, outlying counts were replaced by a trimmed mean"
            " before a second fit."
        )
    if ran.outlying:
        yield f"An outlier by Cook's distance left {counted(ran.outlying, 'gene')} with no p value."
    if ran.low:
        yield f"Independent filtering by mean count left out {counted(ran.low, 'gene')}."


def _limits(
    prepared: Prepared, plan: AnalysisPlan, fit: Fit, calls: dict[str, Direction | None]
) -> Iterator[str]:
    for sample, reason in prepared.excluded.items():
        yield f"The sample {sample} was dropped: {reason.rstrip('.')}."
    for sample in prepared.without_counts:
        yield f"The sample {sample} was dropped: the sheet has it, and the matrix doesn't."
    if calls:
        unchanged = [*calls.values()].count(None)
        yield (
            f"No difference was found for {counted(unchanged, 'tested gene')}."
            f" That doesn't show that there is none."
        )
    if fit.is_differential and (untested := len(prepared.genes) - len(calls)):
        yield (
            f"Low counts or an outlier left {counted(untested, 'gene')} without an"
            f" adjusted p value."
        )
    if plan.contrast and plan.groups:
        fewest = min(plan.compared_sizes.values())
        if fewest < FEW_SAMPLES:
            yield f"With {fewest} samples in a group, only large differences can be found."
    if plan.held:
        yield f"With the interaction, every finding holds only where {where(plan.held)}."
    yield from (f"The analysis warned: {each}" for each in fit.warnings)
    yield "These are associations in one dataset. They don't by themselves show a cause."
