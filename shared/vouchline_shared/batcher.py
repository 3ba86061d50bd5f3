"""Lets callers that come together share one trip to a server, without making a lone one wait."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
# A batch lets the one before it finish first, but not if that is slow or has hung.
PATIENCE_SECONDS = 0.005


class Batcher(Generic[Item, Result]):
    """Each caller gets the result of the whole batch, and picks out its own part.

    If a batch fails, each item is tried alone, so `work` must be all or nothing, or safe to repeat.
    """

    def __init__(self, work: Callable[[Sequence[Item]], Awaitable[Result]]) -> None:
        self._work = work
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._under_way: set[asyncio.Task[None]] = set()

    async def __call__(self, item: Item) -> Result:
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, answer))
        if len(self._waiting) == 1:
            task = asyncio.create_task(self._send_after(set(self._under_way)))
            self._under_way.add(task)
            task.add_done_callback(self._under_way.discard)
        return await answer

    async def _send_after(self, earlier: set[asyncio.Task[None]]) -> None:
        if earlier:
            await asyncio.wait(earlier, timeout=PATIENCE_SECONDS)
        batch, self._waiting = self._waiting, []
        await self._send(batch)

    async def _send(self, batch: Sequence[tuple[Item, asyncio.Future[Result]]]) -> None:
        batch = [each for each in batch if not each[1].done()]
        if not batch:
            return
        try:
            result = await self._work([item for item, _ in batch])
        except Exception as error:
            if len(batch) > 1:
                await asyncio.gather(*(self._send([each]) for each in batch))
            elif not batch[0][1].done():
                batch[0][1].set_exception(error)
            return
        for _, answer in batch:
            if not answer.done():
                answer.set_result(result)
