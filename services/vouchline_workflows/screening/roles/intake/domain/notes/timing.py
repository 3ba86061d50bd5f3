"""Times in prose, as intervals wide enough to hold what the writer may have meant."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from vouchline_clinical.facts import Moment
from vouchline_clinical.fhir.times import between, read_moment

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
_ANY_ZONE = timedelta(hours=14)
_YEARS_AHEAD = 5
_UNIT = r"(?:hours?|hrs?|days?|weeks?|wks?|months?|mos?|years?|yrs?)"
_YEAR = r"(?:19|20|21)\d\d"
_STRETCH = (
    r"(?P<about>(?:about|approximately|around|nearly|almost|over|more than|at least) |~)?"
    rf"(?:(?P<count>{'|'.join(_VAGUE)}|{COUNT}|an?)(?:(?: ?- ?| to | or )(?P<upto>{COUNT}))?[- ]?)?"
    rf"(?P<unit>{_UNIT})\b"
)
_RELATIVE = re.compile(
    r"(?<![\w.])(?P<lead>(?:for|lasting|x|over|during|in|within|since) ?(?:the )?"
    r"(?P<recent>past |last )?"
    rf"|last )?{_STRETCH}(?P<trail> (?:ago|earlier|previously|back|(?:prior"
    r"|before)(?: to)? (?:admission"
    r"|presentation)|(?:prior|before)(?=[,.;]|$))|'?s? (?:history|hx)(?: of)?| of(?! age"
    r"| gestation))?"
)
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?\b\.?"
_SEASON = (
    "(?:spring|summer|autumn|fall|winter|christmas|january|february|march|april|may|june|july|august"
    "|september|october|november|december)"
)
_NUMERIC = r"(?P<first>\d\d?)(?P<mark>[/.-])(?P<second>\d\d?)(?P=mark)(?P<last>\d{4}|\d\d)"
_DATE = re.compile(
    # Stars may mask part of a date, or only make it bold.
    r"(?<![\w/.])(?<![^*]\*)(?<!.\*\*)"
    rf"(?:(?P<iso>{_YEAR}[-/](?:0[1-9]|1[0-2])(?:[-/]\d\d)?)|{_NUMERIC}"
    rf"|(?P<of_year>0?[1-9]|1[0-2])/(?P<slash_year>{_YEAR})"
    rf"|(?:(?P<day_before>\d\d?)(?:st|nd|rd|th)?[ -])?{_MONTH}"
    rf"(?: (?P<day>\d\d?)(?:st|nd|rd|th)?)?,?[ -](?:of )?(?P<month_year>{_YEAR}|(?<=-)\d\d)"
    rf"|(?P<year>{_YEAR})(?! ?(?:mg|mcg|u|iu|ml|g|pg|ng)\w*\b|\.\d)"
    rf"|(?P<season>last {_SEASON})|(?:(?<=\bin )|(?<=since ))(?P<this_or_next>{_SEASON})(?!,? \d)"
    r"|(?P<near>yesterday|last night|overnight|this (?:week|month|year)))"
    r"(?:[ t]\d\d:\d\d(?::\d\d)?(?: ?[ap]m)?)?(?![\w/]|\*(?!\*(?:[: ]|$)))"
)
_NUMERIC_DATE = re.compile(rf"(?<![\w/.]){_NUMERIC}(?![\w/])")
_NEAR_DAYS = {"week": 7, "month": 31, "year": 366}
_AT_AGE = re.compile(rf"\b(?:at|since) (?:the )?age (?:of )?(?P<count>{COUNT})\b")
_HAS_TIME = re.compile(
    rf"{_UNIT}|\d{{4}}|\d[/.-]\d+[/.-]\d|[a-z]-\d\d|age|night|last |(?:in|since) {_SEASON}"
)


# "length" is a bare duration, which dates the onset only of what is still going on. One that
# "leads" stands before what it dates: "a 3-day history of fever".
Kind = Literal["point", "since", "length", "leads"]
Order = Literal["month first", "day first"]


@dataclass(frozen=True, slots=True)
class Calendar:
    """What a note's times are reckoned from."""

    # None when the note is undated.
    now: Moment | None
    birth: Moment | None = None
    # How the note writes 03/04/2020, where another of its dates shows that.
    order: Order | None = None

    def moment(self, words: str, is_past: bool) -> Moment | None:
        """None for what may be still to come. A date that `is_past` has no future reading."""
        readings = [each for each in self._readings(words) if each]
        if self.now is None:
            return _hull(readings)
        passed = [each for each in readings if each.earliest <= self.now.latest + _ANY_ZONE]
        return _hull(passed) if is_past or len(passed) == len(readings) else None

    def since(self, words: str) -> "Calendar":
        """For what was said at some point between that time and now."""
        then = self.moment(words, is_past=True)
        if then is None or self.now is None or then.earliest >= self.now.earliest:
            return self
        return replace(self, now=between(then.earliest, self.now.latest))

    def _readings(self, words: str) -> list[Moment | None]:
        if age := _AT_AGE.fullmatch(words):
            years, born = count_of(age["count"]), self.birth
            first, last = (timedelta(count * _DAYS["y"]) for count in (years, years + 1))
            return [born and between(born.earliest + first, born.latest + last)]
        if not (date := _DATE.fullmatch(f"in {words}", len("in "))):
            stretch = _RELATIVE.fullmatch(words)
            reach = stretch and _reach(stretch)
            return [_before(self.now, *reach[1:])] if reach else []
        if date["this_or_next"]:
            return [_before(self.now, 0, 366), _before(self.now, -366, -2)]
        if date["season"]:
            return [_before(self.now, 0, 15 * _DAYS["m"])]
        if date["near"]:
            return [_before(self.now, 0, _NEAR_DAYS.get(date["near"].split()[-1], 2))]
        return [read_moment(each) for each in self._dates(date)]

    def _dates(self, found: re.Match[str]) -> list[str]:
        """As FHIR writes them."""
        if found["month"]:
            month = f"{self._year(found['month_year'])}-{_MONTHS.index(found['month']) + 1:02}"
            day = found["day"] or found["day_before"]
            return [f"{month}-{day:0>2}" if day else month]
        if found["first"]:
            year, one, other = self._year(found["last"]), found["first"], found["second"]
            orders = {"month first": (one, other), "day first": (other, one)}
            return [
                f"{year}-{month:0>2}-{day:0>2}"
                for order, (month, day) in orders.items()
                if self.order in (None, order)
            ]
        if found["of_year"]:
            return [f"{found['slash_year']}-{found['of_year']:0>2}"]
        return [(found["iso"] or found["year"]).replace("/", "-")]

    def _year(self, digits: str) -> int:
        if len(digits) == 4:
            return int(digits)
        latest = (self.now.latest.year if self.now else 2025) + _YEARS_AHEAD
        return latest - (latest - int(digits)) % 100


