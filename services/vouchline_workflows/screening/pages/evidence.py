"""The source behind a citation, with the cited part marked."""

from typing import Annotated

from fastapi import APIRouter, Response

from vouchline_clinical.outline import marked_lines
from vouchline_sdk.pages import PageRequest, PageRoute, RunId, find, needs
from vouchline_sdk.routes import Position
from vouchline_workflows.screening.review.evidence import Sources
from vouchline_workflows.screening.review.unread_files import download

router = APIRouter(route_class=PageRoute)


@router.get("/runs/{run_id}/evidence")
async def evidence_page(
    run_id: RunId,
    trial: str,
    criterion: Position,
    citation: Position,
    page: Annotated[PageRequest, needs("read_runs", "identify")],
    lead: bool = False,
) -> Response:
    _, known = await find(page, run_id)
    source = await page.of(Sources).cited(
        known, trial, criterion, citation, page.caller.id, lead=lead
    )
    lines = list(marked_lines(source.resource, source.evidence.path)) if source.resource else []
    label = await page.of(Sources).label_of(known)
    return page.render(
        "evidence.html", source=source, lines=lines, run_id=run_id, label=label, is_lead=lead
    )


@router.get("/runs/{run_id}/unread")
async def unread_page(
    run_id: RunId,
    part: Position,
    entry: Position,
    page: Annotated[PageRequest, needs("read_runs", "identify")],
) -> Response:
    _, known = await find(page, run_id)
    source = await page.of(Sources).unread(known, part, entry, page.caller.id)
    lines = list(marked_lines(source.resource, source.evidence.path)) if source.resource else []
    label = await page.of(Sources).label_of(known)
    place = {"run_id": run_id, "part": part, "entry": entry}
    return page.render("unread_source.html", None, source=source, lines=lines, label=label, **place)


@router.get("/runs/{run_id}/unread/file")
async def unread_file(
    run_id: RunId,
    part: Position,
    entry: Position,
    page: Annotated[PageRequest, needs("read_runs", "identify")],
) -> Response:
    _, known = await find(page, run_id)
    return download(*await page.of(Sources).unread_file(known, part, entry, page.caller.id))
