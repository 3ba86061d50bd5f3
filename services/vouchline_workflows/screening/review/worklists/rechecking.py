"""Whether a person's decision still stands once the patient has been screened again."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vouchline_contracts.views.assessments import Override, Verdict
from vouchline_contracts.views.protocols import Wording, wording
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.models.fit import has_no_sign

# A trial, a criterion's wording, and which of the criteria with that wording it is.
_Place = tuple[str, Wording, int]


def decision_stands(
    decided: Assessment,
    overrides: Sequence[Override],
    last: Assessment,
    now: Assessment,
    *,
    has_expired: bool = False,
) -> bool:
    """`last` is the latest assessment that the decision stood for, and may be `decided` itself.

    New data matters if any verdict changes. Time, new code and new terms change verdicts
    everywhere, so they matter only if an outcome does.
    """
    set_aside = {each.trial_id for each in last.candidates if has_no_sign(each)}
    if any(each.trial_id in set_aside and not has_no_sign(each) for each in now.candidates):
        return False
    if last.versions == now.versions and not has_expired:
        return _verdicts(last) == _verdicts(now)
    carried = carried_overrides(decided, overrides, now)
    return _outcomes(decided, overrides) == _outcomes(now, carried)


def carried_overrides(
    decided: Assessment, overrides: Sequence[Override], now: Assessment
) -> tuple[Override, ...]:
    """At their criteria's new positions, less those that the machine has newly contradicted."""
    by_position = {(each.trial_id, each.criterion): each for each in overrides}
    overridden = {
        place: (override, verdict.status)
        for place, position, verdict in _placed(decided)
        if (override := by_position.get((place[0], position)))
    }
    carried = []
    for place, position, verdict in _placed(now):
        override, seen = overridden.get(place, (None, None))
        # Clearing what wasn't read says nothing of a lead that has since been found.
        if override and override.presumed and verdict.is_obstacle and not verdict.unread:
            continue
        if override and verdict.status in (seen, override.status, "unknown"):
            carried.append(override.model_copy(update={"criterion": position}))
    return tuple(carried)


def _placed(assessment: Assessment) -> Iterator[tuple[_Place, int, Verdict]]:
    for candidate in assessment.candidates:
        seen: Counter[Wording] = Counter()
        for position, verdict in enumerate(candidate.criteria):
            seen[key := wording(verdict)] += 1
            yield (candidate.trial_id, key, seen[key]), position, verdict


def _verdicts(assessment: Assessment) -> dict[str, object]:
    return {
        each.trial_id: (
            each.trial_status,
            each.recommendation,
            [(wording(v), v.status, v.presumed) for v in each.criteria],
            [assessment.unread[part] for v in each.criteria for part in v.unread],
        )
        for each in assessment.candidates
    }


def _outcomes(assessment: Assessment, overrides: Sequence[Override]) -> dict[str, object]:
    """A search leaves out trials that rule the patient out, so absent and ruled out are alike."""
    reviewed = (each.with_overrides(overrides) for each in assessment.candidates)
    return {
        each.trial_id: (each.trial_status, each.outcome)
        for each in reviewed
        if each.outcome != "not_eligible"
    }
