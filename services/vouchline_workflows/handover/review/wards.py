"""Who was on a ward at a cutoff, and whose page to read first."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from vouchline_clinical.fhir.wards import has_shifted_dates, placements_at, ward_months_at
from vouchline_clinical.keyed_hashes import hide_ward
from vouchline_clinical.records import PatientRecord
from vouchline_sdk.review import invalid
from vouchline_sdk.roles import Service
from vouchline_sdk.storage import load_queries
from vouchline_workflows.handover.models.api import (
    CLOCKS_DIFFER,
    CONCERNS,
    FUTURE_CUTOFF,
    Concern,
    WardLine,
    zone_named,
)
from vouchline_workflows.handover.models.summary import OUT_OF_RANGE, Item, Summary, Window

SQL = load_queries(__file__)
_RECORDS_AT_ONCE = 16
_OF_MEDICATION = ("after_stop", "no_order", "missed_doses", "not_given", "no_administration")
# For each reason to confirm.
CONCERN_OF: dict[str, Concern] = {
    **{name: name for name in CONCERNS},
    **dict.fromkeys(_OF_MEDICATION, "medication"),
    **dict.fromkeys(("unavailable", "partial"), "unread"),
    **dict.fromkeys(("corrected", "stopped", "cancelled"), "news"),
}


async def encounters_on(service: Service, ward: str, window: Window) -> dict[str, str]:
    """By imported patient: the encounter that had them on the ward at the cutoff."""
    terms = [hide_ward(service.keys, each) for each in ward_months_at(ward, window.cutoff)]
    rows = await service.pool.fetch(SQL["may_have_been_there"], terms)
    now, zone = datetime.now(UTC), zone_named(window.timezone)
    is_future = window.cutoff > now + CLOCKS_DIFFER
    found = {}
    for first in range(0, len(rows), _RECORDS_AT_ONCE):
        batch = rows[first : first + _RECORDS_AT_ONCE]
        records = await service.artifacts.present(digest for _, digest in batch)
        for patient_id, digest in batch:
            record = records.get(PatientRecord, digest)
            if record is None or (is_future and not has_shifted_dates(record, now)):
                continue
            there = [
                each for each in placements_at(record, window.cutoff, zone) if each.is_on(ward)
            ]
            # An encounter that nobody closed gives way to the one that began last.
            there.sort(
                key=lambda each: (each.start, "partOf" not in record.resources[each.encounter])
            )
            if there:
                found[patient_id] = there[-1].encounter
    if is_future and not found:
        raise invalid("future_cutoff", FUTURE_CUTOFF)
    return found


def concerns_in(summary: Summary | None) -> dict[Concern, tuple[str, ...]]:
    """What the page asks to confirm, and what the sources flag or lack. No value is judged."""
    if summary is None:
        return {"unread": ()}
    items = [item for each in summary.sections.values() for item in each.items]
    flagged = [each for each in items if not OUT_OF_RANGE.isdisjoint(each.flags)]
    critical = [each for each in flagged if "critical" in each.flags]
    standing = _names(each for each in critical if each.repeat is None)
    labs = (e for e in summary.sections["labs"].items if OUT_OF_RANGE.isdisjoint(e.flags))
    reports = (each for each in items if each.source_record_id.startswith("DiagnosticReport/"))
    named: dict[Concern, tuple[str, ...]] = {
        "critical": standing,
        "abnormal": _names(e for e in flagged if e.repeat is None and "critical" not in e.flags),
        # With the values, since a repeat that the source doesn't flag may be no better.
        "was_critical": tuple(
            {
                each.display: f"{each.display} {each.value} → {each.repeat}"
                for each in critical
                if each.display not in standing
            }.values()
        ),
        "new_report": _names(each for each in reports if each.value and not each.points),
        "news": _names(each for each in labs if "earlier" in each.flags and each.value),
    }
    found = {name: names for name, names in named.items() if names}
    if not summary.complete:
        found["unread"] = ()
    if not any(each.value for each in summary.sections["vitals"].items):
        found["no_vitals"] = ()
    # A critical result is there already, by whether it still stands.
    for each in (e for e in summary.to_confirm if e.reason != "critical"):
        name = CONCERN_OF[each.reason]
        found[name] = tuple(dict.fromkeys(filter(None, (*found.get(name, ()), each.display))))
    return {name: found[name] for name in CONCERNS if name in found}


def in_order(lines: Iterable[WardLine]) -> tuple[WardLine, ...]:
    """By the most pressing concern, then the next, and then by bed."""

    def place(line: WardLine) -> tuple[object, ...]:
        bed = (line.handover.location if line.handover else None) or ""
        return (
            [name not in line.concerns for name in CONCERNS],
            re.sub(r"\d+", lambda number: number[0].zfill(8), bed.casefold()),
            line.coded_id or "",
        )

    return tuple(sorted(lines, key=place))


def _names(items: Iterable[Item]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.display for each in items))
