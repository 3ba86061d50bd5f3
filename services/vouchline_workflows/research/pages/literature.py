"""The pages on which people screen records, judge duplicates and confirm evidence."""

import re
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Annotated, get_args

from fastapi import APIRouter, Query, Response

from vouchline_contracts.views.literature import Strategy
from vouchline_sdk.pages import (
    PAGE_SIZE,
    Decider,
    PageRequest,
    PageRoute,
    Reader,
    RunId,
    checked,
    find,
    redirect,
)
from vouchline_sdk.review import KnownRun, Refusal
from vouchline_workflows.research.literature.api_models import RecordShelf, ResolutionBody
from vouchline_workflows.research.literature.bibliography import Paper
from vouchline_workflows.research.literature.evidence import Evidence, StudyType
from vouchline_workflows.research.literature.judgements import (
    Call,
    OnPair,
    OnPassage,
    OnRecord,
    OnReport,
)
from vouchline_workflows.research.literature.opinions import unresolved
from vouchline_workflows.research.review.record_screening import (
    RecordScreening,
    latest_of,
    state_of,
    view_of,
)

router = APIRouter(prefix="/runs/{run_id}", route_class=PageRoute)
Offset = Annotated[int, Query(ge=0, le=10**9)]
# A text in parts, each with the id of what marks it.
Marked = list[tuple[str, str | None]]


@router.get("/screen")
async def screen_page(run_id: RunId, page: Reader, offset: Offset = 0) -> Response:
    """`offset` counts the records that were skipped."""
    _, known = await find(page, run_id)
    record_screening, run = page.of(RecordScreening), state_of(known, "library")
    screening = await record_screening.screening(run)
    strategy = await record_screening.document(Strategy, run, "strategy")
    if (record := page.asked("record")) in screening.members:
        shown = [view_of(screening, record)]
    else:
        offset %= max(len(screening.on("undecided")), 1)
        shown = [*(await record_screening.records(known, "undecided", offset, 1)).records]
    return _page(
        page,
        "screen.html",
        known,
        record=shown[0] if shown else None,
        counts=screening.counts(),
        disputes=len(unresolved(screening.disagreements)),
        strategy=strategy,
        offset=offset,
        latest=latest_of(screening, page.caller),
        marked=_marking(strategy),
    )


@router.post("/screen")
async def screen(run_id: RunId, page: Decider) -> Response:
    verdict, _, reason = page.field("verdict").partition(":")
    call = checked(OnRecord, record=page.field("record"), verdict=verdict, reason=reason[:500])
    await page.of(RecordScreening).judge((await find(page, run_id))[1], [call], page.caller)
    again = call.record if verdict == "undecided" else None
    return redirect(page.with_query(record=again, offset=page.asked("offset")))


@router.get("/records")
async def records_page(
    run_id: RunId, page: Reader, shelf: RecordShelf = "include", offset: Offset = 0
) -> Response:
    _, known = await find(page, run_id)
    listed = await page.of(RecordScreening).records(known, shelf, offset, PAGE_SIZE)
    return _page(page, "records.html", known, listed=listed, shelf=shelf, offset=offset)


@router.get("/duplicates")
async def duplicates_page(run_id: RunId, page: Reader, offset: Offset = 0) -> Response:
    _, known = await find(page, run_id)
    pairs = (await page.of(RecordScreening).pairs(known)).pairs
    listed = await page.of(RecordScreening).disagreements(state_of(known, "library"))
    disputes = len(unresolved(listed))
    return _page(page, "duplicates.html", known, pairs=pairs, offset=offset, disputes=disputes)


@router.post("/duplicates")
async def judge_pair(run_id: RunId, page: Decider) -> Response:
    call = checked(OnPair, **_fields(page, "record", "other", "same"))
    await page.of(RecordScreening).judge((await find(page, run_id))[1], [call], page.caller)
    return redirect(page.with_query(offset=page.asked("offset")))


@router.get("/disagreements")
async def disagreements_page(run_id: RunId, page: Reader, offset: Offset = 0) -> Response:
    return await _disagreements(page, run_id, None, offset)


@router.post("/disagreements")
async def resolve(run_id: RunId, page: Decider) -> Response:
    _, known = await find(page, run_id)
    try:
        body = checked(ResolutionBody, **_fields(page, "disagreement", "side"))
        await page.of(RecordScreening).resolve(known, body, page.caller)
    except Refusal as refusal:
        return await _disagreements(page, run_id, refusal, 0)
    return redirect(page.with_query())


