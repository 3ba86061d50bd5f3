"""What a list needs to know of an assessment. It holds no values and no text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from vouchline_contracts.api import Change
from vouchline_contracts.views.assessments import Candidate, Verdict, obstacles
from vouchline_contracts.views.protocols import wording
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.models.fit import has_no_sign, rank_of

# A verdict's letter.
PASSES, RULES_OUT, OPEN, PRESUMED = "PXOV"


@dataclass(frozen=True)
class Summary:
    recommendation: str | None = None
    verdicts: str | None = None
    # The criteria that rule the patient out, or if there are none, those that are open.
    obstacles: int | None = None
    first_obstacle: int | None = None
    one_away: bool = False
    # Lower is more promising.
    rank: int | None = None
    no_sign: bool = False


def summary_of(candidate: Candidate) -> Summary:
    verdicts = [verdict.as_reviewed() for verdict in candidate.criteria]
    letters = "".join(map(_letter, verdicts))
    in_the_way = [n for n, letter in enumerate(letters) if letter == RULES_OUT] or obstacles(
        verdicts
    )
    has_died = candidate.has_died and verdicts[-1].rules_out
    return Summary(
        recommendation=candidate.outcome,
        verdicts=letters,
        obstacles=len(in_the_way),
        first_obstacle=in_the_way[-1 if has_died else 0] if in_the_way else None,
        one_away=len(in_the_way) == 1 and not has_died,
        rank=rank_of(candidate),
        no_sign=has_no_sign(candidate),
    )


def finding_of(candidate: Candidate, protocol: str) -> str:
    """The same for two screenings between which a person has nothing new to decide."""
    return f"{protocol} {''.join(map(_letter, candidate.criteria))}" + "-" * has_no_sign(candidate)


def changes(before: Assessment, after: Assessment, plain: Mapping[str, str]) -> list[Change]:
    """For the trials that both assessed. `plain` has how quotes from HTML read."""
    earlier = {candidate.trial_id: candidate for candidate in before.candidates}
    return [
        change
        for candidate in after.candidates
        if candidate.trial_id in earlier
        for change in _changes(earlier[candidate.trial_id], candidate, plain)
    ]


def _letter(verdict: Verdict) -> str:
    if verdict.is_obstacle:
        return RULES_OUT if verdict.rules_out else OPEN
    return PASSES if verdict.passes else PRESUMED


def _changes(before: Candidate, after: Candidate, plain: Mapping[str, str]) -> Iterator[Change]:
    old, new = ({wording(v): v for v in each.criteria} for each in (before, after))
    for key in new | old:
        was, now = old.get(key), new.get(key)
        if was and now and _said(was) == _said(now):
            continue
        yield Change(
            trial_id=after.trial_id,
            text=key[1],
            before=was.status if was else None,
            after=now.status if now else None,
            quotes_before=_quotes(was, plain),
            quotes_after=_quotes(now, plain),
        )


def _said(verdict: Verdict) -> object:
    return verdict.status, verdict.reason, _quotes(verdict, {})


def _quotes(verdict: Verdict | None, plain: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(
        plain.get(each.quote, each.quote)
        + (f" ({each.effective_time[:10]})" if each.effective_time else "")
        for each in (verdict.evidence if verdict else ())
    )
