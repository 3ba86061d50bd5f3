"""Tests on a laboratory value, vital sign or score, as `MeasurementTest` defines them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from vouchline_clinical.facts import Lead, Measurement, PatientFacts
from vouchline_clinical.records import NOTE_SOURCE
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import (
    TYPICAL_LIMIT_MARGIN,
    ConditionTest,
    MeasurementTest,
    ResultTest,
    Rule,
    SubstageTest,
    Term,
    Unknown,
    leaves,
)
from vouchline_contracts.views.trials import Duration
from vouchline_contracts.views.values import Evidence, Interval
from vouchline_workflows.screening.roles.eligibility.domain.intervals import (
    before,
    lies_in,
    scaled,
    since,
)
from vouchline_workflows.screening.roles.eligibility.domain.leads import Leads, is_no_older
from vouchline_workflows.screening.roles.eligibility.domain.logic import Answer, agree, unknown

Test = MeasurementTest | ResultTest


class Measurements:
    """One patient's results, by analyte."""

    def __init__(self, facts: PatientFacts, leads: Leads, terms: Terms) -> None:
        self._leads = leads
        self._as_of = facts.as_of
        self._terms = terms
        self._by_analyte: dict[str, list[Measurement]] = defaultdict(list)
        for measurement in facts.measurements:
            self._by_analyte[measurement.analyte].append(measurement)

    def answer(self, test: Test, rule: Rule) -> Answer:
        return self._answer(test, rule, lambda result: self._holds(result, test))

    def substage(self, test: SubstageTest, rule: Rule) -> Answer:
        stage = Interval(low=test.stage, high=test.stage)
        whole = MeasurementTest(analyte="cancer_stage", name="cancer stage", range=stage, unit="")

        def holds(result: Measurement) -> bool | None:
            letter = (result.grade or "").lstrip("IV")[:1]
            return self._holds(result, whole) and (letter in test.letters if letter else None)

        return self._answer(whole, rule, holds)

    def _answer(
        self, test: Test, rule: Rule, holds: Callable[[Measurement], bool | None]
    ) -> Answer:
        results = self._by_analyte.get(test.analyte, [])
        tumors = {result.tumor for result in results}
        latest = [
            result
            for tumor in sorted(tumors, key=str)
            if tumor is None or self._is_named(tumor, rule)
            for result in _latest([each for each in results if each.tumor == tumor])
        ]
        unread = self._leads.naming(test.analyte)
        # Beside a result of its own, a coded one from stool or urine is only noise.
        leads = [
            lead.evidence
            for lead in unread
            if not latest or lead.evidence.span or lead.hint != "aside"
        ]
        if not latest:
            return unknown("no_record", (), leads)
        timely = [result for result in latest if self._is_timely(result, test)]
        looked_at = [item for result in latest for item in _cite(result)]
        if not timely:
            return unknown("stale" if latest[0].when else "ambiguous", looked_at, leads)
        if any(_may_replace(lead, result) for lead in unread for result in timely):
            return unknown("ambiguous", looked_at, leads)
        answer = agree([(holds(result), _cite(result)) for result in timely])
        return unknown("ambiguous", answer.evidence, leads) if answer.reason else answer

    def _is_named(self, tumor: str, rule: Rule) -> bool:
        """Whether a stage of this cancer is one that the rule may mean."""
        is_a, cancer = self._terms.is_a, self._terms.named("cancer", "condition")
        named = [
            term.concept
            for leaf in leaves(rule)
            for term in (leaf.mentions if isinstance(leaf, Unknown) else [leaf])
            if isinstance(term, Term | ConditionTest) and cancer and is_a(term.concept, cancer.id)
        ]
        return not named or any(is_a(tumor, each) or is_a(each, tumor) for each in named)

    def about(self, analyte: str) -> list[Evidence]:
        return [result.evidence for result in _latest(self._by_analyte.get(analyte, ()))[:1]]

    def _is_timely(self, result: Measurement, test: Test) -> bool:
        if result.when is None:
            return result.evidence.source == NOTE_SOURCE and test.within is None
        start = self._oldest_usable(test)
        return start is None or since(result.when, start) is True

    def _oldest_usable(self, test: Test) -> datetime | None:
        if test.within:
            return before(self._as_of, test.within)
        analyte = self._terms.analyte(test.analyte)
        if analyte is None or analyte.look_back_days is None:
            return None
        return self._as_of - timedelta(days=analyte.look_back_days)

    def _holds(self, result: Measurement, test: Test) -> bool | None:
        if isinstance(test, ResultTest):
            is_clear = result.result in ("positive", "negative")
            return result.result == test.result if is_clear else None
        if result.value is None:
            return None
        answers = {
            lies_in(result.value, scaled(allowed, factor))
            for allowed in self._ranges(result, test)
            for factor in self._factors(result, test)
        }
        return answers.pop() if len(answers) == 1 else None

    def _ranges(self, result: Measurement, test: MeasurementTest) -> list[Interval]:
        analyte = self._terms.analyte(test.analyte)
        own = [w for w in test.as_written if analyte and analyte.same_unit(w.unit, result.unit)]
        return [written.range for written in own or test.as_written] or [test.range]

    def _factors(self, result: Measurement, test: MeasurementTest) -> tuple[float, ...]:
        """What one of the test's units may be worth in the analyte's own."""
        if test.unit not in ("ULN", "LLN"):
            return (1,)
        upper = test.unit == "ULN"
        if own := result.normal_high if upper else result.normal_low:
            return (own,)
        analyte = self._terms.analyte(test.analyte)
        typical = analyte and (analyte.normal_high if upper else analyte.normal_low)
        if not typical:
            return ()
        return typical * (1 - TYPICAL_LIMIT_MARGIN), typical, typical * (1 + TYPICAL_LIMIT_MARGIN)


def look_back(analyte_id: str, terms: Terms) -> Duration | None:
    """How old a result may be, where the criterion doesn't say."""
    days = (analyte := terms.analyte(analyte_id)) and analyte.look_back_days
    return Duration(amount=days, unit="days") if days else None


def _may_replace(lead: Lead, result: Measurement) -> bool:
    """A figure that we couldn't read may be the newer one. A note doesn't replace a lab's own."""
    is_rival = lead.evidence.span is None or result.evidence.span is not None
    return lead.hint == "present" and is_rival and is_no_older(lead, result.when)


def _latest(results: Sequence[Measurement]) -> list[Measurement]:
    """The results than which none is certainly later, reported ones before computed ones."""
    dated = [(result, result.when) for result in results if result.when]
    if dated:
        last_start = max(when.earliest for _, when in dated)
        results = [result for result, when in dated if when.latest >= last_start]
    return [result for result in results if result.formula is None] or list(results)


def _cite(result: Measurement) -> tuple[Evidence, ...]:
    return result.inputs or (result.evidence,)