async def _disagreements(
    page: PageRequest, run_id: str, problem: Refusal | None, offset: int
) -> Response:
    _, known = await find(page, run_id)
    listed = await page.of(RecordScreening).disagreements(state_of(known, "library"))
    return _page(page, "disagreements.html", known, problem, listed=listed, offset=offset)


@router.get("/passages")
async def passages_page(run_id: RunId, page: Reader) -> Response:
    return await _passages(page, run_id, None)


@router.post("/passages")
async def judge_passage(run_id: RunId, page: Decider) -> Response:
    return await _judged(page, run_id, _passages)


@router.get("/paper")
async def paper_page(run_id: RunId, page: Reader) -> Response:
    return await _paper(page, run_id, None)


@router.post("/paper")
async def judge_paper(run_id: RunId, page: Decider) -> Response:
    return await _judged(page, run_id, _paper)


async def _judged(
    page: PageRequest,
    run_id: str,
    show: Callable[[PageRequest, str, Refusal | None], Awaitable[Response]],
) -> Response:
    _, known = await find(page, run_id)
    try:
        call: Call = (
            checked(OnPassage, **_fields(page, "record", "claim", "quote", "direction"))
            if page.field("direction")
            else checked(
                OnReport,
                **_fields(page, "record", "excluded", "reason", "study_type", "participants"),
            )
        )
        await page.of(RecordScreening).judge(known, [call], page.caller)
    except Refusal as refusal:
        return await show(page, run_id, refusal)
    row = page.field("row")
    return redirect(page.with_query() + (f"#row-{row}" if row.isalnum() else ""))


async def _passages(page: PageRequest, run_id: str, problem: Refusal | None) -> Response:
    _, known = await find(page, run_id)
    table = await page.of(RecordScreening).evidence(known)
    disputes = len(unresolved(table.disagreements))
    return _page(page, "passages.html", known, problem, table=table, disputes=disputes)


async def _paper(page: PageRequest, run_id: str, problem: Refusal | None) -> Response:
    _, known = await find(page, run_id)
    reading = await page.of(RecordScreening).reading(known, page.asked("record"))
    table = await page.of(RecordScreening).evidence(known)
    rows = [each for each in table.evidence if each.record == reading.record]
    return _page(
        page,
        "paper.html",
        known,
        problem,
        table=table,
        disputes=len(unresolved(table.disagreements)),
        report=next(each for each in table.reports if each.record == reading.record),
        rows=rows,
        sections=[*_sections(reading.paper, rows)] if reading.paper else [],
        study_types=get_args(StudyType),
    )


def _page(
    page: PageRequest,
    template: str,
    known: KnownRun,
    problem: Refusal | None = None,
    **values: object,
) -> Response:
    may_judge = page.may("decide") and not known.is_over
    return page.render(template, problem, known=known, may_judge=may_judge, **values)


def _fields(page: PageRequest, *names: str) -> dict[str, str]:
    return {name: page.field(name) for name in names}


def _marking(strategy: Strategy) -> Callable[[str], Marked]:
    terms = sorted((term for each in strategy.concepts for term in each.terms), key=len)[::-1]
    shapes = (re.escape(each.rstrip("*")) + (r"\w*" if each[-1] == "*" else "s?") for each in terms)
    pattern = re.compile(rf"(?i)\b(?:{'|'.join(shapes) or '(?!)'})\b")

    def mark(text: str) -> Marked:
        return _parted(
            text, 0, len(text), ((*each.span(), "term") for each in pattern.finditer(text))
        )

    return mark


def _sections(paper: Paper, rows: Iterable[Evidence]) -> Iterator[tuple[str, int | None, Marked]]:
    spans = sorted((each.start, each.end, each.id) for each in rows)
    for each in paper.sections:
        heading = each.title.rpartition(" / ")[2] + "\n"
        start = each.start + (len(heading) if paper.text.startswith(heading, each.start) else 0)
        start += paper.text.startswith("\n", start)
        yield each.title, each.page, _parted(paper.text, start, each.end, spans)


def _parted(text: str, start: int, end: int, spans: Iterable[tuple[int, int, str]]) -> Marked:
    parts: Marked = []
    for first, last, name in spans:
        first, last = max(first, start), min(last, end)
        if first < last:
            parts += [(text[start:first], None), (text[first:last], name)]
            start = last
    return [*parts, (text[start:end].rstrip(), None)]
