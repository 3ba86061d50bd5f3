"""Records a person's decision on a pause. What it means for the run is the coordinator's affair."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol

from vouchline_contracts.api import Hold, ResumeBody
from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.envelope import Message
from vouchline_contracts.events import ReviewDecided
from vouchline_contracts.model import Model
from vouchline_contracts.runs import References, Review, Run
from vouchline_contracts.views.assessments import Candidate, Override
from vouchline_services.review.refusals import conflict, invalid
from vouchline_services.review.runs import KnownRun, Runs, report
from vouchline_services.review.tokens import Caller
from vouchline_shared import artifacts, telemetry
from vouchline_shared.artifacts import Sealed, kind_of
from vouchline_shared.batcher import Batcher
from vouchline_shared.database import load_queries
from vouchline_shared.outbox import Outbox
from vouchline_shared.service import Service
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.review.clearances import with_clearances
from vouchline_workflows.screening.review.holds import Holds

SQL = load_queries(__file__)
BATCH = 200
ApprovalCheck = Callable[[KnownRun, Caller], Awaitable[None]]
PauseCheck = Callable[[KnownRun, Review, ResumeBody, Caller], Awaitable[None]]


class Finishing(Protocol):
    """For a workflow in which a person's step has a result, besides the decision."""

    async def handed_over(self, run: Run, review: Review) -> Model | None: ...

    async def approved(self, run: KnownRun, caller: Caller) -> None: ...


@dataclass(frozen=True)
class _Made:
    run: KnownRun
    decision: ReviewDecision
    results: References = field(default_factory=dict)


class Decisions:
    def __init__(
        self,
        service: Service,
        runs: Runs,
        outbox: Outbox,
        checks: Mapping[str, ApprovalCheck],
        holds: Holds,
        finishing: Mapping[str, Finishing],
        pauses: Mapping[str, PauseCheck],
    ) -> None:
        """By workflow, `checks` may refuse a run's first approval, and `pauses` any."""
        self._pool = service.pool
        self._keys = service.keys
        self._artifacts = service.artifacts
        self._runs = runs
        self._outbox = outbox
        self._checks = checks
        self._holds = holds
        self._finishing = finishing
        self._pauses = pauses
        self._store = Batcher(self._store_those_first)

    async def record(self, run: KnownRun, body: ResumeBody, caller: Caller) -> ReviewDecision:
        """Returns the decision that stands. Saying the same again changes nothing."""
        undecided = run.state and all(review.approved is None for review in run.state.reviews)
        if body.approved and undecided and (check := self._checks.get(run.workflow)):
            await check(run, caller)
        review = _review_meant(run.state, body.digest)
        if review.question and body.approved and not (body.comment or "").strip():
            raise invalid("answer_missing", "This is a question. Answer it in the comment.")
        if body.approved and review.is_open and (check_pause := self._pauses.get(run.workflow)):
            await check_pause(run, review, body, caller)
        shown = review.shown.get("assessment")
        assessment = await self._artifacts.get(Assessment, shown) if shown else None
        candidates = assessment.candidates if assessment else ()
        body = with_clearances(body, assessment)
        refer = _referrals(_overridden(candidates, body.overrides), body)
        holds: Sequence[Hold] = ()
        if refer and review.is_open:
            holds = (await self._holds.of(run, candidates, caller)).holds
        refer = _not_held(refer, holds, named=body.refer is not None)
        decision = _decision(review, caller, body.approved, body.comment or "").model_copy(
            update={
                "refer": refer,
                "overrides": body.overrides,
                "cleared": body.cleared,
                "built_in": run.built_in,
            }
        )
        is_new = {*refer} - {each.trial_id for each in holds if each.is_final}
        if is_new and run.state and "send_referrals" in run.state.steps:
            caller.require("send")
        finishing = self._finishing.get(run.workflow) if body.approved and review.is_open else None
        results = await self._results(finishing, run, review) if finishing else {}
        if any(each is decision for each in await self._store(_Made(run, decision, results))):
            if finishing:
                await finishing.approved(run, caller)
            return decision
        digest = await self._pool.fetchval(SQL["find"], review.id)
        first = await self._artifacts.get(ReviewDecision, digest)
        other_referrals = body.refer is not None and {*decision.refer} != {*first.refer}
        other_overrides = body.overrides and {*body.overrides} != {*first.overrides}
        lost = decision.comment.strip() not in ("", first.comment.strip())
        if first.approved != decision.approved or other_referrals or other_overrides or lost:
            word = "approved" if first.approved else "rejected"
            detail = f"{first.reviewer_name} has already {word} this."
            raise conflict("already_decided", detail + " Your comment was not stored." * lost)
        return first

    async def accept_all(self, run_ids: Sequence[str], comment: str, caller: Caller) -> int:
        """Approves each with no referral, and says how many nobody had decided before."""
        accepted = 0
        for start in range(0, len(run_ids), BATCH):
            decisions = [
                _Made(run, _decision(review, caller, True, comment))
                for run in await self._runs.find_many(run_ids[start : start + BATCH])
                if run.state and (review := run.state.open_review)
            ]
            accepted += len(await self._store_those_first(decisions))
        return accepted

    async def _results(self, finishing: Finishing, run: KnownRun, review: Review) -> References:
        result = await finishing.handed_over(run.state, review) if run.state else None
        if result is None:
            return {}
        key = await self._keys.get(self._pool, run.run_id)
        return {kind_of(type(result)): (await self._artifacts.put([result], key))[0]}

    async def _store_those_first(self, made: Sequence[_Made]) -> list[ReviewDecision]:
        made = sorted(made, key=lambda each: each.decision.review_id)
        run_ids = [each.run.run_id for each in made]
        keys = await self._keys.get_many(self._pool, run_ids)
        sealed = [artifacts.seal(each.decision, key) for each, key in zip(made, keys, strict=True)]
        columns = ([each.decision.review_id for each in made], run_ids, [s.digest for s in sealed])
        outgoing: dict[str, Message] = {}
        async with self._pool.acquire() as connection, connection.transaction():
            first = {row["decision"] for row in await connection.fetch(SQL["add"], *columns)}
            stored = [each for each in zip(made, sealed, strict=True) if each[1].digest in first]
            for each in stored:
                outgoing |= _reported(*each)
            await artifacts.store(connection, [artifact for _, artifact in stored])
            await Outbox.add(connection, outgoing)
        await self._outbox.send(outgoing)
        return [each.decision for each, _ in stored]


