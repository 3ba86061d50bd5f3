import json

import asyncpg
import pytest

from vouchline_contracts.envelope import decode
from vouchline_contracts.runs import Run
from vouchline_services.coordinator.domain import evolve


async def test_the_exported_decisions_fold_to_the_coordinators_state(stack, start, thread):
    run_id = start("eligible", simulate_transient_failure=True)["run_id"]
    stack.resume(thread, approved=True)

    events = [decode(line) for line in stack.run("audit", "export", thread).stdout.splitlines()]

    folded = None
    for event in sorted((e for e in events if e.runversion), key=lambda e: e.runversion):
        folded = evolve(run_id, folded, event.data)
    async with stack.database("review") as connection:
        state = await connection.fetchval(
            "SELECT state FROM coordinator.runs_v1 WHERE run_id = $1", run_id
        )
    assert folded == Run.model_validate_json(state)
    assert {event.subject for event in events} == {run_id}
    assert {event.causeid for event in events} - {None} <= {event.id for event in events}


def test_the_audit_holds_the_tool_calls_of_each_step(stack, start, thread):
    start("eligible")
    stack.resume(thread, approved=True)
    used = {t["tool"] for e in stack.events(thread, "step.completed") for t in e["data"]["tools"]}
    assert used >= {"read_record", "search_trials", "append_screening_log"}


async def test_even_the_administrator_cannot_change_a_row_by_accident(stack):
    async with stack.database("admin") as connection:
        with pytest.raises(asyncpg.RaiseError, match="append-only"):
            await connection.execute("TRUNCATE audit.events")


@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE audit.events SET body = body || ' ' WHERE position = 5",
        "UPDATE audit.events SET run_id = 'hidden' WHERE position = 5",
        "UPDATE audit.events SET logged_at = now() WHERE position = 5",
        "DELETE FROM audit.events WHERE position = 5",
    ],
)
async def test_tampering_is_found_and_named(stack, tampering):
    async with stack.database("admin") as connection:
        await connection.execute(
            "SET session_replication_role = replica;"
            "CREATE TEMPORARY TABLE kept AS SELECT * FROM audit.events WHERE position = 5"
        )
        try:
            await connection.execute(tampering)
            verdict = stack.json("audit", "verify", status=1)
        finally:
            await connection.execute(
                "DELETE FROM audit.events WHERE position = 5;"
                "INSERT INTO audit.events SELECT * FROM kept"
            )
    assert (verdict["ok"], verdict["first_bad"]) == (False, 5)
    assert stack.http("GET", "/v1/audit/verification").json()["ok"]


async def test_the_audit_has_every_message_of_the_stream(stack, start):
    start("eligible")
    positions = [each["auditposition"] for each in stack.events()]
    async with stack.nats("admin") as client:
        jetstream = client.jetstream()
        stored = (await jetstream.stream_info("VOUCHLINE_LOG")).state.messages
        messages = [await jetstream.get_msg("VOUCHLINE_LOG", n + 1) for n in range(stored)]
    assert positions == list(range(1, len({(m.subject, m.data) for m in messages}) + 1))
    assert json.loads(messages[0].data)["specversion"] == "1.0"
