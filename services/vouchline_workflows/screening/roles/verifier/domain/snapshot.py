"""Finds what a citation points at, and checks that the run was entitled to rely on it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from vouchline_clinical.markup.layout import flatten, opens_with_a_tag
from vouchline_clinical.markup.text import Flattened
from vouchline_clinical.records import NOTE_SOURCE, PatientRecord
from vouchline_clinical.terms.specimens import specimen_named
from vouchline_contracts.model import Json, canonical_json, content_digest
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.roles.verifier.domain import nodes
from vouchline_workflows.screening.roles.verifier.domain.dates import Stretch, stated, stretch
from vouchline_workflows.screening.roles.verifier.domain.objections import Objection
from vouchline_workflows.screening.roles.verifier.domain.passages import Passage

_ENTERED = ("issued", "recordedDate", "recorded", "authoredOn", "dateAsserted", "date")
_HAPPENED = ("effective", "onset", "performed", "occurrence", "whenHandedOver")
_BOOKKEEPING = ("id", "meta", "identifier", "code", "medicationCodeableConcept", "vaccineCode")
_FINAL = ("final", "amended", "corrected")
_NARROWING = {"focus", "modifierExtension", "specimen", "method", "bodySite", "note"}
_VOID = {"entered-in-error", "entered in error", "cancelled"}


@dataclass(frozen=True)
class Citation:
    """Evidence that was found in the snapshot."""

    evidence: Evidence
    # Empty for the note. For a Binary, the document that points to it.
    resource: Json
    node: object
    # Set when the quote is a span of prose.
    passage: Passage | None = None

    @property
    def names(self) -> list[str]:
        """The quote, and the other displays and codes of the same concept."""
        if self.passage:
            return [self.passage.quote]
        return [*nodes.displays(self.node), *(code for _, code in nodes.codings(self.node))]

    @property
    def type(self) -> str:
        return nodes.text(self.resource, "/resourceType")

    @property
    def status(self) -> str:
        return nodes.text(self.resource, "/status").strip().lower()

    @cached_property
    def entered(self) -> Stretch | None:
        return stated(self.resource, *_ENTERED)

    @cached_property
    def happened(self) -> Stretch | None:
        return stated(self.resource, *_HAPPENED)

    @cached_property
    def last_date(self) -> datetime | None:
        """The latest date anywhere in the resource's own content."""
        content = [value for key, value in self.resource.items() if key not in _BOOKKEEPING]
        dates = filter(None, map(stretch, nodes.strings(content)))
        return max((date.last for date in dates), default=None)

    def written(self, as_of: datetime) -> Stretch:
        """When a passage was written. One without a date speaks as of the run."""
        shown = stretch(self.evidence.effective_time or "") if self.resource else None
        return shown or self.entered or Stretch(as_of, as_of)


