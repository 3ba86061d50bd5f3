"""Retrieval's steps: keep the index level with the catalog, and shortlist trials for a profile."""

import asyncio
import logging
import threading
from collections.abc import Container

from vouchline_clinical.facts import PatientProfile
from vouchline_contracts.views.trials import Trial
from vouchline_sdk.roles import Attempt, Done, Service, StepFailure, work
from vouchline_sdk.storage import retry_while_unavailable
from vouchline_workflows.screening.models.artifacts import Search, Shortlist
from vouchline_workflows.screening.roles.retrieval import store
from vouchline_workflows.screening.roles.retrieval.embedder import configured_embedder
from vouchline_workflows.screening.roles.retrieval.index import Ranking, TrialIndex
from vouchline_workflows.screening.running_versions import announced_terms
from vouchline_workflows.screening.settings import IndexSettings
from vouchline_workflows.screening.tools import SEARCH_TRIALS, TrialQuery

log = logging.getLogger(__name__)
EMBEDDING_CHECK_SECONDS = 60
RECOMPILING_CHECK_SECONDS = 0.5
# Eligibility gets more trials than were asked for, so that ruled-out ones can give way.
POOL_FACTOR = 3


async def serve(service: Service) -> None:
    folder = IndexSettings().index_dir
    index = TrialIndex(folder, await announced_terms(service.pool), configured_embedder())
    retrieval = Retrieval(service, index)
    # A daemon, because a model download can't be interrupted.
    threading.Thread(target=retrieval.keep_embedding, daemon=True).start()
    service.in_background(retry_while_unavailable(retrieval.catch_up))
    try:
        await work(service, {"retrieve": retrieval.retrieve, "index_trials": retrieval.index})
    finally:
        index.close()


class Retrieval:
    def __init__(self, service: Service, index: TrialIndex) -> None:
        self._service = service
        self._index = index
        self._catching_up = asyncio.Lock()
        self._index_grew = threading.Event()

    async def retrieve(self, attempt: Attempt) -> Done:
        inputs = await attempt.read_together(PatientProfile, Search)
        query = TrialQuery(profile=inputs[PatientProfile], search=inputs[Search])
        return Done(await attempt.write(await attempt.tools.call(SEARCH_TRIALS, self._find, query)))

    async def index(self, attempt: Attempt) -> Done:
        await self.catch_up()
        return Done()

    async def catch_up(self) -> None:
        async with self._catching_up:
            while changed := await store.changed_since(self._service.pool, self._index.revision):
                trials = await self._service.artifacts.get_many(Trial, list(changed.values()))
                await asyncio.to_thread(self._index.add, trials, max(changed))
                self._index_grew.set()

    def keep_embedding(self) -> None:
        while True:
            self._index_grew.clear()
            try:
                while self._index.embed_pending(32):
                    pass
            except Exception:
                log.exception("embedding failed; ranking goes on with the trials embedded so far")
            self._index_grew.wait(EMBEDDING_CHECK_SECONDS)

    async def _find(self, query: TrialQuery) -> Shortlist:
        search = query.search
        sites = await store.near(self._service.pool, search.near) if search.near else None
        ranking = await self._rank(query, sites) if search.top else Ranking((), "named trials only")
        because = {
            hit.trial_id: (*hit.because, sites[hit.trial_id]) if sites else hit.because
            for hit in ranking.hits
        }
        because |= dict.fromkeys(search.trials, ("Named in the request",))
        while await store.are_being_recompiled(self._service.pool, list(because)):  # noqa: ASYNC110
            await asyncio.sleep(RECOMPILING_CHECK_SECONDS)
        found = await store.current(self._service.pool, list(because))
        if not found.keys() >= set(search.trials):
            raise StepFailure("unknown_trial", retryable=False)
        trials = (
            found[trial_id].model_copy(update={"named": trial_id in search.trials, "because": why})
            for trial_id, why in because.items()
            if trial_id in found
        )
        return Shortlist(trials=tuple(trials), top=search.top, method=ranking.method)

    async def _rank(self, query: TrialQuery, only: Container[str] | None) -> Ranking:
        await self.catch_up()
        return await asyncio.to_thread(
            self._index.search,
            query.profile,
            query.search.top * POOL_FACTOR + len(query.search.trials),
            include_closed=query.search.include_closed,
            include_synthetic=query.search.include_synthetic,
            only=only,
        )
