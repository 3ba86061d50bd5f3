"""Nests brackets, and merges neighbours that say one thing, as "men or women" do."""

import math
from dataclasses import replace

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.trials import Duration
from vouchline_workflows.screening.roles.catalog.domain.grammar.tagging import ABBREVIATION
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    EMPTY,
    JOINERS,
    Amount,
    Tag,
    Token,
    Tokens,
    has,
    is_disease,
    written,
)

_DEEPEST = 4
_DAYS = {"days": 1, "weeks": 7, "months": 30, "years": 365}
_NARROWING = (Tag.KIND, Tag.QUALIFIER)
_OF_NOW = ("presence", "evidence", "diagnosis")
# Each scale, and words in the names of the diseases that it grades.
_GRADED = {
    "nyha": ("heart", "cardiac", "hf", "cardiomyopathy"),
    "child_pugh_class": ("cirrho", "hepatic", "liver"),
    "cancer_stage": ("cancer", "oma", "tumo", "malignan", "sclc"),
}
_TIMINGS = (Tag.HISTORY, Tag.CURRENT)
# Brackets around only these change nothing: "adults (18 or older)".
_INLINE = {*EMPTY, Tag.COMMA, Tag.NOISE, Tag.AGES, Tag.SEX, Tag.WINDOW, Tag.HISTORY, Tag.CURRENT}


def group(tokens: Tokens, terms: Terms) -> list[Token]:
    merger = _Merger(terms)
    levels: list[list[Token]] = [[]]
    openings: list[Token] = []

    def close(last: Token) -> None:
        inner = levels.pop()
        merger.add(levels[-1], replace(openings.pop().to(last), tag=Tag.GROUP, inner=tuple(inner)))

    for token in tokens:
        if token.tag is Tag.OPEN and len(openings) < _DEEPEST:
            levels.append([])
            openings.append(token)
        elif token.tag is Tag.CLOSE and openings:
            close(token)
        else:
            is_stray = token.tag is Tag.CLOSE
            merger.add(levels[-1], replace(token, tag=Tag.FILLER) if is_stray else token)
    while openings:
        close(tokens[-1])
    return levels[0]


class _Merger:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms

    def add(self, done: list[Token], token: Token) -> None:
        last = done[-1] if done else None
        if last and (self._repeats(last, token) or _abbreviates_all(done, token)):
            done[-1] = last.to(token)
        elif token.tag is Tag.GROUP and _reads_inline(last, token.inner):
            for inner in token.inner:
                self.add(done, inner)
        elif _grades_the_disease_before(done, token):
            done[-1] = token
        elif last and last.tag in JOINERS and token.tag in JOINERS:
            done[-1] = replace(token if token.tag is not Tag.COMMA else last, sense="after comma")
        elif token.tag is Tag.EXAMPLES and token.word.startswith("but") and last:
            self._add_not_limited(done, token)
        elif not self._merged_across_a_joiner(done, token):
            done.append(token)

    def _add_not_limited(self, done: list[Token], token: Token) -> None:
        """Reads "including, but not limited to," as one word."""
        while done and done[-1].tag in (Tag.COMMA, Tag.EXAMPLES):
            token = replace(token, start=done.pop().start)
        done.append(token)

    def _repeats(self, last: Token, token: Token) -> bool:
        if any(each.tumor for each in (token, *token.inner)) or (last.tumor and token.concept):
            return False
        if token.tag is Tag.GROUP:
            return self._is_restatement(last, token)
        if last.concept and token.concept:
            return self._terms.is_a(last.concept.id, token.concept.id)
        if last.tag is token.tag is Tag.CURRENT:
            return True
        return last.tag is Tag.EXAMPLES and token.tag in (Tag.COMMA, Tag.COLON)

    def _is_restatement(self, last: Token, brackets: Token) -> bool:
        """An abbreviation, a brand name, or the same span of time in other units."""
        said = [t for t in brackets.inner if t.tag not in {*EMPTY, *JOINERS, Tag.NOISE}]
        if not said:
            return True
        if last.duration and len(said) == 1 and (again := said[0].bound):
            return again.low == again.high and _is_as_long(again.low, last.duration)
        if last.concept and all(token.concept == last.concept for token in said):
            return True
        if not ABBREVIATION.fullmatch(written([brackets])):
            return False
        initial = said[0].word[:1]
        is_other_concept = last.concept is not None and said[0].concept is not None
        return not is_other_concept or any(word[0] == initial for word in last.word.split())

    def _merged_across_a_joiner(self, done: list[Token], token: Token) -> bool:
        at = len(done) - 1
        while at >= 0 and done[at].tag in EMPTY:
            at -= 1
        if at < 1 or not (done[at].tag in JOINERS or done[at].word == "to"):
            return False
        joiner = done[at]
        at -= 1
        while at > 0 and done[at].tag in (Tag.OF, Tag.PERSON):
            at -= 1
        merged = _merged(done[at], joiner, token)
        if merged:
            done[at:] = [merged.to(token)]
        return merged is not None


