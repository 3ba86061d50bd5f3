"""How a check answers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from vouchline_contracts.runs import Gate
from vouchline_contracts.views.research import Finding


@dataclass(frozen=True)
class Said:
    status: Gate
    message: str


Answers = Iterator[Said]


def blocked(message: str) -> Said:
    return Said("blocked", message)


def doubted(message: str) -> Said:
    return Said("needs_review", message)


def noted(message: str) -> Said:
    return Said("passed", message)


def findings(check: str, step: str, answers: Iterable[Said], otherwise: str) -> list[Finding]:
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
