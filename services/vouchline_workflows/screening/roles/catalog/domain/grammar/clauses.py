"""Parses a clause: a subject, then what is affirmed or denied of it."""

from dataclasses import replace

from vouchline_workflows.screening.roles.catalog.domain.grammar.elaborations import (
    Elaboration,
    elaborate,
    names_only_the_values,
    without_grade,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.lists import join_by, parse_list
from vouchline_workflows.screening.roles.catalog.domain.grammar.phrases import frame_in
from vouchline_workflows.screening.roles.catalog.domain.grammar.subjects import (
    PEOPLE,
    Subject,
    read_subject,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import (
    Conditional,
    Demographic,
    Finding,
    Frame,
    Framed,
    Join,
    Measure,
    Negated,
    Opaque,
    Operator,
    Parse,
    Syntax,
    atoms,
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
    is_disease,
    is_reproductive,
    position_of,
)

_BEFORE_A_NEGATION = {*EMPTY, Tag.MUST, Tag.WITH, Tag.CURRENT, Tag.HISTORY, Tag.COMMA}
_TREATED = ("treated with", "on", "taking", "receiving", "using", "under treatment with")
# Someone who has the disease and one of these has it for that disease. Not so with a steroid.
_FOR_ONE_PURPOSE = (
    *("dialysis", "hemodialysis", "renal replacement therapy", "insulin", "oxygen therapy"),
    *("mechanical ventilation", "antiarrhythmic", "anticonvulsant", "glucose-lowering drug"),
)
_VERBS = (Tag.HAVE, Tag.MUST, Tag.WHO, Tag.WITH)


def parse_clause(tokens: Tokens, parse: Parse, elaboration: Elaboration | None = None) -> Syntax:
    if len(tokens) > 1 and tokens[0].tag is Tag.NOT and tokens[1].tag in PEOPLE:
        return Negated(parse_clause(tokens[1:], parse, elaboration))
    if (at := _next_subject(tokens)) is not None:
        parts = [
            parse_clause(tokens[:at], parse),
            parse_clause(tokens[at + 1 :], parse, elaboration),
        ]
        return Join("any", parts)
    subject = read_subject(tokens)
    rest = tokens[len(subject.tokens) :]
    if subject.syntax and not elaboration and all(t.tag in {*EMPTY, *JOINERS} for t in rest):
        return subject.syntax
    predicate = _predicates(rest, parse, elaboration)
    if subject.syntax is None:
        return predicate
    first = next(atoms(predicate))
    if isinstance(first, Opaque) and first.needs_visit and not has(subject.tokens, Tag.AGES):
        return predicate
    if subject.is_one_sex and _only_women_can(predicate) and not has(subject.tokens, Tag.AGES):
        return predicate
    if rest and has(subject.tokens[-1:], Tag.AGES):
        # "Under 30 at diagnosis" and "18 or older in Japan" are not plain ages.
        if rest[0].word in ("at", "when"):
            return opaque(tokens)
        is_aside = (
            len(rest) == 1 and rest[0].tag is Tag.GROUP and not has(rest[0].inner, Tag.CONCEPT)
        )
        if is_aside and (stricter := _with_a_local_age(subject, rest[0])):
            return stricter
        if (
            is_aside
            or has(rest[:2], Tag.IF)
            or rest[0].word in ("in", "for", "as", "per", "according to")
        ):
            return remarked(subject.syntax, rest, "softens")
    return Join(_subject_operator(subject.tokens, rest), [subject.syntax, predicate])


def parse_demand(tokens: Tokens, at: int, parse: Parse, more: Elaboration | None) -> Syntax:
    """A clause with "must" at `at`. Whatever narrows its subject says whom it binds."""
    before = tokens[:at]
    subject = read_subject(before)
    rest = before[len(subject.tokens) :]
    is_narrowed = bool(subject.tokens) and any(token.tag not in EMPTY for token in rest)
    if is_narrowed or subject.is_one_sex or has(subject.tokens, Tag.LIFE_STAGE, Tag.AGES):
        condition, demand = parse_clause(before, parse), parse_clause(tokens[at:], parse, more)
        first = next(atoms(demand))
        if isinstance(first, Opaque) and (first.needs_visit or opaque(before).needs_visit):
            return Opaque(tokens, needs_visit=True)
        return Conditional(condition, demand)
    return parse_clause(tokens, parse, more)


def _with_a_local_age(subject: Subject, brackets: Token) -> Syntax | None:
    """Under "18 or older (20 or older in Japan)", someone of 20 is old enough anywhere."""
    ages = [token for token in (subject.tokens[-1], *brackets.inner) if token.ages]
    ranges = [token.ages[0] for token in ages if token.ages and token.ages[1] == "years"]
    if len(ranges) != 2 or any(each.high for each in ranges) or subject.syntax is None:
        return None
    both = Join("all", [subject.syntax, Demographic(ages[1])])
    return remarked(both, [brackets], "softens")


def _next_subject(tokens: Tokens) -> int | None:
    """The joiner in "men over 45 or women over 55", when each side is a clause of its own."""
    first = position_of(tokens, *PEOPLE)
    if first is None or any(token.is_analyte for token in tokens[:first]):
        return None
    for at in range(first + 1, len(tokens) - 2):
        if tokens[at].tag in (Tag.OR, Tag.AND) and _are_two_clauses(tokens[:at], tokens[at:]):
            return at
    return None


def _are_two_clauses(left: Tokens, right: Tokens) -> bool:
    joiner, subject, *rest = right
    if subject.tag not in PEOPLE or (subject.tag is Tag.SEX and not has(left, Tag.SEX)):
        return False
    if joiner.tag is Tag.AND and subject.tag is Tag.PERSON and not joiner.sense:
        return False
    is_left_described = has(left, Tag.AGES, Tag.WITH, Tag.WHO, Tag.CONCEPT, Tag.VISIT)
    return is_left_described and has(rest, Tag.AGES, Tag.WITH, Tag.WHO, Tag.WORD, Tag.VISIT)


def _only_women_can(predicate: Syntax) -> bool:
    said = [
        atom for atom in atoms(predicate) if not (isinstance(atom, Opaque) and atom.needs_visit)
    ]
    return all(isinstance(atom, Finding) and is_reproductive(atom.name) for atom in said)


def _subject_operator(subject: Tokens, rest: Tokens) -> Operator:
    if (
        not rest
        or rest[0].tag not in JOINERS
        or not has(subject, Tag.AGES, Tag.LIFE_STAGE, Tag.SEX)
    ):
        return "all"
    if rest[0].tag in (Tag.OR, Tag.SLASH):
        return "any"
    if rest[0].tag is Tag.AND or has(rest[1:2], *_VERBS, Tag.WITHOUT) or has(subject, *PEOPLE):
        return "all"
    return "any" if has(rest, Tag.OR) else "list"


def _predicates(tokens: Tokens, parse: Parse, elaboration: Elaboration | None) -> Syntax:
    """A negation reaches to the next verb or negation: "no A or B, and has C"."""
    parts: list[Syntax] = []
    joiners: list[Token] = []
    start = 0
    for at, token in enumerate(tokens):
        if token.tag in JOINERS and at > start and _parts_predicates(tokens[start:at], tokens[at:]):
            parts.append(_predicate(tokens[start:at], parse, None))
            joiners.append(token)
            start = at + 1
    parts.append(_predicate(tokens[start:], parse, elaboration))
    return join_by(parts, joiners)


def _parts_predicates(before: Tokens, after: Tokens) -> bool:
    if all(token.tag in {*EMPTY, *JOINERS} for token in before):
        return False
    if _negation_at(after[1:]) is not None:
        # In "A that is severe and not treated", the negation is part of the unknown words.
        return not has(before[_lead_length(before) :], Tag.WHO, Tag.IF)
    is_new_verb = has(after[1:2], *_VERBS, Tag.AGES) and after[0].tag is not Tag.OR
    return is_new_verb and _negation_at(before) is not None


def _lead_length(tokens: Tokens) -> int:
    return next((at for at, t in enumerate(tokens) if t.tag not in _BEFORE_A_NEGATION), len(tokens))


def _negation_at(tokens: Tokens) -> int | None:
    for at, token in enumerate(tokens):
        if token.tag in (Tag.NOT, Tag.WITHOUT, Tag.WASHOUT) or token.sense == "not":
            return at
        if token.tag not in _BEFORE_A_NEGATION and not (at == 0 and token.tag in JOINERS):
            return None
    return None


def _predicate(tokens: Tokens, parse: Parse, elaboration: Elaboration | None) -> Syntax:
    at = _negation_at(tokens)
    body = tokens[0 if at is None else at + 1 :]
    while body and body[0].tag in {*JOINERS, Tag.WITH, Tag.WHO}:
        body = body[1:]
    if at is not None and tokens[at].word == "none":
        body = [replace(t, sense="any") if t.tag is Tag.FOLLOWING else t for t in body]
    syntax = _with_or_without(body, parse, at is not None)
    if elaboration:
        syntax = elaborate(body, syntax, elaboration)
    elif not isinstance(syntax, Opaque):
        # The list that it announces is missing.
        syntax = remarked(
            syntax, [token for token in body if token.tag is Tag.FOLLOWING], "narrows"
        )
    if isinstance(syntax, Opaque):
        return replace(syntax, tokens=tokens)
    if at is None:
        return syntax
    negation = tokens[at]
    frame = Frame("ever" if negation.sense == "never" else None, window=negation.duration)
    return Negated(Framed(frame.inside(frame_in(tokens[:at])), syntax))


def _with_or_without(tokens: Tokens, parse: Parse, is_negated: bool) -> Syntax:
    tokens = _with_treatment_linked(tokens)
    at = position_of(tokens, Tag.WITH, Tag.WITHOUT)
    if at is None or at == len(tokens) - 1:
        return parse_list(tokens, parse, is_negated)
    left, right = tokens[:at], tokens[at + 1 :]
    if left and left[-1].tag is Tag.COMMA:
        left = left[:-1]
    if (last_or := _binding_or(left)) and not has(right, Tag.COMMA):
        earlier = parse_list(tokens[:last_or], parse, is_negated)
        return Join("any", [earlier, _with_or_without(tokens[last_or + 1 :], parse, is_negated)])
    unknown_scope = (Tag.VISIT, Tag.OPINION, Tag.IF, Tag.DOUBT, Tag.PREPOSITION)
    has_commas = any(token.tag is Tag.COMMA or token.sense == "after comma" for token in left)
    if not left or has_commas or has(left, *unknown_scope) or left[-1].tag in JOINERS:
        return parse_list(tokens, parse, is_negated)
    if all(token.tag in _BEFORE_A_NEGATION for token in left) and tokens[at].tag is Tag.WITH:
        return Framed(frame_in(left), _with_or_without(right, parse, is_negated))
    first = parse_list(left, parse, is_negated)
    if isinstance(first, Join) and isinstance(first.parts[-1], Opaque):
        # In "A or problems with B", "with" belongs to the unknown words.
        return parse_list(tokens, parse, is_negated)
    second = _predicates(tokens[at:], parse, None)
    if names_only_the_values(left, second) and not isinstance(second, Negated):
        return second
    if isinstance(second, Measure | Join) and all(isinstance(a, Measure) for a in atoms(second)):
        first = without_grade(first)
    if isinstance(first, Opaque) and not has(right, Tag.BOUND, Tag.AGES):
        # "Problems with insulin" says nothing certain of insulin.
        return Opaque(tokens, first.needs_visit or opaque(tokens).needs_visit)
    return Join("all", [first, second])


def _binding_or(left: Tokens) -> int | None:
    """In "BMI > 30 or BMI > 27 with diabetes", "with" belongs to the last value alone."""
    for at in range(len(left) - 1, 0, -1):
        if left[at].tag is Tag.OR and has(left[:at], Tag.BOUND) and has(left[at:], Tag.BOUND):
            return at if any(token.is_analyte for token in left[at:]) else None
    return None


def _with_treatment_linked(tokens: Tokens) -> Tokens:
    """Reads "diabetes treated with insulin" as "diabetes with use of insulin"."""
    for at in range(1, len(tokens) - 1):
        before, verb, after = tokens[at - 1 : at + 2]
        if not (is_disease(before) and after.concept):
            continue
        if verb.word in _TREATED:
            return [*tokens[:at], replace(verb, tag=Tag.WITH), *tokens[at:]]
        is_of_now = not has(tokens, Tag.HISTORY, Tag.WINDOW) and not has(tokens[at:], *JOINERS)
        if verb.word == "requiring" and after.concept.name in _FOR_ONE_PURPOSE and is_of_now:
            link = replace(verb, tag=Tag.WITH), replace(verb, tag=Tag.USE)
            if not has(tokens[:at], *JOINERS):
                return [*tokens[:at], *link, *tokens[at + 1 :]]
    return tokens
