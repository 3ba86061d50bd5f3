"""The look-up of a record number on the audit's page."""

from fastapi import APIRouter, Response

from vouchline_sdk.pages import Auditor, PageRoute, checked, redirect, render_audit
from vouchline_workflows.screening.models.worklists import RecordNumberBody
from vouchline_workflows.screening.review.coded_ids import look_up

router = APIRouter(route_class=PageRoute)


@router.post("/audit/patients")
async def look_up_patient(page: Auditor) -> Response:
    number = checked(RecordNumberBody, record_number=page.field("record_number")).record_number
    patients = (await look_up(page.context, number, page.caller)).patients
    if len(patients) == 1:
        return redirect(f"/audit?patient_id={patients[0].patient_id}")
    return render_audit(page, patients=patients)
