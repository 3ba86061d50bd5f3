"""Runs that a user's file describes. Handing the file in again revises its run."""

import itertools
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from vouchline_contracts import events
from vouchline_contracts.api import ProjectBody
from vouchline_contracts.artifacts import Thread
from vouchline_contracts.model import Model, canonical_json
from vouchline_contracts.runs import Carried, References, Run
from vouchline_contracts.topology import PATIENT_DATA_KEY
from vouchline_contracts.workflows import Workflow
from vouchline_services.review.component import Component
from vouchline_services.review.runs import KnownRun, NewRun
from vouchline_services.review.tokens import Caller
from vouchline_shared import artifacts
from vouchline_shared.database import load_queries
from vouchline_shared.refusals import conflict

SQL = load_queries(__file__)
_LOOKED_UP_TOGETHER = 50
InputsFromLastRun = Callable[[Run], Awaitable[Mapping[str, Model]]] | None


@dataclass(frozen=True)
class Project:
    name: str
    # Tells it from others of that name, as its folder does.
    identity: object
    workflow: Workflow
    inputs: Mapping[str, Model]
    # Whether one that has ended well, and hasn't changed, is done again.
    repeats: bool = False
    # A key that its runs belong to. Such runs share nothing, so each can be erased alone.
    kept_under: str | None = None


@dataclass(frozen=True)
class ProjectLine:
    run_id: str
    thread_id: str
    workflow: str
    status: str
    created_at: datetime


class Projects(Component):
    async def submit(
        self,
        project: Project,
        body: ProjectBody,
        caller: Caller,
        from_last_run: InputsFromLastRun = None,
    ) -> tuple[str, KnownRun]:
        """`from_last_run` gives inputs that depend on how the project's last run went."""

        def new_run(thread_id: str) -> NewRun:
            documents = {
                name: each.model_dump(mode="json") for name, each in project.inputs.items()
            }
            return NewRun(
                run_id=self._runs.id_of(thread_id),
                workflow=project.workflow,
                documents=(Thread(thread_id=thread_id),),
                named=project.inputs,
                requester=caller.id,
                patient_id=project.kept_under,
                as_sent=canonical_json(documents),
            )

        if body.thread_id:
            thread_id = last_id = body.thread_id
            last = await self._runs.find(self._runs.id_of(last_id))
        else:
            thread_id, last_id, last = await self._latest(project)
        earlier = last.state if last and last.workflow == project.workflow.name else None
        if earlier and not await self._pool.fetchval(SQL["has_key"], earlier.run_id):
            earlier = last = None
        if earlier and from_last_run:
            project = replace(project, inputs={**project.inputs, **await from_last_run(earlier)})
        if last and not last.is_over and not body.fresh and last.workflow == project.workflow.name:
            if await self._pool.fetchval(SQL["kept_under"], last.run_id) != project.kept_under:
                raise conflict("thread_in_use", "This run is of another kind. Start a new one.")
            sealed = new_run(last_id).sealed_with(await self._keys.get(self._pool, last.run_id))
            return last_id, await self._revise(last, project.workflow, {}, sealed, caller)
        new = new_run(thread_id)
        if last and earlier and earlier.status in ("approved", "completed") and not body.fresh:
            key = await self._keys.get(self._pool, earlier.run_id)
            inputs = _references(new_run(last_id).sealed_with(key))
            outdated = earlier.outdated_by(new.workflow, inputs)
            if not outdated and not project.repeats:
                return last_id, last
            if outdated and not (body.thread_id or project.kept_under):
                carried = _carried(earlier, new.workflow, outdated)
                new = replace(new, key=key, carried=carried, supersedes=earlier.run_id)
        if project.kept_under:
            key = self._keys.generate(project.kept_under)
            await self._pool.execute(SQL["ensure_key"], key.id, self._keys.wrap(key))
        run = await self._runs.start(new)
        await self._runs.decided(run, lambda _: True)
        return thread_id, await self._runs.find(run.run_id) or run

    async def amend(
        self,
        run: KnownRun,
        state: Run,
        inputs: Mapping[str, Model],
        caller: Caller,
        head_moved: events.HeadMoved | None = None,
    ) -> None:
        """Replaces some of an open run's inputs."""
        key = await self._keys.get(self._pool, run.run_id)
        sealed = {name: artifacts.seal(each, key) for name, each in inputs.items()}
        await self._revise(run, state.workflow, state.inputs, sealed, caller, head_moved)

    async def erase(self, run: KnownRun, caller: Caller) -> None:
        if await self._pool.fetchval(SQL["kept_under"], run.run_id) != PATIENT_DATA_KEY:
            raise conflict("not_patient_data", "Only a run of patient data can be erased, once.")
        if not run.is_over:
            await self._runs.tell(events.CancelRequested(requester=caller.id), run)
        await self._runs.tell(events.ErasureRequested(requester=caller.id), run)
        await self._keys.destroy(self._pool, run.run_id)

    async def recent(self, workflows: Sequence[str], limit: int, offset: int) -> list[ProjectLine]:
        rows = await self._pool.fetch(SQL["recent"], workflows, limit, offset)
        threads = await self._artifacts.present(row["thread"] for row in rows)
        return [
            ProjectLine(run_id, thread.thread_id, workflow, status, created_at)
            for run_id, digest, workflow, status, created_at in rows
            if (thread := threads.get(Thread, digest))
        ]

    async def _latest(self, project: Project) -> tuple[str, str, KnownRun | None]:
        """The next thread's id, and the last run with its own. A project's runs are numbered."""
        identity = canonical_json([project.workflow.name, project.name, project.identity])
        stem = f"{project.name}-{self._keys.master.digest('project', identity)[:6]}"
        numbers, last_id, last = itertools.count(1), "", None
        while True:
            names = [f"{stem}-{each}" for each in itertools.islice(numbers, _LOOKED_UP_TOGETHER)]
            found = await self._runs.find_many([*map(self._runs.id_of, names)])
            by_id = {each.run_id: each for each in found}
            for name in names:
                if (run := by_id.get(self._runs.id_of(name))) is None:
                    return name, last_id, last
                last_id, last = name, run

    async def _revise(
        self,
        run: KnownRun,
        workflow: Workflow,
        kept: References,
        sealed: Mapping[str, artifacts.Sealed],
        caller: Caller,
        head_moved: events.HeadMoved | None = None,
    ) -> KnownRun:
        inputs = kept | _references(sealed)

        def is_revised(state: Run) -> bool:
            return (state.workflow, state.inputs) == (workflow, inputs)

        if not is_revised(await self._runs.decided(run, lambda _: True)):
            await artifacts.store(self._pool, [*sealed.values()])
            asked = events.RevisionRequested(
                workflow=workflow, inputs=inputs, requester=caller.id, head_moved=head_moved
            )
            await self._runs.tell(asked, run)
            state = await self._runs.decided(run, lambda it: is_revised(it) or it.is_over)
            if not is_revised(state):
                raise conflict("run_over", "The run ended meanwhile. Hand the file in again.")
        return await self._runs.find(run.run_id) or run


def _carried(earlier: Run, workflow: Workflow, outdated: Sequence[str]) -> Carried:
    """A finished run stays as it is. What a change doesn't touch goes into the next."""
    kept = {step.name for step in workflow.steps}
    return Carried(
        steps={name: earlier.steps[name] for name in sorted(kept.difference(outdated))},
        history=tuple(each for each in earlier.history if each.step in kept),
    )


def _references(sealed: Mapping[str, artifacts.Sealed]) -> References:
    return {name: each.digest for name, each in sealed.items()}
