"""RIS, in the dialects of the databases and reference managers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from vouchline_contracts.views.literature import Batch, Work
from vouchline_workflows.research.literature.exports.records import (
    CUT_OFF,
    MAY_BE_CUT_OFF,
    RUN_TOGETHER,
    Fields,
    all_of,
    batch_of,
    first_found,
    first_of,
    listed,
    page_range,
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

# What a type of reference says beyond "an article in a journal".
TYPES = {
    "ABST": "Abstract",
    "BOOK": "Book",
    "CHAP": "Book Chapter",
    "CONF": "Conference Proceedings",
    "CPAPER": "Conference Paper",
    "RPRT": "Report",
    "THES": "Thesis",
    "UNPB": "Unpublished Work",
}
_TAGGED = re.compile(r"[ \t]*([A-Z][A-Z0-9])([ \t]*)-(?:[ \t]+(.*)|(.*))")
_PUBMED = re.compile(r"pubmed|medline|\bnlm\b", re.I)
# A tag with its line's number, and the lines of its value.
_Entry = tuple[int, str, list[str]]


@dataclass
class Tagged:
    """A record's lines, under RIS's tags."""

    line: int
    fields: Fields = field(default_factory=dict)
    is_ended: bool = False


def read_ris(name: str, text: str) -> Batch:
    # Appended to a file that didn't end its last line.
    text = re.sub(r"(?m)^(ER +- *)(?=[A-Z][A-Z0-9] +- )", "\\1\n", text)
    spacing = re.search(r"(?m)^[ \t]*(?:TY|ER)([ \t]*)-", text)
    lines = [_split(line, spacing[1] if spacing else "  ") for line in text.split("\n")]
    return read_tagged(name, "RIS", lines)


def read_tagged(name: str, format: str, lines: list[tuple[str, str]]) -> Batch:
    """Takes each line's tag and value. A line without a tag goes on from the one before."""
    outline = "".join({"TY": "<", "ER": ">"}.get(tag, ".") for tag, _ in lines if tag)
    read = sum(max(each.count("<"), 1) for each in outline.split(">") if each)
    records = [*_records(lines)]
    # An export may name its database only once.
    sources = [each for record in records for each in all_of(record.fields, "DB", "DP")]
    if sources and all(map(_PUBMED.search, sources)):
        for record in records:
            record.fields.setdefault("DB", ["PubMed"])
    found = [(f"line {each.line}", _work_or_cause(each.fields)) for each in records]
    if not records or records[-1].is_ended or (len(records) > 1 and ">" not in outline):
        return batch_of(name, format, read, found)
    if any(lines[-1]):
        found[-1] = found[-1][0], CUT_OFF
    return stopped_early(batch_of(name, format, read, found), MAY_BE_CUT_OFF)


def _split(line: str, spacing: str) -> tuple[str, str]:
    """A wrapped line that starts with "IL-6" or "CI - 1.2" has no tag."""
    if line.strip() == "ER":
        return "ER", ""
    if not (found := _TAGGED.fullmatch(line)):
        return "", line.strip()
    tag, gap, value = found[1], found[2], (found[3] or found[4] or "").strip()
    is_boundary = (tag == "ER" and not value) or (tag == "TY" and value.isalpha())
    is_spaced = gap == spacing or len(gap) > 1 or bool(gap and tag in ("TI", "T1", "AU", "PY"))
    return (
        (tag, value) if is_boundary or (is_spaced and (gap or not found[4])) else ("", line.strip())
    )


def _records(lines: list[tuple[str, str]]) -> Iterator[Tagged]:
    block: list[_Entry] = []
    for number, (tag, value) in enumerate(lines, 1):
        if tag == "ER":
            yield from _parted(block, is_ended=True)
            block = []
        elif tag:
            block.append((number, tag, [value]))
        elif block and value:
            block[-1][2].append(value)
    yield from _parted(block, is_ended=False)


