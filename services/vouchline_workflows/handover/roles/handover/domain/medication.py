"""Orders and administrations. An order is never evidence of a dose."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vouchline_clinical.facts import Moment
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import Coded, labels, read_coded
from vouchline_clinical.fhir.medications import course_of, read_drug, was_not_given
from vouchline_clinical.fhir.shapes import at, members, number, string
from vouchline_clinical.fhir.statuses import stands
from vouchline_clinical.fhir.times import UNDATED, Timed, read_period
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.model import Json
from vouchline_workflows.handover.models.summary import Flag
from vouchline_workflows.handover.roles.handover.domain.dosages import (
    amount_text,
    is_as_needed,
    lacks_unit,
    ordered_text,
    orders_no_unit,
)
from vouchline_workflows.handover.roles.handover.domain.drug_names import DrugName
from vouchline_workflows.handover.roles.handover.domain.items import (
    Line,
    line_of,
    placed,
    quantity_text,
    remarks_in,
    why_withheld,
    withheld,
)
from vouchline_workflows.handover.roles.handover.domain.omissions import is_unordered
from vouchline_workflows.handover.roles.handover.domain.revisions import AtCutoff, Source
from vouchline_workflows.handover.roles.handover.domain.stays import key_of, overlaps

_ENDED = ("completed", "stopped", "cancelled")
_HOW_IT_ENDED: dict[str, Flag] = {"stopped": "stopped", "cancelled": "cancelled"}
NOT_FOR_THE_WARD = {"discharge", "community", "outpatient"}
_ABOUT_ITS_END = ("status", "statusReason", "text", "note", "extension", "meta", "eventHistory")


@dataclass(frozen=True)
class Dose:
    line: Line
    drug: DrugName
    # The order that it carries out.
    order: str | None
    was_given: bool
    # One from before the window only tells when the next was due.
    is_shown: bool


@dataclass(frozen=True)
class Order:
    line: Line
    drug: DrugName
    resource: Resource
    began: Moment | None
    # When it was stopped, ended or put on hold, if that was by the cutoff.
    halted: Moment | None
    # Until when its doses were due, if it was halted and is known as it read then.
    due_until: Moment | None
    # Since when it ran as it last did, where its history tells of a change.
    changed: Moment | None
    is_shown: bool


def orders(source: Source, terms: Terms) -> Iterator[Order]:
    for then in source.as_known("MedicationRequest", lambda it: source.time(it, "authoredOn")):
        order = then.resource
        if then.state == "later" or is_unordered(order):
            continue
        names = _names(source, order)
        then, display = _named(placed(source, then), names), _display(names)
        period = course_of(order, source.zone) or read_period(
            at(order.content, "dispenseRequest", "validityPeriod"), source.zone
        )
        authored, history = source.time(order, "authoredOn"), source.history(order.key)
        in_this_status = _since(history, "status") if then.state == "known" else Timed()
        end = _end(source, order, period, in_this_status)
        if end:
            line: Line | None = _ended(source, then, authored or period, display, end)
        else:
            line = _order(source, then, period, display)
        if line is None:
            continue
        halted = end or (in_this_status if order.status == "on-hold" else Timed())
        ran = [*history]
        halts = [halted.end]
        while halted and ran and ran[-1][0].status in (*_ENDED, "on-hold"):
            halts.append(ran.pop()[1].end)
        is_as_then = then.state == "known" and not source.is_restamped(order)
        due_until = min(filter(None, halts), key=lambda each: each.earliest, default=None)
        changed = _since(ran, "status", "dosageInstruction")
        starts = filter(None, (period.start, authored.start))
        yield Order(
            line,
            DrugName.of(names, terms),
            order,
            began=max(starts, key=lambda each: each.latest, default=then.available.start),
            halted=halted.end,
            due_until=due_until if is_as_then else None,
            changed=changed.start if ran and changed != ran[0][1] else None,
            is_shown=not end or source.is_in_window(end),
        )


def orders_changed(source: Source) -> bool:
    """Whether any of the stay's orders was written, changed or voided after the cutoff."""
    return any(
        source.is_restamped(order)
        or source.time(order, "authoredOn").begins_after(source.window.cutoff)
        for key, versions in source.reading.versions.items()
        if key.startswith("MedicationRequest/")
        for order in (Resource(key, each.resource) for each in versions)
        if not is_unordered(order)
    )


