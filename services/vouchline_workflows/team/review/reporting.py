"""Passes on what a worker says about its attempt. A late word reaches the log, and is refused."""

from datetime import UTC, datetime

from vouchline_contracts import events
from vouchline_contracts.model import Model
from vouchline_contracts.runs import How, References, Run
from vouchline_contracts.views.team import Handoff, Note, Report
from vouchline_sdk.review import Caller, Component, Refusal, conflict, forbidden, invalid, report
from vouchline_sdk.storage import Outbox, load_queries, seal, store
from vouchline_workflows.team.graphs import MERGE, doing
from vouchline_workflows.team.models.api import FailBody, Lease
from vouchline_workflows.team.models.artifacts import Submission
from vouchline_workflows.team.review.assignments import task_of
from vouchline_workflows.team.review.claims import ClaimedAttempt
from vouchline_workflows.team.review.teams import Teams

SQL = load_queries(__file__)


class Reporting(Component):
    async def heartbeat(self, held: ClaimedAttempt) -> Lease:
        """It may come often. The lease is renewed once a third of it has passed."""
        alive = events.StepAlive(step=held.step, attempt=held.attempt)
        if not held.is_current:
            await self._runs.tell(alive, held.known)
            raise _over()
        until = held.run.steps[held.step].lease_until
        left = (until - datetime.now(UTC)).total_seconds() if until else 0
        if left < held.run.workflow.step(held.step).lease_seconds * 2 / 3:
            await self._runs.tell(alive, held.known)
        return Lease(lease_until=until)

    async def submit(self, held: ClaimedAttempt, submission: Submission) -> None:
        _require_task(held)
        outputs = await self._store(held, submission)
        done = events.StepCompleted(step=held.step, attempt=held.attempt, outputs=outputs)
        await self._end(held, done, "delivered")

    async def report(self, held: ClaimedAttempt, found: Report) -> None:
        if _is_task(held):
            raise forbidden("own_work", "Only a verifier's claim can report on a commit.")
        at_fault = doing(found.failure.task) if found.failure else None
        if held.is_current:
            await self._check(held, found, at_fault)
        done = events.StepCompleted(
            step=held.step,
            attempt=held.attempt,
            outputs=await self._store(held, found),
            gate="blocked" if at_fault else "needs_review" if found.doubt else "passed",
            outcome=at_fault,
            doubts=(found.doubt.kind,) if found.doubt and not at_fault else None,
            commit=found.commit,
        )
        await self._end(held, done, "delivered")

    async def fail(self, held: ClaimedAttempt, body: FailBody) -> None:
        failed = events.StepFailed(
            step=held.step,
            attempt=held.attempt,
            code=body.code,
            # Another worker would meet the same.
            retryable=body.code not in ("conflict", "outdated"),
            outputs=await self._store(held, Submission.model_validate(dict(body))),
        )
        await self._end(held, failed, "failed")

    async def set_aside(self, held: ClaimedAttempt, said: Submission) -> None:
        if said.question:
            _require_task(held)
        aside = events.StepSetAside(
            step=held.step,
            attempt=held.attempt,
            outputs=await self._store(held, said),
            question=said.question is not None,
        )
        await self._end(held, aside, "set_aside")

    async def note(
        self,
        held: ClaimedAttempt,
        caller: Caller,
        to: str | None,
        text: str,
        checkpoint: Handoff | None,
    ) -> None:
        _require_task(held)
        if not held.is_current:
            raise _over()
        team = await self._context.of(Teams).load(held.run)
        if to and not team.pinned.plan.messages:
            raise forbidden("no_messages", "This plan doesn't allow messages between workers.")
        if to and to not in team.order:
            raise invalid("unknown_task", f"The plan's tasks are {', '.join(team.order)}.")
        sender = task_of(team, held.step) or ""
        note = Note(sender=sender, attempt=held.attempt, to=to, text=text, checkpoint=checkpoint)
        digest = (await self._store(held, note))["note"]
        left = events.NoteLeft(
            step=held.step,
            attempt=held.attempt,
            worker=caller.id,
            to=doing(to) if to else None,
            digest=digest,
        )
        outgoing = report(left, held.run.run_id, held.known.traceparent)
        async with self._pool.acquire() as connection, connection.transaction():
            if not await connection.fetchval(SQL["add_note"], held.run.run_id, digest):
                return
            await Outbox.add(connection, outgoing)
        await self._outbox.send(outgoing)

    async def _check(self, held: ClaimedAttempt, found: Report, at_fault: str | None) -> None:
        team = await self._context.of(Teams).load(held.run)
        task = task_of(team, held.step)
        if task and found.commit != team.records[task].commit_sha:
            raise invalid("wrong_commit", "The report is about another commit than the candidate.")
        if found.failure:
            may_return = held.run.workflow.step(held.step).back_to
            if at_fault not in may_return or found.failure.task not in team.order:
                raise invalid("unknown_task", "A failure goes to this task, or to one before it.")
            return
        tasks = team.order if held.step == MERGE else [task or ""]
        wanted = {each for name in tasks for each in team.pinned.plan.task(name).acceptance}
        passed = {e.command for e in found.ran if e.exit_status == 0 and not e.base_tests}
        if not found.doubt:
            passed -= {e.command for e in found.ran if e.exit_status != 0 and e.base_tests}
        if not (found.commit and found.base_commit and wanted <= passed):
            detail = "A pass names its commit and base, and lists each acceptance command as run."
            raise invalid("incomplete_report", detail)

    async def _store(self, held: ClaimedAttempt, document: Model) -> References:
        sealed = seal(document, await self._keys.get(self._pool, held.run.run_id))
        await store(self._pool, [sealed])
        return {sealed.kind: sealed.digest}

    async def _end(
        self,
        held: ClaimedAttempt,
        said: events.StepCompleted | events.StepFailed | events.StepSetAside,
        how: How,
    ) -> None:
        """Saying again what was accepted changes nothing."""

        code = said.code if isinstance(said, events.StepFailed) else None

        def is_accepted(run: Run) -> bool:
            own = (e for e in run.history if (e.step, e.attempt) == (held.step, held.attempt))
            return any((e.how, e.outputs, e.failure) == (how, said.outputs, code) for e in own)

        def has_ended(run: Run) -> bool:
            return not ClaimedAttempt(held.known, run, held.step, held.attempt).is_current

        if is_accepted(held.run):
            return
        await self._runs.tell(said, held.known)
        if not is_accepted(await self._runs.decided(held.known, has_ended)):
            raise _over()


def _is_task(held: ClaimedAttempt) -> bool:
    return held.step.startswith("do_")


def _require_task(held: ClaimedAttempt) -> None:
    if not _is_task(held):
        raise invalid("not_a_task", "A verifier reports, fails or releases.")


def _over() -> Refusal:
    detail = "This attempt is over: its lease ran out, or the task has ended or been revised."
    return conflict("stale_attempt", detail)
