"""An effect that may have happened is not repeated until a person says that it didn't."""

import asyncio

import pytest

from vouchline_sdk import Artifact, Grants, Plugin, Role
from vouchline_sdk.models import Model, Step, Tool, Workflow
from vouchline_sdk.roles import Done, work
from vouchline_sdk.testing import Harness


class Order(Model):
    text: str = ""


SEND = Tool(
    name="send",
    description="Sends an order.",
    input=Order,
    output=Order,
    permission="orders:send",
    risk="high",
    timeout_seconds=0.01,
    side_effect=True,
    needs="approval",
)


class Receiver:
    """Fails as it is told to, once, and counts the calls."""

    def __init__(self, failure):
        self.failure, self.calls = failure, 0

    async def receive(self, order):
        self.calls += 1
        failure, self.failure = self.failure, None
        if failure is TimeoutError:
            await asyncio.Event().wait()
        if failure:
            raise failure
        return order

    async def send(self, attempt):
        order, bound = await attempt.read(Order), {"review_id": attempt.last_review}
        await attempt.tools.call(SEND, self.receive, order, idempotency_key="key", **bound)
        return Done()

    async def serve(self, service):
        await work(service, {"send": self.send})

    def harness(self):
        role = Role(name="sender", serve=self.serve, reads=("order",), permissions=("orders:send",))
        grants = {"review": Grants(writes=("order",))}
        kinds = {"order": Artifact(Order)}
        return Harness(Plugin(name="orders", roles=(role,), artifacts=kinds, grants=grants))


async def approved(harness, **options):
    person = {"role": "review", "human": True, "delivers": ("decision",)}
    send = {"role": "sender", "reads": ("order",), "side_effect": True} | options
    steps = (
        Step(name="first", **person),
        Step(name="second", needs=("first",), **person),
        Step(name="send", needs=("second",), **send),
    )
    run = await harness.start(Workflow(name="orders", steps=steps), Order())
    return await harness.decide(await harness.decide(run, approved=True), approved=True)


@pytest.mark.parametrize("failure", [TimeoutError, ConnectionResetError, RuntimeError])
@pytest.mark.parametrize(("delivered", "calls"), [(True, 1), (False, 2)])
async def test_an_unknown_effect_waits_for_a_persons_word(failure, delivered, calls):
    receiver = Receiver(failure)
    async with receiver.harness() as harness:
        run = await approved(harness)
        assert (run.status, run.steps["send"].status, receiver.calls) == ("failed", "unknown", 1)
        run = await harness.retry(run, delivered=delivered)
    assert (run.status, receiver.calls) == ("approved", calls)


async def test_a_handler_that_ignores_that_word_is_refused_the_tool():
    receiver = Receiver(TimeoutError)
    async with receiver.harness() as harness:
        run = await harness.retry(await approved(harness, delivers=("order",)), delivered=True)
    assert (run.steps["send"].failure, receiver.calls) == ("tool_refused", 1)


@pytest.mark.parametrize(
    ("failure", "idempotent"), [(ConnectionRefusedError, False), (TimeoutError, True)]
)
async def test_what_is_safe_is_tried_again_unasked(failure, idempotent):
    receiver = Receiver(failure)
    async with receiver.harness() as harness:
        run = await approved(harness, idempotent=idempotent)
    assert (run.status, receiver.calls) == ("approved", 2)
