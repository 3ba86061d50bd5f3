"""Joins rules, keeping the tree as small as its meaning allows."""

from collections.abc import Callable, Iterable

from vouchline_contracts.views.rules import AllOf, AnyOf, Leaf, Not, Rule, SexTest, Span, Unknown


def all_of(rules: Iterable[Rule]) -> Rule:
    parts = _flattened(rules, AllOf)
    return parts[0] if len(parts) == 1 else AllOf(rules=parts)


def any_of(rules: Iterable[Rule]) -> Rule:
    parts = _flattened(rules, AnyOf)
    if len(parts) == 1:
        return parts[0]
    # "Severe A or B" reads better as (A or B) and [severe] than with [severe] twice.
    conjunctions = [part.rules for part in parts if isinstance(part, AllOf)]
    if len(conjunctions) == len(parts):
        shared = [rule for rule in conjunctions[0] if all(rule in each for each in conjunctions)]
        rests = [[rule for rule in each if rule not in shared] for each in conjunctions]
        if shared and all(rests):
            return all_of([any_of(map(all_of, rests)), *shared])
    return AnyOf(rules=parts)


def negation(rule: Rule) -> Rule:
    if isinstance(rule, SexTest):
        return SexTest(sex="male" if rule.sex == "female" else "female", spans=rule.spans)
    return rule.rule if isinstance(rule, Not) else Not(rule=rule)


def conjuncts(rule: Rule) -> tuple[Rule, ...]:
    return rule.rules if isinstance(rule, AllOf) else (rule,)


def softened(rule: Rule, doubt: Unknown, is_demanded: bool) -> Rule:
    """The rule, made unable to rule anyone out while `doubt` is open."""
    return any_of([rule, doubt]) if is_demanded else all_of([rule, doubt])


def with_leaves(rule: Rule, change: Callable[[Rule], Rule]) -> Rule:
    if isinstance(rule, AllOf | AnyOf):
        parts = (with_leaves(part, change) for part in rule.rules)
        return all_of(parts) if isinstance(rule, AllOf) else any_of(parts)
    return negation(with_leaves(rule.rule, change)) if isinstance(rule, Not) else change(rule)


def with_spans(rule: Rule, spans: Iterable[Span]) -> Rule:
    """The rule, with these words added to those that each of its leaves was made from."""
    added = tuple(spans)
    if isinstance(rule, Not):
        return Not(rule=with_spans(rule.rule, added))
    if isinstance(rule, AllOf | AnyOf):
        return type(rule)(rules=tuple(with_spans(part, added) for part in rule.rules))
    return rule.model_copy(update={"spans": tuple(dict.fromkeys((*rule.spans, *added)))})


def _flattened(rules: Iterable[Rule], kind: type[AllOf | AnyOf]) -> tuple[Rule, ...]:
    parts = [part for rule in rules for part in (rule.rules if isinstance(rule, kind) else (rule,))]
    if len(parts) == 1:
        return tuple(parts)  # Hashing a rule walks all of it.
    unique: dict[Rule, Rule] = {}
    for part in parts:
        first = unique.setdefault(part, part)
        if first is not part and isinstance(part, Leaf):
            unique[part] = with_spans(first, part.spans)
    return tuple(unique.values())
