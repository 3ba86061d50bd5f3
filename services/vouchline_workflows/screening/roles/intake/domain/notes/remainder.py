"""The sentences of a note that weren't read. Any of them may change what another one says."""

import re
from bisect import bisect
from collections.abc import Sequence
from functools import cached_property

from vouchline_clinical.documents import Document
from vouchline_clinical.facts import Caveat
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.roles.intake.domain.notes.discourse import Sentence
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.setting import (
    Words,
    hold_doubt,
    words_of,
)

_LONGEST_LEAD = 400
_OF_SOMETHING_ELSE = frozenset({Tag.IT, Tag.OVER, Tag.ABSENT, Tag.CHANGE})
# These are read apart from the grammar.
_A_FIELD = re.compile(
    r"(?i)(?:(?:sex|gender): *(?:[mf]|(?:fe)?male)|(?:dob|date(?: of (?:birth|service|visit))?):"
    r"(?:[\d ,/.-]|(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6})+)\.?"
)


class Remainder:
    def __init__(self, note: Document, sentences: Sequence[Sentence], terms: Terms) -> None:
        self._note, self._sentences, self._terms = note, sentences, terms

    def beside(self, sentence: Sentence, *, of_details: bool = False) -> Caveat | None:
        """The next unread sentence or, failing that, the last one before."""
        own = sentence.passage.start
        at = bisect(self._unread, own, key=lambda each: each.start)
        near = [*self._unread[at : at + 1], *reversed(self._unread[max(0, at - 2) : at])]
        other = next((each for each in near if each.start != own), None)
        if other is None:
            return None
        span = other.start, other.start + min(len(other.text), _LONGEST_LEAD)
        return Caveat(unread=self._note.cite(span, None), of_details=of_details)

    @cached_property
    def words(self) -> list[Words]:
        return words_of(self._sentences, self._note.text, self._terms)

    @cached_property
    def _unread(self) -> list[Words]:
        return [words for words in self.words if not _is_accounted_for(words)]


def _is_accounted_for(words: Words) -> bool:
    sentence = words.sentence
    if not (sentence.statements or words.runs):
        # "Stopped." and "No longer." are good grammar, but don't say of what.
        is_bare_denial = Tag.NOT in words.tags and Tag.THING not in words.tags
        is_a_result = any(token.word == "positive" for token in words.tokens)
        if is_bare_denial or is_a_result or not words.tags.isdisjoint(_OF_SOMETHING_ELSE):
            return False
    if (
        sentence.is_read
        or words.tags == {Tag.PATIENT, Tag.FILLER}
        or _A_FIELD.fullmatch(words.text)
    ):
        return True
    # The grammar vouches for no heading, plan or tumour's notation, so those go by their words.
    is_plain = words.runs or words.is_a_heading or sentence.statements or Tag.PLAN in words.tags
    return bool(is_plain) and not hold_doubt([t for t in words.tokens if t.tag is not Tag.PLAN])
