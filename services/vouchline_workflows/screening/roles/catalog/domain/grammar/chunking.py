"""Joins tagged words into the units that the parser sees: bounds, ages, windows and brackets."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from vouchline_clinical.terms.vocabulary import Analyte, Terms
from vouchline_workflows.screening.accounting.word_lists import METHOD_WORDS, METHODS
from vouchline_workflows.screening.roles.catalog.domain.grammar import times
from vouchline_workflows.screening.roles.catalog.domain.grammar.implied import with_analytes_named
from vouchline_workflows.screening.roles.catalog.domain.grammar.quantities import (
    TIME_UNITS,
    BoundReader,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    EMPTY,
    JOINERS,
    Amount,
    Bound,
    Cursor,
    Tag,
    Token,
    Tokens,
    is_disease,
    written,
)
from vouchline_workflows.screening.roles.catalog.domain.word_sets import word_set

_OPENS_A_BOUND = (Tag.NUMBER, Tag.COMPARATOR, Tag.LIMIT, "between", "from", "twice")
_BEFORE_A_VALUE = (
    Tag.COLON,
    Tag.OF,
    Tag.HAVE,
    Tag.DASH,
    "must",
    "should",
    "range",
    Tag.FILLER,
)
_OF_A_PERSON = (Tag.PERSON, Tag.SEX, Tag.LIFE_STAGE)
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPENS_AN_ANCHOR = ("at", "on", "upon", "during", "prior to", "before", "as of")
_OF_TODAY = ("screening", "baseline", "day", "date", "entry", "enrol", "inclusion")
_BEFORE_A_METHOD = word_set(
    "as measured calculated estimated determined assessed by using per on via with"
) | {"according to", "based on", "as measured by", "as determined by", "as assessed by"}
_OPENS_A_METHOD = _BEFORE_A_METHOD | METHODS
_NEAR_AN_ANALYTE = {
    *EMPTY,
    *JOINERS,
    Tag.NOISE,
    Tag.BOUND,
    Tag.OPEN,
    Tag.CLOSE,
    Tag.COLON,
    Tag.MUST,
}
_YOUNGEST_BARE_AGE = 12
_NORMAL_SYSTOLIC = 110


def chunk(tokens: Tokens, terms: Terms) -> list[Token]:
    return _Chunker(_with_subject_first(with_analytes_named(tokens, terms)), terms).run()


def _with_subject_first(tokens: Tokens) -> list[Token]:
    """Turns "18 ≤ age < 65" into "age ≥ 18 < 65"."""
    turned = list(tokens)
    for at in range(1, len(tokens) - 2):
        sign, subject, next_sign = tokens[at : at + 3]
        is_graded = sign.tag is Tag.COMPARATOR and subject.word.startswith(("nyha", "new york"))
        if is_graded and subject.is_analyte:
            turned[at : at + 2] = [replace(subject, start=sign.start), sign]
        is_between = sign.tag is next_sign.tag is Tag.COMPARATOR and sign.sense in _FLIPPED
        if is_between and (subject.tag is Tag.AGE or subject.is_analyte):
            first = at - 2 if at > 1 and tokens[at - 1].tag is not Tag.NUMBER else at - 1
            if tokens[first].tag is Tag.NUMBER:
                start = tokens[first].start
                flipped = replace(sign, sense=_FLIPPED[sign.sense], start=start)
                turned[first : at + 2] = [replace(subject, start=start), flipped, *tokens[first:at]]
    return turned


class _Chunker:
    def __init__(self, tokens: Tokens, terms: Terms) -> None:
        self._cursor = Cursor(tokens)
        self._terms = terms
        self._done: list[Token] = []
        self._analyte: Analyte | None = None

    def run(self) -> list[Token]:
        while first := self._cursor.peek():
            start = self._cursor.at
            for reader in self._readers(first):
                if made := reader(first):
                    self._done.append(replace(made, start=first.start, end=self._cursor.last.end))
                    break
                self._cursor.at = start
            else:
                self._keep(first)
        return self._done

    def _readers(self, first: Token) -> Iterator[Callable[[Token], Token | None]]:
        """Those that a chunk starting with this token may need, in order of precedence."""
        if first.word in _OPENS_AN_ANCHOR:
            yield self._anchor
        if self._analyte and first.word in _OPENS_A_METHOD:
            yield self._method
        if first.word in times.OPENS_A_WINDOW:
            yield self._window
        if first.tag is Tag.AGE or first.word in ("between", "from"):
            yield self._named_age
        if first.tag in (Tag.PRESSURE, Tag.COMPARATOR):
            yield self._pressure
        is_graded = self._analyte is not None and self._analyte.kind == "ordinal"
        if is_graded or self._cursor.peek(*_OPENS_A_BOUND):
            yield self._quantity

    def _keep(self, token: Token) -> None:
        self._cursor.take()
        self._done.append(token)
        if token.concept and token.is_analyte:
            self._analyte = self._terms.analyte(token.concept.id)
            self._keep_result()
        elif token.tag is Tag.PRESSURE:
            self._analyte = self._terms.analyte("systolic_bp")
        elif token.tag is Tag.STOP:
            self._analyte = None

    def _keep_result(self) -> None:
        """Signs are results only here: "HER2+", "ER-"."""
        end = self._cursor.last.end
        if self._analyte is None or self._analyte.kind != "qualitative":
            return
        if result := self._analyte.result_at(self._cursor.last.source, end):
            self._cursor.skip_to(result.end)
            sense = "positive" if result.value else "negative"
            last = self._cursor.last
            self._done.append(
                Token(Tag.RESULT, end, last.end, last.source, sense, sense, offset=last.offset)
            )

    def _anchor(self, first: Token) -> Token | None:
        """Reads "at screening", which is now, and "during the study", which is still to come."""
        if not times.take_anchor(self._cursor, *_OPENS_AN_ANCHOR):
            return None
        words = written([first, self._cursor.last]).lower()
        if first.word in ("during", "on") and not any(word in words for word in _OF_TODAY):
            return replace(first, tag=Tag.VISIT)
        is_past = first.word in ("prior to", "before")
        return replace(first, tag=Tag.FILLER, sense="past" if is_past else "")

    def _method(self, first: Token) -> Token | None:
        """Reads "as measured by echocardiogram"."""
        self._cursor.skip(*_BEFORE_A_METHOD)
        is_method = times.take_phrase_of(self._cursor, METHOD_WORDS, METHODS)
        return replace(first, tag=Tag.NOISE, concept=None) if is_method else None

    def _window(self, first: Token) -> Token | None:
        duration = times.read_window(self._cursor)
        return replace(first, tag=Tag.WINDOW, duration=duration) if duration else None

    def _named_age(self, first: Token) -> Token | None:
        """Reads "aged 18 to 65", and "between the ages of 18 and 65"."""
        cursor = self._cursor
        opening = cursor.take("between", "from")
        if not cursor.take(Tag.AGE):
            return None
        times.take_anchor(cursor, "at")
        cursor.skip(*_BEFORE_A_VALUE, Tag.PERSON, "will")
        is_bracketed = cursor.take(Tag.OPEN)
        rest = Cursor([opening, *cursor.tokens[cursor.at :]]) if opening else cursor
        bound = BoundReader(rest, None).read()
        if opening:
            cursor.at += rest.at - 1
        if is_bracketed and not cursor.take(Tag.CLOSE):
            return None
        ages = bound and times.ages_of(bound)
        return replace(first, tag=Tag.AGES, ages=ages) if ages else None

    def _pressure(self, first: Token) -> Token | None:
        """Reads "blood pressure > 160/100 mmHg" as two measurements in brackets."""
        cursor = self._cursor
        named = cursor.take(Tag.PRESSURE)
        if not named and "tension" not in first.source[max(0, first.start - 30) : first.start]:
            return None
        cursor.skip(*_BEFORE_A_VALUE, Tag.NOISE)
        sign = cursor.take(Tag.COMPARATOR)
        systolic = cursor.take(Tag.NUMBER)
        cursor.skip("mmhg", "mm", "hg")
        diastolic = cursor.take(Tag.SLASH) and cursor.take(Tag.NUMBER)
        cursor.skip("mmhg", "mm", "hg")
        if not (sign and systolic and diastolic and sign.sense in _FLIPPED):
            return None
        is_high, is_open = sign.sense[0] == ">", "=" not in sign.sense
        # Either number is enough to leave the normal range, and both are needed to stay in it.
        is_either = is_high == (systolic.number > _NORMAL_SYSTOLIC)
        inner = []
        for name, number in (("systolic", systolic), ("diastolic", diastolic)):
            amount = Amount(number.number, "mmHg")
            bound = Bound(amount, None, is_open) if is_high else Bound(None, amount, False, is_open)
            bound = replace(bound, span=sign.to(cursor.last).span)
            concept = self._terms.named(f"{name} blood pressure", "measurement")
            inner += [
                replace(named or number, tag=Tag.CONCEPT, concept=concept),
                replace(number, tag=Tag.BOUND, bound=bound),
                replace(number, tag=Tag.OR if is_either else Tag.AND),
            ]
        return replace(first, tag=Tag.GROUP, inner=tuple(inner[:-1]))

    def _quantity(self, first: Token) -> Token | None:
        analyte = self._analyte_meant()
        follows_its_name = analyte is not None and analyte.kind == "ordinal"
        if not (self._cursor.peek(*_OPENS_A_BOUND) or follows_its_name):
            return None
        reader = BoundReader(self._cursor, analyte)
        bound = reader.read()
        if bound is None:
            return None
        units = {end.unit for end in (bound.low, bound.high) if end}
        before = self._done[-1] if self._done else None
        if not reader.is_age and units <= set(TIME_UNITS):
            if course := self._course(first, bound):
                return course
            ahead = self._cursor.fork()
            if span := times.read_span(ahead, bound, before):
                self._cursor.at = ahead.at
                if before and before.word == "for":
                    self._done[-1] = replace(before, tag=Tag.FILLER)
                is_dated = span[0] is Tag.LASTING and self._cursor.last.word == "ago"
                sense = "past" if is_dated else ""
                return replace(first, tag=span[0], duration=span[1], sense=sense)
            # "Recent stroke (< 3 months)"
            is_recent = any(token.word == "recent" for token in self._done[-5:])
            window = times.duration_of(bound.high) if bound.high and not bound.low else None
            if is_recent and window and self._cursor.peek(Tag.CLOSE):
                return replace(first, tag=Tag.WINDOW, duration=window)
        if reader.is_age or (analyte is None and self._reads_as_age(bound, units)):
            ages = times.ages_of(bound)
            return replace(first, tag=Tag.AGES, ages=ages) if ages else None
        bound = replace(bound, span=first.to(self._cursor.last).span)
        return replace(first, tag=Tag.BOUND, bound=bound, concept=None)

    def _course(self, first: Token, bound: Bound) -> Token | None:
        """Reads how long a disease has lasted: "a 6-month history of", "for 1 to 5 years"."""
        shortest = bound.low and times.duration_of(bound.low)
        if not shortest or shortest.unit in ("hours", "days"):
            return None
        lasting = replace(first, tag=Tag.LASTING, duration=shortest, sense="")
        is_open_ended = bound.high in (None, bound.low)
        ahead = self._cursor.fork()
        ahead.take("'")
        is_history = ahead.take("history")
        if is_open_ended and ahead.take(Tag.OF) and (is_history or is_disease(ahead.peek())):
            self._cursor.at = ahead.at
            return lasting
        before = self._done[-2:]
        if len(before) < 2 or not is_disease(before[0]) or before[1].sense != "for":
            return None
        longest = bound.high and times.duration_of(bound.high)
        if bound.high and (is_open_ended or not longest):
            return None
        self._done[-1] = replace(before[1], tag=Tag.FILLER)
        times.take_anchor(self._cursor, "prior to", "before")
        self._cursor.take("duration")
        if not longest:
            return lasting
        self._done.append(lasting)
        return replace(first, tag=Tag.WINDOW, duration=longest)

    def _analyte_meant(self) -> Analyte | None:
        """The last one named, if only the makings of a measurement have come between."""
        if self._analyte is None:
            return None
        for token in reversed(self._done[-12:]):
            if token.is_analyte or token.tag is Tag.PRESSURE:
                return self._analyte
            is_far = self._analyte.kind == "ordinal" and token.tag not in _NEAR_AN_ANALYTE
            if is_far or token.tag is Tag.AGES:
                break
        return None

    def _reads_as_age(self, bound: Bound, units: set[str | None]) -> bool:
        """Years with no word for age: "women 18 to 45 years", "18 and over"."""
        if self._cursor.peek(
            "of", "since", "after", "from", "post", "ago", Tag.HISTORY, "duration"
        ):
            return False
        end = bound.high or bound.low
        if end is None or bound.low == bound.high:
            return False
        skipped = {*EMPTY, *JOINERS, Tag.OPEN, Tag.MUST} - {Tag.PERSON}
        before = next((t for t in reversed(self._done) if t.tag not in skipped), None)
        if before and before.tag not in (*_OF_A_PERSON, Tag.AGES):
            return False
        if units == {None}:
            is_whole = self._cursor.peek() is None or self._cursor.peek(
                Tag.STOP, Tag.SEMICOLON, Tag.COMMA, Tag.CLOSE, Tag.WITH, Tag.WHO
            )
            # "Men over 45 or women over 55"
            ahead = self._cursor.fork()
            is_whole = is_whole or (ahead.take(Tag.OR, Tag.AND) and ahead.peek(Tag.SEX))
            return bool(is_whole) and end.value >= _YOUNGEST_BARE_AGE
        is_of_a_child = before is not None and before.tag is Tag.LIFE_STAGE
        return is_of_a_child or (end.unit == "years" and end.value >= _YOUNGEST_BARE_AGE)
