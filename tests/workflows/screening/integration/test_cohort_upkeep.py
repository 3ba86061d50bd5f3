"""Screening goes on after the stack was stopped or pruned."""

from uuid import uuid4

import pytest

from tests.support.stack import eventually
from tests.workflows.screening.integration.test_cohorts import (
    AS_OF,
    cohort,
    new_trial,
    queue,
    record,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def trial(spare_stack):
    return new_trial(spare_stack)


def test_a_cohort_goes_on_after_the_stack_was_stopped(spare_stack, trial):
    stack = spare_stack
    stack.import_patients(*({"bundle": record(f"many-{n}", 8)} for n in range(70)))
    with stack.frozen("verifier"):
        started = stack.http("POST", "/v1/cohorts", {"trial": trial, "as_of": AS_OF}).json()
        eventually(lambda: queue(stack, trial, shelf="all"))
        stack.process("review").kill()
    stack.run("down")
    stack.up()
    found = cohort(stack, trial)
    assert (found["cohort_id"], found["unassessed"]) == (started["cohort_id"], 0)
    assert len(found["patients"]) == len({each["patient_id"] for each in found["patients"]})
    assert found["by_name"].keys() >= {f"many-{n}" for n in range(70)}
    assert stack.json("audit", "verify")["ok"]
    stack.run("cohorts", found["cohort_id"], "--close")


def test_a_referred_patient_is_followed_after_the_run_was_pruned(spare_stack, trial):
    stack = spare_stack
    name = uuid4().hex
    (patient_id,) = stack.import_patients({"bundle": record(name, 8)})
    thread = stack.screen(patient_id=patient_id, trials=[trial], as_of=AS_OF)["thread_id"]
    assert stack.resume(thread, approved=True).json()["referrals"]
    stack.run("prune", "--run-days", 0)
    assert stack.http("GET", f"/v1/workflows/{thread}").status_code == 410
    stack.import_patients({"bundle": record(name, 12)})
    eventually(lambda: queue(stack, trial, recommendation="not_eligible") == [name])
