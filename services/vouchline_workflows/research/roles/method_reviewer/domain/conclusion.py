"""The conclusion gate: does what is said follow from what was found, and is the rest said too?"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from vouchline_contracts.views.research import Manifest
from vouchline_contracts.views.study import Citation, Claim, StatedClaim
from vouchline_workflows.research.claim_wording import (
    EXPLORATORY,
    NEGATION,
    causal_words,
    directions_in,
)
from vouchline_workflows.research.models.artifacts import GateVerdict
from vouchline_workflows.research.quotes import locate
from vouchline_workflows.research.roles.method_reviewer.domain.claims import Results
from vouchline_workflows.research.roles.method_reviewer.domain.data import file_findings
from vouchline_workflows.research.roles.method_reviewer.domain.findings import (
    CheckResults,
    blocked,
    doubted,
    findings,
)
from vouchline_workflows.research.study.artifacts import AnalysisPlan, Fit, Interpretation, Prepared
from vouchline_workflows.research.study.contract import DIFFERENTIAL_EXPRESSION

_CITES = re.compile(r"et al\b|\(\w+,? (?:19|20)\d\d\)|\[\d+\]|\b10\.\d{4,9}/|\bPMID", re.IGNORECASE)


def conclusion_verdict(
    prepared: Prepared,
    plan: AnalysisPlan,
    fit: Fit,
    said: Interpretation,
    references: Manifest,
    texts: Mapping[str, str],
    *,
    needs_adjusted_p: bool,
) -> GateVerdict:
    """`texts` are those of the cited sources, by their places."""
    if fit.failure:
        failed = [blocked(f"The analysis failed: {fit.failure}")]
        return GateVerdict(
            gate="conclusion", findings=tuple(findings("analysis", "analyse", failed, ""))
        )
    results, claims = Results(prepared, plan, fit, said.enrichment or ()), said.claims
    checks = (
        ("claims", _claims(claims, results), f"All {len(claims)} agree with their rows."),
        ("exploratory", _exploratory(claims, results), "What is exploratory is called so."),
        ("causal_wording", _causal(claims), "No claim asserts a cause."),
        ("citations", _citations(claims, results, texts), "None lacks a supporting passage."),
        (
            "reporting",
            _reporting(prepared, fit, said),
            "Dropped samples, null results and limits are reported.",
        ),
    )
    found = [
        f for check, answers, fine in checks for f in findings(check, "interpret", answers, fine)
    ]
    if needs_adjusted_p or plan.task == DIFFERENTIAL_EXPRESSION:
        found += findings("adjusted_p_values", "analyse", _adjusted(fit), "The table has them.")
    if references.files:
        found += file_findings(references, "take_references")
    return GateVerdict(gate="conclusion", findings=(*said.problems, *found))


def _quoted(claim: Claim) -> str:
    return f'The claim "{claim.text[:200]}"'


def _claims(claims: Sequence[Claim], results: Results) -> CheckResults:
    for claim in claims:
        for each in results.disagreements(claim):
            yield replace(each, message=f"{_quoted(claim)}: {each.message}.")


def _exploratory(claims: Sequence[Claim], results: Results) -> CheckResults:
    for each in claims:
        if results.named_in(each).sets and not EXPLORATORY.search(each.text):
            yield doubted(f"{_quoted(each)} rests on gene-set enrichment. Call it exploratory.")


def _causal(claims: Sequence[StatedClaim]) -> CheckResults:
    # Ours name gene sets, whose names may hold any word.
    for each in (one for one in claims if one.by == "user"):
        if words := causal_words(each.text):
            yield doubted(
                f'{_quoted(each)} has causal wording ("{words}"), and expression shows an'
                " association. Reword it, or approve if the experiment shows the cause."
            )


def _citations(
    claims: Sequence[StatedClaim], results: Results, texts: Mapping[str, str]
) -> CheckResults:
    for each in claims:
        if each.citation:
            if why := _unsupported(each, each.citation, results, texts):
                yield doubted(f"{_quoted(each)} cites {each.citation.reference}, but {why}.")
        elif each.by == "user" and _CITES.search(each.text):
            yield doubted(
                f"{_quoted(each)} has a citation with no passage. Give its source and quote."
            )


def _unsupported(
    claim: Claim, citation: Citation, results: Results, texts: Mapping[str, str]
) -> str | None:
    if not (citation.source and citation.quote):
        return "gives no passage: it needs a source and a quote"
    place = citation.source.path or (citation.source.url or "").partition("?")[0]
    if locate(citation.quote, texts.get(place, "")) is None:
        return f"the quote isn't in {place}"
    named, quoted = results.named_in(claim), results.named_in(Claim(text=citation.quote))
    own_rows, quoted_rows = ({*(e.genes | e.sets).values()} for e in (named, quoted))
    is_listed = (re.search(rf"(?<!\w){re.escape(e)}(?!\w)", citation.quote) for e in claim.genes)
    if not (own_rows & quoted_rows or any(is_listed)):
        return "the passage names none of the claim's genes"
    own, theirs = ({way for _, way in directions_in(each.text)} for each in (named, quoted))
    if own != theirs or bool(NEGATION.search(named.text)) != bool(NEGATION.search(quoted.text)):
        return "the passage doesn't say the same"
    return None


def _reporting(prepared: Prepared, fit: Fit, said: Interpretation) -> CheckResults:
    limits = " ".join(said.limits)
    for sample in (*prepared.excluded, *prepared.without_counts):
        if sample not in limits:
            yield blocked(f"The dropped sample {sample} isn't reported.")
    has_tests = fit.is_differential and any(each is not None for each in fit.numbers("padj"))
    if not limits or (has_tests and "No difference was found" not in limits):
        yield blocked("The null results or the limits aren't reported.")


def _adjusted(fit: Fit) -> CheckResults:
    adjusted = fit.numbers("padj") if "padj" in fit.columns else []
    raw = fit.numbers("pvalue") if "pvalue" in fit.columns else [0.0] * len(adjusted)
    pairs = [(p or 0, padj) for p, padj in zip(raw, adjusted, strict=False) if padj is not None]
    if not pairs:
        yield blocked("The result table has no adjusted p values, in a column padj.")
    elif not all(p * (1 - 1e-9) <= padj <= 1 for p, padj in pairs):
        yield blocked("Some adjusted p values are below their raw ones, or above 1.")
