"""The patient's present age, among the ages that a note's opening sentences state."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from vouchline_clinical.facts import Moment
from vouchline_clinical.fhir.times import TICK, between, calendar_step, is_possible_age
from vouchline_clinical.passages import RELATIVE, Passage
from vouchline_workflows.screening.roles.intake.domain.notes.introducing import introduces
from vouchline_workflows.screening.roles.intake.domain.notes.timing import (
    COUNT,
    Calendar,
    count_of,
    times_in,
)

FEMALE = r"female|woman|lady|girl|primigravida|multigravida|nulligravida"
MALE = r"male|man|gentleman|boy"
_SEX = rf"(?:[mf]|{FEMALE}|{MALE})\b"
_NUMBER = rf"(?<![\w./])(?P<count>{COUNT})"
_AND_A_HALF = r"(?:[- ]and[- ]a[- ]half|[- ]1/2| ?½)?"
_OLD = r"[-. ]*(?:old\b|of age\b)"
_STANDS_ALONE = r"(?= *(?:$|[,;]|\.(?!\d)|(?:and|with|years? old)\b))"
_AGES = [
    re.compile(pattern)
    for pattern in (
        rf"{_NUMBER}[- ]*(?P<unit>years?|yrs?|y)[-, ]*(?:and[- ])?(?P<months>{COUNT})[- ]*"
        rf"(?:months?|mos?|m)(?:{_OLD}|(?= {_SEX}))",
        rf"{_NUMBER}{_AND_A_HALF}[- ]*"
        rf"(?P<unit>years?|yrs?|y|months?|mths?|mos?|m|weeks?|wks?|days?|d|hours?){_OLD}",
        rf"{_NUMBER}[- ]*(?P<unit>y)(?:[./ ]?o\.?|rs?|ears?)?"
        rf"(?:(?<=[o.])(?![a-z])|(?=[ ,/]*{_SEX}))",
        rf"(?<![\w.])(?P<count>\d\d?)[- ]*(?P<unit>m)(?:/o|o)(?= (?:{_SEX}|infant\b))",
        r"\baged?:?\**[ |\t]+(?P<count>\d{1,3})\b(?! or |\+| and (?:over|older))"
        r"(?: (?P<unit>year|month|week|day)s?)?",
        r"^\W*(?:(?:pt|patient|this) is )?(?:an? )?(?P<count>\d\d?)(?P<unit>)"
        rf"(?=[ /]?{_SEX}(?! (?:\w+ )?(?:foley|catheter|sheath|drain|tube)))",
        rf"\b(?:(?:s?he|patient) is|i am|i'm) (?:now )?(?P<count>\d\d)(?P<unit>){_STANDS_ALONE}",
        rf"^\W*(?:(?:fe)?male, |[mf]/)(?P<count>\d\d)(?P<unit>){_STANDS_ALONE}",
        r"\b(?:mrs?|ms|miss)\.? (?:[a-z'-]+ )?[a-z'-]+, (?P<count>[1-9]\d)(?P<unit>)(?=,)",
        rf"\b(?:(?:{FEMALE}|{MALE}|is) )in h(?:is|er) (?:early |mid-? ?|late )?"
        r"(?P<count>[2-9]0)(?P<unit>)(?P<decade>'?s)\b",
    )
]
_UNITS = {"y": "years", "m": "months", "w": "weeks", "d": "days", "h": "hours"}
_BIRTH_DATE = re.compile(r"\b(?:dob|d\.o\.b\.?|date of birth|birth ?date)[ :]*")
SOMEONE_ELSE = re.compile(rf"\b(?:(?:{RELATIVE})(?! of)|born to|donor)\b")
# Whatever follows a possessive may be a person: "her landlord is a 70-year-old man".
_SOMEONES = re.compile(
    rf"{SOMEONE_ELSE.pattern}|\b(?:his|her|their|\w+'s) (?!age|date|dob|birth)\w+"
)
SEX_LETTER = re.compile(r"[ ,/]*(?:(?:aa|w|white|black) ?)?(?:(?P<female>f)|m)\b")
_THE_PATIENT_IS = re.compile(r"\b(?:patient|pt)(?: is|,|:) (?:an? )?$")
_A_PERSON = re.compile(rf" (?:\w+ )?(?:{_SEX}|child|infant|baby)")
_BRINGS = re.compile(r"\b(?:brings?|brought|accompan|calls?|asks? about|(?:for|about) (?:his|her))")
_LABELS_AN_AGE = re.compile(r"(?:^|[,;(|])\s*$")
_NAME_IS = re.compile(r"(?:[A-Z][\w'.-]*,?\s+){1,4}(?:is\s+)?an?\s+")
_LONGEST_NAME = 60
_TITLED = re.compile(r"\b(?:(?P<man>Mr)|Mrs|Ms|Miss)\.? [A-Z][\w'-]*\.?(?: [A-Z][a-z'-]+)?")
_OTHERS_AGE = re.compile(rf" (?:\w+ )?{RELATIVE}\b(?! of)")
_THEN = re.compile(r",? (?:when|at (?:the time|diagnosis|onset))\b")
_OF_A_THING = re.compile(
    rf" (?!{_SEX}|with |s/p )(?:\w+ )?"
    r"(?:fracture|injury|wound|scar|lesion|ulcer|rash|burn|infarct|stroke|clot|hematoma"
    r"|pacemaker|stent|graft|implant|prosthesis|transplant|scan|sample|result|history)"
    r"(?= (?:was|is|in|of|on)\b|[,.]|$)"
)


@dataclass(frozen=True, slots=True)
class StatedAge:
    passage: Passage
    # In the sentence, in lower case.
    found: re.Match[str]

    @property
    def start(self) -> int:
        return self.found.start() + len(self.found[0]) - len(self.found[0].lstrip("([*#-• "))

    @property
    def may_be_the_patient(self) -> bool:
        """As the girl may in "a 35-year-old woman brings in a 9-year-old girl"."""
        text, end = self.found.string, self.found.end()
        return bool(_A_PERSON.match(text, end) and _BRINGS.search(text, 0, self.start))

    def birth(self, written: Moment) -> Moment | None:
        parts = self.found.groupdict()
        count, unit = count_of(parts["count"]), _UNITS[(parts["unit"] or "y")[0]]
        if parts.get("months"):
            count, unit = 12 * count + count_of(parts["months"]), "months"
        if not is_possible_age(count, unit):
            return None
        spread = 10 if parts.get("decade") else 1
        return between(
            written.earliest - calendar_step(unit, int(count) + spread) + TICK,
            written.latest - calendar_step(unit, int(count)),
        )


def stated_ages(note: str, opening: list[tuple[Passage, str]]) -> list[StatedAge]:
    """The first that is introduced as the patient's, and others that may be instead."""
    ages = [StatedAge(passage, found) for passage, text in opening for found in _ages_now(text)]
    own = [age for age in ages if introduces(note, age.passage, age.start)]
    named = [age for age in own if _THE_PATIENT_IS.search(age.found.string, 0, age.start)]
    if named or not own:
        return named[:1]
    first = own[0].found
    rivals = (
        a for a in ages if a.found["count"] != first["count"] and a.found.end() != first.end()
    )
    return [own[0], *(age for age in rivals if age.may_be_the_patient)]


