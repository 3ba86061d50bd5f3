"""Takes out what a PDF has between its pages: footers, running heads and page numbers.

A line goes only on evidence, since one that was a criterion's would take its words along.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise

from vouchline_workflows.screening.roles.catalog.domain.layout.headings import (
    cohort_named,
    is_topic,
    names_some_people,
    section_of,
)
from vouchline_workflows.screening.roles.catalog.domain.layout.markers import marker_at
from vouchline_workflows.screening.roles.catalog.domain.layout.outline import (
    ENDS_UNFINISHED,
    WRAP_WIDTH,
)

NamesMedicine = Callable[[str], bool]

_LONGEST_LINE = 200
_MOST_LINES_A_SIDE = 4
_PAGE_OF = r"page:? ?\d{1,4} ?(?:of|/) ?\d{1,4}\b"
# A footer that was run into the page's last line.
_TRAILING_PAGE = re.compile(
    r"(?<!\bon)(?<!\bsee)"
    r"(?: (?-i:Protocol)(?: (?:number|no\.?|id|version|[a-z-]*\d[\w./-]*)[:,]?){1,6})?"
    rf"(?: confidential)? {_PAGE_OF} *$",
    re.IGNORECASE,
)
# What only a page's margins say.
_SURE = re.compile(
    rf"\b{_PAGE_OF}|\b(?:page:? ?|pg\.? ?|p\. ?)\d{{1,4}}\b|\d{{1,4}} ?\| ?p ?a ?g ?e\b"
    r"|^[-–—] ?\d{1,4} ?[-–—]$|\b(?:strictly )?(?:confidential|proprietary)(?: information)?\b"
    r"|©|\bcopyright\b|\ball rights reserved\b|\bproperty of\b|\bcontinued on (?:the )?next page\b"
    r"|\b(?:do not|not (?:for|to be)) (?:cop(?:y|ied)|distribut\w+|disclos\w+)"
    r"|\bfor internal use(?: only)?|\b(?:printed|downloaded) (?:on|from)\b"
    r"|\buncontrolled when printed",
    re.IGNORECASE,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# What a criterion may say too.
_LIKELY = re.compile(
    r"(?P<version>\b(?:version|ver\.|v|rev\.?|revision):? ?\d[\d.]*)"
    r"|(?P<amendment>\bamendment(?: (?:no\.? ?)?\d+)?|\b(?:final|draft)\b)"
    rf"|(?P<date>\b(?:dated?:? )?(?:(?:\d\d?[ -]?)?{_MONTH}[ -]?(?:\d\d?, )?\d{{4}}"
    r"|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})\b)"
    r"|(?P<code>(?-i:\b[A-Z]{1,12}(?:-[A-Z\d]{1,8}){0,3}-?\d{2,}\b)|\b\d+(?:[-/][a-z\d]+){2,})"
    r"|(?P<maker>\b(?:inc|ltd|llc|gmbh|plc|pharmaceuticals|pharma|therapeutics|irb|iras|eudract)\b)"
    r"|(?P<clinical>\bclinical(?= (?:study |trial |investigation )?(?:protocol|plan)\b))"
    r"|(?P<title>\b(?:protocol|study|trial|sponsor|university|hospital|institute|trust"
    r"|(?:patient |participant )?information (?:sheet|leaflet)|consent form)\b)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\[?(\d{1,3})\]?(?: ?(?:of|/) ?\d{1,3})?")
_LOWER_CASE_WORD = re.compile(r"(?<![\w'./-])(?!(?:of|and|the|in|for|with|an?|to|on|vs)\b)[a-z]+")
_CONTINUED = re.compile(r"\W{0,4}\bcont(?:inued|'?d|\.)\W{0,4}$", re.IGNORECASE)
_AWAITS_A_NUMBER = re.compile(r"(?:[<>=≤≥-]|\b(?:or|and|least|last|past|within|above|below))$")


def without_page_breaks(text: str, names_medicine: NamesMedicine) -> str:
    return _Pages(text, names_medicine).joined()


class _Pages:
    def __init__(self, text: str, names_medicine: NamesMedicine) -> None:
        self._names_medicine = names_medicine
        self._raw = text.split("\n")
        # Lines are counted without the blank ones. This has where each stands in `_raw`.
        self._places = [n for n, line in enumerate(self._raw) if line.strip() or line == "\f"]
        self._lines = [" ".join(self._raw[place].split()) for place in self._places]
        self._is_listed = 4 * sum(bool(marker_at(line)) for line in self._lines) >= len(self._lines)
        self._margins = set(filter(self._is_margin, range(len(self._lines))))
        self._margins |= self._page_numbers() | self._repeated_headings() | self._running_heads()
        for _ in range(_MOST_LINES_A_SIDE):
            beside = {n + step for n in self._margins for step in (-1, 1)} - self._margins
            beside &= set(range(len(self._lines)))
            seen = Counter(self._lines[n].strip("0123456789 ") for n in beside)
            self._margins |= {n for n in beside if self._belongs_to_margin(n, seen)}

    def joined(self) -> str:
        kept: list[str] = []
        last = -1
        for n, place in enumerate(self._places):
            if n in self._margins:
                continue
            line = _TRAILING_PAGE.sub("", self._raw[place])
            if n - 1 not in self._margins:
                kept += [*self._raw[last + 1 : place], line]
            elif kept and self._goes_on(kept[-1].strip(), self._lines[n]):
                kept[-1] = f"{kept[-1].rstrip()} {line.strip()}"
            else:
                kept.append(line)
            last = place
        return "\n".join(kept)

    def _goes_on(self, before: str, line: str) -> bool:
        if marker_at(line) or _is_heading(line) or _is_heading(before):
            return False
        if before.endswith((".", ";", ":")):
            return False
        return not line[0].isupper() or (self._is_listed and len(before) >= WRAP_WIDTH)

    def _is_margin(self, n: int) -> bool:
        line = self._lines[n]
        if not line or _SURE.fullmatch(line):
            return True
        if not _may_be_margin(line) or line[0].islower():
            return False
        sure = len(_SURE.findall(line))
        likely = {found.lastgroup for found in _LIKELY.finditer(_SURE.sub(" ", line))}
        rest = _without_signs(line)
        if sure and sure + len(likely) > 2:
            return len(_LOWER_CASE_WORD.findall(rest)) < 3 and line[-1] not in ";,"
        if _LOWER_CASE_WORD.search(rest if sure else line) or self._names_medicine(rest):
            return False
        if sure:
            return True
        is_a_sentence = line[-1] in ".;," or ENDS_UNFINISHED.search(self._line(n - 1))
        return not is_a_sentence and ("maker" in likely or len(likely) > 1)

    def _page_numbers(self) -> set[int]:
        """Numbers on lines of their own that count up, or that no criterion can have left."""
        found = [(n, _NUMBER.fullmatch(line)) for n, line in enumerate(self._lines)]
        numbers = [(n, int(number[1])) for n, number in found if number]
        counting = {
            n
            for (first, page), (second, following) in pairwise(numbers)
            if following == page + 1 and second - first > 2
            for n in (first, second)
        }
        return counting | {n for n, _ in numbers if self._stands_alone(n)}

    def _stands_alone(self, n: int) -> bool:
        before, after = self._line(n - 1), self._line(n + 1)
        if not before or before.endswith((".", ";")):
            return not after[:1].islower()
        place = self._places[n]
        is_apart = not "".join(self._raw[place - 1 : place + 2 : 2]).strip()
        if ENDS_UNFINISHED.search(before) or _AWAITS_A_NUMBER.search(before) or before[-1] == ":":
            is_given = after[:1].isdigit() and not marker_at(after)
            return is_apart and (is_given or self._names_medicine(after) and not marker_at(after))
        ends_an_item = not after or bool(marker_at(after)) or _is_heading(after)
        return is_apart or (self._is_listed and ends_an_item and len(before) < WRAP_WIDTH)

    def _repeated_headings(self) -> set[int]:
        """As in "Exclusion criteria (continued)", which may stand in the middle of a criterion."""
        repeated, current = set(), None
        for n, line in enumerate(self._lines):
            kind = section_of(_CONTINUED.sub("", line))
            if kind and kind == current and _CONTINUED.search(line):
                repeated.add(n)
            current = kind or current
        return repeated

    def _running_heads(self) -> set[int]:
        """Titles that break into one section's list more than once, or that name a document."""
        places, section = defaultdict(list), 0
        for n, line in enumerate(self._lines):
            section += _is_heading(line)
            is_title = _may_be_margin(line) and line[:1].isupper() and line[-1] not in ".;,"
            is_in_a_list = marker_at(self._line(n - 1)) and marker_at(self._line(n + 1))
            if is_title and is_in_a_list and len(self._line(n - 1)) < WRAP_WIDTH:
                places[section, line].append(n)
        return {
            n
            for (_, line), found in places.items()
            if self._is_a_head(line, len(found))
            for n in found
        }

    def _is_a_head(self, line: str, times: int) -> bool:
        signs = {found.lastgroup for found in _LIKELY.finditer(line)}
        if len(signs) > 1 and "title" in signs and not signs & {"code", "date"}:
            return True
        says_something = names_some_people(line) or is_topic(line) or self._names_medicine(line)
        return times > 1 and len(line) > 3 and ("title" in signs or not says_something)

    def _belongs_to_margin(self, n: int, seen: Counter[str]) -> bool:
        """For a line beside one that does."""
        line = self._lines[n]
        if _NUMBER.fullmatch(line):
            before = self._line(n - 1)
            return not (ENDS_UNFINISHED.search(before) or _AWAITS_A_NUMBER.search(before))
        if not _may_be_margin(line) or is_topic(line) or line[0].islower() or line[-1] in ".;,":
            return False
        if seen[line.strip("0123456789 ")] > 1 and self._is_listed:
            return True
        if _LOWER_CASE_WORD.search(rest := _without_signs(line)):
            return False
        if any(found.lastgroup == "title" for found in _LIKELY.finditer(line)):
            return True
        if self._names_medicine(line) or re.search(r"[\d<>≤≥]", rest):
            return False
        # Above the start of a list, unknown words may be its heading.
        marker = marker_at(self._line(n + 1))
        opens_a_list = marker is not None and marker.place <= 1 and n + 1 not in self._margins
        return bool(_LIKELY.search(line)) or (self._is_listed and not opens_a_list)

    def _line(self, n: int) -> str:
        return self._lines[n] if 0 <= n < len(self._lines) else ""


def _may_be_margin(line: str) -> bool:
    if len(line) > _LONGEST_LINE or line.endswith(":") or marker_at(line):
        return False
    is_a_title = re.search(r"\b(?:study|trial|protocol)\b", line, re.IGNORECASE)
    return not section_of(line) and bool(is_a_title or not cohort_named(line))


def _is_heading(line: str) -> bool:
    return section_of(line) is not None or cohort_named(line) == line.strip(" :")


def _without_signs(line: str) -> str:
    return _LIKELY.sub(" ", _SURE.sub(" ", line)).strip(" |-–—,.:/()")
