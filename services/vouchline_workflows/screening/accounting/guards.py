"""Walks a rule, and guards each branch that would decide without having read all its words."""

import re
from collections.abc import Iterator, Sequence

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import (
    AllOf,
    AnyOf,
    Criterion,
    Not,
    Rule,
    Span,
    Unknown,
    can_be,
    leaves,
)
from vouchline_workflows.screening.accounting.claims import Claims
from vouchline_workflows.screening.accounting.outline import outline
from vouchline_workflows.screening.accounting.paragraphs import beside_subjects
from vouchline_workflows.screening.accounting.pieces import Piece
from vouchline_workflows.screening.accounting.reading import Reading
from vouchline_workflows.screening.accounting.scope import Scope
from vouchline_workflows.screening.accounting.study_drugs import is_a_sound_bar
from vouchline_workflows.screening.accounting.wording import FEMALE, MALE, blanked, pieces_of

# Each test is checked against every word, so the cost grows with the square of the length.
LONGEST_TEXT = 3000
_TOO_LONG = "the criterion is too long to check word by word"


def guarded(criterion: Criterion, terms: Terms) -> Rule:
    """The criterion's own rule, the very object, if it accounts for every word.

    Otherwise the rule with an unknown leaf beside each branch in doubt, so that it can't decide.
    """
    rule = criterion.rule
    outcomes = [outcome for outcome in (True, False) if can_be(rule, outcome)]
    if criterion.corrected or criterion.origin == "registry" or not outcomes:
        return rule
    if len(criterion.text) > LONGEST_TEXT:
        everything = Unknown(text=_TOO_LONG, spans=((0, len(criterion.text)),))
        return AnyOf(rules=(AllOf(rules=(rule, everything)), everything))
    if is_a_sound_bar(criterion, terms):
        return rule
    rest = beside_subjects(criterion, terms)
    if rest and guarded(criterion.model_copy(update={"rule": rest}), terms) is rest:
        return rule
    claims = Claims(criterion.text, leaves(rule), terms)
    text = blanked(criterion.text, _sexes_left_to_a_visit(criterion))
    outline(pieces_of(text, claims.pieces, criterion.cohort), criterion.kind)
    for outcome in outcomes:
        walk = _Walk(criterion, claims, outcome, terms)
        rule, doubt = walk.checked(rule, outcome, frozenset())
        rule = walk.with_guard(rule, outcome, doubt)
    return rule


def _sexes_left_to_a_visit(criterion: Criterion) -> Iterator[Span]:
    """As they are in a trial that goes by gender identity, where a leaf stands in for each test."""
    for leaf in leaves(criterion.rule):
        if isinstance(leaf, Unknown) and leaf.reason == "needs_visit":
            words = ((span, criterion.text[slice(*span)].lower()) for span in leaf.spans)
            yield from (span for span, word in words if re.fullmatch(f"{MALE}|{FEMALE}", word))


class _Walk:
    """Looks at every way in which the criterion could come out as `outcome`."""

    def __init__(self, criterion: Criterion, claims: Claims, outcome: bool, terms: Terms) -> None:
        self._text = criterion.text
        self._claims = claims
        self._outcome = outcome
        self._rules_out = outcome == (criterion.kind == "exclusion")
        self._terms = terms

    def checked(
        self, rule: Rule, holds: bool, company: frozenset[Piece]
    ) -> tuple[Rule, Span | None]:
        """The rule with its parts guarded, or else the words that put all of it in doubt.

        `company` is what the tests that must hold together with this rule have read.
        """
        if isinstance(rule, Not):
            inner, doubt = self.checked(rule.rule, not holds, company)
            return rule if inner is rule.rule else Not(rule=inner), doubt
        if not isinstance(rule, AllOf | AnyOf):
            return rule, self._doubt(rule, holds, company)
        needs_all = isinstance(rule, AllOf) == holds
        read = [self._claims.read_by(part) for part in rule.rules] if needs_all else []
        results = {
            at: self.checked(part, holds, company.union(*read[:at], *read[at + 1 :]))
            for at, part in enumerate(rule.rules)
            if needs_all or can_be(part, holds)
        }
        doubts = [doubt for _, doubt in results.values() if doubt]
        if doubts and (needs_all or doubts == doubts[:1] * len(results)):
            return rule, doubts[0]
        parts = list(rule.rules)
        for at, (part, doubt) in results.items():
            parts[at] = self.with_guard(part, holds, doubt)
        is_same = all(new is old for new, old in zip(parts, rule.rules, strict=True))
        return rule if is_same else _joined(type(rule), parts), None

    def with_guard(self, rule: Rule, holds: bool, doubt: Span | None) -> Rule:
        if doubt is None:
            return rule
        words = Unknown(text=self._text[slice(*doubt)], spans=(doubt,))
        return _joined(AllOf if holds else AnyOf, [rule, words])

    def _doubt(self, test: Rule, holds: bool, company: frozenset[Piece]) -> Span | None:
        claim = self._claims.of(test)
        if claim is None:
            return 0, len(self._text)
        company = company.union(claim.names, claim.values)

        def doubt_from(own: Piece) -> Piece | None:
            if not hasattr(own, "item"):
                # The outline lacks this piece, so nothing is known of the words that govern it.
                return own
            reading = Reading(claim, own, holds, self._outcome, self._rules_out, company)
            return next(Scope(reading, self._terms).doubts(), None)

        # A name that is given twice needs only one clear place.
        doubts = [doubt_from(name) for name in claim.names]
        if not (doubts and all(doubts)):
            doubts = [doubt_from(value) for value in claim.values]
        return next((piece.stretch() for piece in doubts if piece), None)


def _joined(kind: type[AllOf | AnyOf], rules: Sequence[Rule]) -> Rule:
    parts = [part for rule in rules for part in (rule.rules if isinstance(rule, kind) else (rule,))]
    return kind(rules=tuple(parts))
