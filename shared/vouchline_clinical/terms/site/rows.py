"""Our own table format: each row gives a concept a code, a synonym, a look-back or all three."""

import difflib
import re

from vouchline_clinical.terms.index import Domain
from vouchline_clinical.terms.site.additions import DOMAINS, Additions, RowError
from vouchline_clinical.terms.vocabulary import Concept

_COLUMNS = ("concept", "domain", "parent", "system", "code", "synonym", "look_back_days")
# A point or comma before three digits could mark either decimals or thousands.
_DAYS = re.compile(r"\d{1,6}(?:[.,]\d{1,2})?|\d\.\d+[Ee]\+?0?\d")
_MANGLED_BY_SPREADSHEET = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)


class RowReader:
    def __init__(self, additions: Additions, columns: list[str]) -> None:
        self._additions = additions
        for column in columns:
            if column in _COLUMNS and columns.count(column) > 1:
                raise RowError(f"the column {column!r} appears twice")
            close = difflib.get_close_matches(column, _COLUMNS, n=1, cutoff=0.75)
            if close and close[0] not in columns:
                raise RowError(f"unknown column {column!r}; did you mean {close[0]!r}?")

    def add(self, row: dict[str, str]) -> None:
        concept = self._concept(row)
        if not row.keys() & {"system", "code", "synonym", "look_back_days", "parent"}:
            raise RowError("the row adds nothing; give a code, synonym, look_back_days or parent")
        if ("system" in row) != ("code" in row):
            raise RowError("a code and its system go together, and one of them is missing")
        if code := row.get("code"):
            if _MANGLED_BY_SPREADSHEET.fullmatch(code):
                raise RowError(
                    f"a spreadsheet rounded the code {code!r}; format the column as text"
                )
            self._additions.add_code(concept, row["system"], code)
        if synonym := row.get("synonym"):
            self._additions.add_synonym(concept, synonym)
        if days := row.get("look_back_days"):
            self._additions.set_look_back(concept, _days(days))

    def _concept(self, row: dict[str, str]) -> Concept:
        if "concept" not in row:
            raise RowError("the concept is missing")
        name, domain = row["concept"], _domain(row)
        concept = self._additions.find(name, domain)
        if "parent" not in row:
            if concept is None:
                raise RowError(
                    f"no {domain or 'concept'} has the id or name {name!r}; "
                    "to add it as a new one, give its parent"
                )
            return concept
        parent = self._additions.find(row["parent"], domain)
        if parent is None:
            raise RowError(f"the parent {row['parent']!r} is not a known id or name")
        if concept is None:
            return self._additions.add_concept(name, parent)
        if not self._additions.terms.is_a(concept.id, parent.id):
            raise RowError(
                f"{name!r} is already known, and a site can't move it under {parent.name}"
            )
        return concept


def _domain(row: dict[str, str]) -> Domain | None:
    for domain in DOMAINS:
        if row.get("domain", "").lower() == domain:
            return domain
    if "domain" in row:
        raise RowError(f"the domain {row['domain']!r} is not one of {', '.join(DOMAINS)}")
    return None


def _days(written: str) -> float | None:
    if written.lower() == "unlimited":
        return None
    if not _DAYS.fullmatch(written) or not (days := float(written.replace(",", "."))):
        raise RowError(
            f"look_back_days is {written!r}; write a number above 0, such as 90, or 'unlimited'"
        )
    return days
