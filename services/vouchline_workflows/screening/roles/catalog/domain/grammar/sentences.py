"""Parses a criterion's sentences: what each does with its clause, and how they combine."""

from collections.abc import Sequence
from dataclasses import replace

from vouchline_workflows.screening.roles.catalog.domain.grammar.clauses import (
    parse_clause,
    parse_demand,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.elaborations import Elaboration
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import (
    Ambiguous,
    Conditional,
    Demographic,
    Excepted,
    Finding,
    Measure,
    Negated,
    Opaque,
    Operator,
    Permission,
    Syntax,
    atoms,
    joined,
    opaque,
    remarked,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    ASIDE,
    EMPTY,
    JOINERS,
    Tag,
    Token,
    Tokens,
    flat,
    has,
    position_of,
    written,
)
from vouchline_workflows.screening.roles.catalog.domain.layout.headings import is_topic

_PUNCTUATION = {*JOINERS, Tag.STOP, Tag.SEMICOLON, Tag.COLON, Tag.DASH}
_END_NO_SENTENCE = {*_PUNCTUATION, *EMPTY, Tag.WITH, Tag.EXAMPLES, Tag.DEFINED, Tag.MUST}
_MAY_END_A_SENTENCE = (Tag.CONCEPT, Tag.BOUND, Tag.GROUP, Tag.ALLOWED, Tag.RESULT, Tag.WINDOW)
_OPEN_A_SENTENCE = (
    Tag.NOT,
    Tag.RESULT,
    Tag.HISTORY,
    Tag.CURRENT,
    Tag.VISIT,
    Tag.PERSON,
    Tag.MUST,
    Tag.WASHOUT,
    Tag.ALLOWED,
)
_SET_A_SCENE = ("for", "in", "according to", "per", "based on", "at")
_STANCES = (Tag.FORBIDDEN, Tag.ALLOWED, Tag.ELIGIBLE)
_LIFT = (Tag.CAVEAT, Tag.IF, Tag.EXCEPT, Tag.UNLESS, Tag.ALLOWED, Tag.ELIGIBLE)
_REFER_BACK = ("this", "these", "such", "for", "in", "only", "defined as", "is defined as")
_NO_CRITERION = ("none", "nil", "n/a", "na", "not applicable", "no exclusion criteria")
_ABBREVIATIONS = ("vs", "approx", "incl", "dr", "st", "no", "inc", "resp", "max", "min", "ex")


def parse_sentences(tokens: Tokens, more: Elaboration | None = None) -> Syntax:
    """`more` is a list that stands under the text, and spells out its last sentence."""
    sentences = _sentences(tokens)
    if not sentences:
        return more.body if more else opaque(tokens)
    parts = [_sentence(sentence, None) for sentence in sentences[:-1]]
    parts.append(_sentence(sentences[-1], more))
    return combine(parts, sentences)


def combine(
    parts: Sequence[Syntax], words: Sequence[Tokens], operator: Operator = "list"
) -> Syntax:
    """Joins statements. One that permits something, or may do so, limits the others instead."""
    statements: list[Syntax] = []
    limits: list[tuple[Syntax, Tokens]] = []
    for part, tokens in zip(parts, words, strict=True):
        if isinstance(part, Permission) or (statements and _may_lift(part, tokens)):
            limits.append((part, tokens))
        else:
            statements.append(part)
        if _ends_or_starts_with_or(tokens):
            operator = "any"
    if not statements:
        return parts[0] if len(parts) == 1 else joined("list", parts)
    syntax = joined(operator, statements)
    for part, tokens in limits:
        if isinstance(part, Permission):
            syntax = Excepted(syntax, part.subject, part.words)
        else:
            syntax = remarked(syntax, tokens, "softens")
    return syntax


def links_or_lifts(tokens: Tokens, is_demanded: bool) -> bool:
    """Whether an item of a list bears on the others, as an alternative or an exception does."""
    is_linked = _ends_or_starts_with_or(tokens) if is_demanded else tokens[-1].tag is Tag.AND
    return is_linked or tokens[0].tag in _LIFT or has(tokens, Tag.ALLOWED, Tag.ELIGIBLE)


def _may_lift(part: Syntax, tokens: Tokens) -> bool:
    if not tokens:
        return False
    if tokens[0].tag in _LIFT or tokens[0].word in _REFER_BACK:
        return True
    is_unknown = any(isinstance(atom, Opaque) and not atom.needs_visit for atom in atoms(part))
    return is_unknown and has(list(flat(tokens)), Tag.CAVEAT, Tag.DEFINED)


def _ends_or_starts_with_or(tokens: Tokens) -> bool:
    said = [token for token in tokens if token.tag not in _PUNCTUATION or token.tag is Tag.OR]
    return bool(said) and Tag.OR in (said[0].tag, said[-1].tag)


def _sentences(tokens: Tokens) -> list[Tokens]:
    sentences: list[list[Token]] = [[]]
    for at, token in enumerate(tokens):
        before = tokens[at - 1] if at else None
        if token.tag is Tag.STOP and not (before and before.word in _ABBREVIATIONS):
            sentences.append([])
            continue
        if before and _runs_on(before, token, tokens[at + 1 : at + 3]):
            sentences.append([])
        sentences[-1].append(replace(token, tag=Tag.FILLER) if token.tag is Tag.STOP else token)
    return [sentence for sentence in sentences if any(map(_says_something, sentence))]


def _says_something(token: Token) -> bool:
    return token.tag not in _PUNCTUATION - {Tag.OR} and token.word != ASIDE


def _runs_on(before: Token, token: Token, rest: Tokens) -> bool:
    """Older records run sentences together: "Bilirubin < 2 mg/dL Creatinine < 1.5 No asthma"."""
    if before.tag in _END_NO_SENTENCE:
        return False
    if before.tag is Tag.BOUND and token.is_analyte and has(rest, Tag.BOUND):
        return rest[0].tag not in JOINERS
    first_word = token.source[token.start : token.end].partition(" ")[0]
    if not first_word.istitle() or before.source[before.start].isupper() and before.tag is Tag.WORD:
        return False
    if has(rest[:1], Tag.COLON):
        return is_topic(token.word) and not is_topic(before.word)
    ends_a_statement = before.tag in _MAY_END_A_SENTENCE or written([before]).islower()
    return ends_a_statement and (token.tag in _OPEN_A_SENTENCE or token.word == "at least")


def _trimmed(tokens: Tokens) -> Tokens:
    start, end = 0, len(tokens)
    while start < end and tokens[start].tag in _PUNCTUATION:
        start += 1
    while start < end and tokens[end - 1].tag in _PUNCTUATION:
        end -= 1
    return tokens[start:end]


def _sentence(tokens: Tokens, more: Elaboration | None) -> Syntax:
    tokens = _trimmed(tokens)
    colon, semicolon = _label_end(tokens), position_of(tokens, Tag.SEMICOLON)
    if semicolon is not None and (colon is None or semicolon < colon):
        return _parted_by_semicolons(tokens, more)
    if written(tokens).lower() in _NO_CRITERION:
        nothing = replace(tokens[0].to(tokens[-1]), tag=Tag.ALLOWED)
        return Permission(opaque(tokens), Opaque([nothing]))
    if colon is None:
        return _statement(tokens, more)
    label, rest = tokens[:colon], tokens[colon + 1 :]
    body = _sentence(rest, more)
    if is_topic(written(label)) and not has(
        label, Tag.CURRENT, Tag.HISTORY, Tag.ALLERGY, Tag.VISIT
    ):
        return body
    if isinstance(body, Permission):
        return replace(body, words=opaque(tokens))
    return _statement(label, Elaboration(Tag.COLON, body, rest))


def _label_end(tokens: Tokens) -> int | None:
    """A colon after a label, but not one between a name and its value: "HbA1c: 7-10%"."""
    for at, token in enumerate(tokens[:-1]):
        is_link = token.tag is Tag.COLON or (token.tag is Tag.DASH and tokens[at + 1].is_analyte)
        if is_link and not _gives_a_value(tokens, at):
            return at
    return None


def _gives_a_value(tokens: Tokens, link: int) -> bool:
    """Whether a name stands before the link, and only its value after it."""
    skipped = {*EMPTY, Tag.NOISE, Tag.SEX}
    first = next((token for token in tokens[link + 1 :] if token.tag not in skipped), None)
    if first is None or has(tokens[:link], Tag.BOUND):
        return False
    if first.tag is Tag.RESULT:
        return has(tokens[:link], Tag.CONCEPT) and not has(tokens[link:], Tag.CONCEPT)
    return first.tag is Tag.BOUND and any(token.is_analyte for token in tokens[:link])


def _parted_by_semicolons(tokens: Tokens, more: Elaboration | None) -> Syntax:
    at = position_of(tokens, Tag.SEMICOLON) or 0
    first, rest = tokens[:at], tokens[at + 1 :]
    own_words = (Tag.NOT, Tag.MUST, Tag.HAVE, Tag.BOUND, Tag.COLON, Tag.PERSON, Tag.AGES, Tag.VISIT)
    if not has(rest, *own_words, *_STANCES, *_LIFT) and not has(first, Tag.BOUND, Tag.AGES):
        # They only part the items of one list: "no history of A; B; or C".
        return _statement(_with_commas(tokens), more)
    pieces: list[Tokens] = [first]
    while (at := position_of(rest, Tag.SEMICOLON) or 0) and not has(rest[:at], Tag.COLON):
        pieces.append(rest[:at])
        rest = rest[at + 1 :]
    pieces.append(rest)
    parts = [_sentence(piece, more if piece is rest else None) for piece in pieces]
    return combine(parts, pieces)


def _with_commas(tokens: Tokens) -> Tokens:
    return [
        replace(token, tag=Tag.COMMA) if token.tag is Tag.SEMICOLON else token
        for at, token in enumerate(tokens)
        if not (token.tag is Tag.SEMICOLON and has(tokens[at + 1 : at + 2], *JOINERS))
    ]


def _statement(tokens: Tokens, more: Elaboration | None) -> Syntax:
    tokens = _trimmed(tokens)
    exception, stance = position_of(tokens, Tag.EXCEPT, Tag.UNLESS), position_of(tokens, *_STANCES)
    if exception is not None and (stance is None or tokens[stance].tag is Tag.FORBIDDEN):
        return _with_exception(tokens, exception, stance, more)
    if stance is not None:
        return _with_stance(tokens, stance, more)
    if tokens and (tokens[0].tag is Tag.IF or tokens[0].word in _SET_A_SCENE):
        return _with_condition(tokens, more)
    link = position_of(tokens, Tag.EXAMPLES, Tag.DEFINED)
    if link is not None and _gives_a_value(tokens, link):
        tokens, link = [*_trimmed(tokens[:link]), *tokens[link + 1 :]], None
    if link is not None and not _is_only_announcing(tokens[link + 1 :]):
        rest = tokens[link + 1 :]
        more = Elaboration(tokens[link].tag, _statement(rest, more), rest)
        tokens = _trimmed(tokens[:link])
    elif link is not None:
        more = more and replace(more, link=tokens[link].tag)
        tokens = [*_trimmed(tokens[:link]), *tokens[link + 1 :]]
    return _with_modal(tokens, more)


def _is_only_announcing(tokens: Tokens) -> bool:
    return all(token.tag in {*EMPTY, Tag.FOLLOWING, Tag.NOISE} for token in tokens)


def _with_modal(tokens: Tokens, more: Elaboration | None) -> Syntax:
    modal = position_of(tokens, Tag.MUST)
    if modal is None or has(tokens[max(0, modal - 1) : modal], Tag.WHO):
        clause = parse_clause(tokens, parse_sentences, more)
        if tokens and tokens[0].word in ("no", "do", "does") and not isinstance(clause, Opaque):
            # Among exclusions, "no diabetes" is as often a demand put in the wrong list.
            return Ambiguous(clause, remarked(clause, tokens, "softens"))
        return clause
    if tokens[modal].sense == "after":
        demand = parse_clause(tokens, parse_sentences, more)
    else:
        demand = parse_demand(tokens, modal, parse_sentences, more)
    return demand if isinstance(demand, Opaque) else Ambiguous(demand, Negated(demand))


def _with_exception(
    tokens: Tokens, at: int, stance: int | None, more: Elaboration | None
) -> Syntax:
    # In "patients with A, other than B, are excluded", the exception stands inside the sentence.
    end = stance if stance is not None and stance > at else len(tokens)
    main, exception = [*tokens[:at], *tokens[end:]], tokens[at:end]
    excepted = _statement(exception[1:], more)
    if at == 0:
        return Permission(excepted, opaque(tokens), True) if end == len(tokens) else opaque(tokens)
    return Excepted(_statement(main, None), excepted, opaque(exception))


def _with_stance(tokens: Tokens, at: int, more: Elaboration | None) -> Syntax:
    before, verb, after = tokens[:at], tokens[at], tokens[at + 1 :]
    if all(token.tag in {*EMPTY, Tag.CAVEAT, Tag.COMMA} for token in before):
        before, after = after[1:] if has(after[:1], Tag.IF) else after, ()
    subject = _statement([token for token in before if token.tag is not Tag.CAVEAT], more)
    proviso = () if all(token.tag in EMPTY for token in after) else after
    if verb.tag is Tag.FORBIDDEN:
        is_a_reason = bool(proviso) and proviso[0].word in ("because", "due to", "since", "as")
        forbidden = remarked(subject, () if is_a_reason else proviso, "narrows")
        return Ambiguous(Negated(forbidden), forbidden)
    says_who = all(isinstance(atom, Demographic | Measure) for atom in atoms(subject))
    if verb.tag is Tag.ELIGIBLE and says_who and not proviso:
        doubt = () if tokens[0].word == "only" else _doubt(subject, verb)
        return Ambiguous(remarked(subject, doubt, "softens"), opaque(tokens))
    return Permission(remarked(subject, proviso, "narrows"), opaque(tokens), more is not None)


def _doubt(subject: Syntax, verb: Token) -> Tokens:
    """That one group is eligible doesn't say that others aren't. Nobody is outside both sexes."""
    is_everyone = all(isinstance(a, Demographic) and a.token.sense == "any" for a in atoms(subject))
    return () if is_everyone else [verb]


def _with_condition(tokens: Tokens, more: Elaboration | None) -> Syntax:
    comma = position_of(tokens, Tag.COMMA)
    if comma is not None:
        scene, body = tokens[:comma], _statement(tokens[comma + 1 :], more)
    elif more:
        scene, body = tokens, more.body
    else:
        return opaque(tokens)
    if scene[0].word in ("if", "for") and not has(scene, *JOINERS, Tag.NOT, Tag.WITHOUT):
        condition = parse_clause(scene[1:], parse_sentences)
        is_plain = isinstance(condition, Finding | Demographic)
        # "For men, under 12" would be read as an age.
        if is_plain and all(isinstance(atom, Measure | Finding) for atom in atoms(body)):
            return Conditional(condition, body)
    return remarked(body, scene, "softens")
