"""The provenance tracker's steps."""

import asyncio

from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.views.literature import Strategy
from vouchline_contracts.views.research import Manifest
from vouchline_contracts.views.study import DatasetRecord
from vouchline_sdk.roles import Attempt, Done, Service, work
from vouchline_workflows.research.files import files_of
from vouchline_workflows.research.literature.artifacts import Library, PinnedProtocol, Synthesis
from vouchline_workflows.research.literature.judgements import Judgements
from vouchline_workflows.research.literature.screening import Screening
from vouchline_workflows.research.models.artifacts import GATES, GateVerdict
from vouchline_workflows.research.roles.provenance import reviews, studies
from vouchline_workflows.research.roles.provenance.crates import GateOutcome
from vouchline_workflows.research.study.artifacts import (
    AnalysisPlan,
    Fit,
    Interpretation,
    PinnedContract,
    Prepared,
)


async def serve(service: Service) -> None:
    await work(service, {"package": _package})


async def _package(attempt: Attempt) -> Done:
    return await (_of_a_review if "synthesis" in attempt.inputs else _of_a_study)(attempt)


async def _of_a_review(attempt: Attempt) -> Done:
    given = await attempt.read_together(PinnedProtocol, Strategy, Library, Synthesis)
    screened = await attempt.read(Judgements, "screen_judgements")
    review = reviews.FinishedReview(
        protocol=given[PinnedProtocol].protocol,
        strategy=given[Strategy],
        approval=await attempt.read(ReviewDecision, "approve_strategy_decision"),
        library=given[Library],
        screening=Screening(given[Library], screened.made),
        synthesis=given[Synthesis],
        taken=[each for manifest in await _manifests(attempt) for each in manifest.files],
        gates=await _gates(attempt),
    )
    return Done(await attempt.write(await asyncio.to_thread(reviews.delivery_of, review)))


async def _of_a_study(attempt: Attempt) -> Done:
    given = await attempt.read_together(
        PinnedContract, DatasetRecord, Prepared, AnalysisPlan, Fit, Interpretation
    )
    files = []
    for manifest in await _manifests(attempt):
        files += await files_of(attempt, manifest)
    study = studies.FinishedStudy(
        contract=given[PinnedContract].contract,
        files=files,
        dataset=given[DatasetRecord],
        prepared=given[Prepared],
        plan=given[AnalysisPlan],
        fit=given[Fit],
        said=given[Interpretation],
        gates=await _gates(attempt),
    )
    return Done(await attempt.write(await asyncio.to_thread(studies.delivery_of, study)))


async def _manifests(attempt: Attempt) -> list[Manifest]:
    names = ("take_in_manifest", "take_references_manifest")
    return await attempt.read_many(Manifest, [attempt.inputs[each] for each in names])


async def _gates(attempt: Attempt) -> list[GateOutcome]:
    found: list[GateOutcome] = []
    for name in (each for each in attempt.inputs if each.endswith("_verdict")):
        answer = name.replace("_verdict", "_decision")
        decision = await attempt.read(ReviewDecision, answer) if answer in attempt.inputs else None
        found.append((await attempt.read(GateVerdict, name), decision))
    return sorted(found, key=lambda each: GATES.index(each[0].gate))
