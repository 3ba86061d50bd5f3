"""A team's run, as callers see it."""

from vouchline_contracts.views.team import HandoffRecord, Ran


def state_of(task: HandoffRecord) -> str:
    """In a few words, for a person."""
    before = "outdated" if task.outdated else task.result
    if task.status == "running":
        return f"with {task.worker}"
    if task.status == "failed":
        return f"failed: {task.failure}"
    awaited = {
        "tasks": "waits for other tasks",
        "worker": f"waits for {task.role}",
        "answer": "waits for an answer",
        "verifier": "waits for verifier",
        "person": "waits for a person",
    }
    return ", ".join(filter(None, (before, awaited.get(task.waiting_for or "")))) or "not started"


def outcome_of(ran: Ran) -> str:
    """In a few words, for a person."""
    ended = "passed" if ran.exit_status == 0 else "failed"
    told = "it doesn't say how many tests ran"
    if ran.tests:
        told = f"{ran.tests.ran} test{'s' * (ran.tests.ran != 1)} ran, {ran.tests.skipped} skipped"
    return f"{ended}{' with the tests of the base commit' * ran.base_tests}; {told}"
