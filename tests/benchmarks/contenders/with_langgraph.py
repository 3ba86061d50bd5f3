"""LangGraph on PostgreSQL. One saver takes a lock around each query, so there are several."""

import itertools
import os
from contextlib import AsyncExitStack
from typing import TypedDict

import uvloop
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from tests.benchmarks.contenders.rounds import STEPS_BEFORE_THE_PAUSE, stepped, take_orders

SAVERS = 20


class State(TypedDict):
    content: str
    approved: bool


async def step(state):
    return {"content": stepped(state["content"])}


async def review(state):
    return {"approved": interrupt("approve?")}


async def main():
    steps = [(f"step{number}", step) for number in range(STEPS_BEFORE_THE_PAUSE)]
    builder = StateGraph(State).add_sequence([*steps, ("review", review), ("finalize", step)])
    builder.add_edge(START, "step0")
    async with AsyncExitStack() as stack:
        savers = [
            await stack.enter_async_context(
                AsyncPostgresSaver.from_conn_string(os.environ["PEER_DATABASE"])
            )
            for _ in range(SAVERS)
        ]
        await savers[0].setup()
        graphs = itertools.cycle([builder.compile(checkpointer=saver) for saver in savers])

        async def start(name, content):
            config = {"configurable": {"thread_id": name}}
            paused = await next(graphs).ainvoke({"content": content}, config, durability="sync")
            assert paused["__interrupt__"]
            return config

        async def resume(config):
            ended = await next(graphs).ainvoke(Command(resume=True), config, durability="sync")
            assert ended["approved"]

        await take_orders(start, resume)


uvloop.run(main())
