"""What a drug's dosage says of whether it is still being taken."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import labels
from vouchline_clinical.fhir.medications import DrugUse
from vouchline_clinical.fhir.shapes import at, members, number, string
from vouchline_clinical.fhir.times import Timed, between, read_period
from vouchline_clinical.routes import is_local
from vouchline_contracts.model import Json

_AS_NEEDED = re.compile(r"(?i)\b(?:prn|p\.r\.n|(?:as|if|when) (?:needed|required|necessary))\b")
_NO_THERAPY = re.compile(
    r"(?i)\b(?:flush(?:es)?(?![- ]free)|(?:hep-?)?lock|pre-?med\w*"
    r"|(?:line|catheter) patency|test dose)\b"
)
_ONCE = re.compile(
    r"(?i)\b(?:stat|(?:single|one[- ]time) dose|one[- ]time|x ?1(?: dose)?(?=\W*$)|once(?=\W*$))\b"
)
_LASTING = re.compile(r"(?i)(?:\bfor |\bx ?|×)(\d{1,3}) ?(d|w|mo)(?:ay|eek|k|nth)?s?\b")
_GOES_ON = re.compile(r"(?i)\b(?:then|followed|thereafter|repeat\w*|cycles?|off|every \d+ [dw])")
_NOT_TAKING = re.compile(
    r"(?i)\b(?:stopped|discontinued|d/c'?d|held|on hold|(?:not|no longer|never) (?:\w+ )?"
    r"(?:tak|us|start|fill|took|on\b)\w*|finished|completed)"
)
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "mo": 31, "a": 366, "y": 366}
# A course may begin some time after it is ordered.
_LATE_START = 30
_A_LIFETIME = 36500


def dosages_of(resource: Resource) -> list[Json]:
    fields = ("dosageInstruction", "dosage")
    return [each for field in fields for _, each in members(resource.content, field)]


def _instructions(resource: Resource, name: str) -> str:
    return "; ".join(filter(None, (name, *(string(each, "text") for each in dosages_of(resource)))))


def is_no_therapy(resource: Resource, name: str) -> bool:
    """A line's flush, or a premedication."""
    reasons = labels(resource.content.get("reasonCode"))
    return any(map(_NO_THERAPY.search, (_instructions(resource, name), *reasons)))


def with_local_route(resource: Resource, name: str) -> str:
    """Its name, and the directions too where only they show that it is given locally."""
    said = [
        text
        for each in dosages_of(resource)
        for text in (string(each, "text"), *labels(each.get("route")), *labels(each.get("site")))
        if text and is_local(text)
    ]
    return f"{name}, {said[0]}" if said and not is_local(name) else name


def is_as_needed(resource: Resource, name: str) -> bool:
    steps = [
        each.get("asNeededBoolean") in (True, "true")
        or "asNeededCodeableConcept" in each
        or _AS_NEEDED.search(string(each, "text") or "")
        for each in dosages_of(resource)
    ]
    return bool(_AS_NEEDED.search(name) or (steps and all(steps)))


def settled(use: DrugUse, resource: Resource, name: str, notes: str, as_of: datetime) -> DrugUse:
    """A status often stays "active" long after the course that it describes."""
    if not use.current or use.basis not in ("ordered", "reported"):
        return use
    dosages, text = dosages_of(resource), _instructions(resource, name)
    steps = [read_period(at(each, "timing", "repeat", "boundsPeriod")) for each in dosages]
    if steps and all(step.ended_by(as_of) for step in steps):
        return replace(use, current=False, period=replace(use.period, end=steps[-1].end))
    start = use.period.start
    elapsed = (as_of - start.latest) / timedelta(days=1) if start and not use.period.end else 0
    days = _length(dosages, text)
    if start and days and elapsed > days + _LATE_START:
        end = between(start.earliest, start.latest + timedelta(days=days + _LATE_START))
        return replace(use, current=False, period=Timed(start, end, use.period.written))
    supplied = _supplied_days(resource)
    is_in_doubt = (
        (days and elapsed > days)
        or (supplied and elapsed > supplied)
        or _ONCE.search(text)
        or is_as_needed(resource, name)
        or _NOT_TAKING.search(f"{text}; {notes}")
    )
    return replace(use, current=None) if is_in_doubt else use


def runs_until(use: DrugUse, resource: Resource, name: str, as_of: datetime) -> datetime | None:
    """The first time to come at which a current use may no longer be read as that."""
    if not use.current:
        return None
    dosages = dosages_of(resource)
    periods = [at(each, "timing", "repeat", "boundsPeriod") for each in dosages]
    periods.append(at(resource.content, "dispenseRequest", "validityPeriod"))
    ends = [each.end.latest for each in (use.period, *map(read_period, periods)) if each.end]
    if start := use.period.start:
        lengths = (_length(dosages, _instructions(resource, name)), _supplied_days(resource))
        ends += [start.latest + timedelta(days) for days in lengths if 0 < days < _A_LIFETIME]
    return min((end for end in ends if end >= as_of), default=None)


def _supplied_days(resource: Resource) -> float:
    """How long what was supplied could last, if it is taken sparingly; 0 when unknown."""
    supply = _in_days(at(resource.content, "dispenseRequest", "expectedSupplyDuration"))
    supply *= 1 + (number(resource.content, "dispenseRequest", "numberOfRepeatsAllowed") or 0)
    return 2 * supply + _LATE_START if supply > 0 else 0


def _length(dosages: list[Json], text: str) -> float:
    """In days; 0 when the course has no stated end."""
    steps = [_step_length(at(each, "timing", "repeat")) for each in dosages]
    if steps and all(steps):
        return sum(steps)
    if _GOES_ON.search(text):
        return 0
    written = sum(int(count) * _DAYS[unit.lower()] for count, unit in _LASTING.findall(text))
    return written or bool(_ONCE.search(text))


def _step_length(repeat: object) -> float:
    count = number(repeat, "count") or 0
    period = _in_days({"value": at(repeat, "period"), "code": at(repeat, "periodUnit")})
    by_count = count * period / max(1, number(repeat, "frequency") or 1) or count == 1
    return _in_days(at(repeat, "boundsDuration")) or max(0, by_count)


def _in_days(duration: object) -> float:
    unit = (string(duration, "code") or string(duration, "unit") or "").lower()
    size = _DAYS.get(unit[:2]) or _DAYS.get(unit[:1], 0)
    return max(0, number(duration, "value") or 0) * size
