"""Builds a rule from a parse tree."""

from dataclasses import replace
from typing import assert_never

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import Allowed, Rule, Unknown
from vouchline_workflows.screening.roles.catalog.domain.algebra import (
    all_of,
    any_of,
    negation,
    softened,
    with_spans,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.exceptions import with_exception
from vouchline_workflows.screening.roles.catalog.domain.grammar.inferences import (
    as_recorded,
    by_value,
    is_its_own_grade,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.leaves import (
    demographic_rule,
    finding_rule,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import (
    Ambiguous,
    Conditional,
    Demographic,
    Excepted,
    Finding,
    Frame,
    Framed,
    Join,
    Measure,
    Negated,
    Opaque,
    Permission,
    Remarked,
    Syntax,
    rejoined,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    Tag,
    Token,
    Tokens,
    flat,
    has,
    position_of,
    span_of,
    written,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.unknowns import unknown_leaf
from vouchline_workflows.screening.roles.catalog.domain.grammar.values import measure_rule

# A permission with one of these in it has limits, and so restricts something after all.
_LIMITING = (
    *(Tag.IF, Tag.MUST, Tag.BOUND, Tag.WINDOW, Tag.LASTING, Tag.WASHOUT, Tag.EXCEPT, Tag.UNLESS),
    *(Tag.QUALIFIER, Tag.NUMBER, Tag.NOT, Tag.AGES, Tag.ELIGIBLE, Tag.FORBIDDEN, Tag.WHO),
    *(Tag.PREPOSITION, Tag.DOUBT, Tag.OPINION, Tag.WITHOUT, Tag.COLON),
)
_NO_FRAME = Frame()
_EITHER_OR_BOTH = Unknown(text='"and" may mean that one of these is enough')


def build(syntax: Syntax, is_demanded: bool, terms: Terms, frame: Frame = _NO_FRAME) -> Rule:
    """`is_demanded` says whether a patient is better off when the rule is true."""

    def inner(part: Syntax) -> Rule:
        return build(part, is_demanded, terms, frame)

    match syntax:
        case Opaque():
            return unknown_leaf(syntax)
        case Finding():
            own = syntax.frame.inside(frame)
            values = by_value(syntax, own, terms) if is_demanded else ()
            return any_of([finding_rule(syntax, own, terms), *values])
        case Measure():
            return measure_rule(syntax, syntax.frame.inside(frame), terms)
        case Demographic():
            return with_spans(demographic_rule(syntax.token), [syntax.token.span])
        case Join(operator="and") if not is_demanded and _are_bare_names(syntax):
            parts = [inner(part) for part in syntax.parts]
            return all_of([any_of(parts), any_of([all_of(parts), _EITHER_OR_BOTH])])
        case Join():
            needs_all = is_demanded if syntax.operator == "list" else syntax.operator != "any"
            return (all_of if needs_all else any_of)(map(inner, syntax.parts))
        case Negated():
            return negation(build(syntax.part, not is_demanded, terms, frame))
        case Framed():
            return build(syntax.part, is_demanded, terms, syntax.frame.inside(frame))
        case Ambiguous():
            return inner(syntax.if_demanded if is_demanded else syntax.if_forbidden)
        case Remarked():
            graded = as_recorded(syntax, frame)
            if graded and is_its_own_grade(syntax):
                return any_of(map(inner, graded))
            widens = syntax.effect == "widens" or (syntax.effect == "softens" and is_demanded)
            # A demand that a visit could widen would be presumed met by everyone.
            is_open = syntax.effect == "widens" and is_demanded
            remark = replace(syntax.remark, needs_visit=False) if is_open else syntax.remark
            rule = softened(inner(syntax.part), unknown_leaf(remark), widens)
            return any_of([*map(inner, graded), rule])
        case Conditional():
            condition = build(syntax.condition, False, terms)
            if is_demanded:
                return any_of([negation(condition), inner(syntax.part)])
            return all_of([condition, inner(syntax.part)])
        case Excepted():
            exception = build(rejoined("any", syntax.exception), False, terms)
            words = unknown_leaf(syntax.words)
            return with_exception(inner(syntax.part), exception, words, is_demanded, terms)
        case Permission():
            return _permission(syntax, is_demanded)
        case _:
            assert_never(syntax)


def _are_bare_names(join: Join) -> bool:
    """Diseases, or else treatments. One of each, as in "gout and on diuretics", means both."""
    names = [part.name.concept for part in join.parts if isinstance(part, Finding)]
    kinds = {concept.domain == "condition" for concept in names if concept}
    return join.of_diseases or (len(names) == len(join.parts) and len(kinds) == 1)


def _permission(permission: Permission, is_demanded: bool) -> Allowed | Unknown:
    tokens = list(flat(permission.words.tokens))
    if (
        permission.goes_on
        or has(tokens, *_LIMITING)
        or any(token.word == "only" for token in tokens)
        or _follows_a_bar(permission.words.tokens, is_demanded)
    ):
        return unknown_leaf(permission.words)
    return Allowed(text=written(permission.words.tokens), spans=span_of(permission.words.tokens))


def _follows_a_bar(tokens: Tokens, is_demanded: bool) -> bool:
    """In "anticoagulants, aspirin is allowed", the words before the break may be what is barred."""
    verb = position_of(tokens, Tag.ALLOWED) or 0
    subject = tokens[:verb]
    return any(
        has(subject[:at], Tag.CONCEPT, Tag.WORD)
        and (
            token.tag is Tag.DASH
            or token.word in ("but", "however", "although", "though")
            or (token.tag is Tag.COMMA and not has(subject[at:], Tag.AND, Tag.OR))
            or (token.tag is Tag.COMMA and not (is_demanded or _lists_drugs(subject, tokens[verb])))
        )
        for at, token in enumerate(subject[:-1])
    )


def _lists_drugs(subject: Tokens, verb: Token) -> bool:
    """As "aspirin, statins or insulin are allowed" does. A class at its head may be the bar."""
    first = subject[0]
    is_a_drug = first.concept is not None and first.concept.domain == "medication"
    is_a_class = first.word.endswith(("s", "therapy", "tion", "treatment"))
    return is_a_drug and not is_a_class and not verb.word.startswith("is ")
