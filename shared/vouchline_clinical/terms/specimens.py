"""Tells from its words whether a sample is blood."""

import re
from typing import Literal

from vouchline_clinical.terms.words import normal_word

Specimen = Literal["blood", "urine", "other"]

_NAMED: dict[Specimen, re.Pattern[str]] = {
    "other": re.compile(
        r"(?i)\b(?:(?<!g-)(?<!gm-)csf|cerebro.?spinal|spinal|lumbar|liquor|lcr|ascit\w+|peritone\w+"
        r"|pleur\w+|pericard\w+|synovi\w+|joint|dialysate|effluent|stool|f(?:a?e)c(?:al|es)|marrow"
        r"|cord|umbilical|fetal|amnio\w+|fluid|fld|l[ií]quid[oe]|drain\w*|aspirate|saliva|sweat"
        r"|semen|seminal|sputum|bile|gastric|vitreous|lavage|bal|tissue|\w+centesis)\b"
        r"|脑脊液|[胸腹]水|骨髓|积液"
    ),
    "urine": re.compile(r"(?i)\b(?:urin\w*|ur|ua|orina|harn)\b|^u-|尿(?![素酸])"),
    "blood": re.compile(
        r"(?i)\b(?:blood|bld[avc]?|wb|serum|ser|serpl|plasma?|ppp|venous|arterial|capillary"
        r"|sang|sangre|suero|blut)\b|血[清浆]|全血"
    ),
}
# SNOMED CT's specimens, and LOINC's panels.
_CODES: dict[Specimen, str] = {
    "other": "258450006 168139001 309051001 119339001 119376003 418564007 119332005 119359002 "
    "122556008 34564-5 34556-1",
    "urine": "122575003 278020009 276833005 698276005 24356-8 24357-6",
    "blood": "119297000 119364003 119361006 122555007 122554006 122552005 445295009 258580003",
}
_SAYS_NOTHING = frozenset(
    map(
        normal_word,
        "specimen sample spec tube top draw drawn collection collected of from with the or and "  # noqa: SIM905
        "structure entire whole peripheral central left right upper arm forearm hand wrist finger "
        "fingerstick heel antecubital cubital median fossa vein artery radial brachial line port "
        "picc catheter venipuncture edta heparin lithium citrate sst pst gel lavender purple gold "
        "green red blue gray grey light fasting random routine chemistry hematology immunology "
        "coagulation lab platelet poor acellular spot midstream clean catch void hour h".split(),
    )
)


def specimen_named(text: str) -> Specimen | None:
    """Of a name, or of a code. "Cord blood" is not the patient's blood."""
    return next(
        (
            kind
            for kind, words in _NAMED.items()
            if words.search(text) or text in _CODES[kind].split()
        ),
        None,
    )


def says_nothing(text: str) -> bool:
    """Whether it names only a tube, a vein or an accession number."""
    words = re.findall(r"\b[^\W\d_]+\b", text)
    return _SAYS_NOTHING.issuperset(map(normal_word, words))
