"""Reads the records of a JSON file one at a time, however the file lays them out."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, count
from typing import TextIO

import orjson

from vouchline_clinical.inputs.files import Document
from vouchline_clinical.inputs.json_scanner import Scanner
from vouchline_shared.errors import InputError
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.items import Item, Rejection

# Takes the place and the text of a line that isn't valid JSON.
OnDamage = Callable[[str, str], None]

# Stricter than a first bracket: a note may well start with "[**2148-10-01**]".
_START = re.compile(r'\{\s*("|\}|$)|\[\s*(\{|\]\s*$|$)')
_OBJECT_LINE = re.compile(r'^\{\s*".*\}\s*$', re.MULTILINE)
_LINE_SUFFIXES = (".jsonl", ".ndjson")
# A longer first line is taken for a whole export written without line breaks.
_LONGEST_FIRST_LINE = 16 * limits.MEGABYTE


def is_json(document: Document) -> bool:
    """A file named as JSON counts if it holds any, so a spoiled first line costs that line only."""
    named_so = document.origin.plain_name.suffix.lower() in (".json", *_LINE_SUFFIXES)
    return bool(_START.match(document.head)) or (
        named_so and bool(re.search(r'\{\s*["\'\w]|^$', document.head))
    )


def read_json(
    document: Document, page_key: str | None = None, on_damage: OnDamage = lambda *_: None
) -> Iterator[Item | Rejection]:
    """Yields each object of a document, an array or JSON Lines.

    An object that opens with a list under `page_key` may be of any size: that list is streamed.
    """
    where, text = document.origin.where, document.text
    blank = 0
    while (first := text.readline(_LONGEST_FIRST_LINE)).isspace():
        blank += first.endswith("\n")
    if _is_line_by_line(first, document):
        return _lines(where, first, blank + 1, text, on_damage)
    page = re.compile(rf'\{{[^\[{{}}]*"{page_key}"\s*:\s*\[') if page_key else None
    scanner = Scanner(first, text, page)
    scanner.line += blank
    return _scanned(where, scanner)


def _is_line_by_line(first: str, document: Document) -> bool:
    if first.lstrip().startswith("[") or not first.endswith("\n"):
        return False
    if document.origin.plain_name.suffix.lower() in _LINE_SUFFIXES:
        return first.strip() != "{"
    return any(map(_is_valid, chain([first], _later_lines(first, document.head))))


def _later_lines(first: str, head: str) -> list[str]:
    """They show JSON Lines whose first line is spoiled, unless that line opens a list of them."""
    return [] if first.rstrip().endswith(("[", "{", ":", ",")) else _OBJECT_LINE.findall(head)


def _is_valid(line: str) -> bool:
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError:
        return False
    return True


def _lines(
    where: str, first: str, start: int, text: TextIO, on_damage: OnDamage
) -> Iterator[Item | Rejection]:
    lines = chain([first], iter(lambda: text.readline(limits.RECORD_BYTES + 1), ""))
    for number in count(start):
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
            elif written := line.lstrip("\ufeff").rstrip():
                yield _checked(place, orjson.loads(written))
        except orjson.JSONDecodeError as error:
            on_damage(place, line or "")
            yield Rejection(place, _invalid(error))
        except InputError as error:
            yield Rejection(place, str(error))
            return


def _scanned(where: str, scanner: Scanner) -> Iterator[Item | Rejection]:
    number = 1

    def place(line: int) -> str:
        record = f", record {number}" if number > 1 else ""
        return where + (f", line {line}" if line > 1 else "") + record

    try:
        for line, value in scanner.records():
            yield _checked(place(line), value)
            number += 1
    except json.JSONDecodeError as error:
        yield Rejection(place(scanner.line), f"{_invalid(error)}; nothing after this was read")
    except InputError as error:
        yield Rejection(place(scanner.line), str(error))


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
    if error.doc.startswith(("```", "//", "/*", "#"), error.pos):
        return "not valid JSON (remove the comment or code fence)"
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return "the JSON is cut off"
    return f"not valid JSON ({error.msg[:1].lower()}{error.msg[1:]})"
