"""Several names followed by as many numbers: "AST/ALT 40/55", "AST and ALT were 40 and 55 U/L"."""

import re
from dataclasses import dataclass

from vouchline_shared.clinical.documents import Span
from vouchline_shared.clinical.fhir.quantities import NUMBER

_UNIT = r"(?: ?(?!and\b)(?:%|[a-zµμ]{1,4}(?:/[a-z]{1,3})?\b))?"
_VALUE = rf"(?:[<>]=? ?)?{NUMBER}"
_LINK = r"(?:[ :=]|\b(?:levels?|are|were|is|was|of|at|now|elevated|\w+ly)\b)+"
# A name that the terminology lacks still holds its place.
_NAME = r"(?:\x04+|\b[a-z][a-z0-9]{0,5}\b)"
_SLASHED = re.compile(
    rf"(?P<names>(?<!\x04){_NAME}(?: ?/ ?{_NAME}){{1,5}}){_LINK}"
    rf"(?P<values>{_VALUE}(?: ?/ ?{_VALUE}){{0,6}})"
)
_LISTED = re.compile(
    rf"(?P<names>(?<!\x04)\x04+(?:, \x04+){{0,5}},? and \x04+){_LINK}"
    rf"(?P<values>{_VALUE}{_UNIT}(?:, {_VALUE}{_UNIT}){{0,5}},? and {_VALUE})"
)
_BETWEEN_NAMES = re.compile(r"/|,? and |, ")
_ONE_VALUE = re.compile(_VALUE)


@dataclass(frozen=True, slots=True)
class Pairing:
    # From the first name to the last number.
    span: Span
    # Where this name's own number begins. None when names and numbers don't pair off, as a
    # ratio's don't: "BUN/creatinine 20".
    value_at: int | None


def pairing_of(text: str, position: int) -> Pairing | None:
    """For the name at `position` of the masked `text`."""
    for found in (*_SLASHED.finditer(text), *_LISTED.finditer(text)):
        if found.start() <= position < found.end("names"):
            values = list(_ONE_VALUE.finditer(text, *found.span("values")))
            if len(values) != len(_BETWEEN_NAMES.split(found["names"])):
                # With one known name it is no pair at all: "w/ creatinine 1.4".
                is_ratio = len(re.findall("\x04+", found["names"])) > 1
                return Pairing(found.span(), None) if is_ratio else None
            place = len(_BETWEEN_NAMES.findall(text, found.start(), position))
            return Pairing(found.span(), values[place].start())
    return None
