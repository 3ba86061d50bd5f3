"""Finds the prose in a record: a plain note, attachments, and reports' conclusions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from vouchline_clinical.facts import Moment
from vouchline_clinical.fhir.attachments import attachment_text, is_marked_up
from vouchline_clinical.fhir.chart import Chart, Resource, source_version
from vouchline_clinical.fhir.shapes import at, members, string
from vouchline_clinical.fhir.statuses import entered, stands, was_known
from vouchline_clinical.fhir.successors import lacking_successors, replaced_by
from vouchline_clinical.fhir.times import Timed, read_period, read_time, so_far, start_of
from vouchline_clinical.markup.layout import flatten, opens_with_a_tag
from vouchline_clinical.records import NOTE_SOURCE
from vouchline_contracts.model import Json
from vouchline_contracts.views.values import Evidence

Span = tuple[int, int]
DOCUMENT_TYPES = ("DocumentReference", "DiagnosticReport", "Media")


@dataclass(frozen=True)
class Document:
    # Plain text: HTML is flattened.
    text: str
    # None when it has no date.
    written: Moment | None
    # Takes a span of the text, and a label. The evidence points into the source.
    cite: Callable[[Span, str | None], Evidence]
    # As the source labels it, if it does.
    language: str | None = None
    is_confirmed: bool = True


@dataclass(frozen=True)
class Attached:
    document: Resource
    attachment: Json
    when: Timed
    # Where the data stands: in the attachment itself, or in the Binary that it points to.
    holder: Resource
    path: str
    content: Json

    @property
    def language(self) -> str | None:
        return string(self.attachment, "language")


def documents(chart: Chart, plain_note: str | None, as_of: datetime) -> Iterator[Document]:
    """Those that stood and were available at `as_of`, newest first, each text once."""
    found = [_plain(plain_note, as_of)] if plain_note else []
    # An unconfirmed copy must not hide a confirmed one.
    found += sorted(
        _written(chart, as_of),
        key=lambda one: (one.is_confirmed, start_of(one.written)),
        reverse=True,
    )
    seen = set()
    for document in found:
        # A report and a DocumentReference often hold the same text.
        if document.text not in seen:
            seen.add(document.text)
            yield document


def _plain(text: str, as_of: datetime) -> Document:
    """It has no date of its own, and is taken to describe the patient at the run's time."""
    version = cache(lambda: source_version(text))
    flat = flatten(text) if opens_with_a_tag(text) else None

    def cite(span: Span, label: str | None) -> Evidence:
        span = flat.source_span(span) if flat else span
        quote = text[span[0] : span[1]]
        return Evidence(source=NOTE_SOURCE, version=version(), quote=quote, span=span, label=label)

    return Document(flat.text if flat else text, Moment(earliest=as_of, latest=as_of), cite)


def attachments(chart: Chart, as_of: datetime) -> Iterator[Attached]:
    """Of the documents that stood and were available at `as_of`, readable or not."""
    for resource, dated in _standing(chart, as_of):
        yield from _attached_to(chart, resource, dated, as_of)


def outdated_documents(chart: Chart, as_of: datetime) -> Iterator[tuple[Resource, Timed]]:
    """Those available at `as_of` whose later version isn't in the record."""
    if outdated := lacking_successors(chart):
        yield from (each for each in _standing(chart, as_of) if each[0].key in outdated)


def _written(chart: Chart, as_of: datetime) -> Iterator[Document]:
    unconfirmed = chart.unconfirmed | lacking_successors(chart)
    for resource, dated in _standing(chart, as_of):
        found = []
        if conclusion := string(resource.content, "conclusion"):
            found.append(text_within(resource, "/conclusion", conclusion, dated, as_of))
        for each in _attached_to(chart, resource, dated, as_of):
            if text := attachment_text(each.content):
                is_html = is_marked_up(each.content)
                note = text_within(each.holder, each.path, text, each.when, as_of, is_html)
                found.append(replace(note, language=each.language))
        is_confirmed = resource.key not in unconfirmed
        yield from (replace(note, is_confirmed=is_confirmed) for note in found)


def _standing(chart: Chart, as_of: datetime) -> Iterator[tuple[Resource, Timed]]:
    replaced = replaced_by(chart, as_of)
    for resource in chart.of_type(*DOCUMENT_TYPES):
        content = resource.content
        about = read_time(content, "effective") or read_period(at(content, "context", "period"))
        about = (about or read_time(content, "created")).seen_at(as_of)
        filed = entered(resource).seen_at(as_of)
        if resource.key in replaced or not stands(resource):
            continue
        if was_known(about or filed or chart.visit(resource).seen_at(as_of), filed, as_of):
            # A scan filed today may be of a visit years ago.
            is_late = about.end and filed.begins_after(about.end.latest)
            yield resource, about if is_late else filed or about


def _attached_to(
    chart: Chart, document: Resource, dated: Timed, as_of: datetime
) -> Iterator[Attached]:
    found = members(document.content, "presentedForm")
    for path, part in members(document.content, "content"):
        found += [(path + inner, each) for inner, each in members(part, "attachment")] or [
            (path, part)
        ]
    for path, attachment in found:
        when = dated or read_time(attachment, "creation").seen_at(as_of)
        if when.begins_after(as_of):
            continue
        link = None if string(attachment, "data") else string(attachment, "url")
        binary = chart.resolve(document, {"reference": link})
        if binary and binary.type == "Binary":
            yield Attached(document, attachment, when, binary, "", binary.content)
        else:
            yield Attached(document, attachment, when, document, path, attachment)


def text_within(
    resource: Resource, path: str, source: str, when: Timed, as_of: datetime, is_html: bool = False
) -> Document:
    flat = flatten(source) if is_html else None

    def cite(span: Span, label: str | None) -> Evidence:
        start, end = flat.source_span(span) if flat else span
        return resource.cite(path, source[start:end], when.written, label, (start, end))

    return Document(flat.text if flat else source, so_far(when.start or when.end, as_of), cite)
