"""What a citation points at, from the snapshot that its run was assessed on."""

import asyncio
from collections.abc import Callable, Sequence
from itertools import chain

from vouchline_clinical.fhir.attachments import attachment_bytes, attachment_text, is_marked_up
from vouchline_clinical.markup.layout import flatten, opens_with_a_tag
from vouchline_clinical.markup.text import Flattened
from vouchline_clinical.records import NOTE_SOURCE, PatientLabel, PatientRecord, SourceView
from vouchline_contracts.events import FileDownloaded, PatientDataRead
from vouchline_contracts.views.values import Evidence
from vouchline_sdk.review import Component, KnownRun, not_found
from vouchline_sdk.storage import Artifacts
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.review.unread_files import file_name


class Sources(Component):
    async def label_of(self, run: KnownRun) -> PatientLabel | None:
        """Call it beside a read that is audited."""
        digest = run.state and run.state.artifacts.get("patient_label")
        return await self._artifacts.get(PatientLabel, digest) if digest else None

    async def cited(
        self,
        run: KnownRun,
        trial_id: str,
        criterion: int,
        citation: int,
        reader: str,
        *,
        lead: bool,
    ) -> SourceView:
        """Only what is cited can be opened, and never the whole record."""

        def pick(assessment: Assessment) -> Evidence:
            candidates = {each.trial_id: each for each in assessment.candidates}
            verdict = candidates[trial_id].criteria[criterion]
            return (verdict.leads if lead else verdict.evidence)[citation]

        found = await self._open(run, pick, "lead" if lead else "citation", reader)
        return await asyncio.to_thread(_source_view, *found)

    async def unread(self, run: KnownRun, part: int, entry: int, reader: str) -> SourceView:
        record, evidence = await self._unread(run, part, entry, reader)
        view = await asyncio.to_thread(_source_view, record, evidence)
        name = file_name(_cited_part(record, evidence), part, entry)
        return view.model_copy(update={"file": name})

    async def unread_file(
        self, run: KnownRun, part: int, entry: int, reader: str
    ) -> tuple[str, bytes]:
        """Its name and its content."""
        attachment = _cited_part(*await self._unread(run, part, entry, reader))
        name, data = file_name(attachment, part, entry), attachment_bytes(attachment)
        if name is None or data is None:
            raise not_found("no_file", "The record holds no file for this entry.")
        await self._runs.tell(FileDownloaded(reader=reader, what="attachment"), run)
        return name, data

    async def _unread(
        self, run: KnownRun, part: int, entry: int, reader: str
    ) -> tuple[PatientRecord, Evidence]:
        return await self._open(
            run, lambda found: found.unread[part].entries[entry].evidence, "unread entry", reader
        )

    async def _open(
        self, run: KnownRun, pick: Callable[[Assessment], Evidence], noun: str, reader: str
    ) -> tuple[PatientRecord, Evidence]:
        named = run.state.artifacts if run.state else {}
        nothing = not_found("unknown_citation", f"This run has no such {noun}.")
        if "verification" not in named:
            raise nothing
        assessment = await self._artifacts.get(Assessment, named["assessment"])
        try:
            evidence = pick(assessment)
        except LookupError:
            raise nothing from None
        record = await self._artifacts.get(PatientRecord, named["record"])
        read = PatientDataRead(reader=reader, what="source", patients=(assessment.patient_id,))
        await self._runs.tell(read, run)
        return record, evidence


async def plain_quotes(
    artifacts: Artifacts, assessment: Assessment, record_digest: str | None
) -> dict[str, str]:
    """How the quotes from HTML notes read. Only the record tells "<b>" from "K <3 or >6"."""
    cited = [
        each
        for candidate in assessment.candidates
        for each in chain(
            *(verdict.evidence + verdict.leads for verdict in candidate.criteria),
            *(sign.evidence for sign in candidate.signs),
        )
        if each.span and {"<", "&"} & {*each.quote}
    ]
    if not cited or record_digest is None:
        return {}
    record = await artifacts.get(PatientRecord, record_digest)
    return await asyncio.to_thread(_plain_quotes, record, cited)


def _plain_quotes(record: PatientRecord, cited: Sequence[Evidence]) -> dict[str, str]:
    notes = {(each.source, each.path): each for each in cited}
    flattened = {place: _flattened(record, each) for place, each in notes.items()}
    return {
        each.quote: flat.text[span[0] : span[1]]
        for each in cited
        if (flat := flattened[each.source, each.path])
        and (span := each.span and flat.text_span(each.span))
    }


def _source_view(record: PatientRecord, evidence: Evidence) -> SourceView:
    resource = record.resources.get(evidence.source)
    if evidence.span is None:
        return SourceView(evidence=evidence, resource=resource, text=None)
    part = _cited_part(record, evidence)
    span = flat.text_span(evidence.span) if (flat := _flattened(record, evidence)) else None
    return SourceView(
        evidence=evidence,
        resource=resource,
        text=part if isinstance(part, str) else attachment_text(part),
        plain_text=flat.text if flat and span else None,
        plain_span=span,
    )


def _flattened(record: PatientRecord, evidence: Evidence) -> Flattened | None:
    if evidence.source == NOTE_SOURCE:
        return flatten(record.note) if record.note and opens_with_a_tag(record.note) else None
    part = _cited_part(record, evidence)
    return flatten(text) if is_marked_up(part) and (text := attachment_text(part)) else None


def _cited_part(record: PatientRecord, evidence: Evidence) -> object:
    if evidence.source == NOTE_SOURCE:
        return record.note
    found: object = record.resources.get(evidence.source)
    for part in evidence.path.split("/")[1:]:
        if isinstance(found, list) and part.isdecimal() and int(part) < len(found):
            found = found[int(part)]
        else:
            name = part.replace("~1", "/").replace("~0", "~")
            found = found.get(name) if isinstance(found, dict) else None
    return found
