"""Routes that start a literature review, and take people's judgements in it."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query

from vouchline_contracts.api import RunView
from vouchline_sdk.review import Caller, not_found
from vouchline_sdk.routes import Context, TokenRoute, find_run, may
from vouchline_workflows.research.api.studies import Researcher
from vouchline_workflows.research.literature.api_models import (
    DisagreementsView,
    EvidenceTable,
    JudgementsBody,
    PairsView,
    RecordShelf,
    RecordsView,
    ResolutionBody,
)
from vouchline_workflows.research.literature.bibliography import Paper
from vouchline_workflows.research.models.api import LiteratureBody
from vouchline_workflows.research.review.record_screening import RecordScreening, state_of
from vouchline_workflows.research.review.reviews import Reviews

Reader = Annotated[Caller, may("read_runs")]
router = APIRouter(prefix="/v1/literature", route_class=TokenRoute, tags=["research"])


@router.post("", status_code=HTTPStatus.ACCEPTED)
async def run_review(body: LiteratureBody, context: Context, caller: Researcher) -> RunView:
    """Starts the review's run, or revises the one that is open."""
    thread_id, run = await context.of(Reviews).submit(body, caller)
    return await context.views.run(thread_id, run, caller)


@router.get("/records/{thread_id:any}")
async def list_records(
    thread_id: str,
    context: Context,
    caller: Reader,
    shelf: RecordShelf = "undecided",
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> RecordsView:
    """The records that remain after merging."""
    run = await find_run(context, thread_id, caller)
    return await context.of(RecordScreening).records(run, shelf, offset, limit)


@router.get("/pairs/{thread_id:any}")
async def list_pairs(thread_id: str, context: Context, caller: Reader) -> PairsView:
    """Doubtful pairs and merges, each with its reason."""
    run = await find_run(context, thread_id, caller)
    return await context.of(RecordScreening).pairs(run)


@router.get("/evidence/{thread_id:any}")
async def show_evidence_table(thread_id: str, context: Context, caller: Reader) -> EvidenceTable:
    """A row without `confirmed_by` is a machine's proposal."""
    run = await find_run(context, thread_id, caller)
    return await context.of(RecordScreening).evidence(run)


@router.get("/texts/{thread_id:any}")
async def show_text(thread_id: str, record: str, context: Context, caller: Reader) -> Paper:
    """The text in which a row's `start` and `end` count."""
    run = await find_run(context, thread_id, caller)
    reading = await context.of(RecordScreening).reading(run, record)
    if reading.paper is None:
        raise not_found("no_text", "This record has neither a text nor an abstract.")
    return reading.paper


@router.post("/judgements/{thread_id:any}")
async def add_judgements(
    thread_id: str,
    body: JudgementsBody,
    context: Context,
    caller: Annotated[Caller, may("read_runs", "decide")],
) -> RunView:
    """One that belongs to a finished step reopens it. Approving the run finishes a step."""
    run = await find_run(context, thread_id, caller)
    await context.of(RecordScreening).judge(run, body.judgements, caller)
    return await context.views.run(thread_id, await find_run(context, thread_id, caller), caller)


@router.get("/disagreements/{thread_id:any}")
async def list_disagreements(thread_id: str, context: Context, caller: Reader) -> DisagreementsView:
    """Where people judged one thing differently. One without a `resolution` holds its step."""
    run = state_of(await find_run(context, thread_id, caller), "library")
    return DisagreementsView(
        disagreements=tuple(await context.of(RecordScreening).disagreements(run))
    )


@router.post("/resolutions/{thread_id:any}")
async def resolve_disagreement(
    thread_id: str,
    body: ResolutionBody,
    context: Context,
    caller: Annotated[Caller, may("read_runs", "decide")],
) -> RunView:
    """Follows one side. Every judgement stays on record."""
    run = await find_run(context, thread_id, caller)
    await context.of(RecordScreening).resolve(run, body, caller)
    return await context.views.run(thread_id, await find_run(context, thread_id, caller), caller)
