"""The connector's steps in a literature review."""

from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.views.literature import Batch, Query, Strategy, Work
from vouchline_sdk.roles import Attempt, Done
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_workflows.research.literature.artifacts import (
    AccessSpec,
    Harvest,
    Library,
    Retrieval,
    Retrievals,
)
from vouchline_workflows.research.literature.bibliography import Lookup
from vouchline_workflows.research.literature.databases import Databases
from vouchline_workflows.research.literature.judgements import Judgements
from vouchline_workflows.research.literature.screening import Screening
from vouchline_workflows.research.models.artifacts import Download
from vouchline_workflows.research.tools import (
    LOOK_UP_DOI,
    READ_OPEN_TEXT,
    SEARCH_LITERATURE,
    Downloaded,
)

MOST_FAILURES_IN_A_ROW = 3


class Searcher:
    def __init__(self, databases: Databases) -> None:
        self._databases = databases

    async def search(self, attempt: Attempt) -> Done:
        given = await attempt.read_together(Strategy, ReviewDecision)
        approval = given[ReviewDecision].review_id

        async def ask(query: Query) -> Batch:
            def tell(retrieved: int) -> None:
                attempt.stage = f"{query.database}_{retrieved}_records"

            attempt.stage = query.database
            return await self._databases.search(query, given[Strategy].most_hits, tell)

        batches = [
            await attempt.tools.call(SEARCH_LITERATURE, ask, each, review_id=approval)
            for each in given[Strategy].queries
        ]
        return Done(await attempt.write(Harvest(batches=tuple(batches))))

    async def retrieve(self, attempt: Attempt) -> Done:
        given = await attempt.read_together(AccessSpec, Library, Judgements)
        screening = Screening(given[Library], given[Judgements].made)
        included, found, failures = screening.on("include"), list[Retrieval](), 0
        if given[AccessSpec].offline:
            found = [Retrieval(record=key, note="The review is offline.") for key in included]
            return Done(await attempt.write(Retrievals(found=tuple(found))))
        for number, key in enumerate(included, 1):
            attempt.stage, work = f"report_{number}_of_{len(included)}", screening.work(key)
            lookup = None
            if work.doi or work.pmid or work.pmcid:
                lookup = await attempt.tools.call(LOOK_UP_DOI, self._look_up, work)
            file, note = None, "Europe PMC doesn't answer."
            if failures < MOST_FAILURES_IN_A_ROW:
                try:
                    text = await attempt.tools.call(READ_OPEN_TEXT, self._open_text, work)
                    failures, note = 0, text.log[0]
                    file = (await attempt.write_many([text.file]))[0] if text.file else None
                except SourceUnavailable as failure:
                    failures, note = failures + 1, f"Europe PMC failed: {failure.code}."
            found.append(
                Retrieval(record=key, lookup=lookup, file=file, note=note, failed=failures > 0)
            )
        return Done(await attempt.write(Retrievals(found=tuple(found))))

    async def _look_up(self, work: Work) -> Lookup:
        lookup = await self._databases.look_up_work(work)
        assert lookup
        return lookup

    async def _open_text(self, work: Work) -> Downloaded:
        if found := await self._databases.full_text(work):
            return Downloaded(file=Download.of("text.xml", found[1]), log=found[:1])
        return Downloaded(file=None, log=("Europe PMC has no open text of it.",))
