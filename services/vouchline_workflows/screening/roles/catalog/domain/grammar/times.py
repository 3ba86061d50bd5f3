"""Reads ages and spans of time, and the words that tie a span to the start of the trial."""

from dataclasses import replace
from typing import cast

from vouchline_contracts.views.trials import Duration, TimeUnit
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.accounting.word_lists import ANCHOR_WORDS, ANCHORS
from vouchline_workflows.screening.roles.catalog.domain.grammar.quantities import (
    TIME_UNITS,
    BoundReader,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    Amount,
    Bound,
    Cursor,
    Tag,
    Token,
)

OPENS_A_WINDOW = ("within", "in", "during", "over", "in the past")

_BEFORE = ("prior to", "before", "preceding", "of", "from", "prior", "previous to")
_PAST = ("last", "past", "previous", "prior", "preceding", "recent", "in the past")
_OTHER_EVENT = ("after", "following", "post", "since", "from", "of", "prior to", "before")
_OLDEST = 130
_IN_SMALLER_UNITS = {
    ("years", "months"): 12,
    ("years", "weeks"): 52.18,
    ("years", "days"): 365.25,
    ("months", "weeks"): 4.35,
    ("months", "days"): 30.44,
    ("weeks", "days"): 7,
}


def take_phrase_of(cursor: Cursor, allowed: frozenset[str], needed: frozenset[str]) -> bool:
    """Takes a run of allowed words, if a needed one is among them."""
    ahead, end, is_found = cursor.fork(), cursor.at, False
    while (token := ahead.take()) and allowed.issuperset(words := token.word.split()):
        is_found |= not needed.isdisjoint(words)
        if words[-1] not in ("the", "of", "in", "on", "to", "or", "and", "a", "an", "current"):
            end = ahead.at
    if is_found:
        cursor.at = end
    return is_found


def take_anchor(cursor: Cursor, *openings: str) -> bool:
    """Takes "prior to the first dose", "at screening" and their like."""
    ahead = cursor.fork()
    if not (ahead.take(*openings) and take_phrase_of(ahead, ANCHOR_WORDS, ANCHORS)):
        return False
    cursor.at = ahead.at
    if ahead.last.word in ("dose", "administration") and ahead.take(Tag.OF):
        _take_drug_names(cursor, ahead)
    ahead.at = cursor.at
    if ahead.take(Tag.OR, Tag.AND, Tag.SLASH) and take_phrase_of(ahead, ANCHORS, ANCHORS):
        cursor.at = ahead.at
    return True


def _take_drug_names(cursor: Cursor, ahead: Cursor) -> None:
    """Takes the rest of "the first dose of ABC-123 or durvalumab"."""
    name = ahead.take(Tag.WORD, Tag.CONCEPT)
    while name:
        while (part := ahead.peek(Tag.DASH, Tag.NUMBER)) and part.start == ahead.last.end:
            ahead.take()
        cursor.at = ahead.at
        name = ahead.take(Tag.OR, Tag.AND, Tag.SLASH) and ahead.take(Tag.CONCEPT)
        if name and name.concept and name.concept.domain != "medication":
            break


def _take_treatment(cursor: Cursor) -> bool:
    """ "Before treatment" is the trial's. In "a relapse within a year of treatment" it is not."""
    ahead = cursor.fork()
    if not (ahead.take("prior to", "before") and ahead.take("treatment", "therapy")):
        return False
    cursor.at = ahead.at
    return True


