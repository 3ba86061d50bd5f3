"""Reads a bound: "at least 9 g/dL", "7-10%", "> 18 and < 65 years", "2.5 x ULN", "III or IV"."""

import math
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from vouchline_clinical.terms.vocabulary import Analyte
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    NORMAL,
    Amount,
    Bound,
    Cursor,
    Tag,
)

TIME_UNITS = ("hours", "days", "weeks", "months", "years")
LIMITS = ("ULN", "LLN")
# How far apart the two forms of a bound may lie. Beyond it, one of them is a misprint.
ROUNDING_BETWEEN_UNITS = 0.12

_RESTATES = (
    Tag.OR,
    Tag.DEFINED,
    Tag.COMMA,
    "~",
    "≈",
    "approximately",
    "equivalent",
    "to",
    "si units",
    ":",
)
_TIMES = ("x", "×", "*", "times", "time", "fold", "folds")
_BEFORE_A_LIMIT = ("the", "of", "institutional", "institution", "'", "s", "local", "laboratory")
_ABOVE = ("above", "over", "higher than", "greater than", "more than")
_MULTIPLES = {"twice": 2.0, "double": 2.0, "thrice": 3.0}
_GRADE = re.compile(r"(iv|v|i{1,3}|[0-9])([a-c][0-9]?)?")
_RANKS = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5}
_LETTERS = {"a": 1, "b": 2, "c": 3}


class _End(NamedTuple):
    amount: Amount
    # ">", ">=", "<", "<=", "=", or "" when none is written.
    relation: str


