"""A review as a step finds it after people have screened and confirmed."""

import asyncio
from dataclasses import dataclass

from vouchline_contracts.views.literature import Strategy
from vouchline_sdk.roles import Attempt
from vouchline_workflows.research.literature.api_models import EvidenceTable
from vouchline_workflows.research.literature.appraisal import table_of
from vouchline_workflows.research.literature.artifacts import Extraction, Library, Readings
from vouchline_workflows.research.literature.judgements import Judgements
from vouchline_workflows.research.literature.screening import Screening


@dataclass(frozen=True)
class JudgedReview:
    strategy: Strategy
    library: Library
    screening: Screening
    readings: Readings
    table: EvidenceTable


async def judged(attempt: Attempt) -> JudgedReview:
    given = await attempt.read_together(Strategy, Library, Readings, Extraction)
    screened = await attempt.read(Judgements, "screen_judgements")
    confirmed = await attempt.read(Judgements, "confirm_judgements")
    library, readings = given[Library], given[Readings]
    table = await asyncio.to_thread(table_of, readings, given[Extraction], confirmed.made)
    screening = Screening(library, screened.made)
    return JudgedReview(given[Strategy], library, screening, readings, table)
