"""Opens a site's file, and hands it to the reader for its format."""

import csv
import gzip
import io
from collections.abc import Iterator
from pathlib import Path

from vouchline_clinical.terms.site import rows, sssom, value_sets
from vouchline_clinical.terms.site.additions import Additions, RowError
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import text_of
from vouchline_shared.inputs.streams import DAMAGE, damaged

_DELIMITERS = "\t,;|"
_LINES_ABOVE_HEADER = 500


def add_file(additions: Additions, path: Path) -> None:
    text = _read_text(path)
    if text.lstrip().startswith(("{", "[")):
        value_sets.add_value_sets(additions, path, text)
        return
    lines = io.StringIO(text).readlines()
    header_at, delimiter, columns = _find_header(path, lines)
    reader: rows.RowReader | sssom.MappingReader
    line = header_at + 1
    try:
        if "subject_id" in columns:
            reader = sssom.MappingReader(additions, columns, lines[:header_at])
        else:
            reader = rows.RowReader(additions, columns)
        for offset, cells in _records(lines[header_at + 1 :], delimiter):
            line = header_at + 1 + offset
            if _column_names(cells) != columns:
                reader.add(_by_column(columns, cells))
    except RowError as error:
        raise InputError(f"{path}, line {line}: {error}") from None
    except csv.Error as error:
        raise InputError(
            f"{path}, after line {line}: a quotation mark is out of place ({error})"
        ) from None
    if isinstance(reader, sssom.MappingReader):
        reader.report(path)


def _read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
    except DAMAGE as error:
        raise InputError(f"{path}: {damaged(error)}") from None
    text = text_of(content)
    if "\0" in text:
        raise InputError(f"{path}: not a text file; save it as CSV in UTF-8")
    return text


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """Spreadsheets put titles above the header, and SSSOM puts its metadata there."""
    for at, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for delimiter in _DELIMITERS:
            columns = _column_names(line.split(delimiter))
            if len(columns) > 1 and {"concept", "subject_id"} & {*columns}:
                return at, delimiter, columns
    raise InputError(
        f"{path}: no header found. A table needs a 'concept' column and one more, SSSOM needs "
        "'subject_id', and a FHIR ValueSet must be JSON"
    )


def _column_names(cells: list[str]) -> list[str]:
    return ["_".join(cell.replace('"', "").replace("-", " ").lower().split()) for cell in cells]


def _records(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    for record in reader:
        cells = [" ".join(cell.split()) for cell in record]
        if any(cells) and not cells[0].startswith("#"):
            yield reader.line_num, cells


def _by_column(columns: list[str], cells: list[str]) -> dict[str, str]:
    if any(cells[len(columns) :]):
        raise RowError(
            "the row has more cells than the header; quote a cell that holds the delimiter"
        )
    return {column: cell for column, cell in zip(columns, cells, strict=False) if cell}
