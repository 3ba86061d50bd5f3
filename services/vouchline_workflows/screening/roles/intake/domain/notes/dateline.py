"""The date that a note gives itself, which may be long before it reached us."""

import re
from datetime import timedelta
from itertools import pairwise

from vouchline_clinical.documents import Document
from vouchline_clinical.facts import Moment
from vouchline_clinical.fhir.times import between
from vouchline_workflows.screening.roles.intake.domain.notes.text import plain
from vouchline_workflows.screening.roles.intake.domain.notes.timing import (
    Calendar,
    order_in,
    times_in,
)

_HEADER_LINES = 12
_LONGEST_LINE = 200
_LABEL = re.compile(
    r"(?:^\W*(?:date\W*)?|\b(?:dated|dos|(?:note|letter|visit|clinic|encounter|service|discharge"
    r"|summary|report|consult\w*)s?(?: date| on| by .*)?)\W*)$"
)
OF_ANOTHER = re.compile(r"\b(?:last|next|previous|prior|first|initial|follow|see|per|birth|dob)\b")
ASKS_FOR_A_DATE = re.compile(r"(?i)\b(?:dob|birth|born|onset|since|(?:start|end|stop) date)\W*$")
_WHOLE_DATE = re.compile(r"\d+\D+\d")
# Filing a note, or pasting it in, takes a while.
_DELAY = timedelta(days=30)


def written_on(note: Document) -> Moment | None:
    """From its dateline up to the latest day that it tells of, if that is well in the past."""
    if note.written is None:
        return None
    calendar = Calendar(note.written, order=order_in(note.text))
    lines = [plain(line) for line in note.text.split("\n") if line.strip()]
    stated = [
        calendar.moment(line[start:end], is_past=True)
        for above, line in pairwise(["", *lines[:_HEADER_LINES]])
        if len(line) < _LONGEST_LINE and not ASKS_FOR_A_DATE.search(above[-30:])
        for (start, end), _ in times_in(line)
        if _WHOLE_DATE.search(line, start, end) and _is_a_dateline(line[:start], line[end:])
    ]
    newest = max(filter(None, stated), key=lambda each: each.latest, default=None)
    if newest is None or newest.latest > note.written.earliest - _DELAY:
        return note.written
    dates = (line[a:b] for line in lines for (a, b), _ in times_in(line))
    told = (calendar.moment(each, is_past=True) for each in dates if re.search(r"\d{4}|/", each))
    latest = max(each.earliest for each in (newest, *told) if each)
    return between(newest.earliest, min(max(latest, newest.latest), note.written.latest))


def _is_a_dateline(before: str, after: str) -> bool:
    is_bare = not any(map(str.isalpha, before))
    if is_bare and any(map(str.isalpha, after)):
        return False  # An entry of a dated list.
    return bool(_LABEL.search(before)) and not OF_ANOTHER.search(before)
