"""Pages through the registry. Each page is noted, so an interrupted sync goes on from there."""

from collections import Counter
from collections.abc import Sequence

from vouchline_contracts.model import content_digest
from vouchline_contracts.views.trials import RECRUITING
from vouchline_sdk.roles import Attempt, Done
from vouchline_sdk.storage import Pool, load_queries
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_workflows.screening.models.artifacts import Receipt, TrialSync
from vouchline_workflows.screening.models.syncs import Rejected, SyncProgress
from vouchline_workflows.screening.roles.catalog.importing import Registrar
from vouchline_workflows.screening.roles.catalog.registry import Registry, RegistryQuery
from vouchline_workflows.screening.tools import READ_REGISTRY, PageToken, StudyPage

SQL = load_queries(__file__)
OPEN_STATUSES = (RECRUITING, "NOT_YET_RECRUITING", "ENROLLING_BY_INVITATION")
_FROM_THE_TOP = {"page_token": None, "total": None, "imported": 0, "unchanged": 0, "rejected": ()}


class Syncer:
    def __init__(self, pool: Pool, registrar: Registrar, registry: Registry) -> None:
        self._pool = pool
        self._registrar = registrar
        self._registry = registry

    async def sync_trials(self, attempt: Attempt) -> Done:
        sync = await attempt.read(TrialSync)
        key = content_digest(sync.model_dump(exclude={"full"}))
        progress = await self._starting_point(attempt.run_id, key, sync)
        has_started_over = False
        while not progress.done:
            try:
                progress = await self._next_page(attempt, sync, progress)
            except SourceUnavailable as failure:
                if failure.code != "bad_page_token" or has_started_over:
                    raise
                progress, has_started_over = progress.model_copy(update=_FROM_THE_TOP), True
            await self._pool.execute(SQL["save"], attempt.run_id, key, progress.model_dump_json())
        return Done()

    async def _starting_point(self, run_id: str, key: str, sync: TrialSync) -> SyncProgress:
        row = await self._pool.fetchrow(SQL["latest"], run_id, key)
        earlier = SyncProgress.model_validate_json(row["progress"]) if row else None
        if row and earlier and (row["is_own"] or not (earlier.done or sync.full)):
            return earlier
        return SyncProgress(
            data_date=await self._registry.data_date(),
            since=earlier.data_date if earlier and not sync.full else None,
            # Only the first time. Later ones must hear of a trial that has closed.
            open_only=not (earlier or sync.include_closed or sync.ids),
        )

    async def _next_page(
        self, attempt: Attempt, sync: TrialSync, progress: SyncProgress
    ) -> SyncProgress:
        query = RegistryQuery(
            conditions=sync.conditions,
            ids=sync.ids,
            location=sync.location,
            statuses=OPEN_STATUSES if progress.open_only else (),
            updated_since=progress.since,
        )

        async def read(wanted: PageToken) -> StudyPage:
            page = await self._registry.page(query, wanted.token)
            return StudyPage(
                studies=tuple(page.studies), next_token=page.next_token, total=page.total
            )

        page = await attempt.tools.call(READ_REGISTRY, read, PageToken(token=progress.page_token))
        progress = _counted(progress, page, await self._registrar.take_in(attempt, page.studies))
        if progress.done and sync.ids and not (sync.conditions or sync.location):
            known = await self._registrar.catalogue.known(sync.ids)
            why = "the registry has no study with this id"
            absent = (Rejected(where=each, why=why) for each in sync.ids if each not in known)
            return progress.model_copy(update={"rejected": (*progress.rejected, *absent)})
        return progress


def _counted(progress: SyncProgress, page: StudyPage, receipts: Sequence[Receipt]) -> SyncProgress:
    outcomes = Counter(receipt.outcome for receipt in receipts)
    first = progress.imported + progress.unchanged + len(progress.rejected) + 1
    rejected = (
        Rejected(where=f"study {number}", why=receipt.why or "")
        for number, receipt in enumerate(receipts, first)
        if receipt.outcome == "rejected"
    )
    changes = {
        "page_token": page.next_token,
        "done": page.next_token is None,
        "total": page.total if progress.total is None else progress.total,
        "imported": progress.imported + outcomes["imported"],
        "unchanged": progress.unchanged + outcomes["unchanged"],
        "rejected": (*progress.rejected, *rejected),
    }
    return progress.model_copy(update=changes)