def _grades_the_disease_before(done: Tokens, token: Token) -> bool:
    """The comma of "heart failure, class IV" parts no list."""
    if not (token.concept and len(done) > 1 and done[-1].tag is Tag.COMMA and is_disease(done[-2])):
        return False
    signs = _GRADED.get(token.concept.id, ())
    return any(sign in done[-2].word for sign in signs)


def _is_as_long(amount: Amount | None, duration: Duration) -> bool:
    """As in "the past year (12 months)"."""
    if amount is None or amount.unit not in _DAYS or duration.unit not in _DAYS:
        return False
    days = amount.value * _DAYS[amount.unit], duration.amount * _DAYS[duration.unit]
    return math.isclose(*days, rel_tol=0.1)


def _abbreviates_all(done: Tokens, brackets: Token) -> bool:
    """As in "alanine and aspartate aminotransferase (ALT/AST)"."""
    said = {token.concept for token in brackets.inner if token.tag not in JOINERS}
    return bool(said) and None not in said and said <= {token.concept for token in done[-5:]}


def _reads_inline(last: Token | None, inner: Tokens) -> bool:
    tags = {token.tag for token in inner}
    if last and last.tag is Tag.NOISE and all(t.is_analyte or t.tag in JOINERS for t in inner):
        return True
    if last and (last.is_analyte or last.tag is Tag.NOISE) and tags <= {*EMPTY, Tag.BOUND}:
        return True
    return tags <= _INLINE and not (has(inner, Tag.AGES) and last and last.tag is Tag.AGES)


def _merged(first: Token, joiner: Token, second: Token) -> Token | None:
    """What two words with "or" or "and" between them come to, if that is one word."""
    tags = {first.tag, second.tag}
    if tags == {Tag.SEX} and first.sense != second.sense:
        return replace(first, sense="any")
    if tags == {Tag.LIFE_STAGE}:
        return replace(first, sense="other")
    if tags <= {*_TIMINGS}:
        return replace(first, tag=Tag.HISTORY if Tag.HISTORY in tags else Tag.CURRENT)
    if first.word in _OF_NOW and second.tag is Tag.HISTORY:
        return replace(first, tag=Tag.HISTORY)
    if first.tag is Tag.HISTORY and second.word in _OF_NOW:
        return first
    if tags == {Tag.ALLERGY} or tags == {Tag.FILLER}:
        return first
    if first.tag is Tag.USE and second.tag is Tag.USE and "past" in (first.sense, second.sense):
        return replace(first, sense="past")
    if first.tag in (Tag.FILLER, *_TIMINGS) and second.word in ("suspected", "suspicion"):
        return replace(first, tag=Tag.DOUBT, sense="or known")
    if first.word == "suspected" and second.tag in (Tag.FILLER, *_TIMINGS):
        return replace(first, sense="or known")
    if tags == {Tag.KIND} and joiner.tag in (Tag.OR, Tag.SLASH):
        return replace(first, sense=f"{first.sense or first.word}|{second.word}")
    if tags <= {*_NARROWING, *_TIMINGS} and first.tag is not Tag.HISTORY:
        is_past = Tag.HISTORY in tags or "past" in (first.sense, second.sense)
        return replace(first, tag=Tag.QUALIFIER, sense="past" if is_past else "")
    return None
