"""Reads what bibliographic databases and reference managers export."""

import re
from collections.abc import Callable

from vouchline_contracts.views.literature import Batch
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import text_of
from vouchline_workflows.research.literature.exports.bibtex import read_bibtex
from vouchline_workflows.research.literature.exports.medline import read_medline
from vouchline_workflows.research.literature.exports.pubmed_xml import (
    RECORD_START,
    read_pubmed_text,
)
from vouchline_workflows.research.literature.exports.ris import read_ris
from vouchline_workflows.research.literature.exports.table import read_text_table, read_workbook
from vouchline_workflows.research.literature.exports.tagged import read_endnote, read_web_of_science
from vouchline_workflows.research.tables import unpacked

__all__ = ["read_export"]

_FORMATS: dict[str, tuple[str, Callable[[str, str], Batch]]] = {
    "RIS": (r"^[ \t]*(?:TY[ \t]*-[ \t]*[A-Za-z]|ER[ \t]+-[ \t]*$)", read_ris),
    "MEDLINE": (r"^[ \t]*PMID ?- *[0-9]+\s*\n[ \t]*(?!ER)[A-Z]{2,4} *- ", read_medline),
    "BibTeX": (r"^[ \t]*@[A-Za-z]+\s*[{(](?:[^,=\n]*,)?\s*[\w-]+\s*=", read_bibtex),
    "EndNote's tagged text": (r"^%0 [A-Z]", read_endnote),
    "Web of Science's tagged text": (r"^PT [A-Z]\s*\n[A-Z]{2} \S", read_web_of_science),
    "PubMed XML": (RECORD_START.pattern, read_pubmed_text),
}
_NOISE = re.compile(r"\0|\x1b\[[0-9;]*m")
# As a word processor corrects it.
_DASH_AFTER_TAG = re.compile(r"^([A-Z][A-Z0-9]  |[A-Z]{3} |[A-Z]{4})[–—](?= |$)", re.M)
_OTHER_FILES = {
    b"%PDF": "it is a PDF, not a list of records; export the search's results as RIS",
    b"{\\rtf": "it is rich text; export the records as RIS, or save it as plain text",
    b"SQLite format": "it is a reference manager's library; export its records as RIS",
}


def read_export(name: str, content: bytes) -> Batch:
    """Tells the format by the content. Bad input gives a `failure`, and never an exception."""
    try:
        return _read(name, unpacked(content))
    except InputError as error:
        return Batch(source=name, failure=str(error))


def _read(name: str, content: bytes) -> Batch:
    for start, cause in _OTHER_FILES.items():
        if content.startswith(start):
            raise InputError(cause)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(name, content)
    # A byte-order mark in the middle is where one file was appended to another.
    text = re.sub(r"\ufeff(?=TY +-|PMID-|%0 |FN |@)", "\n", text_of(content)).replace("\ufeff", "")
    text = text.rstrip("\0\x1a")
    if text.count("\0") > 10:
        raise InputError("it is no text, or joins texts in two encodings; export it again as RIS")
    text = _DASH_AFTER_TAG.sub(r"\1-", _NOISE.sub("", text).replace("\xa0", " "))
    if not text.strip():
        raise InputError("it is empty; export the search's results again")
    found = [each for each, (start, _) in _FORMATS.items() if re.search(start, text, re.M)]
    if len(found) > 1:
        raise InputError(f"it mixes {' and '.join(found)}; keep each in a file of its own")
    if found:
        return _FORMATS[found[0]][1](name, text)
    if re.match(r"\s*<[?!A-Za-z]", text):
        return read_pubmed_text(name, text)
    if re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        raise InputError("it is JSON; export the records as RIS, BibTeX or CSV")
    return read_text_table(name, text)
