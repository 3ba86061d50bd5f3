"""Ties a bound to the other one that some patients get: "or 5 x ULN with liver metastases"."""

from dataclasses import replace

from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    EMPTY,
    JOINERS,
    Allowance,
    Bound,
    Tag,
    Token,
    Tokens,
    flat,
    has,
    position_of,
)
from vouchline_workflows.screening.roles.catalog.domain.word_sets import word_set

_OPEN_ONE = (Tag.OR, Tag.SEMICOLON, Tag.COMMA, Tag.STOP, Tag.EXCEPT, Tag.UNLESS)
_SAY_FOR_WHOM = (Tag.IF, Tag.WITH, Tag.COLON, Tag.EXCEPT, Tag.UNLESS, Tag.PREPOSITION, Tag.PERSON)
_DENY = (Tag.NOT, Tag.WITHOUT)
_PLAIN_TAGS = {
    *EMPTY,
    *(Tag.OR, Tag.COMMA, Tag.SLASH, Tag.IF, Tag.WITH, Tag.COLON, Tag.EXCEPT, Tag.UNLESS, Tag.BOUND),
    *(Tag.NOISE, Tag.MUST, Tag.ALLOWED, Tag.ELIGIBLE, Tag.CAVEAT, Tag.HISTORY),
}
_PLAIN_WORDS = word_set("in for to present attributable elevation there then whom") | {
    "due to",
    "secondary to",
    "related to",
}
_BETWEEN_ANALYTES = {*EMPTY, *JOINERS, Tag.NOISE, Tag.MUST, Tag.COLON}


def with_allowances(tokens: Tokens) -> list[Token]:
    done: list[Token] = []
    at = 0
    while at < len(tokens):
        token, at = tokens[at], at + 1
        if token.inner:
            token = replace(token, inner=tuple(with_allowances(token.inner)))
        analytes = _analytes_before(done) if token.bound else set()
        while analytes and token.bound:
            start = at + _denial_length(tokens[at:])
            words = _stretch(tokens[start:])
            allowance = _allowance(words, token.bound, analytes)
            if allowance is None or not _denies_only(tokens[at:start], allowance):
                break
            bound = replace(token.bound, allowances=(*token.bound.allowances, allowance))
            token, at = replace(token.to(words[-1]), bound=bound), start + len(words)
        done.append(token)
    return done


def takes_in_more(other: Bound | None, usual: Bound) -> bool:
    """Whether every value within `usual` is within `other`. Having no bound lifts a ceiling."""
    if other is None:
        return usual.high is not None
    theirs, ours = other.high or other.low, usual.high or usual.low
    is_higher = not (theirs and ours) or theirs.unit != ours.unit or theirs.value > ours.value
    return is_higher == (usual.high is not None)


def _analytes_before(done: Tokens) -> set[object]:
    analytes: set[object] = set()
    for token in reversed(done):
        if token.is_analyte:
            analytes.add(token.concept)
        elif token.tag not in _BETWEEN_ANALYTES:
            break
    return analytes


def _denial_length(tokens: Tokens) -> int:
    """Of "in patients without liver metastases", which the allowance after it implies."""
    end = position_of(tokens, *_OPEN_ONE, Tag.GROUP) or 0
    return end if has(tokens[:end], *_DENY) else 0


def _denies_only(denial: Tokens, allowance: Allowance) -> bool:
    named = {token.concept for token in flat(allowance.tokens)}
    return not denial or all(
        token.tag in _DENY or (token.concept in named if token.concept else _is_plain(token))
        for token in denial
    )


def _stretch(tokens: Tokens) -> Tokens:
    """Brackets, or the words up to the next value or the sentence's end."""
    if has(tokens[:1], Tag.GROUP):
        return tokens[:1]
    if not has(tokens[:1], *_OPEN_ONE):
        return ()
    end = 1
    while end < len(tokens) and tokens[end].tag not in (Tag.SEMICOLON, Tag.STOP):
        if (tokens[end].is_analyte or tokens[end].bound) and has(tokens[:end], Tag.BOUND):
            break
        end += 1
    while end and tokens[end - 1].tag in {*JOINERS, Tag.NOISE, Tag.ARTICLE}:
        end -= 1
    return tokens[:end]


def _allowance(words: Tokens, usual: Bound, analytes: set[object]) -> Allowance | None:
    said = list(flat(words))
    bounds = [token.bound for token in said if token.bound]
    named = {token.concept for token in said if token.is_analyte}
    if len(bounds) > 1 or (usual.low and usual.high) or not named <= analytes:
        return None
    if has(said, *_DENY, Tag.SEX, Tag.AGES, Tag.LIFE_STAGE, Tag.FORBIDDEN):
        return None
    diseases = [t for t in said if t.concept and t.concept.domain == "condition"]
    is_plain = bool(diseases) and all(
        token in diseases or token.is_analyte or _is_plain(token) or _joins_analytes(token, said)
        for token in said
    )
    is_plain &= not named or named == analytes
    if not bounds:
        is_an_exception = is_plain and said[0].tag in (Tag.EXCEPT, Tag.UNLESS)
        return Allowance(None, words, True) if is_an_exception else None
    other = bounds[0]
    if (bool(other.low), bool(other.high)) != (bool(usual.low), bool(usual.high)):
        return None
    if words[0].tag is Tag.GROUP:
        return Allowance(other, words, True) if is_plain else None
    # Read as a mere alternative, it would leave the usual bound to catch those it means to spare.
    is_needed = not takes_in_more(other, usual)
    is_conditional = has(said, *_SAY_FOR_WHOM)
    return Allowance(other, words, is_plain) if is_conditional and (is_plain or is_needed) else None


def _is_plain(token: Token) -> bool:
    return token.tag in _PLAIN_TAGS or token.tag in _OPEN_ONE or token.word in _PLAIN_WORDS


def _joins_analytes(token: Token, said: Tokens) -> bool:
    return token.tag is Tag.AND and any(t.is_analyte for t in said[said.index(token) + 1 :][:1])
