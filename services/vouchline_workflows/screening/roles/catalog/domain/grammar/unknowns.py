"""Builds the leaf for words that have no test."""

from vouchline_contracts.views.rules import Term, Unknown
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import Opaque
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    Tag,
    flat,
    span_of,
    written,
)

_MOST_MENTIONS = 6


def unknown_leaf(words: Opaque) -> Unknown:
    tokens = list(flat(words.tokens))
    # An unknown word before a name makes it something else: a flu shot is no "mRNA-1273 vaccine".
    concepts = dict.fromkeys(
        token.concept
        for before, token in zip([None, *tokens], tokens, strict=False)
        if token.concept
        and not (before and before.tag in (Tag.WORD, Tag.NUMBER, Tag.BOUND, Tag.NON))
    )
    return Unknown(
        text=written(words.tokens),
        spans=span_of(words.tokens),
        reason="needs_visit" if words.needs_visit else "not_understood",
        mentions=tuple(Term(concept=c.id, name=c.name) for c in concepts)[:_MOST_MENTIONS],
    )
