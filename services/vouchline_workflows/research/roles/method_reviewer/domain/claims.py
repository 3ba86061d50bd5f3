"""Holds a claim's words against the rows that it names. Ours and the user's are read alike."""

import re
from collections import defaultdict
from collections.abc import Sequence

from vouchline_contracts.views.study import Claim
from vouchline_shared.prose import some_of
from vouchline_workflows.research.claim_wording import EXPLORATORY
from vouchline_workflows.research.messages import compared, log_change
from vouchline_workflows.research.roles.method_reviewer.domain import claim_numbers as numbers
from vouchline_workflows.research.roles.method_reviewer.domain.claim_names import Named, Names
from vouchline_workflows.research.roles.method_reviewer.domain.claim_numbers import Row
from vouchline_workflows.research.roles.method_reviewer.domain.claim_statements import (
    PREDICATE,
    Asserted,
    Statement,
    compares_strangers,
    statements_in,
)
from vouchline_workflows.research.roles.method_reviewer.domain.findings import (
    CheckResult,
    CheckResults,
    blocked,
    doubted,
)
from vouchline_workflows.research.study.artifacts import AnalysisPlan, Enriched, Fit, Prepared

_OF_ALL = re.compile(r"(?i)(?:(?:^|\d |\bout )of|\bamong)(?: the| all)? $")
_TESTED = re.compile(r"(?i)\b(?:tested|analy[sz]ed|measured|detected)\b")


