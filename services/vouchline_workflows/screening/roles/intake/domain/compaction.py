"""Keeps the facts small: a long record says the same things many times."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime, timedelta
from typing import TypeVar

from vouchline_clinical.facts import Finding, Lead, Measurement, Moment
from vouchline_clinical.fhir.times import UNDATED, start_of

T = TypeVar("T")

_TIMES_KEPT = 3
_EVENT = re.compile("exacerbation|hospitalized")
_LONGEST_PREGNANCY = timedelta(weeks=44)


def last_stated(finding: Finding) -> datetime:
    return max(start_of(finding.recorded), start_of(finding.onset))


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def latest_few(items: Iterable[T], when: Callable[[T], Moment | None]) -> list[T]:
    """Newest first: all of the latest few times, and any that a partial date may put among them."""
    groups = grouped(items, lambda item: start_of(when(item)))
    groups.sort(key=lambda group: start_of(when(group[0])), reverse=True)
    if not groups:
        return []
    newest = start_of(when(groups[0][0]))
    return [
        item
        for place, group in enumerate(groups)
        for item in group
        if place < _TIMES_KEPT or ((moment := when(item)) and moment.latest >= newest)
    ]


def thin_measurements(measurements: Iterable[Measurement]) -> list[Measurement]:
    distinct: dict[Hashable, Measurement] = {}
    for one in measurements:
        distinct.setdefault(
            (one.analyte, one.when, one.value, one.result, one.grade, one.tumor), one
        )
    return [
        kept
        for group in grouped(distinct.values(), lambda one: (one.analyte, one.formula, one.tumor))
        for kept in latest_few(group, lambda one: one.when)
    ]


def thin_leads(leads: Iterable[Lead]) -> list[Lead]:
    """The latest few that mention each concept in each way, and that hold each word."""
    counts: Counter[Hashable] = Counter()
    kept = []
    for lead in sorted(dict.fromkeys(leads), key=lambda one: start_of(one.recorded), reverse=True):
        keys = [*((concept, lead.hint) for concept in lead.concepts), *lead.words]
        if any(counts[key] < _TIMES_KEPT for key in keys):
            counts.update(keys)
            kept.append(lead)
    return kept


def thin_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Of those that say the same, the latest stated and the first and last to begin."""
    kept: list[Finding] = []
    for group in grouped(findings, _claim):
        chosen = [max(group, key=lambda one: (last_stated(one), one.prominence == "reason"))]
        dated = [finding for finding in group if finding.onset]
        if dated and (group[0].concepts or group[0].domain == "condition"):
            chosen.append(max(dated, key=lambda finding: start_of(finding.onset)))
            chosen.append(min(dated, key=lambda finding: start_of(finding.onset)))
            if any(finding.ended for finding in dated):
                chosen.append(max(dated, key=lambda finding: start_of(finding.ended)))
        kept.extend({id(finding): finding for finding in chosen}.values())
    return kept


def _claim(finding: Finding) -> Hashable:
    return (
        finding.domain,
        finding.concepts or finding.display,
        finding.assertion,
        finding.subject,
        finding.current,
        finding.basis,
        finding.qualifiers,
        finding.amounts,
        finding.dose_set is None,
        finding.none_since,
        finding.caveat is None,
        # Each event is counted.
        _EVENT.search(" ".join((finding.display, *finding.qualifiers))) and finding.onset,
        finding.display if finding.coded else None,
    )


def settle_statuses(findings: list[Finding], statuses: tuple[str, ...]) -> list[Finding]:
    """For smoking and pregnancy a later answer replaces an earlier one, and doesn't dispute it."""
    for concept in statuses:
        answers = [f for f in findings if concept in f.concepts and f.subject == "patient"]
        latest = max((last_stated(f) for f in answers if f.assertion != "uncertain"), default=None)
        outdated = {id(f) for f in answers if latest and UNDATED < last_stated(f) < latest}
        findings = [
            _ended(finding) if id(finding) in outdated else finding
            for finding in findings
            if id(finding) not in outdated or finding.assertion == "present"
        ]
    return findings


def end_old_pregnancies(
    findings: list[Finding], is_pregnancy: Callable[[str], bool], as_of: datetime
) -> list[Finding]:
    """Problem lists leave pregnancies active for years."""

    def limited(finding: Finding) -> Finding:
        moment = finding.onset or finding.recorded
        is_going_on = finding.assertion == "present" and finding.current is not False
        if not (is_going_on and moment and any(map(is_pregnancy, finding.concepts))):
            return finding
        if (end := moment.latest + _LONGEST_PREGNANCY) < as_of:
            return _ended(finding)
        return finding.model_copy(update={"expires": min(end, finding.expires or end)})

    return [limited(finding) for finding in findings]


def _ended(finding: Finding) -> Finding:
    return finding.model_copy(update={"current": False})
