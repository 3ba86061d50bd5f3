"""The numbers in a sentence, each with its unit and with what kind of number it is."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from vouchline_workflows.research.literature.reading.counts import NUMBER_WORDS, count_in
from vouchline_workflows.research.literature.reading.effects import CHANGE

_TIMES = {
    "second": r"seconds?|secs?|s",
    "minute": r"minutes?|mins?",
    "hour": r"hours?|hrs?|h",
    "day": r"days?|d",
    "week": r"weeks?|wks?",
    "month": r"months?|mos?",
    "year": r"years?|yrs?|y",
}
_UNITS = _TIMES | {
    "percentage point": r"(?:percent(?:age)?|%)[ -]?points?|pp",
    "percent": r"%|per ?cent",
    "fold": r"fold|times",
    "point": r"points?",
    "mmHg": r"mm ?hg",
    "μg": r"[μu]g|mcg|micrograms?",
    "mg": r"mg|milligrams?",
    "g": r"g|grams?",
    "kg": r"kg|kilograms?",
    "IU": r"iu|u|units?",
    "ml": r"ml|millilit(?:re|er)s?",
    "l": r"l|lit(?:re|er)s?",
    **{each: each for each in ("ng", "mmol", "μmol", "nmol", "mm", "cm", "m", "km", "kcal", "gy")},
}
_UNIT = "|".join(sorted(_UNITS.values(), key=len, reverse=True))
_RATIOS = {
    "odds ratio": r"odds ratios?|(?-i:a?OR)",
    "hazard ratio": r"hazard ratios?|a?hr",
    "risk ratio": r"(?:risk|rate) ratios?|relative risks?|[ai]?rr",
    "p value": r"p(?:[ -]values?)?",
}
_NAMED = {
    kind: re.compile(rf"(?i)\b(?:{names})\b[\])]?(?: (?:of|was|is))?[\s,:=<>≤≥]*\Z")
    for kind, names in _RATIOS.items()
}
_DIGITS = r"\d{1,3}(?:,\d{3})+(?!\d)|\d{1,12}(?:[.·]\d{1,12})?|\.\d{1,12}"
_QUANTITY = re.compile(
    rf"(?i)(?<![\w.·])(?<![a-z]-)(?P<value>{_DIGITS}|{NUMBER_WORDS})"
    rf"(?:[ -]?(?P<unit>{_UNIT})(?![^\W\d])(?P<per>(?:/| per )(?:kg|m2|[dm]?l|min|h)\b)?|(?!\w))"
)
_INTERVAL = re.compile(
    r"(?i)\d\d ?% ?(?:ci|confidence intervals?)\b(?: ?\[ci\])?[\s:,=(\[]*"
    r"(?:[-−–]?[\d.·]+%? ?(?:to|[,–−-]) ?[-−–+]?[\d.·]*\d%?)?"
)
_OF_A_RANGE = re.compile(r" ?(?:to|or|and|vs\.?|versus|[-–]) ?")
_BOUNDS = {
    "above": (
        r"(?:>=?|≥|\b(?:at least|(?:more|older|greater|longer) than|above))",
        r"\+| (?:or|and) (?:over|older|more|above|longer)\b",
    ),
    "below": (
        r"(?:<=?|≤|\b(?:up to|at most|(?:less|younger|fewer) than|below|under))",
        r" (?:or|and) (?:under|younger|less|fewer|below)\b",
    ),
}
_AGED = re.compile(r"(?i)\b(?:age[ds]?(?: of)?|older|younger)(?: over| under| than)?[ <>≥≤]*\Z")
_OLD = re.compile(r"(?i)[ -]olds?\b| of age\b|(?= (?:or|and) (?:older|younger))")
_ROUGHLY = re.compile(r"(?i)(?:\b(?:about|around|roughly|approximately) |~ ?)\Z")
_BY = re.compile(
    r"(?i)\b(?:by(?: an? (?:mean|average) of)?|(?:differences?|reductions?|increases?|decreases?"
    r"|improvements?|changes?|[sw]?md)(?: of| was)?)[\s,:=−–+-]*\Z"
)
_WORD = re.compile(r"[^\W\d]+")
_JOINING = frozenset(("a", "and", "at", "by", "for", "in", "of", "or", "the", "to", "with"))


@dataclass(frozen=True)
class Quantity:
    value: float
    # Empty for a bare number, which its neighbours name.
    unit: str
    # By how much something changed or differed, and not how much there was.
    is_change: bool
    bound: str
    # How far off it may be, if it is given as "about".
    leeway: float
    neighbours: frozenset[str]
    # With the words that make its kind.
    start: int
    end: int

    @property
    def is_an_effect(self) -> bool:
        return self.is_change or self.unit in (*_RATIOS, "fold", "percent", "percentage point")

    def is_given_by(self, quoted: "Quantity") -> bool:
        # The 3 of "in 3 of 40" has no neighbour.
        is_named_alike = self.neighbours & quoted.neighbours or self.neighbours == quoted.neighbours
        return (
            abs(self.value - quoted.value) <= self.leeway
            and (self.unit, self.is_change, self.bound)
            == (quoted.unit, quoted.is_change, quoted.bound)
            and bool(self.unit or self.is_change or is_named_alike)
        )


def normalised(text: str) -> str:
    return " ".join(re.sub("[‐‑]", "-", unicodedata.normalize("NFKC", text)).split())


def quantities_in(text: str) -> Iterator[Quantity]:
    """Of a `normalised` text. An interval is one quantity, so its 95% and its ends aren't sizes."""
    for each in _INTERVAL.finditer(text):
        ends = (float(e.replace("·", ".")) for e in re.findall(r"\d*[.·]?\d+", each[0]))
        yield Quantity(0, f"interval {[*ends]}", False, "", 0, frozenset(), *each.span())
    text = _INTERVAL.sub(lambda each: ";" * len(each[0]), text)
    found = [*_QUANTITY.finditer(text)]
    for each, following in zip(found, [*found[1:], None], strict=False):
        # In "10 to 20 mg" the first has the second's unit.
        shares = following and _OF_A_RANGE.fullmatch(text, each.end(), following.start())
        yield _quantity(
            each, _unit(following if following and shares and not each["unit"] else each)
        )


