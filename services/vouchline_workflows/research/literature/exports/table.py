"""Records in rows: CSV with any separator, and Excel."""

import csv
import re
from collections.abc import Iterable, Iterator

from vouchline_contracts.views.literature import Batch, Work
from vouchline_shared.errors import InputError
from vouchline_workflows.research.literature.exports.columns import (
    headings_in,
    known_among,
    work_in,
)
from vouchline_workflows.research.literature.exports.records import CUT_OFF, batch_of
from vouchline_workflows.research.tables import numbered_rows

_SEPARATORS = ",\t;|"
_MOST_PREAMBLE = 100
_NO_HEADINGS = (
    "it is not RIS, MEDLINE, PubMed XML or BibTeX, and no table with a column headed Title, DOI "
    "or PMID; export the records in one of these formats"
)
# A row's line, and its cells or why they can't be told apart.
_Row = tuple[int, list[str] | str]


def read_workbook(name: str, content: bytes) -> Batch:
    rows = numbered_rows(content)
    top = _top([cells for _, cells in rows[:_MOST_PREAMBLE]])[1]
    return _batch(name, "Excel", len(rows) - top, rows[top:])


def read_text_table(name: str, text: str) -> Batch:
    """Not by `numbered_rows`: in prose, a stray quote or a # at a line's start would hide rows."""
    csv.field_size_limit(2**24)
    lines = text.split("\n")
    samples = {sep: [_cells(line, sep) for line in lines[:_MOST_PREAMBLE]] for sep in _SEPARATORS}
    tops = {sep: _top(rows) for sep, rows in samples.items() if any(map(headings_in, rows))}
    if not tops:
        raise InputError(_NO_HEADINGS)
    separator = max(tops, key=lambda each: tops[each][0])
    top = tops[separator][1]
    rows = _rows(lines, top, separator, len(samples[separator][top]))
    read = _count("\n".join(lines[top:]), separator)
    return _batch(name, "TSV" if separator == "\t" else "CSV", read, rows)


def _top(rows: list[list[str]]) -> tuple[int, int]:
    """How many headings are known in the row that has most, and where it is."""
    known = [known_among(headings_in(row)) for row in rows]
    if not any(known):
        raise InputError(_NO_HEADINGS)
    best = max(known)
    return best, next(at for at, count in enumerate(known) if count >= min(best, 3))


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _count(text: str, separator: str) -> int:
    """The lines that hold anything, once line ends within quotes are left out."""
    edge = re.escape(separator) + r"\n"
    quoted = re.compile(rf'(?<![^{edge}]) *"((?:[^"]++|"")*+)"(?![^{edge}])')
    flat = quoted.sub(lambda found: "x" if found[1].strip() else "", text)
    return sum(bool(line.replace(separator, "").strip()) for line in flat.split("\n"))


def _rows(lines: list[str], at: int, separator: str, width: int) -> Iterator[_Row]:
    while at < len(lines):
        rest = (f"{lines[each]}\n" for each in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        row: list[str] | str
        try:
            row, taken = next(reader), reader.line_num
        except csv.Error:
            row, taken = _without_quoting(lines[at], separator, width), 1
            if (
                isinstance(row, str)
                and at + reader.line_num == len(lines)
                and lines[at].count(separator)
                and not _has_rows(lines[at + 1 :], separator, width)
            ):
                row, taken = CUT_OFF, reader.line_num
        if (
            taken > 1
            and isinstance(row, list)
            and _are_rows(lines[at : at + taken], separator, width)
        ):
            row, taken = lines[at].split(separator), 1
        if at + taken == len(lines) and isinstance(row, list) and 0 < len(row) < width and any(row):
            row = CUT_OFF
        if isinstance(row, str) or any(map(str.strip, row)):
            yield at + 1, row
        at += taken


def _without_quoting(line: str, separator: str, width: int) -> list[str] | str:
    """Web of Science quotes nothing, though a title may start with a quotation."""
    readings = [line.split(separator)]
    if line.count('"') % 2 == 0:
        readings.append(_cells(line, separator))
    return next((row for row in readings if len(row) == width), "a quote in it isn't closed")


def _has_rows(lines: list[str], separator: str, width: int) -> bool:
    return any(len(_cells(line, separator)) == width for line in lines)


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whole rows, which two stray quotes would make into one."""
    return width > 2 and all(line.count(separator) == width - 1 for line in lines)


def _batch(name: str, format: str, rows_counted: int, rows: Iterable[_Row]) -> Batch:
    found: list[tuple[str, Work | str]] = []
    headings: list[str] = []
    for line, row in rows:
        where = f"{'row' if format == 'Excel' else 'line'} {line}"
        if isinstance(row, str):
            found.append((where, row))
        elif (names := headings_in(row)) and (
            not headings or names == headings or known_among(names) > 2
        ):
            headings, rows_counted = names, rows_counted - 1
        elif any(map(str.strip, row[len(headings) :])):
            found.append((where, f"it has {len(row)} cells, under {len(headings)} headings"))
        elif len(row) == 1 and len(headings) > 2:
            found.append((where, f"it has one cell, under {len(headings)} headings"))
        else:
            found.append((where, work_in(headings, row)))
    return batch_of(name, format, rows_counted, found)
