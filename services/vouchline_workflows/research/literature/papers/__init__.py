"""Papers' texts: from JATS, PDF, plain text or Markdown, or from a record's abstract."""

import re

from vouchline_contracts.views.literature import Work
from vouchline_shared.errors import InputError
from vouchline_workflows.research.literature.abstracts import labelled_parts
from vouchline_workflows.research.literature.bibliography import Paper
from vouchline_workflows.research.literature.contents import text_in, unpacked
from vouchline_workflows.research.literature.papers.blocks import ABSTRACT, Block, paper_from
from vouchline_workflows.research.literature.papers.jats import read_jats
from vouchline_workflows.research.literature.papers.owners import owner_of
from vouchline_workflows.research.literature.papers.prose import read_text

__all__ = ["abstract_of", "owner_of", "read_paper"]

_WANTED = "a PDF, JATS XML, plain text or Markdown"


def read_paper(name: str, content: bytes) -> Paper:
    """Goes by the content. An InputError is a clause that follows the file's name."""
    content = unpacked(content)
    if re.search(rb"(?m)^(?:\xef\xbb\xbf)?\s*%PDF-\d", content[:1024]):
        # Slow to load, and most texts aren't PDFs.
        from vouchline_workflows.research.literature.papers.pdf import read_pdf

        return read_pdf(name, content)
    text = text_in(content, _WANTED)
    start = re.sub(r"(?s)<!--.*?-->", "", text[:4096]).lstrip()
    if start.startswith("<") and re.search(r"(?i)<(?:!doctype html|html|head)[\s>]", start):
        raise InputError("is a web page, perhaps a publisher's sign-in; download the paper's PDF")
    if re.match(r"<(?:\?xml|!DOCTYPE|(?:\w+:)?article|pmc-articleset)", start):
        return read_jats(name, text)
    if start.startswith(("{\\rtf", "%!PS")):
        raise InputError(f"isn't {_WANTED}")
    return read_text(name, text)


def abstract_of(work: Work) -> Paper | None:
    blocks: list[Block] = []
    for label, text in labelled_parts(work.abstract):
        section = f"{ABSTRACT} / {label}" if label else ABSTRACT
        blocks += (Block(section, label), Block(section, text))
    if not blocks:
        return None
    return paper_from(blocks, "abstract_only", "the record", work.doi, work.title)
