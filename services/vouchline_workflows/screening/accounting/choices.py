"""Finds the choice of kinds before a name that several tests share: "pelvic or spinal trauma"."""

import re
from collections.abc import Sequence

from vouchline_clinical.terms.words import phrase_key
from vouchline_contracts.views.rules import FindingTest
from vouchline_workflows.screening.accounting.word_lists import GRADES

_JOINER = re.compile(r",? (?:or|to|and ?/ ?or) | ?/ ?|-to-|, ")
# Before a plural, "and" lists kinds as well: "pelvic and genital surgeries".
_JOINER_OF_A_PLURAL = re.compile(rf"{_JOINER.pattern}|,? and ")
_WORD_START = re.compile(r"(?<![\w-])\w")
_LONGEST = 100
_SHORT_FOR = {"iv": "intravenous", "ongoing": "active", "current": "active"}


def start_of_choice(
    text: str, floor: int, starts: Sequence[int], end: int, tests: Sequence[FindingTest]
) -> int | None:
    """Where the longest choice begins in which each kind has a test, and each test a kind.

    The tests' names begin at `starts` and all stop at `end`. Another name ends at `floor`.
    """
    joiner = _JOINER_OF_A_PLURAL if text[end - 1] == "s" else _JOINER
    for word in _WORD_START.finditer(text, max(floor, end - _LONGEST), min(starts)):
        words = text[word.start() : max(starts)]
        if not any(found[0] != ", " for found in joiner.finditer(words)):
            return None
        kinds = [_key(kind) for kind in joiner.split(words)]
        # The last kind may be in the name itself, as in "pelvic or prostate surgery".
        fits = [
            [
                kind <= _said(test) if kind else start == max(starts) and kind is kinds[-1]
                for test, start in zip(tests, starts, strict=True)
            ]
            for kind in kinds
        ]
        is_a_range = " to " in words
        if all(map(any, fits)) and (is_a_range or all(map(any, zip(*fits, strict=True)))):
            return word.start()
    return None


def _key(words: str) -> set[str]:
    words = words.strip().replace("-", " ")
    return set(phrase_key(GRADES.get(words) or _SHORT_FOR.get(words, words)).split())


def _said(test: FindingTest) -> set[str]:
    timing = "active" if test.timing == "active" else ""
    return _key(" ".join([test.name, *test.qualifiers, timing]))
