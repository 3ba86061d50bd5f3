"""Serves the screening of records and the confirming of evidence."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from vouchline_contracts.runs import Review, Run
from vouchline_contracts.views.literature import Strategy
from vouchline_sdk.review import (
    AppContext,
    Caller,
    Component,
    KnownRun,
    conflict,
    invalid,
    not_found,
)
from vouchline_sdk.storage import Document
from vouchline_shared.prose import counted
from vouchline_workflows.research.literature.api_models import (
    EvidenceTable,
    PairsView,
    PairView,
    RecordShelf,
    RecordsView,
    RecordView,
    ResolutionBody,
)
from vouchline_workflows.research.literature.appraisal import table_of
from vouchline_workflows.research.literature.artifacts import Extraction, Library, Reading, Readings
from vouchline_workflows.research.literature.graph import LITERATURE
from vouchline_workflows.research.literature.judgements import (
    Call,
    Disagreement,
    Judgements,
    OnPair,
    OnPassage,
    OnRecord,
    stage_of,
)
from vouchline_workflows.research.literature.opinions import differ, held, unresolved
from vouchline_workflows.research.literature.ranking import Ranker
from vouchline_workflows.research.literature.screening import Screening
from vouchline_workflows.research.quotes import locate
from vouchline_workflows.research.review.ledgers import STAGES, Ledgers

T = TypeVar("T")
_MOST_KEPT = 16


def state_of(known: KnownRun, having: str) -> Run:
    if known.workflow != LITERATURE:
        raise not_found("not_a_review", "This run is no literature review.")
    if not (known.state and having in known.state.artifacts):
        what = "records to screen" if having == "library" else "evidence"
        raise conflict("not_reached", f"This review has no {what} at present.")
    return known.state


class RecordScreening(Component):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._ledgers = context.of(Ledgers)
        # Each key press needs these, and what a digest names never changes.
        self._kept: dict[tuple[str, str], Any] = {}

    async def document(self, model: type[Document], run: Run, name: str) -> Document:
        digest = run.artifacts[name]
        return await self._keeping((name, digest), lambda: self._artifacts.get(model, digest))

    async def screening(self, run: Run) -> Screening:
        library = await self.document(Library, run, "library")
        made = (await self._ledgers.made(run, "screen")).made
        return await asyncio.to_thread(Screening, library, made, is_open=not run.is_over)

    async def records(
        self, known: KnownRun, shelf: RecordShelf, offset: int, limit: int
    ) -> RecordsView:
        run = state_of(known, "library")
        screening = await self.screening(run)
        if shelf == "undecided":
            keys = await self._ranked(run, screening)
        elif shelf == "disputed":
            keys = screening.on(shelf)
        else:
            keys = [key for key in reversed(screening.standing) if screening.verdict(key) == shelf]
        shown = (view_of(screening, key) for key in keys[offset : offset + limit])
        return RecordsView(counts=screening.counts(), records=tuple(shown))

    async def pairs(self, known: KnownRun) -> PairsView:
        """Those that wait for a person come first."""
        screening = await self.screening(state_of(known, "library"))
        pairs = (
            PairView(
                record=_as_read(screening, each.likeness.record),
                other=_as_read(screening, each.likeness.other),
                why=each.likeness.why,
                same=each.same,
                decided_by=each.decided_by,
            )
            for each in sorted(
                screening.pairs, key=lambda e: (e.same is not None, not e.decided_by)
            )
        )
        return PairsView(pairs=tuple(pairs))

    async def evidence(self, known: KnownRun) -> EvidenceTable:
        return await self._table(state_of(known, "extraction"))

    async def disagreements(self, run: Run) -> list[Disagreement]:
        """The open ones come first."""
        found = (await self.screening(run)).disagreements + await self.over_evidence(run)
        return sorted(found, key=lambda each: each.resolution is not None)

    async def over_evidence(self, run: Run) -> list[Disagreement]:
        return [*(await self._table(run)).disagreements] if "extraction" in run.artifacts else []

    async def resolve(self, known: KnownRun, body: ResolutionBody, caller: Caller) -> None:
        """It overrules only the sides that were shown, so one made meanwhile still counts."""
        listed = unresolved(await self.disagreements(state_of(known, "library")))
        found = next((each for each in listed if each.id == body.disagreement), None)
        if found is None:
            detail = "No such disagreement is open. It may have been resolved or changed meanwhile."
            raise conflict("disagreement_changed", detail)
        if body.side > len(found.sides):
            raise invalid("invalid_request", f"This disagreement has {len(found.sides)} sides.")
        chosen = found.sides[body.side - 1]
        overrules = tuple(each.place for each in found.sides if differ([each, chosen]))
        await self.judge(known, [chosen.judgement.call], caller, overrules)

    async def _table(self, run: Run) -> EvidenceTable:
        readings = await self.document(Readings, run, "readings")
        extraction = await self.document(Extraction, run, "extraction")
        made = (await self._ledgers.made(run, "confirm")).made
        return await asyncio.to_thread(
            table_of, readings, extraction, made, is_open=not run.is_over
        )

    async def reading(self, known: KnownRun, key: str) -> Reading:
        readings = await self.document(Readings, state_of(known, "extraction"), "readings")
        found = next((each for each in readings.read if key in (each.record, *each.merged)), None)
        if found is None:
            raise not_found("unknown_record", f"No record {key} has passed screening.")
        return found

    async def judge(
        self,
        known: KnownRun,
        calls: Sequence[Call],
        caller: Caller,
        overrules: tuple[int, ...] = (),
    ) -> None:
        """All or none are stored."""
        run = state_of(known, "library")
        if run.is_over:
            detail = "This review has ended. To go on, use `run FILE --reopen screen` or `confirm`."
            raise conflict("run_over", detail)
        keys = {each.key for each in (await self.document(Library, run, "library")).records}
        for call in calls:
            named = {call.record, call.other} if isinstance(call, OnPair) else {call.record}
            if unknown := named - keys:
                raise invalid("unknown_record", f"This review has no record {min(unknown)}.")
            if isinstance(call, OnPair) and len(named) == 1:
                raise invalid("invalid_request", "A pair is of two records.")
            if stage_of(call) == "confirm":
                await self._check_against_the_text(known, call)
        rules = (await self.document(Strategy, run, "strategy")).rules
        await self._ledgers.add(run, calls, rules, caller, overrules)
        await self._ledgers.catch_up(known, caller)

    async def handed_over(self, run: Run, review: Review) -> Judgements | None:
        """What goes with a person's approval."""
        if review.step not in STAGES:
            return None
        judgements = await self._ledgers.made(run, review.step)
        # Read afterwards, so that it covers all that is handed over.
        if waiting := unresolved(await self.disagreements(run)):
            detail = f"Resolve {counted(len(waiting), 'disagreement')} first. {waiting[0].about}: "
            sides = "; ".join(each.summary for each in waiting[0].sides)
            raise conflict("disagreements_open", f"{detail}{sides}.")
        if review.step == "confirm":
            return judgements
        counts = Screening(await self.document(Library, run, "library"), judgements.made).counts()
        if counts.open_pairs:
            detail = f"Decide on {counted(counts.open_pairs, 'doubtful pair')} first."
            raise conflict("pairs_open", detail)
        if not (counts.include or counts.exclude):
            raise conflict("nothing_screened", "No record has been screened yet.")
        return judgements

    async def _check_against_the_text(self, known: KnownRun, call: Call) -> None:
        reading = await self.reading(known, call.record)
        if not isinstance(call, OnPassage):
            return
        extraction = await self.document(Extraction, state_of(known, "extraction"), "extraction")
        if call.claim not in (each.key for each in extraction.claims):
            raise invalid("unknown_claim", f"This review has no claim {call.claim}.")
        text = reading.paper.text if reading.paper else ""
        if call.direction != "discard" and not await asyncio.to_thread(locate, call.quote, text):
            part = "text" if reading.paper and reading.paper.extent == "full_text" else "abstract"
            raise invalid(
                "quote_not_found", f"These words aren't in the {part} of {reading.work.short}."
            )

    async def _ranked(self, run: Run, screening: Screening) -> list[str]:
        strategy = await self.document(Strategy, run, "strategy")
        terms = (term for each in strategy.concepts for term in each.terms)
        keys = [*screening.records]

        def learn() -> Ranker:
            works = [each.work for each in screening.records.values()]
            return Ranker(works, " ".join([strategy.question, *terms, *strategy.include]))

        name = (run.artifacts["strategy"], run.artifacts["library"])
        ranker = await self._keeping(name, lambda: asyncio.to_thread(learn))
        decided = {
            place: screening.verdict(key) == "include"
            for place, key in enumerate(keys)
            if key in screening.standing
        }
        waiting = {*screening.on("undecided")}
        order = await asyncio.to_thread(ranker.order, decided)
        return [keys[place] for place in order if keys[place] in waiting]

    async def _keeping(self, name: tuple[str, str], make: Callable[[], Awaitable[T]]) -> T:
        made: T = self._kept.pop(name) if name in self._kept else await make()
        self._kept[name] = made
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return made


def latest_of(screening: Screening, caller: Caller) -> OnRecord | None:
    own = (
        each
        for made in screening.opinions.values()
        for each in held(made)
        if each.judgement.reviewer == caller.id and each.says != "undecided"
    )
    latest = max(own, key=lambda each: each.place, default=None)
    return latest.judgement.call if latest and isinstance(latest.judgement.call, OnRecord) else None


def view_of(screening: Screening, key: str) -> RecordView:
    sources = dict.fromkeys(screening.records[each].source for each in screening.members[key])
    work, judgement = screening.work(key), screening.standing.get(key)
    return RecordView(
        key=key,
        sources=(*sources,),
        work=work,
        judgement=judgement,
        judgements=tuple(each.judgement for each in screening.opinions.get(key, ())),
    )


def _as_read(screening: Screening, key: str) -> RecordView:
    record = screening.records[key]
    return RecordView(key=key, sources=(record.source,), work=record.work)
