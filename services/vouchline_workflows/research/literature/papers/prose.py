"""Makes paragraphs and sections of lines: those of plain text, Markdown or a PDF."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from vouchline_workflows.research.literature.bibliography import Extent, Paper
from vouchline_workflows.research.literature.fields import doi_in
from vouchline_workflows.research.literature.papers.blocks import (
    ABSTRACT,
    BODY,
    FRONT,
    Block,
    paper_from,
)
from vouchline_workflows.research.literature.papers.headings import (
    REFERENCES,
    Line,
    headings_in,
    parted,
)

# Words with which a paper points to another.
CITING = re.compile(
    r"(?i)\b(?:comment(?:ary|s)? on|corrections?|corrigendum|erratum|reply|response to|see|refers?"
    r"|previous(?:ly)?|reported|described|retraction|related|linked|original article|deposited"
    r"|available (?:at|from|in)|re:)(?!\w)"
)
_CAPTION = re.compile(r"(?i:table|figure|fig\.?) ?[A-Z]?\d+\s*(?:[.:|]\s|$| [A-Z])")
_LIST_ITEM = re.compile(r"[-*+•]\s")
_SENTENCE_END = re.compile(r"[.!?][\"”’)\]\d,–]*$")
_TITLE_LINES = 8
_OPENING_LINES = 40
_UNWRAPPED_WIDTH = 200


def read_text(name: str, text: str) -> Paper:
    text = "\n".join(line.rstrip(" \t") for line in text.split("\n"))
    about = re.match(r"(?s)---\n(\w+:.*?)\n(?:---|\.\.\.)\n", text)
    fields = dict(re.findall(r"(?m)^(title|doi):[ \"']*(.+?)[ \"']*$", about[1] if about else ""))
    text = text[about.end() :] if about else text
    text = re.sub(r"(?m)^(\S.*)\n={3,}$", r"# \1", text)
    text = re.sub(r"(?m)^([^\s|].{0,80})\n-{3,}$", r"## \1", text)
    text = re.sub(r"(?<![\w*])(\*{1,3}|_{1,2})(?=\w)([^*_\n]+)(?<=\S)\1(?![\w*])", r"\2", text)
    # Text taken from a PDF keeps its pages as form feeds.
    pages = text.split("\f")
    lines = [
        Line(" ".join(line.strip().replace("\t", " | ").split()), number if pages[1:] else None)
        for number, page in enumerate(pages, 1)
        for line in page.split("\n")
        if not re.fullmatch(r"[\s|:]*-{3,}[\s|:-]*", line)
    ]
    return read_lines(name, lines, doi_in(fields.get("doi", "")), fields.get("title", ""))


def read_lines(name: str, lines: Sequence[Line], doi: str = "", title: str = "") -> Paper:
    blocks = list(_unbroken(list(_blocks([part for line in lines for part in parted(line)]))))
    tops = {block.section.partition(" / ")[0] for block in blocks}
    is_abstract = ABSTRACT in tops and tops <= {FRONT, ABSTRACT}
    is_short = sum(len(block.text) for block in blocks) < 5000
    first = blocks[0].text if blocks else ""
    is_title = 10 < len(first) < 300 and not doi_in(first) and not first.endswith(".")
    extent: Extent = "abstract_only" if is_abstract and is_short else "full_text"
    title = title or (first if is_title and blocks[0].section in (FRONT, BODY) else "")
    return paper_from(blocks, extent, name, doi or _own_doi(blocks, lines), title)


def _blocks(lines: Sequence[Line]) -> Iterator[Block]:
    """One for each line."""
    headings = headings_in(lines)
    width = median([len(line.text) for line in lines if len(line.text) > 30] or [80])
    has_sections = any(not REFERENCES.fullmatch(each.title) for each in headings.values())
    unnamed = FRONT if has_sections else BODY
    path: list[str] = []
    before, in_references = "", False
    for at, line in enumerate(lines):
        if heading := headings.get(at):
            in_references = bool(REFERENCES.fullmatch(heading.title))
            path = [] if in_references else [*path[: heading.level - 1], heading.title]
            unnamed, before = BODY, ""
            if not in_references:
                yield Block(" / ".join(path), heading.title, line.page)
            continue
        # Manuscripts put their tables after the references.
        in_references = in_references and not _CAPTION.match(line.text)
        if line.text and not in_references:
            gap = _gap(before, line.text, width, is_title=not path and at < _TITLE_LINES)
            text = re.sub(r"^#+ ", "", line.text)
            yield Block(" / ".join(path) or unnamed, text, line.page, gap)
        before = "" if line.text.startswith("# ") or in_references else line.text


def _gap(before: str, line: str, width: float, is_title: bool) -> str:
    if not before:
        return "\n\n"
    if _is_row(before) and _is_row(line) or _LIST_ITEM.match(line):
        return "\n"
    if line[0].islower() and not (is_title and doi_in(line)):
        return " "
    is_short = len(before) < 0.75 * width or max(width, len(before)) > _UNWRAPPED_WIDTH
    has_ended = _SENTENCE_END.search(before)
    if has_ended and is_short or _CAPTION.match(line) and (has_ended or is_short):
        return "\n\n"
    stands_alone = _is_row(line) if has_ended else is_title
    return "\n" if is_short or stands_alone else " "


def _is_row(line: str) -> bool:
    words = line.split()
    numbers = sum(any(each.isdigit() for each in word) for word in words)
    return "|" in line or numbers >= max(2, len(words) / 2)


def _unbroken(blocks: list[Block]) -> Iterator[Block]:
    """Joins lines. A hyphen at a line's end goes if the paper spells the word without it too."""
    words = set(re.findall(r"[^\W\d]+", " ".join(block.text for block in blocks).lower()))
    held: Block | None = None
    for block in blocks:
        if held and block.gap == " " and (stem := re.search(r"([^\W\d]+)-$", held.text[-40:])):
            rest = re.split(r"[\W\d]", block.text, maxsplit=1)[0]
            if rest and (stem[1] + rest).lower() in words:
                held = replace(held, text=held.text[:-1])
            block = replace(block, gap="")
        if held and block.gap in ("", " ") and held.page == block.page:
            held = replace(held, text=held.text + block.gap + block.text)
            continue
        if held:
            yield held
        held = block
    if held:
        yield held


def _own_doi(blocks: Sequence[Block], lines: Sequence[Line]) -> str:
    """The only one on the first page that stands apart from any sentence."""
    kept = " ".join(block.text for block in blocks).lower()
    opening = [line.text for line in lines if line.page == 1] or [
        line.text for line in lines[:_OPENING_LINES]
    ]
    found, before = set(), ""
    for line in filter(None, opening):
        if (doi := doi_in(line)) and doi in kept:
            lead = re.split(r"(?i)https?:|doi\b|10\.\d{4}", line)[0]
            is_in_prose = len(re.findall(r"\b[a-z]{2,}\b", lead)) > 2 or lead.endswith(("(", "["))
            is_carried_on = not lead and re.search(r"(?:[,(:]|\b(?:in|at|by|of|and))$", before)
            is_listed = re.match(r"\[?\d{1,3}[.\]] ", line)
            if not (is_in_prose or is_carried_on or is_listed or CITING.search(f"{before} {line}")):
                found.add(doi)
        before = line
    return found.pop() if len(found) == 1 else ""