def birth_date(text: str, calendar: Calendar) -> tuple[Moment, tuple[int, int]] | None:
    """As in "DOB: 14 March 1961", with the span of those words."""
    label = _BIRTH_DATE.search(text)
    if label is None:
        return None
    for (start, end), _ in times_in(text):
        # A year of two digits may be either century's.
        is_whole = start == label.end() and re.search(r"\d{4}", text[start:end])
        if is_whole and (moment := calendar.moment(text[start:end], is_past=True)):
            return moment, (label.start(), end)
    return None


def introductions(text: str, lower: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Words that stand for a person of that sex, or of either: "Mrs Abara", "68 yo F"."""
    for found in (found for pattern in _AGES for found in pattern.finditer(lower)):
        start = found.start("count") if lower[found.start()] in "([" else found.start()
        if lower.startswith("age", start) and not _LABELS_AN_AGE.search(
            lower, max(0, start - 8), start
        ):
            continue
        name = _NAME_IS.fullmatch(text, 0, start) if start < _LONGEST_NAME else None
        letter = SEX_LETTER.match(lower, found.end())
        sex = "noun" if letter is None else "female" if letter["female"] else "male"
        is_named = name and not _SOMEONES.search(lower, 0, start)
        yield (0 if is_named else start, (letter or found).end()), sex
    for found in _TITLED.finditer(text):
        yield found.span(), "male" if found["man"] else "female"


def _ages_now(text: str) -> Iterator[re.Match[str]]:
    candidates = [found for pattern in _AGES for found in pattern.finditer(text)]
    for found in sorted(candidates, key=lambda found: found.start("count")):
        is_a_thing = found[0].endswith("old") and _OF_A_THING.match(text, found.end())
        is_a_companion = _OTHERS_AGE.match(text, found.end()) and (
            _BRINGS.search(text, found.end()) or ":" in text[: found.start()]
        )
        is_earlier = text.endswith("was ", 0, found.start()) and _THEN.match(text, found.end())
        if not (is_a_thing or is_a_companion or is_earlier):
            yield found


def ages_in(lower: str) -> set[str]:
    """Each number that is written as an age, whoever's it is."""
    return {found["count"] for pattern in _AGES for found in pattern.finditer(lower)}
