"""Holds a rule that a model drafted to the word accounting that a compiled one passes."""

import re
from collections.abc import Iterator

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views import rules
from vouchline_contracts.views.rules import Criterion, Rule, Span, can_be, leaves
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.accounting import guarded
from vouchline_workflows.screening.accounting.figures import states_bound
from vouchline_workflows.screening.accounting.set_phrases import set_phrases
from vouchline_workflows.screening.accounting.wording import (
    DOWN,
    FEMALE,
    MALE,
    UP,
    blanked,
    lowered,
)

_TOKEN = re.compile(r"[<>≤≥=]+|[^\s<>≤≥=,;:()\0]+(?:,\d{3}[^\s,;:()\0]*)*|\0")
# At a bound's edge these join it to something else, so they are left for the accounting to read.
_JOINING = re.compile(r"and|or|but|nor|of|the|an?|in|is|are|be|to|must|should|has|have|within")
_SIGN = re.compile(rf"{UP}|{DOWN}")
_INCLUSIVE = re.compile(
    r"[≥≤=+]|equal|at (?:least|most)|m(?:in|ax)imum|up to|onward|\b(?:or|and) [a-z]+$"
)
_DENIED = re.compile(r"\b(?:no[rt]?|cannot)\b")
_MOST_WORDS_IN_A_BOUND = 14


def check_draft(drafted: Rule, criterion: Criterion, terms: Terms) -> None:
    """Raises InputError with the reason why the rule may not replace the criterion's."""
    compiled = list(leaves(criterion.rule))
    for leaf in leaves(drafted):
        # The accounting checks what decides, and these would be presumed clear without deciding.
        if _is_waved_through(leaf) and not any(
            _is_waved_through(each) and _text(each) == _text(leaf) for each in compiled
        ):
            raise InputError("it leaves words to a visit, or takes them as a mere permission")
    if not any(can_be(drafted, holds) for holds in (True, False)):
        raise InputError("it could settle nothing")
    is_whole = rules.how_understood(drafted) == "whole"
    if not is_whole and all(e in compiled or isinstance(e, rules.Unknown) for e in leaves(drafted)):
        raise InputError("it tests no more than the compiler's rule")
    located = _located(drafted, criterion, terms)
    checked = guarded(criterion.model_copy(update={"rule": located}), terms)
    if checked is not located:
        own = set(leaves(located))
        guards = (each for each in leaves(checked) if isinstance(each, rules.Unknown))
        doubts = dict.fromkeys(f'"{each.text}"' for each in guards if each not in own)
        raise InputError(f"it doesn't account for {', '.join(doubts) or 'every word'}")


def _is_waved_through(leaf: Rule) -> bool:
    is_for_a_visit = isinstance(leaf, rules.Unknown) and leaf.reason == "needs_visit"
    return is_for_a_visit or isinstance(leaf, rules.Allowed | rules.AliveTest)


def _text(leaf: Rule) -> str:
    return getattr(leaf, "text", "")


def _located(rule: Rule, criterion: Criterion, terms: Terms) -> Rule:
    """With the words that each test could have been made from. The model has no say in that."""
    if isinstance(rule, rules.Not):
        return rules.Not(rule=_located(rule.rule, criterion, terms))
    if isinstance(rule, rules.AllOf | rules.AnyOf):
        return type(rule)(rules=tuple(_located(part, criterion, terms) for part in rule.rules))
    same = next((each for each in leaves(criterion.rule) if each == rule), None)
    spans = tuple(_spans(rule, criterion.text, terms))
    if isinstance(rule, rules.Unknown) and not spans and not same:
        raise InputError(f'"{rule.text[:200]}" is not in the criterion')
    if not (same or spans or isinstance(rule, rules.Allowed)):
        raise InputError(f"the criterion doesn't name {getattr(rule, 'name', f'this {rule.test}')}")
    return same or rule.model_copy(update={"spans": spans})


def _spans(test: Rule, text: str, terms: Terms) -> Iterator[Span]:
    if isinstance(test, rules.Unknown | rules.SexTest):
        sexes = {"female": rf"\b{FEMALE}\b", "male": rf"\b{MALE}\b"}
        words = sexes[test.sex] if isinstance(test, rules.SexTest) else re.escape(test.text)
        yield from (found.span() for found in re.finditer(words, text, re.IGNORECASE))
        return
    named = {getattr(test, "concept", None), getattr(test, "analyte", None)}
    if isinstance(test, rules.FindingTest):
        named.update(each.concept for each in test.excepting)
        yield from (span for span, each in set_phrases(text, terms).items() if each.states(test))
    named.add("cancer_stage" if isinstance(test, rules.SubstageTest) else None)
    names = [
        (each.start, each.end)
        for each in terms.mentions(text)
        if each.concept.id in named or each.concept.name == getattr(test, "name", None)
    ]
    yield from names
    if isinstance(test, rules.AgeTest | rules.MeasurementTest | rules.SubstageTest):
        yield from _bound(test, blanked(text, names), terms)


def _bound(test: Rule, text: str, terms: Terms) -> list[Span]:
    """The longest run of words that states the test's bound and nothing else."""
    tokens = list(_TOKEN.finditer(text))
    runs = [
        (first.start(), last.start() + len(last[0].rstrip(".")))
        for at, first in enumerate(tokens)
        for last in tokens[at : at + _MOST_WORDS_IN_A_BOUND]
        if not any(_JOINING.fullmatch(edge[0].lower()) for edge in (first, last))
    ]
    stating = (
        run
        for run in sorted(runs, key=lambda run: run[0] - run[1])
        if "\0" not in (words := text[slice(*run)])
        and states_bound(words, [test], terms)
        and _has_its_sign(test, lowered(words))
    )
    return [run] if (run := next(stating, None)) else []


def _has_its_sign(test: Rule, words: str) -> bool:
    """A bare number would fit either side, and "over 5" would fit "at least 5"."""
    if not isinstance(test, rules.AgeTest | rules.MeasurementTest):
        return True
    bounds, has_a_sign = test.range, bool(_SIGN.search(words))
    is_open = bounds.low_open or bounds.high_open
    if bounds.low is not None and bounds.high is not None:
        return has_a_sign or not is_open
    is_inclusive = bool(_INCLUSIVE.search(words))
    return (has_a_sign or is_inclusive) and is_open == (is_inclusive == bool(_DENIED.search(words)))
