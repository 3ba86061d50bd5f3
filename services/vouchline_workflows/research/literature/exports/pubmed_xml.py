"""PubMed's XML, as efetch gives it: articles, books and chapters."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from vouchline_contracts.views.literature import Batch, Work
from vouchline_shared.inputs.project_files import text_of
from vouchline_workflows.research.literature.exports.records import (
    CUT_OFF,
    batch_of,
    distinct,
    page_range,
    stopped_early,
)
from vouchline_workflows.research.literature.fields import doi_in, plain, pmcid_in, year_in

FORMAT = "PubMed XML"
RECORD_START = re.compile(r"<(PubmedArticle|PubmedBookArticle)[\s>]")


def read_pubmed_xml(name: str, content: bytes) -> Batch:
    return read_pubmed_text(name, text_of(content))


def read_pubmed_text(name: str, text: str) -> Batch:
    starts = [*RECORD_START.finditer(text)]
    if not starts:
        return Batch(source=name, failure=_why_no_records(text))
    read = max(len(starts), len(re.findall(r"</Pubmed(?:Book)?Article\s*>", text)))
    batch = batch_of(name, FORMAT, read, _records(text, starts))
    if "<PubmedArticleSet" in text and "</PubmedArticleSet" not in text[starts[-1].end() :]:
        return stopped_early(batch, "it is cut off, so records may be missing; download it again")
    return batch


def _why_no_records(text: str) -> str:
    if "<eSearchResult" in text:
        return (
            "it is a reply of PubMed's esearch, which holds only ids; fetch the records with "
            "efetch, or save them from PubMed in the format PubMed"
        )
    if error := re.search(r"<ERROR>([^<]+)", text):
        return f'it holds an error message from PubMed, "{plain(error[1])[:200]}"; search again'
    if "<PubmedArticleSet" in text:
        return "it holds no records; export the search's results again"
    if re.search(r"<!doctype html|<html[\s>]", text[:4096], re.I):
        return "it is a web page; use the database's export function, and choose RIS"
    if re.search(r"<records>\s*<record>", text[:4096]):
        return "it is EndNote's XML; export it from EndNote in the style RefMan (RIS) Export"
    return "it is XML, but not PubMed's records; export them as RIS"


def _records(text: str, starts: list[re.Match[str]]) -> Iterator[tuple[str, Work | str]]:
    """Each is parsed alone, so that damage to one costs no other."""
    limits = [*(each.start() for each in starts[1:]), len(text)]
    for number, (start, limit) in enumerate(zip(starts, limits, strict=True), 1):
        where, closing = f"record {number}", f"</{start[1]}>"
        end = text.find(closing, start.end(), limit)
        if end < 0:
            yield where, CUT_OFF if limit == len(text) else f"it has no {closing}"
            continue
        # The prefix of MathML may be declared outside the record.
        record = (
            f'<set xmlns:mml="mml" xmlns:xlink="xlink">{text[start.start() : end]}{closing}</set>'
        )
        try:
            yield where, _work(fromstring(record)[0])
        except (ParseError, DefusedXmlException) as error:
            yield where, f"its XML is damaged ({str(error).partition(':')[0]})"


def _work(record: Element) -> Work:
    def first(*paths: str) -> str:
        return next(
            (text for path in paths for text in map(_text, record.findall(path)) if text), ""
        )

    def anywhere(path: str) -> list[Element]:
        """In an article, or else a chapter, or else its book, but never in the references."""
        places = ("MedlineCitation/Article", "BookDocument", "BookDocument/Book")
        return next((found for each in places if (found := record.findall(f"{each}/{path}"))), [])

    def field(*paths: str) -> str:
        return next((text for path in paths for text in map(_text, anywhere(path)) if text), "")

    pmid, book = first("*/PMID"), field("BookTitle")
    title = field("ArticleTitle", "VernacularTitle")
    people = [
        each
        for listed in anywhere("AuthorList")
        if listed.get("Type") != "editors"
        for each in listed.findall("Author")
        if each.get("ValidYN") != "N"
    ]
    abstract = anywhere("Abstract/AbstractText") or record.findall("*/OtherAbstract/AbstractText")
    keywords = ("*/MeshHeadingList/MeshHeading/DescriptorName", "*/KeywordList/Keyword")
    return Work(
        id=pmid,
        title=title or book,
        authors=tuple(filter(None, map(_name, people))),
        year=year_in(
            field(
                "Journal/JournalIssue/PubDate/Year",
                "Journal/JournalIssue/PubDate/MedlineDate",
                "PubDate/Year",
                "ArticleDate/Year",
            )
        ),
        journal=field("Journal/Title", "Journal/ISOAbbreviation") or (book if title else ""),
        volume=field("Journal/JournalIssue/Volume", "Volume"),
        issue=field("Journal/JournalIssue/Issue"),
        pages=field("Pagination/MedlinePgn")
        or page_range(field("Pagination/StartPage"), field("Pagination/EndPage")),
        doi=doi_in(
            first(
                "*/ArticleIdList/ArticleId[@IdType='doi']", "*/Article/ELocationID[@EIdType='doi']"
            )
        ),
        pmid=pmid,
        pmcid=pmcid_in(first("*/ArticleIdList/ArticleId[@IdType='pmc']")),
        abstract=" ".join(filter(None, map(_labelled, abstract))),
        types=distinct(
            map(_text, anywhere("PublicationTypeList/*") or anywhere("PublicationType"))
        ),
        keywords=distinct(_text(each) for path in keywords for each in record.findall(path)),
    )


def _text(element: Element | None) -> str:
    return "" if element is None else plain("".join(element.itertext()))


def _name(person: Element) -> str:
    given = _text(person.find("ForeName")) or _text(person.find("Initials"))
    parts = filter(None, (_text(person.find("LastName")), given))
    return _text(person.find("CollectiveName")) or ", ".join(parts)


def _labelled(part: Element) -> str:
    label = part.get("Label", "UNLABELLED")
    return _text(part) if label == "UNLABELLED" else f"{label}: {_text(part)}".strip()
