"""Holds the doses against the orders: what is missing, and what was given without one."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from vouchline_clinical.fhir.codes import labels
from vouchline_clinical.fhir.shapes import at, members
from vouchline_workflows.handover.roles.handover.domain.dosages import is_as_needed
from vouchline_workflows.handover.roles.handover.domain.items import Line
from vouchline_workflows.handover.roles.handover.domain.medication import (
    NOT_FOR_THE_WARD,
    Dose,
    Order,
)
from vouchline_workflows.handover.roles.handover.domain.revisions import Source
from vouchline_workflows.handover.roles.handover.domain.schedules import GRACE, Stretch, missed
from vouchline_workflows.handover.roles.handover.domain.stays import overlaps

_GIVES_NOTHING = {"not_started", "do_not_give"}
_HALTED = {"on_hold", "stopped", "cancelled", "ended"}
_UNREAD = {"history_unavailable", "time_unclear", "not_understood"}


def reconcile(
    source: Source,
    orders: Sequence[Order],
    doses: Sequence[Dose],
    *,
    has_every_order: bool,
    has_every_dose: bool,
) -> tuple[list[Line], list[Line]]:
    """The lines of the orders, and of the doses. `source` is that of the orders."""
    defied: set[str] = set()
    doses_of: dict[str, list[Dose]] = defaultdict(list)
    dose_lines = []
    for dose in doses:
        own, line = _carried_out(dose, orders), dose.line
        for order in own:
            doses_of[order.resource.key].append(dose)
        if not dose.is_shown:
            continue
        covering = _covering(dose, own, orders)
        if dose.was_given and (halted := _defied(covering, dose)):
            line = line.flagged("after_stop")
            defied.update(each.resource.key for each in halted)
        # A source that holds no orders says nothing of any one dose.
        elif dose.was_given and orders and has_every_order and not covering:
            line = line.flagged("no_order")
        dose_lines.append(line)
    order_lines = []
    for order in orders:
        if order.is_shown and has_every_dose:
            order_lines.append(_against_doses(source, order, doses_of[order.resource.key]))
        elif order.is_shown:
            order_lines.append(order.line)
        elif order.resource.key in defied:
            order_lines.append(order.line.flagged("earlier"))
    return order_lines, dose_lines


def _carried_out(dose: Dose, orders: Sequence[Order]) -> list[Order]:
    """The order that it names, or else those whose drug is most like its own."""
    if named := [each for each in orders if each.resource.key == dose.order]:
        return named
    alike = [(dose.drug.likeness(each.drug), each) for each in orders]
    most = max((likeness for likeness, _ in alike), default=0)
    return [each for likeness, each in alike if most and likeness == most]


def _covering(dose: Dose, own: Sequence[Order], orders: Sequence[Order]) -> list[Order]:
    """With the orders that it may be a part of, as a drug is of its infusion."""
    if own and (dose.drug.is_mixture or own[0].resource.key == dose.order):
        return [*own]
    others = (each for each in orders if each.drug.is_mixture or not own)
    return [*own, *(each for each in others if dose.drug.shares_a_drug(each.drug))]


def _defied(own: Sequence[Order], dose: Dose) -> list[Order]:
    """Its orders, if all were halted. One that began well after the dose doesn't excuse it."""
    given = dose.line.when
    is_running = "running" in dose.line.item.flags
    begun = [
        each
        for each in own
        if is_running or not (each.began and given.ended_by(each.began.earliest - GRACE))
    ]
    return begun if all(_was_halted(each, dose) for each in begun) else []


def _was_halted(order: Order, dose: Dose) -> bool:
    flags, given = order.line.item.flags, dose.line.when
    if "do_not_give" in flags:
        is_lifted = order.halted is not None and given.begins_after(order.halted.latest)
        return not is_lifted and order.began is not None and given.begins_after(order.began.latest)
    if order.halted is None:
        return False
    # The last dose of a course may be a little late.
    halted = order.halted.latest + (GRACE if "ended" in flags else timedelta())
    if "running" in dose.line.item.flags:
        return "ended" not in flags
    return given.begins_after(halted) or given.ends_after(halted + GRACE)


def _against_doses(source: Source, order: Order, doses: Sequence[Dose]) -> Line:
    line, content = order.line, order.resource.content
    dosages = [each for _, each in members(content, "dosageInstruction")]
    timed = [each for each in dosages if not is_as_needed(each)]
    if (_GIVES_NOTHING | _UNREAD) & {*line.item.flags} or (dosages and not timed):
        return line
    if _HALTED & {*line.item.flags}:
        count = _missed(source, order, doses) if order.due_until else None
        return line.saying(doses_missed=count).flagged("missed_doses") if count else line
    count = _missed(source, order, doses)
    line = line.saying(doses_missed=count or 0)
    if not any(
        each.was_given and overlaps(each.line.when, source.window)
        for each in doses
        if each.is_shown
    ):
        return line.flagged("no_administration")
    if count is None:
        return line.flagged("schedule_unchecked")
    return line.flagged("missed_doses") if count else line


def _missed(source: Source, order: Order, doses: Sequence[Dose]) -> int | None:
    """A dose that is recorded as not given has its own line, and isn't missing from the record."""
    content, window = order.resource.content, source.window
    dosages = [each for _, each in members(content, "dosageInstruction") if not is_as_needed(each)]
    if labels(content.get("category")) & NOT_FOR_THE_WARD or any(
        "running" in each.line.item.flags for each in doses
    ):
        return 0
    moments = [each.line.when.start for each in doses]
    times = [each.latest for each in moments if each and each.earliest == each.latest]
    # The steps of a taper that has no dates.
    is_stepped = len({str(each.get("sequence")) for each in dosages}) > 1 and not all(
        at(each, "timing", "repeat", "boundsPeriod") for each in dosages
    )
    if len(times) < len(doses) or is_stepped:
        return None
    starts = (each.latest for each in (order.began, order.changed, source.stay.start) if each)
    end = min([window.cutoff, *(e.earliest for e in (source.stay.end, order.due_until) if e)])
    began = order.began.latest if order.began else None
    stretch = Stretch(began, max([window.start, *starts]), end, source.zone)
    counts = [missed(each, stretch, sorted({*times})) for each in dosages]
    known = [each for each in counts if each is not None]
    return None if None in counts and not any(known) else sum(known)
