"""How a check answers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from vouchline_contracts.runs import Gate
from vouchline_contracts.views.research import Finding


@dataclass(frozen=True)
class CheckResult:
    status: Gate
    message: str


CheckResults = Iterator[CheckResult]


def blocked(message: str) -> CheckResult:
    return CheckResult("blocked", message)


def doubted(message: str) -> CheckResult:
    return CheckResult("needs_review", message)


def noted(message: str) -> CheckResult:
    return CheckResult("passed", message)


def findings(
    check: str, step: str, answers: Iterable[CheckResult], otherwise: str
) -> list[Finding]:
    """A check that finds nothing says so too."""
    return [
        Finding(
            check=check,
            status=each.status,
            message=each.message,
            step=None if each.status == "passed" else step,
        )
        for each in dict.fromkeys(answers) or [noted(otherwise)]
    ]
