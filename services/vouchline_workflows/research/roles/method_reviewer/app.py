"""The method reviewer's steps."""

import asyncio
import re
from collections.abc import Callable
from functools import partial

from vouchline_contracts.views.research import Manifest
from vouchline_contracts.views.study import DatasetRecord
from vouchline_sdk.roles import Attempt, Done, Service, work
from vouchline_shared.inputs.project_files import text_of
from vouchline_shared.research.frames import Study
from vouchline_workflows.research.files import files_of
from vouchline_workflows.research.models.artifacts import Delivery, GateVerdict, Preview
from vouchline_workflows.research.roles.method_reviewer import literature
from vouchline_workflows.research.roles.method_reviewer.added_checks import added_findings
from vouchline_workflows.research.roles.method_reviewer.domain import previews
from vouchline_workflows.research.roles.method_reviewer.domain.conclusion import conclusion_verdict
from vouchline_workflows.research.roles.method_reviewer.domain.data import data_verdict
from vouchline_workflows.research.roles.method_reviewer.domain.exports import export_verdict
from vouchline_workflows.research.roles.method_reviewer.domain.method import method_verdict
from vouchline_workflows.research.study import registry
from vouchline_workflows.research.study.artifacts import (
    AnalysisPlan,
    ChecksSpec,
    DataSpec,
    Fit,
    Interpretation,
    MethodSpec,
    Prepared,
)
from vouchline_workflows.research.study.frames import study_of


async def serve(service: Service) -> None:
    await work(service, {name: partial(_judge, name) for name in _GATES})


async def _judge(step: str, attempt: Attempt) -> Done:
    gates = literature.GATES if literature.is_of_a_review(attempt) else _GATES
    verdict = await gates[step](attempt)
    at_fault = next((each.step for each in verdict.findings if each.status == "blocked"), None)
    asking = {each.check for each in verdict.findings if each.status == "needs_review"}
    codes = sorted(each for each in asking if re.fullmatch(r"[a-z][a-z0-9_]{0,79}", each))
    doubts = tuple(codes) if verdict.status == "needs_review" else None
    return Done(await attempt.write(verdict), gate=verdict.status, outcome=at_fault, doubts=doubts)


async def _data(attempt: Attempt) -> GateVerdict:
    given = await attempt.read_together(DataSpec, Manifest, DatasetRecord, Prepared)
    prepared = given[Prepared]
    verdict = await asyncio.to_thread(
        data_verdict, given[DataSpec], given[Manifest], given[DatasetRecord], prepared
    )
    verdict = await _with_added_checks(attempt, verdict, lambda: study_of(prepared))
    return await _showing(verdict, partial(previews.of_samples, verdict, prepared, None))


async def _method(attempt: Attempt) -> GateVerdict:
    given = await attempt.read_together(MethodSpec, Prepared, AnalysisPlan)
    prepared, plan = given[Prepared], given[AnalysisPlan]
    verdict = await asyncio.to_thread(method_verdict, given[MethodSpec], prepared, plan)
    verdict = await _with_added_checks(attempt, verdict, lambda: study_of(prepared, plan.method))
    return await _showing(verdict, partial(previews.of_samples, verdict, prepared, plan))


async def _conclusion(attempt: Attempt) -> GateVerdict:
    given = await attempt.read_together(Prepared, AnalysisPlan, Fit, Interpretation)
    prepared, plan, fit = given[Prepared], given[AnalysisPlan], given[Fit]
    references = await attempt.read(Manifest, "take_references_manifest")
    cited = await files_of(attempt, references, "cited")
    lines = (await attempt.read(ChecksSpec, "conclusion_checks")).lines
    verdict = await asyncio.to_thread(
        conclusion_verdict,
        *(prepared, plan, fit, given[Interpretation], references),
        {taken.source: text_of(content) for taken, content in cited},
        needs_adjusted_p=("conclusion", "adjusted_p_values") in map(registry.built_in, lines),
    )
    verdict = await _with_added_checks(
        attempt, verdict, lambda: study_of(prepared, plan.method, fit)
    )
    said = given[Interpretation]
    return await _showing(verdict, partial(previews.of_results, prepared, plan, fit, said))


async def _showing(verdict: GateVerdict, preview: Callable[[], Preview | None]) -> GateVerdict:
    return verdict.model_copy(update={"preview": await asyncio.to_thread(preview)})


async def _export_scan(attempt: Attempt) -> GateVerdict:
    return await asyncio.to_thread(export_verdict, await attempt.read(Delivery))


async def _with_added_checks(
    attempt: Attempt, verdict: GateVerdict, study: Callable[[], Study]
) -> GateVerdict:
    """They may count on data that our own checks haven't blocked."""
    if verdict.status != "blocked":
        lines = (await attempt.read(ChecksSpec, f"{verdict.gate}_checks")).lines
        added = await asyncio.to_thread(added_findings, verdict.gate, lines, study)
        verdict = verdict.model_copy(update={"findings": (*verdict.findings, *added)})
    return verdict


_GATES = {
    "data_gate": _data,
    "method_gate": _method,
    "conclusion_gate": _conclusion,
    "export_scan": _export_scan,
}
