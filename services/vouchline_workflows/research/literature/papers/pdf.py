"""Reads the text of a PDF, without what is printed at the edge of every page."""

import io
import logging
import re
from collections import Counter

from pypdf import PdfReader

from vouchline_shared.errors import InputError
from vouchline_workflows.research.literature.bibliography import Paper
from vouchline_workflows.research.literature.fields import doi_in, plain
from vouchline_workflows.research.literature.papers.headings import Line
from vouchline_workflows.research.literature.papers.prose import read_lines
from vouchline_workflows.research.literature.similarity import words_of

_EDGE_LINES = 3
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\ud800-\udfff]")

# It reports each flaw that it repairs, which would otherwise go to the terminal.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def read_pdf(name: str, content: bytes) -> Paper:
    texts, title, doi = _extracted(content)
    pages = _without_margins([_lines(text) for text in texts])
    with_text = sum(bool(re.search(r"[^\W\d]{3}", " ".join(page))) for page in pages)
    if not pages or with_text < len(pages) / 2:
        raise InputError("is a scan, with no text on most pages; run text recognition (OCR) on it")
    # The title in the properties is often a file's name, or a template's.
    is_printed = "".join(words_of(title)) in "".join(words_of(texts[0]))
    lines = [Line(line, number) for number, page in enumerate(pages, 1) for line in page]
    return read_lines(name, lines, doi, title if is_printed and title.count(" ") > 1 else "")


def _extracted(content: bytes) -> tuple[list[str], str, str]:
    try:
        reader = PdfReader(io.BytesIO(content))
        # Many are encrypted only against copying, with an empty password.
        if not reader.is_encrypted or reader.decrypt(""):
            about = reader.metadata
            title = plain(str(about.title or "")) if about else ""
            doi = doi_in(str(about["/doi"])) if about and "/doi" in about else ""
            return [page.extract_text() for page in reader.pages], title, doi
    # On a damaged file the library raises errors of every kind.
    except Exception:
        raise InputError("is a PDF that is cut off or damaged; download it again") from None
    raise InputError("is a PDF locked with a password; save a copy without one")


def _lines(text: str) -> list[str]:
    lines = _UNPRINTABLE.sub("", text.translate(_LIGATURES)).splitlines()
    return [" ".join(line.split()) for line in lines if line.strip()]


def _without_margins(pages: list[list[str]]) -> list[list[str]]:
    """A running head would break a sentence that goes on over the page."""

    def shapes(line: str, number: int) -> set[tuple[str, int]]:
        """Two lines share one if they are equal, or differ only as their pages' numbers do."""
        numbered = re.finditer(r"\b\d{1,6}\b", line)
        return {(line, 0)} | {
            (f"{line[: each.start()]}#{line[each.end() :]}", int(each[0]) - number)
            for each in numbered
        }

    counts = Counter(
        shape
        for number, page in enumerate(pages)
        for shape in set[tuple[str, int]]().union(
            *(shapes(line, number) for line in page[:_EDGE_LINES] + page[-_EDGE_LINES:])
        )
    )
    often = max(2, len(pages) / 3)

    def is_margin(number: int, at: int, line: str) -> bool:
        is_top, is_bottom = at < _EDGE_LINES, at >= len(pages[number]) - _EDGE_LINES
        # On the first page the same words are the title or the DOI.
        if number == 0 and (doi_in(line) or is_top and not line.isdigit()):
            return False
        return (is_top or is_bottom) and any(counts[e] >= often for e in shapes(line, number))

    return [
        [line for at, line in enumerate(page) if not is_margin(number, at, line)]
        for number, page in enumerate(pages)
    ]
