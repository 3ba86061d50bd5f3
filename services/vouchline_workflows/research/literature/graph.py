"""A literature review's graph. People approve the strategy, screen, and confirm the evidence."""

from collections.abc import Sequence

from vouchline_contracts.workflows import Step, Workflow
from vouchline_workflows.research.models.artifacts import GATES
from vouchline_workflows.research.study.graph import HOUR, SCANNING, gate_step, taking_in

LITERATURE = "literature"
_JUDGED = ("screen_judgements", "confirm_judgements")
_EVIDENCE = ("strategy", "library", "readings", "extraction", *_JUDGED)


def literature_workflow(exports: Sequence[str], texts: Sequence[str]) -> Workflow:
    """`exports` and `texts` name the run's inputs that are files."""
    decided = (f"{gate}_gate_{what}" for gate in GATES for what in ("verdict", "decision"))
    manifests = ("take_in_manifest", "take_references_manifest")
    steps = (
        _librarian("plan_search", (), ("strategy_spec",), "strategy"),
        _person("approve_strategy", "plan_search", "strategy", "search_ledger"),
        taking_in("take_in", "data_sources", exports),
        taking_in("take_references", "reference_sources", texts),
        _online("search", ("approve_strategy",), ("strategy", "decision"), "harvest"),
        _librarian(
            "collect", ("search", "take_in"), ("exports_spec", "manifest", "harvest"), "library"
        ),
        gate_step("data", ("search", "take_in", "collect"), "manifest", "library"),
        _person("screen", "data_gate", "strategy", "library", "screen_ledger"),
        _online("retrieve", ("screen",), ("access_spec", "library", "judgements"), "retrievals"),
        _librarian(
            "read",
            ("retrieve", "take_references"),
            ("library", "judgements", "retrievals", "take_references_manifest"),
            "readings",
        ),
        _librarian("extract", ("read",), ("strategy", "assertions", "readings"), "extraction"),
        _person("confirm", "extract", "readings", "extraction", "confirm_ledger"),
        gate_step("method", ("read", "extract", "confirm"), *_EVIDENCE),
        _librarian("write", ("method_gate",), _EVIDENCE, "synthesis"),
        gate_step("conclusion", ("write",), "synthesis", "readings"),
        Step(
            name="package",
            role="provenance",
            needs=("conclusion_gate",),
            reads=(
                *("review_protocol", "approve_strategy_decision", "strategy", "library"),
                *("screen_judgements", "synthesis", *manifests, *decided),
            ),
            delivers=("delivery",),
        ),
        SCANNING.model_copy(update={"reads": ("delivery", "synthesis")}),
    )
    return Workflow(name=LITERATURE, steps=steps)


def _librarian(name: str, needs: tuple[str, ...], reads: tuple[str, ...], delivers: str) -> Step:
    return Step(
        name=name,
        role="librarian",
        needs=needs,
        reads=reads,
        delivers=(delivers,),
        deadline_seconds=2 * HOUR,
    )


def _online(name: str, needs: tuple[str, ...], reads: tuple[str, ...], delivers: str) -> Step:
    slow = {"role": "connector", "deadline_seconds": 12 * HOUR, "backoff_seconds": 2}
    return _librarian(name, needs, reads, delivers).model_copy(update=slow)


def _person(name: str, after: str, *reads: str) -> Step:
    delivers = ("decision", "judgements") if f"{name}_ledger" in reads else ("decision",)
    return Step(
        name=name, role="review", needs=(after,), reads=reads, delivers=delivers, human=True
    )
