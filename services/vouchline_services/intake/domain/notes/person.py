"""The patient's age and sex, as a note introduces them."""

import re
from collections.abc import Iterator
from datetime import datetime

from vouchline_contracts.facts import Birth, Death, RecordedSex, Sex
from vouchline_services.intake.domain.notes.ages import (
    FEMALE,
    MALE,
    SOMEONE_ELSE,
    StatedAge,
    birth_date,
    stated_age,
)
from vouchline_services.intake.domain.notes.cues import plain
from vouchline_services.intake.domain.notes.sentence import Sentence
from vouchline_shared.clinical.documents import Document
from vouchline_shared.clinical.passages import RELATIVE, Passage

_SEX_WORD = re.compile(rf"\b(?:(?P<female>{FEMALE})|{MALE})\b")
_SEX_LETTER = re.compile(r"[ ,/]*(?:(?:aa|w|white|black) ?)?(?:(?P<female>f)|m)\b")
_SEX_FIELD = re.compile(r"\b(?:sex|gender) *: *(?:(?P<female>f(?:emale)?)|m(?:ale)?)\b")
_PRONOUN = re.compile(r"\b(?:(?P<female>she|her(?![- ]?2)|^mrs|^ms(?=\.))|^he|his|^mr)\b")
_NOT_THE_PATIENT = re.compile(rf"\b(?:{RELATIVE}|born|by|with|to|deliver\w+|expecting)\b")
_DIED = re.compile(
    r"(?:the )?(?:patient|pt) (?:\w+ly )?(?:died|expired|passed away|was pronounced dead)\b"
)
_TRANSGENDER = re.compile(
    r"\btrans(?:gender|sexual)?[- ]?(?:wo)?(?:man|male|female)|\b(?:mtf|ftm)\b"
)
# An age or a sex further down is more often someone else's.
_OPENING_SENTENCES = 12


def read_person(note: Document, passages: list[Passage]) -> Iterator[Birth | RecordedSex]:
    opening = [
        (passage, plain(passage.text))
        for passage in passages[:_OPENING_SENTENCES]
        if passage.section not in ("family", "advice")
    ]
    age = stated_age(opening)
    if birth := _birth(note, opening, age):
        yield birth
    if any(_TRANSGENDER.search(text) for _, text in opening):
        return
    for passage, found in _sex_statements(opening, age):
        sex: Sex = "female" if found["female"] else "male"
        beside_age = age and age.passage is passage and found.re is _SEX_LETTER
        start = age.found.start("count") if age and beside_age else found.start()
        span = (passage.start + start, passage.start + found.end())
        yield RecordedSex(sex=sex, evidence=note.cite(span, "Sex"))
        return


def read_death(sentence: Sentence, as_of: datetime) -> Death | None:
    """Only of "the patient": a "he" or "she" who died is more often a relative."""
    found = _DIED.match(sentence.masked)
    if found is None or sentence.passage.section in ("family", "advice"):
        return None
    timing = sentence.timing_of(*found.span())
    when = timing.moment if timing and timing.kind == "point" else None
    if when and when.earliest > as_of:
        return None
    return Death(when=when, evidence=sentence.cite([found.span()], "Died"))


def _birth(
    note: Document, opening: list[tuple[Passage, str]], age: StatedAge | None
) -> Birth | None:
    if age and note.written and (when := age.birth(note.written)):
        start, end = age.found.span()
        if letter := _SEX_LETTER.match(age.found.string, end):
            end = letter.end()
        span = (age.passage.start + start, age.passage.start + end)
        return Birth(when=when, evidence=note.cite(span, "Age"))
    for passage, text in opening:
        if (dated := birth_date(text)) and note.written:
            when, (start, end) = dated
            if when.latest <= note.written.latest:
                span = (passage.start + start, passage.start + end)
                return Birth(when=when, evidence=note.cite(span, "Age"))
    return None


def _sex_statements(
    opening: list[tuple[Passage, str]], stated: StatedAge | None
) -> Iterator[tuple[Passage, re.Match[str]]]:
    """The most direct first."""
    for passage, text in opening:
        if found := _SEX_FIELD.search(text):
            yield passage, found
    introductions = opening[:1]
    if stated:
        passage, text, age = stated.passage, stated.found.string, stated.found
        if found := _SEX_LETTER.match(text, age.end()):
            yield passage, found
        if found := _SEX_WORD.search(text, age.end(), age.end() + 14):
            yield passage, found
        introductions = [(passage, text), *introductions]
    for passage, text in introductions:
        found = _SEX_WORD.search(text)
        if found and not _NOT_THE_PATIENT.search(text, 0, found.start()):
            yield passage, found
    for passage, text in opening:
        other = SOMEONE_ELSE.search(text)
        if found := _PRONOUN.search(text, 0, other.start() if other else len(text)):
            yield passage, found
        if other:
            return