def _since(history: Sequence[tuple[Resource, Timed]], *fields: str) -> Timed:
    """When these fields came to be as they were at the cutoff."""
    since = Timed()
    for version, stored in reversed(history):
        if any(version.content.get(name) != history[-1][0].content.get(name) for name in fields):
            break
        since = stored
    return since


def _end(source: Source, order: Resource, period: Timed, in_this_status: Timed) -> Timed:
    """When it was over, if that was by the cutoff. FHIR has no field for the time of a stop."""
    ends = [in_this_status] if order.status in _ENDED and in_this_status else []
    # A lapsed prescription that the source calls active is left to a person.
    has_course = order.status in _ENDED or course_of(order, source.zone)
    if has_course and period.end and source.is_by_cutoff(period.end):
        last = period.end.earliest.astimezone(source.zone)
        written = last if period.end.earliest == period.end.latest else last.date()
        ends.append(Timed(period.end, period.end, written.isoformat()))
    return min(ends, key=lambda each: each.end.latest if each.end else UNDATED, default=Timed())


def _ended(source: Source, then: AtCutoff, when: Timed, display: str, end: Timed) -> Line:
    order = then.resource
    if then.state != "known" or source.is_restamped(order):
        line = withheld(source, then, when, display, "ended")
    else:
        dosages = [each for _, each in members(order.content, "dosageInstruction")]
        value = "; ".join(filter(None, map(ordered_text, dosages))) or None
        if _is_forbidden(order):
            then, value = then.flagged("do_not_give"), None
        then = then.flagged(_HOW_IT_ENDED.get(order.status, "ended"))
        line = line_of(source, then, when, display, value, notes=_reasons(source, order))
    return line.saying(ended_time=end.written)


def _is_forbidden(order: Resource) -> bool:
    return order.content.get("doNotPerform") not in (None, False, "false")


def _reasons(source: Source, record: Resource) -> list[str | None]:
    reasons = (read_coded(each).quote for _, each in members(record.content, "statusReason"))
    return [*reasons, *remarks_in(source, record.content)]


def _order(source: Source, then: AtCutoff, period: Timed, display: str) -> Line | None:
    order, cutoff = then.resource, source.window.cutoff
    authored = source.time(order, "authoredOn")
    when = authored or period
    has_ended = order.status in _ENDED
    if not authored and not then.available and period.begins_after(cutoff):
        return None
    if then.state == "unclear":
        return withheld(source, then, when, display, "time_unclear")
    if then.state == "lost" or order.status in ("stopped", "cancelled", "unknown"):
        return withheld(source, then, when, display, "history_unavailable")
    if has_ended and not period.ends_after(cutoff):
        return withheld(source, then, when, display, "history_unavailable")
    if not stands(order):
        return withheld(source, then, when, display, "not_understood")
    dosages = [each for _, each in members(order.content, "dosageInstruction")]
    is_forbidden = _is_forbidden(order)
    flags: dict[Flag, object] = {
        "do_not_give": is_forbidden,
        "on_hold": order.status == "on-hold",
        "not_started": period.begins_after(cutoff),
        "revised_since": has_ended,
        "as_needed": any(map(is_as_needed, dosages)),
        "missing_unit": any(map(orders_no_unit, dosages)),
    }
    then = then.flagged(*(flag for flag, holds in flags.items() if holds))
    value = None if is_forbidden else "; ".join(filter(None, map(ordered_text, dosages))) or None
    notes = [string(each, "text") for each in dosages if string(each, "text") != value]
    notes += sorted(labels(order.content.get("category")) & NOT_FOR_THE_WARD)
    notes += [] if has_ended else _reasons(source, order)
    record = _before_its_end(order.content, "dispenseRequest", "dosageInstruction")
    return line_of(
        source, then, when, display, value, notes=notes, record=record if has_ended else None
    )


