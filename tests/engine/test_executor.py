import asyncio
from dataclasses import replace

import pytest

from vouchline_contracts.tools import READ_ARTIFACTS, Digests, Documents
from vouchline_shared.work.executor import Executor
from vouchline_shared.work.failures import StepFailure, ToolRefused

NOTHING = Digests(digests=())
WRITE = replace(READ_ARTIFACTS, side_effect=True, needs="approval")
IN_ORDER = {"idempotency_key": "r1", "review_id": "yes"}


class Handler:
    def __init__(self, hangs=0):
        self.calls, self.hangs = 0, hangs

    async def __call__(self, arguments):
        self.calls += 1
        if self.calls <= self.hangs:
            await asyncio.Event().wait()
        return Documents(documents=())


@pytest.fixture
def executor():
    return Executor("governance", {"yes": True, "no": False})


@pytest.mark.parametrize(
    ("tool", "arguments", "options", "reason"),
    [
        (replace(WRITE, roles=("intake",)), NOTHING, {}, "role_not_allowed"),
        (replace(WRITE, permission="record:read"), NOTHING, {}, "permission_missing"),
        (WRITE, {"digests": [], "role": "admin"}, {}, "invalid_input"),
        (WRITE, NOTHING, {"idempotency_key": None}, "idempotency_key_missing"),
        (WRITE, NOTHING, {"review_id": None}, "approval_missing"),
        (WRITE, NOTHING, {"review_id": "invented"}, "approval_missing"),
        (WRITE, NOTHING, {"review_id": "no"}, "approval_missing"),
        (replace(WRITE, max_calls=0), NOTHING, {}, "budget_spent"),
    ],
)
async def test_a_call_outside_its_manifest_never_reaches_the_handler(
    executor, tool, arguments, options, reason
):
    handler = Handler()
    with pytest.raises(ToolRefused):
        await executor.call(tool, handler, arguments, **IN_ORDER | options)
    assert handler.calls == 0
    assert [use.refusal for use in executor.uses] == [reason]


async def test_allowed_calls_are_counted(executor):
    for _ in range(2):
        await executor.call(WRITE, Handler(), NOTHING, **IN_ORDER)
    assert [(use.refusal, use.calls) for use in executor.uses] == [(None, 2)]


async def test_a_read_that_times_out_is_repeated_as_its_manifest_says(executor):
    handler = Handler(hangs=1)
    tool = replace(READ_ARTIFACTS, timeout_seconds=0.01, max_retries=1)
    assert await executor.call(tool, handler, NOTHING) == Documents(documents=())
    assert handler.calls == 2


async def test_a_write_that_times_out_is_unknown_and_not_repeated(executor):
    handler = Handler(hangs=1)
    tool = replace(WRITE, timeout_seconds=0.01, max_retries=3)
    with pytest.raises(StepFailure) as raised:
        await executor.call(tool, handler, NOTHING, **IN_ORDER)
    assert (raised.value.effect_unknown, handler.calls) == (True, 1)
