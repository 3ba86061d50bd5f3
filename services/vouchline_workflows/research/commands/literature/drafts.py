"""Reads a draft: its citations, the quotations beside them, and its own list of references."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import shorten

from vouchline_shared.errors import InputError
from vouchline_workflows.research.commands.literature.draft_citations import (
    Citation,
    Group,
    groups_in,
)
from vouchline_workflows.research.commands.literature.draft_text import draft_text
from vouchline_workflows.research.literature.papers.headings import REFERENCES

_QUOTED = re.compile(
    r"“[^“”]+[”\"]|„[^„“”]+[“”]|«[^«»]+»|(?<![\w\"])\"[^\"]+[\"”]|(?<!\w)‘.+?’(?!\w)"
    r"|(?<![\w'’])'(?=[^\W\d]).+?'(?!\w)"
)
_SENTENCE_END = re.compile(r"(?<!\bal)(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)[.!?]\s+(?=[A-Z])")
_ITEM = re.compile(r"\s*(?:\[(\d+)]:?|(\d{1,3})[.)]?(?=\s)|[-*](?=\s))\s*")
_AFTER_REFERENCES = re.compile(r"(?i)#|(?:appendix|supplement\w*|tables?|figures?)\b.{0,80}$")
# Fewer are a term or an irony.
_FEWEST_QUOTED_WORDS = 3


@dataclass(frozen=True)
class Quotation:
    text: str
    where: str
    citations: tuple[Citation, ...]


@dataclass
class Draft:
    # With the place where each first stands.
    citations: dict[Citation, str] = field(default_factory=dict)
    quotations: list[Quotation] = field(default_factory=list)
    # Those with no citation beside them.
    unattributed: list[Quotation] = field(default_factory=list)
    # Its own list of references, by number.
    listed: dict[int, str] = field(default_factory=dict)


def read_draft(name: str, content: bytes) -> Draft:
    try:
        lines = draft_text(content).split("\n")
    except InputError as error:
        raise InputError(f"{name} {error}.") from None
    draft = Draft(listed=_take_references(lines))
    before: list[Group] = []
    for number, written in _paragraphs(lines):
        is_block = written.startswith(">")
        text = re.sub(r"(?m)^[ \t>]+|[ \t]+$", "", written)
        paragraph = text.replace("\n", " ")
        groups = groups_in(paragraph)
        places = _Places(text, number, is_word=content.startswith(b"PK"))
        for group in groups:
            for citation in group.citations:
                draft.citations.setdefault(citation, places.at(group.start))
        masked = _masked(paragraph, [(each.start, each.end) for each in groups])
        spans = [each.span() for each in _QUOTED.finditer(masked)]
        if is_block and not (spans and spans[0][0] == 0):
            sources = _joined(groups[-1:] or before[-1:], groups or before, paragraph)
            quoted = [(0, re.split(r"\s[-–—]+\s*\0", masked)[0], sources)]
        else:
            outline = _masked(masked, spans)
            quoted = [(a, masked[a + 1 : b - 1], _beside(outline, a, b, groups)) for a, b in spans]
        for start, words, citations in quoted:
            words = " ".join(re.sub(r"\s*\0+", "", words).split())
            if len(words.split()) >= _FEWEST_QUOTED_WORDS:
                kept = draft.quotations if citations else draft.unattributed
                kept.append(Quotation(words, places.at(start), citations))
        before = groups if paragraph.endswith(":") else []
    return draft


@dataclass(frozen=True)
class _Places:
    text: str
    first_line: int
    is_word: bool

    def at(self, place: int) -> str:
        if self.is_word:
            return f'the paragraph "{shorten(self.text, 40, placeholder="…")}"'
        return "line {}".format(self.first_line + self.text.count("\n", 0, place))


def _take_references(lines: list[str]) -> dict[int, str]:
    """Blanks them in `lines`, since being listed isn't being cited."""
    titles = [
        at
        for at, line in enumerate(lines)
        if REFERENCES.fullmatch(line.strip("#*_:.1234567890 \t"))
    ]
    if not titles:
        return {}
    start = titles[-1] + 1
    end = next((at for at in range(start, len(lines)) if _AFTER_REFERENCES.match(lines[at])), None)
    written = [line for line in lines[start:end] if line.strip()]
    lines[start:end] = [""] * len(lines[start:end])
    items = [_ITEM.match(line) for line in written]
    numbers = [int(each[1] or each[2] or 0) if each else 0 for each in items]
    # Word numbers a list by itself, and so does Markdown where each item has "1."
    is_numbered = len(set(numbers) - {0}) > 1
    listed: dict[int, str] = {}
    for line, item, number in zip(written, items, numbers, strict=True):
        if item or not any(items) or not listed:
            listed[number if is_numbered else len(listed) + 1] = line[item.end() if item else 0 :]
        else:
            listed[next(reversed(listed))] += f" {line.strip()}"
    return listed


def _paragraphs(lines: list[str]) -> Iterator[tuple[int, str]]:
    held: list[str] = []
    for number, line in enumerate([*lines, ""], 1):
        opens = re.match(r"#|\s*[-*] ", line) or line[:1] == ">" and held and held[0][0] != ">"
        if held and (opens or not line.strip(" \t>")):
            yield number - len(held), "\n".join(held)
            held = []
        if line.strip(" \t>"):
            held.append(line)


def _masked(text: str, spans: list[tuple[int, int]]) -> str:
    for start, end in spans:
        # A quotation's full stop may end the sentence around it.
        stop = "." if re.search(r"[.!?][\"”’'»]$", text[start:end]) else "\0"
        text = text[:start] + "\0" * (end - start - 1) + stop + text[end:]
    return text


def _beside(outline: str, start: int, end: int, groups: list[Group]) -> tuple[Citation, ...]:
    """The citation right after it, or else the one its sentence attributes it to."""
    stops = [each.start() for each in _SENTENCE_END.finditer(outline.replace("\0", "X"))]
    first = max((each for each in stops if each < start), default=-1)
    last = min((each for each in stops if each >= end - 1), default=len(outline))
    later = [each for each in groups if each.start >= end]
    earlier = [each for each in groups if first < each.start < start]
    opens_next = later and later[0].is_narrative and later[0].start > last
    if later and not opens_next and not re.search(r"\w", outline[end : later[0].start]):
        return _joined(later[:1], groups, outline)
    inside = [each for each in groups if start < each.start < end]
    narrative = [each for each in earlier if each.is_narrative]
    following = [each for each in later if each.start < last]
    return _joined(narrative[-1:] or following[:1] or earlier[-1:] or inside[-1:], groups, outline)


def _joined(chosen: list[Group], groups: list[Group], text: str) -> tuple[Citation, ...]:
    """With the groups that follow it at once, as in "[1], [2]"."""
    for group in groups:
        is_next = chosen and group.start >= chosen[-1].end and not group.is_narrative
        if is_next and not text[chosen[-1].end : group.start].strip(" ,;"):
            chosen = [*chosen, group]
    return tuple(citation for group in chosen for citation in group.citations)
