"""Applies "except", "unless" and "is allowed" to a rule."""

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import (
    AllOf,
    AnyOf,
    FindingTest,
    Not,
    Rule,
    Term,
    TumorTest,
    Unknown,
    how_understood,
    leaves,
)
from vouchline_workflows.screening.roles.catalog.domain.algebra import (
    all_of,
    any_of,
    negation,
    softened,
    with_leaves,
    with_spans,
)


def with_exception(
    rule: Rule, exception: Rule, words: Unknown, is_demanded: bool, terms: Terms
) -> Rule:
    """A named exception is cut out of the tests. Most others only make the rule more lenient."""
    is_a_waiver = words.text.lower().lstrip("(").startswith("unless")
    is_of_a_tumor = _tests_a_tumor(exception) or (_tests_a_tumor(rule) and not is_a_waiver)
    if is_demanded and is_of_a_tumor and not isinstance(rule, Not):
        # "KRAS mutation other than G12C" takes in fewer patients, and spares nobody.
        return all_of([softened(rule, words, is_demanded), words])
    tests = [leaf for leaf in leaves(rule) if isinstance(leaf, FindingTest)]
    named: list[FindingTest] = [
        leaf
        for leaf in leaves(exception)
        if isinstance(leaf, FindingTest) and any(_can_cut(leaf, test, terms) for test in tests)
    ]
    if not named or isinstance(exception, Not):
        if is_a_waiver and how_understood(exception) == "whole":
            return any_of([rule, exception]) if is_demanded else all_of([rule, negation(exception)])
        return softened(rule, words, is_demanded)
    is_exact = (
        all(
            leaf in named and not (leaf.within or leaf.qualifiers or leaf.for_at_least)
            for leaf in leaves(exception)
            if isinstance(leaf, FindingTest)
        )
        and how_understood(exception) == "whole"
    )
    cut = with_leaves(rule, lambda leaf: _cut(leaf, named, None if is_exact else words, terms))
    return cut if _names_each(exception, named) else softened(cut, words, is_demanded)


def _tests_a_tumor(rule: Rule) -> bool:
    return any(isinstance(leaf, TumorTest) for leaf in leaves(rule))


def _names_each(exception: Rule, named: list[FindingTest]) -> bool:
    """Whether nobody can come under it without having one of the named things."""
    if isinstance(exception, AnyOf):
        return all(_names_each(part, named) for part in exception.rules)
    if isinstance(exception, AllOf):
        return any(_names_each(part, named) for part in exception.rules)
    return exception in named


def _can_cut(exception: FindingTest, test: FindingTest, terms: Terms) -> bool:
    return type(exception) is type(test) and not terms.is_a(test.concept, exception.concept)


def _cut(leaf: Rule, named: list[FindingTest], proviso: Unknown | None, terms: Terms) -> Rule:
    if not isinstance(leaf, FindingTest):
        return leaf
    named = [each for each in named if _can_cut(each, leaf, terms)]
    cuts = dict.fromkeys(Term(concept=each.concept, name=each.name) for each in named)
    rest = with_spans(
        leaf.model_copy(update={"excepting": (*leaf.excepting, *cuts)}),
        (span for each in named for span in each.spans),
    )
    if proviso is None or not cuts:
        return rest
    # "Except treated skin cancer": whether a skin cancer counts is still open.
    return any_of([rest, all_of([leaf, negation(proviso)])])
