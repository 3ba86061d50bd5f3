"""MEDLINE text, which PubMed saves as "PubMed format" and as .nbib."""

import re
from collections.abc import Iterator

from vouchline_contracts.views.literature import Batch, Work
from vouchline_workflows.research.literature.exports.records import (
    CUT_OFF,
    MAY_BE_CUT_OFF,
    RUN_TOGETHER,
    Fields,
    all_of,
    batch_of,
    distinct,
    first_found,
    first_of,
    stopped_early,
)
from vouchline_workflows.research.literature.fields import (
    author,
    doi_in,
    plain,
    pmcid_in,
    pmid_in,
    year_in,
)

_TAGGED = re.compile(r" {0,3}([A-Z]{4}|[A-Z]{2,4}(?= ))[ ]*-(?: (.*)|$)")
_PEOPLE = ("FAU", "AU", "CN")


def read_medline(name: str, text: str) -> Batch:
    # Appended to a file that didn't end its last line.
    text = re.sub(r"(?<=\S)(?=PMID- [0-9]+\n)", "\n", text)
    read = max(len(re.findall(rf"(?m)^ {{0,3}}{tag} *- ", text)) for tag in ("PMID", "TI "))
    records = [*_records(text)]
    found = [(f"line {line}", _work(fields)) for line, fields in records]
    # An article's last field is its source, and a book has none.
    *others, last = [fields for _, fields in records] or [{}]
    if not any("SO" in each for each in others) or last.keys() & {"SO", "BTI"}:
        return batch_of(name, "MEDLINE", read, found)
    if not text.endswith("\n"):
        found[-1] = found[-1][0], CUT_OFF
    return stopped_early(batch_of(name, "MEDLINE", read, found), MAY_BE_CUT_OFF)


def _records(text: str) -> Iterator[tuple[int, Fields]]:
    """An empty line may lie within a record. It ends one when an id or a title comes again."""
    start, record = 0, Fields()
    for line, block in _blocks(text):
        if record.keys() & block.keys() & {"PMID", "TI"} or ("PMID" in block and "TI" in record):
            yield start, record
            record = {}
        start = start if record else line
        for tag, values in block.items():
            record.setdefault(tag, []).extend(values)
    if record:
        yield start, record


def _blocks(text: str) -> Iterator[tuple[int, Fields]]:
    start, block, values = 0, Fields(), [""]
    for number, line in enumerate([*text.split("\n"), ""], 1):
        found = _TAGGED.match(line)
        if block and (not line.strip() or (found and found[1] == "PMID" and "PMID" in block)):
            yield start, block
            block = {}
        if found:
            start = start if block else number
            tag, value = found[1], found[2] or ""
            # Under one key, so that people and groups stay in order.
            values = block.setdefault("people" if tag in _PEOPLE else tag, [])
            values.append(f"{tag} {value}" if tag in _PEOPLE else value)
        elif block or line[:1].isspace():
            values[-1] += f" {line.strip()}"


def _work(fields: Fields) -> Work | str:
    if len(fields.get("TI", ())) > 1:
        return RUN_TOGETHER
    pmid, title = pmid_in(first_of(fields, "PMID")), first_of(fields, "TI", "TT")
    dois = [each for each in all_of(fields, "LID", "AID") if "[doi]" in each]
    return Work(
        id=pmid,
        title=title or first_of(fields, "BTI"),
        authors=_authors(all_of(fields, "people")),
        year=first_found(year_in, fields, "DP", "DEP"),
        journal=first_of(fields, "JT", "TA", *["BTI"] * bool(title)),
        volume=first_of(fields, "VI"),
        issue=first_of(fields, "IP"),
        pages=first_of(fields, "PG"),
        doi=doi_in(" ".join([*dois, *all_of(fields, "SO")])),
        pmid=pmid,
        pmcid=pmcid_in(first_of(fields, "PMC")),
        abstract=first_of(fields, "AB", "OAB"),
        types=distinct(all_of(fields, "PT")),
        keywords=distinct(each.replace("*", "") for each in all_of(fields, "MH", "OT")),
    )


def _authors(people: list[str]) -> tuple[str, ...]:
    """A full name is followed by its short form."""
    names, before = [], ""
    for tag, _, name in (each.partition(" ") for each in people):
        if (before, tag) != ("FAU", "AU"):
            names.append(plain(name) if tag == "CN" else author(name))
        before = tag
    return tuple(filter(None, names))
