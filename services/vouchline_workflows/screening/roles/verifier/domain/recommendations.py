"""Checks a candidate as a whole: its criteria, and what it recommends."""

from collections.abc import Sequence
from typing import Literal

from vouchline_contracts.views.assessments import Recommendation, Verdict
from vouchline_contracts.views.rules import ALIVE, CompiledCriteria, Criterion


def criteria_judged(
    verdicts: Sequence[Verdict], compiled: CompiledCriteria
) -> tuple[Criterion, ...] | None:
    """The criterion of each verdict; None unless they are exactly the trial's."""
    judged = [(verdict.kind, verdict.text, verdict.cohort) for verdict in verdicts]
    for criteria in (compiled.criteria, (*compiled.criteria, ALIVE)):
        if judged == [(each.kind, each.text, each.cohort) for each in criteria]:
            return criteria
    return None


def due(verdicts: Sequence[Verdict]) -> Recommendation:
    if any(_effect(v) == "fails" and v.by == "rules" and v.cohort is None for v in verdicts):
        return "not_eligible"
    cohorts = {verdict.cohort for verdict in verdicts} - {None}
    held_up = {verdict.cohort for verdict in verdicts if _effect(verdict) != "clear"}
    if not verdicts or None in held_up or (cohorts and cohorts <= held_up):
        return "needs_information"
    return "candidate"


def _effect(verdict: Verdict) -> Literal["clear", "open", "fails"]:
    if verdict.status in ("met", "not_met"):
        return "clear" if (verdict.status == "met") == (verdict.kind == "inclusion") else "fails"
    return "clear" if verdict.presumed else "open"
