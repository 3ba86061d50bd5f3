"""Tells an OperationOutcome that reports missing data from one that only remarks."""

from vouchline_contracts.model import Json
from vouchline_shared.inputs.shapes import mappings

# Not `suppressed`: some servers add it to every answer, whether or not anything is held back.
_CUT_SHORT = ("incomplete", "too-costly", "timeout", "transient", "throttled", "exception")


def losses(outcome: Json) -> list[Json]:
    return [
        issue
        for issue in mappings(outcome.get("issue"))
        if issue.get("severity") in ("error", "fatal") or issue.get("code") in _CUT_SHORT
    ]
