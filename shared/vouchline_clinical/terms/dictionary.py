"""Whether a name that stands for no concept is at least made of words that we know."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache

from vouchline_clinical.terms.words import normal_word

_WORD = re.compile(r"[^\W\d_]+")
_PREFIX = re.compile(
    r"^(?:anti|extra|hyper|hypo|inter|intra|naso|non|peri|post|pre|trans|un)(?=.{5})"
)
# Shorter words are abbreviations and particles, which every language has.
_SHORTEST = 4
_INFLECTION = re.compile(r"(?:ed|ing|ly|ness|less)$")
# New drugs and diseases are named with these.
_COINED = re.compile(
    r"..(?:itis|osis|ectomy|otomy|ostomy|plasty|scopy|graphy|pathy|mab|nib|ciclib|lisib|parib)$"
)
_SOUNDS = (
    ("ph", "f"),
    ("h", ""),
    ("y", "i"),
    ("qu|[kz]", "c"),
    ("^es", "s"),
    ("^p(?=[ns])", ""),
    (r"(.)\1", r"\1"),
)
# Beside these, an unknown word is likely a person or a brand: "Kienböck disease".
_ENGLISH_FRAME = re.compile(
    r"\s(?:disease|syndrome|disorder|finding|procedure|tablet|vaccine|of|and|with|by|to|for)\b"
    r"|['\u2019]s\b"
)


class Dictionary:
    def __init__(self, words: str, is_a_term: Callable[[str], object]) -> None:
        self._listed, self._is_a_term = words, is_a_term
        self.reads = lru_cache(maxsize=8192)(self._reads)

    def _reads(self, name: str, is_a_drug: bool = False) -> bool:
        """Languages share medical words, so one known word beside an unknown one shows nothing."""
        if self._is_a_term(name):
            return True
        words = _WORD.findall(name)
        telling = [each for each in words if len(each) >= _SHORTEST] or words
        unknown = [each for each in telling if not self._knows(each)]
        known = [each for each in words if self._knows(each)]
        if is_a_drug and len(unknown) == 1 and (known or re.search(r"\d", name)):
            # A brand is of no language, unlike "warfarina". A dose or a form shows it to be one.
            return not (unknown[0][-1] in "aoAO" and self._is_a_term(unknown[0][:-1]))
        weight = sum(len(each) > 2 or each in telling for each in known)
        if weight and not name.isupper():
            unknown = [each for each in unknown if not each.isupper()]
        return weight >= len(unknown) * (1 if _ENGLISH_FRAME.search(name.lower()) else 2)

    def _knows(self, written: str) -> bool:
        word = written.lower()
        stem = _INFLECTION.sub("", word)
        forms = {word, normal_word(word), _PREFIX.sub("", word)}
        forms |= {stem, stem + "e"} if stem != word and len(stem) > 2 else set()
        if (word.isascii() and not forms.isdisjoint(self._words)) or self._is_a_term(written):
            return True
        # "Apendicitis" is no new disease, but another language's spelling of a known one.
        return word.isascii() and bool(_COINED.search(word)) and _sound(word) not in self._sounds

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(self._listed.split())

    @cached_property
    def _sounds(self) -> frozenset[str]:
        return frozenset(map(_sound, filter(_COINED.search, self._words)))


def _sound(word: str) -> str:
    for letters, sound in _SOUNDS:
        word = re.sub(letters, sound, word)
    return word
