"""Verdicts on criteria, and the recommendation that follows from them."""

from collections.abc import Sequence

from vouchline_clinical.facts import PatientFacts
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.assessments import Candidate, Verdict, recommend
from vouchline_contracts.views.rule_text import describe
from vouchline_contracts.views.rules import ALIVE, CompiledCriteria, Criterion
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.roles.eligibility.domain.caveats import Caveats
from vouchline_workflows.screening.roles.eligibility.domain.chart import Chart
from vouchline_workflows.screening.roles.eligibility.domain.expiry import expiry_of
from vouchline_workflows.screening.roles.eligibility.domain.leads import MOST_LEADS
from vouchline_workflows.screening.roles.eligibility.domain.logic import Answer, Lean
from vouchline_workflows.screening.roles.eligibility.domain.signs import signs_in
from vouchline_workflows.screening.roles.eligibility.domain.unread import UnreadParts


def assess_criteria(
    criteria: Sequence[Criterion], facts: PatientFacts, terms: Terms
) -> tuple[Verdict, ...]:
    chart = Chart(facts, terms)
    unread = UnreadParts(chart, facts, terms)
    caveats = Caveats(facts, terms)
    return tuple(_minding(unread, caveats, criterion, chart) for criterion in criteria)


def assess_trial(
    trial: Trial,
    compiled: CompiledCriteria,
    facts: PatientFacts,
    terms: Terms,
    retrieved_because: Sequence[str] = (),
) -> Candidate:
    criteria = (*compiled.criteria, ALIVE) if facts.death else compiled.criteria
    verdicts = tuple(
        verdict.model_copy(update={"expires": expiry_of(criterion, facts, terms)})
        if verdict.rules_out
        else verdict
        for criterion, verdict in zip(
            criteria, assess_criteria(criteria, facts, terms), strict=True
        )
    )
    return Candidate(
        trial_id=trial.trial_id,
        trial_version=compiled.trial_version,
        title=trial.title or trial.official_title,
        trial_status=trial.status,
        synthetic=trial.synthetic,
        recommendation=recommend(verdicts),
        retrieved_because=tuple(retrieved_because),
        criteria=verdicts,
        signs=signs_in(facts, compiled.target, verdicts, terms),
    )


def _minding(unread: UnreadParts, caveats: Caveats, criterion: Criterion, chart: Chart) -> Verdict:
    """A verdict names the unread parts only if it would be no obstacle without them."""
    rule = criterion.rule
    read = chart.answer(rule)
    on_what_was_read = _verdict(criterion, read, chart)
    if on_what_was_read.fails and (withheld := caveats.withholding(rule, read)):
        return _verdict(criterion, withheld, chart)
    answer = unread.answer(rule, rule, wanted=criterion.kind == "inclusion") if unread else read
    if answer == read:
        return on_what_was_read
    verdict = _verdict(criterion, answer, chart)
    if verdict.is_obstacle and not on_what_was_read.is_obstacle:
        return verdict.model_copy(update={"unread": answer.unread})
    return verdict


def _verdict(criterion: Criterion, answer: Answer, chart: Chart) -> Verdict:
    favourable = Lean.TRUE if criterion.kind == "inclusion" else Lean.FALSE
    is_presumed = answer.status == "unknown" and answer.lean in (favourable, Lean.VISIT)
    # A demand that is left to the visit stays there, whatever the chart says around it.
    is_presumed &= not answer.leads or (criterion.kind == "inclusion" and answer.lean is Lean.VISIT)
    leads = list(answer.leads)
    if answer.reason == "not_understood" and not is_presumed:
        leads += chart.leads.like(criterion.text)
    return Verdict(
        kind=criterion.kind,
        text=criterion.text,
        status=answer.status,
        reason=answer.reason,
        evidence=tuple(dict.fromkeys(answer.evidence)),
        leads=tuple({(e.source, e.path, e.span): e for e in leads}.values())[:MOST_LEADS],
        rule=describe(criterion.rule),
        cohort=criterion.cohort,
        presumed=is_presumed,
    )
