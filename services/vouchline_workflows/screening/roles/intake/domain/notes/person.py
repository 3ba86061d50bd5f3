"""The patient's age and sex, as a note introduces them."""

import re
from collections.abc import Iterator

from vouchline_clinical.documents import Document
from vouchline_clinical.facts import Birth, Death, RecordedSex
from vouchline_clinical.passages import Passage
from vouchline_contracts.views.values import Sex
from vouchline_workflows.screening.roles.intake.domain.notes.ages import (
    FEMALE,
    MALE,
    SEX_LETTER,
    SOMEONE_ELSE,
    StatedAge,
    birth_date,
    stated_ages,
)
from vouchline_workflows.screening.roles.intake.domain.notes.introducing import introduces
from vouchline_workflows.screening.roles.intake.domain.notes.text import plain
from vouchline_workflows.screening.roles.intake.domain.notes.timing import Calendar, times_in

_SEX_WORD = re.compile(rf"\b(?:(?P<female>{FEMALE})|{MALE})\b")
_SEX_FIELD = re.compile(r"\b(?:sex|gender)[* ]*[:|][* ]*(?:(?P<female>f(?:emale)?)|m(?:ale)?)\b")
_PRONOUN = re.compile(r"\b(?:(?P<female>she|her(?![- ]?2)|^mrs|^ms(?=\.))|^he|his|^mr)\b")
_DESCRIBED_SEX = re.compile(
    rf",?(?: (?!(?:with|of|by|to|for|an?)\b)[\w/-]+,?){{0,4}}?"
    rf" (?P<word>(?P<female>{FEMALE})|{MALE})\b"
)
_MAY_BE_HE_OR_SHE = re.compile(
    rf"{SOMEONE_ELSE.pattern}|(?<!dear )\b(?:dr|prof|by|doctor|nurse|surgeon|\w{{4,}}(?:ist|ian))\b"
    rf"|\b(?:with|to|an?|the|her|his) (?:\w+ )?(?:{FEMALE}|{MALE}|child|baby|\w+[- ]old)\b"
)
_DIED = re.compile(
    r"(?:the )?(?:patient|pt) (?:(?:subsequently|unfortunately|sadly|later) )?"
    r"(?:died|expired|passed away|was pronounced dead)(?=\.?$|,| (?:on|in|at|of|from|after|\d))"
)
_LONGEST_OPENING = 600
_TRANSGENDER = re.compile(
    r"\btrans(?:gender|sexual)?[- ]?(?:wo)?(?:man|male|female)|\b(?:mtf|ftm)\b"
)


def read_person(
    note: Document, passages: list[Passage], calendar: Calendar
) -> Iterator[Birth | RecordedSex]:
    """`passages` open the note. Two people who are introduced alike give two births."""
    opening = [(passage, plain(passage.text[:_LONGEST_OPENING])) for passage in passages]
    ages = stated_ages(note.text, opening)
    yield from list(_by_age(note, ages)) or _by_date(note, opening, calendar)
    if len(ages) > 1 or any(_TRANSGENDER.search(text) for _, text in opening):
        return
    age = ages[0] if ages else None
    for passage, found in _sex_statements(note.text, opening, age):
        sex: Sex = "female" if found["female"] else "male"
        beside_age = age and age.passage is passage and found.re is SEX_LETTER
        start = found.start("word") if found.re is _DESCRIBED_SEX else found.start()
        start = age.found.start("count") if age and beside_age else start
        span = (passage.start + start, passage.start + found.end())
        yield RecordedSex(sex=sex, evidence=note.cite(span, "Sex"))
        return


def read_death(note: Document, passage: Passage, calendar: Calendar) -> Death | None:
    """Only of "the patient": a "he" or "she" who died is more often a relative."""
    text = plain(passage.text)
    if (found := _DIED.match(text)) is None or text.endswith("?"):
        return None
    when = None
    for (start, end), _ in times_in(text)[:1]:
        if (when := calendar.moment(text[start:end], is_past=True)) is None:
            return None
    return Death(
        when=when, evidence=note.cite((passage.start, passage.start + found.end()), "Died")
    )


def _by_age(note: Document, ages: list[StatedAge]) -> Iterator[Birth]:
    for age in ages:
        if note.written and (when := age.birth(note.written)):
            last = SEX_LETTER.match(age.found.string, age.found.end()) or age.found
            span = (age.passage.start + age.found.start(), age.passage.start + last.end())
            yield Birth(when=when, evidence=note.cite(span, "Age"))


def _by_date(note: Document, opening: list[tuple[Passage, str]], calendar: Calendar) -> list[Birth]:
    for passage, text in opening:
        if (dated := birth_date(text, calendar)) and introduces(note.text, passage, dated[1][0]):
            when, (start, end) = dated
            span = (passage.start + start, passage.start + end)
            return [Birth(when=when, evidence=note.cite(span, "Age"))]
    return []


def _sex_statements(
    note: str, opening: list[tuple[Passage, str]], stated: StatedAge | None
) -> Iterator[tuple[Passage, re.Match[str]]]:
    """The most direct first."""
    for passage, text in opening:
        if (found := _SEX_FIELD.search(text)) and introduces(note, passage, found.start()):
            yield passage, found
    if stated:
        passage, text, age = stated.passage, stated.found.string, stated.found
        if found := SEX_LETTER.match(text, age.end()):
            yield passage, found
        if found := _DESCRIBED_SEX.match(text, age.end()):
            yield passage, found
    for passage, text in opening[:1]:
        if (found := _SEX_WORD.search(text)) and introduces(note, passage, found.start()):
            yield passage, found
    for passage, text in opening:
        introduced = stated.found.end() if stated and stated.passage is passage else 0
        other = _MAY_BE_HE_OR_SHE.search(text, introduced)
        if found := _PRONOUN.search(text, 0, other.start() if other else len(text)):
            yield passage, found
        if other:
            return
