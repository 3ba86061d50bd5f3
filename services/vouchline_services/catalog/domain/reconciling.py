"""Reads each criterion in the light of its trial, where alone it would be too strict."""

from collections.abc import Sequence

from vouchline_contracts.rules import (
    AgeTest,
    AllOf,
    AnyOf,
    ConditionTest,
    Criterion,
    Not,
    Rule,
    SexTest,
    Term,
    Unknown,
    how_understood,
    leaves,
)
from vouchline_contracts.trials import Trial
from vouchline_services.catalog.domain.algebra import (
    all_of,
    any_of,
    conjuncts,
    negation,
    softened,
    with_leaves,
)
from vouchline_shared.clinical.terms.vocabulary import Terms

_BY_GENDER = Unknown(text="this trial goes by gender identity", reason="needs_visit")
_OTHER_SEX = Unknown(text="the trial takes both sexes, so this may bind only one")
_OTHER_GROUP = Unknown(text="another criterion asks for other people, so this may bind one group")


def reconciled(criteria: Sequence[Criterion], trial: Trial, terms: Terms) -> list[Criterion]:
    studied = {
        Term(concept=mention.concept.id, name=mention.concept.name)
        for condition in trial.conditions
        for mention in terms.mentions(condition)
        if mention.concept.domain == "condition"
    }
    demands = [
        part
        for criterion in criteria
        if criterion.kind == "inclusion" and criterion.cohort is None
        for part in conjuncts(criterion.rule)
    ]
    result = []
    for criterion in criteria:
        is_demanded = criterion.kind == "inclusion"
        rule = _sparing(
            criterion.rule, is_demanded, sorted(studied, key=lambda t: t.concept), terms
        )
        if is_demanded and criterion.cohort is None:
            rule = _for_its_own_group(rule, demands, trial)
        if trial.gender_based:
            rule = with_leaves(rule, lambda leaf: _BY_GENDER if isinstance(leaf, SexTest) else leaf)
        changed = {"rule": rule, "understood": how_understood(rule)}
        result.append(criterion if rule == criterion.rule else criterion.model_copy(update=changed))
    return result


def _sparing(rule: Rule, is_demanded: bool, studied: Sequence[Term], terms: Terms) -> Rule:
    """A trial of lung cancer that forbids "malignancy" doesn't forbid lung cancer."""
    if isinstance(rule, AllOf | AnyOf):
        parts = [_sparing(part, is_demanded, studied, terms) for part in rule.rules]
        return all_of(parts) if isinstance(rule, AllOf) else any_of(parts)
    if isinstance(rule, Not):
        return negation(_sparing(rule.rule, not is_demanded, studied, terms))
    if is_demanded or not isinstance(rule, ConditionTest) or rule.subject != "patient":
        return rule
    spared = [
        term
        for term in studied
        if term.concept != rule.concept and terms.is_a(term.concept, rule.concept)
    ]
    return rule.model_copy(update={"excepting": (*rule.excepting, *spared)}) if spared else rule


def _for_its_own_group(rule: Rule, demands: Sequence[Rule], trial: Trial) -> Rule:
    parts = conjuncts(rule)
    if any(_contradict(part, other) for part in parts for other in demands):
        return softened(rule, _OTHER_GROUP, is_demanded=True)
    says_more = any(not isinstance(leaf, SexTest | AgeTest) for leaf in leaves(rule))
    if trial.sex == "all" and says_more and any(isinstance(part, SexTest) for part in parts):
        return softened(rule, _OTHER_SEX, is_demanded=True)
    return rule


def _contradict(first: Rule, second: Rule) -> bool:
    if isinstance(first, SexTest) and isinstance(second, SexTest):
        return first.sex != second.sex
    if not (isinstance(first, AgeTest) and isinstance(second, AgeTest)):
        return False
    return _is_younger(first, second) or _is_younger(second, first)


def _is_younger(first: AgeTest, second: AgeTest) -> bool:
    if first.range.high is None or second.range.low is None:
        return False
    if first.unit != second.unit:
        return second.unit == "years" and second.range.low > first.range.high / 12
    return first.range.high <= second.range.low
