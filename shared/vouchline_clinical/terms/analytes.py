"""What can be measured, and how its values come onto one scale."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from vouchline_clinical.terms import results, units
from vouchline_clinical.terms.results import Result

Kind = Literal["quantity", "ordinal", "qualitative"]

_DOUBT = re.compile(
    r"\b(?:equivocal|indeterminate|inconclusive|borderline|pending|unknown|invalid|false|or|to)\b"
    r"|\b(?:uncertain|benign|weakly|not neg\w+)\b"
    r"|\d\s*[-–/]\s*\d|\b[IV]+[ABC]?\s*[-–/]\s*[IV]+\b|\+\s*/\s*-|\b[012]\s?\+|[<>≤≥?]",
    re.IGNORECASE,
)
_GRADE_WORD = re.compile(
    r"\b(?=(?:stage|class|grade|score)\b)|(?<=ECOG)|(?<=status)", re.IGNORECASE
)
_DENIAL = re.compile(r"\b(?:no|not|non|never|without)\b", re.IGNORECASE)
_WORD_START = re.compile(r"(?<![\w-])(?=\S)")


class Conversion(NamedTuple):
    """One `unit` is `factor` canonical units, plus `offset`."""

    unit: str
    factor: float = 1.0
    offset: float = 0.0
    # Whether a number written without a unit might be in this one.
    usual: bool = True


@dataclass(frozen=True)
class Analyte:
    """A lab, vital sign, score, stage or test. A qualitative result is 1 (positive) or 0."""

    id: str
    name: str
    # Empty for scores, ratios and results in words.
    unit: str
    kind: Kind = "quantity"
    # "blood" or "urine", where a result in anything else is another test.
    specimen: str | None = None
    # None when a result never goes stale, as with a genotype.
    look_back_days: float | None = None
    normal_low: float | None = None
    normal_high: float | None = None
    plausible_low: float = -math.inf
    plausible_high: float = math.inf
    # The plausible range is where thresholds and bare numbers lie, and so tells their unit.
    # The possible range also takes in the extremes that a living patient can have.
    possible_low: float = -math.inf
    possible_high: float = math.inf
    # A count of none is real, where a tiny one was written in the wrong unit.
    may_be_zero: bool = False
    conversions: tuple[Conversion, ...] = ()

    @classmethod
    def from_json(cls, row: dict[str, Any]) -> "Analyte":
        conversions = tuple(Conversion(*conversion) for conversion in row["conversions"])
        return replace(cls(**row), conversions=conversions)

    def convert(self, value: float, unit: str | None) -> float | None:
        """To the canonical unit; None when the unit is unknown, or missing and needed."""
        if not unit or not unit.strip():
            return None if self.unit else value
        if not self.unit and re.fullmatch(r"1|\{[^{}]*\}", unit):
            return value
        written = units.parse_unit(unit)
        return None if written is None else self._converted(value, written)

    def unit_at(self, text: str, position: int) -> tuple[str, int] | None:
        """A unit of this analyte written there, after any spaces, and where it ends."""
        found = units.unit_at(text, position)
        if found is None or self._converted(1, found[0]) is None:
            return None
        return text[position : found[1]].strip(), found[1]

    def is_plausible(self, canonical_value: float) -> bool:
        return self.plausible_low <= canonical_value <= self.plausible_high

    def is_possible(self, low: float | None, high: float | None) -> bool:
        """Whether a result between these canonical bounds can be real. None is no bound."""
        return all(
            self.possible_low <= bound <= self.possible_high
            or (bound == 0 and (self.may_be_zero or low != high))
            for bound in (low, high)
            if bound is not None
        )

    def same_unit(self, one: str | None, other: str | None) -> bool:
        """Whether both are units of this analyte in which a result is the same number."""
        scales = [[self.convert(value, unit) for value in (0, 1)] for unit in (one, other)]
        return None not in scales[0] and scales[0] == scales[1]

    def has_one_scale(self) -> bool:
        """Whether each of its several units gives the same number, as mmol/L and mEq/L may."""
        return bool(self.conversions) and all(each[1:3] == (1, 0) for each in self.conversions)

    def guess_unit(self, value: float) -> str | None:
        """The only usual unit in which a bare number is plausible; "" if none is needed."""
        fitting = [
            conversion.unit
            for conversion in self._all_conversions()
            if conversion.usual and self.is_plausible(value * conversion.factor + conversion.offset)
        ]
        return fitting[0] if len(fitting) == 1 else None

    def result_at(self, text: str, position: int) -> Result | None:
        """A grade or a positive or negative result written there, after any spaces."""
        if self.kind == "quantity":
            return None
        if self.kind == "qualitative":
            read = results.instability_at if self.id == "msi" else results.qualitative_at
            return read(text, position)
        read = results.letter_at if self.id == "child_pugh_class" else results.grade_at
        found = read(text, position)
        return found if found and self.is_plausible(found.value) else None

    def read_result(self, text: str, codings: Sequence[tuple[str, str]] = ()) -> float | None:
        """A whole result, coded or in words. None when it is equivocal or names several."""
        if self.kind == "qualitative":
            for _, code in codings:
                if (
                    value := (results.SNOMED_RESULTS | results.LOINC_RESULTS).get(code)
                ) is not None:
                    return value
        if _DOUBT.search(text):
            return None
        starts = _WORD_START if self.kind == "qualitative" else _GRADE_WORD
        values, read_to = set(), 0
        for start in (0, *(found.start() for found in starts.finditer(text))):
            if start >= read_to and (result := self.result_at(text, start)):
                values.add(result.value)
                read_to = result.end
        if values == {1} and self.kind == "qualitative" and _DENIAL.search(text):
            return None
        return values.pop() if len(values) == 1 else None

    def _all_conversions(self) -> tuple[Conversion, ...]:
        return (Conversion(self.unit), *self.conversions)

    def _converted(self, value: float, written: units.Unit) -> float | None:
        for conversion in self._all_conversions():
            known = units.parse_unit(conversion.unit or "score")
            if known and known.dimension == written.dimension:
                exact = value * written.size / known.size * conversion.factor + conversion.offset
                # Without rounding, 100,000/mm3 would fall just short of 100 x 10^9/L.
                return float(f"{exact:.10g}")
        return None
