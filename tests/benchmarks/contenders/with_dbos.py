"""DBOS. The pause is an event that the workflow sets, and a message that it waits for."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

import uvloop
from dbos import DBOS, SetWorkflowID

from tests.benchmarks.contenders.rounds import STEPS_BEFORE_THE_PAUSE, stepped, take_orders

PATIENCE_SECONDS = 600


@DBOS.step()
async def step(content):
    return stepped(content)


@DBOS.workflow()
async def workflow(content):
    for _ in range(STEPS_BEFORE_THE_PAUSE):
        content = await step(content)
    await DBOS.set_event_async("paused", True)
    approved = await DBOS.recv_async("decision", PATIENCE_SECONDS)
    await step(content)
    return approved


async def start(name, content):
    with SetWorkflowID(name):
        handle = await DBOS.start_workflow_async(workflow, content)
    assert await DBOS.get_event_async(name, "paused", PATIENCE_SECONDS)
    return handle


async def resume(handle):
    await DBOS.send_async(handle.workflow_id, True, "decision")
    assert await handle.get_result()


async def main():
    # So that waiting workflows can't use up the threads that its database calls run in.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(200))
    settings = {"system_database_url": os.environ["PEER_DATABASE"], "log_level": "ERROR"}
    DBOS(config={"name": "bench"} | settings)
    DBOS.launch()
    await take_orders(start, resume)
    DBOS.destroy()


uvloop.run(main())