class Snapshot:
    def __init__(self, record: PatientRecord, as_of: datetime) -> None:
        self.record = record
        self._keys = record.keys_by_address()
        self.as_of = as_of
        self.patient = record.resources.get(record.patient or "", {})
        self._found: dict[Evidence, Citation | Objection] = {}
        self._flattened: dict[str, Flattened] = {}

    def find(self, evidence: Evidence) -> Citation | Objection:
        if evidence not in self._found:
            find = self._in_note if evidence.source == NOTE_SOURCE else self._in_resource
            self._found[evidence] = find(evidence)
        return self._found[evidence]

    def follow(self, origin: Json, reference: object) -> Json:
        """The resource that a reference leads to; empty when it leads nowhere."""
        address = nodes.text(reference, "/reference").partition("/_history/")[0]
        if address.startswith("#"):
            contained = nodes.objects(origin, "/contained")
            return next((c for c in contained if c.get("id") in (address, address[1:])), {})
        key = self._keys.get(address) or "/".join(address.split("/")[-2:])
        return self.record.resources.get(key, {})

    def held_for(self, document: Json, attachment: Json) -> Json:
        """The Binary that an attachment points to, or else the attachment itself."""
        link = {} if nodes.text(attachment, "/data") else {"reference": attachment.get("url")}
        held = self.follow(document, link)
        return held if held.get("resourceType") == "Binary" else attachment

    def is_unconfirmed(self, citation: Citation) -> bool:
        return id(citation.resource) in self._unconfirmed

    def has_died(self) -> bool:
        if death := stated(self.patient, "deceased"):
            return death.last <= self.as_of
        return self.patient.get("deceasedBoolean") is True

    def plain_results(self, code: object) -> Iterator[Json]:
        """This patient's final Observations of that code which were surely known by the run."""
        for resource in self._observations.get(canonical_json(code), ()):
            times = [stretch(nodes.text(resource, at)) for at in ("/effectiveDateTime", "/issued")]
            if (
                resource.get("status") in _FINAL
                and not resource.keys() & _NARROWING
                and id(resource) not in self._in_odd_panels
                and id(resource) not in self._unconfirmed
                and all(time.last <= self.as_of for time in times if time)
                and self._is_the_patients(resource)
            ):
                yield resource

    @cached_property
    def _unconfirmed(self) -> set[int]:
        found = (self.record.resources.get(key) for key in self.record.unconfirmed)
        return {id(each) for each in found if each and each is not self.patient}

    @cached_property
    def _documents_of(self) -> dict[int, list[Json]]:
        """By the Binary that holds their text. The confirmed come first."""
        found = defaultdict(list)
        for each in sorted(
            self.record.resources.values(), key=lambda r: id(r) in self._unconfirmed
        ):
            for attachment in attachments_of(each):
                found[id(self.held_for(each, attachment))].append(each)
        return found

    @cached_property
    def _in_odd_panels(self) -> set[int]:
        """The results whose panel may be of something other than blood."""
        return {
            id(self.follow(panel, link))
            for panel in self.record.resources.values()
            if (links := nodes.objects(panel, "/result") + nodes.objects(panel, "/hasMember"))
            and (panel.keys() & {"specimen", "bodySite"} or _names_another_fluid(panel))
            for link in links
        }

    @cached_property
    def _observations(self) -> dict[bytes, list[Json]]:
        by_code = defaultdict(list)
        for resource in self.record.resources.values():
            if resource.get("resourceType") == "Observation":
                by_code[canonical_json(resource.get("code"))].append(resource)
        return by_code

    def _objection_to(self, citation: Citation) -> Objection | None:
        resource = citation.resource
        if not self._is_the_patients(resource):
            return Objection.PATIENT
        statuses = [resource.get(field) for field in ("status", "docStatus", "verificationStatus")]
        if nodes.words(statuses) & _VOID:
            return Objection.VOIDED
        # A plan may be on record before its date. A result can't be.
        happened = citation.happened if citation.type == "Observation" else None
        if any(time and time.first > self.as_of for time in (citation.entered, happened)):
            return Objection.UNAVAILABLE
        return None

    def _in_note(self, evidence: Evidence) -> Citation | Objection:
        note = self.record.note
        if note is None:
            return Objection.SOURCE
        if evidence.version != content_digest(note)[:16]:
            return Objection.VERSION
        return self._quoted(evidence, {}, note) or Objection.QUOTE

    def _in_resource(self, evidence: Evidence) -> Citation | Objection:
        resource = self.record.resources.get(evidence.source)
        if resource is None:
            return Objection.SOURCE
        version = nodes.text(resource, "/meta/versionId") or content_digest(resource)[:16]
        if evidence.version != version:
            return Objection.VERSION
        node = nodes.get(resource, evidence.path)
        if resource.get("resourceType") != "Binary":
            return self._checked(evidence, resource, node)
        # A Binary has no patient, date or status but those of a document that points to it.
        found = [self._checked(evidence, each, node) for each in self._documents_of[id(resource)]]
        return min(found, key=lambda each: isinstance(each, Objection), default=Objection.PATIENT)

    def _checked(self, evidence: Evidence, resource: Json, node: object) -> Citation | Objection:
        citation = self._quoted(evidence, resource, node)
        if citation is None:
            return Objection.QUOTE
        return self._objection_to(citation) or self._objection_to_date(citation) or citation

    def _objection_to_date(self, citation: Citation) -> Objection | None:
        date, resource = citation.evidence.effective_time, citation.resource
        visits = [
            self.follow(resource, reference)
            for pointer in ("/encounter", "/context", "/context/encounter")
            for reference in nodes.objects(resource, pointer)
        ]
        if date is None or date in nodes.strings([resource, *visits]):
            return None
        return Objection.DATE

    def _is_the_patients(self, resource: Json) -> bool:
        if resource.get("resourceType") == "Patient":
            return resource is self.patient
        owners = nodes.objects(resource, "/patient") or nodes.objects(resource, "/subject")
        return all(map(self._means_the_patient, owners[:1]))

    def _means_the_patient(self, reference: Json) -> bool:
        if address := nodes.text(reference, "/reference"):
            plain = re.sub("/_history/.*", "", address)
            return self.record.patient in (plain, self.record.aliases.get(address))
        own = {
            nodes.text(each, "/value").strip()
            for each in nodes.objects(self.patient, "/identifier")
        }
        return not reference or nodes.text(reference, "/identifier/value").strip() in own - {""}

    def _quoted(self, evidence: Evidence, resource: Json, node: object) -> Citation | None:
        if evidence.span is None:
            found = evidence.quote in nodes.quotations(node)
            return Citation(evidence, resource, node) if found else None
        text, (start, end) = nodes.prose(node), evidence.span
        if not 0 <= start < end <= len(text) or text[start:end] != evidence.quote:
            return None
        is_html = evidence.source == NOTE_SOURCE and opens_with_a_tag(text)
        if not (is_html or "html" in nodes.text(node, "/contentType").lower()):
            return Citation(evidence, resource, node, Passage.around(text, evidence.span))
        if text not in self._flattened:
            self._flattened[text] = flatten(text)
        flat = self._flattened[text]
        shown = flat.text_span(evidence.span)
        return shown and Citation(evidence, resource, node, Passage.around(flat.text, shown))


def attachments_of(document: Json) -> list[Json]:
    if "presentedForm" not in document and "content" not in document:
        return []
    parts = nodes.objects(document, "/content")
    inner = [each for part in parts for each in nodes.objects(part, "/attachment") or [part]]
    return nodes.objects(document, "/presentedForm") + inner


def _names_another_fluid(panel: Json) -> bool:
    names = nodes.words(panel.get("code")) | nodes.words(panel.get("category"))
    return any(specimen_named(name) in ("urine", "other") for name in names)
