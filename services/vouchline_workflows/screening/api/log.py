"""Routes that read and export the screening log."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from vouchline_contracts.api import Name
from vouchline_contracts.events import FileDownloaded
from vouchline_sdk.review import Caller
from vouchline_sdk.routes import Context, TokenRoute, may
from vouchline_workflows.screening.models.api import LogLine
from vouchline_workflows.screening.review import exports
from vouchline_workflows.screening.review.screening_log import ScreeningLog

router = APIRouter(prefix="/v1", route_class=TokenRoute, tags=["screening log"])
Downloader = Annotated[Caller, may("download")]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=1000)]


class Csv(StreamingResponse):
    media_type = "text/csv"


class FhirJson(StreamingResponse):
    media_type = "application/fhir+json"


@router.get("/screening-log")
async def screening_log(
    context: Context,
    caller: Downloader,
    trial: Name | None = None,
    offset: Offset = 0,
    limit: Limit = 1000,
) -> list[LogLine]:
    """One entry for each decided screening, oldest first."""
    return await context.of(ScreeningLog).page(trial, offset, limit, caller)


@router.get("/screening-log.csv", response_class=Csv, status_code=200)
async def export_screening_log(
    context: Context, caller: Downloader, trial: Name | None = None
) -> Csv:
    """A row for each trial of each decision. Patients appear by their opaque ids."""
    await context.runs.tell(FileDownloaded(reader=caller.id, what="screening_log"))
    lines = context.of(ScreeningLog).whole(trial, caller)
    return Csv(exports.as_csv(lines, trial), headers=_saved_as("screening-log.csv"))


@router.get("/referrals", response_class=FhirJson, status_code=200)
async def export_referrals(
    context: Context, caller: Downloader, trial: Name | None = None
) -> FhirJson:
    """A FHIR R4 Bundle with a ResearchSubject for each referral."""
    await context.runs.tell(FileDownloaded(reader=caller.id, what="referrals"))
    lines = context.of(ScreeningLog).whole(trial, caller)
    return FhirJson(exports.as_bundle(lines, trial), headers=_saved_as("referrals.json"))


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
