"""The route by which an auditor finds a patient's coded id."""

from typing import Annotated

from fastapi import APIRouter

from vouchline_sdk.review import Caller
from vouchline_sdk.routes import Context, TokenRoute, may
from vouchline_workflows.screening.models.worklists import CodedPatients, RecordNumberBody
from vouchline_workflows.screening.review.coded_ids import look_up

router = APIRouter(prefix="/v1/audit", route_class=TokenRoute, tags=["audit"])


@router.post("/patients")
async def look_up_patient(
    body: RecordNumberBody, context: Context, caller: Annotated[Caller, may("read_audit")]
) -> CodedPatients:
    """The coded ids for a record number, and nothing else. Each look-up is audited."""
    return await look_up(context, body.record_number, caller)
