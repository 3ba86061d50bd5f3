"""A study's graph. Each step reads only what bears on it, so a correction reruns little."""

from collections.abc import Sequence

from vouchline_contracts.workflows import Step, Workflow
from vouchline_workflows.research.models.artifacts import GATES
from vouchline_workflows.research.plugin import restricted

STUDY = "study"
EXPORT_SCAN = "export_scan"
HOUR = 3600


def study_workflow(
    data: Sequence[str], references: Sequence[str], *, patient_data: bool
) -> Workflow:
    """`data` and `references` name the run's inputs that are files."""
    decided = (f"{gate}_gate_{what}" for gate in GATES for what in ("verdict", "decision"))
    steps: tuple[Step, ...] = (
        Step(name="explore", role="explorer", reads=("listing",), delivers=("project_map",)),
        taking_in("take_in", "data_sources", data),
        taking_in("take_references", "reference_sources", references),
        Step(
            name="describe",
            role="librarian",
            needs=("take_in",),
            reads=("data_spec", "manifest"),
            delivers=("dataset_record",),
        ),
        Step(
            name="prepare",
            role="pipeline",
            needs=("take_in",),
            reads=("data_spec", "manifest"),
            delivers=("prepared",),
        ),
        gate_step(
            "data",
            ("take_in", "describe", "prepare"),
            "data_spec",
            "manifest",
            "dataset_record",
            "prepared",
        ),
        Step(
            name="design",
            role="pipeline",
            needs=("data_gate",),
            reads=("method_spec", "prepared"),
            delivers=("analysis_plan",),
        ),
        gate_step("method", ("design",), "method_spec", "prepared", "analysis_plan"),
        Step(
            name="analyse",
            role="pipeline",
            needs=("method_gate",),
            reads=("prepared", "analysis_plan"),
            delivers=("fit",),
            deadline_seconds=12 * HOUR,
        ),
        Step(
            name="interpret",
            role="omics",
            needs=("analyse", "take_references"),
            reads=("claims_spec", "take_references_manifest", "prepared", "analysis_plan", "fit"),
            delivers=("interpretation",),
        ),
        gate_step(
            "conclusion",
            ("take_references", "analyse", "interpret"),
            *("take_references_manifest", "prepared", "analysis_plan", "fit", "interpretation"),
        ),
        Step(
            name="package",
            role="provenance",
            needs=("conclusion_gate",),
            reads=(
                *("contract", "take_in_manifest", "take_references_manifest", "dataset_record"),
                *("prepared", "analysis_plan", "fit", "interpretation", *decided),
            ),
            delivers=("delivery",),
        ),
        SCANNING,
    )
    if patient_data:
        steps = tuple(each.model_copy(update={"role": restricted(each.role)}) for each in steps)
    return Workflow(name=STUDY, steps=steps)


def gate_step(gate: str, verifies: tuple[str, ...], *reads: str) -> Step:
    return Step(
        name=f"{gate}_gate",
        role="method_reviewer",
        needs=verifies,
        reads=(f"{gate}_checks", *reads),
        delivers=("verdict",),
        verifies=verifies,
    )


SCANNING = Step(
    name=EXPORT_SCAN,
    role="method_reviewer",
    needs=("package",),
    reads=("delivery",),
    delivers=("verdict",),
    verifies=("package",),
)


def taking_in(name: str, sources: str, files: Sequence[str]) -> Step:
    return Step(
        name=name,
        role="connector",
        reads=(sources, *files),
        delivers=("manifest",),
        deadline_seconds=12 * HOUR,
        backoff_seconds=2,
    )
