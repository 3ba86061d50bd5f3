"""A run's outputs and figures."""

import hashlib
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Response

from vouchline_contracts.events import FileDownloaded
from vouchline_sdk.pages import PageRequest, PageRoute, Reader, RunId, find, needs
from vouchline_sdk.review import not_found
from vouchline_workflows.research.review.gates import delivery_of
from vouchline_workflows.research.review.studies import Studies

router = APIRouter(route_class=PageRoute)


@router.get("/runs/{run_id}/output")
async def output(
    run_id: RunId, name: str, page: Annotated[PageRequest, needs("download")]
) -> Response:
    """As a download, so that nothing in it runs as one of our pages."""
    _, known = await find(page, run_id)
    file = (await delivery_of(known, page.context.artifacts)).files.get(name)
    if file is None:
        raise not_found("unknown_output", "This run has no such output.")
    sha256 = hashlib.sha256(file.content).hexdigest()
    taken = FileDownloaded(reader=page.caller.id, what="output", sha256=sha256)
    await page.context.runs.tell(taken, known)
    saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"}
    return Response(file.content, media_type="application/octet-stream", headers=saved_as)


@router.get("/runs/{run_id}/figure")
async def figure(run_id: RunId, name: str, page: Reader) -> Response:
    """The name is a gate's and a file's, such as `data/library_sizes.png`."""
    _, known = await find(page, run_id)
    for gate, preview in (await page.of(Studies).previews(known, page.caller)).gates.items():
        for each in preview.figures:
            if name == f"{gate}/{each.png.name}":
                return Response(each.png.content, media_type="image/png")
    raise not_found("unknown_figure", "This run has no such figure.")
