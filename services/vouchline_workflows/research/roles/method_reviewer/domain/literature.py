"""A literature review's three gates: its records, its evidence and its wording."""

from collections.abc import Mapping, Sequence

from vouchline_contracts.views.literature import Answer, Assertion, Flow, Strategy, Tally
from vouchline_contracts.views.research import Manifest
from vouchline_shared.prose import counted, some_of
from vouchline_workflows.research.literature.api_models import EvidenceTable
from vouchline_workflows.research.literature.artifacts import Library, Reading, Readings, Synthesis
from vouchline_workflows.research.literature.citations import check_citation
from vouchline_workflows.research.literature.evidence import Evidence
from vouchline_workflows.research.literature.reading.assertions import completed
from vouchline_workflows.research.literature.reading.calibration import overstatements
from vouchline_workflows.research.literature.reading.grounding import ungrounded
from vouchline_workflows.research.literature.reading.sentences import sentences_in
from vouchline_workflows.research.literature.reading.terms import abbreviations_in
from vouchline_workflows.research.literature.screening import Screening
from vouchline_workflows.research.models.artifacts import GateVerdict
from vouchline_workflows.research.quotes import locate
from vouchline_workflows.research.roles.method_reviewer.domain.data import file_findings
from vouchline_workflows.research.roles.method_reviewer.domain.findings import (
    CheckResults,
    blocked,
    doubted,
    findings,
    noted,
)

_LONGEST_SENTENCE = 1000


def records_verdict(manifest: Manifest, library: Library) -> GateVerdict:
    sources = library.sources
    found = file_findings(manifest, "take_in") if manifest.files else []
    found += findings("hits", "collect", _hits(sources), "Every reported hit was retrieved.")
    read = f"All {counted(len(library.records), 'record')} were parsed."
    found += findings("records", "collect", _records(library), read)
    unstated = [each.source for each in sources if each.reported is None and not each.failure]
    risks = [f"No number of hits is recorded for {some_of(unstated)}."] if unstated else []
    return GateVerdict(gate="data", findings=tuple(found), risks=tuple(risks))


def _hits(sources: Sequence[Tally]) -> CheckResults:
    for each in sources:
        said = f"{each.source}: {(each.failure or '').rstrip('.')}."
        if each.failure and (each.searched_at or not each.parsed):
            yield blocked(said)
        elif each.failure and each.reported in (None, each.read):
            yield doubted(f"{said} Approving goes on with {counted(each.parsed, 'record')}.")
        elif each.reported not in (None, each.read):
            advice = (
                "Search again with `run --reopen search`."
                if each.searched_at
                else "Export them again."
            )
            numbers = f"{each.reported:,} hits were reported and {each.read:,} retrieved"
            yield blocked(f"{each.source}: {numbers}. {advice}")
    if all(each.reported is None for each in sources):
        yield noted("No source reports a number to compare with.")


def _records(library: Library) -> CheckResults:
    for each in library.sources:
        if each.read != each.parsed + len(each.refused):
            numbers = (
                f"{each.read:,} read, {each.parsed:,} parsed and {len(each.refused):,} refused"
            )
            yield blocked(f"{each.source}: the records don't add up: {numbers}.")
        elif each.refused:
            causes = some_of((f"{one.where} ({one.why})" for one in each.refused), 5)
            lost = f"{len(each.refused):,} of {counted(each.read, 'record')} can't be read"
            yield doubted(f"{each.source}: {lost}: {causes}. Approving goes on without them.")
    if not library.records and not any(each.failure for each in library.sources):
        yield blocked("Nothing was found. Widen the search.")


def evidence_verdict(
    strategy: Strategy, screening: Screening, readings: Readings, table: EvidenceTable
) -> GateVerdict:
    by_key = {each.record: each for each in readings.read}
    included = [by_key[each.record] for each in table.reports if each.is_included]
    confirmed = [each for each in table.evidence if each.confirmed_by]
    chosen = f"A person included each of {counted(len(by_key), 'record')}."
    found = findings("screening", "confirm", _screening(strategy, screening, by_key), chosen)
    checks = (
        ("texts", _texts(readings), "Each file was read, and belongs to a record."),
        ("citations", _citations(included), "Each DOI leads to its paper, and none has a notice."),
        (
            "quotes",
            _quotes(confirmed, by_key),
            f"Quotes found in their sources: {len(confirmed):,}.",
        ),
    )
    found += (f for check, said, fine in checks for f in findings(check, "confirm", said, fine))
    return GateVerdict(gate="method", findings=tuple(found))


def _screening(
    strategy: Strategy, screening: Screening, read: Mapping[str, Reading]
) -> CheckResults:
    counts = screening.counts()
    if {*read} != {*screening.on("include")}:
        yield blocked("The reports that were read aren't those that people included.")
    if counts.undecided:
        run = f"Screening stopped after {counted(counts.excluded_in_a_row, 'exclusion')} in a row"
        left = f"with {counted(counts.undecided, 'record')} unseen"
        yield doubted(f"{run}, {left}. Approving reports them as not screened.")
    if earlier := sum(each.rules != strategy.rules for each in screening.standing.values()):
        yield doubted(f"Records screened before the inclusion rules last changed: {earlier:,}.")


def _texts(readings: Readings) -> CheckResults:
    for each in readings.unused:
        yield doubted(f"{each.where} wasn't used: {each.why}.")
    if unread := [f"{e.work.short} ({e.record})" for e in readings.read if e.paper is None]:
        yield doubted(
            f"Included, with neither a text nor an abstract: {some_of(unread)}. Add them under"
            " `full_texts`. Approving reports them as not retrieved, and leaves them out."
        )


