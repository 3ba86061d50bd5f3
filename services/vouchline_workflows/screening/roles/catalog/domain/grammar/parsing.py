"""Parses a criterion with the items that stand under it."""

from collections.abc import Iterator
from dataclasses import replace

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.roles.catalog.domain.grammar.allowances import with_allowances
from vouchline_workflows.screening.roles.catalog.domain.grammar.chunking import chunk
from vouchline_workflows.screening.roles.catalog.domain.grammar.elaborations import (
    Elaboration,
    only_describes,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.grouping import group
from vouchline_workflows.screening.roles.catalog.domain.grammar.naming import with_descriptors_tied
from vouchline_workflows.screening.roles.catalog.domain.grammar.sentences import (
    combine,
    links_or_lifts,
    parse_sentences,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import (
    Ambiguous,
    Finding,
    Join,
    Syntax,
    opaque,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.tagging import tag
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    Tag,
    Token,
    Tokens,
    flat,
    has,
)
from vouchline_workflows.screening.roles.catalog.domain.layout.outline import Node

# Beyond these, a text is prose rather than a criterion, and is left for a person to read.
_MOST_WORDS = 400
_MOST_NESTING_WORDS = 24
_NESTING = (
    *(Tag.COLON, Tag.EXAMPLES, Tag.DEFINED, Tag.EXCEPT, Tag.UNLESS, Tag.WITH, Tag.WITHOUT, Tag.IF),
    *(Tag.FORBIDDEN, Tag.ALLOWED, Tag.ELIGIBLE, Tag.PERSON, Tag.SEX, Tag.LIFE_STAGE, Tag.OPEN),
)


def parse_node(node: Node, text: str, terms: Terms) -> Syntax:
    """`text` is the whole criterion's, which ends with the node's lines."""
    offsets, end = [], len(text)
    for line in reversed(list(_lines(node))):
        end = max(0, text.rfind(line, 0, end))
        offsets.append(end)
    return _parsed(node, reversed(offsets), terms)[0]


def _lines(node: Node) -> Iterator[str]:
    yield node.text
    for child in node.children:
        yield from _lines(child)


def separable(node: Node, is_demanded: bool, terms: Terms) -> Iterator[Node]:
    """Each item of a list that needs no other to be judged, under its own copy of the lead-in.

    So every value under "adequate organ function:" gets a verdict, but alternatives stay together.
    """
    if len(node.children) < 2 or not _items_stand_alone(node, is_demanded, terms):
        yield node
        return
    for child in node.children:
        for part in separable(child, is_demanded, terms):
            yield replace(node, children=[part])


def _items_stand_alone(node: Node, is_demanded: bool, terms: Terms) -> bool:
    lead = _tokens(node.text, terms)
    if not (lead and _announces_a_list(lead) and only_describes(lead)):
        return False
    how_many = next((token.sense for token in lead if token.tag is Tag.FOLLOWING), "")
    if how_many not in ("", "all" if is_demanded else "any") or has(lead, Tag.CONCEPT):
        return False
    items = [_tokens(child.text, terms) for child in node.children]
    if any(not item or links_or_lifts(item, is_demanded) for item in items):
        return False
    are_values = any(token.is_analyte for item in items for token in item)
    return not is_demanded or how_many == "all" or are_values


def _tokens(text: str, terms: Terms) -> list[Token]:
    return _chunked(tag(text, terms), terms)


def _chunked(tokens: Tokens, terms: Terms) -> list[Token]:
    return with_allowances(group(chunk(with_descriptors_tied(tokens, terms), terms), terms))


def _parsed(node: Node, offsets: Iterator[int], terms: Terms) -> tuple[Syntax, Tokens]:
    tokens = tag(node.text, terms, next(offsets))
    items = [_parsed(child, offsets, terms) for child in node.children]
    if len(tokens) > _MOST_WORDS or sum(t.tag in _NESTING for t in tokens) > _MOST_NESTING_WORDS:
        return opaque(tokens), tokens
    tokens = _chunked(tokens, terms)
    if not node.children:
        return parse_sentences(tokens), tokens
    parts, words = zip(*items, strict=True)
    if tokens and not _announces_a_list(tokens):
        return combine([parse_sentences(tokens), *parts], [tokens, *words]), tokens
    body = combine(parts, words)
    if len(parts) == 1:
        # The lead-in says how items combine, not how the words within one do.
        body = Join("list", [body])
    if not has(tokens, Tag.FOLLOWING) and tokens and _are_alternatives(body):
        body = Ambiguous(Join("any", parts), body)
    return parse_sentences(tokens, Elaboration(Tag.COLON, body, words[0])), tokens


def _announces_a_list(tokens: Tokens) -> bool:
    ends_open = tokens[-1].tag in (Tag.COLON, Tag.EXAMPLES, Tag.DEFINED, Tag.EXCEPT, Tag.WITH)
    return ends_open or has(list(flat(tokens)), Tag.FOLLOWING) or tokens[-1].word == "either"


def _are_alternatives(body: Syntax) -> bool:
    """Under "diagnosis of:", a patient needs one of the diseases, not all of them."""
    if not isinstance(body, Join):
        return False
    return sum(isinstance(part, Finding) for part in body.parts) > 1
