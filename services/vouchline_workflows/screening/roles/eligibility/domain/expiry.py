"""When time alone lifts a rule-out: a washout ends, a birthday comes, a result grows old."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from vouchline_clinical.facts import Finding, Moment, PatientFacts
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.refutations import negative_screen
from vouchline_contracts.views.rules import (
    RECENT_DAYS,
    AgeTest,
    Criterion,
    FindingTest,
    MeasurementTest,
    ResultTest,
    Rule,
    SubstageTest,
    TumorTest,
    leaves,
)
from vouchline_contracts.views.trials import Duration
from vouchline_workflows.screening.roles.eligibility.domain.amounts import FRESH
from vouchline_workflows.screening.roles.eligibility.domain.chart import Chart
from vouchline_workflows.screening.roles.eligibility.domain.intervals import after
from vouchline_workflows.screening.roles.eligibility.domain.measurements import look_back

_DAY = timedelta(days=1)
_RECENT = Duration(amount=RECENT_DAYS, unit="days")


def expiry_of(criterion: Criterion, facts: PatientFacts, terms: Terms) -> datetime | None:
    """The first time at which a criterion that fails now may not, if the record stays as it is."""
    fails = "not_met" if criterion.kind == "inclusion" else "met"
    turns = {turn for leaf in leaves(criterion.rule) for turn in _turns(leaf, facts, terms)}
    for time in sorted(_next_second(turn) for turn in turns if turn >= facts.as_of):
        if Chart(_aged(facts, time), terms).answer(criterion.rule).status != fails:
            return time
    return None


def _turns(test: Rule, facts: PatientFacts, terms: Terms) -> Iterator[datetime]:
    """Every time at which the test's answer could change."""
    match test:
        case AgeTest() if facts.birth:
            bounds = [each for each in (test.range.low, test.range.high) if each is not None]
            for birth in (facts.birth, *facts.other_births):
                for age in {int(bound) + more for bound in bounds for more in (0, 1)} - {0}:
                    yield from _after(birth.when, Duration(amount=age, unit=test.unit), early=True)
        case FindingTest():
            if screen := negative_screen(test):
                yield from _turns(screen, facts, terms)
            found = [each for each in facts.findings if _is_related(each, test, terms)]
            yield from filter(None, (each.expires for each in found))
            times = [
                time
                for each in found
                for time in (each.onset, each.ended, each.recorded, each.dose_set)
            ]
            if test.test == "allergy":
                times += [each.recorded for each in facts.no_known_allergies]
            for span in filter(
                None, (test.within, test.for_at_least, _RECENT, FRESH if test.amount else None)
            ):
                for time in filter(None, times):
                    yield from _after(time, span)
        case TumorTest():
            yield from filter(None, (each.expires for each in facts.traits))
        case MeasurementTest() | ResultTest() | SubstageTest():
            name = "cancer_stage" if isinstance(test, SubstageTest) else test.analyte
            window = None if isinstance(test, SubstageTest) else test.within
            window = window or look_back(name, terms)
            for result in (each for each in facts.measurements if each.analyte == name):
                yield from filter(None, [result.expires])
                yield from _after(result.when, window) if result.when and window else ()


def _after(moment: Moment, span: Duration, *, early: bool = False) -> Iterator[datetime]:
    """A washout from a bare date is waited out to that day's end, where no doubt is left."""
    is_day = moment.latest - moment.earliest <= _DAY
    ends = [moment.earliest] if early or not is_day else []
    for end in (*ends, moment.latest):
        # The second is for a 31st, which a window of months leaves only on the 1st.
        yield from (after(end, span), after(end + _DAY, span))


def _is_related(finding: Finding, test: FindingTest, terms: Terms) -> bool:
    return any(
        terms.is_a(concept, test.concept) or terms.is_a(test.concept, concept)
        for concept in finding.concepts
    )


def _next_second(time: datetime) -> datetime:
    return time.astimezone(UTC).replace(microsecond=0) + timedelta(seconds=1)


def _aged(facts: PatientFacts, time: datetime) -> PatientFacts:
    findings = [
        # An entry's course is then over, whereas a note only stops speaking of the present.
        each.model_copy(update={"current": None if each.evidence.span else False})
        if each.expires and each.expires < time
        else each
        for each in facts.findings
    ]
    results = [each for each in facts.measurements if not (each.expires and each.expires < time)]
    return facts.model_copy(update={"as_of": time, "findings": findings, "measurements": results})
