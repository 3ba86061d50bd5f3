import asyncio
import contextlib
import json
import re
from uuid import uuid4

import pytest

from tests.support.data import REPOSITORY
from tests.support.records import TRIAL
from tests.support.stack import eventually

SUBJECT = "vouchline.request.screening.v1"


def request(request_id, **data):
    event = {"specversion": "1.0", "id": request_id, "source": "test", "data": data}
    return json.dumps(event | {"type": "vouchline.screening.requested.v1"}).encode()


@pytest.fixture
async def requester(stack):
    async with stack.nats("requester") as client:
        client.outcomes = await client.subscribe("vouchline.outcome.>")
        yield client


async def next_outcome(requester):
    return json.loads((await requester.outcomes.next_msg(timeout=60)).data)["data"]


async def test_a_requester_follows_its_run_to_the_end_without_patient_data(
    stack, requester, thread
):
    event = request("request-1", thread_id=thread, patient_id="synthetic-eligible", trials=[TRIAL])
    await requester.publish(SUBJECT, event)
    outcomes = [await next_outcome(requester), await next_outcome(requester)]
    stack.resume(thread, approved=True)
    while outcomes[-1]["status"] != "approved":
        outcomes.append(await next_outcome(requester))

    statuses = ["accepted", "paused_for_human_review", "approved"]
    assert list(dict.fromkeys(each["status"] for each in outcomes)) == statuses
    assert outcomes[0] == {"request_id": "request-1", "status": "accepted", "code": None}
    last = await requester.request(
        "$JS.API.DIRECT.GET.VOUCHLINE_OUTCOMES.vouchline.outcome.request-1", b""
    )
    assert json.loads(last.data)["data"]["status"] == "approved"


async def test_a_request_is_accepted_only_once_it_is_committed(stack, requester, thread):
    event = request(thread, patient_id="synthetic-eligible", trials=[TRIAL])
    latest = f"$JS.API.DIRECT.GET.VOUCHLINE_OUTCOMES.vouchline.outcome.{thread}"
    count = "SELECT count(*) FROM review.requests"
    waits = "SELECT count(*) FROM pg_locks WHERE relation = $1::text::regclass AND NOT granted"
    outcomes = await requester.subscribe(f"vouchline.outcome.{thread}")
    async with stack.database("admin") as connection:
        async with connection.transaction(), asyncio.timeout(60):
            await connection.execute("LOCK review.requests IN SHARE MODE")
            before = await connection.fetchval(count)
            await requester.jetstream().publish(SUBJECT, event)
            while not await connection.fetchval(waits, "review.requests"):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            assert (await requester.request(latest, b"")).data == b""
            assert outcomes.pending_msgs == 0
        first = await outcomes.next_msg(timeout=60)
        assert json.loads(first.data)["data"]["status"] == "accepted"
        assert await connection.fetchval(count) > before


async def test_the_manuals_requester_sends_a_lost_request_again(stack, requester, thread):
    manual = (REPOSITORY / "docs/reference/api.md").read_text()
    names = {"json": json, "contextlib": contextlib}
    exec(re.search(r"async def submit[^`]+", manual)[0], names)
    event = json.loads(request(thread, patient_id="synthetic-eligible", trials=[TRIAL]))
    publish = requester.publish

    async def lose_one(*_):
        requester.publish = publish

    requester.publish = lose_one
    async with asyncio.timeout(60):
        assert (await names["submit"](requester, event, 0.5))["status"] == "accepted"
        # As after an outcome that was lost.
        stack.settled(thread)
        assert (await names["submit"](requester, event, 0.5))["status"] != "refused"
    assert len(stack.events(thread, "run.started")) == 1


def test_a_request_that_is_sent_again_starts_nothing_new(stack, thread):
    event = request("any id. * >", thread_id=thread, patient_id="synthetic-eligible").decode()
    for _ in range(2):
        assert "paused_for_human_review" in stack.run("request", stdin=event).stdout
    assert len(stack.events(thread, "run.started")) == 1


@pytest.mark.parametrize(
    ("subject", "event", "code"),
    [
        (SUBJECT, b"Roe-Jane is no JSON", "invalid_request"),
        (SUBJECT, b'["Roe-Jane"]', "invalid_request"),
        (SUBJECT, b'{"traceparent": ["Roe-Jane"], "id": 1}', "invalid_request"),
        (SUBJECT, request("r2", thread_id="Roe-Jane"), "invalid_request"),
        (SUBJECT, request("r3", patient_id="Roe-Jane"), "unknown_patient"),
        ("vouchline.request.Roe-Jane", request("r4"), "unknown_subject"),
    ],
)
async def test_a_refused_request_leaves_only_a_code_in_the_log(
    stack, collector, requester, subject, event, code
):
    trace_id = uuid4().hex
    headers = dict.fromkeys(("Status", "baggage", "tracestate", "correlation_id"), "Roe-Jane")
    await requester.publish(
        subject, event, headers=headers | {"traceparent": f"00-{trace_id}-00f067aa0ba902b7-01"}
    )

    outcome = await next_outcome(requester)

    assert (outcome["status"], outcome["code"]) == ("refused", code)
    assert stack.events(name="request.refused")[-1]["data"] == {"code": code}
    assert "Roe-Jane" not in json.dumps(stack.events())
    spans = [span for _, span in eventually(lambda: collector.spans(trace_id))]
    assert code in [span.status.message for span in spans]
    assert "Roe-Jane" not in f"{spans}{(stack.home.path / 'logs/review.log').read_text()}"
