"""Orders assessed trials for the person who will read them from the top."""

from collections.abc import Sequence

from vouchline_contracts.views.assessments import Candidate
from vouchline_workflows.screening.models.fit import rank_of

# A place in an order is worth 1 / (_DAMPING + place), as in reciprocal rank fusion.
_DAMPING = 5
# What the order of evidence is worth beside retrieval's.
_SWAY = 0.25


def order_candidates(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Retrieval's order, adjusted by the evidence for a fit, and with ruled-out trials last.

    The evidence can't lead: it knows only the terminology's diseases, and it favours a trial for
    any old diagnosis over one for the problem that the patient came with.
    """
    ranks = [rank_of(each) for each in candidates]

    def worth(place: int) -> tuple[bool, float]:
        is_possible = candidates[place].recommendation != "not_eligible"
        # Equals all take the last of their places, since what many share sets none apart.
        by_evidence = sum(rank <= ranks[place] for rank in ranks) - 1
        return is_possible, 1 / (_DAMPING + place) + _SWAY / (_DAMPING + by_evidence)

    return [candidates[place] for place in sorted(range(len(candidates)), key=worth, reverse=True)]
