"""Values as intervals, so that "<10" is never read as 10."""

import re
from dataclasses import dataclass

from vouchline_clinical.fhir.shapes import at, number, string, written
from vouchline_contracts.views.values import Interval

NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d{1,12}(?:\.\d+)?|\.\d+)"
_TEXT_VALUE = re.compile(
    rf"\s*(?P<sign><=|>=|[<>≤≥])?\s*(?P<value>-?{NUMBER})(?:\s*[-–]\s*(?P<upper>{NUMBER}))?"
    r"\s*(?P<unit>(?:[^\d\s,.:+-]|10[*^])[^\n]{0,30}?)?[\s.]*",
    re.ASCII,
)
_SIGNS_IN_WORDS = {
    sign: re.compile(rf"^\s*(?:{words})(?![a-z])", re.IGNORECASE)
    for sign, words in {
        ">=": r"(?:greater|more) than or equal to|at least|gte|ge|> ?(?:/|or) ?=|=>",
        "<=": r"less than or equal to|at most|lte|le|< ?(?:/|or) ?=|=<",
        ">": r"(?:greater|more) than|above|over|gt|＞|&gt;",
        "<": r"less than|below|under|lt|＜|&lt;",
    }.items()
}


@dataclass(frozen=True, slots=True)
class Amount:
    interval: Interval
    # Each spelling of the unit that the source gives. Empty when it gives none.
    units: tuple[str, ...] = ()


def compared(comparator: str | None, value: float) -> Interval | None:
    """The values that `comparator value` allows; None for a comparator that we don't know."""
    match comparator:
        case None | "" | "=":
            return Interval(low=value, high=value)
        case "<" | "<=" | "≤":
            return Interval(high=value, high_open=comparator == "<")
        case ">" | ">=" | "≥":
            return Interval(low=value, low_open=comparator == ">")
    return None


def parse_number(text: str) -> float:
    """A match of `NUMBER`."""
    return float(text.replace(",", ""))


def read_quantity(node: object) -> Amount | None:
    value = number(node, "value")
    comparator = at(node, "comparator")
    if value is None or not isinstance(comparator, str | None):
        return None
    interval = compared(comparator, value)
    return Amount(interval, _units(node)) if interval else None


def quantity_quote(node: object) -> str:
    amount = (string(node, "comparator") or "") + written(at(node, "value"))
    unit = string(node, "unit") or string(node, "code")
    return f"{amount} {unit}" if unit else amount


def read_range(node: object) -> Amount | None:
    """A Range, or a reference range."""
    low, high = number(node, "low", "value"), number(node, "high", "value")
    low_units, high_units = _units(at(node, "low")), _units(at(node, "high"))
    if low is None and high is None:
        return read_text_amount(string(node, "text") or "")
    if low is not None and high is not None and low > high:
        return None
    if low_units and high_units and not set(low_units) & set(high_units):
        return None
    return Amount(Interval(low=low, high=high), high_units or low_units)


def read_text_amount(text: str) -> Amount | None:
    """A value sent as a string: "<10 IntlUnit/mL", "3.5-5.1"."""
    if len(text) >= 80:
        return None
    for sign, words in _SIGNS_IN_WORDS.items():
        text = words.sub(sign, text)
    found = _TEXT_VALUE.fullmatch(text)
    if found is None:
        return None
    value = parse_number(found["value"])
    interval = compared(found["sign"], value)
    if found["upper"]:
        upper = parse_number(found["upper"])
        interval = Interval(low=value, high=upper) if value <= upper else None
    return Amount(interval, (found["unit"],) if found["unit"] else ()) if interval else None


def _units(node: object) -> tuple[str, ...]:
    return tuple(unit for name in ("unit", "code") if (unit := string(node, name)))
