"""Types for the arguments of commands, which say what is wrong with a value."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

from cyclopts import Parameter


def read_by(read: Callable[[str], object], metavar: str) -> Parameter:
    """`read` raises ValueError for a bad value."""
    return Parameter(
        converter=lambda _, tokens: read(tokens[-1].value),
        metavar=metavar,
        n_tokens=1,
        accepts_keys=False,
    )


def number(least: int, most: int | None = None) -> Parameter:
    """A plain `int` would round 1.5."""

    def read(text: str) -> int:
        if text.isdecimal() and least <= int(text) <= (most or int(text)):
            return int(text)
        raise ValueError(f"{text} is not a whole number from {least}{f' to {most}' * bool(most)}")

    return read_by(read, "N")


def moment(text: str) -> datetime:
    """A bare date means the end of that day in UTC, so that the day's own results count."""
    try:
        is_date = len(text) <= len("2021-04-01")
        parsed = datetime.fromisoformat(f"{text}T23:59:59Z" if is_date else text.upper())
    except ValueError:
        raise ValueError(f"{text} is no time like 2021-04-01T08:00:00Z") from None
    if parsed.tzinfo is None:
        raise ValueError(f"{text} has no time zone; add Z, or an offset like +02:00")
    if not 1900 <= parsed.year <= 2999:
        raise ValueError(f"{text} is not between the years 1900 and 2999")
    return parsed


def _day_or_moment(text: str) -> datetime:
    """Here a bare date means the start of that day in UTC."""
    return moment(f"{text}T00:00:00Z" if len(text) == len("2021-04-01") else text)


def _names(text: str) -> tuple[str, ...]:
    return tuple(sorted({each.strip() for each in text.split(",")}))


Whole = Annotated[int, number(0)]
Positive = Annotated[int, number(1)]
Port = Annotated[int, number(0, 65535)]
Days = Annotated[int, number(0, 36_500)]
Moment = Annotated[datetime, read_by(moment, "TIME")]
DayOrMoment = Annotated[datetime, read_by(_day_or_moment, "TIME")]
Extras = Annotated[Any, read_by(_names, "NAME,…"), Parameter(name="--with")]
