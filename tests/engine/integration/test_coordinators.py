"""A coordinator decides from memory only as long as the database agrees with it."""

import pytest

from tests.support.engine import outputs_of
from vouchline_contracts import events
from vouchline_contracts.workflows import Step, Workflow
from vouchline_services.coordinator.batch import Incoming
from vouchline_services.coordinator.commit import Committer
from vouchline_shared.bus import new_message

FIRST = Step(name="first", role="intake", delivers=("record",))
GRAPH = Workflow(name="pair", steps=(FIRST, Step(name="second", role="intake", needs=("first",))))
REQUEST = events.RunRequested(workflow=GRAPH, inputs={}, requester="t1")


@pytest.fixture
async def tables(stack):
    """Copies, so that the stack's own coordinator sends none of this."""
    async with stack.database("admin") as connection:
        for name in ("runs", "inbox", "outbox"):
            await connection.execute(
                f"CREATE TEMP TABLE {name} (LIKE coordinator.{name} INCLUDING ALL)"
            )
        yield connection


def said(role, report):
    return [Incoming.of(new_message(role, report, subject="r1"))]


def result(salt=0):
    return said(
        "intake", events.StepCompleted(step="first", attempt=1, outputs=outputs_of(FIRST, salt))
    )


async def test_what_another_coordinator_accepted_is_not_overwritten_from_memory(tables):
    one, other = Committer(tables), Committer(tables)
    await one.take_in(said("review", REQUEST))
    await other.take_in(result(salt=1))

    late = await one.take_in(result(salt=2))

    assert [each.reason for each in late.decisions] == ["conflicting_result"]
    assert late.changed_runs["r1"].steps["first"].outputs == outputs_of(FIRST, 1)


async def test_a_report_that_memory_takes_for_a_repeat_is_judged_by_the_database(tables):
    one, other = Committer(tables), Committer(tables)
    await one.take_in(said("review", REQUEST))
    await one.take_in(
        said("intake", events.StepFailed(step="first", attempt=1, code="down", retryable=False))
    )
    await other.take_in(said("review", events.RetryRequested(requester="t1")))

    again = await one.take_in(
        said("intake", events.StepFailed(step="first", attempt=1, code="down"))
    )

    assert [each.reason for each in again.decisions] == ["stale_attempt"]


async def test_a_redelivered_message_decides_nothing(tables):
    coordinator, alive = (
        Committer(tables),
        said("intake", events.StepAlive(step="first", attempt=1)),
    )
    request = said("review", REQUEST)
    for message in (request, alive):
        assert (await coordinator.take_in(message)).decisions

    assert (await coordinator.take_in(alive)).decisions == []
    assert (await Committer(tables).take_in(request)).decisions == []


async def test_a_row_that_was_lost_meanwhile_is_written_again(tables):
    coordinator = Committer(tables)
    await coordinator.take_in(said("review", REQUEST))
    await tables.execute("DELETE FROM runs")

    await coordinator.take_in(result())

    assert await tables.fetchval("SELECT version FROM runs") == 4
