"""The verifier's step: recheck an assessment against the snapshot, and pass or block it."""

import asyncio

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_clinical.tools import READ_RECORD
from vouchline_contracts.views.rules import CompiledCriteria
from vouchline_sdk.roles import Attempt, Done, Service, work
from vouchline_workflows.screening.models.artifacts import Shortlist
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.roles.verifier.domain import verify
from vouchline_workflows.screening.running_versions import announced_terms


async def serve(service: Service) -> None:
    verifier = Verifier(await announced_terms(service.pool))
    await work(service, {"verify": verifier.verify})


class Verifier:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms

    async def verify(self, attempt: Attempt) -> Done:
        record = await attempt.read_with(READ_RECORD, attempt.inputs["record"])
        inputs = await attempt.read_together(Assessment, Shortlist)
        assessment, shortlist = inputs[Assessment], inputs[Shortlist]
        assessed = {candidate.trial_id for candidate in assessment.candidates}
        digests = [each.criteria for each in shortlist.trials if each.trial_id in assessed]
        criteria = {
            compiled.trial_id: compiled
            for compiled in await attempt.read_many(CompiledCriteria, digests)
        }
        verification = await asyncio.to_thread(verify, assessment, record, criteria, self._terms)
        outputs = await attempt.write(verification)
        return Done(outputs, gate="blocked" if verification.faults else "passed")
