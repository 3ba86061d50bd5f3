"""The catalog's part in the protocol workflow: propose a version, and publish it once approved."""

import asyncio

from vouchline_clinical.inputs.trials import parse_trial
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.protocols import Corrections, ProtocolProposal, wording
from vouchline_contracts.views.trials import Trial
from vouchline_sdk.roles import Attempt, Done, StepFailure
from vouchline_workflows.screening.models.protocols import NO_EXCLUSIONS, ProtocolDraft, RuleEdit
from vouchline_workflows.screening.roles.catalog.corrections import propose
from vouchline_workflows.screening.roles.catalog.drafting import Drafter
from vouchline_workflows.screening.roles.catalog.importing import Registrar
from vouchline_workflows.screening.settings import ModelSettings
from vouchline_workflows.screening.tools import PUBLISH_PROTOCOL


class Corrector:
    def __init__(self, registrar: Registrar, terms: Terms) -> None:
        self._registrar = registrar
        self._terms = terms
        self._model = ModelSettings()

    async def compile_protocol(self, attempt: Attempt) -> Done:
        draft = await attempt.read(ProtocolDraft)
        known = (await self._registrar.catalogue.known([draft.trial_id])).get(draft.trial_id)
        if draft.protocol is not None:
            trial = parse_trial(draft.protocol)
        elif known:
            (trial,) = await attempt.read_many(Trial, [known.trial])
            if draft.criteria_text is not None:
                trial = trial.model_copy(update={"criteria_text": draft.criteria_text})
        else:
            raise StepFailure("unknown_trial", retryable=False)
        standing = Corrections()
        if known and known.corrections:
            (standing,) = await attempt.read_many(Corrections, [known.corrections])
        based_on = known.protocol if known else None

        def proposed(*edits: RuleEdit) -> ProtocolProposal:
            return propose(trial, based_on, standing, edits, self._terms, draft.target)

        proposal = await asyncio.to_thread(proposed, *draft.edits)
        drafter = Drafter(self._model, attempt.tools, self._terms)
        if draft.ask_model:
            if not self._model.url:
                raise StepFailure("no_model", retryable=False)
            await drafter.draft(proposal)
            edits = {wording(each): each for each in drafter.edits}
            # A file of rules repeats those that its editor left as they were.
            own = (each for each in draft.edits if wording(each) not in edits)
            proposal = await asyncio.to_thread(proposed, *own, *edits.values())
        is_pasted = draft.protocol is not None or draft.criteria_text is not None
        excludes = any(each.criterion.kind == "exclusion" for each in proposal.criteria)
        more = {
            "notices": tuple(drafter.notices),
            "read_from": known and known.trial,
            "questions": (NO_EXCLUSIONS,) if is_pasted and not excludes else (),
        }
        return Done(await attempt.write(proposal.model_copy(update=more)))

    async def publish_protocol(self, attempt: Attempt) -> Done:
        async def publish(proposal: ProtocolProposal) -> ProtocolProposal:
            trial_id = proposal.trial.trial_id
            known = await self._registrar.catalogue.known([trial_id])
            current = known.get(trial_id)
            if not await self._registrar.catalogue.has_version_by(trial_id, attempt.run_id):
                if (current and current.protocol) != proposal.based_on:
                    raise StepFailure("outdated_proposal", retryable=False)
                trial = proposal.trial
                if current and current.trial != proposal.read_from:
                    (newer,) = await attempt.read_many(Trial, [current.trial])
                    since = {"sites": newer.sites, "last_updated": newer.last_updated}
                    trial = trial.model_copy(update=since)
                await self._registrar.store(
                    attempt, [(trial, proposal.corrections)], known, exactly=True
                )
            return proposal

        proposal = await attempt.read(ProtocolProposal)
        if not proposal.can_be_approved:
            raise StepFailure("unreadable_rules", retryable=False)
        await attempt.tools.call(
            PUBLISH_PROTOCOL,
            publish,
            proposal,
            idempotency_key=attempt.run_id,
            review_id=next(iter(attempt.reviews), None),
        )
        return Done()
