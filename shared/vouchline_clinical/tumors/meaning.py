"""What one trait says of another. This is terminology, as the hierarchy of diseases is."""

import math
import re
from collections.abc import Sequence
from functools import cache

from vouchline_clinical.tumors.notation import traits_in
from vouchline_clinical.tumors.words import FAMILIES, GENES
from vouchline_contracts.views.traits import Trait
from vouchline_contracts.views.values import Interval

# What stands before the arrow, all of it, gives what stands after. HER2, ER and PR are as ASCO and
# CAP define them. A row may use what the rows above it give.
_IMPLICATIONS = """
    triple negative -> ER negative; PR negative; HER2 negative
    HR negative -> ER negative; PR negative
    ER >= 1% -> ER positive
    PR >= 1% -> PR positive
    ER < 1% -> ER negative
    PR < 1% -> PR negative
    ER negative -> ER < 10%
    PR negative -> PR < 10%
    HER2 IHC 3+ -> HER2 positive
    HER2 ISH positive -> HER2 positive
    HER2 IHC 0 -> HER2 negative; not HER2-low
    HER2 IHC 1+ -> HER2-low
    HER2 IHC 2+; HER2 ISH negative -> HER2-low
    HER2 IHC 2+; HER2 negative -> HER2-low
    HER2-low -> HER2 negative
    HER2 ISH negative -> HER2 negative
    HER2 positive -> not HER2-low; not triple negative
    ER positive -> not triple negative
    PR positive -> not triple negative
    HR positive -> not triple negative
    ER negative; PR negative; HER2 negative -> triple negative
    PD-L1 TPS >= 1% -> PD-L1 positive
    PD-L1 CPS >= 10 -> PD-L1 positive
    PD-L1 CPS < 1 -> PD-L1 negative
    PD-L1 negative -> PD-L1 TPS < 1%; PD-L1 CPS < 10
    T2-T4 -> muscle-invasive
    locally recurrent -> recurrent
    M1 -> metastatic
    M0 -> non-metastatic
    stage I-III -> non-metastatic
    metastatic -> M1; advanced
    non-metastatic -> M0
    stage IIIB-IIIC -> locally advanced
    stage I -> not locally advanced; not advanced
    stage IV -> advanced
    locally advanced -> advanced
"""
# The codons of the exons that criteria name, and the changes that are known to activate.
_EXONS = {
    "EGFR": {18: (688, 728), 19: (729, 761), 20: (762, 823), 21: (824, 875)},
    "ERBB2": {19: (737, 769), 20: (770, 831)},
    "BRAF": {15: (582, 620)},
    **dict.fromkeys(("KRAS", "NRAS"), {2: (1, 37), 3: (38, 97), 4: (98, 150)}),
}
_ACTIVATING = re.compile(
    r"EGFR (?:exon 19 .*deletion|.*(?:L858R|L861Q|G719))|[KNH]RAS .*(?:G1[23]|Q61)[A-Z]|BRAF .*V600"
    r"|PIK3CA .*(?:E54[25]K|H1047[RL])|FLT3 (?:ITD|TKD)|MET exon 14 skipping"
)
_SMALL = ("deletion", "insertion", "skipping", "ITD", "TKD")
_CHANGE_IN_A_PROTEIN = {"deletion": "del", "insertion": "ins|dup"}


@cache
def implications() -> list[tuple[list[Trait], list[Trait]]]:
    def read(side: str) -> list[Trait]:
        return [
            trait.model_copy(update={"present": False}) if "not " in part else trait
            for part in side.split(";")
            for trait in traits_in(part.replace("not ", "").strip())
        ]

    rows = (row.split("->") for row in _IMPLICATIONS.strip().splitlines())
    return [(read(given), read(follows)) for given, follows in rows]


def concerns(stated: str, wanted: str) -> bool:
    """Whether one marker is the other, or of its family."""
    return (
        stated == wanted or stated in FAMILIES.get(wanted, ()) or wanted in FAMILIES.get(stated, ())
    )


