"""Denials that are a biomarker's result: "no KRAS mutation", "negative for ALK or ROS1 fusions"."""

import re

from vouchline_services.intake.domain.notes.cues import Cue

_GENES = r"(?:(?:,? or |,? and |, |/)\x04+)*"
_ALTERATION = (
    r"mutations?|alterations?|variants?|amplification|overexpression|rearrangements?|fusions?"
)
_NAMED = re.compile(
    rf"{_GENES}(?: gene)? (?P<noun>{_ALTERATION})"
    r"(?= *(?:$|[,.;)]|(?:or|and|but|was|were|is|are|on|by|detected|found|identified)\b))"
)
_LEAD = re.compile(
    rf"(?:[ ,/]|\x04|\b(?:or|nor|and|an?|any|evidence of|detectable|have|show|{_ALTERATION})\b)*"
)
# What "negative" means for a marker. For the others it is the lack of a mutation.
_TESTED_FOR = {
    "her2": ("amplification", "overexpression"),
    "alk": ("rearrangement", "fusion", "alteration"),
    "ros1": ("rearrangement", "fusion", "alteration"),
}
_MUTATION = ("mutation", "alteration", "variant")
_ONE_VARIANT = re.compile(r"\b(?:[a-z]\d{2,4}[a-z]|exon \d)")


def denial_ends(text: str, cue: Cue, analyte: str, start: int, end: int) -> int | None:
    """Where the words end by which `cue` denies the marker at `start:end` of the masked `text`."""
    named = _NAMED.match(text, end)
    if named is None or not _LEAD.fullmatch(text, cue.end, start):
        return None
    # "No KRAS mutation, EGFR mutation detected" is two statements.
    is_set_off = re.search(rf"(?:{_ALTERATION})(?:,|,? and) (?!n?or)", text[cue.end : start])
    if is_set_off and not re.search(r"\bn?or\b", text[cue.end : named.end() + 40]):
        return None
    if re.match(r"[^;.]{0,20}\b(?:other than|except|besides|apart from)", text[named.end() :]):
        return None
    return named.end() if named["noun"].startswith(_TESTED_FOR.get(analyte, _MUTATION)) else None


def names_one_variant(words: str) -> bool:
    """Lacking T790M is not being negative for EGFR."""
    return bool(_ONE_VARIANT.search(words))
