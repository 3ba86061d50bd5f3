"""One stack's data through a rebuild, an erasure, a backup, a restore and pruning, in order."""

import asyncio

import pytest

from tests.support.records import bundle, study
from tests.support.stack import Stack, eventually
from vouchline_contracts.topology import PATIENT_DATA_KEY

pytestmark = pytest.mark.slow

TRIAL = "NCT94000001"
TERMS = "concept,synonym\r\nasthma,Quorble syndrome\r\n"


def runs_of(stack, *threads):
    return [stack.http("GET", f"/v1/workflows/{thread}").json() for thread in threads]


def work_done(stack):
    return [(e["subject"], e["data"]["step"]) for e in stack.events(name="step.completed")]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("first"))
    (terms := tmp_path_factory.mktemp("terms") / "our wörds.csv").write_text(TERMS)
    stack.run("terms", "add", terms)
    with stack.running():
        stack.import_items("trials", study(TRIAL, "Type 2 diabetes"))
        stack.kept, stack.erased = stack.import_patients({"bundle": bundle()}, {"bundle": bundle()})
        for thread in ("approved", "paused"):
            stack.screen(thread_id=thread, patient_id=stack.kept)
        stack.screen(thread_id="of-erased", patient_id=stack.erased)
        stack.resume("approved", approved=True)
        yield stack


async def test_a_rebuild_recreates_the_same_state_and_causes_nothing(first):
    async with first.database("admin") as connection:

        async def tables():
            runs = "SELECT run_id, version, status, state, wake_at FROM coordinator.runs ORDER BY 1"
            inbox = "SELECT * FROM coordinator.inbox ORDER BY 1, 2"
            return await connection.fetch(runs), await connection.fetch(inbox)

        events, before = first.events(), await tables()
        await connection.execute("TRUNCATE coordinator.runs, coordinator.inbox")

        assert first.json("rebuild") == {"runs": 5, "changed": 5, "incomplete": []}

        assert await tables() == before
    assert [e["audithash"] for e in first.events()] == [e["audithash"] for e in events]


async def add_the_key_of_restricted_studies(stack):
    async with stack.database("admin") as connection:
        await connection.execute("INSERT INTO store.keys VALUES ($1, '')", PATIENT_DATA_KEY)


@pytest.fixture(scope="module")
def backups(first, tmp_path_factory):
    """The data from before the erasure, with work under way, and the keys from after it."""
    folder = tmp_path_factory.mktemp("backups")
    asyncio.run(add_the_key_of_restricted_studies(first))
    with first.frozen("verifier"):
        first.http("POST", "/v1/screenings", {"thread_id": "under-way", "patient_id": first.kept})
        eventually(lambda: len(first.events("under-way", "attempt.assigned")) == 4)
        first.run("backup", folder / "old", "--keys", folder / "old-keys")
    first.settled("under-way")
    first.run("patients", "erase", first.erased)
    first.run("backup", folder / "new", "--keys", folder / "new-keys")
    return folder


async def test_an_erased_patient_is_unreadable_and_the_chain_still_holds(first, backups):
    assert first.http("GET", "/v1/workflows/of-erased").status_code == 410
    assert first.http("POST", "/v1/screenings", {"patient_id": first.erased}).status_code == 422
    assert "The run was cancelled" in first.run("explain", "of-erased").stdout
    assert first.json("audit", "verify")["ok"]
    async with first.database("admin") as connection:
        owners = (
            "SELECT coalesce(belongs_to, id) FROM store.keys JOIN store.artifacts ON id = key_id"
        )
        assert {row[0] for row in await connection.fetch(owners)} == {first.kept}


def test_a_backup_that_cannot_work_is_refused_with_its_cause(first, backups, tmp_path):
    def refusal(stack, data, keys):
        return stack.run("restore", backups / data, "--keys", backups / keys, status=2).stderr

    new = Stack(tmp_path / "home")
    (backups / "cut").write_bytes((backups / "new").read_bytes()[:-100])
    assert "is older than" in refusal(new, "new", "old-keys")
    assert "holds the data, not the keys" in refusal(new, "new", "new")
    assert "can't be read" in refusal(new, "cut", "new-keys")
    assert "new home" in refusal(first, "new", "new-keys")
    (other := tmp_path / "other.csv").write_text(TERMS)
    new.run("terms", "add", other)
    assert "terms that the backup doesn't: other.csv" in refusal(new, "new", "new-keys")


@pytest.fixture(scope="module")
def second(first, backups, tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("second"))
    stack.before = runs_of(first, "approved", "paused")
    first.run("down")
    stack.run("restore", backups / "old", "--keys", backups / "new-keys")
    with stack.running():
        yield stack


def test_a_restored_stack_goes_on_where_it_was_and_repeats_nothing(second):
    assert runs_of(second, "approved", "paused") == second.before
    assert second.settled("under-way")["status"] == "paused_for_human_review"
    assert second.resume("under-way", approved=False).json()["status"] == "rejected"
    assert second.http("GET", "/v1/workflows/of-erased").status_code == 410
    assert len(work_done(second)) == len(set(work_done(second)))
    assert second.json("audit", "verify")["ok"]


def test_a_restored_stack_has_the_sites_terms(first, second):
    assert second.json("terms", "show") == first.json("terms", "show")
    assert second.json("terms", "show")["files"] == ["our wörds.csv"]
    assert second.settled("paused")["outdated"] is None


async def test_the_key_that_marks_restricted_studies_is_restored(second):
    async with second.database("admin") as connection:
        assert await connection.fetch("SELECT id FROM store.keys WHERE id = $1", PATIENT_DATA_KEY)


async def test_the_log_stream_is_restored_from_the_audit(second):
    audited = len(second.events(whole=True))
    async with second.nats("admin") as client:
        stream = await client.jetstream().stream_info("VOUCHLINE_LOG")
    assert stream.state.messages == audited


def test_run_state_and_the_audit_are_pruned_apart(second, first):
    assert second.json("prune", "--run-days", 1, "--audit-days", 1) == {"runs": 0, "events": 0}
    assert second.json("prune", "--run-days", 0) == {"runs": 4, "events": 0}
    assert second.http("GET", "/v1/workflows/approved").status_code == 410
    again = {"thread_id": "approved", "patient_id": first.kept}
    assert second.http("POST", "/v1/screenings", again).status_code == 410
    assert "Owner approved it" in second.run("explain", "approved").stdout
    assert len(second.log_entries("approved")) == 1

    assert second.json("prune", "--audit-days", 0)["events"] > 0

    assert "have been pruned" in second.run("audit", "search", "--until", "2020-01-01").stderr
    assert second.json("audit", "verify")["ok"]
    assert second.json("rebuild") == {"runs": 2, "changed": 0, "incomplete": []}
    assert second.resume("paused", approved=True).json()["status"] == "approved"


async def test_rows_cut_off_the_end_stay_noticed_when_the_chain_grows_again(second, first):
    second.events()
    async with second.database("admin") as connection:
        cut_from = await connection.fetchval("SELECT max(first) FROM audit.checkpoints")
        await connection.execute(
            "SET session_replication_role = replica;"
            f"DELETE FROM audit.events WHERE position >= {cut_from};"
            f"DELETE FROM audit.checkpoints WHERE first >= {cut_from}"
        )
    assert second.json("audit", "verify", status=1)["first_bad"] == cut_from
    second.process("audit").kill()
    second.screen(patient_id=first.kept)
    second.wait_until_ready()
    verdict = second.json("audit", "verify", status=1)
    assert (verdict["first_bad"], verdict["fault"]) == (cut_from, "missing")