def order_in(text: str) -> Order | None:
    """By a date that only one order allows, such as 05/22/26."""
    pairs = [(int(each["first"]), int(each["second"])) for each in _NUMERIC_DATE.finditer(text)]
    day_first = any(12 < first <= 31 for first, _ in pairs)
    month_first = any(12 < second <= 31 for _, second in pairs)
    return None if day_first == month_first else "day first" if day_first else "month first"


def count_of(words: str) -> float:
    if words[0].isdigit():
        return float(words)
    return sum(NUMBER_WORDS.get(word, 0) for word in re.split("[- ]", words)) or 1


def times_in(text: str) -> list[tuple[tuple[int, int], Kind]]:
    """In a masked, lower-case sentence."""
    if not _HAS_TIME.search(text):
        return []
    found: list[tuple[tuple[int, int], Kind]] = [
        (each.span(), "since" if text.startswith("since", each.start()) else "point")
        for each in (*_DATE.finditer(text), *_AT_AGE.finditer(text))
    ]
    found += [
        (each.span(), reach[0]) for each in _RELATIVE.finditer(text) if (reach := _reach(each))
    ]
    return found


def _reach(found: re.Match[str]) -> tuple[Kind, float, float] | None:
    """Its kind, and the fewest and the most days ago that it may mean."""
    lead, trail = (found["lead"] or "").strip(), (found["trail"] or "").strip(" 's")
    if not (found["count"] or found["recent"] or lead == "last"):
        return None
    fewest, most = _bounds(found)
    kind: Kind = "point"
    if lead.startswith(("in", "within", "during")) and found["recent"]:
        fewest, most = 0, count_of(found["upto"] or found["count"] or "1")
        most = _VAGUE.get(found["count"], (0, most))[1]
    elif trail.startswith(("history", "hx", "of")):
        kind = "leads"
    elif found["recent"] or (lead == "since" and trail):
        kind = "since"
    elif lead == "last" and not trail:
        fewest = 0
    elif not trail:
        if lead not in ("for", "lasting", "x"):
            return None
        kind = "length"
    days = _DAYS[found["unit"][0]]
    return kind, fewest * days, most * days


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


def _hull(moments: list[Moment]) -> Moment | None:
    if not moments:
        return None
    return between(min(each.earliest for each in moments), max(each.latest for each in moments))
