"""Whom a note says that it is about, in labelled fields such as "MRN: 1001"."""

import re

_NUMBER = re.compile(
    r"(?i)\b(?:mrn|mr ?#|(?:medical )?record (?:number|no|#)|(?:patient|pt) (?:id|number|no)"
    r"|(?:nhs|hospital|unit) (?:number|no))(?![a-z])"
    r"[ \t*.:#=|]{0,8}([a-z]{0,8}-?\d[\w-]*(?: \d{3,4}\b)*)"
)
_NAME = re.compile(
    r"(?im)(?:^[ \t*#]{0,8}|[\t\f|,;] ?|  )(?:(?P<sure>(?:patient|pt)(?:'s)?(?: name)?)|name|re)"
    r"\**:[ \t*]{0,40}(?P<name>[^\d\n\f|;(:\t]{2,80})(?P<label>:?)"
)
_BORN = re.compile(r"(?i)\b(?:dob|d\.o\.b|date of birth|birth ?date|born)\b([^\n]{0,40})")
_DATE = re.compile(r"\d+[-/.]\w+[-/.]\d+|(?:\d+\w* )?[A-Za-z]{3,9}\.? (?:\d+\w*,? )?\d{4}|\d{4,8}")
_NEXT_LABEL = re.compile(r"(?i)  .*|\b(?:mrn|dob|age|sex|date|id)\b.*")
_DESCRIBED = re.compile(r"(?i)\b(?:mrn|dob|date of birth|age|sex)\b")
_BREAK = re.compile(r"(?:\A|\n[ \t\r]*\n|[-=_*]{3}\r?\n|\f)\s*\Z")
# Just before a number that is a relative's, or the patient's somewhere else.
_ANOTHERS = re.compile(
    r"(?i)\b(?:mother|father|[mp]aternal|baby|infant|twin|donor|spouse|partner|wife|husband|old"
    r"|previous|prior|former|other|outside|external|referring|alternate|legacy|merged|duplicate)"
    r"[^\n.]*\Z"
)


def numbers_in(note: str) -> set[str]:
    return {
        re.sub(r"\W", "", found[1]).lower().lstrip("0")
        for found in _NUMBER.finditer(note)
        if not _ANOTHERS.search(note[max(found.start() - 40, 0) : found.start()])
    }


def births_in(note: str) -> set[str]:
    return {date[0] for rest in _BORN.findall(note) if (date := _DATE.search(rest))}


def names_in(note: str) -> set[frozenset[str]]:
    return {_words(found) for found in _NAME.finditer(note)} - {frozenset()}


def heads_several(note: str) -> bool:
    """Whether it is the notes of several patients, joined end to end."""
    names = [_words(found) for found in _NAME.finditer(note) if _is_a_heading(found)]
    if names:
        fullest = max(names, key=len)
        if any(not _is_short_for(each, fullest) for each in names):
            return True
    return len(numbers_in(note)) > 1 and len(names) < 2


def _words(found: re.Match[str]) -> frozenset[str]:
    return frozenset(each.casefold() for each in _written(found))


def _written(found: re.Match[str]) -> list[str]:
    name, count = _NEXT_LABEL.subn("", found["name"])
    words = re.findall(r"[^\W_]+(?:['’-][^\W_]+)*", name)
    # The last word before a colon is the next field's label.
    words = words[:-1] if found["label"] and not count else words
    return [each for each in words if each.lower() not in ("mr", "mrs", "ms", "miss")]


def _is_a_heading(found: re.Match[str]) -> bool:
    """Not what the patient says in a transcript, nor the name of a drug or of the next of kin."""
    words, note = _written(found), found.string
    if not (1 < len(words) < 6 and words[0][0].isupper() and words[-1][0].isupper()):
        return False
    opens = bool(
        _BREAK.search(note[max(found.start() - 20, 0) : found.start()]) or not found.start()
    )
    is_described = bool(_DESCRIBED.search(note, found.start(), found.end() + 60))
    if found["sure"]:
        return is_described or (
            all(each[0].isupper() for each in words)
            and not re.search(r"[.!?]", found["name"][-2:])
            and "I" not in words
        )
    return opens and is_described


def _is_short_for(name: frozenset[str], fullest: frozenset[str]) -> bool:
    return all(any(word.startswith(each) for word in fullest) for each in name)
