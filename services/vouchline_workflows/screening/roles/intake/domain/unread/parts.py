"""Completes the count: attachments, quarantined fields, and what never reached the record."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from vouchline_clinical.documents import Attached, attachments, outdated_documents
from vouchline_clinical.facts import Death
from vouchline_clinical.fhir.attachments import (
    attachment_text,
    is_marked_up,
    media_type,
    why_unread,
)
from vouchline_clinical.fhir.shapes import string
from vouchline_clinical.fhir.times import Timed, read_time
from vouchline_clinical.markup.layout import flatten
from vouchline_clinical.records import PatientRecord
from vouchline_contracts.views.unread import EVERY_TOPIC, Unread, UnreadEntry, UnreadKind
from vouchline_workflows.screening.roles.intake.domain.reading import Reading
from vouchline_workflows.screening.roles.intake.domain.unread.prose import count_quarantined
from vouchline_workflows.screening.roles.intake.domain.unread.resources import (
    IF_MISSING,
    NOT_CLINICAL,
    Known,
    known_resources,
    latest_of,
)
from vouchline_workflows.screening.roles.intake.domain.unread.tally import Topics

# Any one of a row's types answers its topic.
_ANSWERED_BY: dict[Topics, set[str]] = {
    ("condition",): {"Condition"},
    ("family_history",): {"FamilyMemberHistory"},
    ("medication",): {"MedicationRequest", "MedicationStatement"},
    ("procedure",): {"Procedure"},
    ("allergy",): {"AllergyIntolerance"},
    ("measurement",): {"Observation"},
}
_EMBEDS = re.compile(r"(?i)<(?:img|svg|object|embed|iframe)\b[^<>]*")
_DECORATION = re.compile(
    r"(?i)\b(?:logo|letterhead|signature|icon|banner|spacer)|\bheight\W{1,3}\d\d?(?![\d%])"
)
_INLINE_DATA = re.compile(r"data:[^\"']*")
_POINTS_ELSEWHERE = re.compile(r"(?i)attach|enclos|\bscan|\bpdf\b|\bcover")
# A text this short, beside a picture or a file, is its caption.
_LONGEST_CAPTION = 300


def unread_parts(
    reading: Reading, record: PatientRecord, noted_death: Death | None
) -> tuple[Unread, ...]:
    """Call it last, when the notes and the entries have been counted."""
    if noted_death:
        reading.unread.add("death", EVERY_TOPIC, entry=UnreadEntry(evidence=noted_death.evidence))
    by_document: dict[str, list[Attached]] = defaultdict(list)
    for each in attachments(reading.chart, reading.as_of):
        by_document[each.document.key].append(each)
    for forms in by_document.values():
        for kind, topics, each in _unread_forms(forms):
            reading.unread.add(kind, topics, each.document.type, _entry(reading, each))
    for document, when in outdated_documents(reading.chart, reading.as_of):
        # Nothing says when its successor was written.
        evidence = document.cite("/status", "superseded", when.written, document.type)
        entry = UnreadEntry(evidence=evidence)
        reading.unread.add("missing_reference", EVERY_TOPIC, document.type, entry)
    if reading.quarantined:
        _count_quarantined_fields(reading)
    _count_unread_dates(reading)
    _count_missing(reading, record)
    return reading.unread.parts()


def _unread_forms(forms: Sequence[Attached]) -> Iterator[tuple[UnreadKind, Topics, Attached]]:
    """FHIR has a document's attachments be one text in several formats, but sources don't."""
    texts = [(each, attachment_text(each.content)) for each in forms]
    read = [(each, text) for each, text in texts if text and not _is_a_cover(text)]
    for each, text in texts:
        if text is None:
            kind = why_unread(each.content)
            is_same = kind != "image" and any(_is_a_rendition(each, *other) for other in read)
            yield kind, () if is_same else EVERY_TOPIC, each
        elif is_marked_up(each.content) and _has_a_picture(text):
            yield "image", EVERY_TOPIC, each


def _has_a_picture(html: str) -> bool:
    """Any may be a scan, but for one that is tiny or named as an ornament, beside a whole note."""
    tags = [_INLINE_DATA.sub("", tag) for tag in _EMBEDS.findall(html)]
    return bool(tags) and (
        not all(map(_DECORATION.search, tags)) or len(flatten(html).text) < _LONGEST_CAPTION
    )


def _is_a_cover(text: str) -> bool:
    return not text.strip() or (
        len(text) < _LONGEST_CAPTION and bool(_POINTS_ELSEWHERE.search(text))
    )


def _is_a_rendition(one: Attached, other: Attached, text: str) -> bool:
    """It takes a reason: one title for both, or RTF with HTML, as an editor saves a typed note."""
    titles = {string(each.attachment, "title") for each in (one, other)}
    own = media_type(one.attachment)
    if len(titles - {None}) > 1 or own == media_type(other.attachment) or own.startswith("image/"):
        return False
    if own.endswith("/rtf") and is_marked_up(other.content):
        return True
    return None not in titles and not _POINTS_ELSEWHERE.search(text)


def _entry(reading: Reading, attached: Attached) -> UnreadEntry:
    quote = string(attached.content, "contentType") or "no stated format"
    evidence = attached.holder.cite(attached.path, quote, attached.when.written, "Attachment")
    return UnreadEntry(evidence=evidence, written_by=latest_of(attached.when, reading.as_of))


def _count_quarantined_fields(reading: Reading) -> None:
    for known in known_resources(reading):
        for path, text in _strings("", known.resource.content):
            if text in reading.quarantined and path != "/conclusion":
                count_quarantined(reading, text, known.entry(path, text[:200], reading.as_of))


def _strings(path: str, node: object) -> Iterator[tuple[str, str]]:
    if isinstance(node, str):
        yield path, node
    elif isinstance(node, dict | list):
        for key, each in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _strings(f"{path}/{key}", each)


def _count_unread_dates(reading: Reading) -> None:
    """Without a birth date the age is unknown already, so that bears on nothing else."""
    patient = reading.chart.patient
    for name, topics in (("deceasedDateTime", EVERY_TOPIC), ("birthDate", ())):
        written = string(patient.content, name) if patient else None
        if patient and written and not read_time(patient.content, name):
            entry = Known(patient, Timed(), True).entry(f"/{name}", written, reading.as_of)
            reading.unread.add("uninterpreted", topics, "Patient", entry)


def _count_missing(reading: Reading, record: PatientRecord) -> None:
    add = reading.unread.add
    for name in record.unavailable:
        add("unavailable", IF_MISSING.get(name, ()), name)
    for name in record.unattributed:
        if name not in NOT_CLINICAL:
            add("unattributed", IF_MISSING.get(name, EVERY_TOPIC), name)
    absent = {gap.resource_type for gap in record.gaps if gap.kind == "not_offered"}
    absent |= {*record.unavailable}
    for gap in record.gaps:
        name, topics = gap.resource_type, IF_MISSING.get(gap.resource_type, ())
        if gap.kind == "not_offered":
            lost = (t for t, types in _ANSWERED_BY.items() if name in types and types <= absent)
            topics = next(lost, ())
        add(gap.kind, topics, name)
