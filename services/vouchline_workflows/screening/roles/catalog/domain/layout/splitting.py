"""Walks a protocol's outline and yields its criteria, each with the headings that bear on it."""

import re
from dataclasses import dataclass, replace

from vouchline_contracts.views.rules import CriterionKind
from vouchline_workflows.screening.roles.catalog.domain.layout import headings
from vouchline_workflows.screening.roles.catalog.domain.layout.cleaning import clean
from vouchline_workflows.screening.roles.catalog.domain.layout.outline import Node, outline
from vouchline_workflows.screening.roles.catalog.domain.layout.page_breaks import (
    NamesMedicine,
    without_page_breaks,
)
from vouchline_workflows.screening.roles.catalog.domain.layout.unread_headings import (
    may_be_a_heading,
)

_ALTERNATIVES = re.compile(
    r"\b(?:(?:any|one|two|three|[123])(?: or more)? (?:of (?:the|these)|following)|either)\b"
    r"|(?:one|any|more) of ?:",
    re.IGNORECASE,
)
_TOGETHER = re.compile(r"\b(?:all|both|two|three) of (?:the|these)\b", re.IGNORECASE)
_LIFTS = re.compile(r"\b(?:except\w*|unless|allowed|permitted|acceptable)\b", re.IGNORECASE)
_PERMISSION = re.compile(r"(?:allowed|permitted)\b[^.]*:$", re.IGNORECASE)
_ENDS_WITH_OR = re.compile(r"(?:\bor|\bOR)[,:;.]?$")
_STARTS_WITH_OR = re.compile(r"\W*(?:or|OR|Or)\b")
_NO_COHORT = re.compile(r"\b(?:note|within|amendment|no|not|including|e\.g|i\.e)\b", re.IGNORECASE)
_LONGEST_TITLE = 8
_CHAPTERS = ("study population", "trial population", "selection of participants")


@dataclass(frozen=True)
class Entry:
    kind: CriterionKind
    node: Node
    # Headings that are shown before it, so that it can be read alone and no word is lost.
    context: tuple[str, ...] = ()
    cohort: str | None = None
    # A line that may govern it, such as "one of the following:" above a list that lost its indent.
    governed_by: str | None = None
    # A heading above it that may begin another section, so that `kind` is only a guess.
    unread_heading: str | None = None

    @property
    def text(self) -> str:
        return ": ".join([*(title.rstrip(" :.") for title in self.context), self.node.written()])

    def as_kind(self, kind: CriterionKind) -> "Entry":
        """As a person says it is, which also settles what an unread heading meant."""
        if (heading := self.unread_heading) is None:
            return replace(self, kind=kind)
        return Entry(
            kind,
            self.node,
            tuple(title for title in self.context if title != heading),
            None if self.cohort == _cohort_of(Node(heading)) and kind != self.kind else self.cohort,
            None if self.governed_by == _doubt(heading) else self.governed_by,
        )


def split_criteria(text: str, names_medicine: NamesMedicine) -> list[Entry]:
    return _Splitter(names_medicine).split(
        outline(without_page_breaks(clean(text), names_medicine))
    )


def single_entry(text: str, kind: CriterionKind) -> Entry:
    """Text that is known to be one criterion, whatever its layout."""
    first, *rest = outline(clean(text)) or [Node(text.strip())]
    if rest and first.text.endswith(":") and not first.children:
        return Entry(kind, replace(first, children=rest))
    return Entry(kind, Node("", [first, *rest]) if rest else first)


