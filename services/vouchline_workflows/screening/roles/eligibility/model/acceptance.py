"""Which of a model's answers may become verdicts.

A model fills gaps in a rule: text that wasn't understood, and things that the record puts in words
that the terminology lacks. It doesn't overrule what the rules did read. The verifier holds it to
the same line, and would block the whole run for an answer that crosses it.
"""

import re
from collections.abc import Sequence

from vouchline_clinical.facts import PatientFacts
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_clinical.tumors.notation import traits_in
from vouchline_contracts.views import rules
from vouchline_contracts.views.assessments import CriterionStatus, Verdict
from vouchline_contracts.views.rules import Criterion, Rule
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.roles.eligibility.domain.chart import Chart
from vouchline_workflows.screening.roles.eligibility.entries import ASKS_ABOUT_FAMILY, Entry

_ABOUT_ALLERGY = re.compile(r"allerg|intoleran|hypersensitiv", re.IGNORECASE)
# The terminology keeps these apart from smoking, though they speak of it.
_OF_SMOKING = ("never smoker", "former smoker")


class Grounds:
    def __init__(self, facts: PatientFacts, terms: Terms) -> None:
        self._chart = Chart(facts, terms)
        self._terms = terms

    def could_settle(self, criterion: Criterion) -> bool:
        return any(self._support(criterion.rule, holds, ()) is not None for holds in (True, False))

    def verdict(self, criterion: Criterion, holds: bool, quoted: Sequence[Entry]) -> Verdict | None:
        """It cites the quoted entries, then the rules' evidence for the parts that they decided."""
        of_relative = any(entry.may_be_of_relative for entry in quoted)
        if of_relative and not ASKS_ABOUT_FAMILY.search(criterion.text):
            return None
        by_rules = self._support(criterion.rule, holds, quoted)
        if by_rules is None:
            return None
        cited = [evidence for entry in quoted for evidence in entry.evidence]
        return Verdict(
            kind=criterion.kind,
            text=criterion.text,
            status=_status(holds),
            evidence=tuple(dict.fromkeys([*cited, *by_rules])),
            by="model",
            cohort=criterion.cohort,
        )

    def _support(self, rule: Rule, holds: bool, quoted: Sequence[Entry]) -> list[Evidence] | None:
        """What the rules add to the quotes to show that `rule` is `holds`; None if it can't be."""
        if isinstance(rule, rules.Not):
            return self._support(rule.rule, not holds, quoted)
        if isinstance(rule, rules.AllOf | rules.AnyOf):
            parts = [self._support(part, holds, quoted) for part in rule.rules]
            shown = [part for part in parts if part is not None]
            needed = len(parts) if isinstance(rule, rules.AllOf) == holds else 1
            return [each for part in shown for each in part] if len(shown) >= needed else None
        answer = self._chart.answer(rule)
        if answer.status != "unknown":
            return list(answer.evidence) if answer.status == _status(holds) else None
        return [] if self._is_a_gap(rule, quoted) else None

    def _is_a_gap(self, leaf: Rule, quoted: Sequence[Entry]) -> bool:
        """Ages, sexes, allergies and quantities are left to the rules altogether."""
        match leaf:
            case rules.Unknown():
                return leaf.reason == "not_understood"
            case rules.ConditionTest() | rules.MedicationTest() | rules.ProcedureTest():
                return not any(self._was_read(entry, leaf.concept) for entry in quoted)
            case rules.MeasurementTest() | rules.ResultTest():
                analyte = self._terms.analyte(leaf.analyte)
                is_a_grade = analyte is not None and analyte.kind != "quantity"
                return is_a_grade and not any(self._was_read(e, leaf.analyte) for e in quoted)
            case rules.TumorTest():
                return not any(any(traits_in(entry.text)) for entry in quoted)
        return False

    def _was_read(self, entry: Entry, concept: str) -> bool:
        """Whether the rules knew what the entry says of the concept, and still left it open."""
        if entry.concepts or _ABOUT_ALLERGY.search(entry.line):
            return True
        terms = self._terms
        # The source's words too, since hiding a name may have hidden a disease's.
        texts = (entry.text, *(evidence.quote for evidence in entry.evidence))
        named = {mention.concept for text in texts for mention in terms.mentions(text)}
        if named & {terms.named(name, "condition") for name in _OF_SMOKING}:
            named.update(filter(None, [terms.named("smoking", "condition")]))
        return any(terms.is_a(each.id, concept) or terms.is_a(concept, each.id) for each in named)


def _status(holds: bool) -> CriterionStatus:
    return "met" if holds else "not_met"
