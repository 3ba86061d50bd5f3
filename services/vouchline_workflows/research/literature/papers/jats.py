"""Reads JATS, the XML of PubMed Central and of most publishers."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from vouchline_shared.errors import InputError
from vouchline_workflows.research.literature.bibliography import Paper
from vouchline_workflows.research.literature.contents import xml_in
from vouchline_workflows.research.literature.fields import doi_in
from vouchline_workflows.research.literature.papers.blocks import (
    ABSTRACT,
    BODY,
    FRONT,
    Block,
    paper_from,
)
from vouchline_workflows.research.literature.papers.headings import REFERENCES

_LEFT_OUT = frozenset(("ref-list", "object-id", "alt-text", "permissions", "annotation"))
_FLOATS = frozenset(("table-wrap", "fig", "supplementary-material"))
_APART = _FLOATS | {"list", "def-list", "boxed-text", "disp-quote", "fig-group", "table-wrap-group"}
_PARAGRAPHS = frozenset(("p", "title", "def-item", "disp-formula", "preformat", "fn", "attrib"))
_SPACED = frozenset(("p", "title", "break", "label", "term", "list-item", "disp-formula"))
_SECTIONS = {
    "sec": "",
    "app": "Appendix",
    "ack": "Acknowledgements",
    "notes": "",
    "glossary": "",
    "boxed-text": "",
}


def read_jats(name: str, text: str) -> Paper:
    articles = [each for each in xml_in(text).iter("article") if each.find("front") is not None]
    if not articles:
        raise InputError("is XML, but not an article in JATS")
    if articles[1:]:
        raise InputError(f"holds {len(articles)} articles; save each in a file of its own")
    article, about = articles[0], "front/article-meta"
    titles = (article.find(f"{about}/title-group/{each}") for each in ("article-title", "subtitle"))
    title = ": ".join(_line(each) for each in titles if each is not None)
    try:
        abstract = [b for each in article.iterfind(f"{about}/abstract") for b in _abstract(each)]
        body = [b for each in article.iterfind("body") for b in _within(each, ())]
        rest = [
            block
            for part, label in (("back", "Notes"), ("floats-group", ""), ("floats-wrap", ""))
            for each in article.iterfind(part)
            for block in _within(each, (), label or BODY)
        ]
    except RecursionError:
        raise InputError("is XML that is nested too deeply") from None
    has_body = any(block.text for block in body)
    if not (has_body or abstract):
        raise InputError("holds neither an abstract nor a body")
    doi = doi_in(article.findtext(f"{about}/article-id[@pub-id-type='doi']", ""))
    blocks = [Block(FRONT, title), *abstract, *body, *rest]
    return paper_from(blocks, "full_text" if has_body else "abstract_only", name, doi, title)


def _abstract(abstract: Element) -> Iterator[Block]:
    title = _title(abstract)
    is_plain = title.lower() in ("", "abstract", "summary")
    yield Block(ABSTRACT, ABSTRACT if is_plain else title)
    yield from _within(abstract, (ABSTRACT,) if is_plain else (ABSTRACT, title))


def _within(parent: Element, path: tuple[str, ...], unnamed: str = BODY) -> Iterator[Block]:
    for child in parent:
        is_heading = child.tag in ("title", "label") and parent.tag in (*_SECTIONS, "abstract")
        if not is_heading:
            yield from _blocks(child, path, unnamed)


def _blocks(element: Element, path: tuple[str, ...], unnamed: str) -> Iterator[Block]:
    section = " / ".join(path) or unnamed
    if element.tag in _LEFT_OUT:
        return
    if element.tag in _SECTIONS:
        title = _title(element) or _SECTIONS[element.tag]
        if not REFERENCES.fullmatch(title):
            inner = (*path, title) if title else path
            yield Block(" / ".join(inner), title)
            yield from _within(element, inner, unnamed)
    elif element.tag in _FLOATS:
        label = " ".join(map(_line, element.iterfind("label")))
        inner = (*path, label.rstrip(".:")) if label else path
        caption = " ".join([label, *map(_line, element.iterfind("caption"))]).strip()
        yield Block(" / ".join(inner) or unnamed, caption)
        for child in element:
            if child.tag not in ("label", "caption"):
                yield from _blocks(child, inner, unnamed)
    elif element.tag in ("table", "tgroup") and element.find("tgroup") is None:
        rows = (each for each in element.iter() if each.tag in ("tr", "row"))
        lines = (" | ".join(map(_line, row)).strip() for row in rows)
        yield Block(section, "\n".join(line for line in lines if line.strip(" |")))
    elif element.tag in _PARAGRAPHS:
        # A table or a list may stand in the middle of a paragraph.
        apart: list[Element] = []
        yield Block(section, " ".join(_inline(element, apart).split()))
        for each in apart:
            yield from _blocks(each, path, unnamed)
    else:
        yield from _within(element, path, unnamed)


def _title(element: Element) -> str:
    return " ".join(map(_line, element.iterfind("title"))).rstrip(".:")


def _line(element: Element) -> str:
    return " ".join(_inline(element, None).split())


def _inline(element: Element, apart: list[Element] | None) -> str:
    text = element.text or ""
    has_mathml = element.find("math") is not None
    for child in element:
        if apart is not None and child.tag in _APART:
            apart.append(child)
            text += " "
        elif child.tag == "tex-math":
            formula = re.search(r"(?s)\\begin\{document}(.*)\\end\{document}", child.text or "")
            text += "" if has_mathml else (formula[1] if formula else child.text or "").strip("$ ")
        elif child.tag not in _LEFT_OUT:
            inner = _inline(child, apart)
            if child.tag == "sup":
                inner = _raised(child, inner, text)
            text += f" {inner} " if child.tag in _SPACED else inner
        text += child.tail or ""
    return text


def _raised(superscript: Element, inner: str, before: str) -> str:
    """Keeps an exponent or a citation from running into the number or the word before it."""
    if superscript.find("xref[@ref-type='bibr']") is not None:
        return f" [{inner.strip('[]() ')}]"
    if before[-1:].isdigit() and re.fullmatch(r"[-−–+]?[0-9]+", inner):
        return inner.translate(str.maketrans("0123456789-−–+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻⁺"))
    return inner
