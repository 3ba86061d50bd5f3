"""Several names followed by as many numbers: "AST/ALT 40/55", "AST and ALT were 40 and 55 U/L"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vouchline_clinical.documents import Span
from vouchline_clinical.fhir.quantities import NUMBER

_UNIT = r"(?: ?(?!and\b)(?:%|[a-zµμ]{1,4}(?:/[a-z]{1,3})?\b))?"
_VALUE = rf"(?:[<>]=? ?)?{NUMBER}"
_LINK = r"(?:[ :=]|\b(?:levels?|are|were|is|was|of|at|now|elevated)\b){1,12}"
# A name that the terminology lacks still holds its place.
_NAME = r"(?:(?<!\x04)\x04+|\b[a-z][a-z0-9]{1,3}\b)"
_SLASHED = re.compile(
    rf"(?P<names>{_NAME}(?: ?/ ?{_NAME}){{1,5}}){_LINK}(?P<values>{_VALUE}(?: ?/ ?{_VALUE}){{1,6}})"
)
_LISTED = re.compile(
    rf"(?P<names>(?<!\x04)\x04+(?:, \x04+){{0,5}},? and \x04+){_LINK}"
    rf"(?P<values>{_VALUE}{_UNIT}(?:, {_VALUE}{_UNIT}){{0,5}},? and {_VALUE})"
)
_ONE_NAME = re.compile(rf"(?!and\b){_NAME}")
_ONE_VALUE = re.compile(_VALUE)


class Pairing(NamedTuple):
    # From the first name to the last number.
    span: Span
    # Where each name ends, and where its own number begins.
    places: list[tuple[int, int]]


def pairings(masked: str) -> Iterator[Pairing]:
    for found in (*_SLASHED.finditer(masked), *_LISTED.finditer(masked)):
        names = [name.end() for name in _ONE_NAME.finditer(masked, *found.span("names"))]
        values = [value.start() for value in _ONE_VALUE.finditer(masked, *found.span("values"))]
        if len(names) == len(values):
            yield Pairing(found.span(), list(zip(names, values, strict=True)))
