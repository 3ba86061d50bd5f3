"""Laboratory results, vital signs and other observations."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from vouchline_clinical.fhir.attachments import attachment_text, is_marked_up
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import labels, read_coded
from vouchline_clinical.fhir.shapes import at, members, string
from vouchline_clinical.fhir.statuses import stands
from vouchline_clinical.fhir.times import Timed
from vouchline_clinical.markup.layout import flatten
from vouchline_workflows.handover.models.summary import OUT_OF_RANGE, Flag, PageSection
from vouchline_workflows.handover.roles.handover.domain.categories import section_of
from vouchline_workflows.handover.roles.handover.domain.items import (
    Line,
    line_of,
    placed,
    remarks_in,
    why_withheld,
    withheld,
    without_undated_remarks,
)
from vouchline_workflows.handover.roles.handover.domain.panels import Panels
from vouchline_workflows.handover.roles.handover.domain.revisions import (
    REVISED,
    AtCutoff,
    Source,
    is_garbled,
)
from vouchline_workflows.handover.roles.handover.domain.stays import overlaps
from vouchline_workflows.handover.roles.handover.domain.values import Value, value_of
from vouchline_workflows.handover.roles.handover.domain.window import UNSETTLED, encounter_of

_OF_THE_PATIENT = re.compile(r"(?:^|/)(?:Condition|Procedure|Specimen|Observation)/")


class Results:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._panels = Panels(source)

    def lines(self) -> Iterator[tuple[PageSection, Line]]:
        for then in self._source.as_known("Observation", self._panels.issued):
            report = self._panels.report_on(then.resource)
            found = [*self._observation(then, report)]
            for inner in self._within(then):
                found += self._observation(inner, report or then.resource)
            yield from ((section_of(then.resource, report), each) for each in found)
        for then in self._source.as_known("DiagnosticReport", self._panels.issued):
            yield from ((section_of(then.resource, None), each) for each in self._report(then))

    def _observation(self, then: AtCutoff, report: Resource | None) -> Iterator[Line]:
        source, content = self._source, then.resource.content
        when = source.time(then.resource, "effective")
        if then.state == "known" and self._panels.is_issue_garbled(then.resource):
            then = replace(then, state="unclear")
        if report:
            when = when or source.time(report, "effective")
            if report.status == "entered-in-error":
                return
        if report is None or not encounter_of(source.reading.aliases, report.content):
            then = placed(source, then)
        elif source.is_elsewhere(report.content) and not content.get("encounter"):
            return
        if not labels(content.get("category")) and report is None:
            then = then.flagged("uncategorised")
        yield from self._line(then, when, value_of(content), report)

    def _report(self, then: AtCutoff) -> Iterator[Line]:
        """What a report holds itself. Results that stand alone have their own lines."""
        source, report = self._source, then.resource
        results = [*self._panels.results_of(report)]
        for inner in self._within(then):
            yield from self._observation(inner, report)
        coded = (read_coded(each).quote for _, each in members(report.content, "conclusionCode"))
        conclusion = string(report.content, "conclusion") or ", ".join(filter(None, coded)) or None
        # Only the report may say that it is incomplete, cancelled or corrected.
        says_more = report.status in (*UNSETTLED, "cancelled", "corrected", "amended") and all(
            each.status != report.status for each in results
        )
        flags: tuple[Flag, ...] = ()
        # A laboratory's printout repeats its results, and any other may hold those still to come.
        is_repeated = results and (section_of(report, None) == "labs" or self._has_later(results))
        if not conclusion and not is_repeated:
            texts = [*self._attached(report)]
            conclusion = "\n".join(dict.fromkeys(filter(None, texts))) or None
            flags = () if all(texts) else ("report_unread",)
        if conclusion or flags or not results or says_more:
            value = Value(
                conclusion, flags or (() if conclusion or results else ("no_value",)), (), ()
            )
            when = source.time(report, "effective")
            yield from self._line(placed(source, then), when, value, None)

    def _attached(self, report: Resource) -> Iterator[str]:
        """The text of each attachment. That of one which can't be read is empty."""
        for _, form in members(report.content, "presentedForm"):
            link = None if string(form, "data") else string(form, "url")
            binary = self._source.chart.resolve(report, {"reference": link})
            held = binary.content if binary and not self._source.is_restamped(binary) else form
            text = attachment_text(held) or ""
            yield (flatten(text).text if is_marked_up(held) else text).strip()

    def _has_later(self, results: Sequence[Resource]) -> bool:
        times = filter(None, map(self._panels.issued, results))
        return not all(self._source.is_by_cutoff(each.start) for each in times)

    def _within(self, then: AtCutoff) -> Iterator[AtCutoff]:
        """The results that it contains, also those of a panel that it contains."""
        holders, seen = [then], set()
        for holder in holders:
            for each in self._panels.results_of(holder.resource):
                if (
                    each.container
                    and each.pointer not in seen
                    and each.status != "entered-in-error"
                ):
                    seen.add(each.pointer)
                    inner, own = replace(holder, resource=each), self._source.time(each, "issued")
                    if own and not self._source.is_by_cutoff(own.start):
                        inner = replace(inner, state="later", available=own)
                    elif is_garbled(each.content.get("issued")):
                        inner = replace(inner, state="unclear")
                    holders.append(inner)
        yield from holders[1:]

    def _line(
        self, then: AtCutoff, when: Timed, value: Value, report: Resource | None
    ) -> Iterator[Line]:
        source, result = self._source, then.resource
        if result.status == "cancelled" and then.state == "known" and source.is_restamped(result):
            then = replace(then, state="lost")
        span = when or then.available
        # A collection that has no end was over when its result was issued.
        is_over = when.ongoing and then.available.ended_by(source.window.start)
        if is_over or not overlaps(span, source.window):
            if span.begins_after(source.window.cutoff) or not self._is_news(then, span, report):
                return
            then = then.flagged("earlier")
        if not self._panels.issued(result):
            then = then.flagged("missing_issued")
        specimens = [*self._specimens(result)] or [*self._specimens(report)]
        names = ", ".join(dict.fromkeys(name for name, _ in specimens))
        remarks = [each for _, said in specimens for each in said]
        value = replace(value, notes=(*value.notes, *remarks))
        yield self._as_shown(then, when, value).saying(specimen=names or None)

    def _is_news(self, then: AtCutoff, when: Timed, report: Resource | None) -> bool:
        """Whether what happened before the window came in during it, or is still awaited."""
        source, result = self._source, then.resource
        is_known = then.state == "known"
        if is_known and source.is_in_window(self._panels.issued(result)):
            return True
        if "no_encounter" in then.flags and source.is_before_the_stay(when):
            return False
        if is_known and source.is_in_window(then.available):
            return True
        if section_of(result, report) == "vitals":
            return False
        if is_known and result.status == "cancelled":
            return any(source.is_in_window(stored) for _, stored in source.history(result.key)[-1:])
        # A final report settles results that were left as preliminary.
        final = source.time(report, "issued") if report and report.status == "final" else Timed()
        is_settled = final.ended_by(source.window.start) and result.status != "registered"
        return not is_known or (result.status in UNSETTLED and not is_settled)

    def _specimens(self, result: Resource | None) -> Iterator[tuple[str, list[str | None]]]:
        """What each is, and what was said of its state."""
        source = self._source
        for _, reference in members(result.content, "specimen") if result else ():
            specimen = result and source.chart.resolve(result, reference)
            content = specimen.content if specimen else {}
            kind = read_coded(content.get("type")).quote or string(reference, "display")
            site = read_coded(at(content, "collection", "bodySite")).quote
            said: list[str | None] = []
            if specimen and not source.is_restamped(specimen):
                said += [read_coded(each).quote for _, each in members(content, "condition")]
                said += remarks_in(source, content)
                said += ["unsatisfactory specimen"] if specimen.status == "unsatisfactory" else []
            yield ", ".join(filter(None, (kind, site))) or "kind not given", said

    def _as_shown(self, then: AtCutoff, when: Timed, value: Value) -> Line:
        source, result = self._source, then.resource
        display = read_coded(result.content.get("code")).quote
        if result.status == "cancelled" and then.state == "known":
            reason = read_coded(result.content.get("dataAbsentReason")).quote
            reasons = filter(None, (reason, *remarks_in(source, result.content)))
            line = withheld(source, then, when, display, "cancelled")
            return line.saying(note="; ".join(reasons) or None)
        if why := self._why_not_shown(then, when):
            then = then.flagged("pending") if why == "time_unclear" and then.available else then
            # What grew in a culture, or what it was tested against, is the result itself.
            is_finding = result.content.get("derivedFrom") and "valueQuantity" not in result.content
            return withheld(source, then, when, "Further result" if is_finding else display, why)
        flags: list[Flag] = ["corrected"] if result.status in REVISED else []
        if others := ", ".join(_other_focuses(result)):
            # A fetus's heart rate must not join the mother's on her chart.
            display, value = f"{display} ({others})", replace(value, points=())
            flags.append("other_focus")
        flags += ["preliminary"] if result.status in ("preliminary", "partial") else []
        # Its results have their own lines, and may be newer than it is. A narrative repeats them.
        held = [*self._panels.results_of(result)]
        left_out = ["contained"] if held or result.type == "DiagnosticReport" else []
        left_out += (
            ["text", "presentedForm", "result", "hasMember"] if self._has_later(held) else []
        )
        record = {key: each for key, each in result.content.items() if key not in left_out}
        if "revised_since" in then.flags and source.is_restamped(result):
            said, record = remarks_in(source, record), without_undated_remarks(record)
            flags += ["note_withheld"] if said != remarks_in(source, record) else []
        return line_of(
            source,
            then.flagged(*flags, *value.flags),
            when,
            display,
            value.text,
            notes=(*value.notes, *remarks_in(source, record)),
            points=value.points,
            record=record,
        )

    def _why_not_shown(self, then: AtCutoff, when: Timed) -> Flag | None:
        if then.state != "known":
            return why_withheld(then)
        ends = when.end or when.start
        may_be_later = not then.available and ends and not self._source.is_by_cutoff(ends)
        if may_be_later or when.ends_after(self._source.window.cutoff):
            return "pending"
        if then.resource.status == "registered":
            return "pending"
        return None if stands(then.resource) else "not_understood"


def with_repeats(lines: Sequence[Line]) -> list[Line]:
    """Sets the last number of the same test beside a flagged one. The oldest come first.

    A finding in words has none: a later sterile culture doesn't undo a positive one.
    """

    def test_of(line: Line) -> object:
        return line.item.specimen, frozenset(each.code for each in line.item.points)

    last = {test_of(each): each for each in lines if each.item.points and each.when.start}

    def repeated(line: Line) -> Line:
        latest = last.get(test_of(line))
        is_later = latest and line.when.start and latest.when.begins_after(line.when.start.latest)
        if latest and is_later and not OUT_OF_RANGE.isdisjoint(line.item.flags):
            return line.saying(repeat=latest.item.value)
        return line

    return [*map(repeated, lines)]


def _other_focuses(result: Resource) -> Iterator[str]:
    subject = string(result.content, "subject", "reference")
    for _, focus in members(result.content, "focus"):
        target = string(focus, "reference")
        if not (target and (target == subject or _OF_THE_PATIENT.search(target))):
            yield string(focus, "display") or target or "another focus"