def read_window(cursor: Cursor) -> Duration | None:
    """Reads "within the past 6 months" or "in the 4 weeks before randomization"."""
    opening = cursor.take(*OPENS_A_WINDOW)
    if opening is None:
        return None
    cursor.skip("the", "a period of", "period", "of")
    looks_back = cursor.skip(*_PAST) or opening.word == "in the past"
    cursor.take("at least", "less than", "<", "≤", "<=")
    bound = BoundReader(cursor.fork(), None)
    span = bound.read()
    if span and span.low and span.low == span.high:
        cursor.at, amount = bound.cursor.at, span.low
    else:
        cursor.take("a")
        unit = cursor.take(Tag.TIME_UNIT)
        amount = Amount(1, unit.sense if unit else None)
    is_anchored = take_anchor(cursor, *_BEFORE) or _take_treatment(cursor)
    if not is_anchored and cursor.peek(*_OTHER_EVENT):
        return None
    is_anchored |= cursor.take("prior", "previously") is not None
    if (
        opening.word in ("over", "during")
        and not looks_back
        and not (is_anchored and opening.word == "during")
    ):
        return None
    return duration_of(amount)


def read_span(cursor: Cursor, bound: Bound, before: Token | None) -> tuple[Tag, Duration] | None:
    """What a span of time means, by the words around it. The cursor stands just after it."""
    end = bound.low or bound.high
    duration = duration_of(end) if end else None
    if duration is None or (bound.low and bound.high):
        return None
    if bound.low:
        cursor.skip("must", "should", "have", "has", "elapsed", "passed")
        if cursor.take("since"):
            return Tag.WASHOUT, duration
        if _take_since_a_drug(cursor):
            return Tag.WASHOUT, duration
    elif cursor.take("since"):
        return Tag.WINDOW, duration
    is_dated = take_anchor(cursor, *_BEFORE) or cursor.take("ago", "previously", "earlier")
    if bound.high:
        return (Tag.WINDOW, duration) if is_dated else None
    cursor.skip("'", "in", "of")
    lasts = cursor.take("duration") or (before and before.word == "for")
    if cursor.last.word in ("in", "of"):
        return None
    return (Tag.LASTING, duration) if is_dated or lasts else None


def _take_since_a_drug(cursor: Cursor) -> bool:
    """A week after a drug is a washout. A year after surgery demands the surgery too."""
    ahead = cursor.fork()
    if not ahead.take("post", "after", "from"):
        return False
    after_the_link = ahead.at
    ahead.skip("the", "any", "prior", "previous")
    name = ahead.take(Tag.CONCEPT)
    if not (name and name.concept and name.concept.domain == "medication"):
        return False
    cursor.at = after_the_link
    return True


def duration_of(amount: Amount) -> Duration | None:
    if amount.unit not in TIME_UNITS or amount.value <= 0:
        return None
    return Duration(amount=amount.value, unit=cast(TimeUnit, amount.unit))


def ages_of(bound: Bound) -> tuple[Interval, str] | None:
    """The bound as an age range and its unit, or None if it can't be one."""
    low, high = (end and replace(end, unit=end.unit or "years") for end in (bound.low, bound.high))
    ends = [end for end in (low, high) if end]
    # "18 years of age" alone has lost its "or older", or is the end of a range that wasn't read.
    if low == high or any(end.unit not in TIME_UNITS for end in ends):
        return None
    if any(end.unit == "years" and end.value > _OLDEST for end in ends):
        return None
    unit = min((str(end.unit) for end in ends), key=TIME_UNITS.index)
    interval = Interval(
        low=low and _in_unit(low, unit), low_open=bound.low_open, high_open=bound.high_open
    )
    if high is None:
        return interval, unit
    if high.unit == unit or bound.high_open:
        return interval.model_copy(update={"high": _in_unit(high, unit)}), unit
    # "6 months to 5 years" lasts until the sixth birthday.
    next_birthday = _in_unit(replace(high, value=high.value + 1), unit)
    return interval.model_copy(update={"high": next_birthday, "high_open": True}), unit


def _in_unit(amount: Amount, unit: str) -> float:
    if amount.unit == unit:
        return amount.value
    if unit == "hours":
        return _in_unit(amount, "days") * 24
    return round(amount.value * _IN_SMALLER_UNITS[str(amount.unit), unit])
