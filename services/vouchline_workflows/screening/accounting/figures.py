"""Reads the numbers in a span again, to see that they are the ones its tests hold."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vouchline_clinical.terms.vocabulary import Analyte, Terms
from vouchline_contracts.views import rules
from vouchline_contracts.views.rules import Rule
from vouchline_contracts.views.trials import Duration
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.accounting.word_lists import ANCHOR_WORDS, NUMBER_WORDS, word_set
from vouchline_workflows.screening.accounting.wording import (
    DOWN,
    NUMBER,
    OR_EQUAL,
    TIME_UNIT,
    UP,
    lowered,
)

_GRADE = r"\b(?:iv|v|i{1,3})(?=[a-d]?\d?\b)(?!\.e)"
_FIGURE = re.compile(
    rf"\d{{1,3}}(?: 000)+|(?<![a-z]){NUMBER}|(?<=[a-z])\d+|{_GRADE}|\b(?:twice|double)\b"
)
_LETTER_GRADE = re.compile(r"\b[abc]\b|\d+")
_WORDS_FOR_NUMBERS = {
    **NUMBER_WORDS,
    **{word: rank for rank, word in enumerate(("i", "ii", "iii", "iv", "v"), 1)},
    **{"a": 1, "b": 2, "c": 3, "twice": 2, "double": 2},
}
_SIDE = re.compile(rf"(?P<not>\bno[rt]? (?:be )?)?(?:(?P<up>{UP})|{DOWN}){OR_EQUAL} *$")
_BEYOND = re.compile(
    r"\D*?\b(?:or|and) (?:(more|greater|higher|above|older)|less|lower|below|younger)\b"
    r"(?! than| ?\d)"
)
_SPAN_OF_TIME = re.compile(rf"(?:({NUMBER})(?: ?\(\d+\))?[ -]*|\b)({TIME_UNIT})s?\b")
_RELATIVE = re.compile("[ul]ln|unl|wnl|normal|limit")
_DAYS = {"h": 1 / 24, "d": 1.0, "w": 7.0, "m": 30.44, "y": 365.25}
_OF_A_BOUND = word_set(
    """
    between from to and or but through until of the a an in within at least most up greater more
    higher longer larger less lesser lower fewer smaller than then above over below under exceed
    exceeds exceeding excess beyond equal no not nor minimum maximum must should may can does be is
    are x times time fold folds upper limit limits normal reference range value values level uln
    iuln xuln unl lln wnl institutional institution s local laboratory class stage grade b c d
    including approximately equivalent i e ie si units mmhg mm hg inclusive onward onwards
    """
)
_OF_AN_AGE = (_OF_A_BOUND | ANCHOR_WORDS) | word_set(
    """
    age aged ages aging group old older elder younger year years yr yrs y yo o month months mo mos
    week weeks wk wks day days hour hours h will has have was were ranging ranged ranges patient
    patients subject subjects participants all both either
    """
)


class Figure(NamedTuple):
    number: float
    unit: str
    # 1 for "at least", -1 for "at most", and 0 where the words don't say.
    side: int


def states_bound(words: str, tests: Sequence[Rule], terms: Terms) -> bool:
    """Whether the words hold the tests' bounds, no other number, and no other meaningful word."""
    first = tests[0]
    is_age = isinstance(first, rules.AgeTest)
    analyte = None if is_age else terms.analyte(getattr(first, "analyte", "cancer_stage"))
    figures, rest = _figures(words, analyte)
    if not (_OF_AN_AGE if is_age else _OF_A_BOUND).issuperset(re.findall(r"[^\W\d_]+", rest)):
        return False
    ranges = [getattr(test, "range", Interval()) for test in tests]
    if "inclu" in rest and any(each.low_open or each.high_open for each in ranges):
        return False
    is_relative = bool(_RELATIVE.search(rest))
    if is_relative != any(getattr(test, "unit", "") in ("ULN", "LLN") for test in tests):
        return False
    if not figures:
        return is_relative and all(end in (None, 1) for test in tests for end, _ in _ends(test))
    ends = [(end, side, test) for test in tests for end, side in _ends(test) if end is not None]
    fits = [(figure, end[0]) for figure in figures for end in ends if _fits(figure, *end, analyte)]
    unused = set(figures) - {figure for figure, _ in fits}
    unsaid = {end[0] for end in ends} - {end for _, end in fits} - ({1} if is_relative else set())
    if any(isinstance(test, rules.SubstageTest) for test in tests):
        # "IIIB-IV" is split into tests with ends of their own.
        return all(any(_holds_grade(test, each) for test in tests) or each.side for each in unused)
    if analyte and analyte.kind == "ordinal":
        # "0, 1 or 2" names a grade between the ends.
        unused = {each for each in unused if each.side or not _holds_grade(first, each)}
    return not unused and not unsaid


