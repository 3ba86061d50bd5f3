"""What the readers share: a record's tidy form, and the account of a file's records."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from vouchline_contracts.views.literature import Batch, Refused, Work
from vouchline_workflows.research.literature.fields import plain

T = TypeVar("T")
# The values under each tag or heading.
Fields = dict[str, list[str]]

MAY_BE_CUT_OFF = "its last record has no end, so records may be missing; export it again"
RUN_TOGETHER = "two records run together, with no line that ends one or starts the other"
NOTHING_TO_IDENTIFY = "it has no title, and too little else to identify a publication"
CUT_OFF = "the file ends in the middle of it; export the file again"


def batch_of(name: str, format: str, read: int, found: Iterable[tuple[str, Work | str]]) -> Batch:
    """`found` has each record's place, and the record or why it is refused."""
    works, refused = [], []
    for where, each in found:
        if isinstance(each, Work) and is_identifiable(each):
            works.append(each)
        else:
            why = each if isinstance(each, str) else NOTHING_TO_IDENTIFY
            refused.append(Refused(where=where, why=why))
    parsed = len(works) + len(refused)
    lost = Refused(where="an unknown place", why="a record starts that can't be told from the next")
    return Batch(
        source=name,
        format=format,
        read=max(read, parsed),
        works=tuple(works),
        refused=(*refused, *[lost] * (read - parsed)),
        failure=None
        if read or parsed
        else "it holds no records; export the search's results again",
    )


def is_identifiable(work: Work) -> bool:
    is_placed = bool(work.authors or work.pages) and bool(work.journal or work.year)
    is_named = bool(work.id) and any((work.authors, work.year, work.journal, work.issue))
    return (
        is_placed or is_named or any((work.title, work.doi, work.pmid, work.pmcid, work.abstract))
    )


def page_range(first: str, last: str = "") -> str:
    first, last = (
        re.sub(r"\s*[-\u2010-\u2015]+\s*", "-", plain(e)).strip("-") for e in (first, last)
    )
    return f"{first}-{last}" if first and last and last != first and "-" not in first else first


def distinct(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(plain, values))))


def first_of(fields: Fields, *names: str) -> str:
    return next((text for name in names for text in map(plain, fields.get(name, ())) if text), "")


def all_of(fields: Fields, *names: str) -> list[str]:
    return [value for name in names for value in fields.get(name, ()) if value.strip()]


def first_found(find: Callable[[str], T], fields: Fields, *names: str) -> T | None:
    return next(filter(None, map(find, all_of(fields, *names))), None)


def listed(values: Iterable[str]) -> tuple[str, ...]:
    """From values that may each hold several."""
    return distinct(
        part for value in values for line in value.split("\n") for part in plain(line).split(";")
    )


def stopped_early(batch: Batch, cause: str) -> Batch:
    return batch.model_copy(update={"failure": cause})


def line_numbers(text: str, places: Iterable[int]) -> Iterator[int]:
    line, counted = 1, 0
    for place in places:
        line, counted = line + text.count("\n", counted, place), place
        yield line
