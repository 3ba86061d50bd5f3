"""What every contender does alike: take orders on standard input, and time its workflows.

A workflow is four trivial steps, a durable pause, a resume and a fifth step. Each step reads
2 KB of state, and stores it changed.
"""

import asyncio
import json
import os
import statistics
import sys
import time
from uuid import uuid4

STEPS_BEFORE_THE_PAUSE = 4


def fresh_state():
    """Random, so that nobody can compress or share it away."""
    return os.urandom(1024).hex()


def stepped(state):
    return state[1:] + state[0]


async def take_orders(start, resume, settle=None):
    """`start` returns at the pause, and `resume` at the end. `settle` waits for the rest."""
    print("ready", flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        workflows, in_flight = json.loads(line)
        numbers, pauses = iter(range(workflows)), []

        async def one_after_another(numbers=numbers, pauses=pauses):
            for _ in numbers:
                began = time.perf_counter()
                paused = await start(uuid4().hex, fresh_state())
                pauses.append(time.perf_counter() - began)
                await resume(paused)

        began = time.perf_counter()
        await asyncio.gather(*(one_after_another() for _ in range(in_flight)))
        if settle:
            await settle()
        result = {"seconds": time.perf_counter() - began, "to_pause": statistics.median(pauses)}
        print(json.dumps(result), flush=True)
