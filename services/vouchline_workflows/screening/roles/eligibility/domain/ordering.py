"""Orders assessed trials for the person who will read them from the top."""

from collections.abc import Sequence

from vouchline_contracts.views.assessments import Candidate, Verdict

# A place in retrieval's order is worth 1 / (_DAMPING + place), as in reciprocal rank fusion.
_DAMPING = 5
# How far the assessment can scale that worth, up or down.
_SWAY = 0.5


def order_candidates(candidates: Sequence[Candidate]) -> list[Candidate]:
    """More met and fewer open criteria first, and ruled-out trials last.

    The assessment moves a trial from its place in retrieval's order, but doesn't replace that
    order: a trial that asks only for an adult is met in full by most people, and relevant to few.
    """

    def worth(place: int) -> tuple[bool, float]:
        candidate = candidates[place]
        is_possible = candidate.recommendation != "not_eligible"
        return is_possible, (1 + _SWAY * _fit(candidate.criteria)) / (_DAMPING + place)

    return [candidates[place] for place in sorted(range(len(candidates)), key=worth, reverse=True)]


def _fit(verdicts: Sequence[Verdict]) -> float:
    """From -1, when nothing clinical passes, toward 1, when much does and nothing is open."""
    scores = [-1, *(_score(verdict) for verdict in verdicts if _tells_trials_apart(verdict))]
    return sum(scores) / len(scores)


def _tells_trials_apart(verdict: Verdict) -> bool:
    """Retrieval has already matched age and sex."""
    is_demographic = all(each.label in ("Age", "Sex") for each in verdict.evidence)
    return not (verdict.presumed or verdict.unread or (verdict.passes and is_demographic))


def _score(verdict: Verdict) -> float:
    if verdict.passes:
        return 1
    # The record has something on what this inclusion asks for, such as the disease but no stage.
    is_partly_met = verdict.kind == "inclusion" and verdict.evidence and not verdict.fails
    return 0 if is_partly_met else -1
