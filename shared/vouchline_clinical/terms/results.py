"""Reads results that are written as words or grades: "Stage IIIA", "class II", "not detected"."""

import re
from typing import NamedTuple


class Result(NamedTuple):
    value: float
    end: int
    # The part of a grade that the scale doesn't hold: "b" in stage IIIB.
    subdivision: str = ""


_NEGATIVE = (
    r"(?:sero-?)?negative|negativity|neg|non[- ]?reactive|not (?:detected|detectable|present"
    r"|amplified|mutated|identified)|none detected|undetect(?:able|ed)|absent|wild[- ]?type|wt"
    r"|unmutated|non[- ]?(?:amplified|mutated)|-ve"
    r"|no (?:\w+ ){0,2}(?:mutations?|variants?|detected)(?: (?:detected|identified|found))?"
)
_POSITIVE = (
    r"(?:sero-?)?positive|positivity|pos|reactive|detect(?:ed|able)|present|mutat(?:ed|ions?)|mutant"
    r"|amplifi(?:ed|cation)|over-?express(?:ed|ion|ing)|rearrange(?:d|ments?)|fusions?|\+ve"
)
_QUALITATIVE = re.compile(
    rf"[\s:-]*(?:(?P<no>{_NEGATIVE})|(?P<yes>{_POSITIVE}))\b"
    r"|\s?(?P<plus>\(\+\)|\+(?!\s?/\s?-|\s?\d))"
    # In "ER- or PR-positive" the hyphen is no minus sign.
    r"|(?P<minus>\s?\([-−]\)|[-−](?=[\s,;/)]|\.?$)(?! (?:and|or) \w+-pos))",
    re.IGNORECASE,
)
_GRADE = re.compile(
    r"[\s:]*(?:(?:stages?|class(?:es)?|grades?|score|group)\s*)?"
    r"(?:(?P<roman>(?a:IV|V|I{1,3}))|(?P<arabic>\d{1,3}))(?P<subdivision>[a-e]\d?)?(?!\w|\.\d)",
    re.IGNORECASE,
)
_LETTER = re.compile(r"[\s:]*(?i:(?:class(?:es)?|grades?|stages?|score)\s*)?([ABC])\b")
_INSTABILITY = re.compile(r"[\s:-]*(?:MSI-)?(?:(?P<high>H|high)|L|low|stable|MSS)\b", re.IGNORECASE)
_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5}

SNOMED_RESULTS = {
    **dict.fromkeys(("10828004", "260373001", "11214006", "52101004"), 1.0),
    **dict.fromkeys(("260385009", "260415000", "131194007", "2667000"), 0.0),
}
LOINC_RESULTS = {
    **dict.fromkeys(("LA6576-8", "LA11882-0", "LA15255-5", "LA9633-4"), 1.0),
    **dict.fromkeys(("LA6577-6", "LA11883-8", "LA15256-3", "LA9634-2"), 0.0),
}


def qualitative_at(text: str, position: int) -> Result | None:
    found = _QUALITATIVE.match(text, position)
    return Result(float(bool(found["yes"] or found["plus"])), found.end()) if found else None


def instability_at(text: str, position: int) -> Result | None:
    found = _INSTABILITY.match(text, position)
    return (
        Result(float(bool(found["high"])), found.end()) if found else qualitative_at(text, position)
    )


def grade_at(text: str, position: int) -> Result | None:
    found = _GRADE.match(text, position)
    if not found:
        return None
    value = _ROMAN[found["roman"].lower()] if found["roman"] else int(found["arabic"])
    return Result(float(value), found.end(), (found["subdivision"] or "").lower())


def letter_at(text: str, position: int) -> Result | None:
    """Classes A, B and C as 1, 2 and 3."""
    found = _LETTER.match(text, position)
    return Result(float("ABC".index(found[1]) + 1), found.end()) if found else None
