"""The evidence that a patient fits a trial: it orders patients, and sways their trials."""

from collections.abc import Sequence

from vouchline_contracts.views.assessments import Candidate, Verdict
from vouchline_contracts.views.targets import SignKind

# None is a trial without a target.
_GROUPS: dict[SignKind | None, int] = {
    **{"diagnosis": 1, "past": 2, "inclusion": 2, "result": 3, "related": 3, "treatment": 3},
    **{"lead": 4, None: 5, "unread": 6, "none": 7},
}
_RULED_OUT = 8


def rank_of(candidate: Candidate) -> int:
    """Lower is better. What is merely open counts for nothing, so sharing it moves nobody."""
    verdicts = [each.as_reviewed() for each in candidate.criteria]
    group, is_candidate = _GROUPS[candidate.weakest_sign], candidate.outcome == "candidate"
    if _has_the_first(candidate):
        group = min(group, _GROUPS["unread"])
    if candidate.outcome == "not_eligible":
        against = 99 if candidate.has_died else min(sum(each.rules_out for each in verdicts), 98)
        return _RULED_OUT * 10**7 + against * 1000 + group
    doubts = [each for each in verdicts if each.is_obstacle]
    leads = sum(
        1 if _is_hopeful(each) else -1 for each in doubts if each.has_own_leads or each.evidence
    )
    return (
        (0 if is_candidate and group < _GROUPS[None] else group) * 10**7
        + (not is_candidate) * 10**6
        + (99 - min(len(_clinical_inclusions_met(verdicts)), 99)) * 10**4
        + (50 - max(-49, min(leads, 49))) * 100
        + max((each.staleness for each in candidate.signs), default=0)
    )


def best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=rank_of)


def has_no_sign(candidate: Candidate) -> bool:
    """Whoever has a trial's first disease stays in view, since the second may be undiagnosed."""
    is_lacking = candidate.weakest_sign == "none" and not _has_the_first(candidate)
    return is_lacking and candidate.outcome == "needs_information"


def why_listed(candidate: Candidate) -> str:
    """In a line, which quotes nothing from the record."""
    inclusions = [v.as_reviewed() for v in candidate.criteria if v.kind == "inclusion"]
    met = sum(each.passes for each in inclusions)
    leads = sum(each.is_obstacle and each.has_own_leads for each in inclusions)
    counts = f"Meets {met} of {len(inclusions)} inclusion{'s' * (len(inclusions) != 1)}"
    counts += f", with leads for {leads} more" * bool(leads)
    return ". ".join([*(each.in_english for each in candidate.signs), counts]) + "."


def _has_the_first(candidate: Candidate) -> bool:
    return any(each.kind in ("diagnosis", "past") for each in candidate.signs[:1])


def _is_hopeful(verdict: Verdict) -> bool:
    """A lead on an exclusion speaks against the patient."""
    return verdict.kind == "inclusion" and not verdict.fails


def _clinical_inclusions_met(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Age and sex would favour the trial that spells them out."""
    return [
        each
        for each in verdicts
        if each.kind == "inclusion" and each.passes
        if not each.evidence or any(cited.label not in ("Age", "Sex") for cited in each.evidence)
    ]
