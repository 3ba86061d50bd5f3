"""Searching and verifying the audit."""

import re
from typing import Annotated

from fastapi import APIRouter, Response

from vouchline_contracts.audit_api import AuditFilter, AuditPage
from vouchline_contracts.chain import FAULTS
from vouchline_contracts.model import PATIENT_ID
from vouchline_services.review.audit_kinds import KINDS, TYPES
from vouchline_services.review.audit_search import NO_CODED_ID
from vouchline_services.review.pages.guard import PageRoute
from vouchline_services.review.pages.request import PageRequest, checked, needs
from vouchline_shared.refusals import Refusal, invalid

router = APIRouter(prefix="/audit", route_class=PageRoute)
Auditor = Annotated[PageRequest, needs("read_audit")]
_TEXT_FILTERS = ("type", "person", "patient_id")


@router.get("")
async def audit_page(page: Auditor) -> Response:
    since, until = page.asked("since"), page.asked("until")
    try:
        wanted = checked(
            AuditFilter,
            **{name: page.asked(name) for name in (*_TEXT_FILTERS, "before")},
            thread_id=page.search or page.asked("run"),
            since=since and f"{since}T00:00:00Z",
            until=until and f"{until}T23:59:59.999999Z",
        )
    except Refusal as problem:
        return render_audit(page, problem)
    return render_audit(page, found=await page.context.audit_search.search(wanted))


@router.post("")
async def search_audit(page: Auditor) -> Response:
    # It may be a record number, which must stay out of the address.
    if not re.fullmatch(f"({PATIENT_ID})?", page.field("patient_id").lower()):
        return render_audit(page, invalid("no_coded_id", NO_CODED_ID))
    return page.to_search_results(*_TEXT_FILTERS, "since", "until")


@router.get("/verification")
async def verification_page(page: Auditor) -> Response:
    return page.render(
        "verification.html", faults=FAULTS, verdict=await page.context.audit.verify()
    )


def render_audit(
    page: PageRequest,
    problem: Refusal | None = None,
    found: AuditPage | None = None,
    **more: object,
) -> Response:
    return page.render("audit.html", problem, found=found, types=[*KINDS, *TYPES], **more)
