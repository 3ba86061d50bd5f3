"""Finds the prose in a record: a plain note, attachments, and reports' conclusions."""

import re
from collections.abc import Iterator
from functools import cache

from vouchline_contracts.facts import Moment, Sex
from vouchline_contracts.records import NOTE_SOURCE, Evidence
from vouchline_services.intake.domain.notes.reader import NoteFact, NoteReader
from vouchline_services.intake.domain.notes.sentence import Note, Span
from vouchline_services.intake.domain.reading import Reading
from vouchline_services.intake.domain.thinning import start_of
from vouchline_shared.clinical.fhir.attachments import attachment_text, is_marked_up
from vouchline_shared.clinical.fhir.chart import Resource, source_version
from vouchline_shared.clinical.fhir.shapes import at, members, string
from vouchline_shared.clinical.fhir.statuses import entered, stands, was_known
from vouchline_shared.clinical.fhir.times import Timed, read_period, read_time

_MARKUP = re.compile(
    r"<(script|style|head)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)|</?[a-z][^<>]*>|&nbsp;",
    re.IGNORECASE | re.DOTALL,
)
_LINE_BREAK = re.compile(r"</(?:p|div|li|tr|h\d)\b|<br", re.IGNORECASE)


def read_documents(reading: Reading, plain_note: str | None, sex: Sex | None) -> Iterator[NoteFact]:
    notes = [_plain(reading, plain_note)] if plain_note else []
    notes += sorted(_attached(reading), key=lambda note: start_of(note.written), reverse=True)
    reader, seen = NoteReader(reading, sex), set()
    for note in notes:
        # A report and a DocumentReference often hold the same text.
        if note.text not in seen:
            seen.add(note.text)
            yield from reader.read(note)


def _plain(reading: Reading, text: str) -> Note:
    """It has no date of its own, and is taken to describe the patient at the run's time."""
    version = cache(lambda: source_version(text))

    def cite(span: Span, label: str | None) -> Evidence:
        quote = text[span[0] : span[1]]
        return Evidence(source=NOTE_SOURCE, version=version(), quote=quote, span=span, label=label)

    return Note(text, Moment(earliest=reading.as_of, latest=reading.as_of), cite)


def _attached(reading: Reading) -> Iterator[Note]:
    replaced = _replaced(reading)
    for resource in reading.chart.of_type("DocumentReference", "DiagnosticReport"):
        content = resource.content
        about = read_time(content, "effective") or read_period(at(content, "context", "period"))
        filed = entered(resource)
        if resource.key in replaced or not stands(resource):
            continue
        if not was_known(about or filed or reading.visit(resource), filed, reading.as_of):
            continue
        # A scan filed today may be of a visit years ago.
        dated = about if about.end and filed.begins_after(about.end.latest) else filed or about
        if conclusion := string(content, "conclusion"):
            yield _note(reading, resource, "/conclusion", conclusion, conclusion, dated)
        attachments = members(content, "presentedForm") + [
            (f"{path}/attachment", part.get("attachment", {}))
            for path, part in members(content, "content")
        ]
        for path, attachment in attachments:
            when = dated or read_time(attachment, "creation")
            if not when.begins_after(reading.as_of) and (text := attachment_text(attachment)):
                prose = _MARKUP.sub(_blank, text) if is_marked_up(attachment) else text
                yield _note(reading, resource, path, text, prose, when)


def _replaced(reading: Reading) -> set[str]:
    return {
        target.key
        for document in reading.chart.of_type("DocumentReference")
        for _, relation in members(document.content, "relatesTo")
        if relation.get("code") == "replaces"
        and stands(document)
        and not entered(document).begins_after(reading.as_of)
        and (target := reading.chart.resolve(document, relation.get("target")))
    }


def _blank(markup: re.Match[str]) -> str:
    """Of the same length, so that spans still point into the source."""
    return ("\n" if _LINE_BREAK.match(markup[0]) else "").ljust(len(markup[0]))


def _note(
    reading: Reading, resource: Resource, path: str, source: str, prose: str, when: Timed
) -> Note:
    def cite(span: Span, label: str | None) -> Evidence:
        return resource.cite(path, source[span[0] : span[1]], when.written, label, span)

    return Note(prose, reading.so_far(when.start or when.end), cite)