def _citations(included: Sequence[Reading]) -> CheckResults:
    unknown = []
    for each in included:
        check, name = check_citation(each.work, each.lookup), f"{each.work.short} ({each.record})"
        if check.standing == "retracted":
            yield blocked(f"{name}: {check.message} Exclude the report.")
        elif check.is_of_another_paper:
            yield blocked(f"{name}: {check.message} Exclude the report, or correct its record.")
        elif check.standing == "concern" or check.is_slight:
            yield doubted(f"{name}: {check.message}")
        elif check.identity != "matches" or check.standing == "unknown":
            unknown.append((name, check.message))
        elif check.standing == "corrected":
            yield noted(f"{name}: {check.message}")
    if unknown:
        names = some_of(name for name, _ in unknown)
        yield doubted(f"Unknown, which isn't clean: {names}. Of the first: {unknown[0][1]}")


def _quotes(rows: Sequence[Evidence], readings: Mapping[str, Reading]) -> CheckResults:
    for row in rows:
        reading = readings[row.record]
        if not _is_there(row, reading):
            where = f"{reading.work.short}: the quote of row {row.id} isn't in its text"
            yield blocked(f"{where}. Discard it, or quote it again.")


def _is_there(row: Evidence, reading: Reading) -> bool:
    passage = reading.paper.text[row.start : row.end] if reading.paper else ""
    return locate(row.quote, passage) is not None


def summary_verdict(synthesis: Synthesis, readings: Readings) -> GateVerdict:
    rows = {each.id: each for each in synthesis.evidence}
    by_key = {each.record: each for each in readings.read}
    answers = synthesis.answers
    checks = (
        ("claims", _claims(answers, rows), "Each claim has a verified passage that supports it."),
        ("tracing", _tracing(answers, rows, by_key), "Each sentence rests on checked passages."),
        ("contrary_evidence", _contrary(synthesis), "None is left out."),
        ("wording", _wording(answers, rows, by_key), "No claim says more than its quotes."),
        ("flow", _sums(synthesis.flow), "The flow diagram's numbers add up."),
    )
    found = (f for check, said, fine in checks for f in findings(check, "write", said, fine))
    return GateVerdict(gate="conclusion", findings=tuple(found))


def _claims(answers: Sequence[Answer], rows: Mapping[str, Evidence]) -> CheckResults:
    for answer in answers:
        text = answer.claim.assertion.text
        directions = {rows[each].direction for each in answer.balance.evidence}
        if answer.claim.is_question:
            if not directions:
                yield doubted("No verified passage bears on the question, so the review is empty.")
        elif not directions:
            yield blocked(
                f'"{text}" has no verified evidence. Confirm a passage, or drop the claim.'
            )
        elif "supports" not in directions:
            yield blocked(f'No verified passage supports "{text}". Say what the evidence says.')


def _tracing(
    answers: Sequence[Answer], rows: Mapping[str, Evidence], readings: Mapping[str, Reading]
) -> CheckResults:
    for sentence in (each for answer in answers for each in answer.passages):
        cited = [rows[each] for each in sentence.evidence]
        if not cited or not all(
            row.confirmed_by and row.quote in sentence.text and _is_there(row, readings[row.record])
            for row in cited
        ):
            yield blocked(f"No checked passage stands behind: {sentence.text[:200]}")


def _contrary(synthesis: Synthesis) -> CheckResults:
    told = {row for answer in synthesis.answers for e in answer.passages for row in e.evidence}
    against = (e for e in synthesis.evidence if e.direction == "contradicts" and e.id not in told)
    if left_out := [each.id for each in against]:
        proposed = (
            f"Passages that may contradict a claim aren't in the summary: {some_of(left_out)}"
        )
        yield doubted(f"{proposed}. Confirm or discard them.")


def _wording(
    answers: Sequence[Answer], rows: Mapping[str, Evidence], readings: Mapping[str, Reading]
) -> CheckResults:
    defined = {key: abbreviations_in(e.paper.text) for key, e in readings.items() if e.paper}
    for answer in (each for each in answers if not each.claim.is_question):
        claim, cited = answer.claim.assertion, [rows[each] for each in answer.balance.evidence]
        if completed(Assertion(text=claim.text)).effect not in (None, claim.effect):
            yield doubted(f'"{claim.text}" doesn\'t read as its `effect`, {claim.effect}.')
        if any(each.direction == "supports" for each in cited):
            yield from (doubted(f'"{claim.text}" {e}') for e in overstatements(claim.text, cited))
            whole = [_in_context(each, readings[each.record]) for each in cited]
            yield from (doubted(f'"{claim.text}" {e}') for e in ungrounded(claim, whole, defined))


def _in_context(row: Evidence, reading: Reading) -> Evidence:
    """With the rest of its sentences, since a quote can be cut just after "whether"."""
    if not reading.paper or row.direction != "supports":
        return row
    offset = max(row.start - _LONGEST_SENTENCE, 0)
    text = reading.paper.text[offset : row.end + _LONGEST_SENTENCE]
    own = (
        text[a:b] for a, b in sentences_in(text) if a < row.end - offset and row.start - offset < b
    )
    return row.model_copy(update={"quote": " ".join(own) or row.quote})


def _sums(flow: Flow) -> CheckResults:
    removed = flow.unreadable + flow.duplicates + flow.not_screened
    for name, whole, parts in (
        ("identified", sum(flow.identified.values()), removed + flow.screened),
        ("screened", flow.screened, flow.excluded + flow.sought),
        ("sought", flow.sought, flow.not_retrieved + flow.assessed),
        ("assessed", flow.assessed, sum(flow.excluded_reports.values()) + flow.included),
    ):
        if whole != parts:
            yield blocked(f"{whole:,} were {name}, and {parts:,} are accounted for.")
