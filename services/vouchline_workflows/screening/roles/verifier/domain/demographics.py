"""Whether a citation shows an age, a sex or a death."""

import re
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

from vouchline_contracts.views.rules import AgeTest, SexTest
from vouchline_contracts.views.trials import Duration, TimeUnit
from vouchline_workflows.screening.roles.verifier.domain.dates import (
    DAYS,
    Stretch,
    ago,
    stated,
    stretch,
)
from vouchline_workflows.screening.roles.verifier.domain.objections import Objection
from vouchline_workflows.screening.roles.verifier.domain.ranges import Range
from vouchline_workflows.screening.roles.verifier.domain.snapshot import Citation

_AGE = re.compile(
    r"(?<![\d.])(\d{1,3})(?:\.\d+)?[- ]*(mo|mth|m/o|[md](?=[-. ]*o[lf])|[wdh](?=eek|k|ay|our|r))?"
)
_AGE_WORDS = re.compile(
    r"\b(?:old|aged?|years?|yrs?|y\.?/?o|born|birth|dob|newborn|neonate|infant)\b"
    r"|\bd\.o\.b|birthdate|\d ?y(?:rs?)?[ ,]*\d|\bin h(?:is|er) [a-z -]*\d0'?s"
    r"|^(?:(?:(?:s?he|patient) is|i am|i['’]m)(?: now)?|(?:mrs?|ms|miss)\b[a-z .'-]+,) \d\d\b"
)
_SEX_AND_AGE = re.compile(r"\W*(?:(?:fe)?male, |[mf]/)\d\d")
_BIRTH_YEAR = re.compile(r"(?:dob|d\.o\.b|birth).*\b((?:19|20)\d\d)\b")
_DECADE = re.compile(r"\d0'?s\b")
_BARE_AGE = re.compile(
    r"\W*(?:\w+ is )?(?:an? )?"
    r"\d+[- ]*(?:y[a-z./]*|m/?o)?[ ,/]*(?:[a-z ]{0,6}[mf])?|.*\dy\.?/?o.*"
)
_UNITS: dict[str, TimeUnit] = {"m": "months", "w": "weeks", "d": "days", "h": "hours"}
_SEX_WORDS = {
    "female": r"female|woman|lady|girl|\w*gravida|she|her|mrs|ms|(?<![a-z])(?:yo|aa|w)?f",
    "male": r"male|man|gentleman|boy|he|his|him|mr|(?<![a-z])(?:yo|aa|w)?m(?!/o)",
}
_DEATH = re.compile(r"died|dead|death|deceased|expired|passed away")


def age_objection(
    test: AgeTest, holds: bool, citation: Citation, as_of: datetime
) -> Objection | None:
    if not is_about_age(citation):
        return Objection.TOPIC
    birth = born(citation, as_of)
    if birth is None:
        return None
    # "Over 18" may or may not take in someone of 18.
    readings = {Range.of(test.range), Range.of(test.range.model_copy(update={"low_open": False}))}
    # A stated age is rounded, so one of the ages that it allows will do. A date's must all agree.
    enough = any if citation.passage else all
    for now in (as_of, as_of.astimezone(UTC)):
        ages = [Range.exactly(completed(moment, now, test.unit)) for moment in birth]
        if any(enough(age.settles(allowed, holds) for age in ages) for allowed in readings):
            return None
    return Objection.VALUE


def is_about_age(citation: Citation) -> bool:
    if citation.passage is None:
        return citation.type == "Patient" and citation.evidence.path == "/birthDate"
    quote = citation.passage.quote.lower()
    return bool(_AGE_WORDS.search(quote) or _BARE_AGE.fullmatch(quote) or _SEX_AND_AGE.match(quote))


def born(citation: Citation, as_of: datetime) -> Stretch | None:
    """None for an age that isn't written as one number."""
    if citation.passage is None:
        return stretch(citation.evidence.quote)
    quote = citation.passage.quote.lower()
    if year := _BIRTH_YEAR.search(quote):
        return stretch(year[1])
    ages = _AGE.findall(quote)
    if len(ages) != 1:
        return None
    count, unit = int(ages[0][0]), _UNITS.get(ages[0][1][:1], "years")
    written = citation.written(as_of)
    beyond = count + (10 if _DECADE.search(quote) else 1)
    return Stretch(
        ago(written.first, Duration(amount=beyond, unit=unit)) + timedelta(days=unit == "years"),
        ago(written.last, Duration(amount=count, unit=unit)),
    )


def completed(birth: datetime, now: datetime, unit: TimeUnit) -> int:
    lived = relativedelta(now.date(), birth.date())
    by_calendar = {"years": lived.years, "months": lived.years * 12 + lived.months}
    return max(0, by_calendar.get(unit, int((now - birth) / timedelta(days=1) / DAYS[unit])))


def sex_objection(test: SexTest, holds: bool, citation: Citation) -> Objection | None:
    named = sexes(citation)
    if not named:
        return Objection.TOPIC
    return None if any((sex == test.sex) == holds for sex in named) else Objection.VALUE


def sexes(citation: Citation) -> list[str]:
    if citation.passage is None and citation.type != "Patient":
        return []
    quote = citation.evidence.quote.lower()
    return [
        sex for sex, words in _SEX_WORDS.items() if re.search(rf"(?<![a-z])(?:{words})\b", quote)
    ]


def alive_objection(holds: bool, citation: Citation, as_of: datetime) -> Objection | None:
    quote = citation.evidence.quote.lower()
    if citation.type == "Patient" and citation.evidence.path.startswith("/deceased"):
        if (death := stated(citation.resource, "deceased")) and death.first > as_of:
            return Objection.UNAVAILABLE
        return None if holds == (quote == "false") else Objection.VALUE
    if holds or not _DEATH.search(quote):
        return Objection.TOPIC
    relative = citation.type == "FamilyMemberHistory"
    return Objection.SUBJECT if relative else None
