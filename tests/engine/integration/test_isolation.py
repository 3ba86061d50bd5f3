"""Each check signs in with the role's real credentials."""

import json
from pathlib import Path

import asyncpg
import pytest

from tests.support.records import TRIAL, bundle
from tests.support.stack import eventually
from vouchline_shared.plugins import registry


@pytest.mark.parametrize(
    ("user", "subject"),
    [
        ("eligibility", "vouchline.log.coordinator.audit.run.finished.v1"),
        ("eligibility", "vouchline.log.review.coordinator.review.decided.v1"),
        ("requester", "vouchline.log.review.coordinator.run.requested.v1"),
        ("retrieval", "$JS.API.CONSUMER.MSG.NEXT.VOUCHLINE_LOG.intake"),
        ("retrieval", "$JS.API.CONSUMER.CREATE.VOUCHLINE_LOG"),
        ("audit", "$JS.API.STREAM.PURGE.VOUCHLINE_LOG"),
    ],
)
async def test_a_nats_user_stays_on_its_own_subjects(stack, user, subject):
    errors = []
    async with stack.nats(user, errors) as client:
        await client.publish(subject, b"{}")
        await client.subscribe("vouchline.log.>")
        await client.flush()
        await client.flush()
    assert [("violation" in each.lower()) for each in errors] == [True, True]


@pytest.mark.parametrize(
    "form",
    [
        "$JS.ACK.VOUCHLINE_LOG.{}.1.0.0.1700000000000000000.0",
        # As from NATS 2.14: with no domain, with one, and with a token that may be added.
        "$JS.ACK._.szMpdrwD.VOUCHLINE_LOG.{}.1.0.0.1700000000000000000.0",
        "$JS.ACK.hub.szMpdrwD.VOUCHLINE_LOG.{}.1.0.0.1700000000000000000.0.later",
    ],
)
async def test_a_role_acknowledges_for_its_own_consumers_alone(stack, form):
    errors = []
    async with stack.nats("retrieval", errors) as client:
        for consumer in ("retrieval", "retrieval_background", "intake"):
            await client.publish(form.format(consumer), b"+WPI")
        await client.flush()
        await client.flush()
    (refusal,) = errors
    assert form.format("intake").lower() in refusal.lower()


async def test_a_role_sees_only_the_artifact_kinds_that_it_needs(stack, start):
    start("eligible")

    async def visible_to(role):
        async with stack.database(role) as connection:
            return {row[0] for row in await connection.fetch("SELECT kind FROM store.artifacts")}

    assert await visible_to("retrieval") == {"search", "profile", "trial", "shortlist"}
    others = {"protocol_draft", "protocol_proposal", "corrections", "trial_sync"}
    assert await visible_to("catalog") - others == {"trial_upload", "trial", "criteria", "receipts"}
    assert "record" in await visible_to("verifier")


@pytest.mark.parametrize(
    ("role", "statement"),
    [
        ("coordinator", "SELECT FROM store.artifacts"),
        ("catalog", "SELECT FROM store.keys"),
        ("retrieval", "SELECT FROM intake.patients"),
        ("review", "UPDATE coordinator.runs_v1 SET status = 'approved'"),
        (
            "review",
            "INSERT INTO governance.screening_log VALUES ('r', 'p', 'approved', now(), 'e')",
        ),
        ("governance", "DELETE FROM governance.screening_log"),
        ("eligibility", "INSERT INTO store.artifacts VALUES ('d', 'verification', 1, NULL, '')"),
        ("eligibility", "UPDATE store.artifacts SET body = ''"),
        *((role, "UPDATE audit.events SET body = ''") for role in registry().services),
        ("audit", "DELETE FROM audit.events"),
    ],
)
async def test_a_role_cannot_touch_what_is_not_its_own(stack, role, statement):
    async with stack.database(role) as connection:
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            await connection.execute(statement)


async def test_planted_names_and_tokens_appear_in_no_event_span_log_or_table(stack, collector):
    planted = "Quillfeather"
    token = stack.token("reviewer")
    record = bundle(f"{planted}-1", name=[{"family": planted}])
    stack.http("POST", "/v1/imports/patients", {"items": [{"bundle": record}]})
    run = stack.screen(thread_id=f"{planted}-thread", bundle=record, trials=[TRIAL])
    assert stack.resume(run["thread_id"], token, approved=True, comment=planted).is_success
    eventually(lambda: collector.services(run["trace_id"]) >= {"governance", "audit"})

    places = {"events": json.dumps(stack.events()).encode(), "spans": b"".join(collector.received)}
    async with stack.database("admin") as connection:
        await connection.execute("CHECKPOINT")
    for folder in ("logs", "nats", "index", "postgres/data/base"):
        places |= files_under(stack.home.path / folder)

    for secret in (planted, token):
        assert [place for place, content in places.items() if secret.encode() in content] == []


def files_under(folder: Path):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
