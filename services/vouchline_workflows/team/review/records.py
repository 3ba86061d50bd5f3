"""Reads a team's run out of its state and artifacts. No I/O."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Literal

from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.runs import Ended, Result, Run
from vouchline_contracts.views.team import (
    Asked,
    Capabilities,
    Case,
    Cost,
    Doubt,
    Failure,
    HandoffRecord,
    Note,
    Report,
    SentBack,
    TeamView,
    Versions,
)
from vouchline_sdk.storage import Document, Present
from vouchline_workflows.team.graphs import MERGE, checking, doing, pinned
from vouchline_workflows.team.models.artifacts import PinnedPlan, PinnedTask, Submission
from vouchline_workflows.team.models.plans import Task
from vouchline_workflows.team.review.reasons import why_in_doubt, why_refused, why_sent_back
from vouchline_workflows.team.review.regressions import standing_cases


def digests_in(run: Run) -> Iterator[str]:
    yield from run.inputs.values()
    for each in run.history:
        yield from (*each.inputs.values(), *each.outputs.values())
    for state in run.steps.values():
        yield from (*state.inputs.values(), *state.outputs.values(), *state.feedback.values())
    for review in run.reviews:
        yield from review.answer.values()


@dataclass(frozen=True)
class Team:
    run: Run
    documents: Present
    notes: Sequence[Note]
    # Of workers, by their opaque ids.
    names: Mapping[str, str]

    @cached_property
    def pinned(self) -> PinnedPlan:
        return self.get(PinnedPlan, self.run.inputs["plan"])

    @cached_property
    def order(self) -> dict[str, tuple[str, ...]]:
        return self.pinned.plan.order(single=self.pinned.single)

    @cached_property
    def records(self) -> dict[str, HandoffRecord]:
        return {name: self._record(self.pinned.plan.task(name)) for name in self.order}

    def get(self, model: type[Document], digest: str) -> Document:
        document = self.documents.get(model, digest)
        assert document is not None
        return document

    def view(self) -> TeamView:
        plan, merged = self.pinned.plan, self.report_of(MERGE)
        return TeamView.model_validate(
            dict(self.pinned)
            | plan.model_dump(include={"plan", "repository", "contracts", "fixtures"})
            | {
                "waves": plan.waves(single=self.pinned.single),
                "tasks": [self.records[each.task] for each in plan.tasks],
                "questions": self.questions,
                "messages": [each for each in self.notes if each.to],
                "doubts": [*self._doubts()],
                "merged": merged if self.run.steps[MERGE].gate == "passed" else None,
                "failures": [*self._failures()],
                "cost": self._cost(self.run.history),
            }
        )

    def checked_by(self, step: str) -> str | None:
        """None for the merge."""
        return next((name for name in self.order if step == checking(name)), None)

    def _doubts(self) -> Iterator[Doubt]:
        for review in self.run.reviews:
            is_check = review.is_open and self.run.steps[review.step].gate == "needs_review"
            if is_check and (report := self.report_of(review.step)):
                task, why = self.checked_by(review.step), why_in_doubt(report)
                yield Doubt(task=task, digest=review.digest, why=why, report=report)

    @cached_property
    def _refusals(self) -> dict[str, ReviewDecision]:
        """By the digest of the report whose doubt a person upheld."""
        places = [each.inputs for each in self.run.history]
        places += [e for state in self.run.steps.values() for e in (state.feedback, state.outputs)]
        return {
            each["report"]: decision
            for each in places
            if (decision := self.documents.get(ReviewDecision, each.get("decision")))
            if "report" in each and not decision.approved
        }

    @cached_property
    def _sent_back(self) -> dict[str, list[SentBack]]:
        found: dict[str, list[SentBack]] = {}
        latest: dict[str, int] = {}
        for each in self.run.history:
            if each.how == "delivered":
                latest[each.step] = each.attempt
            report = self.documents.get(Report, each.outputs.get("report"))
            refusal = self._refusals.get(each.outputs.get("report", ""))
            if report and (case := report.failure or (report.doubt if refusal else None)):
                by, attempt = self.checked_by(each.step), latest.get(doing(case.task), 0)
                why = (
                    why_refused(report, refusal, attempt)
                    if refusal
                    else why_sent_back(case, by, attempt)
                )
                found.setdefault(case.task, []).append(SentBack(attempt=attempt, by=by, why=why))
        return found

    def _failures(self) -> Iterator[Failure]:
        titles = {doing(name): name for name in self.order} | {MERGE: "The merge"}
        titles |= {checking(name): f"The check of {name}" for name in self.order}
        for step, last in {each.step: each for each in self.run.history}.items():
            state = self.run.steps.get(step)
            if state and state.status == "failed" and last.failure == state.failure:
                output = self.submission_of(last).output
                yield Failure(what=titles[step], code=last.failure or "", output=output)

    def report_of(self, step: str) -> Report | None:
        return self.documents.get(Report, self.run.steps[step].outputs.get("report"))

    def attempts_of(self, task: str) -> list[Ended]:
        return [each for each in self.run.history if each.step == doing(task)]

    def submission_of(self, ended: Ended) -> Submission:
        return self.documents.get(Submission, ended.outputs.get("submission")) or Submission()

    def returned(self, task: str, ended: Ended) -> tuple[Result, Report] | None:
        """What was found wrong with that attempt's commit, if anything was."""
        after = self.run.history[self.run.history.index(ended) + 1 :]
        latest = {
            each.step: each.outputs
            for each in takewhile(lambda each: each.step != ended.step, after)
            if "report" in each.outputs
        }
        stands = self.run.steps[ended.step].status == "completed"
        for step, outputs in reversed(latest.items()):
            # A revision may withdraw the finding, and leave the task as it is.
            now = self.run.steps[step].outputs if step in self.run.steps else {}
            if stands and now.get("report") != outputs["report"]:
                continue
            report = self.get(Report, outputs["report"])
            if report.doubt and (refusal := self._refusals.get(outputs["report"])):
                why = why_refused(report, refusal, ended.attempt)
                case = report.doubt.model_copy(update={"message": why[:20_000]})
                report = report.model_copy(update={"failure": case})
            if report.failure and report.failure.task == task:
                is_clash = step == MERGE or report.failure.kind == "clash"
                return "conflict" if is_clash else "rejected", report
        return None

    def regressions_of(self, task: str) -> tuple[Case, ...]:
        return tuple(each for each in self._cases if each.task == task)

    @cached_property
    def _cases(self) -> list[Case]:
        reports = [
            (self.get(PinnedPlan, each.inputs["plan"]), self.get(Report, each.outputs["report"]))
            for each in self.run.history
            if "report" in each.outputs
        ]
        return standing_cases(reports, self.pinned)

    @cached_property
    def questions(self) -> list[Asked]:
        tasks, found = {doing(name): name for name in self.order}, []
        for review in self.run.reviews:
            if review.question and review.step in tasks and (review.is_open or review.answer):
                question = self.get(Submission, review.shown["submission"]).question
                decision = self.documents.get(ReviewDecision, review.answer.get("decision"))
                about = {
                    "task": tasks[review.step],
                    "review_id": review.id,
                    "digest": review.digest,
                }
                said = decision and {
                    "answer": decision.comment,
                    "answered_by": decision.reviewer_name,
                }
                fields = dict(question or {}) | about | (said or {}) | {"is_open": review.is_open}
                found.append(Asked.model_validate(fields))
        return found

    def _record(self, task: Task) -> HandoffRecord:
        name, attempts = task.task, self.attempts_of(task.task)
        state = self.run.steps[doing(name)]
        delivered = [each for each in attempts if each.how == "delivered"]
        returned = self.returned(name, delivered[-1]) if delivered else None
        stands = state.status == "completed"
        submitted = self.submission_of(delivered[-1]) if stands or returned else Submission()
        result, report = returned or (None, self.report_of(checking(name)))
        if stands and not returned:
            result = "verified" if self.run.steps[checking(name)].gate == "passed" else "candidate"
        last = attempts[-1] if attempts else None
        if last and last.failure == "conflict" and not stands:
            result = "conflict"
        handoff = submitted.handoff
        if result != "verified" and submitted.commit:
            unverified = (*handoff.unverified, "No other worker has accepted this commit.")
            handoff = handoff.model_copy(update={"unverified": unverified})
        versions: Versions = report if report and report.commit == submitted.commit else submitted
        worker = state.worker or (last and last.worker)
        return HandoffRecord(
            **dict(handoff) | {"cost": self._cost(attempts)},
            contract_version=versions.contract_version,
            fixture_version=versions.fixture_version,
            task=name,
            role=task.role,
            goal=task.goal,
            waits_for=self.order[name],
            status=state.status,
            result=result,
            outdated=bool(delivered) and not stands and not returned,
            waiting_for=self._waiting_for(name),
            version=len(delivered),
            attempt=state.attempt,
            attempts_left=state.last_attempt_allowed - state.attempt,
            worker=self.names.get(worker, worker) if worker else None,
            lease_until=state.lease_until,
            base_commit=submitted.base_commit,
            commit_sha=submitted.commit,
            input_snapshot=self.get(PinnedTask, self.run.inputs[pinned(name)]).input_snapshot,
            capabilities=Capabilities(
                messages=self.pinned.plan.messages,
                **task.model_dump(include={"may_write", "network", "budget_seconds"}),
            ),
            uses=task.uses,
            constraints=task.constraints,
            acceptance=task.acceptance,
            regressions=self.regressions_of(name),
            report=report,
            failure=(last and last.failure) or self.run.steps[checking(name)].failure,
            case=report.failure if report and returned else None,
            sent_back=tuple(self._sent_back.get(name, ())),
        )

    def _waiting_for(
        self, task: str
    ) -> Literal["tasks", "worker", "answer", "verifier", "person"] | None:
        state, check = self.run.steps[doing(task)], self.run.steps[checking(task)]
        if self.run.is_over:
            return None
        if any(each.is_open and each.task == task for each in self.questions):
            return "answer"
        if check.gate == "needs_review":
            return "person"
        if state.status == "not_started":
            return "worker" if state.offered else "tasks"
        return "verifier" if check.offered or check.status == "running" else None

    def _cost(self, attempts: Sequence[Ended]) -> Cost:
        costs = [self.submission_of(each).handoff.cost for each in attempts]
        usd = [each.usd for each in costs if each.usd is not None]
        tokens = [each.tokens for each in costs if each.tokens is not None]
        return Cost.model_construct(
            usd=round(sum(usd), 6) if usd else None, tokens=sum(tokens) if tokens else None
        )
