"""Reads the records of a JSON file one at a time, however the file lays them out."""

import json
import re
from collections.abc import Iterator
from itertools import chain, count
from typing import TextIO

import ijson
import orjson

from vouchline_shared.errors import InputError
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.files import Document
from vouchline_shared.inputs.items import Item, Rejection

# Stricter than a first bracket: a note may well start with "[**2148-10-01**]".
_START = re.compile(r'\{\s*("|\}|$)|\[\s*(\{|\]\s*$|$)')
_LATER_LINE = re.compile(r'^\{\s*".*\}\s*$', re.MULTILINE)
_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SPACE = re.compile(r"\s*")
_PAGE_LINE = 16 * limits.MEGABYTE


def is_json(document: Document) -> bool:
    """A file named as JSON counts if it holds any, so a spoiled first line costs that line only."""
    named_so = document.origin.plain_name.suffix.lower() in _SUFFIXES
    return bool(_START.match(document.head)) or (
        named_so and bool(re.search(r'\{\s*["\'\w]|^$', document.head))
    )


def read_json(document: Document, page_key: str | None = None) -> Iterator[Item | Rejection]:
    """Yields each object of a document, an array or JSON Lines.

    An object that opens with a list under `page_key` may be of any size: that list is streamed.
    """
    where, text = document.origin.where, document.text
    if re.match(r"\[\s*(\{|\]|$)", document.head):
        yield from _streamed(where, "", text, "item")
        return
    paged = page_key and re.match(rf'\{{[^\[{{]*"{page_key}"\s*:\s*\[', document.head)
    start = _opening_lines(text, _PAGE_LINE if paged else limits.RECORD_BYTES)
    if _is_line_by_line(start, document):
        yield from _lines(where, start, text)
    elif paged:
        yield from _streamed(where, "".join(start), text, f"{page_key}.item")
    else:
        room = limits.RECORD_BYTES - sum(map(len, start))
        rest = text.read(max(room + 1, 0))
        if len(rest) > room:
            raise limits.too_large("the JSON document", limits.RECORD_BYTES)
        yield from _documents(where, "".join([*start, rest]))


def _opening_lines(text: TextIO, limit: int) -> list[str]:
    """Up to and including the first line that isn't blank."""
    blank, room = 0, limit + 1
    while (line := text.readline(room)).isspace():
        blank += line.endswith("\n")
        room -= len(line)
        if not room:
            raise limits.too_large("the JSON document", limit)
    return ["\n" * blank, line]


def _is_line_by_line(start: list[str], document: Document) -> bool:
    line = start[-1]
    if not line.endswith("\n"):
        return False
    opens_document = line.rstrip().endswith(("{", "[", ","))
    if line.rstrip().endswith("}") and line.count("{") == line.count("}"):
        return True
    by_name = document.origin.plain_name.suffix.lower() in (".jsonl", ".ndjson")
    return not opens_document and (by_name or _is_valid(line) or _later_line_is_valid(document))


def _later_line_is_valid(document: Document) -> bool:
    return any(map(_is_valid, _LATER_LINE.findall(document.head)))


def _is_valid(line: str) -> bool:
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError:
        return False
    return True


def _lines(where: str, start: list[str], text: TextIO) -> Iterator[Item | Rejection]:
    lines = chain(start[1:], iter(lambda: text.readline(limits.RECORD_BYTES + 1), ""))
    for number in count(len(start[0]) + 1):
        place = f"{where}, line {number}"
        try:
            line = next(lines, None)
            if line is None:
                return
            if len(line) > limits.RECORD_BYTES:
                while line and not line.endswith("\n"):
                    line = text.readline(limits.MEGABYTE)
                yield Rejection(place, str(limits.too_large("the line", limits.RECORD_BYTES)))
            # Files joined end to end keep their byte-order marks.
            elif line := line.lstrip("\ufeff").rstrip():
                value = orjson.loads(line)
                shallow = line.count("{") + line.count("[") <= limits.NESTING
                yield (
                    Item(place, value)
                    if shallow and isinstance(value, dict)
                    else _checked(place, value)
                )
        except orjson.JSONDecodeError as error:
            yield Rejection(place, f"column {error.colno}: {_invalid(error)}")
        except InputError as error:
            yield Rejection(place, str(error))
            return


def _documents(where: str, text: str) -> Iterator[Item | Rejection]:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        yield from _one_after_another(where, text)
    else:
        yield _checked(where, value)


def _one_after_another(where: str, text: str) -> Iterator[Item | Rejection]:
    """Indented objects with nothing between them, as jq and cat write them."""
    decoder, position, line = json.JSONDecoder(strict=False), 0, 1
    counted = 0
    while (space := _SPACE.match(text, position)) and (position := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            place = f"{where}, line {error.lineno}"
            yield Rejection(place, f"column {error.colno}: {_invalid(error)}")
            return
        except (RecursionError, ValueError):
            raise limits.too_deep() from None
        yield _checked(f"{where}, line {line}", value)


def _streamed(where: str, start: str, text: TextIO, prefix: str) -> Iterator[Item | Rejection]:
    source = _Utf8(start, text)
    number = 1
    try:
        for value in ijson.items(source, prefix, use_float=True, multiple_values=True):
            yield _checked(f"{where}, record {number}", value)
            number += 1
            source.pending = 0
    except (ijson.JSONError, UnicodeError):
        why = "the JSON is cut off or not valid here, so nothing after it could be read"
        yield Rejection(f"{where}, record {number}", why)
    except InputError as error:
        yield Rejection(f"{where}, record {number}", str(error))


class _Utf8:
    """Feeds ijson, and stops it from gathering one endless record."""

    def __init__(self, start: str, text: TextIO) -> None:
        self._start, self._text = start, text
        self._position = 0
        self.pending = 0

    def read(self, size: int) -> bytes:
        chunk = self._start[self._position : self._position + size] or self._text.read(size)
        self._position += len(chunk)
        self.pending += len(chunk)
        if self.pending > limits.RECORD_BYTES:
            raise limits.too_large("the record", limits.RECORD_BYTES)
        return chunk.encode()


def _checked(where: str, value: object) -> Item | Rejection:
    if not isinstance(value, dict):
        return Rejection(where, "expected a JSON object here")
    try:
        limits.check_nesting(value)
    except InputError as error:
        return Rejection(where, str(error))
    return Item(where, value)


def _invalid(error: json.JSONDecodeError) -> str:
    if re.search("depth|recursion", error.msg):
        return str(limits.too_deep())
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return "the JSON is cut off"
    return f"not valid JSON ({error.msg[:1].lower()}{error.msg[1:]})"
