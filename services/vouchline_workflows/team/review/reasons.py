"""Says in words why work came back, or why it waits for a person."""

from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.views.team import Case, Report
from vouchline_shared.prose import some_of

_LISTED = 5


def why_sent_back(case: Case, by: str | None, attempt: int) -> str:
    finder = "The merge of all tasks" if by is None else f"The check of {by}"
    said = case.message or case.output.strip().rpartition("\n")[2][:300]
    if case.kind == "acceptance":
        said = f"`{case.command}` failed{': ' if said else '.'}{said}"
    return f"{finder} sent attempt {attempt} of {case.task} back. {said}"


def why_refused(report: Report, decision: ReviewDecision, attempt: int) -> str:
    said = f' They said: "{decision.comment}"' if decision.comment else ""
    return f"{decision.reviewer_name} refused attempt {attempt}. {why_in_doubt(report)}{said}"


def why_in_doubt(report: Report) -> str:
    case = report.doubt
    assert case is not None
    if case.kind == "no_tests":
        return f"`{case.command}` passed without running any test."
    if case.kind == "skipped_tests":
        return f"`{case.command}` passed with skipped tests. {case.message}"
    changes = [f"{e.path} ({e.purpose}, {e.how})" for e in report.changes or () if e.purpose]
    return (
        f"`{case.command}` fails with the base commit's tests, fixtures and configuration."
        f" It passes only with the changes to {some_of(changes, _LISTED)}."
    )
