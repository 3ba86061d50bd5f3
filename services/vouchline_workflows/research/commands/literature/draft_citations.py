"""Finds the citations in a paragraph, in any of the usual styles."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from vouchline_workflows.research.literature.fields import doi_in


@dataclass(frozen=True)
class Citation:
    style: Literal["key", "number", "author_year", "doi"]
    # The key, the number, the DOI, or the authors' names.
    name: str
    # Perhaps with a letter.
    year: str = ""

    def __str__(self) -> str:
        return f"[{self.name}]" if self.style == "number" else f"{self.name} {self.year}".strip()


@dataclass(frozen=True)
class Group:
    """Citations that stand together."""

    start: int
    end: int
    citations: tuple[Citation, ...]
    # Part of the sentence, as in "Smith (2019) found".
    is_narrative: bool = False


_LATEX = re.compile(
    r"\\([a-zA-Z]*[cC]ite(?!style)[a-zA-Z]*)\*?((?:\s*\[[^\]]*])*\s*\{[^{}]*}"
    r"(?:(?:\[[^\]]*])*\{[^{}]*})*)"
)
_KEY = re.compile(r"(?<![\w./\\])@(?:\{([^{}]+)}|(\w+(?:[:.#$%&+?<>~/-]\w+)*))")
_CROSS_REFERENCE = re.compile(r"(?i)(?:fig|tbl|eq|sec|lst)[:-]")
_BRACKETS = re.compile(r"\[[^\[\]]*]")
_NUMBERED = re.compile(
    r"\[([1-9]\d{0,2}(?:\s*(?:[,;]|]?[-–—]+\[?)\s*[1-9]\d{0,2})*)"
    r"(?:,? ?pp?\.? ?[\d–-]+)?](?!:\s+http)"
)
_INTERVAL = re.compile(r"(?i)\b(?:CI|IQR|range|interval|scale)[ :=,]*(?:of |was |is )?$")
_DOI = re.compile(
    r"(?:https?://(?:dx\.)?doi\.org/|(?i:doi):? ?)?\b10\.\d{4,9}/(?:(?!]\()[^\s\"”{}])+"
)
_WORD = r"(?:[dl]['’])?[A-ZÀ-ÖØ-ÞĀ-ſ][\w\u0300-\u036f'’-]+"
_NAME = rf"(?:(?:van|von|de[rnl]?|d[aiu]|dos|l[ae]|te[nr]) )*{_WORD}"
# It may hold a number or end in a letter: "GBD 2019 Collaborators", "Study Group B", "Smith J".
_GROUP_NAME = rf"{_NAME}(?: (?:(?:for|of|on|\d+) )?{_NAME}){{0,5}}(?: [A-Z]\b\.?)?"
_OTHERS = rf"(?:,? et\.? al\.?| and colleagues|(?:, {_NAME}){{0,5}},? (?:and|&) {_NAME})?"
_YEAR = r"(?:1[89]|20)\d\d[a-z]?\b"
_YEARS = rf"{_YEAR}(?![-–/]\d)(?:, ?{_YEAR})*"
_PARENTHESES = re.compile(r"\([^()]*\)|\[[^\[\]]*]")
_WITHIN = re.compile(rf"\b({_GROUP_NAME}{_OTHERS}),? ({_YEARS})(?=\s*[,;:)\]])")
_NARRATIVE = re.compile(rf"\b({_GROUP_NAME}{_OTHERS})(?:['’]s)? \(({_YEARS})(?:[,:][^()]*)?\)")
_NO_AUTHOR = re.compile(
    r"(?:January|February|March|April|May|June|July|August|September|October|November|December"
    r"|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|Spring|Summer|Autumn|Fall|Winter|Since|In"
    r"|From|Until|Before|After|Version|Table|Figure|Appendix|Vitamin|Hepatitis|Phase)$"
)


def groups_in(paragraph: str) -> list[Group]:
    """In order. What one style has claimed, no other reads again."""
    groups: list[Group] = []
    for find in (_latex, _pandoc, _dois, _numbered, _author_year):
        for group in list(find(paragraph)):
            groups.append(group)
            blank = "\0" * (group.end - group.start)
            paragraph = paragraph[: group.start] + blank + paragraph[group.end :]
    return sorted((each for each in groups if each.citations), key=lambda each: each.start)


def _latex(text: str) -> Iterator[Group]:
    for found in _LATEX.finditer(text):
        lists = re.findall(r"\{([^{}]*)}", _BRACKETS.sub("", found[2]))
        keys = (key.strip() for each in lists for key in each.split(","))
        citations = tuple(Citation("key", key) for key in keys if key and key[0] not in "*#")
        yield Group(*found.span(), citations, found[1].lower() in ("citet", "textcite"))


def _pandoc(text: str) -> Iterator[Group]:
    def keys(part: str) -> tuple[Citation, ...]:
        names = (each[1] or each[2] for each in _KEY.finditer(part))
        return tuple(Citation("key", name) for name in names if not _CROSS_REFERENCE.match(name))

    for found in re.finditer(f"{_BRACKETS.pattern}|{_KEY.pattern}", text):
        if citations := keys(found[0]):
            yield Group(*found.span(), citations, found[0].startswith("@"))


def _dois(text: str) -> Iterator[Group]:
    for found in _DOI.finditer(text):
        if doi := doi_in(found[0]):
            end = found.start() + len(found[0].rstrip(".,;:)]>"))
            yield Group(found.start(), end, (Citation("doi", doi),))


def _numbered(text: str) -> Iterator[Group]:
    for found in _NUMBERED.finditer(text):
        if not _INTERVAL.search(text[max(0, found.start() - 20) : found.start()]):
            spans = re.findall(r"(\d+)(?:\s*]?[-–—]+\[?\s*(\d+))?", found[1])
            ends = (sorted((int(first), int(last or first))) for first, last in spans)
            numbers = (number for low, high in ends for number in range(low, high + 1))
            yield Group(*found.span(), tuple(Citation("number", str(each)) for each in numbers))


def _author_year(text: str) -> Iterator[Group]:
    for found in _NARRATIVE.finditer(text):
        yield Group(*found.span(), _by_year(found), is_narrative=True)
    for found in _PARENTHESES.finditer(text):
        if citations := tuple(c for each in _WITHIN.finditer(found[0]) for c in _by_year(each)):
            yield Group(*found.span(), citations)


def _by_year(found: re.Match[str]) -> tuple[Citation, ...]:
    if _NO_AUTHOR.match(re.sub(r" [A-Z]\.?$", "", found[1]).split()[-1]):
        return ()
    names = re.sub(r"['’]s$", "", found[1])
    return tuple(Citation("author_year", names, year) for year in re.findall(_YEAR, found[2]))
