"""Reads a table as people save one: from Excel, with any separator, under a title."""

import csv
import gzip
import io
import re
import warnings
import zlib
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import text_of

MOST_BYTES = 2**30
_SEPARATORS = "\t,;|"
_SAMPLED_LINES = 200
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[str]]
    # Each row's number in the file.
    lines: list[int]


def unpacked(content: bytes) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError("it is cut off or damaged; copy or download it again") from None
    if len(content) > MOST_BYTES:
        raise InputError("it unpacks to more than 1 GB")
    return content


def read_table(content: bytes) -> Table:
    """Messages go on from the file's name."""
    rows = numbered_rows(content)
    if len(rows) < 2:
        raise InputError("it has no rows below a heading")
    width = Counter(_filled(row) for _, row in rows[:_SAMPLED_LINES]).most_common(1)[0][0]
    if width < 2 and any(_filled(row) > 1 for _, row in rows[:_SAMPLED_LINES]):
        width = 2
    first = next(
        i for i, (_, row) in enumerate(rows) if _may_be_headings(row, width, rows[i + 1 : i + 2])
    )
    (_, headings), *body = rows[first:]
    # A note below the table, and headings that were pasted in again.
    while len(body) > 1 and _filled(body[-1][1]) == 1 < width and _stands_apart(body):
        body.pop()
    body = [each for each in body if each[1] != headings]
    if not body:
        raise InputError("it has no rows below a heading")
    if all(len(row) == len(headings) + 1 and row[-1] for _, row in body):
        headings = ["", *headings]  # R leaves out the heading of its row names.
    for line, row in body:
        if any(row[len(headings) :]):
            raise InputError(f"line {line} has {len(row)} cells, under {len(headings)} headings")
        row += [""] * (len(headings) - len(row))
    used = [i for i, name in enumerate(headings) if name or any(row[i] for _, row in body)]
    cells = [row if len(used) == len(row) else [row[i] for i in used] for _, row in body]
    return Table([headings[i] for i in used], cells, [line for line, _ in body])


def numbered_rows(content: bytes) -> list[tuple[int, list[str]]]:
    """Without empty ones and comments, and with each cell stripped."""
    content = unpacked(content)
    if content.startswith(_OLD_EXCEL):
        raise InputError("it is in Excel's old format; save it as .xlsx or CSV")
    rows = _from_excel(content) if content.startswith(b"PK\x03\x04") else _from_text(content)
    stripped = ((line, [*map(str.strip, row)]) for line, row in enumerate(rows, 1))
    return [(line, row) for line, row in stripped if any(row)]


def _from_text(content: bytes) -> list[list[str]]:
    text = text_of(content).replace("\u200b", "")
    if "\0" in text[:4096]:
        raise InputError("it is no text table, and no .xlsx file")
    lines = [_uncommented(each) for each in text.split("\n")]
    sample = [each for each in lines if each.strip()][:_SAMPLED_LINES]
    try:
        separator = max(_SEPARATORS, key=lambda each: _fit(sample, each))
        if not _fit(sample, separator)[0]:
            lines, separator = [" ".join(each.split()) for each in lines], " "
        csv.field_size_limit(2**24)
        return list(
            csv.reader((f"{e}\n" for e in lines), delimiter=separator, skipinitialspace=True)
        )
    except csv.Error as error:
        raise InputError(f"it can't be read as a table: {error}") from None


def _uncommented(line: str) -> str:
    """`#SampleID` heads a column, and `# made by…` doesn't."""
    if re.fullmatch(r'"?sep=."?', line) or re.match(r'"?#(?:[#!\s]|[^\t,;]*$)', line):
        return ""
    return line


def _fit(lines: list[str], separator: str) -> tuple[int, bool, int]:
    """How many lines agree on a width. Commas lose a tie, since they may be in numbers."""
    widths = Counter(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    width, agreeing = max(
        ((w, n) for w, n in widths.items() if w > 1), key=lambda e: e[1], default=(0, 0)
    )
    return agreeing, separator != ",", width


def _from_excel(content: bytes) -> list[list[str]]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {}
            for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
                sheet.reset_dimensions()
                sheets[sheet.title] = [[*map(_cell, row)] for row in sheet.values]
    except Exception:  # Its parsers raise errors of many kinds.
        raise InputError("it is a zip file, but no workbook that can be read") from None
    tables = {k: rows for k, rows in sheets.items() if sum(_filled(row) > 1 for row in rows) > 1}
    if len(tables) > 1:
        raise InputError(f"it has several tables ({', '.join(tables)}); save the one that you mean")
    rows = next(iter(tables.values()), [])
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _may_be_headings(row: list[str], width: int, following: list[tuple[int, list[str]]]) -> bool:
    filled = _filled(row)
    is_short = bool(following) and len(following[0][1]) == len(row) + 1 and filled > 1
    return filled >= width or (filled == width - 1 and (is_short or (not row[0] and bool(row[-1]))))


def _stands_apart(body: list[tuple[int, list[str]]]) -> bool:
    """After an empty line, or a sentence."""
    return body[-1][0] > body[-2][0] + 1 or " ".join(body[-1][1]).strip().count(" ") > 1