def _unit(found: re.Match[str]) -> str:
    written = (found["unit"] or "").lower()
    unit = next((name for name, forms in _UNITS.items() if re.fullmatch(forms, written)), "")
    return unit + (found["per"] or "").lower().replace(" per ", "/")


def _quantity(found: re.Match[str], unit: str) -> Quantity:
    text, (start, end), written = found.string, found.span(), found["value"].lower()
    near = max(start - 40, 0)
    is_spelt = written[0].isalpha()
    value = count_in(written) if is_spelt else float(written.replace(",", "").replace("·", "."))
    neighbours = _WORD.findall(text[near:start])[-1:] + _WORD.findall(text[end : end + 30])[:1]
    old = _OLD.match(text, end)
    if unit in ("", "year") and (old or _AGED.search(text, near, start)):
        unit, end = "age", old.end() if old else end
    for kind, label in _NAMED.items():
        if not unit and (named := label.search(text, near, start)):
            unit, start = kind, named.start()
    bound, leeway = "", 0.0
    for name, (before, after) in _BOUNDS.items():
        # "Over 12 weeks" is a duration, and "over 65" a bound.
        before += r"|\bover" if name == "above" and unit not in _TIMES else ""
        if said := re.compile(rf"(?i)(?:{before}) ?\Z").search(text, near, start):
            bound, start = name, said.start()
        elif said := re.compile(f"(?i){after}").match(text, end):
            bound, end = name, said.end()
    if said := _ROUGHLY.search(text, near, start):
        leeway, start = min(0.5 / 10 ** len(written.partition(".")[2]), value / 10), said.start()
    is_change = unit not in (*_RATIOS, "fold") and bool(
        _BY.search(text, near, start) or CHANGE.match(text, end + 1) and _is_a_size(text, end)
    )
    if unit == "percent" and re.search(r"(?i)\babsolute\b", text[near : end + 12]):
        unit = "percentage point"
    words = frozenset(each.lower().removesuffix("s") for each in neighbours) - _JOINING
    return Quantity(value, unit, is_change, bound, leeway, words, start, end)


def _is_a_size(text: str, end: int) -> bool:
    """As in "30% lower" and "a 30% reduction", but not in "10 mg reduced"."""
    return text[end] == " " and not re.match(
        r"(?i) (?:\w+(?:ed|es)|lowers|prevents)\b", text[end : end + 20]
    )