def _decision(review: Review, caller: Caller, approved: bool, comment: str) -> ReviewDecision:
    return ReviewDecision(
        review_id=review.id,
        digest=review.digest,
        approved=approved,
        comment=comment,
        reviewer=caller.id,
        reviewer_name=caller.name,
        decided_at=datetime.now(UTC),
    )


def _reported(made: _Made, sealed: Sealed) -> dict[str, Message]:
    run, decision = made.run, made.decision
    decided = ReviewDecided(
        review_id=decision.review_id,
        digest=decision.digest,
        approved=decision.approved,
        reviewer=decision.reviewer,
        outputs=made.results | {sealed.kind: sealed.digest},
    )
    # The stored traceparent lets the trace go on after a pause of any length.
    with telemetry.span("human decision", run.traceparent, run=run.run_id) as span:
        return report(decided, run.run_id, telemetry.traceparent(span))


def _overridden(candidates: Sequence[Candidate], overrides: Sequence[Override]) -> list[Candidate]:
    counts = {each.trial_id: len(each.criteria) for each in candidates}
    for each in overrides:
        if each.criterion >= counts.get(each.trial_id, 0):
            detail = f"This run has no criterion {each.criterion} of {each.trial_id}."
            raise invalid("invalid_override", f"{detail} They are counted from 0.")
    if len({(each.trial_id, each.criterion) for each in overrides}) < len(overrides):
        raise invalid("invalid_override", "A criterion is overridden twice.")
    return [each.with_overrides(overrides) for each in candidates]


def _referrals(candidates: Sequence[Candidate], body: ResumeBody) -> tuple[str, ...]:
    if not body.approved:
        if body.refer:
            raise invalid("invalid_referral", "A rejection refers to no trial.")
        return ()
    if body.refer is None:
        return tuple(each.trial_id for each in candidates if each.outcome == "candidate")
    assessed = {each.trial_id for each in candidates}
    wanted = [named if named in assessed else named.upper() for named in body.refer]
    if others := [trial_id for trial_id in wanted if trial_id not in assessed]:
        raise invalid("invalid_referral", f"Not assessed in this run: {', '.join(others)}.")
    return tuple(dict.fromkeys(wanted))


def _not_held(refer: Sequence[str], holds: Sequence[Hold], *, named: bool) -> tuple[str, ...]:
    """One that was made before stays in, so that the log records it as a repeat."""
    if named and (death := next((each for each in holds if each.reason == "has_died"), None)):
        raise conflict("patient_has_died", death.message)
    for each in holds:
        # An approval without the referral would take the patient out of the queue for good.
        if each.reason == "likely_duplicate" and each.trial_id in refer:
            raise conflict("likely_duplicate", each.message)
    held = {each.trial_id for each in holds if each.reason != "already_referred"}
    return tuple(each for each in refer if named or each not in held)


def _review_meant(run: Run | None, digest: str | None) -> Review:
    standing = [review for review in run.reviews if not review.withdrawn] if run else []
    if run is None or not standing or run.status == "cancelled":
        status = run.status if run else "running"
        raise conflict("not_awaiting_review", f"The run is {status}, and not awaiting review.")
    if digest is None:
        if len(run.reviews) > 1:
            raise conflict("digest_required", "The run has paused more than once: give `digest`.")
        return standing[0]
    matching = [review for review in standing if review.digest == digest]
    if not matching:
        raise conflict("outdated_digest", "This is not what the run now shows. Look at it again.")
    return next((review for review in matching if review.is_open), matching[-1])
