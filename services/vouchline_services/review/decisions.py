"""Records a person's decision on a pause. What it means for the run is the coordinator's affair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from vouchline_contracts.api import ResumeBody
from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.envelope import Message
from vouchline_contracts.events import ReviewDecided
from vouchline_contracts.runs import References, Review, Run
from vouchline_services.review.extension import Hooks
from vouchline_services.review.runs import KnownRun, Runs, report
from vouchline_services.review.tokens import Caller
from vouchline_shared import artifacts, telemetry
from vouchline_shared.artifacts import Sealed, kind_of
from vouchline_shared.batcher import Batcher
from vouchline_shared.database import load_queries
from vouchline_shared.outbox import Outbox
from vouchline_shared.refusals import conflict, invalid
from vouchline_shared.service import Service

SQL = load_queries(__file__)
BATCH = 200


@dataclass(frozen=True)
class _NewDecision:
    run: KnownRun
    decision: ReviewDecision
    results: References = field(default_factory=dict)


class Decisions:
    def __init__(
        self, service: Service, runs: Runs, outbox: Outbox, hooks: Callable[[str], Hooks]
    ) -> None:
        self._pool = service.pool
        self._keys = service.keys
        self._artifacts = service.artifacts
        self._runs = runs
        self._outbox = outbox
        self._hooks = hooks
        self._store = Batcher(self._store_those_first)

    async def record(self, run: KnownRun, body: ResumeBody, caller: Caller) -> ReviewDecision:
        """Returns the decision that stands. Saying the same again changes nothing."""
        undecided = run.state and all(review.approved is None for review in run.state.reviews)
        hooks = self._hooks(run.workflow)
        if body.approved and undecided:
            await hooks.check_current(run, caller)
        review = _review_meant(run.state, body.digest)
        if review.question and body.approved and not (body.comment or "").strip():
            raise invalid("answer_missing", "This is a question. Answer it in the comment.")
        decision = _decision(review, caller, body.approved, body.comment or "")
        decision = await hooks.complete(decision, run, review, body, caller)
        approves = body.approved and review.is_open
        results = await self._results(hooks, run, review) if approves else {}
        if any(
            each is decision for each in await self._store(_NewDecision(run, decision, results))
        ):
            if approves:
                await hooks.on_approved(run, caller)
            return decision
        digest = await self._pool.fetchval(SQL["find"], review.id)
        first = await self._artifacts.get(ReviewDecision, digest)
        other_referrals = body.refer is not None and {*decision.refer} != {*first.refer}
        other_overrides = decision.overrides and {*decision.overrides} != {*first.overrides}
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
                _NewDecision(run, _decision(review, caller, True, comment))
                for run in await self._runs.find_many(run_ids[start : start + BATCH])
                if run.state and (review := run.state.open_review)
            ]
            accepted += len(await self._store_those_first(decisions))
        return accepted

    async def _results(self, hooks: Hooks, run: KnownRun, review: Review) -> References:
        result = await hooks.result_of(run.state, review) if run.state else None
        if result is None:
            return {}
        key = await self._keys.get(self._pool, run.run_id)
        return {kind_of(type(result)): (await self._artifacts.put([result], key))[0]}

    async def _store_those_first(self, made: Sequence[_NewDecision]) -> list[ReviewDecision]:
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
            for workflow in {each.run.workflow for each, _ in stored}:
                own = [each.run.run_id for each, _ in stored if each.run.workflow == workflow]
                await self._hooks(workflow).on_decided(connection, own)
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


def _reported(made: _NewDecision, sealed: Sealed) -> dict[str, Message]:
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
