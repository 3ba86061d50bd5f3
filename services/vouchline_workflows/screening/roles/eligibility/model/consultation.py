"""Puts one run's open criteria to the model. Whatever goes wrong, the rules' verdicts stand."""

import asyncio
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import Enum

from vouchline_clinical.facts import PatientFacts
from vouchline_clinical.quarantine import addresses_system
from vouchline_clinical.records import PatientRecord
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.assessments import Candidate, Verdict, recommend
from vouchline_contracts.views.rules import CompiledCriteria, Criterion
from vouchline_sdk.roles import Executor
from vouchline_workflows.screening.language_model.budget import TokenBudget
from vouchline_workflows.screening.language_model.client import Chat, Stopped, open_http
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.roles.eligibility.entries import visible_entries
from vouchline_workflows.screening.roles.eligibility.model.acceptance import Grounds
from vouchline_workflows.screening.roles.eligibility.model.agent_loop import Inquiry, Proposal
from vouchline_workflows.screening.roles.eligibility.model.lookup import Lookup
from vouchline_workflows.screening.roles.eligibility.model.redaction import Redactor
from vouchline_workflows.screening.settings import ModelSettings

log = logging.getLogger(__name__)


class _Outcome(Enum):
    PROPOSED = "Verdicts proposed"
    UNKNOWN = "Could not tell"
    MISQUOTED = "Dropped for missing or false quotes"
    INADMISSIBLE = "Dropped for evidence that can't settle the criterion"
    UNUSABLE = "No usable answer"


class Consultation:
    """Used once, for one assessment."""

    def __init__(
        self,
        settings: ModelSettings,
        tools: Executor,
        record: PatientRecord,
        facts: PatientFacts,
        terms: Terms,
    ) -> None:
        self._settings = settings
        self._tools = tools
        self._record = record
        self._facts = facts
        self._terms = terms
        self._grounds = Grounds(facts, terms)
        self._proposed: dict[Criterion, Verdict] = {}
        self._outcomes: Counter[_Outcome] = Counter()
        # Why it ended early, if it did.
        self.stopped: str | None = None

    async def revise(
        self, assessment: Assessment, compiled: Mapping[str, CompiledCriteria]
    ) -> Assessment:
        """With the model's verdicts and a notice. `compiled` is by trial id."""
        questions = await asyncio.to_thread(self._questions, assessment.candidates, compiled)
        self.stopped = await self._try(questions) if questions else None
        candidates = tuple(self._revised(c, compiled[c.trial_id]) for c in assessment.candidates)
        notices = (*assessment.notices, self._notice(len(questions), self.stopped))
        return assessment.model_copy(update={"candidates": candidates, "notices": notices})

    def _questions(
        self, candidates: Sequence[Candidate], compiled: Mapping[str, CompiledCriteria]
    ) -> list[Criterion]:
        """Best candidates first, but all that holds a trial up before any that is presumed."""
        still_open = [
            (verdict.presumed, criterion)
            for candidate in candidates
            if candidate.recommendation != "not_eligible"
            for criterion, verdict in zip(
                compiled[candidate.trial_id].criteria, candidate.criteria, strict=True
            )
            if verdict.status == "unknown" and verdict.reason != "needs_visit"
        ]
        ordered = dict.fromkeys(each for _, each in sorted(still_open, key=lambda pair: pair[0]))
        return [
            criterion
            for criterion in ordered
            if self._grounds.could_settle(criterion) and not addresses_system(criterion.text)
        ]

    async def _try(self, questions: Sequence[Criterion]) -> str | None:
        """Why it stopped early, if it did."""
        try:
            async with asyncio.timeout(self._settings.max_seconds):
                await self._ask(questions)
        except Stopped as stopped:
            log.info("stopped asking the model: %s", stopped)
            return str(stopped)
        except TimeoutError:
            return "the budget of time was spent"
        except Exception:
            # The model is optional, so not even a fault in this package may cost the run.
            log.exception("stopped asking the model")
            return "of an internal error, which is in eligibility's log"
        return None

    async def _ask(self, questions: Sequence[Criterion]) -> None:
        settings = self._settings
        lookup = await asyncio.to_thread(self._lookup)
        if not lookup.entries:
            raise Stopped("the record holds nothing that it may see")
        async with open_http(settings) as http:
            chat, budget = Chat(settings, http), TokenBudget(settings.max_tokens)
            inquiry = Inquiry(
                self._tools, chat, lookup, budget, settings.max_steps, self._facts.as_of
            )
            for criterion in questions[: settings.max_criteria]:
                self._outcomes[self._weigh(criterion, await inquiry.about(criterion))] += 1
        if len(questions) > settings.max_criteria:
            raise Stopped("the budget of criteria was spent")

    def _lookup(self) -> Lookup:
        entries = visible_entries(
            self._record, self._facts, self._terms, Redactor(self._record).hide
        )
        return Lookup(entries, self._facts.as_of, self._terms)

    def _weigh(self, criterion: Criterion, proposal: Proposal | None) -> _Outcome:
        if proposal is None:
            return _Outcome.UNUSABLE
        if proposal.holds is None:
            return _Outcome.UNKNOWN
        if not proposal.quoted:
            return _Outcome.MISQUOTED
        verdict = self._grounds.verdict(criterion, proposal.holds, proposal.quoted)
        if verdict is None:
            return _Outcome.INADMISSIBLE
        self._proposed[criterion] = verdict
        return _Outcome.PROPOSED

    def _revised(self, candidate: Candidate, compiled: CompiledCriteria) -> Candidate:
        if candidate.recommendation == "not_eligible":
            return candidate
        proposed = map(self._proposed.get, compiled.criteria, candidate.criteria)
        # The model didn't see the unread parts either, so it can't clear them.
        verdicts = tuple(
            own if own.unread and new.passes else new
            for own, new in zip(candidate.criteria, proposed, strict=True)
        )
        return candidate.model_copy(
            update={"criteria": verdicts, "recommendation": recommend(verdicts)}
        )

    def _notice(self, questions: int, stopped: str | None) -> str:
        model = (
            f"The {'local' if self._settings.is_local else 'remote'} model {self._settings.name}"
        )
        if not questions:
            return f"{model} was not asked: no criterion was open to it."
        counts = self._outcomes
        sentences = [
            f"{model} took {counts.total()} of {questions} open criteria.",
            *(f"{outcome.value}: {counts[outcome]}." for outcome in _Outcome if counts[outcome]),
        ]
        if stopped:
            sentences.append(f"It stopped because {stopped}.")
        return " ".join(sentences)
