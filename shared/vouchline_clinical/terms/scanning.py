"""Finds the index's phrases in text."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from vouchline_clinical.terms.words import TOKEN, normal_word

_JOINERS = frozenset({"or", "and", "/", ","})
_MOST_WORDS_LEFT_OUT = 3
# "Renal disease or failure" shares its first word; "heart failure or surgery" may not.
_SHARED_START_ENDS = frozenset({"of", "type", "stage", "hepatitis", "hep"})
_ALTERNATIVE_HEADS = frozenset(
    {"abuse", "dependence", "addiction", "disease", "dysfunction", "failure", "impairment"}
    | {"insufficiency"}
)


class Hit(NamedTuple):
    start: int
    end: int
    concept_ids: str


class _Run(NamedTuple):
    """Tokens `first` to `last`, both included."""

    first: int
    last: int
    concept_ids: str


class Scanner:
    def __init__(self, phrases: Mapping[str, str], abbreviations: Mapping[str, str]) -> None:
        self._phrases = phrases
        self._abbreviations = abbreviations
        self._sorted = sorted(phrases)
        self.first_words = {phrase.partition(" ")[0] for phrase in phrases}

    def hits(self, text: str) -> list[Hit]:
        tokens = list(TOKEN.finditer(text))
        written = [token[0] for token in tokens]
        words = list(map(normal_word, written))
        runs = list(self._runs(written, words))
        free = [True] * len(words)
        for run in runs:
            free[run.first : run.last + 1] = [False] * (run.last + 1 - run.first)
        for run in [run for run in runs if run.last > run.first]:
            runs += self._sharing_its_end(run, words, free)
            runs += self._sharing_its_start(run, words, free)
        return [
            Hit(tokens[run.first].start(), tokens[run.last].end(), run.concept_ids)
            for run in sorted(runs)
            if run.concept_ids
        ]

    def _runs(self, written: list[str], words: list[str]) -> Iterator[_Run]:
        resume = 0
        for at, word in enumerate(words):
            if at < resume:
                continue
            run = self._longest(written, words, at) if word in self.first_words else None
            if written[at] in self._abbreviations and (run is None or run.last == at):
                run = _Run(at, at, self._abbreviations[written[at]])
            if run:
                yield run
                resume = run.last + 1

    def _longest(self, written: list[str], words: list[str], first: int) -> _Run | None:
        found, key, at = None, "", first
        while at < len(words):
            if words[at] != "the":
                key += words[at]
                if key in self._phrases:
                    found = _Run(first, at, self._phrases[key])
                key += " "
                if not self._begins_phrase(key):
                    break
            at += 1
            if at < len(words) and words[at] == "(" and not self._begins_phrase(f"{key}("):
                at = _after_acronym(written, at)
        return found

    def _begins_phrase(self, key: str) -> bool:
        at = bisect_left(self._sorted, key)
        return at < len(self._sorted) and self._sorted[at].startswith(key)

    def _sharing_its_end(self, run: _Run, words: list[str], free: list[bool]) -> Iterator[_Run]:
        """ "Cardiac" and "renal" in "cardiac, renal or hepatic disease"."""
        if not (joiners := _joiners(words, run.first - 1, -1)) or joiners == [","]:
            return
        own = _phrase_words(run, words)
        endings = [own[cut:] for cut in range(1, len(own))]
        last = run.first - 1 - len(joiners)
        while True:
            spans = [(last - extra, last) for extra in reversed(range(_MOST_WORDS_LEFT_OUT))]
            options = (
                (first, last, words[first : last + 1] + ending)
                for first, last in spans
                for ending in endings
            )
            if not (found := self._claim(options, free)):
                return
            yield found
            if not (joiners := _joiners(words, found.first - 1, -1)):
                return
            last = found.first - 1 - len(joiners)

    def _sharing_its_start(self, run: _Run, words: list[str], free: list[bool]) -> Iterator[_Run]:
        """ "C" in "hepatitis B or C", and "rectum" in "cancer of the colon or rectum"."""
        own, last = _phrase_words(run, words), run.last
        while joiners := _joiners(words, last + 1, 1):
            first = last + 1 + len(joiners)
            options = (
                (first, end, own[:cut] + words[first : end + 1])
                for end in (first + 1, first)
                for cut in range(len(own) - 1, 0, -1)
                if end < len(words)
                and (own[cut - 1] in _SHARED_START_ENDS or words[first] in _ALTERNATIVE_HEADS)
            )
            if not (found := self._claim(options, free)):
                return
            yield found
            last = found.last

    def _claim(
        self, options: Iterator[tuple[int, int, list[str]]], free: list[bool]
    ) -> _Run | None:
        """The first option whose tokens are unused and whose words are a phrase."""
        for first, last, words in options:
            if first >= 0 and all(free[first : last + 1]):
                ids = self._phrases.get(" ".join(words))
                if ids is not None:
                    free[first : last + 1] = [False] * (last + 1 - first)
                    return _Run(first, last, ids)
        return None


def _phrase_words(run: _Run, words: list[str]) -> list[str]:
    return [word for word in words[run.first : run.last + 1] if word != "the"]


def _joiners(words: list[str], at: int, step: int) -> list[str]:
    found = []
    while 0 <= at < len(words) and words[at] in _JOINERS:
        found.append(words[at])
        at += step
    return found


def _after_acronym(written: list[str], opening: int) -> int:
    """Steps over "(HIV)" in "human immunodeficiency virus (HIV) infection"."""
    inside = written[opening + 1 : opening + 5]
    if ")" in inside and "".join(inside[: inside.index(")")]).isupper():
        return opening + inside.index(")") + 2
    return opening
