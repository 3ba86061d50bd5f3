"""Reads a sample sheet, and pairs its ids with the matrix's names. Never by their order."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

from vouchline_shared.errors import InputError
from vouchline_shared.prose import some_of
from vouchline_workflows.research.study.artifacts import Sheet
from vouchline_workflows.research.tables import read_table

_AN_ID = re.compile(r"(?i)#?(?:sample|library|run)[ _.]?(?:id|name)?s?|id")
_ALIGNERS_ENDING = re.compile(
    r"(?i)(?:[._-]?(?:aligned|sorted(?:bycoord)?|out|markdup|dedup|trimmed))*\.(?:bam|cram|sam)$"
)


def read_sheet(content: bytes, samples: Sequence[str], id_column: str | None) -> Sheet:
    table = read_table(content)
    headings = [each or f"column {number}" for number, each in enumerate(table.headings, 1)]
    if twice := [name for name, times in Counter(headings).items() if times > 1]:
        raise InputError(f"two columns are headed {twice[0]}")
    columns = dict(zip(headings, zip(*table.rows, strict=True), strict=True))
    if id_column and id_column not in columns:
        raise InputError(f"it has no column {id_column}, but {some_of(headings, 20)}")

    def fit(name: str) -> tuple[int, int, bool]:
        ids = columns[name]
        return len({*ids} & {*samples}), len(paired(samples, ids)), bool(_AN_ID.fullmatch(name))

    if not id_column:
        fits = {name: fit(name) for name in headings}
        id_column = max(headings, key=fits.__getitem__)
        # Row numbers would join samples that are called 1, 2, 3 by their order.
        for other in (each for each in headings if fits[each] == fits[id_column]):
            if fits[other][0] == len(samples) > 1 and columns[other] != columns[id_column]:
                raise InputError(
                    f"both {id_column} and {other} hold the samples' ids, in different orders;"
                    " name the right one in constraints.sample_column"
                )
    return Sheet(id_column=id_column, ids=columns[id_column], columns=columns)


def paired(samples: Sequence[str], ids: Sequence[str]) -> dict[str, str]:
    """Looser ways are tried on what is left. A name that fits two ids is paired with none."""
    pairs = {each: each for each in samples if each in ids}
    ways: tuple[Callable[[str, str], bool], ...] = (_is_respelt, _has_an_affix)
    for is_near in ways:
        names = [each for each in dict.fromkeys(samples) if each not in pairs]
        free = [each for each in dict.fromkeys(ids) if each and each not in pairs.values()]
        near = [(name, each) for name in names for each in free if is_near(name, each)]
        by_name, by_id = Counter(name for name, _ in near), Counter(each for _, each in near)
        pairs |= {name: each for name, each in near if by_name[name] == by_id[each] == 1}
    return pairs


def _is_respelt(name: str, other: str) -> bool:
    return _words(name) == _words(other)


def _has_an_affix(name: str, other: str) -> bool:
    """Whole words only, so that treated1 is in treated1fb, and not in untreated1 or treated10."""
    short, long = sorted((_words(name), _words(other)), key=len)
    places = range(len(long) - len(short) + 1)
    return bool(short) and any(long[start : start + len(short)] == short for start in places)


@lru_cache(maxsize=8192)
def _words(name: str) -> tuple[str, ...]:
    """Without the path that an aligner adds, or what R does to a name."""
    if _ALIGNERS_ENDING.search(name):
        name = _ALIGNERS_ENDING.sub("", re.split(r"[/\\]", name)[-1]) or name.rpartition("/")[0]
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"^X(?=\d)", "", name).casefold())
    return tuple(each.lstrip("0") or "0" if each.isdecimal() else each for each in words)
