"""Builds what callers see from the coordinator's state and the artifacts that it names."""

from typing import Any

from vouchline_contracts.api import ReviewView, RunView, StepView
from vouchline_contracts.artifacts import ReviewDecision, Thread
from vouchline_contracts.events import PatientDataRead
from vouchline_contracts.runs import Review, Run
from vouchline_contracts.workflows import Workflow
from vouchline_services.review.component import Component
from vouchline_services.review.extension import Documents, Hooks
from vouchline_services.review.runs import KnownRun
from vouchline_services.review.tokens import Caller
from vouchline_shared import telemetry
from vouchline_shared.refusals import gone


class Views(Component):
    async def run(
        self, thread_id: str, known: KnownRun, caller: Caller, *, audited: bool = True
    ) -> RunView:
        """The read needn't be audited when another event already says who saw it."""
        if known.pruned:
            raise gone()
        hooks, trace_id = self._context.hooks(known.workflow), telemetry.trace_id(known.traceparent)
        documents = await self._documents(known.state, hooks) if known.state else {}
        if not documents and known.has_stopped and "thread" in known.request.inputs:
            # Nothing else would show that it has been erased.
            await self.thread_of(known)
        fields = progress_of(known) | await hooks.fields(known, documents, caller)
        if decision := standing_decision(known, documents):
            said = {"reviewer": decision.reviewer_name, "comment": decision.comment}
            fields["review"] = fields["review"].model_copy(
                update=said | {"cleared": decision.cleared}
            )
        if self._context.trace_url and trace_id:
            fields["trace_url"] = self._context.trace_url.replace("{trace_id}", trace_id)
        if audited and (patient_id := fields.get("patient_id")):
            read = PatientDataRead(reader=caller.id, what="run", patients=(patient_id,))
            await self._runs.tell(read, known)
        view = RunView(
            thread_id=thread_id,
            run_id=known.run_id,
            workflow=known.workflow,
            trace_id=trace_id,
            **fields,
        )
        return view if caller.identifies else hooks.mask(view, documents)

    async def thread_of(self, run: KnownRun) -> str:
        return (await self._artifacts.get(Thread, run.request.inputs["thread"])).thread_id

    async def _documents(self, run: Run, hooks: Hooks) -> Documents:
        named = run.artifacts
        names = [name for name in (*hooks.shown(run), "decision") if name in named]
        opened = await self._artifacts.open([named[name] for name in names])
        return {name: each.document for name, each in zip(names, opened, strict=True)}


def standing_decision(run: KnownRun, documents: Documents) -> ReviewDecision | None:
    """The decision on the pause that the run shows."""
    decision, review = documents.get("decision"), run.state and _shown_review(run.state)
    if isinstance(decision, ReviewDecision) and review and review.id == decision.review_id:
        return decision
    return None


def _shown_review(run: Run) -> Review | None:
    standing = [review for review in run.reviews if not review.withdrawn]
    return run.open_review or (standing[-1] if standing else None)


def progress_of(run: KnownRun) -> dict[str, Any]:
    """The fields of a `RunView` that hold no patient data."""
    return _progress(run.state) if run.state else _not_started(run.request.workflow)


def _not_started(workflow: Workflow) -> dict[str, Any]:
    views = tuple(StepView(name=step.name, role=step.role) for step in workflow.steps)
    return {"status": "running", "version": 0, "steps": views}


def _progress(run: Run) -> dict[str, Any]:
    steps = tuple(
        StepView.model_validate(
            {"name": step.name, "role": step.role, **dict(run.steps[step.name])}
        )
        for step in run.workflow.steps
    )
    review = _shown_review(run)
    return {
        "status": run.status,
        "version": run.version,
        "recovery_events": run.recovery_events,
        "steps": steps,
        "review": review
        and ReviewView(
            id=review.id, step=review.step, digest=review.digest, approved=review.approved
        ),
    }
