"""Splits a note into lines and sentences, each with its place in the text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_BLOOD_RELATIVE = (
    r"(?:grand|half-)?(?:mother|father|parent|sister|brother|sibling|son|daughter|aunt|uncle"
    r"|cousin|niece|nephew|m[ou]m(?:my)?|dad(?:dy)?|bro|sis|relative|family member"
    r"|grand(?:ma|pa|ad|child(?:ren)?)|granny|nana?)s?"
)
# Anyone but the patient.
RELATIVE = (
    rf"(?:(?:step-?)?{_BLOOD_RELATIVE}(?:-in-law)?|(?:wife|husband|spouse|fianc[eé]e?"
    r"|partner(?! abuse| violence)|(?:boy|girl)?friend|(?:room|class|flat|house|cell)mate"
    r"|co-?worker|colleague|neighbou?r|(?:household|close) contact|f[o]?etus"
    r"|(?:(?<=his )|(?<=her ))(?:dog|cat|pet))s?)"
)
LABEL = re.compile(r"[#*_\s]*([^\W\d][^:\n]{0,70}?)[*_\s]*:(?!\d\d)")
BULLET = re.compile(
    r"\s*(?:[-–•*·◦▪>]+(?!ve\b|\d|\w[^\n]{0,80}[,; ]\+)"
    r"|#+ ?(?:\d[.)])?|\(?(?:\d{1,2}|[a-h]|[IVX]{1,4})[.)](?= ?[^\d\s])"
    r"|[A-H][.)](?= [A-Z]))\s*"
)
_SENTENCE_END = re.compile(r"(?<![.!?])[.!?]+[\"')\]]*\s+|(?<=[a-z]{2})\.(?=[A-Z][a-z])")
_ABBREVIATION = re.compile(
    r"(?:\b(?:Dr|Mrs?|Ms|St|vs|approx|[Pp]t|[Hh]x|[Dd]x|e\.g|i\.e|y\.?o|[a-z]\.[a-z]|wks?|yrs?"
    r"|mos?|[Pp]oss|[Pp]rob|[Ss]usp)"
    r"|(?<![\w°/])[A-Z])$"
)
_TITLES = ("Dr", "Mr", "Mrs", "Ms", "St", "vs", "e.g", "i.e")
_UNFINISHED = re.compile(
    r"(?i)(?:,|(?<![:=|\t-])(?<![:=|\s-] )\b(?-i:no)"
    r"|\b(?:and|or|of|not|with|without|for|denies|any|the"
    r"|had|has))$"
)
_ANSWER = re.compile(r"(?i)(?:yes|no|y|n|none|never) *(?:$|[.,(\n])")
_WRAPPED_LINE = 55


class Passage(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def lines(text: str) -> Iterator[Passage]:
    """Lines that were wrapped in mid-sentence come as one. Blank ones come empty."""
    start = position = 0
    previous = ""
    for line in text.splitlines(keepends=True):
        if position and not _continues(previous.strip(), line.strip()):
            yield Passage(start, text[start:position].rstrip(" \r\n"))
            start = position
        previous = line
        position += len(line)
    yield Passage(start, text[start:].rstrip(" \r\n"))


def sentences(line: Passage) -> Iterator[Passage]:
    """Without the line's bullet."""
    bullet = BULLET.match(line.text)
    start = bullet.end() if bullet else len(line.text) - len(line.text.lstrip())
    for end in (*_sentence_ends(line.text, start), len(line.text)):
        if text := line.text[start:end].rstrip():
            yield Passage(line.start + start, text)
        start = end


def _continues(previous: str, line: str) -> bool:
    if not previous or not line or previous[-1] in ".:!?|" or "#" in (previous[0], line[0]):
        return False
    if BULLET.match(line) or ((label := LABEL.match(line)) and len(label[1]) < 30):
        return False
    if line.startswith(("or ", "and ", "is ")):
        return True
    if len(previous) > 3 and _UNFINISHED.search(previous[-10:]):
        return True
    return line[0].islower() and len(previous) >= _WRAPPED_LINE and not line.startswith("s/p")


def _sentence_ends(line: str, start: int) -> Iterator[int]:
    for stop in _SENTENCE_END.finditer(line, start):
        short = _ABBREVIATION.search(line, max(0, stop.start() - 7), stop.start())
        goes_on = not line[stop.end() : stop.end() + 1].isupper()
        is_a_question = line[stop.start()] == "?" and (goes_on or _ANSWER.match(line, stop.end()))
        if is_a_question or stop[0].startswith("..."):
            continue
        if not (short and (goes_on or short[0] in _TITLES)):
            yield stop.end()
