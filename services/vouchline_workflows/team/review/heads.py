"""Holds an approval to the repository's HEAD, which it asks a worker for at that moment."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar
from uuid import uuid4

from vouchline_contracts.api import ResumeBody
from vouchline_contracts.runs import Review, Run
from vouchline_contracts.views.team import Report
from vouchline_sdk.review import Caller, Component, KnownRun, conflict
from vouchline_sdk.storage import load_queries
from vouchline_workflows.team.graphs import APPROVAL, MERGE
from vouchline_workflows.team.models.api import HeadWanted
from vouchline_workflows.team.models.artifacts import PinnedPlan

SQL = load_queries(__file__)
T = TypeVar("T")
LOOK_SECONDS = 0.25
ANSWER_SECONDS = 10


class Heads(Component):
    async def check_approval(
        self, run: KnownRun, review: Review, body: ResumeBody, caller: Caller
    ) -> None:
        if review.step != APPROVAL or run.state is None:
            return
        pinned = await self._artifacts.get(PinnedPlan, review.shown["plan"])
        merged = await self._artifacts.get(Report, run.state.steps[MERGE].outputs["report"])
        head = body.head or await self._ask(run.run_id, review.shown["plan"])
        if head is None:
            raise conflict(
                "head_unknown",
                f"Not approved: no worker has said where HEAD is in {pinned.plan.repository}, so"
                " the verification may be stale. Start `work --role verifier` on that machine and"
                " approve again, or approve there with `review`.",
            )
        if head not in (merged.base_commit, merged.commit):
            again = pinned.model_copy(update={"rechecks": pinned.rechecks + 1})
            await self._context.projects.amend(
                run, run.state, {"plan": again}, caller, "at_approval"
            )
            raise conflict(
                "stale_verification",
                f"Not approved: HEAD has changed to {head[:12]} since the merge was verified with"
                f" {(merged.base_commit or '')[:12]}. A verifier now checks it with the current"
                " HEAD. Look at that result, and approve again.",
            )

    async def follow(self, run: KnownRun, state: Run, found: Report, caller: Caller) -> None:
        """A task that fails with a newer HEAD can only be mended from there."""
        pinned = await self._artifacts.get(PinnedPlan, state.inputs["plan"])
        if found.base_commit and found.base_commit != pinned.base_commit:
            moved = pinned.model_copy(update={"base_commit": found.base_commit})
            await self._context.projects.amend(run, state, {"plan": moved}, caller, "at_merge")

    async def wanted(self, seconds: float) -> list[HeadWanted]:
        rows = await self._soon(lambda: self._pool.fetch(SQL["wanted"]), seconds)
        plans = {id: await self._artifacts.get(PinnedPlan, plan) for id, plan in rows}
        return [HeadWanted(id=id, repository=each.plan.repository) for id, each in plans.items()]

    async def answer(self, question: str, commit: str) -> None:
        await self._pool.execute(SQL["answer"], question, commit)

    async def _ask(self, run_id: str, plan: str) -> str | None:
        question = uuid4().hex
        await self._pool.execute(SQL["ask"], question, run_id, plan)
        try:
            head: str | None = await self._soon(
                lambda: self._pool.fetchval(SQL["answered"], question), ANSWER_SECONDS
            )
            return head
        finally:
            await self._pool.execute(SQL["forget"], question)

    async def _soon(self, look: Callable[[], Awaitable[T]], seconds: float) -> T:
        loop = asyncio.get_running_loop()
        ends = loop.time() + seconds
        while True:
            if (found := await look()) or loop.time() >= ends or self._service.stopping.is_set():
                return found
            await asyncio.sleep(LOOK_SECONDS)
