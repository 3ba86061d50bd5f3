"""Builds what callers see from the coordinator's state and the artifacts that it names."""

import os
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from vouchline_clinical.ages import with_ages
from vouchline_clinical.masking import masked
from vouchline_clinical.records import PatientLabel
from vouchline_contracts.api import ReviewView, RunView, StepView
from vouchline_contracts.artifacts import ReviewDecision, Thread
from vouchline_contracts.events import PatientDataRead
from vouchline_contracts.model import Model
from vouchline_contracts.runs import Run
from vouchline_contracts.views.assessments import Verification
from vouchline_contracts.views.protocols import ProtocolProposal
from vouchline_contracts.workflows import Workflow
from vouchline_services.review.refusals import gone
from vouchline_services.review.runs import KnownRun, Runs
from vouchline_services.review.tokens import Caller
from vouchline_shared import telemetry
from vouchline_shared.service import Service
from vouchline_workflows.screening.models.artifacts import LogEntry
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.review.evidence import plain_quotes
from vouchline_workflows.screening.review.holds import Holds
from vouchline_workflows.screening.review.worklists.history import ScreeningHistory

_SHOWN = (
    "patient_label",
    "assessment",
    "verification",
    "decision",
    "log_entry",
    "protocol_proposal",
)
Part = Callable[[Run], Awaitable[dict[str, Any]]]


class Views:
    def __init__(
        self,
        service: Service,
        runs: Runs,
        standing: ScreeningHistory,
        holds: Holds,
        parts: Mapping[str, Part],
    ) -> None:
        """`parts` give the fields that only one workflow has."""
        self._parts = parts
        self._artifacts = service.artifacts
        self._runs = runs
        self._standing = standing
        self._holds = holds
        self._trace_url = os.environ.get("VOUCHLINE_TRACE_URL")

    async def run(
        self, thread_id: str, known: KnownRun, caller: Caller, *, audited: bool = True
    ) -> RunView:
        """The read needn't be audited when another event already says who saw it."""
        if known.pruned:
            raise gone()
        workflow, trace_id = known.request.workflow, telemetry.trace_id(known.traceparent)
        fields = progress_of(known)
        documents = await self._documents(known.state) if known.state else []
        if not documents and known.has_stopped and "thread" in known.request.inputs:
            # Nothing else would show that it has been erased.
            await self.thread_of(known)
        if not caller.identifies:
            documents = [with_ages(d) if isinstance(d, Assessment) else d for d in documents]
        for document in documents:
            fields |= _fields_from(document, fields)
        assessment = next((each for each in documents if isinstance(each, Assessment)), None)
        if assessment and known.state:
            record = known.state.artifacts.get("record")
            fields["plain_quotes"] = await plain_quotes(self._artifacts, assessment, record)
        plain = fields.get("plain_quotes", {})
        fields |= await self._standing.of(known, assessment, plain, caller)
        entry = next((each for each in documents if isinstance(each, LogEntry)), None)
        past = await self._holds.of(known, fields.get("candidates", ()), caller, entry)
        fields |= vars(past) | {"notices": (*fields.get("notices", ()), *past.notices)}
        if known.state and (part := self._parts.get(workflow.name)):
            fields |= await part(known.state)
        if self._trace_url and trace_id:
            fields["trace_url"] = self._trace_url.replace("{trace_id}", trace_id)
        if audited and (patient_id := fields.get("patient_id")):
            read = PatientDataRead(reader=caller.id, what="run", patients=(patient_id,))
            await self._runs.tell(read, known)
        view = RunView(
            thread_id=thread_id,
            run_id=known.run_id,
            workflow=workflow.name,
            trace_id=trace_id,
            **fields,
        )
        label = next((each for each in documents if isinstance(each, PatientLabel)), None)
        return masked(view, label) if label and not caller.identifies else view

    async def thread_of(self, run: KnownRun) -> str:
        return (await self._artifacts.get(Thread, run.request.inputs["thread"])).thread_id

    async def label_of(self, run: KnownRun) -> PatientLabel | None:
        """Call it beside `run`, which audits the read."""
        digest = run.state and run.state.artifacts.get("patient_label")
        return await self._artifacts.get(PatientLabel, digest) if digest else None

    async def _documents(self, run: Run) -> list[Model]:
        named = run.artifacts
        if "verification" not in named:
            # Nobody should act on an assessment that the verifier hasn't seen.
            named.pop("assessment", None)
        opened = await self._artifacts.open([named[name] for name in _SHOWN if name in named])
        return [each.document for each in opened]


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
    standing = [review for review in run.reviews if not review.withdrawn]
    review = run.open_review or (standing[-1] if standing else None)
    return {
        "status": run.status,
        "version": run.version,
        "recovery_events": run.recovery_events,
        "steps": steps,
        "review": review
        and ReviewView(id=review.id, digest=review.digest, approved=review.approved),
    }


def _fields_from(document: Model, so_far: dict[str, Any]) -> dict[str, Any]:
    review: ReviewView | None = so_far.get("review")
    match document:
        case PatientLabel():
            return document.model_dump(include={"patient_id", "source_id", "synthetic"})
        case Assessment():
            return dict(document)
        case Verification():
            return {"verification": document}
        case ReviewDecision() if review and review.id == document.review_id:
            said = {"reviewer": document.reviewer_name, "comment": document.comment}
            said |= document.model_dump(include={"cleared"})
            candidates = [
                c.with_overrides(document.overrides) for c in so_far.get("candidates", ())
            ]
            return {"review": review.model_copy(update=said), "candidates": candidates}
        case ProtocolProposal():
            return {"proposal": document}
        case LogEntry():
            return {"referrals": document.referrals}
    return {}
