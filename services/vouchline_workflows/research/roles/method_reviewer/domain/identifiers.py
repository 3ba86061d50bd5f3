"""Finds what identifies a person. It says where, and never repeats the value."""

import re
from collections.abc import Iterator

from vouchline_workflows.research.study.artifacts import Sheet

_HEADING = re.compile(
    r"(?:patient|subject|participant|donor|person|first|last|given|family|full|sur|fore)s?names?"
    r"|(?:patient)?(?:mrn|medicalrecord(?:number|no|id)?|ssn|socialsecurity(?:number|no)?"
    r"|(?:nhs|hospital|insurance|passport|record)(?:number|no|id)|nationalid"
    r"|dob|dateofbirth|birth(?:date|day)|email(?:address)?|(?:tele)?phone(?:number|no)?"
    r"|mobile|(?:street|home|postal)?address|postcode|zipcode)"
    r"|姓名|身份证号?|住院号|病案号|出生日期|电话"
)
_OF_BIRTH_OR_NAME = re.compile(r"dob|birth|(?:subject|donor)s?name")
_A_NAME = re.compile(r"[A-ZÀ-Þ][a-zß-ÿ'’-]+,?(?: [A-Z]\.?)? [A-ZÀ-Þ][a-zß-ÿ'’-]+")
_SHAPES = {
    "an email address": re.compile(
        r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}\b"
    ),
    "a social security number": re.compile(r"(?<![\w-])\d{3}-\d{2}-\d{4}(?![\w-])"),
    "a telephone number": re.compile(r"(?<![\w.-])(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}(?![\w-])"),
    "a record number": re.compile(
        # NHS is also a gene, and its count may follow it.
        r"(?i)(?<![a-z])(?:(?:MRN|NHS (?:number|no\.?))[\s:#_-]{0,3}\d{5}"
        r"|NHS(?: number| no\.?)?[\s:#_-]{0,3}\d{3}[ -]?\d{3}[ -]?\d{4}(?!\d))"
    ),
    "a date of birth": re.compile(r"(?i)\b(?:DOB|date of birth)[\s:]{1,3}\d"),
    "a resident identity number": re.compile(
        r"(?<![\w.])\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX](?!\w)"
    ),
}


def identifier_in(text: str) -> str | None:
    return next((kind for kind, shape in _SHAPES.items() if shape.search(text)), None)


def identifying_columns(sheet: Sheet, *, of_people: bool) -> Iterator[tuple[str, str]]:
    """Each with what it holds. A mouse has a date of birth too."""
    for heading, cells in sheet.columns.items():
        plain, filled = re.sub(r"[\W_]+", "", heading.lower()), {each for each in cells if each}
        may_be_names = plain in ("name", "patient", "subject", "participant", "donor")
        if (
            filled
            and _HEADING.fullmatch(plain)
            and (of_people or not _OF_BIRTH_OR_NAME.search(plain))
        ):
            yield heading, "personal identifiers"
        elif may_be_names and sum(map(bool, map(_A_NAME.fullmatch, filled))) > len(filled) / 2:
            yield heading, "people's names"
        elif kind := identifier_in("\n".join(filled)):
            yield heading, kind
