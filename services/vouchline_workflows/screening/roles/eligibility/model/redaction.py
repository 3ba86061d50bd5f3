"""Hides who the patient is from a model. This is minimisation, and not de-identification."""

import re
from collections.abc import Iterator

from vouchline_clinical.records import PatientRecord

HIDDEN = "[hidden]"

_PEOPLE = ("Patient", "RelatedPerson", "Practitioner")
_NAME_PARTS = ("text", "family", "given")
_ADDRESS_PARTS = ("text", "line", "city", "district", "postalCode")
# A shorter number is more likely to be a result than the identifier that it resembles.
_SHORTEST_IDENTIFIER = 4
_NAME = r"[A-Z][\w'’-]+(?:,? (?:[A-Z]\.|[A-Z][\w'’-]+(?![\w:]))){0,2}"
_LOOKS_IDENTIFYING = re.compile(
    r"(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]*\w"
    r"|\b\d{3}-\d{2}-\d{4}\b"
    r"|(?:\(\d{3}\) ?|\b\d{3}[-.])\d{3}[-.]\d{4}\b"
    rf"|\b(?:(?:Mrs?|Miss|Dr|Prof)\.?|Ms\.?) {_NAME}"
    rf"|\b(?i:name|patient): *{_NAME}(?! ?[a-z])"
    r"|\b(?i:mrn|ssn|dob|date of birth|nhs number|(?:record|account) (?:number|no\.?))[ :#]*"
    r"(?:[A-Za-z]+ \d\d?, \d{4}|\d\d? [A-Za-z]+ \d{4}|[\w/.-]*\d(?:[\w/.-]*\w)?)"
)


class Redactor:
    def __init__(self, record: PatientRecord) -> None:
        people = [r for r in record.resources.values() if r.get("resourceType") in _PEOPLE]
        known = {word for person in people for word in _identifying(person)}
        longest_first = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
        self._known = re.compile(rf"(?<!\w)(?:{longest_first})(?!\w)") if known else None

    def hide(self, text: str) -> str:
        text = _LOOKS_IDENTIFYING.sub(HIDDEN, text)
        return self._known.sub(HIDDEN, text) if self._known else text


def _identifying(person: object) -> Iterator[str]:
    for holder in (person, *_under(person, "contact")):
        for name in _texts(holder, "name", *_NAME_PARTS):
            # Never in lower case, where "White" or "Long" is an ordinary word.
            for word in re.findall(r"\w[\w'’]+", name):
                yield from {word, word.title(), word.upper()} - {word.lower()}
        numbers = [
            *_texts(holder, "identifier", "value"),
            *_texts(holder, "telecom", "value"),
            *_texts(holder, "address", *_ADDRESS_PARTS),
            *_under(holder, "id", "birthDate"),
        ]
        yield from (n for n in numbers if isinstance(n, str) and _is_distinctive(n))


def _is_distinctive(value: str) -> bool:
    is_a_plain_word = value.isalpha() and value.islower()
    return len(value.strip()) >= _SHORTEST_IDENTIFIER and not is_a_plain_word


def _texts(node: object, field: str, *parts: str) -> list[str]:
    found = (part for each in _under(node, field) for part in (each, *_under(each, *parts)))
    return [text for text in found if isinstance(text, str)]


def _under(node: object, *fields: str) -> Iterator[object]:
    for field in fields if isinstance(node, dict) else ():
        value = node.get(field) if isinstance(node, dict) else None
        yield from value if isinstance(value, list) else [value]
