"""Reads the values of options, and says what is wrong with one."""

import argparse
from datetime import datetime


def port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text} is not a port from 0 to 65535")
    return int(text)


def days(text: str) -> int:
    if not text.isdecimal() or int(text) > 36_500:
        raise argparse.ArgumentTypeError(f"{text} is not a number of days from 0 to 36500")
    return int(text)


def moment(text: str) -> datetime:
    """A bare date means the end of that day in UTC, so that the day's own results count."""
    try:
        is_date = len(text) <= len("2021-04-01")
        parsed = datetime.fromisoformat(f"{text}T23:59:59Z" if is_date else text.upper())
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is no time like 2021-04-01T08:00:00Z") from None
    if parsed.tzinfo is None:
        raise argparse.ArgumentTypeError(
            f"{text} has no time zone; add Z, or an offset like +02:00"
        )
    if not 1900 <= parsed.year <= 2999:
        raise argparse.ArgumentTypeError(f"{text} is not between the years 1900 and 2999")
    return parsed


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1")
    return int(text)


def place(text: str) -> dict[str, float]:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is no place like 42.36,-71.06") from None
    return {"latitude": latitude, "longitude": longitude}


def day_or_moment(text: str) -> datetime:
    """Here a bare date means the start of that day in UTC."""
    return moment(f"{text}T00:00:00Z" if len(text) == len("2021-04-01") else text)


def extras(text: str) -> tuple[str, ...]:
    return tuple(sorted({each.strip() for each in text.split(",")}))
