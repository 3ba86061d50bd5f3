"""Finds, for itself, what plainly can't have been read, and what may not rest on silence then.

It is cruder than intake, and counts only what admits one reading.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from vouchline_clinical.terms.vocabulary import Domain, Terms
from vouchline_contracts.model import Json
from vouchline_contracts.views import rules
from vouchline_contracts.views.rules import Rule
from vouchline_workflows.screening.roles.verifier.domain import nodes
from vouchline_workflows.screening.roles.verifier.domain.dates import stated
from vouchline_workflows.screening.roles.verifier.domain.snapshot import (
    Citation,
    Snapshot,
    attachments_of,
)

_ANYTHING = ("condition", "relative", "medication", "procedure", "allergy", "measurement")
_ORDERS = ("MedicationRequest", "MedicationStatement")
_DOCUMENTS = ("DocumentReference", "DiagnosticReport")
_ANSWERS = {
    "Condition": "condition",
    "FamilyMemberHistory": "relative",
    "Procedure": "procedure",
    "AllergyIntolerance": "allergy",
    "Observation": "measurement",
    **dict.fromkeys(_ORDERS, "medication"),
}
_DOMAINS: tuple[Domain, ...] = ("condition", "medication", "procedure", "measurement")
_STANDING = {"", "active", "current", "final", "completed"}
_FILED = ("issued", "recordedDate", "authoredOn", "dateAsserted", "date")
_HAPPENED = ("effective", "onset", "performed", "creation", "created", "period", "context")
# With any of these, what an entry means takes finer reading.
_QUALIFYING = {"modifierExtension", "doNotPerform", "focus", "reaction"}
# Codes for "none known" and "not asked", and the answers to smoking and pregnancy questions.
_NO_ENTRY = re.compile(
    r"[^\d]+|78748\d004|787480003|160245001|160244002|71618\d00\d|409137002|429625007|428607008"
    r"|1003774007|1631000175102|72166-2|82810-3|229819007|1747861000168109"
)
_ANOTHER_SCRIPT = re.compile("[\u0400-\u04ff\u0620-\u064a\u3041-\u3096\u4e00-\u9fff\uac00-\ud7a3]")


@dataclass(frozen=True)
class _Part:
    topics: tuple[str, ...]
    # The earliest that it may have been filed.
    filed: datetime | None = None
    # False where it may have ended, and so bears only on tests of the whole past.
    is_ongoing: bool = True


class UnreadCheck:
    def __init__(self, snapshot: Snapshot, terms: Terms) -> None:
        self._snapshot = snapshot
        self._terms = terms

    def holds_up(
        self, rule: Rule, wanted: bool, witnesses: Callable[[Rule, bool], list[Citation]]
    ) -> bool:
        """Whether the rule could favour the patient only if the unread parts said nothing."""

        def can_be(rule: Rule, holds: bool, parts: set[_Part]) -> bool:
            if isinstance(rule, rules.Not):
                return can_be(rule.rule, not holds, parts)
            if isinstance(rule, rules.AllOf | rules.AnyOf):
                needs = all if isinstance(rule, rules.AllOf) == holds else any
                return needs(can_be(part, holds, parts) for part in rule.rules)
            if isinstance(rule, rules.Unknown):
                return rule.reason == "needs_visit"
            if isinstance(rule, rules.Allowed | rules.AliveTest):
                return True
            bearing = [] if holds else [part for part in parts if _bears(part, rule)]
            if shown := witnesses(rule, holds):
                return not (isinstance(rule, rules.FindingTest) and self._outdate(bearing, shown))
            return not (holds or bearing)

        parts = self._parts
        return bool(parts) and can_be(rule, wanted, set()) and not can_be(rule, wanted, parts)

    def _outdate(self, parts: list[_Part], denials: list[Citation]) -> bool:
        as_of = self._snapshot.as_of
        last = max(max(c.written(as_of).last, c.last_date or as_of) for c in denials)
        return any(part.filed and part.filed > last for part in parts)

    @cached_property
    def _parts(self) -> set[_Part]:
        record = self._snapshot.record
        found = {part for key in record.resources for part in self._within(key)}
        if record.note and _is_another_script(record.note):
            found.add(_Part(_ANYTHING))
        not_offered = {gap.resource_type for gap in record.gaps if gap.kind == "not_offered"}
        lacking = {gap.resource_type for gap in record.gaps if gap.kind != "not_offered"}
        lacking |= {*record.unavailable, *record.unattributed}
        found |= {_Part(_ANYTHING) for name in _DOCUMENTS if name in lacking}
        for topic in _ANYTHING:
            types = {name for name, answered in _ANSWERS.items() if answered == topic}
            if types & lacking or types <= not_offered:
                found.add(_Part((topic,)))
        return found

    def _within(self, key: str) -> Iterator[_Part]:
        resource = self._snapshot.record.resources[key]
        kind = nodes.text(resource, "/resourceType")
        if kind in _DOCUMENTS:
            is_unread = self._is_unread_document(resource) and id(resource) not in self._replaced
        else:
            is_unread = kind in _ANSWERS and self._is_unnamed(kind, resource)
        if is_unread and self._counts(resource):
            dates = stated(resource, *_FILED, *_HAPPENED)
            filed = dates.first if dates and stated(resource, *_FILED) else None
            if kind in _DOCUMENTS:
                yield _Part(_ANYTHING, filed)
            else:
                yield _Part((_ANSWERS[kind],), filed, _is_ongoing(kind, resource))

    def _counts(self, resource: Json) -> bool:
        visit = self._snapshot.follow(
            resource, resource.get("encounter") or resource.get("context")
        )
        dated = [resource, visit, *attachments_of(resource)]
        times = filter(None, (stated(each, *_FILED, *_HAPPENED) for each in dated))
        return (
            str(resource.get("status", "")) in _STANDING
            and resource.get("docStatus", "final") == "final"
            and not resource.keys() & _QUALIFYING
            and nodes.words(resource.get("verificationStatus")) <= {"confirmed"}
            and all(time.last <= self._snapshot.as_of for time in times)
        )

    @cached_property
    def _replaced(self) -> set[int]:
        return {
            id(self._snapshot.follow(resource, relation.get("target")))
            for resource in self._snapshot.record.resources.values()
            if "relatesTo" in resource
            for relation in nodes.objects(resource, "/relatesTo")
        }

    def _is_unread_document(self, resource: Json) -> bool:
        forms = [self._snapshot.held_for(resource, each) for each in attachments_of(resource)]
        return bool(forms) and all(map(_is_unreadable, forms))

    def _is_unnamed(self, kind: str, resource: Json) -> bool:
        if kind == "FamilyMemberHistory":
            return any(
                self._is_a_bare_code(c.get("code")) for c in nodes.objects(resource, "/condition")
            )
        if kind not in _ORDERS:
            has_a_value = kind != "Observation" or "valueQuantity" in resource
            return has_a_value and self._is_a_bare_code(resource.get("code"))
        if "medicationCodeableConcept" in resource:
            return self._is_a_bare_code(resource["medicationCodeableConcept"])
        link = resource.get("medicationReference")
        is_bare = nodes.text(link, "/reference") and not nodes.text(link, "/display")
        return bool(is_bare) and not self._snapshot.follow(resource, link)

    def _is_a_bare_code(self, concept: object) -> bool:
        codes = nodes.codings(concept) if nodes.objects(concept, "/coding") else []
        return (
            bool(codes)
            and not nodes.displays(concept)
            and not any(
                _NO_ENTRY.fullmatch(code) or " " in code or s.endswith("name") for s, code in codes
            )
            and not any(self._terms.coded(domain, codes, ()) for domain in _DOMAINS)
        )


def _is_unreadable(attachment: Json) -> bool:
    form = nodes.text(attachment, "/contentType").strip().lower() or "text/plain"
    if not nodes.text(attachment, "/data") or not re.match("text/(plain|markdown)|.*html", form):
        return True
    if "html" in form:
        return False
    text = nodes.prose(attachment)
    return not text or text.startswith(("%PDF-", "{\\rtf")) or _is_another_script(text)


def _is_another_script(text: str) -> bool:
    """Mostly so, and more than a name."""
    letters = 0 if text.isascii() or "<" in text else len(_ANOTHER_SCRIPT.findall(text))
    return letters > max(5, len(text) / 2) and ":" not in text


def _is_ongoing(kind: str, resource: Json) -> bool:
    if kind in _ORDERS:
        has_an_end = {"effectivePeriod", "dispenseRequest", "dosageInstruction"} & resource.keys()
        return resource.get("status") == "active" and not has_an_end
    has_ended = any(key.startswith(("abatement", "performed")) for key in resource)
    return not has_ended and nodes.words(resource.get("clinicalStatus")) <= {"active"}


def _bears(part: _Part, test: Rule) -> bool:
    if isinstance(
        test, rules.MeasurementTest | rules.ResultTest | rules.SubstageTest | rules.TumorTest
    ):
        return "measurement" in part.topics
    if not isinstance(test, rules.FindingTest):
        return False
    is_of_family = isinstance(test, rules.ConditionTest) and test.subject == "relative"
    is_in_time = part.is_ongoing or (test.timing == "ever" and not test.within)
    return ("relative" if is_of_family else test.test) in part.topics and is_in_time
