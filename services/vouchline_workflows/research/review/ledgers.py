"""Keeps people's judgements. Finishing a stage hands them to the run; a later one reopens it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import get_args

from vouchline_contracts.runs import Run
from vouchline_sdk.review import Caller, Component, KnownRun
from vouchline_sdk.storage import Connection, load_queries
from vouchline_workflows.research.literature.judgements import (
    Call,
    Judgement,
    Judgements,
    Ledger,
    Stage,
    stage_of,
)
from vouchline_workflows.research.review.verdicts import notices_of

SQL = load_queries(__file__)
STAGES: tuple[Stage, ...] = get_args(Stage)


class Ledgers(Component):
    async def ledger(self, run: Run, stage: str) -> Ledger:
        return await self._artifacts.get(Ledger, run.inputs[f"{stage}_ledger"])

    async def made(self, run: Run, stage: Stage) -> Judgements:
        """A finished run shows what it was made from, whatever a later one adds."""
        if run.is_over and (handed := await self._handed_over(run, stage)):
            return handed
        rows = await self._pool.fetch(SQL["of_stage"], (await self.ledger(run, stage)).id, stage)
        return Judgements(made=tuple(Judgement.model_validate_json(text) for (text,) in rows))

    async def add(
        self,
        run: Run,
        calls: Sequence[Call],
        rules: str,
        caller: Caller,
        overrules: tuple[int, ...] = (),
    ) -> None:
        now = datetime.now(UTC).replace(microsecond=0)
        made = (
            Judgement(
                call=each,
                reviewer=caller.id,
                reviewer_name=caller.name,
                at=now,
                rules=rules,
                overrules=overrules,
            )
            for each in calls
        )
        columns = [*map(stage_of, calls)], [each.model_dump_json() for each in made]
        ledger = await self.ledger(run, "screen")

        async def store(connection: Connection) -> None:
            await connection.execute(SQL["add"], ledger.id, *columns)

        notices = notices_of(calls, caller.id, resolves=bool(overrules))
        await self._runs.tell_with(store, notices, run.run_id)

    async def catch_up(self, known: KnownRun, caller: Caller) -> None:
        """Follows both a judgement and an approval, so that neither can slip past the other."""
        run = (await self._runs.find(known.run_id) or known).state
        assert run
        if (asked := run.open_review) and await self._pool.fetchval(SQL["is_decided"], asked.id):
            run = await self._runs.decided(known, lambda it: it.open_review != asked)
        for stage in () if run.is_over else STAGES:
            handed = await self._handed_over(run, stage)
            if handed and len((await self.made(run, stage)).made) > len(handed.made):
                reopened = {f"{stage}_ledger": next_round(await self.ledger(run, stage))}
                return await self._context.projects.amend(known, run, reopened, caller)

    async def _handed_over(self, run: Run, stage: Stage) -> Judgements | None:
        digest = run.steps[stage].outputs.get("judgements")
        return await self._artifacts.get(Judgements, digest) if digest else None


def next_round(ledger: Ledger) -> Ledger:
    return Ledger(id=ledger.id, round=ledger.round + 1)
