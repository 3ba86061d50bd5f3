"""Joins tagged words into the units that the parser sees: bounds, ages, windows and brackets."""

from dataclasses import replace

from vouchline_services.catalog.domain.grammar import times
from vouchline_services.catalog.domain.grammar.lexicon import METHOD_WORDS, METHODS
from vouchline_services.catalog.domain.grammar.quantities import TIME_UNITS, BoundReader
from vouchline_services.catalog.domain.grammar.tokens import (
    EMPTY,
    JOINERS,
    Amount,
    Bound,
    Cursor,
    Tag,
    Token,
    Tokens,
)
from vouchline_shared.clinical.terms.vocabulary import Analyte, Terms

_OPENS_A_BOUND = (Tag.NUMBER, Tag.COMPARATOR, Tag.LIMIT, "between", "from", "twice")
_BEFORE_A_VALUE = (Tag.COLON, Tag.OF, Tag.HAVE, Tag.DASH, "must", "should", "range", "ranging")
_OF_A_PERSON = (Tag.PERSON, Tag.SEX, Tag.LIFE_STAGE)
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_YOUNGEST_BARE_AGE = 12


def chunk(tokens: Tokens, terms: Terms) -> list[Token]:
    return _Chunker(_with_subject_first(tokens), terms).run()


def _with_subject_first(tokens: Tokens) -> list[Token]:
    """Turns "18 ≤ age < 65" into "age ≥ 18 < 65"."""
    turned = list(tokens)
    for at in range(1, len(tokens) - 2):
        sign, subject, next_sign = tokens[at : at + 3]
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
        readers = (self._aside, self._window, self._named_age, self._pressure, self._quantity)
        while first := self._cursor.peek():
            start = self._cursor.at
            for reader in readers:
                if made := reader(first):
                    self._done.append(replace(made, start=first.start, end=self._cursor.last.end))
                    break
                self._cursor.at = start
            else:
                self._keep(first)
        return self._done

    def _keep(self, token: Token) -> None:
        self._cursor.take()
        self._done.append(token)
        if token.concept and token.is_analyte:
            self._analyte = self._terms.analyte(token.concept.id)
            self._keep_result()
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
            self._done.append(Token(Tag.RESULT, end, last.end, last.source, sense, sense))

    def _aside(self, first: Token) -> Token | None:
        """Words on when or how a thing is measured: "at screening", "by echocardiogram"."""
        cursor = self._cursor
        if times.take_anchor(cursor, "at", "on", "upon", "during", "prior to", "before", "as of"):
            # What happens "during the study" is still to come.
            is_future = first.word in ("during", "on") and "screening" not in cursor.last.word
            if is_future and not any(t.word in ("day", "date") for t in self._taken_from(first)):
                return replace(first, tag=Tag.VISIT)
            is_past = first.word in ("prior to", "before")
            return replace(first, tag=Tag.FILLER, sense="past" if is_past else "")
        if self._analyte:
            cursor.skip("as", "measured", "calculated", "estimated", "determined", "assessed")
            cursor.take("by", "using", "per", "according to", "on", "based on", "via", "with")
            if times.take_phrase_of(cursor, METHOD_WORDS, METHODS):
                return replace(first, tag=Tag.NOISE, concept=None)
        return None

    def _taken_from(self, first: Token) -> list[Token]:
        return [t for t in self._cursor.tokens[: self._cursor.at] if t.start >= first.start]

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
        cursor.skip(*_BEFORE_A_VALUE)
        rest = Cursor([opening, *cursor.tokens[cursor.at :]]) if opening else cursor
        bound = BoundReader(rest, None).read()
        if opening:
            cursor.at += rest.at - 1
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
        inner = []
        for name, number in (("systolic", systolic), ("diastolic", diastolic)):
            amount = Amount(number.number, "mmHg")
            bound = Bound(amount, None, is_open) if is_high else Bound(None, amount, False, is_open)
            concept = self._terms.named(f"{name} blood pressure", "measurement")
            inner += [
                replace(number, tag=Tag.CONCEPT, concept=concept),
                replace(number, tag=Tag.BOUND, bound=bound),
                replace(number, tag=Tag.OR if is_high else Tag.AND),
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
            ahead = self._cursor.fork()
            if span := times.read_span(ahead, bound, before):
                self._cursor.at = ahead.at
                if before and before.word == "for":
                    self._done[-1] = replace(before, tag=Tag.FILLER)
                return replace(first, tag=span[0], duration=span[1])
        if reader.is_age or (analyte is None and self._reads_as_age(bound, units)):
            ages = times.ages_of(bound)
            return replace(first, tag=Tag.AGES, ages=ages) if ages else None
        return replace(first, tag=Tag.BOUND, bound=bound, concept=None)

    def _analyte_meant(self) -> Analyte | None:
        """The last one named, if only the makings of a measurement have come between."""
        near = {*EMPTY, *JOINERS, Tag.NOISE, Tag.BOUND, Tag.OPEN, Tag.CLOSE, Tag.COLON, Tag.MUST}
        for token in reversed(self._done[-12:]):
            if token.is_analyte:
                return self._analyte
            if token.tag is Tag.CONCEPT and self._analyte and self._analyte.kind == "ordinal":
                return None
            if token.tag not in near and self._analyte and self._analyte.kind == "ordinal":
                break
            if token.tag in (Tag.STOP, Tag.AGES):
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
            return bool(is_whole) and end.value >= _YOUNGEST_BARE_AGE
        is_of_a_child = before is not None and before.tag is Tag.LIFE_STAGE
        return is_of_a_child or (end.unit == "years" and end.value >= _YOUNGEST_BARE_AGE)
