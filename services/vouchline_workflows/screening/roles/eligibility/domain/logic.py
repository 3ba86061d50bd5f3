"""Three-valued logic, with conflict, over answers that carry their evidence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain, zip_longest

from vouchline_contracts.views.assessments import CriterionStatus, UnknownReason
from vouchline_contracts.views.values import Evidence


class Lean(Enum):
    """What an unknown answer would be if the record's silence meant "no"."""

    TRUE = auto()
    FALSE = auto()
    VISIT = auto()
    OPEN = auto()


@dataclass(frozen=True, slots=True)
class Answer:
    status: CriterionStatus
    evidence: tuple[Evidence, ...] = ()
    reason: UnknownReason | None = None
    lean: Lean = Lean.OPEN
    leads: tuple[Evidence, ...] = ()
    # The positions of the unread parts that keep silence from counting.
    unread: tuple[int, ...] = ()


_LEANS: dict[UnknownReason, Lean] = {"no_record": Lean.FALSE, "needs_visit": Lean.VISIT}
_OPPOSITE_LEANS = {Lean.TRUE: Lean.FALSE, Lean.FALSE: Lean.TRUE}
_OPPOSITES: dict[CriterionStatus, CriterionStatus] = {"met": "not_met", "not_met": "met"}
# The first lean found among a conjunction's open parts is the conjunction's own.
_LEAN_ORDER = (Lean.FALSE, Lean.OPEN, Lean.VISIT, Lean.TRUE)
# What the reader can act on comes first.
_REASON_ORDER = ("stale", "ambiguous", "source_unavailable", "not_understood")


def unknown(
    reason: UnknownReason, looked_at: Sequence[Evidence] = (), unread: Sequence[Evidence] = ()
) -> Answer:
    """What fell short of proof and what wasn't read are leads. With one there is no silence."""
    reason = "ambiguous" if unread and reason == "no_record" else reason
    lean = _LEANS.get(reason, Lean.OPEN)
    return Answer("unknown", tuple(looked_at), reason, lean, (*looked_at, *unread))


def weigh(supporting: Sequence[Evidence], refuting: Sequence[Evidence]) -> Answer | None:
    """What the two sides establish, or None when both are empty."""
    if supporting and refuting:
        return Answer("conflict", (*supporting, *refuting))
    if supporting or refuting:
        return Answer("met" if supporting else "not_met", (*supporting, *refuting))
    return None


def agree(readings: Sequence[tuple[bool | None, Sequence[Evidence]]]) -> Answer:
    """Joins statements of one thing, each true, false or unclear, such as two values of a time."""
    cited = {
        holds: [item for reading, evidence in readings if reading is holds for item in evidence]
        for holds in (True, False, None)
    }
    return weigh(cited[True], cited[False]) or unknown("ambiguous", cited[None])


def negate(answer: Answer) -> Answer:
    return replace(
        answer,
        status=_OPPOSITES.get(answer.status, answer.status),
        lean=_OPPOSITE_LEANS.get(answer.lean, answer.lean),
    )


def all_of(answers: Sequence[Answer]) -> Answer:
    deciding: tuple[CriterionStatus, ...] = ("not_met", "conflict")
    for status in deciding:
        if found := [answer for answer in answers if answer.status == status]:
            return Answer(status, _cited(found))
    unsettled = [answer for answer in answers if answer.status == "unknown"]
    if not unsettled:
        return Answer("met", _cited(answers))
    telling = min(unsettled, key=_precedence)
    # Each part's best lead comes before any part's second.
    ranked = zip_longest(*(answer.leads for answer in unsettled))
    leads = tuple(filter(None, chain.from_iterable(ranked)))
    unread = tuple(sorted({place for answer in unsettled for place in answer.unread}))
    return replace(telling, evidence=_cited(answers), leads=leads, unread=unread)


def any_of(answers: Sequence[Answer]) -> Answer:
    return negate(all_of([negate(answer) for answer in answers]))


def _precedence(answer: Answer) -> tuple[int, int]:
    reason = _REASON_ORDER.index(answer.reason) if answer.reason in _REASON_ORDER else 0
    return _LEAN_ORDER.index(answer.lean), reason


def _cited(answers: Iterable[Answer]) -> tuple[Evidence, ...]:
    return tuple(item for answer in answers for item in answer.evidence)
