"""Routes that prove and export the audit."""

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from vouchline_contracts.api import AuditVerdict
from vouchline_services.review.http.guard import TheDesk, TokenRoute, may
from vouchline_services.review.refusals import not_found

router = APIRouter(
    prefix="/v1/audit", route_class=TokenRoute, tags=["audit"], dependencies=[may("read_audit")]
)


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


@router.get("/verification")
async def verify_audit(desk: TheDesk) -> AuditVerdict:
    return await desk.trail.verify()


@router.get("/events", response_class=JsonLines, status_code=200)
async def export_audit(desk: TheDesk, thread_id: str | None = None) -> JsonLines:
    """Every event, or one run's, as one JSON object a line."""
    run_id = None if thread_id is None else desk.runs.id_of(thread_id)
    if run_id and not await desk.runs.find(run_id):
        raise not_found("unknown_thread", "No run has this thread_id.")
    return JsonLines(desk.trail.export(run_id))
