"""Rebuilds a text's outline: which lines are one item, and which items stand under which."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from vouchline_workflows.screening.roles.catalog.domain.layout.headings import (
    RUN_IN_HEADING,
    section_of,
    without_number,
)
from vouchline_workflows.screening.roles.catalog.domain.layout.markers import (
    Marker,
    marker_at,
    run_in_markers,
)

_DEEPEST = 6
# A line at least this long may have been broken by wrapping, rather than by its author.
WRAP_WIDTH = 60
_RUN_IN_BULLET = re.compile(r"(?<=\S) *(?=[•●▪\uf0b7] *[^\W\d])|(?<=[:.;]) +(?=[-*] +[A-Z])")
ENDS_UNFINISHED = re.compile(r"\b(?:of|the|to|a|an|in|with|for|by|than|at)$")


@dataclass
class Node:
    text: str
    children: list["Node"] = field(default_factory=list)
    is_listed: bool = False
    # Its layout sets it off from the lines around, as a heading's does.
    stands_out: bool = False

    @property
    def leads_a_list(self) -> bool:
        return self.text.endswith(":") or (bool(self.children) and "following" in self.text.lower())

    def written(self, depth: int = 0) -> str:
        """As text again, with the children as a nested list."""
        bullet = "\n" + "  " * (depth + 1) + "* "
        listed = "".join(bullet + child.written(depth + 1) for child in self.children)
        return (self.text + listed).lstrip("\n")


@dataclass
class _Line:
    indent: int
    marker: Marker | None
    text: str
    opens_a_block: bool = False

    @property
    def style(self) -> str:
        return self.marker.style if self.marker else ""


def outline(text: str) -> list[Node]:
    """A paragraph holds the list that follows it. A section's heading is always at the top."""
    root = Node("")
    path: list[tuple[_Line, Node]] = []
    heading_style = None
    for line in (part for whole in _unwrapped(text) for part in _unfolded(whole)):
        is_heading = section_of(line.text) is not None
        # "5.3" after "5.2 Exclusion criteria" is another section, whatever it says.
        is_numbered_so = line.style == heading_style and line.style.startswith("1.1")
        if is_heading:
            heading_style = line.style or heading_style
            line = replace(line, text=without_number(line.text))
        if is_heading or is_numbered_so:
            path.clear()
        _close_items(path, line)
        node = Node(" ".join(line.text.split()), is_listed=line.marker is not None)
        node.stands_out = is_numbered_so or (line.opens_a_block and not line.marker)
        (path[-1][1] if path else root).children.append(node)
        path.append((replace(line, marker=None) if is_heading or is_numbered_so else line, node))
    return root.children


def _close_items(path: list[tuple[_Line, Node]], line: _Line) -> None:
    """Leaves on the path only the items that `line` stands under."""
    for depth, (opened, _) in enumerate(path):
        if opened.indent == line.indent and _same_list(opened, line):
            del path[depth:]
            return
    while path and (len(path) >= _DEEPEST or not _holds(path[-1][0], line)):
        path.pop()


def _same_list(opened: _Line, line: _Line) -> bool:
    if opened.marker and line.marker and opened.style[-1:] == line.style[-1:]:
        # "i." follows "h." as a letter, and "j." follows it.
        places = opened.marker.place, line.marker.place
        if opened.style != line.style and places in ((8, 1), (1, 10)):
            return True
    return opened.style == line.style


def _holds(opened: _Line, line: _Line) -> bool:
    if line.marker and not opened.marker:
        return line.indent >= opened.indent or opened.indent == 0
    if line.indent != opened.indent:
        return line.indent > opened.indent
    starts_a_list = line.marker is not None and line.marker.place <= 1
    return starts_a_list and (opened.text.endswith(":") or "following" in opened.text)


def _unwrapped(text: str) -> list[_Line]:
    lines: list[_Line] = []
    previous = ""
    # How many lines have begun since the last blank one, or before it.
    in_block = 0
    for raw in text.split("\n"):
        body = raw.strip()
        line = _Line(len(raw) - len(raw.lstrip()), marker_at(body), body)
        if body and previous and _continues(lines[-1], previous, line):
            lines[-1].text += " " + body
        elif body:
            line.opens_a_block = not previous and in_block > 1
            in_block = in_block + 1 if previous else 1
            lines.append(line)
        previous = raw.rstrip()
    return lines


def _continues(item: _Line, previous: str, line: _Line) -> bool:
    if section_of(line.text) or section_of(previous.strip()):
        return False
    hangs = item.marker is not None and line.indent > item.indent
    if line.marker:
        # Wrapping can put the end of "(see table 2)" or of "18 - 65" at the start of a line.
        closes = line.style == "1)" and item.text.count("(") > item.text.count(")")
        return closes or (hangs and previous[-1].isdigit() and line.text[2:3].isdigit())
    if previous.endswith(":") and len(previous) < WRAP_WIDTH:
        return False
    if hangs or ENDS_UNFINISHED.search(previous):
        return True
    if previous.endswith((".", ";")) or len(previous) < WRAP_WIDTH:
        return False
    return line.indent > 0 or not line.text[0].isupper()


def _unfolded(line: _Line) -> Iterator[_Line]:
    """The items of a line that runs headings or a list together, each without its marker."""
    first, *rest = RUN_IN_HEADING.split(line.text)
    is_only_a_number = rest and not without_number(f"{first} ")
    for piece in [f"{first} {rest[0]}", *rest[1:]] if is_only_a_number else [first, *rest]:
        for text in _RUN_IN_BULLET.split(piece.strip()):
            marker, text = _unmarked(text)
            if text:
                yield from _listed(replace(line, marker=marker, text=text))


def _unmarked(text: str) -> tuple[Marker | None, str]:
    """An export's bullet often stands before the author's own number: "* 1. Adults"."""
    outer = marker_at(text)
    if outer is None:
        return None, text
    inner = marker_at(text, outer.end)
    if inner is None or not inner.place or outer.place:
        return outer, text[outer.end :]
    return inner, text[inner.end :]


def _listed(line: _Line, depth: int = 0) -> Iterator[_Line]:
    run = run_in_markers(line.text, line.marker) if depth < 2 else []
    if not run:
        yield line
        return
    yield replace(line, text=line.text[: run[0].start].strip())
    indent = line.indent if run[0].style == line.style and run[0].place > 1 else line.indent + 1
    for marker, end in zip(run, [*(m.start for m in run[1:]), len(line.text)], strict=True):
        if text := line.text[marker.end : end].strip():
            yield from _listed(_Line(indent, marker, text), depth + 1)
