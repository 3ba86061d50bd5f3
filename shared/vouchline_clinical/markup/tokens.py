"""An HTML source as its tags and its stretches of text, each with its place."""

import html
import re
from html.parser import HTMLParser
from typing import Literal, NamedTuple

# Stands in for "&", so that the parser reports text at the length that the source gives it.
_AMPERSAND = "\uffff"
ENTITY = re.compile(r"&(?:#\d{1,8}|#[xX][\da-fA-F]{1,8}|[a-zA-Z][a-zA-Z\d]{0,31});?")


class Token(NamedTuple):
    # "unparsed" is what a tag or comment that never ends has swallowed.
    kind: Literal["start", "end", "text", "unparsed"]
    start: int
    end: int
    tag: str = ""
    attributes: dict[str, str] = {}


def tokens(source: str) -> list[Token]:
    parser = _Parser(source)
    # Without `close`, which takes quadratic time on tags that never end.
    parser.feed(source.replace("&", _AMPERSAND))
    if parser.rawdata and not parser.cdata_elem:
        parser.tokens.append(Token("unparsed", len(source) - len(parser.rawdata), len(source)))
    return parser.tokens


class _Parser(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.tokens: list[Token] = []
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", source))]

    def _position(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        start = self._position()
        end = start + len(self.get_starttag_text() or "")
        values = {name: _decoded(value or "") for name, value in reversed(attrs)}
        self.tokens.append(Token("start", start, end, tag, values))

    def handle_endtag(self, tag: str) -> None:
        self.tokens.append(Token("end", self._position(), self._position(), tag))

    def handle_data(self, data: str) -> None:
        self.tokens.append(Token("text", self._position(), self._position() + len(data)))

    def parse_marked_section(self, i: int, report: object = True) -> int:
        """As a browser does. The parser's own raises an error at a keyword it doesn't know."""
        if self.rawdata.startswith("<![CDATA[", i):
            return super().parse_marked_section(i)
        return self.parse_bogus_comment(i)

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            start = self._position() + len("<![")
            self.tokens.append(Token("unparsed", start + len("CDATA["), start + len(data)))


def _decoded(value: str) -> str:
    return ENTITY.sub(lambda found: html.unescape(found[0]), value.replace(_AMPERSAND, "&"))