def settles(stated: Trait, wanted: Trait) -> bool | None:
    """Whether a tumour that has the one trait has the other. None if that doesn't follow."""
    if not concerns(stated.marker, wanted.marker) or bool(stated.range) != bool(wanted.range):
        return None
    if stated.prefix not in ("", wanted.prefix) and (wanted.prefix or "y" in stated.prefix):
        return None
    if stated.range and wanted.range:
        found = _lies_in(stated.range, wanted.range)
        return (
            found if stated.marker == wanted.marker or (found and wanted.marker == "HR") else None
        )
    if stated.present and _is_a(_in_full(stated), wanted):
        return wanted.present
    if not stated.present and _is_ruled_out(_in_full(wanted), stated):
        return not wanted.present
    return None


def is_displaced(wanted: Trait, found: Sequence[Trait], are_all: bool) -> bool:
    """Whether other variants were found in its place: at its codon, or as all that the gene has."""
    wanted, found = _in_full(wanted), [_in_full(each) for each in found]
    at_its_codon = [each for each in found if _codon(each) and _codon(each) == _codon(wanted)]
    is_seen = are_all or (at_its_codon and wanted.protein[-1:].isalpha())
    rivals = found if are_all else at_its_codon
    return bool(is_seen and rivals) and all(_differ(each, wanted) for each in rivals)


def _differ(one: Trait, other: Trait) -> bool:
    are_exact = all(each.protein[-1:].isalpha() for each in (one, other))
    is_elsewhere = bool(one.exon and other.exon) and one.exon != other.exon
    return is_elsewhere or (are_exact and one.protein != other.protein)


def _codon(trait: Trait) -> int | None:
    found = re.search(r"\d+", trait.protein)
    return int(found[0]) if found else None


@cache
def _in_full(trait: Trait) -> Trait:
    """With what its protein change says: E746_A750del in EGFR is an activating exon 19 deletion."""
    if not trait.change:
        return trait
    codon, exons = _codon(trait) or 0, _EXONS.get(trait.marker, {})
    exon = trait.exon or next((n for n, (a, b) in exons.items() if a <= codon <= b), None)
    changes = (
        change for change, sign in _CHANGE_IN_A_PROTEIN.items() if re.search(sign, trait.protein)
    )
    full = trait.model_copy(update={"exon": exon, "change": next(changes, trait.change)})
    return full.model_copy(
        update={"activating": trait.activating or bool(_ACTIVATING.search(str(full)))}
    )


def _is_a(narrow: Trait, broad: Trait) -> bool:
    changes = (narrow.change, "alteration", "mutation" if narrow.change in _SMALL else "alteration")
    is_at_the_codon = broad.protein[-1:].isdigit() and _codon(broad) == _codon(narrow)
    # An amplification is seldom what "an EGFR alteration" means, and a bare deletion is a loss.
    is_unusual = narrow.change != broad.change and (
        (narrow.change == "deletion" and not narrow.exon)
        or (narrow.change == "amplification" and bool(GENES.get(narrow.marker)))
    )
    return (
        (narrow.marker == broad.marker or narrow.marker in FAMILIES.get(broad.marker, ()))
        and (not broad.change or (broad.change in changes and not is_unusual))
        and broad.exon in (None, narrow.exon)
        and (broad.protein in ("", narrow.protein) or is_at_the_codon)
        and broad.origin in ("", narrow.origin)
        and (narrow.activating or not broad.activating)
    )


def _is_ruled_out(wanted: Trait, denied: Trait) -> bool:
    if wanted.origin == "germline" and denied.origin != "germline":
        return False
    if wanted.change == "alteration" and denied.change == GENES.get(wanted.marker):
        wanted = wanted.model_copy(update={"change": denied.change})
    return _is_a(wanted, denied)


def _lies_in(value: Interval, allowed: Interval) -> bool | None:
    (low, high), (least, most) = _ends(value), _ends(allowed)
    if least <= low and high <= most:
        return True
    return False if high < least or low > most else None


def _ends(span: Interval) -> tuple[tuple[float, int], tuple[float, int]]:
    return (span.low or 0, span.low_open), (
        math.inf if span.high is None else span.high,
        -span.high_open,
    )
