"""Finds the index's phrases in text."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from vouchline_shared.clinical.terms.words import TOKEN, normal_word


class Hit(NamedTuple):
    start: int
    end: int
    concept_ids: str


class Scanner:
    def __init__(self, phrases: Mapping[str, str], abbreviations: Mapping[str, str]) -> None:
        self._phrases = phrases
        self._abbreviations = abbreviations
        self._sorted = sorted(phrases)
        self._first_words = {phrase.partition(" ")[0] for phrase in phrases}

    def hits(self, text: str) -> Iterator[Hit]:
        tokens = list(TOKEN.finditer(text))
        words = [normal_word(token[0]) for token in tokens]
        at = 0
        while at < len(tokens):
            last, ids = at, self._abbreviations.get(tokens[at][0])
            if words[at] in self._first_words and (found := self._longest(words, at)):
                last, ids = found
            if ids:
                yield Hit(tokens[at].start(), tokens[last].end(), ids)
            at = last + 1

    def _longest(self, words: list[str], first: int) -> tuple[int, str] | None:
        found, key = None, ""
        for at in range(first, len(words)):
            if words[at] == "the":
                continue
            key += words[at]
            if key in self._phrases:
                found = at, self._phrases[key]
            key += " "
            if not self._begins_phrase(key):
                break
        return found

    def _begins_phrase(self, key: str) -> bool:
        at = bisect_left(self._sorted, key)
        return at < len(self._sorted) and self._sorted[at].startswith(key)
