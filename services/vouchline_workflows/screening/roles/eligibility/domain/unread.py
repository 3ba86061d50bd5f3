"""Evaluates a rule again, minding the parts of the record that weren't read."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from vouchline_clinical.facts import Moment, PatientFacts
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views import rules
from vouchline_contracts.views.rules import Rule
from vouchline_contracts.views.unread import Topic, Unread, UnreadEntry
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.roles.eligibility.domain.chart import Chart
from vouchline_workflows.screening.roles.eligibility.domain.findings import BETWEEN_SESSIONS
from vouchline_workflows.screening.roles.eligibility.domain.intervals import before
from vouchline_workflows.screening.roles.eligibility.domain.logic import (
    Answer,
    Lean,
    all_of,
    any_of,
    negate,
)


class UnreadParts:
    def __init__(self, chart: Chart, facts: PatientFacts, terms: Terms) -> None:
        self._chart = chart
        self._terms = terms
        self._as_of = facts.as_of
        self._parts = [(place, part) for place, part in enumerate(facts.unread) if part.topics]
        denials = [each for each in facts.findings if each.assertion == "absent"]
        self._denied: dict[Evidence, Moment | None] = {
            each.evidence: each.recorded for each in denials
        } | {each.evidence: each.recorded for each in facts.no_known_allergies}

    def __bool__(self) -> bool:
        return bool(self._parts)

    def answer(self, rule: Rule, whole: Rule, wanted: bool) -> Answer:
        """`wanted` is the truth that would favour the patient."""
        if isinstance(rule, rules.Not):
            return negate(self.answer(rule.rule, whole, not wanted))
        if isinstance(rule, rules.AllOf | rules.AnyOf):
            join = all_of if isinstance(rule, rules.AllOf) else any_of
            return join([self.answer(part, whole, wanted) for part in rule.rules])
        answer = self._chart.answer(rule, whole)
        bearing = dict(self._bearing_on(rule))
        if answer.status == "not_met" and isinstance(rule, rules.FindingTest):
            bearing = {n: part for n, part in bearing.items() if self._outdates(part, rule, answer)}
            if bearing:
                answer = Answer("unknown", answer.evidence, "no_record", Lean.FALSE)
        if answer.status != "unknown" or not bearing:
            return answer
        if answer.reason == "no_record" or any(p.kind == "unavailable" for p in bearing.values()):
            answer = replace(answer, reason="source_unavailable")
        return answer if wanted else replace(answer, lean=Lean.OPEN, unread=tuple(bearing))

    def _bearing_on(self, test: Rule) -> Iterator[tuple[int, Unread]]:
        topic = _topic_of(test)
        for place, part in self._parts:
            if topic in part.topics and (
                not part.entries or any(self._bears(part, each, test) for each in part.entries)
            ):
                yield place, part

    def _bears(self, part: Unread, entry: UnreadEntry, test: Rule) -> bool:
        if part.kind == "quarantined":
            asked, is_a = _concept_of(test), self._terms.is_a
            return any(is_a(each, asked) or is_a(asked, each) for each in entry.concepts)
        return entry.ended_by is None or entry.ended_by >= self._looks_back_to(test, entry.ended_by)

    def _looks_back_to(self, test: Rule, ever: datetime) -> datetime:
        if isinstance(test, rules.FindingTest) and test.within:
            return before(self._as_of, test.within)
        if not isinstance(test, rules.FindingTest) or test.timing == "ever":
            return ever
        if isinstance(test, rules.ProcedureTest):
            return self._as_of - BETWEEN_SESSIONS
        return self._as_of + timedelta(microseconds=1)

    def _outdates(self, part: Unread, test: Rule, denial: Answer) -> bool:
        """A denial speaks for its own day. What was written since may be the very thing."""
        said = [self._denied.get(each) for each in denial.evidence]
        last = max((each.earliest for each in said if each), default=None)
        return part.kind != "quarantined" and any(
            self._bears(part, entry, test)
            and (last is None or entry.written_by is None or entry.written_by >= last)
            for entry in part.entries
        )


def _topic_of(test: Rule) -> Topic | None:
    match test:
        case rules.ConditionTest(subject="relative"):
            return "family_history"
        case (
            rules.ConditionTest()
            | rules.MedicationTest()
            | rules.ProcedureTest()
            | rules.AllergyTest()
        ):
            return test.test
        case (
            rules.MeasurementTest() | rules.ResultTest() | rules.SubstageTest() | rules.TumorTest()
        ):
            return "measurement"
    return None


def _concept_of(test: Rule) -> str:
    if isinstance(test, rules.MeasurementTest | rules.ResultTest):
        return test.analyte
    return test.concept if isinstance(test, rules.FindingTest) else "cancer_stage"
