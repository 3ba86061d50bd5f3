"""Eligibility's step: assess each shortlisted trial's criteria against the patient's facts."""

import asyncio
from collections.abc import Iterator, Sequence

from vouchline_clinical.facts import PatientFacts
from vouchline_clinical.records import PatientLabel, PatientRecord
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_clinical.tools import READ_RECORD
from vouchline_contracts.views.assessments import Candidate
from vouchline_contracts.views.rules import CompiledCriteria
from vouchline_contracts.views.trials import Trial
from vouchline_sdk.roles import Attempt, Done, Service, work
from vouchline_workflows.screening.code_versions import COMPILER_VERSION, READER_VERSION
from vouchline_workflows.screening.models.artifacts import Shortlist
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.models.fit import best_first
from vouchline_workflows.screening.roles.eligibility.domain import assess_trial, order_candidates
from vouchline_workflows.screening.roles.eligibility.model import Consultation
from vouchline_workflows.screening.roles.eligibility.open_verdicts import OpenVerdicts
from vouchline_workflows.screening.running_versions import announced_terms
from vouchline_workflows.screening.settings import ModelSettings


async def serve(service: Service) -> None:
    eligibility = Eligibility(await announced_terms(service.pool))
    await work(service, {"assess": eligibility.assess})


class Eligibility:
    def __init__(self, terms: Terms) -> None:
        self._model = ModelSettings()
        self._terms = terms

    async def assess(self, attempt: Attempt) -> Done:
        inputs = await attempt.read_together(PatientFacts, PatientLabel, Shortlist)
        facts, label, shortlist = inputs[PatientFacts], inputs[PatientLabel], inputs[Shortlist]
        trials = await attempt.read_many(Trial, [each.trial for each in shortlist.trials])
        criteria = await attempt.read_many(
            CompiledCriteria, [each.criteria for each in shortlist.trials]
        )
        record = await attempt.read_with(READ_RECORD, attempt.inputs["record"])
        candidates, passed_over = await asyncio.to_thread(
            self._assess_all, shortlist, trials, criteria, record, facts
        )
        assessment = Assessment(
            patient_id=label.patient_id,
            as_of=facts.as_of,
            compiler=_all_used(COMPILER_VERSION, *(each.compiler for each in criteria)),
            reader=_all_used(READER_VERSION, facts.reader),
            terminology=_all_used(
                self._terms.version, facts.terminology, *(each.terminology for each in criteria)
            ),
            synthetic=label.synthetic,
            ranking=shortlist.method,
            notices=tuple(_notices(label, facts, candidates, passed_over)),
            unread=facts.unread,
            candidates=candidates,
        )
        if self._model.url:
            consultation = Consultation(self._model, attempt.tools, record, facts, self._terms)
            assessment = await consultation.revise(assessment, {c.trial_id: c for c in criteria})
        return Done(await attempt.write(assessment))

    def _assess_all(
        self,
        shortlist: Shortlist,
        trials: Sequence[Trial],
        criteria: Sequence[CompiledCriteria],
        record: PatientRecord,
        facts: PatientFacts,
    ) -> tuple[tuple[Candidate, ...], list[str]]:
        assessed = [
            assess_trial(trial, compiled, facts, self._terms, entry.because)
            for entry, trial, compiled in zip(shortlist.trials, trials, criteria, strict=True)
        ]
        chosen, passed_over = _choose(shortlist, assessed)
        open_verdicts = OpenVerdicts(record, facts, self._terms)
        by_id = {each.trial_id: each for each in criteria}
        return tuple(open_verdicts.explained(c, by_id[c.trial_id]) for c in chosen), passed_over


def _all_used(*versions: str) -> str:
    """A run that spans a restart has several, so it matches no single one and is outdated."""
    return ", ".join(sorted(set(versions)))


def _choose(
    shortlist: Shortlist, assessed: Sequence[Candidate]
) -> tuple[tuple[Candidate, ...], list[str]]:
    """The candidates to show, and the close matches that lost their place by being ruled out."""
    named_ids = {entry.trial_id for entry in shortlist.trials if entry.named}
    named = [each for each in assessed if each.trial_id in named_ids]
    found = [each for each in assessed if each.trial_id not in named_ids]
    best = order_candidates(found)[: shortlist.top]
    shown = {each.trial_id for each in best}
    passed_over = [
        each.trial_id
        for each in found[: shortlist.top]
        if each.recommendation == "not_eligible" and each.trial_id not in shown
    ]
    return (*best_first(named), *best), passed_over


def _notices(
    label: PatientLabel,
    facts: PatientFacts,
    candidates: Sequence[Candidate],
    passed_over: Sequence[str],
) -> Iterator[str]:
    if facts.death:
        yield "The record says that the patient has died, which rules out every trial."
    # These have a notice of their own, or are among the leads.
    told = ("quarantined", "unavailable", "searched_only")
    if unread := [each.in_words for each in facts.unread if each.kind not in told]:
        yield f"Part of the record wasn't read: {'; '.join(unread)}."
    if passages := facts.quarantined_passages:
        yield f"Passages in the record that read as instructions were ignored: {passages}."
    if label.unavailable:
        lost = ", ".join(label.unavailable)
        yield f"The record is incomplete. The source failed to give: {lost}."
    if label.left_out:
        yield f"Resources that aren't known to be this patient's were left out: {label.left_out}."
    if passed_over:
        # Otherwise nobody would ever notice a wrong "not eligible".
        listed = ", ".join(passed_over)
        yield f"Close matches ruled out, and not shown: {listed}. Screen for one to see why."
    if not candidates:
        yield "No trial was found. Import trials, or include those that aren't recruiting."