def _holds_grade(test: Rule, grade: Figure) -> bool:
    ends = {side: end for end, side in _ends(test) if end is not None}
    return ends.get(1, ends.get(0, 0)) <= grade.number <= ends.get(-1, ends.get(0, math.inf))


def is_as_long(words: str, duration: Duration | None) -> bool:
    """Whether each span of time in the words is this one: "the past year (12 months)"."""
    if duration is None:
        return False
    days = duration.amount * _DAYS[duration.unit[0]]
    spans = _SPAN_OF_TIME.findall(words)
    said = [
        _number(number or "1") * _DAYS[unit[0]]
        for at, (number, unit) in enumerate(spans)
        if number or not at
    ]
    return bool(said) and all(math.isclose(each, days, rel_tol=0.1) for each in said)


def is_looser(other: str, own: str, holds: bool) -> bool:
    """Whether a value on the `holds` side of the bound `own` is on that side of `other` too."""
    ours, theirs = _figures(own, None)[0], _figures(other, None)[0]
    if len(ours) != 1 or len(theirs) != 1 or not ours[0].side or ours[0].side != theirs[0].side:
        return False
    is_alike = bool(_RELATIVE.search(own)) == bool(_RELATIVE.search(other))
    return is_alike and ((ours[0].number - theirs[0].number) * ours[0].side > 0) == holds


def _figures(words: str, analyte: Analyte | None) -> tuple[list[Figure], str]:
    """The numbers, and all the words that are neither a number nor its unit."""
    lower = lowered(words)
    pattern = _LETTER_GRADE if analyte and analyte.id == "child_pugh_class" else _FIGURE
    figures, rest, at = [], [], 0
    while found := pattern.search(lower, at):
        before, at = lower[at : found.start()], found.end()
        unit = analyte.unit_at(words, at) if analyte else None
        at = unit[1] if unit else at
        if (
            analyte
            and lower.startswith((" (", " ["), at)
            and (short := analyte.unit_at(words, at + 2))
        ):
            at = short[1] if lower.startswith((")", "]"), short[1]) else at
        side = 0
        if sign := _SIDE.search(before):
            side = 1 if bool(sign["up"]) != bool(sign["not"]) else -1
        elif re.match(r"[a-z ]*\bonward| ?\+", lower[at:]):
            side = 1
        elif beyond := _BEYOND.match(lower, at):
            side = 1 if beyond[1] else -1
        figures.append(Figure(_number(found[0]), unit[0] if unit else "", side))
        rest.append(before)
    return figures, " ".join([*rest, lower[at:]])


def _number(written: str) -> float:
    if written[0].isalpha():
        return _WORDS_FOR_NUMBERS[written]
    plain = re.sub(r"[, ](?=\d{3}\b)", "", written).replace(",", ".")
    return float(plain) if plain.count(".") < 2 else math.nan


def _ends(test: Rule) -> Iterator[tuple[float | None, int]]:
    if isinstance(test, rules.SubstageTest):
        yield test.stage, 0
    elif isinstance(test, rules.AgeTest | rules.MeasurementTest):
        forms = test.as_written if isinstance(test, rules.MeasurementTest) else ()
        for interval in (test.range, *(form.range for form in forms)):
            yield from ((interval.low, 1), (interval.high, -1))


def _fits(figure: Figure, end: float, side: int, test: Rule, analyte: Analyte | None) -> bool:
    if figure.side * side < 0:
        return False
    number = figure.number
    if isinstance(test, rules.AgeTest):
        # In a smaller unit, "to 5 years" lasts until the sixth birthday.
        factors = [days / _DAYS[test.unit[0]] for days in _DAYS.values()]
        converted = ((number + more) * each for each in factors if each > 1 for more in (0, 1))
        return number == end or any(abs(each - end) <= 1 for each in converted)
    if analyte is None or not analyte.unit or getattr(test, "unit", "") != analyte.unit:
        return number == end
    # The first number of "53-86 mmol/mol" has no unit of its own.
    forms = (*analyte.conversions, *getattr(test, "as_written", ()))
    units = [figure.unit] if figure.unit else [analyte.unit, *(form.unit for form in forms)]
    values = (analyte.convert(number, unit) for unit in units)
    return any(value is not None and math.isclose(value, end, rel_tol=1e-6) for value in values)
