"""Times in prose, as intervals wide enough to hold what the writer may have meant."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from vouchline_contracts.facts import Moment
from vouchline_shared.clinical.fhir.times import between, read_moment

NUMBER_WORDS = {
    word: value
    for value, word in enumerate(
        "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"  # noqa: SIM905
        " sixteen seventeen eighteen nineteen".split(),
        start=1,
    )
} | {
    word: 10 * tens
    for tens, word in enumerate(
        ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"), start=2
    )
}
COUNT = rf"(?:\d{{1,3}}(?:\.\d+)?|(?:[a-z]+ty[- ])?(?:{'|'.join(NUMBER_WORDS)}))"
_VAGUE = {"a few": (2, 5), "few": (2, 5), "several": (2, 9), "a couple of": (2, 3), "many": (3, 40)}
_DAYS = {"h": 1 / 24, "d": 1.0, "w": 7.0, "m": 30.44, "y": 365.25}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_UNIT = r"(?:hours?|hrs?|days?|weeks?|wks?|months?|mos?|years?|yrs?)"
_YEAR = r"(?:19|20|21)\d\d"
_STRETCH = (
    r"(?P<about>(?:about|approximately|around|nearly|almost|over|more than|at least) |~)?"
    rf"(?:(?P<count>{'|'.join(_VAGUE)}|{COUNT}|an?)(?:(?: ?- ?| to | or )(?P<upto>{COUNT}))?[- ]?)?"
    rf"(?P<unit>{_UNIT})\b"
)
_RELATIVE = re.compile(
    r"(?<![\w.])(?P<lead>(?:for|x|over|during|in|within|since) ?(?:the )?(?P<recent>past |last )?"
    rf"|last )?{_STRETCH}(?P<trail> (?:ago|earlier|previously|back|(?:prior"
    r"|before)(?: to)? (?:admission"
    r"|presentation)|(?:prior|before)(?=[,.;]|$))|'?s? (?:history|hx)(?: of)?| of(?! age"
    r"| gestation))?"
)
_DATE = re.compile(
    rf"(?<![\w/*.-])(?:(?P<iso>{_YEAR}-\d\d(?:-\d\d)?)"
    rf"|(?P<first>\d\d?)/(?:(?P<second>\d\d?)/)?(?P<slash_year>{_YEAR})"
    rf"|(?:(?P<day_before>\d\d?) )?(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
    rf"(?: (?P<day>\d\d?)(?:st|nd|rd|th)?)?,? (?:of )?(?P<month_year>{_YEAR})"
    rf"|(?:(?<=\bin )|(?<=since )|(?<=\()|(?<=[\x01-\x03] ))(?P<year>{_YEAR})(?! ?(?:mg|mcg|u|iu"
    r"|ml|g)\w*\b)"
    r"|(?P<season>last (?:spring|summer|autumn|fall|winter|christmas))"
    r"|(?P<near>yesterday|last night|today|this morning))(?![\w/*])"
)
_AT_AGE = re.compile(rf"\b(?:at|since) (?:the )?age (?:of )?(?P<count>{COUNT})\b")
_HAS_TIME = re.compile(rf"{_UNIT}|\d{{4}}|age|night|morning|last |today")


@dataclass(frozen=True, slots=True)
class Timing:
    start: int
    end: int
    # None when the note itself is undated.
    moment: Moment | None
    # "length" is a bare duration, which dates the onset only of what is still going on.
    kind: Literal["point", "since", "length"]
    # It stands before what it dates: "a 3-day history of fever".
    leads: bool = False


def count_of(words: str) -> float:
    if words[0].isdigit():
        return float(words)
    return sum(NUMBER_WORDS.get(word, 0) for word in re.split("[- ]", words)) or 1


def timings_in(text: str, now: Moment | None, birth: Moment | None) -> list[Timing]:
    """In the masked, lower-case `text` of a note written at `now`."""
    if not _HAS_TIME.search(text):
        return []
    found = [*_relative(text, now), *_dates(text, now), *_ages(text, birth)]
    return sorted(found, key=lambda timing: timing.start)


def _relative(text: str, now: Moment | None) -> Iterator[Timing]:
    for found in _RELATIVE.finditer(text):
        lead, trail = (found["lead"] or "").strip(), (found["trail"] or "").strip(" 's")
        leads = trail.startswith(("history", "hx", "of"))
        if not (found["count"] or found["recent"] or lead == "last"):
            continue
        fewest, most = _bounds(found)
        kind: Literal["point", "since", "length"]
        if lead.startswith(("in", "within", "during")) and found["recent"]:
            kind, fewest, most = "point", 0, count_of(found["upto"] or found["count"] or "1")
            most = _VAGUE.get(found["count"], (0, most))[1]
        elif leads or found["recent"] or (lead == "since" and trail):
            kind = "since"
        elif trail:
            kind = "point"
        elif lead == "last":
            kind, fewest = "point", 0
        elif lead in ("for", "x"):
            kind = "length"
        else:
            continue
        days = _DAYS[found["unit"][0]]
        yield Timing(*found.span(), _before(now, fewest * days, most * days), kind, leads)


def _bounds(found: re.Match[str]) -> tuple[float, float]:
    """Three years ago is anything from two and a half to four."""
    if found["count"] in _VAGUE:
        return _VAGUE[found["count"]]
    count = count_of(found["count"] or "1")
    most = count_of(found["upto"]) if found["upto"] else count
    if (found["about"] or "").startswith(("over", "more", "at least")):
        return count, most * 3 + 1
    slack = 0.2 if found["about"] else 0
    return max(count * (1 - slack) - 0.5, 0), most * (1 + slack) + 1


def _before(now: Moment | None, fewest_days: float, most_days: float) -> Moment | None:
    if now is None or max(fewest_days, most_days) > 130 * 366:
        return None
    return between(now.earliest - timedelta(most_days), now.latest - timedelta(fewest_days))


def _dates(text: str, now: Moment | None) -> Iterator[Timing]:
    for found in _DATE.finditer(text):
        if found["season"]:
            moment = _before(now, 0, 15 * _DAYS["m"])
        elif found["near"]:
            moment = now if found["near"].startswith("t") else _before(now, 0, 2)
        else:
            readings = [moment for date in _readings(found) if (moment := read_moment(date))]
            if not readings:
                continue
            moment = between(
                min(one.earliest for one in readings), max(one.latest for one in readings)
            )
        since = text.endswith("since ", 0, found.start())
        yield Timing(*found.span(), moment, "since" if since else "point")


def _readings(found: re.Match[str]) -> list[str]:
    """As FHIR dates. 03/04/2020 has two."""
    if found["month"]:
        month = f"{found['month_year']}-{_MONTHS.index(found['month']) + 1:02}"
        day = found["day"] or found["day_before"]
        return [f"{month}-{day:0>2}" if day else month]
    year, first, second = found["slash_year"], found["first"], found["second"]
    if second:
        return [f"{year}-{first:0>2}-{second:0>2}", f"{year}-{second:0>2}-{first:0>2}"]
    return [f"{year}-{first:0>2}" if first else found["iso"] or found["year"]]


def _ages(text: str, birth: Moment | None) -> Iterator[Timing]:
    for found in _AT_AGE.finditer(text):
        years = count_of(found["count"])
        moment = birth and between(
            birth.earliest + timedelta(years * _DAYS["y"]),
            birth.latest + timedelta((years + 1) * _DAYS["y"]),
        )
        yield Timing(*found.span(), moment, "since" if found[0].startswith("since") else "point")
