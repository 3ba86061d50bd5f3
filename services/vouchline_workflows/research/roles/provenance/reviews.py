"""A literature review's outputs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import yaml
from markupsafe import Markup

from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.model import content_digest
from vouchline_contracts.views.literature import Strategy
from vouchline_contracts.views.research import Taken
from vouchline_shared.spreadsheet_cells import as_text
from vouchline_workflows.research.literature import writers
from vouchline_workflows.research.literature.artifacts import Library, Synthesis
from vouchline_workflows.research.literature.judgements import OnRecord
from vouchline_workflows.research.literature.protocol import ReviewProtocol
from vouchline_workflows.research.literature.screening import Screening
from vouchline_workflows.research.models.artifacts import Delivery, StoredFile
from vouchline_workflows.research.roles.provenance import rendering
from vouchline_workflows.research.roles.provenance.crates import (
    CrateContents,
    GateOutcome,
    crate_of,
)
from vouchline_workflows.research.roles.provenance.flow_diagram import diagram_of

_EVIDENCE_HEADINGS = (
    *("id", "claim", "study", "doi", "quote", "section", "page", "read_as", "study_type"),
    *("participants", "direction", "status", "confirmed_by", "doi_check", "notices"),
)
_DECISION_HEADINGS = (
    *("record", "source", "title", "year", "doi", "outcome", "reason"),
    *("screened_by", "screened_at", "judgements"),
)


@dataclass(frozen=True)
class FinishedReview:
    protocol: ReviewProtocol
    strategy: Strategy
    approval: ReviewDecision
    library: Library
    screening: Screening
    synthesis: Synthesis
    taken: Sequence[Taken]
    gates: Sequence[GateOutcome]


def delivery_of(review: FinishedReview) -> Delivery:
    said = review.synthesis
    included = [each for each in said.reports if each.is_included]
    works, diagram = [each.work for each in included], diagram_of(said.flow)
    summary = rendering.report(
        "review.html",
        **vars(review),
        files=[(each, None) for each in review.taken],
        included=included,
        numbers={each.record: number for number, each in enumerate(included, 1)},
        rows={each.id: each for each in said.evidence},
        screeners=sorted(
            {e.judgement.reviewer_name for made in review.screening.opinions.values() for e in made}
        ),
        diagram=Markup(diagram.decode()),
    )
    outputs = {
        "summary": ("review.html", summary),
        "evidence_table": ("evidence.csv", _table(_EVIDENCE_HEADINGS, _evidence(said))),
        "flow_diagram": ("prisma.svg", diagram),
        "decisions": ("decisions.csv", _table(_DECISION_HEADINGS, _decisions(review))),
        "ris": ("included.ris", writers.as_ris(works)),
        "bibtex": ("included.bib", writers.as_bibtex(works)),
        "csv": ("included.csv", writers.as_csv(works)),
    }
    outputs["crate"] = ("crate.zip", crate_of(_crated(review, outputs)))
    result = [said.flow.model_dump(), [each.model_dump() for each in said.answers]]
    files = {name: StoredFile.of(*each) for name, each in outputs.items()}
    return Delivery(files=files, result_digest=content_digest(result))


def _table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """With the mark that makes Excel read UTF-8."""
    cells = ((as_text("" if each is None else str(each)) for each in row) for row in rows)
    return "\ufeff".encode() + rendering.table(headings, cells, ",")


def _evidence(said: Synthesis) -> Iterator[Iterable[object]]:
    reports = {each.record: each for each in said.reports}
    for row in said.evidence:
        report = reports[row.record]
        status = "confirmed" if row.confirmed_by else "machine_proposal"
        yield (
            *(row.id, row.claim, report.work.short, row.doi, row.quote, row.section, row.page),
            *(row.extent, row.study_type, row.participants, row.direction, status),
            *(row.confirmed_by, report.citation.identity, report.citation.standing),
        )


def _decisions(review: FinishedReview) -> Iterator[Iterable[object]]:
    screening, reports = review.screening, {e.record: e for e in review.synthesis.reports}
    why = {each.likeness.other: each.likeness.why for each in screening.pairs if each.same}
    for key, record in screening.records.items():
        made, outcome, reason = screening.standing.get(key), "not_screened", ""
        if screening.kept_for[key] != key:
            outcome, reason = "duplicate", f"Of {screening.kept_for[key]}. {why.get(key, '')}"
        elif report := reports.get(key):
            left = "excluded_after_reading" if report.extent else "not_retrieved"
            outcome, reason = "included" if report.is_included else left, report.excluded or ""
        elif made and isinstance(made.call, OnRecord):
            outcome, reason = "excluded", made.call.reason
        work, by = record.work, (made.reviewer_name, made.at.isoformat()) if made else ("", "")
        everyone = "; ".join(each.summary for each in screening.opinions.get(key, ()))
        about = key, record.source, work.title, work.year, work.doi
        yield *about, outcome, reason.strip(), *by, everyone


def _crated(review: FinishedReview, outputs: Mapping[str, tuple[str, bytes]]) -> CrateContents:
    """Other people's records and papers aren't ours to pass on, so they are only described."""
    written = review.protocol.model_dump(mode="json", exclude_defaults=True)
    names = (re.sub(r"[^\w.+-]", "_", each.source)[-80:] for each in review.taken)
    return CrateContents(
        title="literature review",
        licence=None,
        workflow=(
            "review.yaml",
            yaml.safe_dump(written, sort_keys=False, allow_unicode=True).encode(),
        ),
        inputs={
            f"inputs/{number}/{name}": (each, None)
            for number, (name, each) in enumerate(zip(names, review.taken, strict=True), 1)
        },
        outputs={name: (f"outputs/{path}", content) for name, (path, content) in outputs.items()},
        parameters={f"{each.database}_query": each.text for each in review.strategy.queries},
        versions={},
        gates=review.gates,
    )
