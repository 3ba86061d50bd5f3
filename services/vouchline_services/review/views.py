"""Builds what callers see from the coordinator's state and the artifacts that it names."""

from typing import Any

from vouchline_contracts.api import LogLine, ReviewView, RunView, StepView
from vouchline_contracts.artifacts import LogEntry, PatientLabel, ReviewDecision, Thread
from vouchline_contracts.assessments import Assessment, Verification
from vouchline_contracts.events import PatientDataRead
from vouchline_contracts.model import Model
from vouchline_contracts.runs import Run
from vouchline_contracts.workflows import Workflow
from vouchline_services.review.refusals import gone
from vouchline_services.review.runs import KnownRun, Runs
from vouchline_shared import telemetry
from vouchline_shared.database import load_queries
from vouchline_shared.service import Service

SQL = load_queries(__file__)
_SHOWN = ("patient_label", "assessment", "verification", "decision", "log_entry")


class Views:
    def __init__(self, service: Service, runs: Runs, trace_url: str | None) -> None:
        self._pool = service.pool
        self._artifacts = service.artifacts
        self._runs = runs
        self._trace_url = trace_url

    async def run(self, thread_id: str, known: KnownRun, reader: str | None) -> RunView:
        """The read is audited under `reader`. None when another event already says who saw it."""
        if known.pruned:
            raise gone()
        workflow, trace_id = known.request.workflow, telemetry.trace_id(known.traceparent)
        fields = _progress(known.state) if known.state else _not_started(workflow)
        for document in await self._documents(known.state) if known.state else ():
            fields |= _fields_from(document, fields.get("review"))
        if self._trace_url and trace_id:
            fields["trace_url"] = self._trace_url.replace("{trace_id}", trace_id)
        if reader and (patient_id := fields.get("patient_id")):
            read = PatientDataRead(reader=reader, what="run", patients=(patient_id,))
            await self._runs.tell(read, known)
        return RunView(
            thread_id=thread_id,
            run_id=known.run_id,
            workflow=workflow.name,
            trace_id=trace_id,
            **fields,
        )

    async def screening_log(self, offset: int, limit: int, reader: str) -> list[LogLine]:
        rows = await self._pool.fetch(SQL["screening_log"], offset, limit)
        entries = await self._artifacts.get_many(LogEntry, [row["entry"] for row in rows])
        threads = await self._artifacts.get_many(Thread, [row["thread"] for row in rows])
        if patients := tuple({entry.patient_id: None for entry in entries}):
            read = PatientDataRead(reader=reader, what="screening_log", patients=patients)
            await self._runs.tell(read)
        return [
            LogLine(run_id=row["run_id"], thread_id=thread.thread_id, **dict(entry))
            for row, entry, thread in zip(rows, entries, threads, strict=True)
        ]

    async def _documents(self, run: Run) -> list[Model]:
        named = run.artifacts
        if "verification" not in named:
            # Nobody should act on an assessment that the verifier hasn't seen.
            named.pop("assessment", None)
        opened = await self._artifacts.open([named[name] for name in _SHOWN if name in named])
        return [each.document for each in opened]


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


def _fields_from(document: Model, review: ReviewView | None) -> dict[str, Any]:
    match document:
        case PatientLabel():
            return document.model_dump(include={"patient_id", "source_id", "synthetic"})
        case Assessment():
            return dict(document)
        case Verification():
            return {"verification": document}
        case ReviewDecision() if review and review.id == document.review_id:
            said = {"reviewer": document.reviewer_name, "comment": document.comment}
            return {"review": review.model_copy(update=said)}
        case LogEntry():
            return {"referrals": document.referrals}
    return {}
