"""Lays an HTML note out as lines of plain text, much as a browser shows it."""

import html
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from vouchline_clinical.markup.styles import Styles
from vouchline_clinical.markup.text import Flattened, Writer
from vouchline_clinical.markup.tokens import ENTITY, Token, tokens


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_TITLES = _tags("h1 h2 h3 h4 h5 h6 caption legend")
_CELLS = _tags("td th")
_LISTS = _tags("ul ol menu")
_ONE_LINE = _TITLES | _CELLS | _tags("dt dd")
_BLOCKS = _ONE_LINE | _LISTS | _tags(
    "address article aside blockquote body center details dialog div dl fieldset figcaption figure "
    "footer form header hr li main nav p pre section summary table tbody tfoot thead tr"
)  # fmt: skip
_EMPTY = _tags("area base br col embed hr img input link meta param source track wbr")
_UNSHOWN = _tags("script style title template datalist")
# These outlast the paragraph in which they open.
_STRIKING = _tags("s del strike")
# For a tag that opens: the open elements that it ends, and those beyond which it doesn't look.
_ENDS = {
    "li": (_tags("li"), _LISTS | _CELLS),
    "tr": (_tags("tr caption"), _tags("table")),
    **dict.fromkeys(_CELLS, (_CELLS, _tags("table"))),
    **dict.fromkeys(("dt", "dd"), (_tags("dt dd"), _CELLS | {"dl"})),
    **dict.fromkeys(("option", "optgroup"), (_tags("option"), _tags("select"))),
}
_PIECE = re.compile(rf"{ENTITY.pattern}|\r\n|\s|[^\s&]+|&")
_INVISIBLE = re.compile("[\xad\u200b-\u200d\u2060\ufeff]")
_BLANK = "___"
# So that the text can't grow faster than its source.
_MOST_COLUMNS, _DEEPEST_LIST = 40, 8


@dataclass
class _Element:
    token: Token
    struck: bool = False
    preformatted: bool = False
    unshown: bool = False
    one_line: bool = False
    # Whether a form field has shown an answer.
    answered: bool = False
    # Of a table: the row and column that it has reached, and the last row of each tall cell.
    row: int = 0
    column: int = 0
    tall_cells: dict[int, int] = field(default_factory=dict)


def opens_with_a_tag(note: str) -> bool:
    """A note that is sent by itself has no content type to say that it is HTML."""
    return bool(re.match(r"(?i)\s*<(?:!doctype|html|body|div|p|table|[ou]l|h\d|form)[\s>]", note))


def flatten(source: str) -> Flattened:
    found = tokens(source)
    sheets = [
        source[text.start : text.end]
        for before, text in pairwise(found)
        if (before.kind, before.tag) == ("start", "style")
    ]
    layout = _Layout(source, Styles(sheets))
    for token in found:
        layout.take(token)
    return layout.finished()


