"""The list of runs that users' files describe."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from vouchline_services.review.pages.guard import PageRoute
from vouchline_services.review.pages.rendering import PAGE_SIZE
from vouchline_services.review.pages.runs import Reader

router = APIRouter(route_class=PageRoute)


@router.get("/projects")
async def projects_page(
    page: Reader, offset: Annotated[int, Query(ge=0, le=10**9)] = 0
) -> Response:
    workflows = [
        name for name, each in page.context.workflows.items() if each.is_project or each.request
    ]
    is_limited = page.caller.scope.limits_anything
    found = (
        [] if is_limited else await page.context.projects.recent(workflows, PAGE_SIZE + 1, offset)
    )
    return page.render("projects.html", None, projects=found, offset=offset)