@dataclass
class BoundReader:
    """Reads once, from the cursor. `analyte` is the one whose units and grades may be meant."""

    cursor: Cursor
    analyte: Analyte | None
    # Set when the words themselves speak of age: "older than", "years old".
    is_age: bool = False
    _has_subgrade: bool = False
    _exceeds_a_limit: bool = False
    _is_restating: bool = False

    def read(self) -> Bound | None:
        bound = self._normal_range() or self._range()
        while bound and (again := self._with_restatement(bound)):
            bound = again
        return bound and replace(bound, is_finer_than_scale=self._has_subgrade)

    def _with_restatement(self, bound: Bound) -> Bound | None:
        """Takes the same bound in another unit: "(53-86 mmol/mol)", "or ≥ 1.8 mmol/L"."""
        if self._is_restating or self.analyte is None or self.analyte.kind != "quantity":
            return None
        ahead = self.cursor.fork()
        is_linked = ahead.skip(Tag.COMMA, Tag.OR, Tag.SLASH, "per", "=")
        is_bracketed = ahead.take(Tag.OPEN)
        if not (is_linked or is_bracketed):
            return None
        ahead.skip(*_RESTATES)
        other = BoundReader(ahead, self.analyte, _is_restating=True).read()
        if other is None or (is_bracketed and not ahead.take(Tag.CLOSE)):
            return None
        if other.low == other.high or (bound.low == bound.high and not (other.low and other.high)):
            amount = other.low or other.high
            other = Bound(bound.low and amount, bound.high and amount)
        ends = {}
        for side, ours, theirs in (("low", bound.low, other.low), ("high", bound.high, other.high)):
            if ours and theirs and _is_same_amount(ours, theirs, self.analyte):
                ends[side] = replace(ours, restated=(*ours.restated, theirs))
            elif ours or theirs:
                return None
        self.cursor.at = ahead.at
        return replace(bound, low=ends.get("low"), high=ends.get("high"))

    def _normal_range(self) -> Bound | None:
        token = self.cursor.peek(Tag.LIMIT)
        if token and token.sense == "normal" and token.word != "normal" and self.analyte:
            self.cursor.take()
            return NORMAL
        return None

    def _range(self) -> Bound | None:
        opens = self.cursor.take("between", "from") is not None
        first = self._end()
        if first is None:
            return None
        resume = self.cursor.at
        if bound := self._second_end(first, opens):
            return bound
        self.cursor.at = resume
        return self._enumeration(first) if first.relation in ("", "=") else _one_sided(first)

    def _second_end(self, first: _End, opens: bool) -> Bound | None:
        self.cursor.take(Tag.COMMA)
        spans = self.cursor.take("to", Tag.DASH, "through", "until")
        link = self.cursor.take("and", "but", "&", Tag.OR)
        if spans and link:
            self.cursor.take("including")
        if self.cursor.take(Tag.AGE):
            self.is_age = True
        second = self._end()
        if second is None:
            return None
        low, high = (first, second) if second.relation[:1] != ">" else (second, first)
        is_opposed = low.relation[:1] == ">" and high.relation[:1] == "<"
        is_span = (spans or (opens and link)) and low is first and high.relation[:1] != ">"
        is_span = is_span or (second.relation == "<=" and not first.relation and not link)
        if not (is_opposed or (is_span and low.relation[:1] != "<")):
            return None
        low_amount, high_amount = _sharing_a_unit(low.amount, high.amount)
        if low_amount.unit == high_amount.unit and low_amount.value > high_amount.value:
            # "< 18 or > 65" is two bounds. Karnofsky scores are often written from the top.
            is_descending = not (low.relation or high.relation)
            return Bound(high_amount, low_amount) if is_descending else None
        return Bound(low_amount, high_amount, low.relation == ">", high.relation == "<")

    def _enumeration(self, first: _End) -> Bound:
        """Consecutive grades, as in "0, 1 or 2"."""
        last = first.amount
        while self._is_ordinal:
            resume = self.cursor.at
            following = self._amount() if self.cursor.skip(Tag.COMMA, Tag.OR, "and", "/") else None
            if (
                following is None
                and last.letter
                and self.cursor.at > resume
                and self.cursor.take("b", "c")
            ):
                following = replace(last, letter=self.cursor.last.word)
            if following is None or following.value - last.value not in (0, 1):
                self.cursor.at = resume
                break
            self._has_subgrade |= not _is_next(following, last)
            last = following
        if beyond := self.cursor.take(Tag.OR_BEYOND):
            return _one_sided(_End(first.amount, self._relation(beyond.sense)))
        return Bound(first.amount, last)

    def _end(self) -> _End | None:
        comparator = self.cursor.take(Tag.COMPARATOR)
        relation = self._relation(comparator.sense) if comparator else ""
        if comparator and comparator.word == "up to" and self.cursor.peek(Tag.COMPARATOR):
            return self._end()
        if comparator and self.cursor.take("to", Tag.AGE):
            self.is_age |= self.cursor.last.tag is Tag.AGE
        if comparator:
            self.cursor.take("a")
        amount = self._amount() or (self._limit(1) if comparator else None)
        if amount is None:
            return None
        relation = relation or (">" if self._exceeds_a_limit else "")
        if beyond := self.cursor.take(Tag.OR_BEYOND):
            relation = self._relation(beyond.sense)
            amount = amount if amount.unit else self._with_unit(amount.value)
        if self.cursor.take(Tag.OLD):
            self.is_age = True
        return _End(amount, relation)

    def _relation(self, sense: str) -> str:
        self.is_age |= sense.startswith("age ")
        return sense.removeprefix("age ")

    def _amount(self) -> Amount | None:
        if self._is_ordinal and (grade := self._grade()):
            return grade
        if multiple := self.cursor.take(*_MULTIPLES):
            return self._limit(_MULTIPLES[multiple.word], is_multiple=True)
        number = self.cursor.take(Tag.NUMBER)
        if number is None:
            return None
        ahead = self.cursor.fork()
        # "three (3) months" says it twice.
        if ahead.take(Tag.OPEN) and ahead.take(f"{number.number:g}") and ahead.take(Tag.CLOSE):
            self.cursor.at = ahead.at
        return self._with_unit(number.number)

    def _with_unit(self, value: float) -> Amount:
        if multiple := self._limit(value):
            return multiple
        last = self.cursor.last
        if self.analyte and (unit := self.analyte.unit_at(last.source, last.end)):
            self.cursor.skip_to(unit[1])
            ahead = self.cursor.fork()
            if ahead.take(Tag.OPEN) and (
                short := self.analyte.unit_at(last.source, ahead.last.end)
            ):
                ahead.skip_to(short[1])  # "45 kilograms (kg)"
                self.cursor.at = ahead.at if ahead.take(Tag.CLOSE) else self.cursor.at
            bound = Bound(Amount(value, unit[0]), Amount(value, unit[0]))
            while again := self._with_restatement(bound):
                bound = again
            return bound.low or Amount(value)
        if time_unit := self.cursor.take(Tag.TIME_UNIT):
            self.is_age |= time_unit.word in ("yo", "y / o", "y . o", "y . o .")
            if self.cursor.take(Tag.OLD):
                self.is_age = True
            return Amount(value, time_unit.sense)
        return Amount(value)

    def _limit(self, multiple: float, is_multiple: bool = False) -> Amount | None:
        ahead = self.cursor.fork()
        is_multiple |= ahead.skip(*_TIMES)
        exceeds = is_multiple and ahead.take(*_ABOVE)
        ahead.skip(*_BEFORE_A_LIMIT)
        limit = ahead.take(Tag.LIMIT)
        if limit is None or (limit.sense == "normal" and not is_multiple):
            return None
        self.cursor.at = ahead.at
        self._exceeds_a_limit = bool(exceeds)
        self.cursor.skip("reference", "value", "values", "range")
        ahead.at = self.cursor.at
        if ahead.take(Tag.OPEN) and ahead.take(Tag.LIMIT) and ahead.take(Tag.CLOSE):
            self.cursor.at = ahead.at
        return Amount(multiple, "ULN" if limit.sense == "normal" else limit.sense)

    def _grade(self) -> Amount | None:
        ahead = self.cursor.fork()
        ahead.take("class", "stage", "grade")
        token = ahead.take()
        if token is None or self.analyte is None:
            return None
        letter = ""
        if self.analyte.id == "child_pugh_class":
            rank = _LETTERS.get(token.word)
        elif found := _GRADE.fullmatch(token.word):
            rank = _RANKS.get(found[1]) or int(found[1])
            letter, apart = found[2] or "", ahead.peek("a", "b", "c")
            if apart and apart.start == token.end:
                letter, ahead.at = apart.word, ahead.at + 1
            self._has_subgrade |= len(letter) > 1
        else:
            rank = None
        if rank is None:
            return None
        self.cursor.at = ahead.at
        is_bare = token.tag is not Tag.NUMBER or letter
        return Amount(rank, letter=letter[:1]) if is_bare else self._with_unit(rank)

    @property
    def _is_ordinal(self) -> bool:
        return self.analyte is not None and self.analyte.kind == "ordinal"


def _is_same_amount(first: Amount, second: Amount, analyte: Analyte) -> bool:
    one, other = (analyte.convert(each.value, each.unit) for each in (first, second))
    if one is None or other is None or first.unit == second.unit:
        return False
    return math.isclose(one, other, rel_tol=ROUNDING_BETWEEN_UNITS)


def _is_next(grade: Amount, before: Amount) -> bool:
    """Whether the two leave out no substage between them, or at most a C."""
    if grade.value == before.value:
        return not (grade.letter and before.letter) or ord(grade.letter) - ord(before.letter) == 1
    return grade.letter in ("", "a") and before.letter != "a"


def _one_sided(end: _End) -> Bound:
    if end.relation.startswith(">"):
        return Bound(low=end.amount, low_open=end.relation == ">")
    return Bound(high=end.amount, high_open=end.relation == "<")


def _sharing_a_unit(low: Amount, high: Amount) -> tuple[Amount, Amount]:
    return replace(low, unit=low.unit or high.unit), replace(high, unit=high.unit or low.unit)
