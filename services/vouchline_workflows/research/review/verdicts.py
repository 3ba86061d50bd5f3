"""What the audit is told of a judgement. Reasons and quotes are free text, and stay out."""

from collections.abc import Iterator, Sequence

from vouchline_contracts.events import Judged, LiteratureJudged
from vouchline_workflows.research.literature.judgements import (
    Call,
    OnPair,
    OnPassage,
    OnRecord,
    OnReport,
)

_OF_A_REPORT = {True: "report_excluded", False: "report_included", None: "report_described"}
# One request can judge more records than a message holds.
_PER_EVENT = 1000


def notices_of(
    calls: Sequence[Call], reviewer: str, *, resolves: bool = False
) -> Iterator[LiteratureJudged]:
    for start in range(0, len(calls), _PER_EVENT):
        judged = tuple(map(_judged, calls[start : start + _PER_EVENT]))
        yield LiteratureJudged(reviewer=reviewer, judged=judged, resolves=resolves)


def _judged(call: Call) -> Judged:
    match call:
        case OnPair():
            verdict = "merge" if call.same else "keep_apart"
            return Judged(records=(call.record, call.other), verdict=verdict)
        case OnRecord():
            return Judged(records=(call.record,), verdict=call.verdict)
        case OnReport():
            return Judged(records=(call.record,), verdict=_OF_A_REPORT[call.excluded])
        case OnPassage():
            return Judged(records=(call.record,), verdict=f"passage_{call.direction}")
