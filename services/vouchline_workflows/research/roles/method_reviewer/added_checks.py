"""Runs the checks that packages add. One that can't run never passes."""

from collections.abc import Callable, Iterable, Sequence

from vouchline_contracts.views.research import Finding, GateName
from vouchline_shared.research.frames import Study
from vouchline_workflows.research.models.artifacts import GATES
from vouchline_workflows.research.roles.method_reviewer.domain.findings import (
    CheckResults,
    blocked,
    findings,
)
from vouchline_workflows.research.study import registry

_STEPS: dict[GateName, str] = {"data": "prepare", "method": "design", "conclusion": "analyse"}


def added_findings(
    gate: GateName, lines: Sequence[str], study: Callable[[], Study]
) -> list[Finding]:
    found = []
    for line in (each for each in lines if not registry.built_in(each)):
        try:
            check = registry.load("checks", line)
            own_gate = getattr(check, "gate", "conclusion")
            if own_gate not in GATES:
                raise ValueError(f"its gate should be one of {', '.join(GATES)}")
            if own_gate != gate:
                continue
            said = [*_problems(check(study()))]
        except Exception as error:
            said = [blocked(f"This check could not run: {error!r:.300}")]
        found += findings(line, _STEPS[gate], said, "It passed.")
    return found


def _problems(answer: object) -> CheckResults:
    if isinstance(answer, str):
        answer = [answer]
    if answer is not None and not isinstance(answer, Iterable):
        raise TypeError("a check gives messages, one for each problem")
    return (blocked(str(each)) for each in answer or ())
