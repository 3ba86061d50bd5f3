"""The patient's age and sex, as a note introduces them."""

import re
from collections.abc import Iterator
from datetime import datetime

from vouchline_contracts.facts import Birth, Death, RecordedSex, Sex
from vouchline_services.intake.domain.notes.cues import plain
from vouchline_services.intake.domain.notes.sentence import Sentence
from vouchline_services.intake.domain.notes.timing import COUNT, count_of
from vouchline_shared.clinical.documents import Document
from vouchline_shared.clinical.fhir.times import TICK, between, calendar_step, is_possible_age
from vouchline_shared.clinical.passages import RELATIVE, Passage

_FEMALE = r"female|woman|lady|girl|primigravida|multigravida|nulligravida"
_MALE = r"male|man|gentleman|boy"
_AGES = [
    re.compile(pattern)
    for pattern in (
        rf"(?<![\w.])(?P<count>{COUNT})[- ]*(?P<unit>years?|yrs?|y|months?|mos?|weeks?|wks?|days?"
        r"|hours?)"
        r"[-. ]*(?:old\b|of age\b)",
        rf"(?<![\w.])(?P<count>{COUNT})[- ]*(?P<unit>y)(?:[./ ]?o\.?|rs?|ears?)?"
        rf"(?:(?<=[o.])(?![a-z])|(?=[ ,/]*(?:[mf]|{_FEMALE}|{_MALE})\b))",
        rf"(?<![\w.])(?P<count>\d\d?)[- ]*(?P<unit>m)(?:/o|o)(?= (?:[mf]|{_FEMALE}|{_MALE}"
        r"|infant)\b)",
        r"(?<!at )(?<!the )(?<!since )(?<!gestational )(?<!bone )\baged?:? (?P<count>\d{1,3})\b"
        r"(?: (?P<unit>year|month|week|day)s?)?",
        r"^\W*(?:(?:pt|patient|this) is )?(?:an? )?(?P<count>\d\d?)(?P<unit>)"
        rf"(?=[ /]?(?:[mf]|{_FEMALE}|{_MALE})\b)",
    )
]
_UNITS = {"y": "years", "m": "months", "w": "weeks", "d": "days", "h": "hours"}
_SEX_WORD = re.compile(rf"\b(?:(?P<female>{_FEMALE})|{_MALE})\b")
_SEX_LETTER = re.compile(r"[ ,/]*(?:(?:aa|w|white|black) ?)?(?:(?P<female>f)|m)\b")
_SEX_FIELD = re.compile(r"\b(?:sex|gender) *: *(?:(?P<female>f(?:emale)?)|m(?:ale)?)\b")
_PRONOUN = re.compile(r"\b(?:(?P<female>she|her(?![- ]?2)|^mrs|^ms(?=\.))|^he|his|^mr)\b")
_SOMEONE_ELSE = re.compile(rf"\b(?:(?:{RELATIVE})(?! of)|born to|donor)\b")
_OTHERS_AGE = re.compile(rf" (?:\w+ )?{RELATIVE}\b(?! of)")
_NOT_NOW = re.compile(r"\b(?:at|when|since|until|by)\b(?: \w+){0,3} $")
_BROUGHT = re.compile(r"\b(?:brings?|brought|presents with) (?:in )?(?:his|her|their) $")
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
    stated_age = next(((p, text, age) for p, text in opening if (age := _age(text))), None)
    if stated_age and (birth := _birth(note, stated_age[0], stated_age[2])):
        yield birth
    if any(_TRANSGENDER.search(text) for _, text in opening):
        return
    for passage, found in _sex_statements(opening, stated_age):
        sex: Sex = "female" if found["female"] else "male"
        beside_age = stated_age and stated_age[0] is passage and found.re is _SEX_LETTER
        start = stated_age[2].start("count") if stated_age and beside_age else found.start()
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


def _age(text: str) -> re.Match[str] | None:
    candidates = [found for pattern in _AGES for found in pattern.finditer(text)]
    for found in sorted(candidates, key=lambda found: found.start("count")):
        before = text[: found.start()]
        if _BROUGHT.search(before):
            return found
        others = _SOMEONE_ELSE.search(before) or (
            _OTHERS_AGE.match(text, found.end())
            and re.search(r"\b(?:his|her|their|has a) $", before)
        )
        if not others and not _NOT_NOW.search(before):
            return found
    return None


def _birth(note: Document, passage: Passage, age: re.Match[str]) -> Birth | None:
    count, unit = count_of(age["count"]), _UNITS[(age["unit"] or "y")[0]]
    if note.written is None or not is_possible_age(count, unit):
        return None
    when = between(
        note.written.earliest - calendar_step(unit, int(count) + 1) + TICK,
        note.written.latest - calendar_step(unit, int(count)),
    )
    start, end = age.span()
    if letter := _SEX_LETTER.match(age.string, end):
        end = letter.end()
    return Birth(when=when, evidence=note.cite((passage.start + start, passage.start + end), "Age"))


def _sex_statements(
    opening: list[tuple[Passage, str]], stated_age: tuple[Passage, str, re.Match[str]] | None
) -> Iterator[tuple[Passage, re.Match[str]]]:
    """The most direct first."""
    for passage, text in opening:
        if found := _SEX_FIELD.search(text):
            yield passage, found
    introductions = opening[:1]
    if stated_age:
        passage, text, age = stated_age
        if found := _SEX_LETTER.match(text, age.end()):
            yield passage, found
        if found := _SEX_WORD.search(text, age.end(), age.end() + 14):
            yield passage, found
        introductions = [(passage, text), *introductions]
    for passage, text in introductions:
        found = _SEX_WORD.search(text)
        if found and not re.search(rf"\b(?:{RELATIVE}|born|by|with|to)\b", text[: found.start()]):
            yield passage, found
    for passage, text in opening:
        other = _SOMEONE_ELSE.search(text)
        if found := _PRONOUN.search(text, 0, other.start() if other else len(text)):
            yield passage, found
        if other:
            return
