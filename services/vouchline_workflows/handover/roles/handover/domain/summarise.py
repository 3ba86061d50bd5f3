"""Puts the sections together, with what is to confirm. A snapshot and terms give one page."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from vouchline_clinical.inputs.fhir_entries import Entry
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.handover.models.api import zone_named
from vouchline_workflows.handover.models.summary import (
    SECTIONS,
    DataStatus,
    Flag,
    Item,
    LeftOut,
    PageSection,
    Reason,
    SectionView,
    ShownRecords,
    Snapshot,
    Statement,
    Summary,
    ToConfirm,
)
from vouchline_workflows.handover.models.words import REASONS, Words
from vouchline_workflows.handover.roles.handover.domain import medication
from vouchline_workflows.handover.roles.handover.domain.allergies import (
    allergies,
    allergies_changed,
)
from vouchline_workflows.handover.roles.handover.domain.items import Line
from vouchline_workflows.handover.roles.handover.domain.omissions import count_left_out
from vouchline_workflows.handover.roles.handover.domain.ordered_tests import ordered_tests
from vouchline_workflows.handover.roles.handover.domain.reconciliation import reconcile
from vouchline_workflows.handover.roles.handover.domain.results import Results, with_repeats
from vouchline_workflows.handover.roles.handover.domain.revisions import Source
from vouchline_workflows.handover.roles.handover.domain.stays import covers_cutoff, period_of

_ENGLISH = Words("en")
_NO_ALLERGY = {"none_known", "not_asked", "refuted", "inactive"}
_RESULTS: tuple[PageSection, ...] = ("labs", "vitals")
_MOST_UNORDERED = 3
_IDENTITY = ("resourceType", "id", "name", "identifier", "birthDate", "gender")


def summarise(snapshot: Snapshot, terms: Terms) -> tuple[Summary, ShownRecords]:
    window = snapshot.window
    stay = period_of(snapshot.encounter, window)
    sources: dict[PageSection, Source] = {
        name: source
        for source in (Source(reading, window, stay) for reading in snapshot.readings)
        for name in source.reading.sections
    }
    usable = {name: each for name, each in sources.items() if name not in each.reading.failed}
    partial: set[PageSection] = {
        name for name, each in usable.items() if name in each.reading.partial
    }
    lines = {
        name: with_repeats(sorted(found, key=lambda line: line.order))
        for name, found in (_results(usable) | _drugs(usable, partial, terms)).items()
    }
    left_out = _left_out(usable, lines)
    names: list[PageSection] = [*SECTIONS]
    names += ["observations"] if lines.get("observations") or left_out["observations"] else []
    sections = {
        name: _section(
            name,
            sources.get("vitals" if name == "observations" else name),
            lines.get(name),
            left_out[name],
            name in partial,
        )
        for name in names
    }
    to_confirm = [*_of_the_stay(snapshot), *_of_sections(sections, partial), *_of_changes(usable)]
    if "labs" in usable and usable["labs"].reading.lacks_test_orders:
        to_confirm.append(_note("test_orders_unread", None, "labs"))
    summary = Summary(
        patient_id=Entry(snapshot.patient).key.partition("/")[2],
        encounter_id=Entry(snapshot.encounter).key.partition("/")[2],
        window_start=window.start,
        cutoff_time=window.cutoff,
        timezone=window.timezone,
        complete=len(usable) == len(SECTIONS) and not partial,
        synthetic=snapshot.synthetic,
        location=snapshot.location,
        sections=sections,
        to_confirm=tuple(sorted(to_confirm, key=lambda each: REASONS.index(each.reason))),
    )
    records = {name: tuple(each.record for each in lines.get(name, ())) for name in names}
    patient = {key: each for key, each in snapshot.patient.items() if key in _IDENTITY}
    return summary, ShownRecords(patient=patient, sections=records)


def _results(sources: Mapping[PageSection, Source]) -> dict[PageSection, list[Line]]:
    found: dict[PageSection, list[Line]] = {name: [] for name in _RESULTS if name in sources}
    for source in dict.fromkeys(sources[name] for name in [*found]):
        others = found.setdefault("observations", [])
        given = {each.item.source_record_id for each in others}
        for name, line in Results(source).lines():
            if sources.get(name) is source:
                found[name].append(line)
            elif name == "observations" and line.item.source_record_id not in given:
                others.append(line)
    if "labs" in sources:
        found["labs"] += ordered_tests(sources["labs"])
    return found


def _drugs(
    sources: Mapping[PageSection, Source], partial: set[PageSection], terms: Terms
) -> dict[PageSection, list[Line]]:
    """Allergies, orders and doses."""
    found: dict[PageSection, list[Line]] = {}
    if source := sources.get("allergies"):
        found["allergies"] = list(allergies(source))
    giving, ordering = sources.get("administrations"), sources.get("orders")
    doses = list(medication.administrations(giving, ordering, terms)) if giving else []
    dose_lines = [each.line for each in doses if each.is_shown]
    if ordering:
        # Without all the doses, nobody can say that one is missing.
        is_whole = giving is not None and "administrations" not in partial
        orders = list(medication.orders(ordering, terms))
        found["orders"], dose_lines = reconcile(
            ordering,
            orders,
            doses,
            has_every_order="orders" not in partial,
            has_every_dose=is_whole,
        )
    return found | {"administrations": dose_lines} if giving else found


def _left_out(
    sources: Mapping[PageSection, Source], lines: Mapping[PageSection, Sequence[Line]]
) -> dict[PageSection, Counter[LeftOut]]:
    shown = {line.item.source_record_id for each in lines.values() for line in each}
    counts: dict[PageSection, Counter[LeftOut]] = defaultdict(Counter)
    for source in dict.fromkeys(sources.values()):
        unshown = (
            (each, source.is_elsewhere(each.content))
            for each in source.chart
            if each.key not in shown
        )
        for counted in (source.reading.left_out, count_left_out(unshown, source.window)):
            for name, reasons in counted.items():
                if sources.get("vitals" if name == "observations" else name) is source:
                    counts[name].update(reasons)
    return counts


def _section(
    name: PageSection,
    source: Source | None,
    lines: Sequence[Line] | None,
    left_out: Mapping[LeftOut, int],
    is_partial: bool,
) -> SectionView:
    items = tuple(each.item for each in lines or ())
    status: DataStatus = "present"
    if lines is None or (is_partial and not items):
        status = "unavailable"
    elif not items:
        status = "no_records"
    elif all("pending" in each.flags for each in items):
        status = "pending"
    elif name == "allergies" and not any(map(_is_allergy, items)):
        if is_partial:
            status = "unavailable"
        elif any(map(_asserts_none, items)):
            status = "asserted_none"
        elif all("not_asked" in each.flags for each in items):
            status = "no_records"
    statement: Statement = status
    if status == "no_records" and items:
        statement = "not_asked"
    elif status == "no_records" and left_out:
        statement = "none_at_cutoff" if name == "allergies" else "none_in_window"
    return SectionView(
        data_status=status,
        statement=statement,
        source_system=source.reading.system if source else None,
        items=items,
        left_out=dict(sorted(left_out.items())),
    )


def _is_allergy(item: Item) -> bool:
    return _NO_ALLERGY.isdisjoint(item.flags)


def _asserts_none(item: Item) -> bool:
    withdrawn = {"refuted", "inactive", "not_understood"}
    return "none_known" in item.flags and withdrawn.isdisjoint(item.flags)


def _of_the_stay(snapshot: Snapshot) -> Iterator[ToConfirm]:
    if not covers_cutoff(snapshot.encounter, snapshot.window):
        yield _note("outside_stay", Entry(snapshot.encounter).key)
    if snapshot.stale_since:
        then = snapshot.stale_since.astimezone(zone_named(snapshot.window.timezone))
        yield _note("stale_import", None, display=f"{then:%Y-%m-%d %H:%M}")
    for key in snapshot.linked:
        yield _note("linked_encounter", key)


def _of_changes(sources: Mapping[PageSection, Source]) -> Iterator[ToConfirm]:
    if "allergies" in sources and allergies_changed(sources["allergies"]):
        yield _note("allergies_changed", None, "allergies")
    if "orders" in sources and medication.orders_changed(sources["orders"]):
        yield _note("orders_changed", None, "orders")


def _of_sections(
    sections: Mapping[PageSection, SectionView], partial: set[PageSection]
) -> Iterator[ToConfirm]:
    for name, section in sections.items():
        if name in partial or section.data_status == "unavailable":
            yield _note("partial" if section.items else "unavailable", None, name)
        for item in section.items:
            for flag in _to_confirm(name, item):
                yield _note(flag, item.source_record_id, name, item.display)
    yield from _of_unordered(sections["administrations"].items)
    if "elsewhere" in sections["labs"].left_out:
        yield _note("results_elsewhere", None, "labs")
    known = sections["allergies"]
    if known.statement in ("no_records", "none_at_cutoff"):
        yield _note("allergies_unrecorded", None, "allergies")
    if any(map(_is_allergy, known.items)):
        for item in filter(_asserts_none, known.items):
            yield _note("allergy_conflict", item.source_record_id, "allergies", item.display)


def _of_unordered(doses: Sequence[Item]) -> Iterator[ToConfirm]:
    """One question for each drug. Many, as on a chart of fluids, are one question."""
    drugs = {each.display: each.source_record_id for each in doses if "no_order" in each.flags}
    if len(drugs) > _MOST_UNORDERED:
        yield _note("no_order", None, "administrations", ", ".join(drugs))
    else:
        yield from (_note("no_order", key, "administrations", name) for name, key in drugs.items())


def _to_confirm(section: PageSection, item: Item) -> list[Flag]:
    # These two say so themselves.
    passed = {"revised_since"} if {"pending", "history_unavailable"} & {*item.flags} else set()
    # An order from before the window is there only to explain a dose.
    passed |= {"stopped", "cancelled"} if section == "orders" and "earlier" in item.flags else set()
    passed.add("no_order")
    return [each for each in item.flags if each in REASONS and each not in passed]


def _note(
    reason: Reason,
    record: str | None,
    section: PageSection | None = None,
    display: str | None = None,
) -> ToConfirm:
    about = display or (_ENGLISH.label(section) if section else record)
    message = f"{about}: {_ENGLISH.reason(reason)}"
    return ToConfirm(
        source_record_id=record, message=message, reason=reason, section=section, display=display
    )
