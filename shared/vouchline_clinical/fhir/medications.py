"""Which drug an order, statement, administration or dispense is about, and what became of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo

from vouchline_clinical.facts import Basis
from vouchline_clinical.fhir.chart import Chart, Resource
from vouchline_clinical.fhir.codes import Coded, labels, read_coded
from vouchline_clinical.fhir.shapes import at, members, number, string
from vouchline_clinical.fhir.statuses import entered, stands, was_known
from vouchline_clinical.fhir.times import Timed, read_period, read_time

MEDICATION_TYPES = (
    "MedicationRequest",
    "MedicationStatement",
    "MedicationAdministration",
    "MedicationDispense",
)
ONLY_CONSIDERED = {"proposal", "plan", "option"}
_NOT_GIVEN = re.compile(
    r"\b(?:not|non.?(?:admin|given)\w*|held|hold|refused|missed|omitted|withheld)\b"
)
_SAYS_NOT_GIVEN = re.compile(
    r"(?:(?:dose|medication|patient|pt) )?"
    r"(?:not (?:given|administered|taken|done)|(?:with)?held|refused|declined|missed|omitted)\b"
    r"|(?:患者|病人)?(?:未(?:给药?|执行|用药?|服)|拒[绝服]|漏[服用])"
)
_DEEPEST_MIXTURE = 2


@dataclass(frozen=True, slots=True)
class Drug:
    # Where the resource names the drug or points to it, and what stands there.
    path: str
    quote: str
    # The product, then its ingredients. Empty when a reference leads nowhere and has no display.
    names: tuple[Coded, ...]


@dataclass(frozen=True, slots=True)
class DrugUse:
    basis: Basis
    period: Timed
    # Whether it is taken at the time asked about; None when the resource doesn't say.
    current: bool | None
    # The source states that it is not being taken.
    denied: bool = False


def read_drug(chart: Chart, resource: Resource) -> Drug | None:
    if coded := read_coded(at(resource.content, "medicationCodeableConcept")):
        return Drug("/medicationCodeableConcept", coded.quote, (_with_named_codes(coded),))
    reference = at(resource.content, "medicationReference")
    medication = chart.resolve(resource, reference)
    names = tuple(_names(chart, medication, _DEEPEST_MIXTURE)) if medication else ()
    if medication and medication.container:
        product = read_coded(at(medication.content, "code"))
        if product:
            return Drug(f"{medication.pointer}/code", product.quote, names)
    if display := string(reference, "display"):
        return Drug("/medicationReference/display", display, (*names, read_coded(display)))
    address = string(reference, "reference")
    return Drug("/medicationReference/reference", address, names) if address else None


def _names(chart: Chart, medication: Resource, depth: int) -> Iterator[Coded]:
    content = medication.content
    product = read_coded(at(content, "code"))
    if not product.displays:
        # Some hospitals keep the drug's name only as an identifier.
        identifiers = tuple(
            (string(identifier, "system") or "", value)
            for _, identifier in members(content, "identifier")
            if (value := string(identifier, "value"))
        )
        product = Coded(product.codings, _with_named_codes(Coded(identifiers)).displays)
    if product:
        yield product
    for _, ingredient in members(content, "ingredient"):
        if at(ingredient, "isActive") is False:
            continue
        item = chart.resolve(medication, at(ingredient, "itemReference"))
        if item and depth:
            yield from _names(chart, item, depth - 1)
        elif coded := read_coded(
            at(ingredient, "itemCodeableConcept") or at(ingredient, "itemReference", "display")
        ):
            yield coded


def _with_named_codes(coded: Coded) -> Coded:
    """In a local system of names, the code is the display."""
    names = tuple(code for system, code in coded.codings if system.endswith("name"))
    return replace(coded, displays=coded.displays or names)


def read_use(resource: Resource, as_of: datetime, zone: tzinfo = UTC) -> DrugUse | None:
    """None when it is no evidence of use by `as_of`: voided, forbidden, not given or not yet."""
    if not stands(resource):
        return None
    match resource.type:
        case "MedicationRequest":
            use = _ordered(resource, as_of, zone)
        case "MedicationStatement":
            use = _reported(resource, as_of, zone)
        case "MedicationAdministration":
            use = _given(resource, as_of, zone)
        case _:
            use = _dispensed(resource, as_of, zone)
    if use is None:
        return None
    happened = Timed() if use.basis == "planned" else use.period
    return use if was_known(happened, entered(resource, zone).seen_at(as_of), as_of) else None


def _ordered(order: Resource, as_of: datetime, zone: tzinfo) -> DrugUse | None:
    content = order.content
    if at(content, "doNotPerform") not in (None, False, "false"):
        return None
    course = course_of(order, zone)
    validity = read_period(at(content, "dispenseRequest", "validityPeriod"), zone)
    authored = entered(order, zone).seen_at(as_of)
    period = course or validity
    period = replace(period, start=period.seen_at(as_of).start)
    period = Timed(period.start or authored.start, period.end, authored.written or period.written)
    if labels(at(content, "intent")) & ONLY_CONSIDERED or period.begins_after(as_of):
        return DrugUse("planned", Timed(written=authored.written), None)
    if order.status == "active" and not course and validity.ended_by(as_of):
        # The prescription has lapsed, but what was dispensed under it may still be taken.
        return DrugUse("ordered", Timed(period.start, None, period.written), None)
    return DrugUse("ordered", period, _is_current(order.status, period, as_of))


def course_of(order: Resource, zone: tzinfo) -> Timed:
    """From the first step of the dosage to the last."""
    steps = [
        read_period(at(dosage, "timing", "repeat", "boundsPeriod"), zone)
        for _, dosage in members(order.content, "dosageInstruction")
    ]
    starts = [step.start for step in steps if step.start]
    ends = [step.end for step in steps if step.end]
    return Timed(
        min(starts, key=lambda moment: moment.earliest, default=None),
        max(ends, key=lambda moment: moment.latest) if ends and len(ends) == len(steps) else None,
        steps[0].written if steps else None,
    )


def _reported(statement: Resource, as_of: datetime, zone: tzinfo) -> DrugUse:
    period = read_time(statement.content, "effective", zone)
    is_single = period.start is period.end and "effectivePeriod" not in statement.content
    period = replace(period, start=period.seen_at(as_of).start)
    if statement.status == "intended":
        return DrugUse("planned", Timed(), None)
    if statement.status == "not-taken":
        return DrugUse("reported", period, False, denied=True)
    if is_single and statement.status != "completed":
        # A single time says when it was being taken, not when it ended.
        period = Timed(period.start, None, period.written)
    return DrugUse("reported", period, _is_current(statement.status, period, as_of))


def _is_current(status: str, period: Timed, as_of: datetime) -> bool | None:
    if period.ended_by(as_of):
        return False
    if status == "active" or (status == "completed" and period.ends_after(as_of)):
        return True
    if status in ("completed", "stopped"):
        return None if period.ends_after(as_of) else False
    return None


def was_not_given(dose: Resource) -> bool:
    if dose.status in ("not-done", "on-hold") or _method_says_not_given(dose):
        return True
    content = dose.content
    said = labels([at(content, "dosage", "method"), at(content, "dosage", "text")])
    # A reason beside "stopped" tells why the rest wasn't given.
    if dose.status == "completed":
        said |= labels(content.get("statusReason"))
    # Before R4 there was a field for it, and the status stayed "completed".
    is_marked = any(content.get(name) is True for name in ("notGiven", "wasNotGiven"))
    return is_marked or any(map(_SAYS_NOT_GIVEN.match, said))


def _method_says_not_given(administration: Resource) -> bool:
    """Some sources mark every row `completed`, and say here what became of the dose."""
    return any(map(_NOT_GIVEN.search, labels(at(administration.content, "dosage", "method"))))


def _given(administration: Resource, as_of: datetime, zone: tzinfo) -> DrugUse | None:
    if was_not_given(administration):
        return None
    if number(administration.content, "dosage", "dose", "value") == 0:
        return None
    period = read_time(administration.content, "effective", zone).seen_at(as_of)
    running = period.ends_after(as_of) or (
        administration.status == "in-progress" and not period.ended_by(as_of)
    )
    just_given = period.end is not None and as_of - period.end.earliest <= timedelta(days=1)
    return DrugUse("given", period, True if running or just_given else None)


def _dispensed(dispense: Resource, as_of: datetime, zone: tzinfo) -> DrugUse | None:
    handed_over = read_time(dispense.content, "whenHandedOver", zone)
    when = (handed_over or read_time(dispense.content, "whenPrepared", zone)).seen_at(as_of)
    if when.start is None or (dispense.status != "completed" and not handed_over):
        return None
    days = number(dispense.content, "daysSupply", "value") or 0
    supplied = (as_of - when.start.earliest) / timedelta(days=1) < days
    return DrugUse("dispensed", Timed(when.start, None, when.written), True if supplied else None)
