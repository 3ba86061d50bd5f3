"""Statements that there are no known allergies."""

import re
from collections.abc import Iterator
from typing import Literal

Scope = Literal["any", "drug", "food", "environment", "latex"]

NONE_KNOWN = re.compile(
    r"\b(?:nk(?P<letter>[dfm])?a\b"
    r"|(?:no|denies|without|not have)(?: (?:any|known|history of))*"
    r"(?: (?P<kind>drug|medication|medicine|food|environmental|latex))? allerg(?:y|ies)\b"
    r"(?: to (?:any )?(?P<object>drug|medication|medicine|food|latex)s?\b)?"
    r"(?! to\b| (?:\w+ )?(?:recorded|documented|information|on file)|[ ,]*(?:except|other than"
    r"|besides))"
    r"|(?:(?P<heading>drug|medication|food) )?allergies\s*[:-]\s*(?:none|nil|denies)\b"
    r"(?! recorded| documented| on file| listed))",
    re.IGNORECASE,
)
_SCOPES: dict[str, Scope] = {
    "d": "drug",
    "m": "drug",
    "f": "food",
    "e": "environment",
    "l": "latex",
}


def none_known(text: str) -> Iterator[tuple[tuple[int, int], Scope]]:
    return ((found.span(), scope_of(found)) for found in NONE_KNOWN.finditer(text))


def scope_of(found: re.Match[str]) -> Scope:
    kind = found["letter"] or found["kind"] or found["object"] or found["heading"]
    return _SCOPES[kind[0].lower()] if kind else "any"


def no_allergy_scope(display: str) -> Scope | None:
    found = NONE_KNOWN.match(display.strip())
    return scope_of(found) if found else None
