"""Evaluates a rule against one patient's facts."""

from typing import assert_never

from vouchline_clinical.facts import Birth, PatientFacts
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.refutations import SCREENS, negative_screen
from vouchline_contracts.views.rules import (
    AgeTest,
    AliveTest,
    AllergyTest,
    AllOf,
    Allowed,
    AnyOf,
    ConditionTest,
    MeasurementTest,
    MedicationTest,
    Not,
    ProcedureTest,
    ResultTest,
    Rule,
    SexTest,
    SubstageTest,
    TumorTest,
    Unknown,
)
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.eligibility.domain.findings import Findings
from vouchline_workflows.screening.roles.eligibility.domain.intervals import (
    completed_units,
    lies_in,
)
from vouchline_workflows.screening.roles.eligibility.domain.leads import Leads
from vouchline_workflows.screening.roles.eligibility.domain.logic import (
    Answer,
    agree,
    all_of,
    any_of,
    negate,
    unknown,
)
from vouchline_workflows.screening.roles.eligibility.domain.measurements import Measurements
from vouchline_workflows.screening.roles.eligibility.domain.tumors import Tumors

_MOST_MENTIONS_CITED = 4


class Chart:
    def __init__(self, facts: PatientFacts, terms: Terms) -> None:
        self._facts = facts
        self._terms = terms
        self.leads = Leads(facts, terms)
        self._findings = Findings(facts, self.leads, terms)
        self._measurements = Measurements(facts, self.leads, terms)
        self._tumors = Tumors(facts, self.leads, terms)

    def answer(self, rule: Rule, within: Rule | None = None) -> Answer:
        """`within` is the criterion's whole rule, which says what cancer a stage is of."""
        whole = within or rule
        match rule:
            case AllOf():
                return self._all(rule, whole)
            case AnyOf():
                return any_of([self.answer(part, whole) for part in rule.rules])
            case Not():
                return negate(self.answer(rule.rule, whole))
            case Unknown():
                return self._unknown(rule)
            case ConditionTest():
                return self._condition(rule)
            case MedicationTest() | ProcedureTest() | AllergyTest():
                return self._findings.answer(rule)
            case MeasurementTest() | ResultTest():
                return self._measurements.answer(rule, whole)
            case SubstageTest():
                return self._measurements.substage(rule, whole)
            case TumorTest():
                return self._tumors.answer(rule)
            case AgeTest():
                return self._age(rule)
            case SexTest():
                return self._sex(rule)
            case AliveTest():
                death = self._facts.death
                return Answer("not_met", (death.evidence,)) if death else unknown("needs_visit")
            case Allowed():
                return unknown("needs_visit")
            case _:
                assert_never(rule)

    def _all(self, rule: AllOf, whole: Rule) -> Answer:
        """ "No infection" denies "viral infection with HIV" only if it denies the HIV."""
        answers = [(part, self.answer(part, whole)) for part in rule.rules]
        conditions = [(p, a) for p, a in answers if isinstance(p, ConditionTest)]
        undenied = {part.concept for part, answer in conditions if answer.status == "unknown"}
        too_broad = [
            part
            for part, answer in conditions
            if answer.status == "not_met"
            and any(self._terms.is_a(each, part.concept) for each in undenied - {part.concept})
        ]
        return all_of([answer for part, answer in answers if part not in too_broad])

    def _condition(self, test: ConditionTest) -> Answer:
        answer = self._findings.answer(test)
        is_silent = answer.reason == "no_record" and not answer.evidence
        if is_silent and (screen := negative_screen(test)):
            sooner = SCREENS[test.name].sooner
            tested = self._measurements.answer(screen, screen)
            is_alone = not (self._measurements.about(sooner) or self.leads.naming(sooner))
            is_treated = self._findings.mentions(SCREENS[test.name].treatment, "medication")
            if tested.status == "met" and is_alone and not is_treated:
                return negate(tested)
        return answer

    def _unknown(self, leaf: Unknown) -> Answer:
        related = [
            evidence
            for term in leaf.mentions
            for source in (self._findings, self._measurements)
            for evidence in source.about(term.concept)
        ]
        unread = [lead.evidence for t in leaf.mentions for lead in self.leads.naming(t.concept)]
        return unknown(leaf.reason, related[:_MOST_MENTIONS_CITED], unread)

    def _sex(self, test: SexTest) -> Answer:
        if self._facts.sex is None:
            return unknown("no_record")
        stated = (self._facts.sex, *self._facts.other_sexes)
        return agree([(each.sex == test.sex, [each.evidence]) for each in stated])

    def _age(self, test: AgeTest) -> Answer:
        if self._facts.birth is None:
            return unknown("no_record")
        stated = (self._facts.birth, *self._facts.other_births)
        return agree([(self._is_of_age(birth, test), [birth.evidence]) for birth in stated])

    def _is_of_age(self, birth: Birth, test: AgeTest) -> bool | None:
        youngest, oldest = (
            completed_units(born, self._facts.as_of, test.unit)
            for born in (birth.when.latest, birth.when.earliest)
        )
        age = Interval(low=youngest, high=oldest)
        strictly = lies_in(age, test.range)
        if not test.range.low_open:
            return strictly
        loosely = lies_in(age, test.range.model_copy(update={"low_open": False}))
        return strictly if strictly == loosely else None
