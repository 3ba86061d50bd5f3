"""Finds the headings in a text that has only lines, and the sections that they open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vouchline_workflows.research.literature.papers.blocks import ABSTRACT

REFERENCES = re.compile(
    r"(?i)references?(?: list| cited| and notes)?|bibliography|(?:literature|works) cited"
)
_USUAL = re.compile(
    r"(?i)(?:abstract|summary|introduction|background|objectives?|aims?|purpose|methodology"
    r"|(?:(?:materials?|patients|subjects|participants) (?:and|&) |online )?methods?"
    r"(?: and materials)?|results?(?: and discussion)?|findings|discussion|interpretation"
    r"|(?:strengths and )?limitations|conclusions?|acknowledge?ments?|funding"
    r"|(?:conflicts? of|competing|declaration of) interests?"
    r"|appendix(?: \w{1,2})?(?:[.:] .{1,60})?|supplementary (?:materials?|information|data))"
)
_NUMBER = re.compile(r"(\d{1,2}(?:\.\d{1,2})*|[IVX]{1,4})[.)]?\s+(?:\|\s+)?(?=[A-Z])")
_RUN_IN = re.compile(r"(?i)(abstract)\s*[:.—]\s*(?=\S)")
_SHORT_TITLE = r"[^\d.]{4,70}"
_LONGEST_ABSTRACT = 6000


@dataclass(frozen=True)
class Line:
    text: str
    page: int | None = None


@dataclass(frozen=True)
class Heading:
    title: str
    # 1 is the highest.
    level: int


def parted(line: Line) -> list[Line]:
    """An abstract's heading may share its line with the text."""
    if (found := _RUN_IN.match(line.text)) and line.text[0].isupper():
        return [Line(found[1], line.page), Line(line.text[found.end() :], line.page)]
    return [line]


def headings_in(lines: Sequence[Line]) -> dict[int, Heading]:
    """By the index of the line."""
    found = {at: heading for at, line in enumerate(lines) if (heading := _heading(line.text))}
    found = dict(sorted((_chapters(lines, found) | found).items()))
    usual = (h.level for h in found.values() if _USUAL.fullmatch(h.title) and h.level > 0)
    marked = [heading.level for heading in found.values() if heading.level > 0]
    top = next(usual, min(marked, default=1))
    headings: dict[int, Heading] = {}
    for at, heading in found.items():
        # What stands above the usual sections, before any of them, is the paper's title.
        if headings or not 0 < heading.level < top:
            level = -heading.level if heading.level < 0 else max(heading.level - top + 1, 1)
            headings[at] = Heading(heading.title, level)
    return headings | _parts_of_abstract(lines, headings)


def _chapters(lines: Sequence[Line], found: dict[int, Heading]) -> dict[int, Heading]:
    """A line such as "3 Tea" may be an item of a list, unless "3.1" is the next heading."""
    chapters = {}
    candidates: dict[str, tuple[int, str]] = {}
    for at, line in enumerate(lines):
        number, title = _bare(line.text)
        if at not in found:
            if number and re.fullmatch(_SHORT_TITLE, title):
                candidates[f"{number}.1"] = (at, title)
            continue
        if number in candidates:
            chapters[candidates[number][0]] = Heading(candidates[number][1], -1)
        candidates.clear()
    return chapters


def _heading(text: str) -> Heading | None:
    """Its level is Markdown's, or is negative where no mark gives it."""
    if marked := re.fullmatch(r"(#{1,6})\s+(.+?)[\s#]*", text):
        return Heading(_bare(marked[2])[1], len(marked[1]))
    number, title = _bare(text)
    if not title[:1].isupper() or text.endswith("."):
        return None
    depth = number.count(".") + 1
    is_subheading = depth > 1 and re.fullmatch(_SHORT_TITLE, title) and number[0] != "0"
    if is_subheading or _USUAL.fullmatch(title) or REFERENCES.fullmatch(title):
        # Alone, "Reference" is a table's cell.
        return None if title == "Reference" else Heading(title, -depth)
    return None


def _bare(text: str) -> tuple[str, str]:
    text = text.strip("*_: ")
    number = _NUMBER.match(text)
    title = text[number.end() :] if number else text
    if re.fullmatch(r"(?:\w ){4,}\w", title):
        title = title.replace(" ", "")
    is_shouted = title.isupper() and (_USUAL.fullmatch(title) or REFERENCES.fullmatch(title))
    return number[1] if number else "", title.capitalize() if is_shouted else title


def _parts_of_abstract(lines: Sequence[Line], headings: dict[int, Heading]) -> dict[int, Heading]:
    """A structured abstract has the body's headings, and ends where the body begins anew."""
    start = next((at for at, h in headings.items() if h.title in (ABSTRACT, "Summary")), None)
    if start is None:
        return {}
    near, length = [], 0
    for at in range(start + 1, len(lines)):
        length += len(lines[at].text)
        if at in headings and length < _LONGEST_ABSTRACT:
            near.append(at)
    openings = [at for at in near if headings[at].title in ("Introduction", "Background")]
    # An introduction may be followed at once by a background.
    ends = [at for at in openings if at != near[0] and near[near.index(at) - 1] not in openings]
    if not ends and length < _LONGEST_ABSTRACT / 2:
        is_structured = near and not any(line.text for line in lines[start + 1 : near[0]])
        ends = [len(lines)] if is_structured else []
    parts = {at: Heading(headings[at].title, 2) for at in near if ends and at < ends[0]}
    return parts | {start: Heading(ABSTRACT, 1)} if start == min(headings) or parts else {}