class Results:
    def __init__(
        self, prepared: Prepared, plan: AnalysisPlan, fit: Fit, sets: Sequence[Enriched]
    ) -> None:
        self._plan, self._alpha, self._counted = plan, plan.method.alpha, {*prepared.genes}
        self._sets: dict[str, list[Enriched]] = defaultdict(list)
        for each in sets:
            self._sets[each.gene_set].append(each)
        self.named_in = Names(prepared, plan, self._sets).in_claim
        self._rows: dict[str, Row] = {}
        if fit.is_differential:
            cells = zip(*map(fit.numbers, ("log2FoldChange", "pvalue", "padj")), strict=True)
            self._rows = dict(zip(fit.genes, (Row(*each) for each in cells), strict=True))

    def disagreements(self, claim: Claim) -> CheckResults:
        named = self.named_in(claim)
        text = numbers.in_digits(named.text)
        if named.other_levels:
            yield blocked(f"it is about {some_of(named.other_levels)}, which the contrast omits")
        elif not (named.genes or named.sets or (self._rows and numbers.counts_in(text))):
            yield blocked(
                "it resolves to no result row. Name a gene's id, a gene set or a number of genes"
            )
        elif compares_strangers(text) or named.subgroups:
            yield from self._about_other_groups(named)
        else:
            yield from self._about_rows(named, text)
            if named.strangers and not claim.genes:
                yield doubted(f"{some_of(named.strangers)} resolves to no row")

    def _about_other_groups(self, named: Named) -> CheckResults:
        """Which way round it is meant is unknown, so a person is shown the rows."""
        genes = named.genes.values()
        yield from filter(None, map(self._untested, genes))
        groups = some_of(named.subgroups) or "a group that the sheet doesn't call so"
        rows = "".join(f": {self._has(each)}" for each in genes if each in self._rows)
        yield doubted(
            f"it speaks of {groups}, and the table tells only what is higher"
            f" {compared(self._plan.contrast)}{rows}"
        )

    def _untested(self, gene: str) -> CheckResult | None:
        if gene in self._rows and self._rows[gene].change is not None:
            return None
        why = "wasn't tested" if gene in self._counted else "is in no row of the matrix"
        return blocked(f"{gene} {why}")

    def _about_rows(self, named: Named, text: str) -> CheckResults:
        statements = statements_in(text)
        for mark, name in (named.genes | named.sets).items():
            check = self._about_gene if mark in named.genes else self._about_set
            own = [(each, mark) for each in statements if mark in each.text]
            # The text may call a listed gene by another name.
            for statement, written in own or [(each, "") for each in statements]:
                yield from check(name, statement, written)
        cuts = " ".join(each.text for each in statements if not each.names_a_row)
        for statement in statements:
            yield from self._about_counts(statement, cuts, named)
        if words := numbers.unchecked_in(text):
            yield doubted(f'no rule checks "{words}". Check it against the table')

    def _about_gene(self, gene: str, statement: Statement, mark: str) -> CheckResults:
        if untested := self._untested(gene):
            yield untested
            return
        row = self._rows[gene]
        said, has, figures = statement.of(mark), self._has(gene), statement.numbers_of(mark)
        differs = row.padj is not None and row.padj < self._alpha
        is_hedged = EXPLORATORY.search(statement.claim) and "significan" not in statement.text
        if said.directions - {row.direction}:
            yield blocked(f"it gives the wrong direction: {has}")
        elif differs and (said.is_unchanged or row.direction in said.denied):
            yield blocked(f"it denies a difference or its direction, but {has}")
        elif not (differs or said.is_denial or is_hedged):
            yield blocked(f"{has}, which isn't significant. At most it can be called exploratory")
        elif not (said or numbers.LOG_CHANGE.search(figures)):
            yield doubted(f"it says something of {gene} that the results can't show")
        is_flipped = statement.is_flipped(figures)
        if "respectively" not in statement.text and not numbers.numbers_agree(
            figures, row, is_flipped=is_flipped
        ):
            yield blocked(f"its numbers are wrong: {has}")

    def _has(self, gene: str) -> str:
        row = self._rows[gene]
        padj = "NA" if row.padj is None else f"{row.padj:.2g}"
        change = "NA" if row.change is None else log_change(row.change)
        return f"{gene} has a log2 fold change of {change} and an adjusted p of {padj}"

    def _about_set(self, name: str, statement: Statement, mark: str) -> CheckResults:
        said = statement.of(mark)
        ways = said.directions or said.denied or ("higher", "lower")
        best = min((e for e in self._sets[name] if e.direction in ways), key=lambda e: e.padj)
        row = Row(None, best.pvalue, best.padj)
        agrees = numbers.numbers_agree(statement.numbers_of(mark), row, is_flipped=False)
        if (best.padj < self._alpha) == said.is_denial or not agrees:
            yield blocked(
                f"among the {best.direction} genes, the enrichment of {name} has an adjusted p of"
                f" {best.padj:.2g}"
            )

    def _about_counts(self, statement: Statement, cuts: str, named: Named) -> CheckResults:
        cut, size = numbers.ADJUSTED_P.search(cuts), numbers.least_change(cuts)
        alpha = numbers.value(cut) if cut else self._alpha
        for piece in statement.pieces:
            counts = numbers.counts_in(piece)
            for n, count in enumerate(counts):
                rest = (e for e in counts[n + 1 :] if not _OF_ALL.search(piece[: e.start()]))
                after = piece[count.end() : next((each.start() for each in rest), None)]
                before = piece[: count.start()] if n == 0 else ""
                said = statement.of_count(piece, before, after)
                actual, kind = self._counted_as(said, alpha, size)
                allowed = [actual, *[len(named.genes)] * statement.names_a_row]
                is_of_all = _TESTED.search(after) and not PREDICATE.search(after)
                if is_of_all or _OF_ALL.search(piece[: count.start()]):
                    tested = sum(each.padj is not None for each in self._rows.values())
                    differing = self._counted_as(Asserted(), alpha, size)[0]
                    allowed += [len(self._counted), len(self._rows), tested, differing]
                if named.sets or numbers.RAW_P.search(numbers.ADJUSTED_P.sub("", cuts)):
                    yield doubted("no rule checks its count of genes. Check it against the table")
                elif not any(numbers.holds(count, each, tolerance=0) for each in allowed):
                    sized = f" and a log2 fold change beyond {size:.3g}" if size else ""
                    yield blocked(
                        f"the table has {actual:,} {kind} an adjusted p below {alpha:g}{sized}"
                    )

    def _counted_as(self, said: Asserted, alpha: float, size: float) -> tuple[int, str]:
        tested = [each for each in self._rows.values() if each.padj is not None]
        ways = said.directions or said.denied
        found = sum(
            (each.padj or 0) < alpha
            and abs(each.change or 0) >= size
            and (not ways or each.direction in ways)
            for each in tested
        )
        kind = f"{' or '.join(sorted(ways))} genes with".strip()
        if said.denied or (said.is_unchanged and not ways):
            return len(tested) - found, f"tested genes besides the {kind}"
        return found, kind
