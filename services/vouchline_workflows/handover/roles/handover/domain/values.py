"""A result's value as the source wrote it, and what the source itself says is abnormal."""

from collections.abc import Iterator
from dataclasses import dataclass

from vouchline_clinical.fhir.codes import labels, read_coded
from vouchline_clinical.fhir.quantities import read_quantity, read_range, read_text_amount
from vouchline_clinical.fhir.shapes import at, members, number, string, written
from vouchline_contracts.model import Json
from vouchline_contracts.views.values import Interval
from vouchline_workflows.handover.models.summary import Flag, Point
from vouchline_workflows.handover.roles.handover.domain.items import quantity_text, unit_of

_INTERPRETED: dict[Flag, set[str]] = {
    "high": {"h", "hh", "hu", ">", "high", "critical high"},
    "low": {"l", "ll", "lu", "<", "low", "critical low"},
    "abnormal": {"a", "aa", "abnormal", "critical abnormal"},
    "critical": {"hh", "ll", "aa", "critical", "critical high", "critical low", "panic"},
}
_PLAIN = ("valueString", "valueInteger", "valueBoolean", "valueDateTime", "valueTime")
_SYSTOLIC, _DIASTOLIC = "8480-6", "8462-4"


@dataclass(frozen=True)
class Value:
    text: str | None
    flags: tuple[Flag, ...]
    notes: tuple[str | None, ...]
    points: tuple[Point, ...]


def value_of(observation: Json) -> Value:
    parts = [each for _, each in members(observation, "component")]
    nodes = [observation, *parts]
    named = [f"{read_coded(each.get('code')).quote} {_text(each) or '—'}" for each in parts]
    texts = [_text(observation), *(named if any(map(_text, parts)) else ())]
    text = _pressure(parts) or "; ".join(filter(None, texts)) or None
    flags: list[Flag] = [flag for each in nodes for flag in _flags(each)]
    notes = [_range_text(each) for each in nodes]
    # Such as "Resistant" or "Positive", which no flag says.
    known = {"n", "normal"}.union(*_INTERPRETED.values())
    said = (each for node in nodes for _, each in members(node, "interpretation"))
    notes += [read_coded(each).quote for each in said if known.isdisjoint(labels(each))]
    if text is None:
        flags.append("no_value")
        notes.append(read_coded(observation.get("dataAbsentReason")).quote)
    return Value(text, tuple(flags), tuple(notes), tuple(filter(None, map(_point, nodes))))


def _text(node: Json) -> str | None:
    if quantity := quantity_text(node.get("valueQuantity")):
        return quantity
    if coded := read_coded(node.get("valueCodeableConcept")):
        return coded.quote
    for name, sides, between in (
        ("valueRange", ("low", "high"), " to "),
        ("valueRatio", ("numerator", "denominator"), ":"),
    ):
        ends = [quantity_text(at(node, name, side)) for side in sides]
        if any(ends):
            return between.join(each or "?" for each in ends)
    plain = (node.get(name) for name in _PLAIN)
    return next((written(each).strip() for each in plain if isinstance(each, str | int)), None)


def _pressure(parts: list[Json]) -> str | None:
    by_code = {code: each for each in parts for code in read_coded(each.get("code")).codes}
    upper, lower = (at(by_code.get(code), "valueQuantity") for code in (_SYSTOLIC, _DIASTOLIC))
    high, low = quantity_text(upper), quantity_text(lower)
    if len(parts) != 2 or not (high and low) or unit_of(upper) != unit_of(lower):
        return None
    return f"{high.partition(' ')[0]}/{low}"


def _flags(node: Json) -> Iterator[Flag]:
    quantity = node.get("valueQuantity")
    if number(quantity, "value") is not None and not unit_of(quantity):
        yield "missing_unit"
    if said := labels(node.get("interpretation")):
        yield from (flag for flag, words in _INTERPRETED.items() if said & words)
        return
    amount = read_quantity(quantity) or read_text_amount(string(node, "valueString") or "")
    normal = read_range(_normal_range(node))
    if amount and normal and (not normal.units or {*amount.units} & {*normal.units}):
        if _is_below(amount.interval, normal.interval):
            yield "low"
        elif _is_below(normal.interval, amount.interval):
            yield "high"


def _is_below(lower: Interval, upper: Interval) -> bool:
    if lower.high is None or upper.low is None:
        return False
    touching_is_apart = lower.high_open or upper.low_open
    return lower.high < upper.low or (lower.high == upper.low and touching_is_apart)


def _normal_range(node: Json) -> Json | None:
    """Of several, for ages or phases, we can't tell which applies."""
    ranges = [
        each
        for _, each in members(node, "referenceRange")
        if not each.get("type") or labels(each["type"]) & {"normal", "normal range"}
    ]
    return ranges[0] if len(ranges) == 1 else None


def _range_text(node: Json) -> str | None:
    normal = _normal_range(node)
    low, high = quantity_text(at(normal, "low")), quantity_text(at(normal, "high"))
    if low and high:
        return f"{low.partition(' ')[0]}–{high}"
    return (low and f"≥{low}") or (high and f"≤{high}") or string(normal, "text")


def _point(node: Json) -> Point | None:
    quantity, coded = node.get("valueQuantity"), read_coded(node.get("code"))
    if (value := number(quantity, "value")) is None or at(quantity, "comparator"):
        return None
    standard = [code for system, code in coded.codings if "loinc" in system]
    code = next(iter(standard or sorted(coded.codes)), coded.quote)
    return Point(code=code, display=coded.quote, number=value, unit=unit_of(quantity) or "")
