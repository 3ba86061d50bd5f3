"""Searching and verifying the audit."""

from typing import Annotated

from fastapi import APIRouter, Response

from vouchline_contracts.chain import FAULTS
from vouchline_contracts.workbench import AuditFilter
from vouchline_services.review.pages.guard import PageRoute
from vouchline_services.review.pages.visit import Visit, checked, needs

router = APIRouter(prefix="/audit", route_class=PageRoute)
Auditor = Annotated[Visit, needs("read_audit")]
_TEXT_FILTERS = ("type", "person", "patient_id")


@router.get("")
async def audit_page(visit: Auditor) -> Response:
    since, until = visit.asked("since"), visit.asked("until")
    wanted = checked(
        AuditFilter,
        **{name: visit.asked(name) for name in (*_TEXT_FILTERS, "before")},
        thread_id=visit.search or visit.asked("run"),
        since=since and f"{since}T00:00:00Z",
        until=until and f"{until}T23:59:59.999999Z",
    )
    return visit.page("audit.html", found=await visit.desk.audit_search.search(wanted))


@router.post("")
async def search_audit(visit: Auditor) -> Response:
    return visit.to_search_results(*_TEXT_FILTERS, "since", "until")


@router.get("/verification")
async def verification_page(visit: Auditor) -> Response:
    return visit.page("verification.html", faults=FAULTS, verdict=await visit.desk.trail.verify())
