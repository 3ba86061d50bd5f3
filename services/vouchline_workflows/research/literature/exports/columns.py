"""What the columns of a table of records mean."""

import re

from vouchline_contracts.views.literature import Work
from vouchline_shared.spreadsheet_cells import unguarded
from vouchline_workflows.research.literature.exports.records import (
    Fields,
    all_of,
    distinct,
    first_found,
    first_of,
    listed,
    page_range,
)
from vouchline_workflows.research.literature.fields import (
    are_initials,
    author,
    doi_in,
    is_group,
    plain,
    pmcid_in,
    pmid_in,
    year_in,
)

# In lower case and without separators, the preferred one first.
_HEADINGS = {
    "id": "id recordid key refid referenceid citationkey bibtexkey recordnumber covidence eid"
    " utuniquewosid utuniqueid ut lensid pui accessionnumber embaseaccessionid an centralid uid",
    "title": "title articletitle documenttitle primarytitle itemtitle papertitle ti t1"
    " displayname titles titel titre título originaltitle",
    "authors": "authors author authornames authorfullnames firstauthors af au a1 creators"
    " autor autoren auteurs autores firstauthor",
    "year": "year publicationyear publishedyear pubyear yearpublished py y1 jahr année año"
    " dateofpublication publicationdate pubdate date",
    "journal": "journal sourcetitle journalbook publicationtitle journalname journaltitle"
    " secondarytitle pubtitle so jf t2 jo booktitle source publication",
    "volume": "volume journalvolume vol vl",
    "issue": "issue number journalissue is",
    "pages": "pages pagination firstpage pagestart startpage bp sp artno articlenumber ar",
    "last_page": "lastpage pageend endpage ep",
    "doi": "doi itemdoi di do digitalobjectidentifier doilink url link fulltextlink",
    "pmid": "pmid pubmedid medlinepmid pubmed pm",
    "pmcid": "pmcid pmc",
    "abstract": "abstract abstractnote notesabstract ab n2 summary",
    "types": "types publicationtype documenttype dt itemtype entrytype type typeofreference",
    "keywords": "keywords authorkeywords indexkeywords keywordsplus manualtags automatictags"
    " meshterms de kw",
    "citation": "citation",
}
_NAMES = {field: headings.split() for field, headings in _HEADINGS.items()}
_KNOWN = frozenset(name for names in _NAMES.values() for name in names)
_IDENTIFYING = frozenset((*_NAMES["title"], "doi", "pmid", "pubmedid"))
_ABSENT = frozenset(("NA", "N/A", "NaN", "nan", "NULL", "null", "None", "#N/A", "-"))
_PLACEHOLDER = re.compile(r"\[No (?:abstract|author name|title) available\]", re.I)
# As PubMed cites: "2020 Feb;63(2):103-9."
_CITED = re.compile(r"\b[0-9]{4}[^;.]*;([^(:.]*)(?:\(([^)]*)\))?(?::([^. ]+))?")


def headings_in(row: list[str]) -> list[str]:
    """Empty, unless the row heads a table of records."""
    if not any(len(cell) < 40 and _key(cell) in _IDENTIFYING for cell in row):
        return []
    names = [*map(_key, row)]
    # Web of Science's tags: there, ID holds keywords.
    return (
        ["keywordsplus" if name == "id" else name for name in names]
        if {"ut", "ti"} <= {*names}
        else names
    )


def known_among(headings: list[str]) -> int:
    return len(_KNOWN.intersection(headings))


def work_in(headings: list[str], row: list[str]) -> Work:
    cells: Fields = {}
    for heading, cell in zip(headings, row, strict=False):
        if heading in _KNOWN and cell.strip() not in _ABSENT and not _PLACEHOLDER.match(cell):
            cells.setdefault(heading, []).append(unguarded(cell))

    def text(field: str) -> str:
        return first_of(cells, *_NAMES[field])

    def number(field: str) -> str:
        return re.sub(r"^([0-9]+)\.0$", r"\1", text(field))

    pmid = first_found(pmid_in, cells, *_NAMES["pmid"]) or ""
    cited = _CITED.search(text("citation"))
    volume, issue, pages = cited.groups("") if cited else ("", "", "")
    return Work(
        id=text("id") or pmid,
        title=text("title"),
        authors=tuple(filter(None, map(author, _names(text("authors"))))),
        year=first_found(year_in, cells, *_NAMES["year"]),
        journal=text("journal"),
        volume=number("volume") or volume,
        issue=number("issue") or issue,
        pages=page_range(number("pages"), number("last_page")) or pages,
        doi=first_found(doi_in, cells, *_NAMES["doi"], "citation") or "",
        pmid=pmid,
        pmcid=pmcid_in(text("pmcid")),
        abstract=text("abstract"),
        types=listed([text("types")]),
        keywords=distinct(
            word for cell in all_of(cells, *_NAMES["keywords"]) for word in _keywords(plain(cell))
        ),
    )


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _items(cell: str) -> list[str]:
    """Empty, unless the cell is plainly a list."""
    if re.fullmatch(r"""\[(?:['"].*['"])?\]""", cell):  # As Python prints one.
        return re.split(r"""['"], ['"]""", cell[2:-2])
    return cell.split(";") if ";" in cell else []


def _keywords(cell: str) -> list[str]:
    return _items(cell) or cell.split(",")


def _ends_in_initials(name: str) -> bool:
    return " " in name and are_initials(name.rpartition(" ")[2])


def _names(cell: str) -> list[str]:
    # Scopus adds each author's number.
    cell = re.sub(r" \([0-9]{6,}\)|,? et al\.?$", "", cell)
    if items := _items(cell):
        return items
    if is_group(cell) and "," not in cell:
        return [cell]
    parts = [each.strip() for each in cell.split(",") if each.strip()]
    if len(parts) > 1 and _ends_in_initials(parts[0]) and " and " not in parts[0]:
        # "Family AB, Family C.", with a full stop that ends the list.
        return parts if parts[0].endswith(".") else [*parts[:-1], parts[-1].removesuffix(".")]
    if " and " in cell:
        return [name for each in cell.split(" and ") for name in _names(each.strip(" ,"))]
    if len(parts) > 2 and all(" " in each and not are_initials(each) for each in parts):
        return parts
    if len(parts) < 4:
        return [cell]
    return [", ".join(parts[at : at + 2]) for at in range(0, len(parts), 2)]
