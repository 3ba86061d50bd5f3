"""Counts the records that have no line on the page, by section and by reason."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import labels
from vouchline_clinical.fhir.medications import ONLY_CONSIDERED
from vouchline_clinical.fhir.statuses import entered, verification
from vouchline_clinical.fhir.times import read_time
from vouchline_workflows.handover.models.api import zone_named
from vouchline_workflows.handover.models.summary import LeftOut, PageSection, Window
from vouchline_workflows.handover.roles.handover.domain.categories import section_of
from vouchline_workflows.handover.roles.handover.domain.stays import overlaps

_SECTIONS: dict[str, PageSection] = {
    "MedicationRequest": "orders",
    "MedicationAdministration": "administrations",
    "AllergyIntolerance": "allergies",
}


def count_left_out(
    records: Iterable[tuple[Resource, bool]], window: Window
) -> dict[PageSection, dict[LeftOut, int]]:
    """Each record comes with whether it is another encounter's."""
    counts: dict[PageSection, Counter[LeftOut]] = defaultdict(Counter)
    for record, is_elsewhere in records:
        # A report's results are counted in its place.
        is_result = record.type == "Observation" or (
            record.type == "DiagnosticReport" and not record.content.get("result")
        )
        if (is_result or record.type in _SECTIONS) and (why := _why(record, is_elsewhere, window)):
            counts[section_of(record, None) if is_result else _SECTIONS[record.type]][why] += 1
    return {name: dict(sorted(each.items())) for name, each in counts.items()}


def is_unordered(order: Resource) -> bool:
    return order.status == "draft" or bool(labels(order.content.get("intent")) & ONLY_CONSIDERED)


def _why(record: Resource, is_elsewhere: bool, window: Window) -> LeftOut | None:
    zone = zone_named(window.timezone)
    times = [*filter(None, (read_time(record.content, "effective", zone), entered(record, zone)))]
    is_void = record.status == "entered-in-error" or verification(record) == "void"
    if record.type == "AllergyIntolerance":
        return "voided" if is_void else "later"
    if is_elsewhere:
        # The rest of a patient's life is not this stay's to count.
        is_recent = any(overlaps(each, window) for each in times)
        return "elsewhere" if is_recent and not is_void else None
    if is_void:
        return "voided"
    if record.type == "MedicationRequest" and is_unordered(record):
        return "unordered"
    first = times[0] if times else read_time(record.content.get("meta"), "lastUpdated", zone)
    if first.begins_after(window.cutoff):
        return "later"
    # What is left of the window's own records stands in a voided report.
    is_result = record.type == "Observation"
    return "voided" if is_result and overlaps(first, window) else "earlier"
