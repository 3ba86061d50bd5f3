"""Starts plans, and loads their runs."""

from vouchline_contracts.api import StepView
from vouchline_contracts.model import Json, Model
from vouchline_contracts.runs import Run
from vouchline_contracts.views.team import Note
from vouchline_sdk.review import Component, Project
from vouchline_sdk.storage import load_queries
from vouchline_workflows.team.graphs import checking, pinned, workflow_of
from vouchline_workflows.team.models.api import PlanBody
from vouchline_workflows.team.models.artifacts import PinnedPlan, PinnedTask
from vouchline_workflows.team.review.records import Team, digests_in

SQL = load_queries(__file__)


def project_of(body: PlanBody) -> Project:
    inputs: dict[str, Model] = {"plan": PinnedPlan.model_validate(dict(body))}
    for task in body.plan.tasks:
        snapshot = body.input_snapshots.get(task.task, body.base_commit)
        inputs[pinned(task.task)] = PinnedTask(task=task, input_snapshot=snapshot)
    workflow = workflow_of(body.plan, single=body.single)
    return Project(
        body.plan.plan, [body.plan.repository, body.single], workflow, inputs, repeats=True
    )


class Teams(Component):
    async def load(self, run: Run) -> Team:
        notes = [digest for (digest,) in await self._pool.fetch(SQL["notes"], run.run_id)]
        documents = await self._artifacts.present({*digests_in(run), *notes})
        workers = {each.worker for each in run.history} | {e.worker for e in run.steps.values()}
        found = [note for digest in notes if (note := documents.get(Note, digest))]
        return Team(run, documents, found, await self._tokens.names([*filter(None, workers)]))

    async def fields(self, run: Run) -> Json:
        """Of a `RunView`, in which each step is a task."""
        view = (await self.load(run)).view()
        steps = [
            StepView.model_validate(
                dict(each) | {"name": each.task, "gate": run.steps[checking(each.task)].gate}
            )
            for each in view.tasks
        ]
        return {"team": view, "steps": steps}
