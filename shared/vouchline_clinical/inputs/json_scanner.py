"""Walks JSON text of any length, holding one record at a time."""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from vouchline_shared.inputs import limits

_CHUNK = 64 * 1024
_SPACE = re.compile(r"[\s\ufeff]*")
# An error this near the end of the buffer may only mean that a token was cut in two.
_LONGEST_TOKEN = 16


class Scanner:
    """Raises JSONDecodeError, with `line` at the fault."""

    def __init__(self, start: str, text: TextIO, page: re.Pattern[str] | None) -> None:
        self._buffer, self._text, self._page = start, text, page
        self._position = 0
        self._decoder = json.JSONDecoder(strict=False)
        self.line = 1

    def records(self) -> Iterator[tuple[int, object]]:
        """Each value, or each member of an array or a page, with the line that it starts on."""
        while opening := self._peek():
            if len(self._buffer) - self._position < _CHUNK / 2:
                self._fill()
            if opening == "[":
                self._take("[")
                yield from self._members()
            elif self._page and (page := self._page.match(self._buffer, self._position)):
                self._advance(page.end())
                yield from self._members()
                self._rest_of_page()
            else:
                yield self.line, self._value()

    def _members(self) -> Iterator[tuple[int, object]]:
        while self._peek() != "]":
            yield self.line, self._value()
            if self._peek() != "]":
                self._take(",")
        self._take("]")

    def _rest_of_page(self) -> None:
        while self._peek() != "}":
            for separator in ",:":
                self._take(separator)
                self._value()
        self._take("}")

    def _value(self) -> object:
        self._peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._buffer) - _LONGEST_TOKEN
                if not ((near_end or error.msg.startswith("Unterminated")) and self._fill()):
                    self._advance(error.pos)
                    raise
            except RecursionError:
                raise limits.too_deep() from None
            except ValueError:
                raise json.JSONDecodeError(
                    "Too many digits", self._buffer, self._position
                ) from None
            else:
                if isinstance(value, dict) or end < len(self._buffer) or not self._fill():
                    self._advance(end)
                    return value

    def _peek(self) -> str:
        """The next character after any white space; empty at the end."""
        while space := _SPACE.match(self._buffer, self._position):
            self._advance(space.end())
            if self._position < len(self._buffer) or not self._fill():
                break
        return self._buffer[self._position : self._position + 1]

    def _take(self, character: str) -> None:
        if self._peek() != character:
            raise json.JSONDecodeError(f"Expecting '{character}'", self._buffer, self._position)
        self._position += 1

    def _advance(self, position: int) -> None:
        self.line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _fill(self) -> bool:
        """Doubles what is held, so a large record is scanned only a few times."""
        held = len(self._buffer) - self._position
        if held > limits.RECORD_BYTES:
            raise limits.too_large("the record", limits.RECORD_BYTES)
        more = self._text.read(min(max(held, _CHUNK), limits.RECORD_BYTES + 1 - held))
        if more:
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)
