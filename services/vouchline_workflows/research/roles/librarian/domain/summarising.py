"""Writes a review's findings from its verified evidence, and counts its records."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from vouchline_contracts.views.literature import Answer, Flow, KeyedClaim, Sentence
from vouchline_shared.prose import counted, joined
from vouchline_workflows.research.literature.api_models import EvidenceTable
from vouchline_workflows.research.literature.appraisal import verified
from vouchline_workflows.research.literature.artifacts import Appraised, Library, Synthesis
from vouchline_workflows.research.literature.evidence import Evidence
from vouchline_workflows.research.literature.screening import Screening

_SAYS = {"supports": "support", "contradicts": "contradict"}


def synthesis_of(library: Library, screening: Screening, table: EvidenceTable) -> Synthesis:
    reports, rows = {each.record: each for each in table.reports}, verified(table)
    answers = (
        _answer(claim, [each for each in rows if each.claim == claim.assertion.text], reports)
        for claim in table.claims
    )
    flow = _flow(library, screening, table.reports)
    return Synthesis(
        answers=tuple(answers),
        evidence=table.evidence,
        reports=table.reports,
        flow=flow,
        limits=tuple(_limits(flow, screening, table)),
        disagreements=(*screening.disagreements, *table.disagreements),
    )


def _answer(
    claim: KeyedClaim, rows: Sequence[Evidence], reports: Mapping[str, Appraised]
) -> Answer:
    passages = (
        Sentence(text=f"{_introduced(reports[row.record])}: “{row.quote}”", evidence=(row.id,))
        for row in rows
    )
    balance = Sentence(text=_balance(claim, rows), evidence=tuple(each.id for each in rows))
    return Answer(claim=claim, balance=balance, passages=tuple(passages))


def _introduced(report: Appraised) -> str:
    design = report.study_type.replace("_", " ").replace("unclear", "design unclear")
    size = f", {counted(report.participants, 'participant')}" if report.participants else ""
    return f"{report.work.short} ({design}{size})"


def _balance(claim: KeyedClaim, rows: Sequence[Evidence]) -> str:
    if not rows:
        return "No verified passage bears on this."
    directions: dict[str, set[str]] = {}
    for row in rows:
        directions.setdefault(row.record, set()).update({row.direction} - {"neutral"})
    stands = Counter(
        min(e) if len(e) == 1 else "both" if e else "neither" for e in directions.values()
    )
    it = "a yes" if claim.is_question else "it"
    said = [
        f"{stands[name] or 'none'} {verb}{'s' if stands[name] < 2 else ''} {it}"
        for name, verb in _SAYS.items()
    ]
    said += [
        f"{stands[e]} {'does' if stands[e] == 1 else 'do'} {e}"
        for e in ("both", "neither")
        if stands[e]
    ]
    studies = "study" if len(directions) == 1 else "studies"
    return f"Of {len(directions):,} {studies} with a verified passage, {joined(said)}."


def _flow(library: Library, screening: Screening, reports: Sequence[Appraised]) -> Flow:
    """Each number is counted where it arises, so that the gate's sums check something."""
    identified = Counter[str]()
    for each in library.sources:
        identified[each.source] += each.read
    counts, assessed = screening.counts(), [each for each in reports if each.extent]
    included = [each for each in reports if each.is_included]
    return Flow(
        identified=identified,
        unreadable=sum(len(each.refused) for each in library.sources),
        duplicates=counts.merged,
        not_screened=counts.undecided,
        screened=len(screening.standing),
        excluded=counts.exclude,
        sought=len(reports),
        not_retrieved=sum(each.extent is None for each in reports),
        assessed=len(assessed),
        excluded_reports=dict(Counter(e.excluded for e in assessed if e.excluded).most_common()),
        included=len(included),
        abstract_only=sum(each.extent == "abstract_only" for each in included),
    )


def _limits(flow: Flow, screening: Screening, table: EvidenceTable) -> Iterator[str]:
    included = [each for each in table.reports if each.is_included]
    cited = {each.record for each in verified(table)}
    unchecked = sum(
        e.citation.identity != "matches" or e.citation.standing == "unknown" for e in included
    )
    for number, what in (
        (flow.not_screened, "Records that nobody screened"),
        (flow.not_retrieved, "Reports with neither a text nor an abstract"),
        (flow.abstract_only, "Included studies that were read only as abstracts"),
        (unchecked, "Included studies whose DOI or retraction status isn't confirmed"),
        (len(included) - len(cited), "Included studies without a verified passage"),
        (
            sum(not e.confirmed_by for e in table.evidence),
            "Machine proposals left unconfirmed, and unused",
        ),
    ):
        if number:
            yield f"{what}: {number:,}."
    people = ({e.judgement.reviewer for e in screening.opinions[key]} for key in screening.standing)
    if twice := sum(len(each) > 1 for each in people):
        yield f"Records judged by more than one person, unblinded: {twice:,} of {flow.screened:,}."
    else:
        yield "Each record was screened by one person."
    yield "Studies are counted. Their effects aren't pooled, and their risk of bias isn't assessed."
