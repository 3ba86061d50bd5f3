"""Verdicts on criteria, and the recommendation that follows from them."""

from collections import defaultdict
from collections.abc import Sequence

from vouchline_contracts.assessments import Candidate, Recommendation, Verdict
from vouchline_contracts.facts import PatientFacts
from vouchline_contracts.rule_text import describe
from vouchline_contracts.rules import ALIVE, CompiledCriteria, Criterion
from vouchline_contracts.trials import Trial
from vouchline_services.eligibility.domain.chart import Chart
from vouchline_services.eligibility.domain.logic import Lean
from vouchline_shared.clinical.terms.vocabulary import Terms


def assess_criteria(
    criteria: Sequence[Criterion], facts: PatientFacts, terms: Terms
) -> tuple[Verdict, ...]:
    chart = Chart(facts, terms)
    return tuple(_verdict(criterion, chart) for criterion in criteria)


def assess_trial(
    trial: Trial,
    compiled: CompiledCriteria,
    facts: PatientFacts,
    terms: Terms,
    retrieved_because: Sequence[str] = (),
) -> Candidate:
    criteria = (*compiled.criteria, ALIVE) if facts.death else compiled.criteria
    verdicts = assess_criteria(criteria, facts, terms)
    return Candidate(
        trial_id=trial.trial_id,
        trial_version=compiled.trial_version,
        title=trial.title or trial.official_title,
        trial_status=trial.status,
        synthetic=trial.synthetic,
        recommendation=recommend(verdicts),
        retrieved_because=tuple(retrieved_because),
        criteria=verdicts,
    )


def recommend(verdicts: Sequence[Verdict]) -> Recommendation:
    """The recommendation as `Candidate` defines it."""
    by_cohort: dict[str | None, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        by_cohort[verdict.cohort].append(verdict)
    shared = by_cohort.pop(None, [])
    if any(fails(verdict) and verdict.by == "rules" for verdict in shared):
        return "not_eligible"
    fits_a_cohort = not by_cohort or any(map(_are_clear, by_cohort.values()))
    return "candidate" if verdicts and _are_clear(shared) and fits_a_cohort else "needs_information"


def passes(verdict: Verdict) -> bool:
    return verdict.status == ("met" if verdict.kind == "inclusion" else "not_met")


def fails(verdict: Verdict) -> bool:
    return verdict.status == ("not_met" if verdict.kind == "inclusion" else "met")


def _are_clear(verdicts: Sequence[Verdict]) -> bool:
    return all(passes(verdict) or verdict.presumed for verdict in verdicts)


def _verdict(criterion: Criterion, chart: Chart) -> Verdict:
    answer = chart.answer(criterion.rule)
    favourable = Lean.TRUE if criterion.kind == "inclusion" else Lean.FALSE
    return Verdict(
        kind=criterion.kind,
        text=criterion.text,
        status=answer.status,
        reason=answer.reason,
        evidence=tuple(dict.fromkeys(answer.evidence)),
        rule=describe(criterion.rule),
        cohort=criterion.cohort,
        presumed=answer.status == "unknown" and answer.lean in (favourable, Lean.VISIT),
    )
