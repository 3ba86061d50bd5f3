"""The source behind a citation, with the cited part marked."""

import json
from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Response

from vouchline_services.review.http.run_routes import Position
from vouchline_services.review.pages.guard import PageRoute
from vouchline_services.review.pages.request import PageRequest, needs
from vouchline_services.review.pages.runs import RunId, find
from vouchline_workflows.screening.review.unread_files import download

router = APIRouter(route_class=PageRoute)
_LONGEST_STRING = 400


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
    source = await page.context.sources.cited(
        known, trial, criterion, citation, page.caller.id, lead=lead
    )
    lines = list(marked_lines(source.resource, source.evidence.path)) if source.resource else []
    label = await page.context.views.label_of(known)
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
    source = await page.context.sources.unread(known, part, entry, page.caller.id)
    lines = list(marked_lines(source.resource, source.evidence.path)) if source.resource else []
    label = await page.context.views.label_of(known)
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
    return download(*await page.context.sources.unread_file(known, part, entry, page.caller.id))


def marked_lines(
    value: object, cited: str, pointer: str = "", opening: str = ""
) -> Iterator[tuple[str, bool]]:
    """A resource as an indented outline, and whether each line lies within the cited pointer."""
    is_cited = bool(cited) and f"{pointer}/".startswith(f"{cited}/")
    if isinstance(value, list) and len(value) == 1:
        yield from marked_lines(value[0], cited, f"{pointer}/0", opening)
    elif isinstance(value, dict | list) and value:
        if opening:
            yield opening.rstrip(), is_cited
        indent = " " * (len(opening) - len(opening.lstrip()) + 2) if opening else ""
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            part = str(key).replace("~", "~0").replace("/", "~1")
            name = f"{key + 1}." if isinstance(key, int) else f"{key}:"
            yield from marked_lines(each, cited, f"{pointer}/{part}", f"{indent}{name} ")
    else:
        text = value if isinstance(value, str) else json.dumps(value)
        yield opening + text[:_LONGEST_STRING] + "…" * (len(text) > _LONGEST_STRING), is_cited
