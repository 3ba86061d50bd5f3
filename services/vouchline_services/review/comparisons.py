"""Measures a run of any workflow from its audited decisions and its results."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from vouchline_contracts import events
from vouchline_contracts.api import RunView
from vouchline_contracts.chain import Link
from vouchline_contracts.comparisons import Comparison, Measures
from vouchline_contracts.model import Json
from vouchline_contracts.views.team import Cost
from vouchline_services.review.explanations import events_in

_BY_A_PERSON = events.ReviewAccepted | events.RetryRequested | events.RunRevised
_ENDS = events.ResultAccepted | events.AttemptFailed | events.AttemptSetAside


def compare(first: Measures, second: Measures) -> Comparison:
    are_known = first.result_digest and second.result_digest
    same = first.result_digest == second.result_digest if are_known else None
    return Comparison(runs=(first, second), same_result=same)


def measure(run: RunView, links: Sequence[Link], own: Json) -> Measures:
    """`own` is what only the run's workflow can measure."""
    measured: Json = {"citation_errors": None, "result_digest": None, "cost": Cost()} | own
    logged = [event for _, event in events_in(links)]
    said = [each.data for each in logged]
    moves = [e.time for e in logged if e.runversion and not isinstance(e.data, events.InputRefused)]
    assigned = [each for each in said if isinstance(each, events.AttemptAssigned)]
    set_aside = Counter(each.step for each in said if isinstance(each, events.AttemptSetAside))
    counted = Counter(each.step for each in assigned) - set_aside
    began: dict[tuple[str, int], datetime] = {}
    working = 0.0
    for event in sorted(logged, key=lambda each: each.runversion or 0):
        if isinstance(data := event.data, events.AttemptAssigned):
            began[data.step, data.attempt] = event.time
        elif isinstance(data, _ENDS):
            working += (
                event.time - began.get((data.step, data.attempt), event.time)
            ).total_seconds()
    results = (each for each in said if isinstance(each, events.StepCompleted | events.StepFailed))
    refused = sum(use.calls for each in results for use in each.tools if use.refusal)
    gates = [each.gate for each in said if isinstance(each, events.ResultAccepted)]
    return Measures(
        thread_id=run.thread_id,
        workflow=run.workflow,
        status=run.status,
        seconds=round((max(moves) - min(e.time for e in logged)).total_seconds(), 2)
        if moves
        else 0,
        working_seconds=round(working, 2),
        workers=len({each.worker or each.definition.role for each in assigned}),
        attempts=len(assigned),
        rework=counted.total() - len(counted),
        defects_caught=sum(gate not in (None, "passed") for gate in gates),
        failures=sum(isinstance(each, events.AttemptFailed) for each in said),
        parameter_errors=refused + measured.pop("parameter_errors", 0),
        human_interventions=sum(isinstance(each, _BY_A_PERSON) for each in said),
        **measured,
    )