class _Splitter:
    def __init__(self, names_medicine: NamesMedicine) -> None:
        self._names_medicine = names_medicine
        self._entries: list[Entry] = []
        self._kind: CriterionKind = "inclusion"
        self._cohort: str | None = None
        # A cohort whose heading stands above the section headings, and so outlasts them.
        self._outer_cohort: str | None = None
        self._governor: str | None = None
        # It lasts until a heading that says the kind.
        self._unread: str | None = None
        # An unfamiliar title that was taken for the cohort's.
        self._guessed: str | None = None
        # Headings that no criterion has shown yet.
        self._unshown: list[str] = []

    def split(self, nodes: list[Node]) -> list[Entry]:
        self._walk(nodes[1:] if _opens_with_a_chapters_title(nodes) else nodes)
        self._show_leftovers()
        return self._entries

    def _walk(self, nodes: list[Node], topic: str | None = None) -> None:
        for node in _with_alternatives_joined(nodes):
            if _is_title(node) and topic and topic not in self._unshown:
                self._unshown.append(topic)
            if kind := headings.section_of(node.text):
                self._open_section(node, kind)
            elif self._may_open_a_section(node):
                self._unread = node.text
                self._add_with_children(node, topic)
            elif not _is_title(node):
                self._add_with_children(node, topic)
            elif headings.is_topic(node.text) or _PERMISSION.match(node.text):
                self._open_topic(node)
            elif headings.is_about_everyone(node.text) and not node.is_listed:
                self._open_list(node)
            elif _names_a_cohort(node):
                self._open_cohort(node)
            else:
                self._add_with_children(node, topic)

    def _may_open_a_section(self, node: Node) -> bool:
        is_a_cohort = not headings.is_about_everyone(node.text) and _names_a_cohort(node)
        if _PERMISSION.match(node.text) or (is_a_cohort and _is_title(node) and not node.is_listed):
            return False
        return may_be_a_heading(node, self._kind, self._names_medicine)

    def _open_section(self, node: Node, kind: CriterionKind) -> None:
        if self._cohort and any(self._cohort in title for title in self._unshown):
            self._outer_cohort = self._cohort
        self._kind, self._governor = kind, None
        self._unread = node.text if headings.leaves_the_kind_open(node.text) else None
        if headings.is_for_a_group(node.text):
            self._cohort = _cohort_of(node)
        elif "clusion" in node.text.lower() or headings.is_bare_title(node.text):
            self._cohort = self._outer_cohort
        self._open_list(node)

    def _open_list(self, node: Node) -> None:
        binds_together = _ALTERNATIVES if self._kind == "inclusion" else _TOGETHER
        if binds_together.search(node.text) and "not" not in node.text.lower():
            self._add(node)
            return
        if re.match(r"\W*(?:for )?(?:all|both) ", node.text, re.IGNORECASE):
            self._cohort = self._outer_cohort = None
        if not headings.is_bare_title(node.text):
            self._unshown.append(node.text)
        self._walk(node.children)

    def _open_topic(self, node: Node) -> None:
        self._governor = node.text if _PERMISSION.match(node.text) else None
        if node.children:
            self._walk(node.children, node.text)
            self._governor = None
        else:
            self._unshown.append(node.text)

    def _open_cohort(self, node: Node) -> None:
        around = self._cohort
        self._cohort, self._governor = _cohort_of(node), None
        self._guessed = None if headings.names_some_people(node.text) else node.text
        self._unshown.append(node.text)
        self._walk(node.children)
        if node.children and (node.is_listed or not headings.cohort_named(node.text)):
            self._cohort = around

    def _add_with_children(self, node: Node, topic: str | None) -> None:
        if node.is_listed or node.leads_a_list:
            self._add(node, topic)
        else:
            self._add(replace(node, children=[]), topic)
            self._walk(node.children, topic)

    def _add(self, node: Node, topic: str | None = None) -> None:
        context = tuple(dict.fromkeys([*self._unshown, topic] if topic else self._unshown))
        self._unshown.clear()
        governor = self._governor or (self._unread and _doubt(self._unread))
        is_guessed = self._guessed and self._cohort == _cohort_of(Node(self._guessed))
        unread = self._unread or (self._guessed if is_guessed else None)
        self._entries.append(Entry(self._kind, node, context, self._cohort, governor, unread))
        if not node.children and node.leads_a_list:
            softens = _LIFTS.search(node.text) or (
                _ALTERNATIVES if self._kind == "inclusion" else _TOGETHER
            ).search(node.text)
            self._governor = node.text if softens else None

    def _show_leftovers(self) -> None:
        if self._unshown:
            last = self._unshown.pop()
            self._add(Node(last))


def _opens_with_a_chapters_title(nodes: list[Node]) -> bool:
    """As "5 Study population" stands above "5.1 Inclusion criteria"."""
    if len(nodes) < 2 or nodes[0].children or not _is_heading(nodes[1]):
        return False
    return headings.without_number(nodes[0].text).lower().strip(":") in _CHAPTERS


def _doubt(heading: str) -> str:
    return f'"{heading.rstrip(" :")}" may head inclusions or exclusions'


def _is_title(node: Node) -> bool:
    if node.text.endswith(":"):
        return True
    stands_out = bool(node.children) or (not node.is_listed and _looks_like_a_title(node.text))
    return stands_out and (
        len(node.text.split()) <= _LONGEST_TITLE or headings.is_boilerplate(node.text)
    )


def _looks_like_a_title(text: str) -> bool:
    named = headings.cohort_named(text)
    return text.startswith("--") or (named is not None and len(text) - len(named) < 8)


def _names_a_cohort(node: Node) -> bool:
    """An unfamiliar title above a list is taken for a cohort's, which can rule nobody out."""
    if any(sign.search(node.text) for sign in (_ALTERNATIVES, _LIFTS, _NO_COHORT)):
        return False
    if headings.cohort_named(node.text) or re.match(r"\W*for ", node.text, re.IGNORECASE):
        return True
    is_short = len(node.text.split()) <= _LONGEST_TITLE
    return not node.is_listed and is_short and "following" not in node.text.lower()


def _cohort_of(node: Node) -> str:
    return headings.cohort_named(node.text) or node.text.strip(" :.[]-")


def _with_alternatives_joined(nodes: list[Node]) -> list[Node]:
    """Items linked by "or" are one criterion: apart, each would be demanded."""
    runs: list[list[Node]] = []
    for node in nodes:
        linked = runs and (
            _STARTS_WITH_OR.match(node.text) or _ENDS_WITH_OR.search(runs[-1][-1].written())
        )
        if linked and not (headings.section_of(node.text) or _is_heading(runs[-1][0])):
            runs[-1].append(node)
        else:
            runs.append([node])
    return [run[0] if len(run) == 1 else Node("", run, is_listed=True) for run in runs]


def _is_heading(node: Node) -> bool:
    return headings.section_of(node.text) is not None
