"""Reads who a clause is about: "men or women aged 18 to 65", before "with" or "who"."""

from dataclasses import dataclass

from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import (
    Demographic,
    Syntax,
    joined,
    opaque,
    remarked,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    EMPTY,
    JOINERS,
    Tag,
    Token,
    Tokens,
    has,
)

PEOPLE = (Tag.PERSON, Tag.SEX, Tag.LIFE_STAGE)
_TELLING = (Tag.SEX, Tag.LIFE_STAGE, Tag.AGES)
_LINKS = {*EMPTY, *JOINERS, Tag.MUST, Tag.COLON, Tag.ELIGIBLE}
_ADJECTIVES = (Tag.WORD, Tag.QUALIFIER, Tag.KIND, Tag.NUMBER, Tag.BOUND)
_LABELS = ("sex", "gender", "biological", "biologically", "age", "aged")
# These can be adjectives, as in "female partner" and "adult onset".
_ALSO_ADJECTIVES = ("male", "female", "adult", "pediatric", "paediatric", "child", "adolescent")


@dataclass(frozen=True)
class Subject:
    tokens: Tokens
    # None when it says no more than "patients".
    syntax: Syntax | None

    @property
    def is_one_sex(self) -> bool:
        senses = {token.sense for token in self.tokens if token.tag is Tag.SEX}
        return senses in ({"female"}, {"male"})


def read_subject(tokens: Tokens) -> Subject:
    taken = tokens[: _length(tokens)]
    sexes = [token for token in taken if token.tag is Tag.SEX]
    ages = [token for token in taken if token.tag is Tag.AGES]
    stages = [] if ages else [token for token in taken if token.tag is Tag.LIFE_STAGE]
    parts: list[Syntax] = []
    if ages:
        is_either = any(_apart(a, b) for a in ages for b in ages) or _has_or_between(taken, ages)
        parts.append(joined("any" if is_either else "all", [Demographic(age) for age in ages]))
    if stages:
        parts.append(joined("any", [Demographic(stage) for stage in stages]))
    is_everyone = any(sex.sense == "any" for sex in sexes) or len({s.sense for s in sexes}) > 1
    if sexes and not (is_everyone and (parts or len(taken) < len(tokens))):
        parts.insert(0, joined("any", [Demographic(sex) for sex in sexes]))
    unknown = [t for t in taken if t.tag not in (*_LINKS, *PEOPLE, *_TELLING, Tag.WITH)]
    unknown = [token for token in unknown if token.word not in _LABELS]
    if not parts:
        return Subject(taken, opaque(unknown) if unknown else None)
    return Subject(taken, remarked(joined("all", parts), unknown, "narrows"))


def _length(tokens: Tokens) -> int:
    end = 0
    for at, token in enumerate(tokens):
        following = tokens[at + 1] if at + 1 < len(tokens) else None
        if token.tag in (*PEOPLE, Tag.AGES):
            is_adjective = token.word in _ALSO_ADJECTIVES and following is not None
            if is_adjective and following and _opens_another_noun(tokens[at + 1 :]):
                break
            end = at + 1
        elif token.word in _LABELS or token.tag is Tag.OLD:
            end += end == at and at > 0 and following is None
        elif token.tag is Tag.WITH or token.word == "in":
            if not has(tokens[at + 1 : at + 3], Tag.AGES):
                break
        elif token.tag not in _LINKS and not _is_adjective(tokens, at):
            break
    return end


def _opens_another_noun(rest: Tokens) -> bool:
    is_noun = rest[0].tag in (Tag.WORD, Tag.DOUBT) and rest[0].word not in _LABELS
    return is_noun and not has(rest[:3], *PEOPLE)


def _is_adjective(tokens: Tokens, at: int) -> bool:
    """Whether a person follows: "healthy men", and in "men or non-pregnant women" the rest."""
    allowed: tuple[Tag, ...] = (*_ADJECTIVES, Tag.COMMA)
    if has(tokens[:at], Tag.SEX) and not has(tokens[:at], Tag.AGES):
        allowed += (Tag.NON, Tag.CONCEPT, Tag.AND)
        noun = next((token for token in tokens[at:] if token.tag not in allowed), None)
        if noun and noun.tag is Tag.SEX:
            return True
    elif has(tokens[:at], Tag.PERSON, Tag.AGES):
        return False
    noun = next((t for t in tokens[at:] if t.tag not in (*_ADJECTIVES, Tag.COMMA)), None)
    return noun is not None and noun.tag in PEOPLE and tokens[at].tag in _ADJECTIVES


def _has_or_between(tokens: Tokens, ages: list[Token]) -> bool:
    return any(t.tag is Tag.OR and ages[0].end <= t.start < ages[-1].start for t in tokens)


def _apart(first: Token, second: Token) -> bool:
    lower, upper = (token.ages[0] if token.ages else Interval() for token in (first, second))
    if first is second or lower.high is None or upper.low is None:
        return False
    return lower.high <= upper.low
