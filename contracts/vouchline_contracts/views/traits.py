"""What can be said of a tumour: its markers, and how far it has got."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from vouchline_contracts.model import Model
from vouchline_contracts.views.values import Interval

STAGES = ("I", "II", "III", "IV")
# A step's letter is its tenth: stage IIIB is from 3.2 to under 3.3, and T2 from 2 to under 3.
STEPPED = ("stage", "T", "N", "M")
_UNITS = {"ER": "%", "PR": "%", "HR": "%", "PD-L1 TPS": "%", "HER2 IHC": "+", "TMB": " mut/Mb"}
_OPPOSITES = {
    "MSI-H/dMMR": "MSS/pMMR",
    "metastatic": "non-metastatic",
    "unresectable": "resectable",
    "muscle-invasive": "non-muscle-invasive",
}
_SIGNED = ("ER", "PR", "HR", "HER2", "HER2 ISH", "PD-L1")


class Trait(Model):
    """Its text reads back as itself: "germline BRCA1 mutation", "PD-L1 TPS >= 50%"."""

    # A gene or a family of genes, a receptor, a score, or a word such as "metastatic".
    marker: str
    present: bool = True
    # Set for genes only: "mutation", "deletion", "fusion", "amplification", "alteration" for any.
    change: str = ""
    exon: int | None = None
    # "L858R", or a whole codon: "V600".
    protein: str = ""
    origin: Literal["", "germline", "somatic"] = ""
    activating: bool = False
    range: Interval | None = None
    # Of a T, N or M: clinical, pathological, or pathological after treatment.
    prefix: str = ""

    def __str__(self) -> str:
        if self.range:
            spell = _steps if self.marker in STEPPED else _score
            return self.prefix + spell(self.marker, self.range)
        if self.marker in _SIGNED:
            return f"{self.marker} {'positive' if self.present else 'negative'}"
        if not self.present and self.marker in _OPPOSITES:
            return _OPPOSITES[self.marker]
        words = (
            *(self.origin, "activating" * self.activating, self.marker),
            *(f"exon {self.exon}" if self.exon else "", self.protein, self.change),
            "" if self.present else "negative",
        )
        return " ".join(filter(None, words))


class Traits(Model):
    needs: Literal["all", "any"]
    parts: tuple[Trait | Traits, ...] = Field(min_length=1)

    def __str__(self) -> str:
        said = (f"({part})" if isinstance(part, Traits) else str(part) for part in self.parts)
        return (" and " if self.needs == "all" else " or ").join(said)


def each_trait(traits: Trait | Traits) -> Iterator[Trait]:
    if isinstance(traits, Trait):
        yield traits
    else:
        for part in traits.parts:
            yield from each_trait(part)


def _score(marker: str, span: Interval) -> str:
    low, high, unit = span.low, span.high, _UNITS.get(marker, "")
    if low is not None and high is not None:
        return f"{marker} {low:g}{f'-{high:g}' * (high != low)}{unit}"
    if low is not None:
        return f"{marker} {'>' if span.low_open else '>='} {low:g}{unit}"
    return f"{marker} {'<' if span.high_open else '<='} {high:g}{unit}"


def _steps(marker: str, span: Interval) -> str:
    def step(tenths: int, whole: int) -> str:
        number, letter = tenths // 10, "" if tenths % 10 == whole else " abcd"[tenths % 10]
        if marker == "stage":
            return ("0", *STAGES)[number] + letter.upper()
        return f"{marker}{number}{letter}"

    ends = step(round(10 * (span.low or 0)), 0), step(round(10 * (span.high or 5)) - 1, 9)
    return "stage " * (marker == "stage") + "-".join(dict.fromkeys(ends))
