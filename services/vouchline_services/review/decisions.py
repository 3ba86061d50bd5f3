"""Records a person's decision on a pause. What it means for the run is the coordinator's affair."""

from datetime import UTC, datetime

from vouchline_contracts.api import ResumeBody
from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.assessments import Assessment
from vouchline_contracts.events import ReviewDecided
from vouchline_contracts.runs import Review, Run
from vouchline_services.review.refusals import conflict, invalid
from vouchline_services.review.runs import KnownRun, report
from vouchline_services.review.tokens import Caller
from vouchline_shared import artifacts, telemetry
from vouchline_shared.database import load_queries
from vouchline_shared.outbox import Outbox
from vouchline_shared.service import Service

SQL = load_queries(__file__)


class Decisions:
    def __init__(self, service: Service, outbox: Outbox) -> None:
        self._pool = service.pool
        self._keys = service.keys
        self._artifacts = service.artifacts
        self._outbox = outbox

    async def record(self, run: KnownRun, body: ResumeBody, caller: Caller) -> ReviewDecision:
        """Returns the decision that stands. Saying the same again changes nothing."""
        review = _review_meant(run.state, body.digest)
        decision = ReviewDecision(
            review_id=review.id,
            digest=review.digest,
            approved=body.approved,
            refer=await self._referrals(review, body),
            comment=body.comment or "",
            reviewer=caller.id,
            reviewer_name=caller.name,
            decided_at=datetime.now(UTC),
        )
        if decision.refer and run.state and "send_referrals" in run.state.steps:
            caller.require("send")
        if not await self._store_if_first(run, decision):
            digest = await self._pool.fetchval(SQL["find"], review.id)
            first = await self._artifacts.get(ReviewDecision, digest)
            other_referrals = body.refer is not None and {*decision.refer} != {*first.refer}
            if first.approved != decision.approved or other_referrals:
                word = "approved" if first.approved else "rejected"
                raise conflict("already_decided", f"{first.reviewer_name} has already {word} this.")
            return first
        return decision

    async def _referrals(self, review: Review, body: ResumeBody) -> tuple[str, ...]:
        if not body.approved:
            if body.refer:
                raise invalid("invalid_referral", "A rejection refers to no trial.")
            return ()
        shown = review.shown.get("assessment")
        candidates = (await self._artifacts.get(Assessment, shown)).candidates if shown else ()
        if body.refer is None:
            return tuple(each.trial_id for each in candidates if each.recommendation == "candidate")
        assessed = {each.trial_id for each in candidates}
        wanted = [named if named in assessed else named.upper() for named in body.refer]
        if others := [trial_id for trial_id in wanted if trial_id not in assessed]:
            raise invalid("invalid_referral", f"Not assessed in this run: {', '.join(others)}.")
        return tuple(dict.fromkeys(wanted))

    async def _store_if_first(self, run: KnownRun, decision: ReviewDecision) -> bool:
        sealed = artifacts.seal(decision, await self._keys.get(self._pool, run.run_id))
        decided = ReviewDecided(
            review_id=decision.review_id,
            digest=decision.digest,
            approved=decision.approved,
            reviewer=decision.reviewer,
            outputs={sealed.kind: sealed.digest},
        )
        # The stored traceparent lets the trace go on after a pause of any length.
        with telemetry.span("human decision", run.traceparent, run=run.run_id) as span:
            outgoing = report(decided, run.run_id, telemetry.traceparent(span))
            row = (decision.review_id, run.run_id, sealed.digest)
            async with self._pool.acquire() as connection, connection.transaction():
                if not await connection.fetchval(SQL["add"], *row):
                    return False
                await artifacts.store(connection, [sealed])
                await Outbox.add(connection, outgoing)
            await self._outbox.send(outgoing)
        return True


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
