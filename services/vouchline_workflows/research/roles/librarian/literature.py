"""The librarian's steps in a literature review."""

import asyncio

from vouchline_contracts.views.literature import Strategy
from vouchline_contracts.views.research import Manifest
from vouchline_sdk.roles import Attempt, Done
from vouchline_workflows.research.files import files_of
from vouchline_workflows.research.literature.artifacts import (
    AssertionsSpec,
    ExportsSpec,
    Harvest,
    Library,
    Readings,
    Retrievals,
    StrategySpec,
)
from vouchline_workflows.research.literature.inputs import judged
from vouchline_workflows.research.literature.judgements import Judgements
from vouchline_workflows.research.literature.screening import Screening
from vouchline_workflows.research.models.artifacts import StoredFile
from vouchline_workflows.research.roles.librarian.domain import collecting, reading, summarising


async def plan_search(attempt: Attempt) -> Done:
    spec = await attempt.read(StrategySpec)
    return Done(await attempt.write(collecting.strategy_of(spec.plan)))


async def collect(attempt: Attempt) -> Done:
    given = await attempt.read_together(ExportsSpec, Manifest, Harvest)
    contents = {each.source: content for each, content in await files_of(attempt, given[Manifest])}
    batches = await asyncio.to_thread(collecting.imported, given[ExportsSpec].exports, contents)
    attempt.stage = "finding_duplicates"
    library = await asyncio.to_thread(collecting.library_of, [*given[Harvest].batches, *batches])
    return Done(await attempt.write(library))


async def read(attempt: Attempt) -> Done:
    given = await attempt.read_together(Library, Judgements, Retrievals)
    manifest = await attempt.read(Manifest, "take_references_manifest")
    sound = {
        e: content for e, content in await files_of(attempt, manifest) if e.checksum != "differs"
    }
    found = {each.record: each.file for each in given[Retrievals].found if each.file}
    downloaded = await attempt.read_many(StoredFile, [*found.values()])
    readings = await asyncio.to_thread(
        reading.readings_of,
        Screening(given[Library], given[Judgements].made),
        given[Retrievals].found,
        {key: each.content for key, each in zip(found, downloaded, strict=True)},
        [(each.source, sound.get(each)) for each in manifest.of("full_texts")],
        [(each.source, sound.get(each)) for each in manifest.of("lookups")],
    )
    return Done(await attempt.write(readings))


async def extract(attempt: Attempt) -> Done:
    given = await attempt.read_together(Strategy, AssertionsSpec, Readings)
    extraction = await asyncio.to_thread(
        reading.extraction_of, given[Strategy], given[AssertionsSpec].claims, given[Readings]
    )
    return Done(await attempt.write(extraction))


async def write(attempt: Attempt) -> Done:
    review = await judged(attempt)
    made = summarising.synthesis_of(review.library, review.screening, review.table)
    return Done(await attempt.write(made))


HANDLERS = {each.__name__: each for each in (plan_search, collect, read, extract, write)}