def administrations(source: Source, ordered: Source | None, terms: Terms) -> Iterator[Dose]:
    """`ordered` is the source of the orders, which may name a drug that a dose gives by code."""
    for then in source.as_known("MedicationAdministration", lambda _: Timed()):
        dose, when = then.resource, source.time(then.resource, "effective")
        # Only the status says that a period without an end is still going on.
        if when.ongoing and dose.status != "in-progress":
            when = Timed(when.start, when.start, when.written)
        elif dose.status == "in-progress" and when.start is when.end:
            when = Timed(when.start, None, when.written)
        if (when or then.available).begins_after(source.window.cutoff):
            continue
        is_shown = overlaps(when or then.available, source.window)
        # It was charted too late for the last page.
        is_late = then.state == "known" and source.is_in_window(then.available)
        if is_late and not is_shown and not source.is_before_the_stay(when):
            then, is_shown = then.flagged("earlier"), True
        names, request = _names(source, dose), dose.content.get("request")
        order = ordered and ordered.chart.resolve(dose, request)
        display = _display(names)
        if ordered and order and not any(each.displays for each in names):
            from_order = _display(_names(ordered, order))
            display = (
                f"{from_order} ({display})" if display and from_order else display or from_order
            )
        then = placed(source, then if display else then.flagged("unknown_drug"))
        line, was_given = _administration(source, then, when, display)
        # With no time at all, it may be from any day of the stay.
        was_given &= bool(when or then.available)
        order_key = key_of(source.reading.aliases, request, "MedicationRequest")
        yield Dose(line, DrugName.of(names, terms), order_key, was_given, is_shown)


def _administration(source: Source, then: AtCutoff, when: Timed, display: str) -> tuple[Line, bool]:
    dose, cutoff = then.resource, source.window.cutoff
    dosage = dose.content.get("dosage")
    if then.state != "known":
        return withheld(source, then, when, display, why_withheld(then)), False
    if when.start and not then.available and not source.is_by_cutoff(when.start):
        return withheld(source, then, when, display, "pending"), False
    method = read_coded(at(dosage, "method")).quote
    if was_not_given(dose):
        if when.ends_after(cutoff) and not then.available:
            return withheld(source, then, when, display, "history_unavailable"), False
        reasons = [read_coded(each).quote for _, each in members(dose.content, "statusReason")]
        return line_of(
            source,
            then.flagged("not_given"),
            when,
            display,
            notes=[method, *reasons, *remarks_in(source, dose.content)],
        ), False
    if not stands(dose):
        return withheld(source, then, when, display, "not_understood"), False
    amount, text, record = at(dosage, "dose"), string(dosage, "text"), None
    rates = {name: each for name in ("rateQuantity", "rateRatio") if (each := at(dosage, name))}
    rate = rates.get("rateQuantity") or at(rates, "rateRatio", "numerator")
    if when.end and not source.is_by_cutoff(when.end):
        # How much went in, and when and how it ended, was known only later.
        then, amount, text = then.flagged("running"), None, None
        record = _before_its_end(dose.content, "dosage", "effectivePeriod")
        record |= {"effectivePeriod": {"start": when.written}, "dosage": rates}
    elif dose.status == "in-progress" and not when.ended_by(cutoff):
        then = then.flagged("running")
    elif dose.status == "stopped":
        then = then.flagged("stopped")
    if lacks_unit(amount) or lacks_unit(rate):
        then = then.flagged("missing_unit")
    value = ", ".join(filter(None, (quantity_text(amount), amount_text(rates, "rate")))) or text
    route = read_coded(at(dosage, "route")).quote
    notes = (route, method, *(() if record else _reasons(source, dose)))
    line = line_of(source, then, when, display, value, notes=notes, record=record)
    return line, number(amount, "value") != 0 or bool(number(rate, "value"))


def _before_its_end(content: Json, *also: str) -> Json:
    return {key: each for key, each in content.items() if key not in (*_ABOUT_ITS_END, *also)}


def _names(source: Source, resource: Resource) -> tuple[Coded, ...]:
    drug = read_drug(source.chart, resource)
    return drug.names if drug else ()


def _named(then: AtCutoff, names: Sequence[Coded]) -> AtCutoff:
    return then if names else then.flagged("unknown_drug")


def _display(names: Sequence[Coded]) -> str:
    """The product, or else a mixture's ingredients."""
    if names and names[0].code_display:
        return names[0].quote
    readable = dict.fromkeys(each.quote for each in names if each.displays)
    return " + ".join(readable) or (names[0].quote if names else "")
