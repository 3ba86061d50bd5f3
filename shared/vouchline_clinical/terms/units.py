"""Reads units as protocols and records write them: UCUM, typeset, or typed by hand."""

import re
from functools import lru_cache
from typing import NamedTuple


class Unit(NamedTuple):
    """`size` is in the dimension's base unit, so units of one dimension convert by division."""

    dimension: str
    size: float


_PREFIXES = {
    **dict.fromkeys(("k", "kilo"), 1e3),
    "": 1.0,
    **dict.fromkeys(("d", "deci"), 1e-1),
    **dict.fromkeys(("c", "centi"), 1e-2),
    **dict.fromkeys(("m", "milli", "mili"), 1e-3),
    **dict.fromkeys(("u", "µ", "μ", "mc", "micro"), 1e-6),
    **dict.fromkeys(("n", "nano"), 1e-9),
    **dict.fromkeys(("p", "pico"), 1e-12),
    "f": 1e-15,
}
_PREFIXED = {
    "mass": "g gm gms gr gram grams",
    "amount": "mol mole moles",
    "charge": "eq",
    "osmoles": "osm osmol",
    "volume": "l liter liters litre litres",
    "length": "m meter meters metre metres",
    "activity": "u iu ui [iu] unit units intlunit",
}
_PLAIN = (
    ("count", 1, "cell cells cel platelets plts neutrophils copies copy cp cps # {#} beats beat"),
    ("count", 1, "breaths {cells} {copies} {beats} {breaths} {count} insp"),
    ("count", 1e3, "k thou thous thousand thsd"),
    ("count", 1e6, "million mill mil mio"),
    ("count", 1e9, "giga billion"),
    ("volume", 1e-6, "mm3 mm(3) cmm cumm cubicmm cubicmillimeter cubicmillimetre microl mmc"),
    ("volume", 1e-3, "cc cm3 mls"),
    ("volume", 0.1, "100ml"),
    ("mass", 453.592, "lb lbs pound pounds [lb_av]"),
    ("mass", 1e3, "kgs kilo kilos"),
    ("length", 0.0254, "inch inches [in_i]"),
    ("area", 1, "m2 sqm squaremeter squaremetre"),
    ("area", 1e-4, "cm2 sqcm"),
    ("body", 1, "1.73m2 1.73 1.73m 1.73sqm {1.73_m2} {1.73m2}"),
    ("time", 1e-3, "ms msec msecs millisecond milliseconds"),
    ("time", 1, "s sec secs second seconds"),
    ("time", 60, "min mins minute minutes mn"),
    ("time", 3600, "h hr hrs hour hours"),
    ("time", 86400, "d day 24h 24hr 24hrs 24hour 24hours (24.h)"),
    ("time", 604800, "wk week weeks"),
    ("time", 31557600, "year years yr yrs"),
    ("activity", 60, "ukat µkat μkat"),
    ("pressure", 1, "mmhg mm[hg] torr mmofhg mmofmercury millimetersofmercury"),
    ("pressure", 7.50062, "kpa"),
    ("percent", 1, "% percent"),
    ("celsius", 1, "cel c °c ºc ℃ degc degreesc degreescelsius celsius"),
    ("fahrenheit", 1, "[degf] f °f ºf ℉ degf degreesf degreesfahrenheit fahrenheit"),
    ("count/time", 1 / 60, "bpm"),
    ("mass/volume", 1e-2, "mg%"),
    ("mass/volume", 10, "g% gm%"),
    ("score", 1, "{score} score point points (score) {inr} inr ratio {ratio} [ph] ph"),
    ("pack years", 1, "packyear packyears {packyears}"),
)
_ATOMS = {
    prefix + spelling: Unit(dimension, size)
    for dimension, spellings in _PREFIXED.items()
    for spelling in spellings.split()
    for prefix, size in _PREFIXES.items()
} | {
    spelling: Unit(dimension, size)
    for dimension, size, spellings in _PLAIN
    for spelling in spellings.split()
}
_LONGEST_ATOM = 24
_DECORATION = frozenset(" \u00a0\u2009\u202f\\^-")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹,", "0123456789.")
# Superscripts are often lost on the way into the registry: "x 109/L" is 10^9 per litre.
_POWER = re.compile(
    r"\s*(?:\\?[x×*·]\s*)?(?:10\s*(?:\\?\^|(?:\\?\*){1,2}|e\+?|exp)?\s*[(\[]?(12|[369]|¹²|[³⁶⁹])[)\]^]?"
    r"|1,?000(?=\s*/))(?!\d)",
    re.IGNORECASE,
)
_PER = re.compile(r"\s*(?:[/⁄∕]|per\b)", re.IGNORECASE)
_VOLUME_OF_POWER = {1e3: 1e-6, 1e9: 1.0, 1e12: 1.0}


def unit_at(text: str, position: int) -> tuple[Unit, int] | None:
    """The longest unit written at `position`, and where it ends."""
    unit, end = Unit("count", 1), position
    if power := _POWER.match(text, end):
        unit, end = (
            Unit("count", 10.0 ** int((power[1] or "3").translate(_SUPERSCRIPTS))),
            power.end(),
        )
    if (atom := _atom_at(text, end)) and not (
        power and atom[0].dimension not in ("count", "activity")
    ):
        unit, end = Unit(atom[0].dimension, atom[0].size * unit.size), atom[1]
    while (per := _PER.match(text, end)) and (atom := _atom_at(text, per.end())):
        divisor, end = atom
        unit = Unit(f"{unit.dimension}/{divisor.dimension}", unit.size / divisor.size)
    if unit.dimension == "count" and unit.size in _VOLUME_OF_POWER:
        unit = Unit("count/volume", unit.size / _VOLUME_OF_POWER[unit.size])
    return (unit, end) if end > position else None


@lru_cache(maxsize=2048)
def parse_unit(written: str) -> Unit | None:
    """None unless all of `written` is one unit, apart from a UCUM annotation at its end."""
    found = unit_at(written, 0)
    if found and re.fullmatch(r"[\s.]*(?:\{[^{}]*\}|FEU|creat\w*)?\s*", written[found[1] :]):
        return found[0]
    return None


def _atom_at(text: str, position: int) -> tuple[Unit, int] | None:
    spelling, found = "", None
    for end, letter in enumerate(text[position : position + _LONGEST_ATOM], position + 1):
        if letter in _DECORATION or (letter in ".*" and spelling in ("cu", "sq", "mm", "m")):
            continue
        spelling += letter.lower().translate(_SUPERSCRIPTS)
        if spelling in _ATOMS and not _continues(text, end):
            found = _ATOMS[spelling], end
    return found


def _continues(text: str, end: int) -> bool:
    following = text[end : end + 2]
    if not text[end - 1].isalnum():
        return False
    return following[:1].isalnum() or (following[:1] == "." and following[1:].isdigit())
