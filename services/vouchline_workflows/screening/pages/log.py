"""The screening log, and its exports."""

from typing import Annotated

from fastapi import APIRouter, Response

from vouchline_sdk.pages import PAGE_SIZE, PageRequest, PageRoute, needs
from vouchline_workflows.screening.api import log as log_routes
from vouchline_workflows.screening.review.screening_log import ScreeningLog

router = APIRouter(route_class=PageRoute)
Downloader = Annotated[PageRequest, needs("download")]


@router.get("/log")
async def log_page(page: Downloader, offset: log_routes.Offset = 0) -> Response:
    log, trial = page.of(ScreeningLog), _trial(page)
    lines = await log.page(trial, offset, PAGE_SIZE, page.caller, newest_first=True)
    return page.render("log.html", lines=lines, total=await log.count(trial), offset=offset)


@router.get("/log/screening-log.csv")
async def download_log(page: Downloader) -> Response:
    return await log_routes.export_screening_log(page.context, page.caller, _trial(page))


@router.get("/log/referrals.json")
async def download_referrals(page: Downloader) -> Response:
    return await log_routes.export_referrals(page.context, page.caller, _trial(page))


def _trial(page: PageRequest) -> str | None:
    return page.asked("trial") or None
