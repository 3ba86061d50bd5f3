"""BibTeX and BibLaTeX."""

import logging
import re
from collections.abc import Iterator

from vouchline_contracts.views.literature import Batch, Work
from vouchline_workflows.research.literature.exports.latex import from_latex
from vouchline_workflows.research.literature.exports.records import (
    CUT_OFF,
    batch_of,
    distinct,
    line_numbers,
    listed,
    page_range,
)
from vouchline_workflows.research.literature.fields import (
    author,
    doi_in,
    pmcid_in,
    pmid_in,
    year_in,
)

_START = re.compile(r"(?:^|(?<=\}))[ \t]*@([A-Za-z]+)\s*[{(]", re.M)
_NO_RECORDS = ("comment", "preamble", "string")
_TYPES = {
    **{"book": "Book", "inbook": "Book Chapter", "incollection": "Book Chapter"},
    **{"inproceedings": "Conference Paper", "conference": "Conference Paper"},
    **{
        "phdthesis": "Thesis",
        "mastersthesis": "Thesis",
        "thesis": "Thesis",
        "techreport": "Report",
    },
}

# Its warnings repeat what a refusal says.
logging.getLogger("bibtexparser").setLevel(logging.ERROR)


def read_bibtex(name: str, text: str) -> Batch:
    starts = [*_START.finditer(text)]
    read = sum(each[1].lower() not in _NO_RECORDS for each in starts)
    return batch_of(name, "BibTeX", read, _records(text, starts))


def _records(text: str, starts: list[re.Match[str]]) -> Iterator[tuple[str, Work | str]]:
    """Each is parsed alone, so that an open brace or a repeated key costs no other."""
    from bibtexparser.model import Entry, ParsingFailedBlock, String
    from bibtexparser.splitter import Splitter

    strings: dict[str, str] = {}
    places = [each.start() for each in starts]
    for start, line, limit in zip(
        starts, line_numbers(text, places), [*places[1:], len(text)], strict=False
    ):
        kind, body = start[1].lower(), text[start.end() : limit]
        if start[0].endswith("("):
            body = re.sub(r"\)(?=[^)]*$)", "}", body)
        body = re.sub(r"(?m)^[ \t]*%.*=.*$", "", body)
        # EndNote leaves out the key.
        comma = "," if kind != "string" and re.match(r"\s*[\w-]+\s*=", body) else ""
        block = next(iter(Splitter(f"@{kind}{{{comma}{body}").split().blocks), None)
        if isinstance(block, ParsingFailedBlock):
            block = block.ignore_error_block
        if isinstance(block, String):
            strings[block.key.lower()] = _value(block.value, strings)
        elif isinstance(block, Entry):
            fields: dict[str, str] = {}
            for each in block.fields:
                key, value = each.key.lower(), _value(each.value, strings)
                is_list = key == "keywords" and key in fields
                fields[key] = f"{fields[key]}; {value}" if is_list else fields.get(key) or value
            yield f"line {line}", _work(kind, block.key, fields)
        elif kind not in _NO_RECORDS:
            is_cut = limit == len(text) and not body.rstrip().endswith("}")
            yield f"line {line}", CUT_OFF if is_cut else "a brace, a quote or a comma is missing"


def _outside_braces(separator: str, text: str) -> list[str]:
    parts, start, depth, is_quoted = [], 0, 0, False
    for found in re.finditer(rf'\\.|[{{}}"]|({separator})', text):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        is_quoted ^= found[0] == '"' and not depth
        if found[1] and not depth and not is_quoted:
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return [*parts, text[start:].strip()]


def _value(written: str, strings: dict[str, str]) -> str:
    return "".join(
        part[1:-1] if part.startswith(("{", '"')) else strings.get(part.lower(), part)
        for part in _outside_braces("#", written)
    )


def _work(kind: str, key: str, fields: dict[str, str]) -> Work:
    def text(*names: str) -> str:
        return next(filter(None, (from_latex(fields.get(name, "")) for name in names)), "")

    names = _outside_braces(r"\s+(?:and|AND)\s+", fields.get("author", ""))
    keywords = text("keywords", "author_keywords")
    links = (re.sub("[{}]", "", fields.get(name, "")) for name in ("doi", "url", "howpublished"))
    return Work(
        id=key.strip(),
        title=text("title", "booktitle"),
        authors=tuple(filter(None, (_name(each) for each in names if each != "others"))),
        year=year_in(text("year", "date")),
        journal=text("journal", "journaltitle", *["booktitle"] * ("title" in fields)),
        volume=text("volume"),
        issue=text("number", "issue"),
        pages=page_range(text("pages", "article-number", "eid")),
        doi=next(filter(None, map(doi_in, links)), ""),
        pmid=pmid_in(text("pmid", "pubmed_id")),
        pmcid=pmcid_in(text("pmcid")),
        abstract=text("abstract"),
        types=listed([text("type") or _TYPES.get(kind, "")]),
        keywords=distinct(keywords.split(";" if ";" in keywords else ",")),
    )


def _name(written: str) -> str:
    is_group = (
        written.startswith("{")
        and written.endswith("}")
        and len(_outside_braces(r"[\s,]", written)) == 1
    )
    return from_latex(written) if is_group else author(from_latex(written))
