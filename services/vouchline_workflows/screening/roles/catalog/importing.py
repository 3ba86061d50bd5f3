"""Takes trials in, and compiles their criteria once for each version."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial

from vouchline_clinical.inputs.trials import parse_trial
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.model import Json
from vouchline_contracts.views.protocols import Corrections
from vouchline_contracts.views.rules import CompiledCriteria
from vouchline_contracts.views.trials import Trial
from vouchline_sdk.roles import Attempt, Done, Service, StepFailure
from vouchline_sdk.storage import retry_while_unavailable
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.code_versions import COMPILER_VERSION
from vouchline_workflows.screening.models.artifacts import Receipt, Receipts, TrialUpload
from vouchline_workflows.screening.models.protocols import NO_EXCLUSIONS, protocol_version
from vouchline_workflows.screening.roles.catalog.corrections import compile_corrected
from vouchline_workflows.screening.roles.catalog.domain import compile_trial
from vouchline_workflows.screening.roles.catalog.store import Catalogue, Known, Version
from vouchline_workflows.screening.running_versions import note_caught_up

Protocol = tuple[Trial, Corrections]


class Registrar:
    def __init__(self, service: Service, terms: Terms) -> None:
        self._artifacts = service.artifacts
        self._pool = service.pool
        self._terms = terms
        self.catalogue = Catalogue(service.pool, f"{COMPILER_VERSION} {terms.version}")

    async def register_trials(self, attempt: Attempt) -> Done:
        receipts = await self.take_in(attempt, (await attempt.read(TrialUpload)).items)
        return Done(await attempt.write(Receipts(items=tuple(receipts))))

    async def take_in(self, attempt: Attempt, items: Sequence[Json]) -> list[Receipt]:
        parsed = await asyncio.to_thread(lambda: [_parse(item) for item in items])
        known = await self.catalogue.known([t.trial_id for t in parsed if isinstance(t, Trial)])
        # What an earlier attempt of this run stored still counts as imported now.
        versions = {
            trial_id: stored.version
            for trial_id, stored in known.items()
            if stored.imported_by != attempt.run_id
        }
        changed: dict[str, Trial] = {}
        receipts = []
        for item, trial in zip(items, parsed, strict=True):
            if isinstance(trial, Receipt):
                receipts.append(trial)
            elif versions.get(trial.trial_id) == (version := trial.version):
                receipts.append(Receipt(outcome="unchanged", id=trial.trial_id))
            else:
                versions[trial.trial_id], changed[trial.trial_id] = version, trial
                question = await asyncio.to_thread(self._ask, trial) if _is_pasted(item) else None
                receipts.append(Receipt(outcome="imported", id=trial.trial_id, question=question))
        if changed:
            await self.store(
                attempt, await self._with_corrections([*changed.values()], known), known
            )
        return receipts

    def _ask(self, trial: Trial) -> str | None:
        criteria = compile_trial(trial, self._terms).criteria
        return None if any(each.kind == "exclusion" for each in criteria) else NO_EXCLUSIONS

    async def store(
        self,
        attempt: Attempt,
        protocols: Sequence[Protocol],
        known: Mapping[str, Known],
        *,
        exactly: bool = False,
    ) -> None:
        """`known` is what they were made from. If that has changed since, the attempt fails."""
        criteria = await attempt.write_many(await self._compile(protocols))
        trials = await attempt.write_many([trial for trial, _ in protocols])
        versions = [
            Version(
                content=trial,
                protocol=protocol_version(trial, corrections),
                trial=digest,
                criteria=compiled,
                corrections=(await attempt.write(corrections))["corrections"]
                if corrections.items or corrections.target
                else None,
            )
            for (trial, corrections), digest, compiled in zip(
                protocols, trials, criteria, strict=True
            )
        ]
        if not await self.catalogue.save(versions, known, attempt.run_id, exactly=exactly):
            raise StepFailure("changed_meanwhile")

    async def recompile_outdated(self) -> None:
        """After an upgrade, or a change to the site's terms."""
        after: str | None = ""
        while after is not None:
            after = await retry_while_unavailable(partial(self._recompile_next, after))
        await note_caught_up(self._pool)

    async def _recompile_next(self, after: str) -> str | None:
        outdated = await self.catalogue.compiled_otherwise(after)
        if not outdated:
            return None
        trials = await self._artifacts.get_many(Trial, [each.trial for each in outdated.values()])
        compiled = await self._compile(await self._with_corrections(trials, outdated))
        await self.catalogue.replace_criteria(outdated, await self._artifacts.put(compiled, None))
        return trials[-1].trial_id

    async def _with_corrections(
        self, trials: Sequence[Trial], known: Mapping[str, Known]
    ) -> list[Protocol]:
        digests = {
            trial_id: each.corrections for trial_id, each in known.items() if each.corrections
        }
        found = await self._artifacts.get_many(Corrections, list(digests.values()))
        standing = dict(zip(digests, found, strict=True))
        return [(trial, standing.get(trial.trial_id, Corrections())) for trial in trials]

    async def _compile(self, protocols: Sequence[Protocol]) -> list[CompiledCriteria]:
        return await asyncio.to_thread(
            lambda: [compile_corrected(*protocol, self._terms) for protocol in protocols]
        )


def _is_pasted(content: Json) -> bool:
    """A site's protocol with all its criteria in one text, where only headings tell the kinds."""
    return any(key.strip().lower() == "criteria" and value for key, value in content.items())


def _parse(content: Json) -> Trial | Receipt:
    try:
        return parse_trial(content)
    except InputError as error:
        return Receipt(outcome="rejected", why=str(error))
