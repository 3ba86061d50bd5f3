import json

import asyncpg
import pytest

from tests.support.stack import Stack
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
    positions = [each["auditposition"] for each in stack.events(whole=True)]
    async with stack.nats("admin") as client:
        jetstream = client.jetstream()
        stored = (await jetstream.stream_info("VOUCHLINE_LOG")).state.messages
        messages = [await jetstream.get_msg("VOUCHLINE_LOG", n + 1) for n in range(stored)]
    assert positions == list(range(1, len({(m.subject, m.data) for m in messages}) + 1))
    assert json.loads(messages[0].data)["specversion"] == "1.0"


def test_an_export_verifies_offline_and_a_changed_one_does_not(stack, start, tmp_path):
    start("eligible")
    lines = stack.run("audit", "export").stdout.splitlines(keepends=True)
    offline = Stack(tmp_path / "no-stack")

    def verdict(lines, status):
        (tmp_path / "export.jsonl").write_text("".join(lines), "utf-16", newline="\r\n")
        key = stack.home.credentials.audit_public_key
        return offline.json(
            "audit", "verify", tmp_path / "export.jsonl", "--key", key, status=status
        )

    assert verdict(lines, 0).items() >= {"events": len(lines), "anchored": True}.items()
    lines[6] = lines[6].replace('"source":"vouchline/', '"source":"other/')
    assert verdict(lines, 1)["first_bad"] == 7


def test_each_read_of_patient_data_is_audited(stack, start, thread):
    start("eligible")
    made = stack.http("POST", "/v1/tokens", {"name": "Night shift", "role": "requester"}).json()
    for _ in range(2):
        stack.http("GET", f"/v1/workflows/{thread}", token=made["token"])
    reads = [each["data"] for each in stack.events(thread, "patient_data.read")]
    read = {"reader": made["id"], "what": "run", "patients": ["synthetic-eligible"]}
    assert reads[-2:] == [read, read]
