"""Names the measurement that a text leaves unsaid: "transaminases", "class III heart failure"."""

import re
from dataclasses import replace

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    EMPTY,
    Tag,
    Token,
    Tokens,
)

_PERFORMANCE = ("performance status", "performance score", "ps")
_MAY_IMPLY = (Tag.NOISE, Tag.VISIT, Tag.CONCEPT)
_CLASS = re.compile("i{1,3}|iv|[1-4]")
_BEFORE_A_VALUE = {Tag.OF, Tag.HAVE, Tag.COLON, Tag.NOISE, Tag.COMPARATOR}


def with_analytes_named(tokens: Tokens, terms: Terms) -> list[Token]:
    named: list[Token] = []
    for at, token in enumerate(tokens):
        if token.tag is Tag.TRANSAMINASES:
            named += _enzymes(token, tokens[at + 1 : at + 3], terms)
        elif token.tag in _MAY_IMPLY and (analyte := _implied(tokens, at)):
            named.append(replace(token, tag=Tag.CONCEPT, concept=terms.concept(analyte)))
        elif _defines_by_a_value(token, tokens[at + 1 : at + 4]):
            named.append(replace(token, tag=Tag.DEFINED, sense=""))
        elif token.word == "under" and _is_a_treatment(tokens[at + 1 : at + 2]):
            named.append(replace(token, tag=Tag.USE, word="on", sense=""))
        else:
            named.append(token)
    return named


def _is_a_treatment(tokens: Tokens) -> bool:
    return any(t.concept and t.concept.domain in ("medication", "procedure") for t in tokens)


def _enzymes(token: Token, following: Tokens, terms: Terms) -> list[Token]:
    """Turns "transaminases" into "ALT/AST", unless the text goes on to name them."""
    if any(later.is_analyte for later in following):
        return [replace(token, tag=Tag.NOISE)]
    alt, ast = (
        replace(token, tag=Tag.CONCEPT, concept=terms.concept(each)) for each in ("alt", "ast")
    )
    return [alt, replace(token, tag=Tag.SLASH), ast]


def _implied(tokens: Tokens, at: int) -> str | None:
    token = tokens[at]
    if token.word.startswith("pregnancy test"):
        # A negative one is had at the visit. A positive one may be on record.
        return "pregnancy_test" if at and tokens[at - 1].sense == "positive" else None
    if token.word not in (*_PERFORMANCE, "class") and "pugh" not in token.word:
        return None
    value = next((later for later in tokens[at + 1 :] if later.tag not in _BEFORE_A_VALUE), None)
    if value is None:
        return None
    if "pugh" in token.word:
        return "child_pugh_class" if value.word in ("a", "b", "c") else None
    if any(other.is_analyte for other in tokens):
        return None
    if token.word in _PERFORMANCE:
        return "ecog" if value.tag is Tag.NUMBER else None
    around = tokens[max(0, at - 2) : at + 6]
    is_of_the_heart = any(t.concept and t.concept.name == "heart failure" for t in around)
    is_killip = at > 0 and tokens[at - 1].tag is Tag.WORD
    return "nyha" if is_of_the_heart and not is_killip and _CLASS.fullmatch(value.word) else None


def _defines_by_a_value(token: Token, following: Tokens) -> bool:
    """As "as measured by" does in "anemia, as measured by a hemoglobin under 9"."""
    first = next((later for later in following if later.tag not in EMPTY), None)
    return token.sense == "by a value" and first is not None and first.is_analyte