class _Layout:
    def __init__(self, source: str, styles: Styles) -> None:
        self._source = source
        self._styles = styles
        self._out = Writer()
        self._open = [_Element(Token("start", 0, 0))]
        self._depths: dict[str, list[int]] = defaultdict(list)
        self._striking: Counter[str] = Counter()
        self._follows = ""

    def take(self, token: Token) -> None:
        if token.kind == "start":
            self._start(token)
        elif token.kind == "end":
            self._end(token.tag)
        else:
            self._text(token)

    def finished(self) -> Flattened:
        self._close_to(1)
        return self._out.finished()

    def _innermost(self, *tags: str) -> int:
        """Its depth, or 0 when none of them is open."""
        return max((self._depths[tag][-1] for tag in tags if self._depths[tag]), default=0)

    def _close_within(self, tags: frozenset[str], limits: frozenset[str]) -> None:
        if (depth := self._innermost(*tags)) > self._innermost(*limits):
            self._close_to(depth)

    def _start(self, token: Token) -> None:
        tag = token.tag
        self._close_within(_tags("title"), frozenset())
        if tag in _BLOCKS:
            self._close_within(_tags("p"), _CELLS)
        if tag in _ENDS:
            self._close_within(*_ENDS[tag])
        if tag in _CELLS and self._innermost("tr") <= self._innermost("table"):
            self._start(Token("start", token.start, token.start, "tr"))
        outer = self._open[-1]
        is_chosen = tag == "option" and "selected" in token.attributes
        element = _Element(
            token,
            outer.struck or "hidden" in token.attributes or self._styles.give("struck", token),
            outer.preformatted
            or tag in ("pre", "textarea")
            or self._styles.give("preformatted", token),
            (outer.unshown and not is_chosen) or tag in _UNSHOWN or tag == "select",
            (outer.one_line and tag != "table") or tag in _ONE_LINE,
        )
        if is_chosen or not outer.unshown:
            self._begin(element, outer)
        if tag not in _EMPTY:
            self._striking[tag] += tag in _STRIKING
            self._depths[tag].append(len(self._open))
            self._open.append(element)

    def _begin(self, element: _Element, outer: _Element) -> None:
        token, out = element.token, self._out
        if token.tag in _CELLS:
            self._begin_cell(token)
        elif token.tag == "dd" and self._follows in ("dt", "dd"):
            out.rejoin()
            out.separate()
        elif token.tag == "table" and outer.one_line:
            # A table in a table: its rows get lines of their own.
            out.mark("|" if self._innermost(*_CELLS) else _BLANK)
            out.end_line()
        elif token.tag in _BLOCKS:
            self._break(outer)
        elif token.tag == "br":
            self._line_end(outer)
        elif token.tag == "option":
            out.space()
        elif shown := _stands_for(token):
            self._write_apart(shown, element)
        elif token.tag == "sup":
            self._write("^", token.start, token.end, element)
        if token.tag == "tr":
            table = self._open[self._innermost("table")]
            table.row, table.column = table.row + 1, 0
        elif token.tag in _TITLES and not outer.one_line:
            out.prefix = "## "
        elif token.tag == "li" and not outer.one_line:
            depth = sum(len(self._depths[tag]) for tag in _LISTS)
            out.prefix = "  " * min(depth - 1, _DEEPEST_LIST) + "- "
        if token.tag in _BLOCKS:
            self._follows = ""

    def _begin_cell(self, token: Token) -> None:
        table = self._open[self._innermost("table")]
        if not table.column:
            self._out.mark("|")
        while table.tall_cells.get(table.column, 0) >= table.row:
            self._out.mark("|")
            table.column += 1
        first, table.column = table.column, table.column + _span(token, "colspan")
        for column in range(first, min(table.column, _MOST_COLUMNS)):
            table.tall_cells[column] = table.row + _span(token, "rowspan") - 1

    def _end(self, tag: str) -> None:
        self._striking[tag] = max(0, self._striking[tag] - 1)
        # A stray end tag doesn't reach out of its cell.
        in_table = tag in ("table", "tbody", "thead", "tfoot", "tr", *_CELLS)
        limits = _tags("table") - {tag} if in_table else _CELLS
        self._close_within(_TITLES if tag in _TITLES else frozenset({tag}), limits)

    def _close_to(self, depth: int) -> None:
        while len(self._open) > depth:
            element = self._open.pop()
            self._depths[element.token.tag].pop()
            if not self._open[-1].unshown:
                self._finish(element, self._open[-1])

    def _finish(self, element: _Element, outer: _Element) -> None:
        tag, out = element.token.tag, self._out
        if tag in _CELLS:
            for _ in range(_span(element.token, "colspan")):
                out.mark("|")
        elif tag in ("select", "textarea"):
            if not element.answered:
                self._write_apart(_BLANK, element)
            out.space()
        elif tag in _BLOCKS:
            if tag == "dt" or (tag in _TITLES and outer.one_line):
                out.colon()
            if tag in _TITLES or tag == "li":
                out.prefix = ""
            self._break(outer)
            self._follows = tag

    def _break(self, within: _Element) -> None:
        if within.one_line:
            self._out.separate()
        else:
            self._out.end_line()

    def _line_end(self, within: _Element) -> None:
        if within.one_line:
            self._out.space()
        else:
            self._out.end_line(even_if_empty=True)

    def _text(self, token: Token) -> None:
        element = self._open[-1]
        if token.kind == "unparsed":
            element = _Element(token, struck=True)
        if element.unshown:
            return
        for piece in _PIECE.finditer(self._source, token.start, token.end):
            text = _INVISIBLE.sub("", html.unescape(piece[0]))
            if element.preformatted and text in ("\n", "\r\n", "\r"):
                self._line_end(element)
            elif text.isspace() and (element.one_line or not element.preformatted):
                self._out.space()
            elif text:
                self._write(text, *piece.span(), element)

    def _write_apart(self, text: str, element: _Element) -> None:
        self._out.space()
        self._write(text, element.token.start, element.token.end, element)
        self._out.space()

    def _write(self, text: str, start: int, end: int, element: _Element) -> None:
        if field_depth := self._innermost("select", "textarea"):
            self._open[field_depth].answered = True
        struck = element.struck or any(self._striking[tag] for tag in _STRIKING)
        # A bar in a cell would pass for its edge.
        self._out.write(text.replace("|", "¦") if element.one_line else text, (start, end), struck)


def _stands_for(token: Token) -> str:
    """What a form field or a picture shows. A picture may be of a box, ticked or not."""
    attributes = token.attributes
    kind = attributes.get("type", "").strip().lower() if token.tag == "input" else None
    if kind in ("checkbox", "radio"):
        return "[x]" if "checked" in attributes else "[ ]"
    if "aria-checked" in attributes:
        return "[x]" if attributes["aria-checked"] == "true" else "[ ]"
    if token.tag == "img":
        return f"[{' '.join(attributes.get('alt', '').split()) or 'image'}]"
    if kind in (None, "hidden", "submit", "reset", "button", "image"):
        return ""
    return " ".join(attributes.get("value", "").split()) or _BLANK


def _span(cell: Token, name: str) -> int:
    written = re.match(r"\s*([0-9]{1,4})", cell.attributes.get(name, ""))
    return min(max(1, int(written[1])), _MOST_COLUMNS) if written else 1
