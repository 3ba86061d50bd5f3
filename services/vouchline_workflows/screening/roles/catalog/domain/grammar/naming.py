"""Ties descriptors to their names: "pelvic or prostate surgery", "surgery of the knee"."""

from dataclasses import replace

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.roles.catalog.domain.grammar.descriptors import SITES
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    JOINERS,
    Cursor,
    Tag,
    Token,
    Tokens,
    has,
)

_BEFORE_A_SITE = ("of", "to", "in", "on", "at", "involving")
AFTER_A_SITE = ("region", "regions", "area", "areas", "gland")
_AFTER_A_CAUSE = ("origin", "etiology", "aetiology", "type")
_CARRY_ON_A_NOUN = (Tag.WORD, Tag.CONCEPT, Tag.DESCRIPTOR, Tag.KIND, Tag.NOISE, Tag.USE, Tag.NUMBER)
_SITE_NAMED = {name.strip(): site for site, names in SITES.items() for name in names.split(",")}


def with_descriptors_tied(tokens: Tokens, terms: Terms) -> list[Token]:
    """Afterwards no DESCRIPTOR is left: each is a KIND, a SITE or a WORD."""
    tokens = _with_routes(tokens)
    if not has(tokens, Tag.DESCRIPTOR, Tag.KIND):
        return list(tokens)
    rest: list[Token] = []
    for token in reversed(_with_sites(tokens)):
        rest = _tied(token, rest, terms)
    return rest


def is_site(token: Token) -> bool:
    return token.sense.partition("|")[0] in SITES


def names_a_site(word: str) -> bool:
    return word in _SITE_NAMED


def site_in(name: Token) -> Token | None:
    """The "pelvic" of "pelvic surgery", which the terminology took as one name."""
    site = _SITE_NAMED.get(name.word.rpartition(" ")[0])
    return replace(name, tag=Tag.KIND, sense=site, concept=None) if site else None


def _is_name(token: Token) -> bool:
    return token.concept is not None and not token.is_analyte


def _with_routes(tokens: Tokens) -> Tokens:
    """Reads "steroid injections" as injectable steroids."""
    return [
        replace(token, tag=Tag.SITE, word="", sense="injectable")
        if token.word in ("injection", "injections")
        and before
        and before.concept
        and before.concept.domain == "medication"
        else token
        for before, token in zip([None, *tokens], tokens, strict=False)
    ]


def _with_sites(tokens: Tokens) -> list[Token]:
    cursor = Cursor(tokens)
    done: list[Token] = []
    while token := cursor.take():
        follows_a_name = bool(done) and _is_name(done[-1])
        if follows_a_name and token.word in _BEFORE_A_SITE and (sites := _take_sites(cursor)):
            token = replace(token.to(cursor.last), tag=Tag.SITE, word="", sense="|".join(sites))
        done.append(token)
    return done


def _take_sites(cursor: Cursor) -> list[str]:
    sites: list[str] = []
    ahead = cursor.fork()
    while True:
        ahead.skip("the", *(_BEFORE_A_SITE if sites else ()))
        site = ahead.take(Tag.DESCRIPTOR, Tag.KIND)
        if site and not sites and ahead.take(*_AFTER_A_CAUSE) and not ahead.peek(*_CARRY_ON_A_NOUN):
            cursor.at = ahead.at
            return [site.sense or site.word]
        ahead.take(*AFTER_A_SITE)
        if site is None or not is_site(site) or ahead.peek(*_CARRY_ON_A_NOUN):
            return sites
        sites.append(site.sense)
        cursor.at = ahead.at
        if not ahead.skip(*JOINERS):
            return sites


def _tied(token: Token, rest: list[Token], terms: Terms) -> list[Token]:
    """`rest` is what follows the token, and is tied already."""
    if (
        token.tag is Tag.NON
        and has(rest[:1], Tag.KIND)
        and _leads_to_a_name(rest)
        and (rest[0].sense or rest[0].word).isalpha()
    ):
        denied = f"non-{rest[0].sense or rest[0].word}"
        return [replace(token.to(rest[0]), tag=Tag.KIND, word=denied, sense=denied), *rest[1:]]
    if token.tag not in (Tag.DESCRIPTOR, Tag.KIND):
        return [token, *rest]
    kind, word = replace(token, tag=Tag.KIND), replace(token, tag=Tag.WORD, sense="")
    if _leads_to_a_name(rest):
        return [kind, *rest]
    gap = next((at for at, later in enumerate(rest) if later.tag not in JOINERS), 0)
    joiners, after = rest[:gap], rest[gap:]
    if joiners and _is_name(after[0]):
        head = _head_of(after[0], terms)
        return [kind, head, *rest] if head else [word, *rest]
    if joiners and _leads_to_a_name(after):
        is_listed = "|" in after[0].sense or (is_site(token) and is_site(after[0]))
        if is_listed or has(joiners, Tag.OR, Tag.SLASH):
            either = f"{token.sense or token.word}|{after[0].sense or after[0].word}"
            return [replace(kind.to(after[0]), sense=either), *after[1:]]
        return [kind, *rest]
    return [word if token.tag is Tag.DESCRIPTOR else token, *rest]


def _leads_to_a_name(tokens: Tokens) -> bool:
    first = next((token for token in tokens if token.tag is not Tag.KIND), None)
    return first is not None and _is_name(first)


def _head_of(name: Token, terms: Terms) -> Token | None:
    """The "surgery" of "prostate surgery", for the descriptors that are listed before it."""
    words = name.word.split()
    for cut in range(1, len(words)):
        head = " ".join(words[cut:])
        if name.concept and (concept := terms.named(head, name.concept.domain)):
            return replace(
                name, start=max(name.start, name.end - len(head)), word=head, concept=concept
            )
    return None
