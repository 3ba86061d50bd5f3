"""Writes records for reference managers and spreadsheets."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence

from vouchline_contracts.views.literature import Work
from vouchline_shared.spreadsheet_cells import as_text
from vouchline_workflows.research.literature.exports.ris import TYPES

_RIS_TYPES = {name: code for code, name in TYPES.items()}
_BIBTEX_TYPES = {"BOOK": "book", "CHAP": "incollection", "CPAPER": "inproceedings"}
_LATEX = str.maketrans(
    {each: f"\\{each}" for each in "&%$#_"}
    | {"\\": r"{\textbackslash}", "{": r"{\textbraceleft}", "}": r"{\textbraceright}"}
    | {"~": r"{\textasciitilde}", "^": r"{\textasciicircum}"}
)


def as_ris(works: Sequence[Work]) -> bytes:
    return "".join(map(_ris_record, works)).encode()


def as_bibtex(works: Sequence[Work]) -> bytes:
    return "\n".join(map(_bibtex_entry, works, _keys(works))).encode()


def as_csv(works: Sequence[Work]) -> bytes:
    text = io.StringIO()
    fields = (work.model_dump() | {"authors": _names(work)} for work in works)
    rows = ([as_text(_cell(value)) for value in each.values()] for each in fields)
    csv.writer(text).writerows([Work.model_fields, *rows])
    # Without the byte-order mark, Excel doesn't read it as UTF-8.
    return text.getvalue().encode("utf-8-sig")


def _one_line(value: object) -> str:
    return " ".join(str(value or "").replace("\0", "").split())


def _names(work: Work) -> tuple[str, ...]:
    """A final comma tells reference managers that the name is a group's."""
    return tuple(name if "," in name else f"{name}," for name in work.authors)


def _cell(value: object) -> str:
    if not isinstance(value, tuple):
        return _one_line(value)
    # Without a semicolon, a reader would split a single item at its commas.
    is_ambiguous = len(value) == 1 and "," in value[0]
    return _one_line("; ".join(value)) + (";" if is_ambiguous else "")


def _kind(work: Work) -> str:
    return next((_RIS_TYPES[each] for each in work.types if each in _RIS_TYPES), "JOUR")


def _ris_record(work: Work) -> str:
    pages = re.fullmatch(r"(\w+)-(?!\1$)(\w+)", work.pages)
    first, last = pages.groups() if pages else (work.pages, "")
    lines = [
        *(("TY", _kind(work)), ("ID", work.id), ("TI", work.title)),
        *(("AU", name) for name in _names(work)),
        *(("PY", work.year), ("T2", work.journal), ("VL", work.volume), ("IS", work.issue)),
        *(("SP", first), ("EP", last), ("DO", work.doi), ("C2", work.pmcid)),
        ("UR", work.pmid and f"https://pubmed.ncbi.nlm.nih.gov/{work.pmid}/"),
        *(("AB", work.abstract), ("M3", "; ".join(work.types))),
        *(("KW", each) for each in work.keywords),
    ]
    written = "".join(f"{tag}  - {_one_line(value)}\r\n" for tag, value in lines if value)
    return f"{written}ER  - \r\n\r\n"


def _keys(works: Sequence[Work]) -> Iterator[str]:
    """BibTeX takes keys that differ only in case for the same."""
    uses: dict[str, int] = {}
    for work in works:
        wanted = unicodedata.normalize("NFKD", work.id or work.short.replace(" et al.", ""))
        key = stem = re.sub(r"[^A-Za-z0-9_:./-]", "", wanted) or "record"
        while key.lower() in uses:
            uses[stem.lower()] += 1
            key = f"{stem}-{uses[stem.lower()]}"
        uses[key.lower()] = 1
        yield key


def _latex(value: object) -> str:
    # Braces keep hyphens from becoming a dash, and an @ from starting an entry.
    return re.sub(r"(?<=-)-|@", r"{\g<0>}", _one_line(value).translate(_LATEX))


def _bibtex_entry(work: Work, key: str) -> str:
    kind = _BIBTEX_TYPES.get(_kind(work), "article")
    names = (
        _latex(name) if "," in name and " and " not in name else f"{{{_latex(name)}}}"
        for name in work.authors
    )
    fields = {
        "title": _latex(work.title),
        "author": " and ".join(names),
        "year": _latex(work.year),
        "booktitle" if kind.startswith("in") and work.title else "journal": _latex(work.journal),
        "volume": _latex(work.volume),
        "number": _latex(work.issue),
        "pages": _latex(work.pages).replace("-", "--"),
        "doi": re.sub(r"[{}\\\s]", "", work.doi),
        "pmid": _latex(work.pmid),
        "pmcid": _latex(work.pmcid),
        "abstract": _latex(work.abstract),
        "type": _latex("; ".join(work.types)),
        "keywords": _latex(_cell(work.keywords)),
    }
    written = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{key},\n{written}}}\n"
