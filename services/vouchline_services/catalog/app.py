"""The catalog's step: take trials in, and compile their criteria once for each version."""

import asyncio
from collections.abc import Sequence
from functools import partial

from vouchline_contracts.artifacts import Receipt, Receipts, TrialUpload
from vouchline_contracts.model import Json
from vouchline_contracts.rules import CompiledCriteria
from vouchline_contracts.trials import Trial
from vouchline_services.catalog.domain import COMPILER_VERSION, compile_trial
from vouchline_services.catalog.store import Catalogue
from vouchline_shared.database import patiently
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.trials import parse_trial
from vouchline_shared.service import Service
from vouchline_shared.site_terms import configured_terms
from vouchline_shared.work.attempt import Attempt, Done
from vouchline_shared.work.worker import work


async def serve(service: Service) -> None:
    catalog = Catalog(service)
    service.in_background(catalog.recompile_outdated())
    await work(service, {"register_trials": catalog.register_trials})


class Catalog:
    def __init__(self, service: Service) -> None:
        self._artifacts = service.artifacts
        self._terms = configured_terms()
        self._catalogue = Catalogue(service.pool, f"{COMPILER_VERSION} {self._terms.version}")

    async def register_trials(self, attempt: Attempt) -> Done:
        upload = await attempt.read(TrialUpload)
        parsed = await asyncio.to_thread(lambda: [_parse(item) for item in upload.items])
        known = await self._catalogue.known([t.trial_id for t in parsed if isinstance(t, Trial)])
        # What an earlier attempt of this run stored still counts as imported now.
        versions = {
            trial_id: stored.version
            for trial_id, stored in known.items()
            if stored.imported_by != attempt.run_id
        }
        changed: dict[str, Trial] = {}
        receipts = []
        for trial in parsed:
            if isinstance(trial, Receipt):
                receipts.append(trial)
            elif versions.get(trial.trial_id) == (version := trial.version):
                receipts.append(Receipt(outcome="unchanged", id=trial.trial_id))
            else:
                versions[trial.trial_id], changed[trial.trial_id] = version, trial
                receipts.append(Receipt(outcome="imported", id=trial.trial_id))
        if trials := list(changed.values()):
            criteria = await attempt.write_many(await self._compile(trials))
            digests = await attempt.write_many(trials)
            await self._catalogue.save(trials, digests, criteria, attempt.run_id)
        return Done(await attempt.write(Receipts(items=tuple(receipts))))

    async def recompile_outdated(self) -> None:
        """After an upgrade, or a change to the site's terms."""
        after: str | None = ""
        while after is not None:
            after = await patiently(partial(self._recompile_next, after))

    async def _recompile_next(self, after: str) -> str | None:
        outdated = await self._catalogue.compiled_otherwise(after)
        if not outdated:
            return None
        trials = await self._artifacts.get_many(Trial, list(outdated.values()))
        criteria = await self._artifacts.put(await self._compile(trials), None)
        await self._catalogue.replace_criteria(outdated, criteria)
        return trials[-1].trial_id

    async def _compile(self, trials: Sequence[Trial]) -> list[CompiledCriteria]:
        return await asyncio.to_thread(lambda: [compile_trial(t, self._terms) for t in trials])


def _parse(content: Json) -> Trial | Receipt:
    try:
        return parse_trial(content)
    except InputError as error:
        return Receipt(outcome="rejected", why=str(error))
