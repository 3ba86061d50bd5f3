"""The evidence table as people's judgements leave it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from vouchline_contracts.model import content_digest
from vouchline_contracts.views.literature import KeyedClaim
from vouchline_workflows.research.literature.api_models import EvidenceTable
from vouchline_workflows.research.literature.artifacts import (
    Appraised,
    Extraction,
    Reading,
    Readings,
)
from vouchline_workflows.research.literature.evidence import Bearing, Evidence
from vouchline_workflows.research.literature.judgements import (
    Disagreement,
    Judgement,
    OnPassage,
    OnReport,
    Opinion,
)
from vouchline_workflows.research.literature.opinions import differ, disagreements, held
from vouchline_workflows.research.literature.screening import meant
from vouchline_workflows.research.quotes import locate


def row_for(
    claim: KeyedClaim, reading: Reading, span: tuple[int, int], direction: Bearing
) -> Evidence:
    """A proposal."""
    assert reading.paper
    section = reading.paper.section_at(span[0])
    quote = " ".join(reading.paper.text[slice(*span)].split())
    return Evidence(
        id=content_digest([claim.assertion.text, reading.record, quote])[:8],
        claim=claim.assertion.text,
        record=reading.record,
        doi=reading.work.doi,
        quote=quote,
        section=section.title,
        page=section.page,
        start=span[0],
        end=span[1],
        extent=reading.paper.extent,
        study_type=reading.study_type,
        participants=reading.participants,
        direction=direction,
    )


def table_of(
    readings: Readings,
    extraction: Extraction,
    judgements: Sequence[Judgement],
    *,
    is_open: bool = False,
) -> EvidenceTable:
    """An excluded report has no rows. While it `is_open`, a dispute hides no report and no row."""
    by_key = {key: each for each in readings.read for key in (each.record, *each.merged)}
    reports = {each.record: _appraised(each) for each in readings.read}
    rows = {each.id: each for each in extraction.proposed}
    on_reports: dict[tuple[str, str], list[Opinion]] = defaultdict(list)
    on_rows: dict[str, list[Opinion]] = defaultdict(list)
    for place, judgement in enumerate(judgements):
        call, reading = judgement.call, meant(by_key, judgement.call.record)
        if reading and isinstance(call, OnReport):
            for aspect, says, alone in _aspects(call):
                part = judgement.model_copy(update={"call": alone})
                opinion = Opinion(place=place, judgement=part, says=says)
                on_reports[reading.record, aspect].append(opinion)
        elif reading and isinstance(call, OnPassage):
            for row in _rows_meant(call, reading, extraction):
                rows[row.id] = row
                on_rows[row.id].append(
                    Opinion(place=place, judgement=judgement, says=call.direction)
                )
    disputes: list[Disagreement] = []
    for (key, aspect), made in on_reports.items():
        disputes += disagreements(made, f"{aspect} {reports[key].work.short} ({key})")
        sides = held(made)
        if not (is_open and differ(sides)) and isinstance(
            call := sides[-1].judgement.call, OnReport
        ):
            reports[key] = _corrected(reports[key], call)
    for name, made in on_rows.items():
        row, sides = rows.pop(name), held(made)
        about = f"What “{row.quote}” ({reports[row.record].work.short}) says of “{row.claim}”"
        disputes += disagreements(made, about, name)
        kept = [each.says for each in sides if each.says != "discard"]
        says = kept[0] if is_open and kept else sides[-1].says
        if says != "discard":
            by = " and ".join(each.judgement.reviewer_name for each in sides if each.says == says)
            rows[name] = row.model_copy(update={"direction": says, "confirmed_by": by})
    evidence = [
        row.model_copy(update=report.model_dump(include={"study_type", "participants"}))
        for row in rows.values()
        if (report := reports[row.record]).is_included
    ]
    order = {key: number for number, key in enumerate(reports)}
    evidence.sort(key=lambda row: (order[row.record], row.start))
    return EvidenceTable(
        claims=extraction.claims,
        reports=(*reports.values(),),
        evidence=(*evidence,),
        disagreements=(*disputes,),
    )


def verified(table: EvidenceTable) -> list[Evidence]:
    discredited = {each.record for each in table.reports if each.is_discredited}
    return [
        row
        for row in table.evidence
        if row.confirmed_by and row.is_located and row.record not in discredited
    ]


def _rows_meant(call: OnPassage, reading: Reading, extraction: Extraction) -> Iterator[Evidence]:
    direction = "neutral" if call.direction == "discard" else call.direction
    for claim in (each for each in extraction.claims if each.key == call.claim and reading.paper):
        assert reading.paper
        # The same words may stand twice, and a proposal knows which place it means.
        proposed = (e for e in extraction.proposed if e.record == reading.record)
        span = next(((e.start, e.end) for e in proposed if e.quote == call.quote), None)
        if span := span or locate(call.quote, reading.paper.text):
            yield row_for(claim, reading, span, direction)
        else:
            identity = content_digest([claim.assertion.text, reading.record, call.quote])[:8]
            lost = {"id": identity, "quote": call.quote, "section": "", "page": None}
            yield row_for(claim, reading, (0, 0), direction).model_copy(update=lost)


def _aspects(call: OnReport) -> Iterator[tuple[str, str, OnReport]]:
    """What it judges, what it says of that, and a call that says no more."""
    if call.excluded is not None:
        says = f"exclude ({' '.join(call.reason.split())})" if call.excluded else "include"
        alone = OnReport(record=call.record, excluded=call.excluded, reason=call.reason)
        yield "Whether to keep the report", says, alone
    if call.study_type:
        alone = OnReport(record=call.record, study_type=call.study_type)
        yield "The design of", call.study_type.replace("_", " "), alone
    if call.participants:
        alone = OnReport(record=call.record, participants=call.participants)
        yield "The participants in", f"{call.participants:,}", alone


def _appraised(reading: Reading) -> Appraised:
    extent = reading.paper.extent if reading.paper else None
    return Appraised.model_validate(dict(reading) | {"extent": extent})


def _corrected(report: Appraised, call: OnReport) -> Appraised:
    changes = call.model_dump(include={"study_type", "participants"}, exclude_none=True)
    if call.excluded is not None:
        changes["excluded"] = call.reason.strip() if call.excluded else None
    return report.model_copy(update=changes)
