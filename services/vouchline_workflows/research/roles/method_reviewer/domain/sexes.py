"""Holds the sheet's sexes against XIST and the genes of the Y chromosome, in human and mouse."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from vouchline_shared.prose import some_of
from vouchline_workflows.research.roles.method_reviewer.domain.findings import (
    CheckResults,
    doubted,
    noted,
)
from vouchline_workflows.research.study.artifacts import Prepared
from vouchline_workflows.research.study.columns import SUBJECT
from vouchline_workflows.research.study.frames import Matrix, columns_of, counts_of

_XIST = {"XIST", "ENSG00000229807", "ENSMUSG00000086503"}
_Y = {
    *("DDX3Y", "ENSG00000067048", "ENSMUSG00000069045"),
    *("KDM5D", "ENSG00000012817", "ENSMUSG00000056673"),
    *("UTY", "ENSG00000183878", "ENSMUSG00000068457"),
    *("RPS4Y1", "ENSG00000129824", "EIF1AY", "ENSG00000198692", "USP9Y", "ENSG00000114374"),
    *("EIF2S3Y", "ENSMUSG00000069049"),
}
_A_SEX = re.compile(r"(?i)(?<![a-z])(?:sex|gender)(?![a-z])")
_WRITTEN = {
    "female": re.compile(r"(?i)f|fem(?:ale)?s?|w|wom[ae]n|girl|xx|♀|女"),
    "male": re.compile(r"(?i)m|males?|m[ae]n|boy|xy|♂|男"),
}
_LEAST_PER_MILLION, _LEAST_READS, _LEAST_OF_USUAL = 5, 20, 0.15
_SEEN = {"female": "looks female", "male": "looks male", "both": "has XIST and Y genes alike"}


def against_sheet(prepared: Prepared) -> CheckResults:
    columns = columns_of(prepared)
    stated = next((name for name in columns if _A_SEX.search(name)), None)
    seen = _sexes_seen(prepared)
    if not any(seen.values()):
        yield noted("It can't be checked, as neither XIST nor a Y gene is expressed.")
    elif stated:
        meant = _meant(columns[stated], [*seen.values()])
        wrong = [
            f"{name} is {cell} in the sheet but {_SEEN[sex]}"
            for (name, sex), cell in zip(seen.items(), columns[stated], strict=True)
            if sex and meant.get(cell, sex) != sex
        ]
        if wrong:
            yield doubted(
                f"XIST and the Y genes disagree with the column {stated}: {some_of(wrong, 20)}."
                " Check for swapped or mixed samples. Approving keeps the sheet as it is."
            )
        elif not meant:
            yield noted(f"It can't be checked, as the column {stated} names no sex.")
    else:
        yield from _within_subjects(columns, seen)


def _within_subjects(columns: Mapping[str, Sequence[str]], seen: Mapping[str, str]) -> CheckResults:
    yield noted("The sheet names no sex to check.")
    # A pair or a litter may hold both sexes.
    for name in (e for e in columns if SUBJECT.fullmatch(e) and not re.match("(?i)pair|litter", e)):
        rows = [*zip(columns[name], seen.values(), seen, strict=True)]
        sexes = Counter(who for who, sex in {each[:2] for each in rows} if who and sex in _WRITTEN)
        if mixed := [
            f"{sample} {_SEEN[sex]}" for who, sex, sample in rows if sexes[who] > 1 and sex
        ]:
            yield doubted(
                f"Samples of one {name} differ in sex, by XIST and the Y genes: {some_of(mixed)}."
                " Check for a swap."
            )


def _meant(cells: Sequence[str], seen: Sequence[str]) -> dict[str, str]:
    """The sex that each value stands for. A code such as 1 stands for that of most who have it."""
    meant = {e: sex for e in cells for sex, written in _WRITTEN.items() if written.fullmatch(e)}
    codes = sorted({*cells} & {"0", "1", "2"})
    if not meant and len(codes) == 2:
        pairs = Counter(zip(cells, seen, strict=True))
        ways = (dict(zip(each, _WRITTEN, strict=True)) for each in (codes, codes[::-1]))
        return max(ways, key=lambda way: sum(pairs[each] for each in way.items()))
    return meant


def _sexes_seen(prepared: Prepared) -> dict[str, str]:
    """Empty where the genes don't tell, as in a cell line that has lost its Y or its XIST."""
    counts = counts_of(prepared)
    # An id may have a version, or its symbol beside it.
    shapes = (re.compile(rf"(?:^|[|_: ])(?:{'|'.join(e)})(?:$|[.|_: ])") for e in (_XIST, _Y))
    rows = [[bool(shape.search(each.upper())) for each in prepared.genes] for shape in shapes]
    xist, y = (_level(counts[each].sum(axis=0), counts.sum(axis=0)) for each in rows)
    # Stray reads of the one are few beside the other.
    has_xist, has_y = _is_on(xist) & (xist > y / 5), _is_on(y) & (y > xist / 20)
    if not any(rows[0]) and has_y.any():
        has_xist = y < y.max() / 50
    sexes = np.array(["", "female", "male", "both"])[has_xist + 2 * has_y]
    return dict(zip((prepared.pairs[e] for e in prepared.samples), sexes.tolist(), strict=True))


def _level(reads: Matrix, totals: Matrix) -> Matrix:
    per_million = reads / totals * 1e6
    return np.where((reads >= _LEAST_READS) & (per_million >= _LEAST_PER_MILLION), per_million, 0)


def _is_on(levels: Matrix) -> NDArray[np.bool_]:
    return levels > _LEAST_OF_USUAL * np.quantile(levels, 0.95, method="higher")
