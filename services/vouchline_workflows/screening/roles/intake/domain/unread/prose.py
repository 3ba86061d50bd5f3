"""The passages of a note that weren't read: in another language, or worded as instructions."""

import re
from collections.abc import Iterator, Sequence

from vouchline_clinical.documents import Document
from vouchline_clinical.passages import Passage, lines, sentences
from vouchline_contracts.views.unread import EVERY_TOPIC, UnreadEntry
from vouchline_workflows.screening.roles.intake.domain.notes.discourse import Sentence
from vouchline_workflows.screening.roles.intake.domain.notes.language import (
    has_a_foreign_term,
    has_another_script,
    has_english_words,
    is_foreign,
    names_another_language,
)
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import flat
from vouchline_workflows.screening.roles.intake.domain.reading import Reading

_LONGEST_QUOTE = 200
_ONLY_A_NAME = re.compile(
    r"(?i)\W*(?:patient(?:'s)? name|name|signed(?: by)?|author)\s*:[^:,.]*\.?"
)
# With so many words, so few of them known and none of English's commonest, it is something else.
_FEWEST_WORDS, _UNKNOWN_TO_KNOWN = 3, 2


def count_unread_prose(reading: Reading, note: Document, read: Sequence[Sentence]) -> None:
    if passage := next(_foreign(note, read), None):
        reading.unread.add("language", EVERY_TOPIC, entry=_entry(note, passage))
    if any(text in note.text for text in reading.quarantined):
        for line in lines(note.text):
            for each in sentences(line):
                if each.text in reading.quarantined:
                    count_quarantined(reading, each.text, _entry(note, each))


def count_quarantined(reading: Reading, text: str, entry: UnreadEntry) -> None:
    """Its words are known, so it bears only on what it names, and can't hold up all else."""
    terms = reading.terms
    named = [part for each in terms.mentions(text) for part in terms.parts(each.concept.id)]
    entry = entry.model_copy(update={"concepts": tuple(dict.fromkeys(named))})
    reading.unread.add("quarantined", EVERY_TOPIC if named else (), entry=entry, same=text)


def _foreign(note: Document, read: Sequence[Sentence]) -> Iterator[Passage]:
    """One foreign word is no sign of it: "von Willebrand", "Dr. van der Berg", "PA and LAT"."""
    is_wholly = names_another_language(note.language)
    if read and not has_english_words(note.text):
        is_wholly |= is_foreign(note.text)
        known, unknown = _words(read)
        if len(unknown) >= _FEWEST_WORDS + _UNKNOWN_TO_KNOWN * known:
            yield read[0].passage
    for sentence in read:
        text = sentence.passage.text
        is_suspect = not sentence.is_read and not has_english_words(text)
        if has_another_script(text) or (is_suspect and has_a_foreign_term(text)):
            if not _ONLY_A_NAME.fullmatch(text):
                yield sentence.passage
        elif is_wholly or (not sentence.is_read and is_foreign(text)):
            known, unknown = _words([sentence])
            telling = len(unknown) if is_wholly else sum(map(str.islower, unknown)) - 1
            if telling >= max(2, known):
                yield sentence.passage


def _words(read: Sequence[Sentence]) -> tuple[int, list[str]]:
    """How many are known, and those that aren't."""
    words = [token for each in read for token in flat(each.tokens) if token.text[:1].isalpha()]
    unknown = [token.text for token in words if token.tag is Tag.UNKNOWN]
    return len(words) - len(unknown), unknown


def _entry(note: Document, passage: Passage) -> UnreadEntry:
    span = passage.start, min(passage.end, passage.start + _LONGEST_QUOTE)
    written_by = note.written.latest if note.written else None
    return UnreadEntry(evidence=note.cite(span, "Note"), written_by=written_by)
