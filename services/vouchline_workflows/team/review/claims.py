"""Finds work for a worker, and asks the coordinator for it. The coordinator picks the winner."""

import asyncio
import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from uuid import uuid4

from vouchline_contracts import events
from vouchline_contracts.artifacts import Thread
from vouchline_contracts.runs import Run
from vouchline_contracts.workflows import Step
from vouchline_sdk.review import Caller, Component, KnownRun, conflict, not_found
from vouchline_sdk.storage import load_queries
from vouchline_workflows.team.graphs import checking, doing
from vouchline_workflows.team.models.api import Assignment, ClaimBody, Claimed
from vouchline_workflows.team.models.plans import ANY_ROLE, VERIFIER, code_of
from vouchline_workflows.team.review.assignments import assignment_of
from vouchline_workflows.team.review.teams import Teams

SQL = load_queries(__file__)
LOOK_SECONDS = 0.25
OWN_WORK = "What awaits a verifier was made with this token. A different worker must check it."


@dataclass(frozen=True)
class ClaimedAttempt:
    """An attempt that the caller was once given. It may be over."""

    known: KnownRun
    run: Run
    step: str
    attempt: int

    @property
    def is_current(self) -> bool:
        state = self.run.steps.get(self.step)
        return state is not None and (state.attempt, state.status) == (self.attempt, "running")


class Claims(Component):
    async def claim(
        self, body: ClaimBody, caller: Caller, has_left: Callable[[], Awaitable[bool]]
    ) -> Claimed:
        """A claim for a caller that has hung up would use an attempt that nobody makes."""
        request = f"{caller.id} {body.request_id or uuid4().hex}"
        claim_id = self._keys.master.digest("claim request", request.encode())[:32]
        loop = asyncio.get_running_loop()
        ends = loop.time() + body.wait
        while True:
            claimed = await self._try(body, claim_id, caller)
            if claimed.assignment or loop.time() >= ends or self._service.stopping.is_set():
                break
            await asyncio.sleep(LOOK_SECONDS)
            if await has_left():
                break
        if body.task and not claimed.assignment:
            raise conflict("not_offered", claimed.why_not or "")
        return claimed

    async def current(self, caller: Caller) -> list[Assignment]:
        return [
            await self._assignment(run, name, caller)
            for _, run in await self._under_way(None)
            for name, state in run.steps.items()
            if state.worker == caller.id and state.status == "running"
        ]

    async def held(self, claim: str, caller: Caller) -> ClaimedAttempt:
        run_id, step, attempt, _, *_ = [*claim.split("."), "", "", ""]
        is_own = hmac.compare_digest(
            claim.encode(), self._name(run_id, step, attempt, caller).encode()
        )
        known = await self._runs.find(run_id) if is_own else None
        if known is None or known.state is None:
            raise not_found("unknown_claim", "This token has no such claim.")
        return ClaimedAttempt(known, known.state, step, int(attempt))

    async def _try(self, body: ClaimBody, claim_id: str, caller: Caller) -> Claimed:
        runs, why_not = await self._under_way(body.thread_id), f"No task awaits {body.role}."
        for _, run in runs:
            if won := await self._won(run, claim_id, caller):
                return won
        skipped = {*map(self._runs.id_of, body.skip)}
        for known, run in (each for each in runs if each[0].run_id not in skipped):
            for step in (each for each in run.workflow.steps if _is_meant(each, body)):
                state = run.steps.get(step.name)
                if state is None or not state.offered:
                    why_not = _why_not_offered(run, step) if body.task else why_not
                elif any(run.steps[name].worker == caller.id for name in step.verifies):
                    why_not = OWN_WORK
                else:
                    run = await self._ask(known, run, step.name, claim_id, caller)
                    if won := await self._won(run, claim_id, caller):
                        return won
                    why_not = "Another worker claimed it first."
        return Claimed(assignment=None, why_not=why_not)

    async def _ask(self, known: KnownRun, run: Run, step: str, claim: str, caller: Caller) -> Run:
        attempt, given = run.steps[step].attempt + 1, ("plan",)
        asked = events.ClaimRequested(
            step=step, attempt=attempt, worker=caller.id, claim=claim, given=given
        )
        await self._runs.tell(asked, known)

        def is_settled(run: Run) -> bool:
            state = run.steps.get(step)
            is_repeat = any(each.claim == claim for each in run.steps.values())
            return is_repeat or not (state and state.offered and state.attempt < attempt)

        return await self._runs.decided(known, is_settled)

    async def _won(self, run: Run, claim_id: str, caller: Caller) -> Claimed | None:
        for name, state in run.steps.items():
            if state.claim == claim_id:
                if state.status != "running":
                    raise conflict("attempt_over", "This request's attempt is over. Claim anew.")
                return Claimed(assignment=await self._assignment(run, name, caller))
        return None

    async def _assignment(self, run: Run, step: str, caller: Caller) -> Assignment:
        thread = await self._artifacts.get(Thread, run.inputs["thread"])
        claim = self._name(run.run_id, step, str(run.steps[step].attempt), caller)
        return assignment_of(await self._context.of(Teams).load(run), step, claim, thread.thread_id)

    async def _under_way(self, thread_id: str | None) -> list[tuple[KnownRun, Run]]:
        """Oldest first."""
        run_ids = [run_id for (run_id,) in await self._pool.fetch(SQL["under_way"])]
        if thread_id:
            run_ids = [each for each in run_ids if each == self._runs.id_of(thread_id)]
        found = await self._runs.find_many(run_ids) if run_ids else []
        found.sort(key=lambda each: run_ids.index(each.run_id))
        return [(each, each.state) for each in found if each.state]

    def _name(self, run_id: str, step: str, attempt: str, caller: Caller) -> str:
        named = f"{run_id}.{step}.{attempt}"
        return f"{named}.{self._keys.master.digest('claim', f'{named} {caller.id}'.encode())[:32]}"


def _is_meant(step: Step, body: ClaimBody) -> bool:
    role = code_of(body.role)
    fits = step.role == role or (role == ANY_ROLE and step.role != VERIFIER)
    is_named = body.task is None or step.name in (doing(body.task), checking(body.task))
    return step.claimed and fits and is_named


def _why_not_offered(run: Run, step: Step) -> str:
    status = run.steps[step.name].status if step.name in run.steps else "failed"
    return {
        "running": "Another worker claimed it first.",
        "completed": "It is finished.",
        "not_started": "It waits for another task, or for an answer.",
    }.get(status, "It has no attempts left.")
