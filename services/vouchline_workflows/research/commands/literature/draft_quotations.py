"""Looks for a draft's quotation in the texts of the works cited beside it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from vouchline_contracts.model import Model
from vouchline_workflows.research.claim_wording import NEGATION, directions_in
from vouchline_workflows.research.commands.literature.drafts import Quotation
from vouchline_workflows.research.literature.bibliography import Paper
from vouchline_workflows.research.quotes import locate

_CHANGE = re.compile(r"((?:(?:\[[^\[\]]*]|…|\. ?\. ?\.)[ ,;:.]*)+)")
# A quotation usually drops the source's own citations.
_CITATION_MARK = re.compile(r"\[\d[\d,–\- ]*]")
_SENTENCE_END = re.compile(r"[.!?](?:\s+(?=[A-Z])|\s*$)|\n\n")
_MOST_OMITTED = 1000


@dataclass(frozen=True)
class Source:
    name: str
    papers: Sequence[Paper] = ()
    # Why there is no full text.
    lack: str = ""


@dataclass(frozen=True)
class _Match:
    start: int
    # The source's own words, if the quotation leaves some out or changes them.
    reads: str = ""
    may_mislead: bool = False


class QuotationCheck(Model):
    quote: str
    where: str
    cites: tuple[str, ...]
    outcome: Literal["found", "not_found", "unknown"]
    message: str
    source: str = ""
    section: str = ""
    page: int | None = None


def check_quotation(quotation: Quotation, sources: Sequence[Source]) -> QuotationCheck:
    check = QuotationCheck(
        quote=quotation.text,
        where=quotation.where,
        cites=tuple(map(str, quotation.citations)),
        outcome="not_found",
        message=f"It isn't in the full text of {' or '.join(each.name for each in sources)}.",
    )
    matches = [
        (match, source, paper)
        for source in sources
        for paper in source.papers
        for text in (paper.text, _CITATION_MARK.sub(lambda mark: " " * len(mark[0]), paper.text))
        for match in _matches(quotation.text, text)
    ]
    if matches:
        match, source, paper = min(matches, key=lambda each: each[0].may_mislead)
        section = paper.section_at(match.start)
        page = f", page {section.page}" if section.page else ""
        said = f"It is in {source.name}: {section.title}{page}."
        if match.may_mislead:
            said += " What it leaves out or puts in may change the sense."
        if match.reads:
            said += f' The source reads "{match.reads}".'
        found = {"source": paper.source, "section": section.title, "page": section.page}
        outcome = "unknown" if match.may_mislead else "found"
        return check.model_copy(update=found | {"outcome": outcome, "message": said})
    if doubts := [_doubt(each) for each in sources if each.lack]:
        return check.model_copy(update={"outcome": "unknown", "message": " ".join(doubts)})
    return check


def _doubt(source: Source) -> str:
    if source.papers:
        return f"It isn't in the abstract of {source.name}, and {source.lack}."
    return f"No text of {source.name} is at hand: {source.lack}."


def _matches(quote: str, text: str) -> Iterator[_Match]:
    whole = re.sub(r"(?<!\w)[*_]+(?=\w)|(?<=\w)[*_]+(?!\w)", "", quote)
    for spelling in (quote, whole, re.sub(r"\[(\w)](?=\w)", r"\1", whole)):
        if span := locate(_trimmed(spelling), text):
            yield _Match(span[0])
            return
    # A change, if only an empty one, stands before and after each piece.
    pieces, changes = [], [""]
    for at, part in enumerate(_CHANGE.split(spelling)):
        if at % 2:
            changes[-1] += part
        elif piece := _trimmed(part):
            pieces.append(piece)
            changes.append("")
    offset = 0
    while pieces and (first := locate(pieces[0], text[offset:])):
        spans = [(first[0] + offset, first[1] + offset)]
        offset = end = spans[0][1]
        for piece in pieces[1:]:
            if not (span := locate(piece, text[end : end + _MOST_OMITTED + 2 * len(piece)])):
                break
            spans.append((end + span[0], end + span[1]))
            end += span[1]
        else:
            yield (match := _changed(text, spans, changes))
            if not match.may_mislead:
                return


def _changed(text: str, spans: list[tuple[int, int]], changes: list[str]) -> _Match:
    """It may mislead if it drops a negation, or adds one, a direction or a number."""
    start, end = spans[0][0], spans[-1][1]
    before = _SENTENCE_END.split(text[max(start - _MOST_OMITTED, 0) : start])[-1]
    after = _SENTENCE_END.split(text[end : end + _MOST_OMITTED])[0]
    # Whole sentences may be skipped, whatever they say.
    skipped = (_SENTENCE_END.split(text[one[1] : other[0]]) for one, other in pairwise(spans))
    gaps = [f"{each[0]} {each[-1]}" for each in skipped]
    drops = any(
        NEGATION.search(gap) and not NEGATION.search(change)
        for gap, change in zip(gaps, changes[1:], strict=False)
    )
    adds = any(
        _signs(change) - _signs(own)
        for change, own in zip(changes, [before, *gaps, after], strict=True)
    )
    reads = f"{before if changes[0] else ''}{text[start:end]}{after if changes[-1] else ''}"
    return _Match(start, " ".join(reads.split()), drops or adds)


def _signs(words: str) -> set[str]:
    denies = ["not"] if NEGATION.search(words) else []
    directions = (direction for _, direction in directions_in(words))
    return {*denies, *directions, *re.findall(r"\d+(?:\.\d+)?", words)}


def _trimmed(words: str) -> str:
    """Style decides whether punctuation stands within the marks."""
    return words.strip(" ,;:").removeprefix(". ").rstrip(" .,;:!?")
