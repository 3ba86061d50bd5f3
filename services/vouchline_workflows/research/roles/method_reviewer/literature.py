"""The method reviewer's steps in a literature review."""

import asyncio

from vouchline_contracts.views.research import Manifest
from vouchline_sdk.roles import Attempt
from vouchline_workflows.research.literature.artifacts import Library, Readings, Synthesis
from vouchline_workflows.research.literature.inputs import judged
from vouchline_workflows.research.models.artifacts import Delivery, GateVerdict
from vouchline_workflows.research.roles.method_reviewer.domain import literature
from vouchline_workflows.research.roles.method_reviewer.domain.exports import export_verdict


def is_of_a_review(attempt: Attempt) -> bool:
    return bool(attempt.inputs.keys() & {"library", "synthesis"})


async def _data(attempt: Attempt) -> GateVerdict:
    given = await attempt.read_together(Manifest, Library)
    return literature.records_verdict(given[Manifest], given[Library])


async def _method(attempt: Attempt) -> GateVerdict:
    review = await judged(attempt)
    return await asyncio.to_thread(
        literature.evidence_verdict,
        review.strategy,
        review.screening,
        review.readings,
        review.table,
    )


async def _conclusion(attempt: Attempt) -> GateVerdict:
    given = await attempt.read_together(Synthesis, Readings)
    return await asyncio.to_thread(literature.summary_verdict, given[Synthesis], given[Readings])


async def _export_scan(attempt: Attempt) -> GateVerdict:
    return await asyncio.to_thread(export_verdict, await attempt.read(Delivery), is_published=True)


GATES = {
    "data_gate": _data,
    "method_gate": _method,
    "conclusion_gate": _conclusion,
    "export_scan": _export_scan,
}
