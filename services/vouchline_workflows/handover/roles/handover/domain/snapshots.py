"""Makes one snapshot of several sources. The first says who the patient is, and which stay."""

from collections.abc import Sequence

from vouchline_clinical.fhir.wards import placements_at, plain, wards_of
from vouchline_clinical.inputs.fhir_entries import entries_of
from vouchline_workflows.handover.models.api import CLOCKS_DIFFER, zone_named
from vouchline_workflows.handover.models.summary import (
    SECTIONS,
    HandoverRequest,
    Snapshot,
    Supplied,
)
from vouchline_workflows.handover.roles.handover.domain.clock_changes import across_a_clock_change
from vouchline_workflows.handover.roles.handover.domain.stays import (
    NoSuchStay,
    chart_of,
    check_cutoff,
    stay_in,
)
from vouchline_workflows.handover.roles.handover.domain.window import (
    SourceRecord,
    from_chart,
    from_further_source,
    reading_of,
)


def snapshot_of(
    request: HandoverRequest, sources: Sequence[Supplied], imported: SourceRecord | None = None
) -> Snapshot:
    """Each section comes from the last source that offers it. Raises NoSuchStay."""
    if imported:
        main, offered = imported, [SECTIONS]
    else:
        first, *sources = sources
        chart = chart_of(list(entries_of(first.bundle)), request.patient, request.encounter)
        main, offered = from_chart(first, request.asked_at, chart), [first.sections]
    held = [main, *(from_further_source(main, each, request.asked_at) for each in sources)]
    offered += [each.sections for each in sources]
    window = across_a_clock_change(request.window, main.record)
    check_cutoff(main.record, window, request.asked_at)
    stay = stay_in(main.record, request.encounter, window, whole=request.whole_stay)
    if request.wards is not None:
        here = {plain(ward) for ward in wards_of(main.record, stay.encounter)}
        if here.isdisjoint(map(plain, request.wards)):
            raise NoSuchStay("out_of_scope", "This encounter is on another ward.")
    giver = {name: place for place, sections in enumerate(offered) for name in sections}
    here_then = placements_at(main.record, window.cutoff, zone_named(window.timezone))
    places = dict.fromkeys(each.label for each in here_then if each.encounter in stay.shown)
    # A cutoff that is still to come is one of shifted dates, which no import precedes.
    has_passed = window.cutoff <= request.asked_at + CLOCKS_DIFFER
    is_stale = imported and 0 in giver.values() and has_passed and main.fetched_at < window.cutoff
    return Snapshot(
        window=window,
        patient=main.patient | {"id": main.record.source_id},
        encounter=stay.encounter | {"id": stay.key.partition("/")[2]},
        linked=stay.linked,
        stale_since=main.fetched_at if is_stale else None,
        location="; ".join(filter(None, places)) or None,
        synthetic=main.record.synthetic,
        readings=tuple(
            reading_of(each, sections, stay, window)
            for place, each in enumerate(held)
            if (sections := [name for name in SECTIONS if giver.get(name) == place])
        ),
    )
