"""Which arm of a comparison a clause speaks of, and which arm has which number."""

import re
from dataclasses import dataclass
from typing import Literal

from vouchline_workflows.research.claim_wording import Direction
from vouchline_workflows.research.literature.reading.sentences import without_brackets
from vouchline_workflows.research.literature.reading.statistics import number_in
from vouchline_workflows.research.literature.reading.terms import Term, Words, apart_from

Arm = Literal["intervention", "comparator"]

REFERENCE = re.compile(
    r"(?i)\b(?:than(?!\s\d)|compar(?:ed?|ison|ing)\s(?:with|to)|versus|vs|relative\sto"
    r"|(?:superior|inferior)\sto|as\sopposed\sto)\b"
)
_REFERENCE_END = re.compile(r"(?i)[,;]|(?<!who\s)(?<!that\s)\b(?:was|were|had|showed)\b")
_CONTROL = re.compile(
    r"(?i)\b(?:placebo|controls|control(?=\s(?:group|arm|subj|pat|part|cond|side))|sham|untreated"
    r"|(?:usual|standard|routine)\scare|wait(?:ing)?[\s-]?list|non-?users)\b"
)
_TREATED = re.compile(
    r"(?i)\b(?:intervention|experimental|treatment|treated|active|study|test)\s(?:group|arm|part)"
)
_LACKING = re.compile(r"(?i)\b(?:non-?|without\s|no\s|not\s(?:receiv|tak|us|giv)\w+\s)\Z")
_NOT_A_RESULT = re.compile(
    r"(?i)(?:±|\+/[-−]|\b(?:p|n|sd|se|groups?|table|fig\.?|figure|day|week|month|at)\b)"
    r"[\s=<>:]{0,4}\d*\.?\d+|95\s?%\s?CI[^)\];]{0,30}|(?<![\d.])\d{1,6}\s?(?:/|of)\s?\d+"
    r"|(?<![\d.])\d{1,3}[\s-](?:weeks?|months?|years?)(?=\s(?:of|after|follow))"
)
_VALUE = r"(?<![\w.−–-])[-−–]?\d{1,7}(?:\.\d{1,6})?(?![\d.]\d)"
_PAIR = re.compile(rf"({_VALUE})[^\d,;]{{0,40}}?\b(?:vs|versus|v)\b\.?[^\d,;]{{0,25}}?({_VALUE})")


@dataclass(frozen=True)
class _Number:
    place: int
    value: float


@dataclass(frozen=True)
class Arms:
    intervention: tuple[Term, ...]
    comparator: tuple[Term, ...]

    def mentions(self, text: str) -> list[tuple[int, Arm]]:
        """By the words that only one arm has, and by what trials call their arms."""
        words, found = Words(text), dict[int, Arm]()
        found |= {each.start(): "comparator" for each in _CONTROL.finditer(text)}
        found |= {each.start(): "intervention" for each in _TREATED.finditer(text)}
        sides: list[tuple[Arm, tuple[Term, ...]]] = [
            ("comparator", apart_from(self.comparator, self.intervention)),
            ("intervention", apart_from(self.intervention, self.comparator)),
        ]
        for arm, terms in sides:
            telling = [each for each in terms if each.weight == 1] or terms
            for word in words.mentions(telling):
                lacking = _LACKING.search(text, max(word.start - 20, 0), word.start)
                found[word.start] = "comparator" if lacking else arm
        return sorted(found.items())

    def subject_of(self, clause: str, place: int) -> Arm | None:
        """The arm that the word at this place is said of."""
        bare = without_brackets(clause)
        mentions = self.mentions(bare) or self.mentions(clause)
        markers = list(REFERENCE.finditer(bare))
        if not markers:
            return min(mentions, key=lambda each: abs(each[0] - place))[1] if mentions else None
        start = next((each for each in markers if each.start() >= place), markers[0]).end()
        stop = _REFERENCE_END.search(bare, start)
        end = stop.start() if stop else len(bare)
        lead = _leaning([arm for at, arm in mentions if not start <= at < end])
        lead -= 2 * _leaning([arm for at, arm in mentions if start <= at < end][:3])
        return None if lead == 0 else "intervention" if lead > 0 else "comparator"

    def direction_by_numbers(self, clause: str, after: int) -> Direction | None:
        """From "4 vs 6", or from a number beside each arm."""
        mentions = self.mentions(clause)
        text = _NOT_A_RESULT.sub(lambda found: " " * len(found[0]), clause)
        pair = _versus(text, after)
        values = pair or _two_values(text, after, {at for at, _ in mentions})
        if values is None or values[0].value == values[1].value or not (mentions or pair):
            return None
        # By custom, "4 vs 6" gives the intervention first.
        place, arm = mentions[0] if mentions else (0, "intervention")
        first, second = values
        one_arm_named = len({each for _, each in mentions}) == 1
        if one_arm_named and not pair and abs(second.place - place) < abs(first.place - place):
            first, second = second, first
        return "higher" if (first.value > second.value) == (arm == "intervention") else "lower"


def _leaning(arms: list[Arm]) -> float:
    return (arms.count("intervention") - arms.count("comparator")) / len(arms) if arms else 0


def _versus(text: str, after: int) -> tuple[_Number, _Number] | None:
    for each in (without_brackets(text), text):
        if found := _PAIR.search(each, after) or _PAIR.search(each):
            return _number(found, 1), _number(found, 2)
    return None


def _two_values(text: str, after: int, names: set[int]) -> tuple[_Number, _Number] | None:
    for pattern, source in ((rf"{_VALUE}(?=\s?%)", text), (_VALUE, without_brackets(text))):
        found = [each for each in re.finditer(pattern, source) if each.start() not in names]
        later = [each for each in found if each.start() >= after]
        if len(values := later if len(later) > 1 else found) > 1:
            return _number(values[0]), _number(values[1])
    every = [each for each in re.finditer(_VALUE, text) if each.start() not in names]
    return (_number(every[0]), _number(every[1])) if len(every) == 2 else None


def _number(found: re.Match[str], group: int = 0) -> _Number:
    return _Number(found.start(group), number_in(found[group]))
