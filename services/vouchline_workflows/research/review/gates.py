"""What all research shares at the front door: its files, its gates and its delivery."""

from collections.abc import Iterable, Mapping

from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.model import Model
from vouchline_contracts.runs import Run
from vouchline_contracts.views.research import GateName, GateView, Source
from vouchline_sdk.review import KnownRun, conflict, invalid
from vouchline_sdk.storage import Artifacts
from vouchline_workflows.research.models.artifacts import (
    Delivery,
    GateVerdict,
    Sources,
    StoredFile,
    Wanted,
    worst,
)

ENDED_WELL = ("completed", "approved")


def sources_of(
    name: str, named: Iterable[tuple[str, Source]], files: Mapping[str, StoredFile]
) -> tuple[Sources, dict[str, Model]]:
    """With the uploads, as inputs of the run."""
    wanted, uploads = [], dict[str, Model]()
    for number, (slot, source) in enumerate(named, 1):
        upload = f"{name}_{number}" if source.path else None
        if upload and source.path:
            if source.path not in files:
                raise invalid("file_missing", f"{source.path} is named, but wasn't sent.")
            uploads[upload] = files[source.path]
        wanted.append(Wanted(slot=slot, source=source, upload=upload))
    return Sources(wanted=tuple(wanted)), uploads


async def gates_of(run: Run, artifacts: Artifacts) -> dict[GateName, GateView]:
    """Several steps may speak for one gate."""
    states = [run.steps[step.name] for step in run.workflow.steps if step.verifies]
    named = (each.outputs.get(name) for each in states for name in ("verdict", "decision"))
    documents = await artifacts.present(named)
    gates: dict[GateName, GateView] = {}
    for state in states:
        verdict = documents.get(GateVerdict, state.outputs.get("verdict"))
        if verdict and state.gate:
            decision = documents.get(ReviewDecision, state.outputs.get("decision"))
            before = gates.get(verdict.gate) or GateView(status="passed", findings=())
            gates[verdict.gate] = GateView(
                status=worst((before.status, state.gate)),
                findings=(*before.findings, *verdict.findings),
                risks=(*before.risks, *verdict.risks),
                decided_by=decision.reviewer_name if decision else before.decided_by,
                comment=decision.comment if decision else before.comment,
            )
    return gates


async def delivery_of(run: KnownRun, artifacts: Artifacts) -> Delivery:
    if not (run.state and run.status in ENDED_WELL and "delivery" in run.state.artifacts):
        raise conflict("no_outputs", "Only research that has passed every gate has outputs.")
    return await artifacts.get(Delivery, run.state.artifacts["delivery"])
