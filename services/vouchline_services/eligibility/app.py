"""Eligibility's step: assess each shortlisted trial's criteria against the patient's facts."""

import asyncio
from collections.abc import Iterator, Sequence

from vouchline_contracts.artifacts import PatientLabel, Shortlist
from vouchline_contracts.assessments import Assessment, Candidate
from vouchline_contracts.facts import PatientFacts
from vouchline_contracts.rules import CompiledCriteria
from vouchline_contracts.trials import Trial
from vouchline_services.eligibility.domain import assess_trial, order_candidates
from vouchline_shared.service import Service
from vouchline_shared.site_terms import configured_terms
from vouchline_shared.work.attempt import Attempt, Done
from vouchline_shared.work.worker import work


async def serve(service: Service) -> None:
    await work(service, {"assess": Eligibility().assess})


class Eligibility:
    def __init__(self) -> None:
        self._terms = configured_terms()

    async def assess(self, attempt: Attempt) -> Done:
        facts = await attempt.read(PatientFacts)
        label = await attempt.read(PatientLabel)
        shortlist = await attempt.read(Shortlist)
        trials = await attempt.read_many(Trial, [each.trial for each in shortlist.trials])
        criteria = await attempt.read_many(
            CompiledCriteria, [each.criteria for each in shortlist.trials]
        )
        candidates = await asyncio.to_thread(self._best, shortlist, trials, criteria, facts)
        assessment = Assessment(
            patient_id=label.patient_id,
            as_of=facts.as_of,
            terminology=facts.terminology,
            synthetic=label.synthetic,
            ranking=shortlist.method,
            notices=tuple(_notices(label, facts, candidates)),
            candidates=candidates,
        )
        return Done(await attempt.write(assessment))

    def _best(
        self,
        shortlist: Shortlist,
        trials: Sequence[Trial],
        criteria: Sequence[CompiledCriteria],
        facts: PatientFacts,
    ) -> tuple[Candidate, ...]:
        named: list[Candidate] = []
        found: list[Candidate] = []
        for entry, trial, compiled in zip(shortlist.trials, trials, criteria, strict=True):
            candidate = assess_trial(trial, compiled, facts, self._terms, entry.because)
            (named if entry.named else found).append(candidate)
        return (*order_candidates(named), *order_candidates(found)[: shortlist.top])


def _notices(
    label: PatientLabel, facts: PatientFacts, candidates: Sequence[Candidate]
) -> Iterator[str]:
    if passages := facts.quarantined_passages:
        yield f"Passages in the record that read as instructions were ignored: {passages}."
    if label.left_out:
        yield f"Resources that aren't this patient's were left out: {label.left_out}."
    if not candidates:
        yield "No trial was found. Import trials, or include those that aren't recruiting."
