"""Joins a paper's paragraphs into one text, with sections that cover it."""

from collections.abc import Iterable
from dataclasses import dataclass

from vouchline_shared.errors import InputError
from vouchline_workflows.research.literature.bibliography import Extent, Paper, Section

FRONT = "Title"
ABSTRACT = "Abstract"
BODY = "Text"


@dataclass(frozen=True)
class Block:
    section: str
    text: str
    page: int | None = None
    # What parts it from the block before: less than a blank line where a paragraph goes on.
    gap: str = "\n\n"


def paper_from(
    blocks: Iterable[Block], extent: Extent, source: str, doi: str = "", title: str = ""
) -> Paper:
    pieces: list[str] = []
    starts: list[tuple[int, Block]] = []
    length = 0
    for block in blocks:
        if not block.text:
            continue
        gap = block.gap if pieces else ""
        if not starts or (starts[-1][1].section, starts[-1][1].page) != (block.section, block.page):
            starts.append((length + len(gap), block))
        pieces += (gap, block.text)
        length += len(gap) + len(block.text)
    if not starts:
        raise InputError("holds no text of a paper")
    ends = [*(start for start, _ in starts[1:]), length]
    sections = tuple(
        Section(title=block.section, start=start, end=end, page=block.page)
        for (start, block), end in zip(starts, ends, strict=True)
    )
    text = "".join(pieces)
    return Paper(text=text, sections=sections, extent=extent, source=source, doi=doi, title=title)