def _parted(block: list[_Entry], is_ended: bool) -> Iterator[Tagged]:
    """What stands before an `ER` is one record, wherever its `TY` is, unless an `ER` is missing."""
    tags = [tag for _, tag, _ in block]
    types = [at for at, tag in enumerate(tags) if tag == "TY"]
    leading = {*tags[: types[0]]} if types else set()
    starts = {0, len(block)}
    for earlier, start in pairwise(types):
        # Each record opens with the tags that the first one has before its type.
        while start - 1 > earlier and tags[start - 1] in leading:
            start -= 1
            if tags[start] == tags[0] != tags[start - 1]:
                break
        starts.add(start)
    # A record with neither a type nor an end is told by the next one's title.
    if types and leading & {"TI", "T1"} & {*tags[types[0] : sorted(starts)[1]]}:
        starts = {0, len(block), *types}
    for start, end in pairwise(sorted(starts)):
        record = Tagged(block[start][0], is_ended=is_ended and end == len(block))
        for _, tag, value in block[start:end]:
            record.fields.setdefault(tag, []).append("\n".join(value))
        yield record


def _work_or_cause(fields: Fields) -> Work | str:
    def repeats(*tags: str) -> bool:
        return any(len(all_of(fields, tag)) > 1 for tag in tags)

    return (
        RUN_TOGETHER
        if repeats("TI", "T1") and repeats("PY", "Y1", "VL", "DO", "ID")
        else _work(fields)
    )


def _work(fields: Fields) -> Work:
    title, pmid = first_of(fields, "TI", "T1", "CT"), _pmid(fields)
    people = all_of(fields, "AU") or all_of(fields, "A1")
    kinds = all_of(fields, "PT") or all_of(fields, "M3")
    kind = TYPES.get(first_of(fields, "TY").upper(), "")
    summary = all_of(fields, "AB") or all_of(fields, "N2")
    return Work(
        id=first_of(fields, "ID", "AN") or pmid or first_of(fields, "U2"),
        title=title or first_of(fields, "BT", "ST", "TT"),
        authors=tuple(filter(None, (author(name) for each in people for name in _names(each)))),
        year=first_found(year_in, fields, "PY", "Y1", "DA", "YR"),
        journal=first_of(fields, "JF", "T2", "JO", "JA", "J2", "J1", "JI", *["BT"] * bool(title)),
        volume=first_of(fields, "VL"),
        issue=first_of(fields, "IS", "CP"),
        pages=page_range(first_of(fields, "SP", "C7"), first_of(fields, "EP")),
        doi=first_found(doi_in, fields, "DO", "DI", "L3", "M3", "UR", "L2", "LK", "L1")
        or _noted_doi(fields),
        pmid=pmid,
        pmcid=first_found(pmcid_in, fields, "C2", "PM", "UR", "L2") or "",
        abstract=plain(" ".join(dict.fromkeys(summary))),
        types=listed(each for each in kinds if not doi_in(each)) or listed([kind]),
        keywords=listed(all_of(fields, "KW")),
    )


def _names(value: str) -> list[str]:
    return [name for line in value.split("\n") for name in plain(line).split(";")]


def _noted_doi(fields: Fields) -> str:
    """Only at a line's start: further on, notes cite errata and references."""
    notes = "\n".join(all_of(fields, "N1"))
    found = re.search(r"(?im)^(?:doi:? *)?10\.\S+(?= *$| \[doi\])", notes)
    return doi_in(found[0]) if found and not re.search(r"(?i)references|erratum", notes) else ""


def _pmid(fields: Fields) -> str:
    """No tag is meant for it, so a bare number counts only where its source is known."""
    source = " ".join(all_of(fields, "DB", "DP"))
    tags = ["PM"]
    if "embase" in source.lower():
        tags += ["C5"]
    elif "scopus" in source.lower():
        tags += ["C2"]
    elif _PUBMED.search(source) or (not source and first_found(pmcid_in, fields, "C2")):
        tags += ["AN"]
    if "ovid medline" in source.lower():
        tags += ["ID"]
    named = re.search(
        r"(?:PUBMED |PMID:? ?|pubmed\.ncbi\.nlm\.nih\.gov/|nih\.gov/pubmed/)([1-9][0-9]{0,8})\b",
        " ".join(all_of(fields, "C3", "AN", "UR", "L2")),
    )
    return first_found(pmid_in, fields, *tags) or (named[1] if named else _noted_pmid(fields))


def _noted_pmid(fields: Fields) -> str:
    """A note that cites another paper gives that paper's number."""
    for note in all_of(fields, "U2", "N1", "U1", "C2", "M1"):
        own = re.split(r"(?i)references|erratum|(?:comment|retraction|update) (?:in|on|of)", note)[
            0
        ]
        if found := re.search(r"(?i)\b(?:PMID|PubMed ID):? *([1-9][0-9]{0,8})\b", own):
            return found[1]
    return ""
