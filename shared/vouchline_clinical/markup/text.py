"""Plain text that remembers where in the source each piece of it stood."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import NamedTuple

Span = tuple[int, int]


class _Piece(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class Flattened:
    text: str
    # Piece by piece, in order. What only stands for layout, such as "## ", is in neither.
    shown: list[_Piece]
    sources: list[_Piece]

    def source_span(self, span: Span) -> Span:
        return _carried(span, self.shown, self.sources) or _nearest(span, self.shown, self.sources)

    def text_span(self, source_span: Span) -> Span | None:
        """None when nothing of it is shown."""
        return _carried(source_span, self.sources, self.shown)


def _carried(span: Span, here: list[_Piece], there: list[_Piece]) -> Span | None:
    first = bisect_right(here, span[0], key=lambda piece: piece.end)
    last = bisect_left(here, span[1], key=lambda piece: piece.start) - 1
    if first > last:
        return None

    def is_verbatim(at: int) -> bool:
        return here[at].end - here[at].start == there[at].end - there[at].start

    into = max(0, span[0] - here[first].start) if is_verbatim(first) else 0
    short = max(0, here[last].end - span[1]) if is_verbatim(last) else 0
    return there[first].start + into, there[last].end - short


def _nearest(span: Span, here: list[_Piece], there: list[_Piece]) -> Span:
    at = min(bisect_right(here, span[0], key=lambda piece: piece.end), len(here) - 1)
    return (there[at].start, there[at].end) if there else (0, 0)


class Writer:
    """Holds back spaces, separators and line ends until something follows them."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._length = 0
        self._shown: list[_Piece] = []
        self._sources: list[_Piece] = []
        self._gap = ""
        self._struck = False
        # What the next line begins with: "## " or "- ".
        self.prefix = ""

    def write(self, text: str, source: Span, struck: bool) -> None:
        if not struck or self._gap not in ("", " "):
            self._end_striking()
        self._fill_gap()
        if struck and not self._struck:
            self._add("~~")
            self._struck = True
        self._shown.append(_Piece(self._length, self._length + len(text)))
        self._sources.append(_Piece(*source))
        self._add(text)

    def mark(self, text: str) -> None:
        """Layout, such as a cell's edge."""
        self._end_striking()
        self._gap = self._gap if "\n" in self._gap else " "
        self._fill_gap()
        self._add(text)
        self._gap = " "

    def colon(self) -> None:
        if not self._starts_line() and self._parts[-1][-1] not in ":|":
            self._end_striking()
            self._add(":")
        self.space()

    def space(self) -> None:
        self._gap = self._gap or " "

    def separate(self) -> None:
        """In place of a line end, where all must stay on one line."""
        if not self._starts_line():
            self._gap = " " if self._parts[-1][-1] in ".,;:|" else "; "

    def end_line(self, even_if_empty: bool = False) -> None:
        is_second = "\n" in self._gap and (even_if_empty or self._gap == "\n\n")
        self._gap = "\n\n" if is_second else "\n"

    def rejoin(self) -> None:
        """Takes back a line end."""
        self._gap = " "

    def finished(self) -> Flattened:
        self._end_striking()
        text = "".join(self._parts) if self._shown else ""
        return Flattened(text, self._shown, self._sources)

    def _starts_line(self) -> bool:
        return "\n" in self._gap or not self._parts

    def _fill_gap(self) -> None:
        self._add((self._gap if self._parts else "") + self.prefix)
        self._gap = self.prefix = ""

    def _end_striking(self) -> None:
        if self._struck:
            self._add("~~")
            self._struck = False

    def _add(self, text: str) -> None:
        if text:
            self._parts.append(text)
            self._length += len(text)
