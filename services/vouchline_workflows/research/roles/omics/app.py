"""The omics specialist's steps."""

import asyncio

from vouchline_contracts.views.research import Manifest
from vouchline_sdk.roles import Attempt, Done, Service, work
from vouchline_workflows.research.files import files_of
from vouchline_workflows.research.roles.omics.domain.interpreting import interpret
from vouchline_workflows.research.study.artifacts import AnalysisPlan, ClaimsSpec, Fit, Prepared


async def serve(service: Service) -> None:
    await work(service, {"interpret": _interpret}, slots=1)


async def _interpret(attempt: Attempt) -> Done:
    given = await attempt.read_together(Prepared, AnalysisPlan, Fit, ClaimsSpec)
    references = await attempt.read(Manifest, "take_references_manifest")
    gene_sets = await files_of(attempt, references, "gene_sets")
    made = await asyncio.to_thread(
        interpret,
        given[Prepared],
        given[AnalysisPlan],
        given[Fit],
        given[ClaimsSpec].claims,
        gene_sets[0][1] if gene_sets else None,
    )
    return Done(await attempt.write(made))
